#include "jobs/runtime/outputs.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "io/output/atomic_file.hpp"
#include "io/output/draft_folder.hpp"
#include "io/sources/open.hpp"

namespace dspmv {
namespace {

/// Links and other spellings of a path do not hide it, also before the file exists.
void require_distinct(const std::string& output, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto place = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  const std::string file = file_behind(other);
  if (!fs::equivalent(output, file, ignored) && (place(output).empty() || place(output) != place(file))) return;
  throw bad_input("writing {} would overwrite {}, which this command also names; choose another name", output, other);
}

void prepare(const std::string& path, std::ostream& err) {
  for (const std::string& draft : remove_abandoned_drafts(path)) {
    err << fmt::format("dspmv: note: {} is a draft of {}; delete it, unless another run is still writing it\n",
                       printable(draft), printable(path));
  }
  require_writable(path);
}

}  // namespace

std::optional<std::string> claim_report(const Command& command, std::ostream& err) {
  Command words = with_values_apart(command);
  const auto option = std::ranges::find(words, "--report");
  if (words.end() - option < 2) return std::nullopt;
  std::string path = std::move(option[1]);
  words.erase(option, option + 2);

  // This also saves the matrix of someone who types --report and forgets its argument.
  if (!path.ends_with(".json")) throw bad_input("--report {}: the report's name must end in .json", path);
  for (const std::string& word : words) require_distinct(path, word);
  prepare(path, err);
  return path;
}

void claim_outputs(const Request& request, std::ostream& err) {
  const auto claim = [&](const std::string& path) {
    for (const auto& [input, role] : request.inputs()) require_distinct(path, input);
    prepare(path, err);
  };
  const std::string& checkpoint = request.requirements.checkpoint;
  if (!checkpoint.empty()) claim(checkpoint);
  const std::string& output = request.job->common.output;
  if (output.empty()) return;
  require_distinct(output, checkpoint);
  claim(output);
}

}  // namespace dspmv
