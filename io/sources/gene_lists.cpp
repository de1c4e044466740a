#include "io/sources/gene_lists.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "core/text.hpp"
#include "io/text/lines.hpp"

namespace dspmv {
namespace {

/// The words of a file's name beside `kind` and its extensions, as gsm1 of GSM1_barcodes.tsv.gz.
std::set<std::string> sample_in(std::string name, std::string_view kind) {
  if (const std::size_t at = name.rfind(kind); at != std::string::npos) name.replace(at, kind.size(), " ");
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  std::set<std::string> sample;
  Words words(name);
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) sample.emplace(word);
  for (const char* extension : {"tsv", "csv", "txt", "bed", "gz"}) sample.erase(extension);
  return sample;
}

/// A folder may hold several samples, so a list counts only if the matrix's name has all its other words.
bool has_gene_lists(const std::filesystem::path& matrix, const std::vector<std::string>& neighbours) {
  const std::set<std::string> sample = sample_in(lower_case(matrix.filename().string()), "matrix");
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(neighbours, [&](const std::string& neighbour) {
      const std::string name = lower_case(neighbour);
      return name.find(list) != std::string::npos && name.find(".mtx") == std::string::npos &&
             std::ranges::includes(sample, sample_in(name, list));
    });
  };
  return has("barcodes") && (has("genes") || has("features") || has("peaks"));
}

}  // namespace

bool lies_beside_gene_lists(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto has_lists = [&](const fs::path& matrix) {
    std::vector<std::string> neighbours;
    for (const fs::directory_entry& entry : fs::directory_iterator(matrix.parent_path(), ignored)) {
      neighbours.push_back(entry.path().filename());
    }
    return has_gene_lists(matrix, neighbours);
  };
  return has_lists(fs::absolute(path, ignored)) ||
         (fs::is_symlink(path, ignored) && has_lists(fs::canonical(path, ignored)));
}

bool lies_beside_gene_lists(const Member& matrix, const std::vector<Member>& members) {
  const std::filesystem::path own = matrix.name;
  std::vector<std::string> neighbours;
  for (const Member& member : members) {
    const std::filesystem::path other = member.name;
    if (other.parent_path() == own.parent_path()) neighbours.push_back(other.filename());
  }
  return has_gene_lists(own, neighbours);
}

}  // namespace dspmv
