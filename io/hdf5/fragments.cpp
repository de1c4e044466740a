#include "io/hdf5/fragments.hpp"

#include <array>
#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/ranges.h>

#include "core/text.hpp"

namespace dspmv::hdf5 {
namespace {

constexpr std::array shape_names{"shape", "h5sparse_shape", "dense_shape", "dims", "size"};

/// What SciPy, PyTorch and TensorFlow call the parts of a sparse matrix.
constexpr std::array part_names{"coords", "edge_index", "indices", "offsets"};

bool is_called(const Node& node, const auto& names) {
  return std::ranges::count(names, lower_case(std::filesystem::path(node.path()).filename().string())) > 0;
}

/// Zero for anything but a dataset of one column or row.
Count length_of(const Node& node) {
  std::vector<Index> sizes = node.dimensions();
  std::erase(sizes, 1);
  return sizes.size() == 1 ? sizes.front() : 0;
}

/// A longer list under such a name is likelier to be data, as the `size` of each row.
bool has_length_of_a_shape(Count length) {
  return length >= 2 && length <= 4;
}

bool is_shape(const Node& node) {
  return is_called(node, shape_names) && has_length_of_a_shape(length_of(node));
}

bool is_size(double number) {
  return number >= 0 && number == std::trunc(number);
}

/// All that the dataset, its group and its neighbours give.
std::vector<std::vector<double>> stated_shapes(const Node& dataset, const std::vector<Node>& neighbours) {
  std::vector<std::vector<double>> shapes;
  for (const Node& owner : {dataset, dataset.parent()}) {
    for (const char* name : shape_names) {
      if (!owner.has_numeric_attribute(name)) continue;
      const SharedArray sizes = owner.numeric_attribute(name);
      if (has_length_of_a_shape(sizes->size())) sizes->read_parts(0, shapes.emplace_back(sizes->size()));
    }
  }
  for (const Node& node : neighbours) {
    if (!is_shape(node)) continue;
    const Grid sizes = node.grid();
    if (sizes.field == Field::complex) continue;
    sizes.read({0, sizes.shape.rows}, {0, sizes.shape.cols}, shapes.emplace_back(length_of(node)));
  }
  std::erase_if(shapes, [&](const std::vector<double>& sizes) { return !std::ranges::all_of(sizes, is_size); });
  return shapes;
}

/// Three columns or rows, which begin with distinct pairs of indices, and values that could be no index.
bool holds_triplets(const Grid& grid) {
  const bool is_tall = grid.shape.cols == 3;
  const Count count = std::min<Count>(is_tall ? grid.shape.rows : grid.shape.cols, 1024);
  if ((!is_tall && grid.shape.rows != 3) || count < 5) return false;
  const Count parts = grid.field == Field::real ? 1 : 2;
  std::vector<double> numbers(3 * count * parts);
  is_tall ? grid.read({0, count}, {0, 3}, numbers) : grid.read({0, 3}, {0, count}, numbers);
  const auto at = [&](Count k, Count field) -> double {  // NaN is no index, and neither is a complex number
    const Count first = parts * (is_tall ? (3 * k) + field : (field * count) + k);
    return parts == 1 || numbers[first + 1] == 0 ? numbers[first] : std::nan("");
  };
  std::set<std::pair<double, double>> positions;
  bool has_values = false;
  for (Count k = 0; k < count; ++k) {
    if (!is_size(at(k, 0)) || !is_size(at(k, 1)) || !positions.emplace(at(k, 0), at(k, 1)).second) return false;
    has_values = has_values || !is_size(at(k, 2));
  }
  return has_values && positions.begin()->first != positions.rbegin()->first;  // unlike a fit's column of ones
}

}  // namespace

std::optional<std::string> sign_of_a_fragment(const Node& dataset, Shape shape, const std::vector<Node>& neighbours) {
  if (is_called(dataset, part_names)) return "its name is that of a part";
  for (const char* name : part_names) {
    if (dataset.has_numeric_attribute(name) || dataset.parent().has_numeric_attribute(name)) {
      return fmt::format("the attribute {} goes with it", name);
    }
  }

  const std::vector own{static_cast<double>(shape.rows), static_cast<double>(shape.cols)};
  for (const std::vector<double>& stated : stated_shapes(dataset, neighbours)) {
    if (stated == own) continue;
    return fmt::format("it is {} x {}, but the file states the shape {}", shape.rows, shape.cols,
                       fmt::join(stated, " x "));
  }

  const bool holds_pairs = shape.rows == 2 || shape.cols == 2;
  const Count pairs = shape.rows == 2 ? shape.cols : shape.rows;
  for (const Node& node : neighbours) {
    if (is_called(node, part_names)) return fmt::format("{} lies beside it", printable(node.path()));
    if (holds_pairs && length_of(node) == pairs && !is_shape(node)) {
      return fmt::format("it has two numbers for each element of {}", printable(node.path()));
    }
  }
  if (holds_triplets(dataset.grid())) return "it looks like triplets of a row, a column and a value";
  return std::nullopt;
}

}  // namespace dspmv::hdf5
