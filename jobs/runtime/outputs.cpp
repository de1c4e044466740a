#include "jobs/runtime/outputs.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "io/output/output.hpp"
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

void claim(const std::string& path, const Options& options, std::ostream& err) {
  for (const std::string& input : options.matrices) require_distinct(path, input);
  for (const std::string& input : {options.x, options.y, options.x0}) require_distinct(path, input);
  prepare(path, err);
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

Role role_of_result(const Options& options) {
  const bool is_vector = options.job == Job::spmv || options.job == Job::lsqr ||
                         (options.job == Job::convert && options.output.ends_with(".vec"));
  return is_vector ? Role::vector : Role::matrix;
}

void claim_outputs(const Options& options, std::ostream& err) {
  if (!options.checkpoint.empty()) claim(options.checkpoint, options, err);
  if (options.output.empty()) return;
  if (options.job == Job::info) {
    if (!options.output.ends_with(".svg")) throw bad_input("{}: the spy plot is written to .svg", options.output);
  } else if (options.job == Job::eigs || options.job == Job::svds) {
    require_dense_extension(options.output, options.job == Job::eigs ? "eigenvectors" : "singular vectors");
  } else {
    require_extension(options.output, role_of_result(options));
  }
  require_distinct(options.output, options.checkpoint);
  claim(options.output, options, err);
}

}  // namespace dspmv
