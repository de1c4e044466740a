#include "io/output/result_formats.hpp"

#include <array>

#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/packed/binary.hpp"

namespace dspmv {
namespace {

enum class Content : std::uint8_t { vector, arrays, sparse_matrix };

struct FormatTraits {
  ResultFormat format;
  std::string_view extension;
  std::array<bool, 3> holds;  ///< By Content.

  [[nodiscard]] bool can_hold(Content content) const { return holds[static_cast<std::size_t>(content)]; }
};

constexpr std::array<FormatTraits, 8> result_formats{{
    {ResultFormat::binary_csr, ".csr", {false, false, true}},
    {ResultFormat::binary_vector, ".vec", {true, false, false}},
    {ResultFormat::petsc, ".petsc", {true, false, true}},
    {ResultFormat::hdf5, ".h5", {true, true, true}},
    {ResultFormat::matlab, ".mat", {true, true, true}},
    {ResultFormat::npy, ".npy", {true, true, false}},
    {ResultFormat::npz, ".npz", {true, true, true}},
    {ResultFormat::matrix_market, ".mtx", {true, true, true}},
}};

/// Null if the extension is unknown.
const FormatTraits* traits_of(const std::string& path) {
  const auto* found =
      std::ranges::find_if(result_formats, [&](auto& traits) { return path.ends_with(traits.extension); });
  return found == result_formats.end() ? nullptr : found;
}

void require_content(const std::string& path, Content content, std::string_view subject) {
  const FormatTraits* named = traits_of(path);
  if (named != nullptr && named->can_hold(content)) return;
  std::vector<std::string_view> fitting;
  for (const FormatTraits& traits : result_formats) {
    if (traits.can_hold(content)) fitting.push_back(traits.extension);
  }
  throw bad_input("{}: {} written to {} or {}", path, subject, fmt::join(fitting.begin(), fitting.end() - 1, ", "),
                  fitting.back());
}

}  // namespace

ResultFormat result_format(const std::string& path) {
  const FormatTraits* named = traits_of(path);
  if (named == nullptr) throw bad_input("{}: its extension names no format", path);
  return named->format;
}

void require_extension(const std::string& path, Role role) {
  role == Role::vector ? require_content(path, Content::vector, "a vector is")
                       : require_content(path, Content::sparse_matrix, "a matrix is");
}

void require_dense_extension(const std::string& path, std::string_view what) {
  require_content(path, Content::arrays, fmt::format("{} are", what));
}

void require_room_in_format(const std::string& path, Shape shape, Field field) {
  if (path.empty() || !is_plain_binary(path)) return;
  // The format has only real types, and its other readers would take complex64 for float64.
  if (field == Field::complex) {
    throw SharedError(bad_input("{}: this format holds only real values, and the result is complex; use .h5", path));
  }
  if (std::max(shape.rows, shape.cols) <= binary::largest_size) return;
  throw SharedError(bad_input("{}: this format has room for {} rows and columns, and the result is {} x {}; use .h5",
                              path, with_commas(binary::largest_size), with_commas(shape.rows),
                              with_commas(shape.cols)));
}

bool is_plain_binary(const std::string& path) {
  const ResultFormat format = result_format(path);
  return format == ResultFormat::binary_csr || format == ResultFormat::binary_vector;
}

bool is_only_for_vectors(const std::string& path) {
  const FormatTraits* named = traits_of(path);
  return named != nullptr && !named->can_hold(Content::sparse_matrix);
}

bool keeps_remarks(const std::string& path) {
  const ResultFormat format = result_format(path);
  return format == ResultFormat::hdf5 || format == ResultFormat::matlab || format == ResultFormat::matrix_market;
}

}  // namespace dspmv
