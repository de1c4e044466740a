// The file's options become words of the command, so that they meet the same tests, and the report records them.

#include "jobs/cli/config_file.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include <CLI/CLI.hpp>

#include "core/text.hpp"
#include "jobs/cli/command_line.hpp"
#include "jobs/job_table.hpp"

namespace dspmv {
namespace {

using Settings = std::map<std::string, std::string>;  // by the option's name, with its dashes

std::string text_of(const std::string& path) {
  constexpr std::size_t most_bytes = 65536;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw bad_input("--config {}: {}", path, system_message());
  // Every rank reads it, and more than once.
  if (!std::filesystem::is_regular_file(path)) throw bad_input("--config {}: this is not a regular file", path);
  if (std::filesystem::file_size(path) > most_bytes) throw bad_input("--config {}: options take at most 64 KiB", path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.find('\0') != std::string::npos) {
    throw bad_input("--config {}: this is binary or UTF-16; save the options as UTF-8 text", path);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  return text;
}

/// Versions of CLI11 differ on where a comment may stand.
std::string without_comments(const std::string& text) {
  std::istringstream lines(text);
  std::string rest;
  for (std::string line; std::getline(lines, line);) rest += line.substr(0, line.find('#')) + '\n';
  return rest;
}

std::vector<CLI::ConfigItem> items_of(const std::string& path) {
  std::istringstream text(without_comments(text_of(path)));
  try {
    std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_config(text);
    std::erase_if(items, [](const auto& item) { return item.name == "++" || item.name == "--"; });  // ends of sections
    return items;
  } catch (const CLI::Error& error) {
    throw bad_input("--config {}: {}", path, printable(error.what()));
  }
}

/// With its dashes. An option that has two names goes by its letter.
std::string option_named(const std::string& key) {
  if (key == "output") return "-o";
  return (key == "k" || key == "o" ? "-" : "--") + key;
}

/// Those of the job's own section win over those before any section.
Settings settings_of(const std::string& path, const std::string& job) {
  std::map<std::string, Settings> sections;
  for (const CLI::ConfigItem& item : items_of(path)) {
    const auto refusal = [&](std::string_view why) {
      return bad_input("--config {}: {} {}", path, excerpt(item.fullname()), why);
    };
    if (item.name.empty() || item.name.front() == '-' || item.name == "config" ||
        item.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
      throw refusal(
          "is no option here; a line is the name without its first dashes, = and a value: max-iterations = 500");
    }
    const std::string section = item.parents.empty() ? "" : item.parents.front();
    if (item.parents.size() > 1 || (!section.empty() && !is_job(section))) {
      throw refusal("is in a section that names no job, as [eigs] would");
    }
    if (item.inputs.size() != 1 || item.inputs[0].empty()) {
      throw refusal("takes one value, once; one with a space or a comma goes in quotes");
    }
    if (item.inputs[0].find_first_of("\"'") == 0) throw refusal("has no closing quote, or a #, which begins a comment");
    if (!sections[section].emplace(option_named(item.name), item.inputs[0]).second) {
      throw refusal("takes one value, once");
    }
  }
  sections[job].merge(sections[""]);
  return sections[job];
}

bool has_option(const Command& command, const std::string& name) {
  const bool may_touch_its_value = !name.starts_with("--");
  return std::ranges::any_of(command, [&](const std::string& word) {
    return word == name || word.starts_with(may_touch_its_value ? name : name + '=');
  });
}

}  // namespace

Command with_configured_options(const Command& command) {
  if (!has_option(command, "--config")) return command;
  Command words = with_values_apart(command);
  const auto option = std::ranges::find(words, "--config");
  if (words.end() - option < 2) throw bad_input("--config needs the name of a file");
  if (std::ranges::count(words, "--config") > 1) throw bad_input("--config may be given only once");

  Command added;
  const std::string job = job_in(command);
  for (const auto& [name, value] : settings_of(option[1], job)) {
    if (has_option(command, name) || (name == "-o" && has_option(command, "--output"))) continue;
    // Other flags that are false are left out, so that they exclude nothing.
    if (is_flag(job, name) && (value == "true" || (value == "false" && name != "--transpose"))) {
      if (value == "true") added.push_back(name);
    } else if (name.starts_with("--")) {
      added.push_back(fmt::format("{}={}", name, value));  // in one word, or a flag's would pass for a matrix
    } else {
      added.insert(added.end(), {name, value});
    }
  }
  Command whole = command;
  const auto place =
      std::ranges::find_if(whole, [](const std::string& word) { return has_option({word}, "--config"); });
  whole.insert(whole.erase(place, place + (*place == "--config" ? 2 : 1)), added.begin(), added.end());
  return whole;
}

}  // namespace dspmv
