#include "jobs/manual/man_page.hpp"

#include "core/error.hpp"
#include "jobs/cli/help.hpp"
#include "jobs/cli/version.hpp"

namespace dspmv {
namespace {

/// What is in backquotes becomes bold.
std::string as_roff(std::string_view text) {
  std::string roff;
  bool is_bold = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_bold = !is_bold;
      roff += is_bold ? "\\fB" : "\\fR";
    } else if (letter == '^') {
      roff += "\\(ha";
    } else {
      if (letter == '-') roff += '\\';
      roff += letter;
    }
  }
  return roff;
}

std::string tagged_paragraphs(const std::vector<Option>& options) {
  std::string roff;
  for (const Option& option : options) {
    if (option.help.empty()) continue;
    roff += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", as_roff(option.names(", ")), option.value_name,
                        as_roff(help_with_default(option)));
  }
  return roff;
}

std::string job_sections(const Reference& reference) {
  std::string roff;
  for (const auto& [name, usage] : reference.jobs) {
    roff += fmt::format(".SS {} {}\n{}\n", name, as_roff(usage.operands), as_roff(usage.description));
    for (const OptionGroup& group : usage.groups) {
      roff += fmt::format("It takes the options under \\fB{}\\fR.\n", group.title);
    }
    roff += fmt::format("{}.PP\n.EX\n{}\n.EE\n", tagged_paragraphs(usage.options), as_roff(usage.example));
  }
  return roff;
}

std::string option_sections(const Reference& reference) {
  std::string roff;
  for (const auto& [title, options] : reference.common) {
    roff += fmt::format(".SS {} (every job)\n{}", title, tagged_paragraphs(options));
  }
  for (const auto& [title, options] : reference.shared) {
    roff += fmt::format(".SS {}\n{}", title, tagged_paragraphs(options));
  }
  return roff;
}

}  // namespace

std::string man_page(std::string source, const Reference& reference) {
  const auto fill = [&](std::string_view placeholder, const std::string& text) {
    const std::size_t place = source.find(placeholder);
    if (place == std::string::npos) throw bad_input("the man page's source lacks {}", placeholder);
    source.replace(place, placeholder.size(), text);
  };
  fill("@VERSION@", version());
  fill("@JOBS@\n", job_sections(reference));
  fill("@OPTIONS@\n", option_sections(reference));
  return source;
}

}  // namespace dspmv
