#include "jobs/manual/markdown.hpp"

#include <map>
#include <sstream>

#include <fmt/ranges.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

std::string link_to_heading(std::string_view text, std::string_view heading) {
  std::string anchor = lower_case(heading);
  std::ranges::replace(anchor, ' ', '-');
  return fmt::format("[{}](#{})", text, anchor);
}

/// a|b as `a`, `b`, since a bar would end the cell.
std::string values_cell(std::string_view value_name) {
  if (value_name.empty()) return "";
  std::string cell = "`";
  for (const char letter : value_name) cell += letter == '|' ? "`, `" : std::string(1, letter);
  return cell + '`';
}

std::string option_table(const std::vector<Option>& options, const std::vector<OptionGroup>& shared = {}) {
  std::string table = "| Option | Value | Default | Meaning |\n|---|---|---|---|\n";
  for (const Option& option : options) {
    if (option.help.empty()) continue;
    table += fmt::format("| `{}` | {} | {} | {}{} |\n", option.names("`, `"), values_cell(option.value_name),
                         option.is_required ? "required" : option.default_value, option.help,
                         option.link.empty() ? "" : fmt::format(" [Details]({})", option.link));
  }
  for (const OptionGroup& group : shared) {
    std::vector<std::string_view> names(group.options.size());
    std::ranges::transform(group.options, names.begin(), &Option::name);
    table +=
        fmt::format("| `{}` | | | See {}. |\n", fmt::join(names, "`, `"), link_to_heading(group.title, group.title));
  }
  return table;
}

/// By the line that asks for each.
std::map<std::string, std::string> tables_of(const Reference& reference) {
  const auto marker = [](std::string_view name) { return fmt::format("<!-- table: {} -->", name); };
  std::map<std::string, std::string> tables;
  std::string& jobs = tables[marker("jobs")] = "| Job | What it does |\n|---|---|\n";
  for (const auto& [name, usage] : reference.jobs) {
    jobs += fmt::format("| {} `{}` | {} |\n", link_to_heading(fmt::format("`{}`", name), name), usage.operands,
                        usage.summary);
    tables[marker(name)] = option_table(usage.options, usage.groups);
  }
  for (const auto& [title, options] : reference.common) tables[marker(title)] = option_table(options);
  for (const auto& [title, options] : reference.shared) tables[marker(title)] = option_table(options);
  return tables;
}

}  // namespace

std::string with_fresh_tables(const std::string& page, const Reference& reference) {
  std::map<std::string, std::string> tables = tables_of(reference);
  std::istringstream lines(page);
  std::string fresh;
  bool is_in_old_table = false;
  for (std::string line; std::getline(lines, line);) {
    if (is_in_old_table && line.starts_with('|')) continue;
    fresh += line + '\n';
    is_in_old_table = line.starts_with("<!-- table:");
    if (!is_in_old_table) continue;
    const auto table = tables.extract(line);
    if (!table) throw bad_input("the line {} names no table, or comes twice", line);
    fresh += table.mapped();
  }
  if (!tables.empty()) throw bad_input("the page needs a line {}", tables.begin()->first);
  return fresh;
}

}  // namespace dspmv
