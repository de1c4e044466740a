#include "device/opencl/dialect.hpp"

#include <algorithm>
#include <regex>
#include <sstream>
#include <vector>

#include <fmt/format.h>

namespace dspmv::opencl {
namespace {

struct Replacement {
  std::string_view sign;  ///< What a text must hold for it to apply, which is far quicker to find.
  std::regex pattern;
  const char* with;

  Replacement(std::string_view needed, const char* wanted, const char* format)
      : sign(needed), pattern(wanted), with(format) {}
};

const std::vector<Replacement>& replacements() {
  // clang-format off
  static const std::vector<Replacement> in_order{
      // Templates and casts
      {"std::",     R"(std::)",                                       ""},
      {"",          R"(\b((Wide|Accumulator)<T>|V\b))",               "Wide"},
      {"auto",      R"(auto\*? (\w+) = (\w+_cast<([^<>]+)>))",        "$3 $1 = $2"},
      {"_cast",     R"(static_cast<(T|Wide)>)",                       "to_$1"},
      {"_cast",     R"(\w+_cast<([^<>]+)>\()",                        "cast($1, "},
      {"View<",     R"(\bView<(const )?(\w+)>)",                      "View($2)"},
      {"PerLane",   R"(PerLane<(\w+), Lanes> (\w+))",                 "$1 $2[lanes]"},
      {"Shared",    R"(SharedArray<(\w+), (\w+), Lanes> (\w+))",      "$1 $3[$2]"},
      {">",         R"(<(T|Wide|double|Lanes|T, Lanes)>)",            ""},
      {"::",        R"(::)",                                          "_"},
      // Declarations
      {"using",     R"(using (\w+) = (\w+);)",                        "#define $1 $2"},
      {"constexpr", R"(^inline constexpr (int|LocalIndex) (.*);)",    "enum { $2 };"},
      {"constexpr", R"(^inline constexpr)",                           "constant"},
      {"DSPMV_",    R"(DSPMV_\w+( inline| constexpr)?)",              "static inline"},
      {"constexpr", R"(constexpr)",                                   "const"},
      {"alignas",   R"(alignas(\(\d+\)))",                            "__attribute__((aligned$1))"},
      // Pointers and references
      {"*",         R"(\b((const )?\w+\*))",                          "global $1"},
      {"& self",    R"(& self)",                                      "* self"},
      {" self;",    R"( self;)",                                      " self[1];"},
      {"self.",     R"(\bself\.)",                                    "self->"},
      // Expressions. A lambda becomes two arguments of a macro: its parameter and its body.
      {"{",         R"(\b([A-Z]\w*|int)\{)",                          "($1){"},
      {"[&]",       R"(\[&\]\(\w+ (\w+)\) \{\s*return ([^;]*);\s*\})", "$1, ($2)"},
      {"[&]",       R"(\[&\]\(\w+ (\w+)\))",                          "$1,"},
      {"[&]",       R"(\[&\])",                                       ""}};
  // clang-format on
  return in_order;
}

std::string replaced(std::string text) {
  for (const auto& [sign, pattern, with] : replacements()) {
    if (text.find(sign) != std::string::npos) text = std::regex_replace(text, pattern, with);
  }
  return text;
}

/// Without its comment.
std::string code_in(const std::string& line) {
  const std::string code = line.substr(0, line.find("//"));
  return code.substr(0, code.find_last_not_of(' ') + 1);
}

/// Reads the lines up to the end of a type, and formats each that matches.
std::string members_of(std::istream& lines, const std::regex& member, const std::string& format) {
  std::string members;
  for (std::string line; std::getline(lines, line) && line != "};";) {
    const std::string code = code_in(line);
    if (std::smatch parts; std::regex_match(code, parts, member)) members += replaced(parts.format(format));
  }
  return members;
}

/// The statement, declaration or type that begins with this code.
std::string translate_from(std::string code, std::istream& lines) {
  static const std::regex struct_head(R"(struct (alignas\(\d+\) )?(\w+) \{)");
  static const std::regex data_member(R"((  \w[\w:<>*, ]* \w+)( = .*|\{\})?;)");
  static const std::regex enum_head(R"(enum class (\w+) : std::(\w+) \{)");
  static const std::regex enumerator(R"(  (\w+),)");
  std::smatch head;
  if (code.starts_with("struct") && std::regex_match(code, head, struct_head)) {
    return fmt::format("typedef struct {0}{{\n{1}}} {2};\nDEFINE_VIEW({2});", replaced(head.str(1)),
                       members_of(lines, data_member, "$1;\n"), head.str(2));
  }
  if (code.starts_with("enum") && std::regex_match(code, head, enum_head)) {
    return fmt::format("typedef {} {};\nenum {{\n{}}};", head.str(2), head.str(1),
                       members_of(lines, enumerator, head.format("  $1_$$1,\n")));
  }
  // A lambda may run over several lines.
  const auto is_open = [&] { return std::ranges::count(code, '(') > std::ranges::count(code, ')'); };
  for (std::string line; is_open() && std::getline(lines, line);) code += '\n' + code_in(line);
  return replaced(code);
}

}  // namespace

std::string to_opencl_c(std::string_view portable_cpp) {
  std::istringstream lines{std::string(portable_cpp)};
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const std::string code = code_in(line);
    const bool is_for_cpp_alone = line.starts_with('#') || line.starts_with("template <") ||
                                  line.starts_with("namespace") || line.starts_with("}  // namespace");
    if (!code.empty() && !is_for_cpp_alone) text += translate_from(code, lines) + '\n';
  }
  return text;
}

}  // namespace dspmv::opencl
