#include "jobs/cli/command_line.hpp"

#include <filesystem>
#include <list>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/generators/recipe.hpp"
#include "io/sources/vector_input.hpp"
#include "jobs/cli/help.hpp"
#include "jobs/cli/version.hpp"
#include "jobs/job_table.hpp"

namespace dspmv {
namespace {

constexpr std::size_t name_column_width = 32;

/// The job's own options, then those that it shares.
std::vector<OptionGroup> option_groups(Job& job) {
  Usage usage = job.usage();
  usage.groups.insert(usage.groups.begin(), {"Options", std::move(usage.options)});
  std::ranges::move(job.common.groups(), std::back_inserter(usage.groups));
  return usage.groups;
}

/// A row of the table as a subcommand of CLI11's, which then refers to this object.
class Subcommand {
 public:
  Subcommand(CLI::App& parent, const JobEntry& entry)
      : job_(entry.make()),
        usage_(job_->usage()),
        arguments_{entry.name, {}, {}},
        app_(parent.add_subcommand(std::string(entry.name.substr(entry.name.rfind(' ') + 1)),
                                   for_terminal(usage_.description))) {
    app_->add_option("MATRIX", arguments_.operands, fmt::format("As in: dspmv {} {}", name(), usage_.operands))
        ->type_name("");
    app_->set_version_flag("--version", describe_build);
    for (const auto& [title, options] : groups_) {
      for (const Option& option : options) add(option)->group(std::string(option.help.empty() ? "" : title));
    }
    for_each_option([&](const Option& option, CLI::Option& added) {
      if (!option.needed.empty()) added.needs(std::string(option.needed));
      if (!option.excluded.empty()) added.excludes(std::string(option.excluded));
    });
  }

  [[nodiscard]] std::string_view name() const { return arguments_.job; }
  [[nodiscard]] bool is_chosen() const { return app_->parsed(); }

  /// The end is no footer, which newer versions of CLI11 would reflow.
  [[nodiscard]] std::string help() const {
    const std::size_t blank = arguments_.job.find(' ');
    const std::string before = blank == std::string::npos ? "" : fmt::format(" {}", arguments_.job.substr(0, blank));
    return app_->help("dspmv" + before) + closing_help(usage_);
  }

  Request settle() && {
    for_each_option([&](const Option& option, const CLI::Option& added) {
      if (added.count() > 0) arguments_.options.push_back(option.name);
    });
    Requirements requirements = job_->settle(arguments_);
    job_->common.settle();
    Request request{std::move(job_), std::move(requirements)};
    const auto is_generated = [](const auto& input) { return gen::is_generated(input.first); };
    if (!request.requirements.is_random && std::ranges::none_of(request.inputs(), is_generated)) {
      arguments_.refuse_idle({"--seed"}, "nothing in this run is random");
    }
    return request;
  }

 private:
  CLI::Option* add(const Option& option) {
    const std::string name = option.names(",");
    const std::string help = for_terminal(help_with_default(option), help_width - name_column_width);
    if (option.flag != nullptr) return app_->add_flag(name, *option.flag, help);
    return app_->add_option_function<std::string>(name, option.assign, help)
        ->type_name(option.value_name)
        ->required(option.is_required);
  }

  void for_each_option(const std::function<void(const Option&, CLI::Option&)>& visit) const {
    for (const OptionGroup& group : groups_) {
      for (const Option& option : group.options) visit(option, *app_->get_option(std::string(option.name)));
    }
  }

  std::unique_ptr<Job> job_;
  Usage usage_;
  std::vector<OptionGroup> groups_ = option_groups(*job_);
  Arguments arguments_;
  CLI::App* app_;
};

/// A bare first word that names no file was meant as a job, and its options should not be blamed.
void refuse_unknown_job(const std::string& word) {
  std::error_code ignored;
  if (word.find_first_of("-./:") != std::string::npos || std::filesystem::exists(word, ignored)) return;
  std::vector<std::string_view> jobs;
  for (const JobEntry& entry : job_table) {
    if (jobs.empty() || jobs.back() != entry.first_word()) jobs.push_back(entry.first_word());
  }
  throw bad_input("{} is neither a file nor a job; the jobs are {} and {}", excerpt(word),
                  fmt::join(jobs.begin(), jobs.end() - 1, ", "), jobs.back());
}

/// `words` begin with `bench`, and name none of its subcommands.
Error unknown_benchmark(const Command& words) {
  std::vector<std::string_view> names;
  for (const JobEntry& entry : job_table) {
    if (entry.first_word() == words[0]) names.push_back(entry.name);
  }
  const bool is_named = words.size() > 1 && !words[1].starts_with('-');
  return bad_input("{}; try dspmv {}",
                   is_named ? "there is no benchmark " + excerpt(words[1]) : "BENCHMARK is required",
                   fmt::join(names, " or dspmv "));
}

/// The arguments, beginning with the whole name of a job: CLI11 has no default subcommand, and gives a subcommand only
/// the options that follow it.
Command with_job_first(const Command& command) {
  Command words(command.begin() + 1, command.end());
  if (words.empty() || !is_job(words[0])) {
    if (!words.empty()) refuse_unknown_job(words[0]);
    words.insert(words.begin(), job_in(command));
  }
  const auto second = std::find_if(words.begin() + 1, words.end(), [&](const std::string& word) {
    return std::ranges::count(job_table, words[0] + ' ' + word, &JobEntry::name) > 0;
  });
  if (second != words.end()) std::rotate(words.begin() + 1, second, second + 1);
  return words;
}

}  // namespace

std::vector<std::pair<std::string, Role>> Request::inputs() const {
  std::vector<std::pair<std::string, Role>> all;
  all.reserve(job->common.matrices.size() + requirements.vectors.size());
  for (const std::string& name : job->common.matrices) all.emplace_back(name, requirements.role);
  for (const std::string& name : requirements.vectors) {
    if (!name.empty() && !is_generated_vector(name)) all.emplace_back(name, Role::vector);
  }
  return all;
}

std::variant<Request, Answer> parse_command(const Command& command) {
  CLI::App program("", "dspmv");
  program.get_formatter()->column_width(name_column_width);
  program.require_subcommand(1);  // so that a second job's name is an operand
  CLI::App* bench = program.add_subcommand("bench")->require_subcommand(1);
  bench->set_version_flag("--version", describe_build);
  std::list<Subcommand> subcommands;
  for (const JobEntry& entry : job_table) {
    subcommands.emplace_back(entry.first_word() == bench->get_name() ? *bench : program, entry);
  }

  const Command words = with_job_first(command);
  const bool is_job_named = command.size() > 1 && is_job(command[1]);
  const auto chosen = [&] { return std::ranges::find_if(subcommands, &Subcommand::is_chosen); };
  try {
    Command reversed(words.rbegin(), words.rend());
    program.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return Answer{is_job_named && chosen() != subcommands.end() ? chosen()->help() : overview()};
  } catch (const CLI::CallForVersion& version) {
    return Answer{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    if (chosen() == subcommands.end()) throw unknown_benchmark(words);
    if (!is_job_named) refuse_late_job({command.begin() + 1, command.end()});
    throw bad_input("{}; see dspmv {} --help", error.what(), chosen()->name());
  }
  return std::move(*chosen()).settle();
}

bool is_flag(std::string_view job, std::string_view name) {
  return std::ranges::any_of(job_table, [&](const JobEntry& entry) {
    if (entry.first_word() != job) return false;
    const auto has_flag = [&](const OptionGroup& group) {
      const auto option = std::ranges::find(group.options, name, &Option::name);
      return option != group.options.end() && option->flag != nullptr;
    };
    return std::ranges::any_of(option_groups(*entry.make()), has_flag);
  });
}

}  // namespace dspmv
