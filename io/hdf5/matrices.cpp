// The conventions by which programs keep a matrix in HDF5, and the search for one.

#include "io/hdf5/matrices.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "io/hdf5/annotations.hpp"
#include "io/hdf5/binsparse.hpp"
#include "io/hdf5/fragments.hpp"
#include "io/hdf5/packing.hpp"
#include "io/sources/names.hpp"

namespace dspmv::hdf5 {
namespace {

bool is_sparse(const Node& node) {
  return node.is_group() &&
         (node.has_attribute("binsparse") || node.has_attribute("MATLAB_sparse") || node.has("indptr"));
}

/// MATLAB keeps text, objects and the sizes of an empty array as numbers too.
bool is_matlab_filler(const Node& node) {
  const std::string kind = node.text_attribute("MATLAB_class").value_or("double");
  const bool is_numeric =
      kind == "double" || kind == "single" || kind == "logical" || kind.starts_with("int") || kind.starts_with("uint");
  return !is_numeric || node.has_attribute("MATLAB_empty");
}

/// netCDF keeps a dimension that has no variable as a dataset that is never written.
bool is_bare_dimension(const Node& node) {
  return node.is_dimension_scale() && node.attributes()["NAME"].value_or("").starts_with("This is a netCDF dimension");
}

/// Always CSC. With no entries, only the pointers are there.
std::unique_ptr<MatrixSource> open_matlab(const Node& group) {
  const SharedArray pointers = group.at("jc").array();
  const bool is_empty = !group.has("ir") && !group.has("data");
  const SharedArray indices = is_empty ? constant_array(group.name(), 0, 0.0) : group.at("ir").array();
  const SharedArray values = is_empty ? indices : unpacked_array(group.at("data"));
  const SharedArray rows = group.numeric_attribute("MATLAB_sparse");
  rows->require_size(1, "the number of rows");
  return compressed_matrix(group.name(), checked_shape(group.name(), rows->at<Index>(0), pointers->size() - 1),
                           {Major::columns, pointers, indices, values});
}

Shape declared_shape(const Node& group) {
  for (const char* attribute : {"shape", "h5sparse_shape", "dims"}) {
    if (group.has_attribute(attribute)) return shape_in(*group.numeric_attribute(attribute));
  }
  return shape_in(*group.at("shape").array());
}

/// 10x Genomics states no orientation, and uses CSC. Scripts save SciPy's CSR under the same names.
Major declared_major(const Node& group, Shape shape, Count pointers) {
  for (const char* attribute : {"encoding-type", "h5sparse_format", "format"}) {
    const std::optional<std::string> format = group.text_attribute(attribute);
    if (!format) continue;
    if (lower_case(*format).starts_with("csr")) return Major::rows;
    if (lower_case(*format).starts_with("csc")) return Major::columns;
    throw bad_input("{}: its {} is {}; dspmv reads CSR and CSC", group.name(), attribute, excerpt(*format));
  }
  if (const std::optional<Major> major = major_by_shape(shape, pointers)) return *major;
  if (group.has("barcodes")) return Major::columns;
  throw bad_input(
      "{}: nothing says whether this square matrix is stored by rows or by columns; give the group an attribute "
      "'encoding-type' of 'csr_matrix' or 'csc_matrix'",
      group.name());
}

/// AnnData, h5sparse and 10x Genomics.
std::unique_ptr<MatrixSource> open_scipy_style(const Node& group) {
  const Shape shape = declared_shape(group);
  const SharedArray pointers = group.at("indptr").array();
  return compressed_matrix(group.name(), shape,
                           {declared_major(group, shape, pointers->size()), pointers, group.at("indices").array(),
                            unpacked_array(group.at("data"))});
}

/// pandas has a block of values for each type of column.
bool is_one_of_several_blocks(const Node& dataset) {
  const Node frame = dataset.parent();
  return frame.has_attribute("pandas_type") && frame.has("block1_values") && dataset.path().ends_with("_values");
}

std::unique_ptr<MatrixSource> open_group(const Node& group, Role role) {
  if (group.has_attribute("binsparse")) return binsparse::open_matrix(group, role);
  return group.has_attribute("MATLAB_sparse") ? open_matlab(group) : open_scipy_style(group);
}

std::unique_ptr<MatrixSource> open_node(const Node& node, Role role, bool is_named) {
  if (node.is_group()) {
    std::unique_ptr<MatrixSource> source = open_group(node, role);
    for (const Node& child : node.children()) refuse_separate_parts(*source, child.path());
    return source;
  }
  refuse_paired_parts(node);
  if (is_matlab_filler(node)) throw bad_input("{}: this MATLAB variable is empty, or holds no numbers", node.name());
  const bool is_matlab = node.has_attribute("MATLAB_class");
  auto source = dense_matrix(unpacked_grid(node, is_named), is_matlab ? Major::columns : Major::rows, role);
  if (const std::optional<std::string> name = is_matlab ? std::nullopt : unknown_attribute(node)) {
    source->caveat = fmt::format("its attribute {} is not applied to its numbers", *name);
  }
  if (is_one_of_several_blocks(node)) source->caveat = "holds only some of the columns of its pandas frame";
  return source;
}

Remarks remarks_on(const Node& node) {
  const Node root = node.at("/");
  const bool is_10x = node.is_group() && node.has("barcodes");
  const bool is_loom = root.has("row_attrs") && (node.path() == "/matrix" || node.path().starts_with("/layers/"));
  const bool is_seurat = root.has("cell.names") && node.path().starts_with("/assays/");
  if (is_10x || is_loom || is_seurat) return {.genes = Genes::rows};

  using Json = nlohmann::json;
  const Json ours = Json::parse(root.attributes()["dspmv"].value_or(""), nullptr, false);
  const auto says = [&](const char* key, const Json& value) { return ours.contains(key) && ours[key] == value; };
  Remarks remarks{.is_unconverged = says("converged", false)};
  if (says("genes", "rows")) remarks.genes = Genes::rows;
  if (says("genes", "columns")) remarks.genes = Genes::columns;
  return remarks;
}

/// The paths below a group, by what they hold.
struct Contents {
  std::vector<std::string> sparse;
  std::vector<std::string> dense;
  std::vector<std::string> vectors;
  std::vector<std::string> scales;  ///< Vectors that may label an axis of the others.
  std::vector<std::string> frames;  ///< pandas' frames and series.

  explicit Contents(const Node& group) {
    for (const std::string& path : group.descendants()) {
      const auto lies_in = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
      if (lies_in("/#refs#") || lies_in("/#subsystem#") || (!sparse.empty() && lies_in(sparse.back()))) continue;
      const Node node = group.at(path);
      if (is_sparse(node)) sparse.push_back(path);
      if (node.has_attribute("pandas_type")) frames.push_back(path);
      const std::vector<Index> sizes = node.dimensions();
      if (sizes.empty() || sizes.size() > 2 || is_matlab_filler(node) || is_bare_dimension(node)) continue;
      const bool is_vector = sizes.size() == 1 || std::ranges::min(sizes) == 1;
      std::vector<std::string>& by_shape = is_vector ? vectors : dense;
      (node.is_dimension_scale() ? scales : by_shape).push_back(path);
    }
    if (sparse.empty() && dense.empty() && vectors.empty()) vectors = scales;  // as netCDF's x(x) alone
  }

  /// Those of the most likely kind that there are.
  [[nodiscard]] std::vector<std::string> candidates(Role role) const {
    if (role == Role::vector && !vectors.empty()) return vectors;
    if (!sparse.empty()) return sparse;
    return dense.empty() && vectors.size() == 1 ? vectors : dense;
  }
};

void require_whole_matrix(const Node& dataset, const InputFile& file) {
  std::vector<Node> neighbours = dataset.parent().children();
  std::erase_if(neighbours, [&](const Node& node) {
    return node.path() == dataset.path() || node.dimensions().empty() || is_matlab_filler(node);
  });
  const Shape shape = open_node(dataset, Role::matrix, true)->shape();
  const std::optional<std::string> sign = sign_of_a_fragment(dataset, shape, neighbours);
  if (!sign) return;
  throw bad_input(
      "{}: {} may be a part of a matrix in an unknown layout, since {}; if it is the matrix, name it, as in {}. {}",
      file.path, printable(dataset.path()), *sign, dataset.name(), formats_read);
}

void require_plain_numbers(const Node& dataset, const InputFile& file) {
  const std::optional<std::string> sign = sign_of_an_encoding(dataset);
  if (!sign) return;
  throw bad_input(
      "{}: {} may not mean the numbers that it stores, since {}; to take them as they are, name it, as in {}",
      file.path, printable(dataset.path()), *sign, dataset.name());
}

/// pandas stores the columns of each type apart, and the labels as numbers too.
void refuse_frames(const Node& root, const InputFile& file) {
  const Contents contents(root);
  if (contents.frames.empty() || !contents.sparse.empty()) return;
  std::vector<std::string> blocks;
  for (const std::string& path : root.descendants()) {
    const bool is_index = path.find("/_i_") != std::string::npos;
    const Node node = root.at(path);
    const bool is_label = node.parent().has_attribute("pandas_type") && !path.ends_with("values");
    if (!is_index && !is_label && !node.dimensions().empty()) blocks.push_back(path);
  }
  const std::string choice = blocks.empty() ? ""
                                            : fmt::format(", or name one of {}, as in {}:{}", listing(blocks),
                                                          file.path, printable(blocks.front()));
  throw bad_input(
      "{}: {} was saved by pandas, so each of its blocks holds only the columns of one type; save its to_numpy(){}",
      file.path, printable(contents.frames.front()), choice);
}

bool names_a_node(const InputFile& file) {
  return !file.object.empty() && file.object != "/";
}

Node choose(const Node& root, const InputFile& file, Role role) {
  const std::string_view wanted = role == Role::matrix ? "matrix" : "vector";
  const auto refusal = [&](std::string_view problem, const std::vector<std::string>& paths) {
    if (paths.empty()) {
      const std::vector<std::string> vectors = Contents(root).vectors;
      return bad_input("{}: {}, and the file holds no {}{}. {}", file.name(), problem, wanted,
                       vectors.empty() ? "" : ", only the vectors " + listing(vectors), formats_read);
    }
    return bad_input("{}: {}; name one of {}, as in {}:{}", file.name(), problem, listing(paths), file.path,
                     printable(paths.front()));
  };
  const auto all = [&] { return is_sparse(root) ? std::vector{root.path()} : Contents(root).candidates(role); };

  if (names_a_node(file)) {
    if (!root.has(file.object)) throw refusal("there is no such group or dataset", all());
    Node node = root.at(file.object);
    if (node.is_group() && !is_sparse(node)) throw refusal(fmt::format("this group is no {}", wanted), all());
    return node;
  }
  // Without X, the one matrix in an AnnData file is not what it is about.
  if (role == Role::matrix && !is_sparse(root) && root.has("obs") && root.has("var")) {
    if (root.has("X")) return root.at("X");
    throw refusal("this AnnData file has no X", all());
  }
  if (!is_sparse(root)) refuse_frames(root, file);
  const std::vector<std::string> paths = all();
  if (paths.size() != 1) {
    throw refusal(paths.empty() ? "nothing was named" : fmt::format("more than one {} is there", wanted), paths);
  }
  Node node = root.at(paths.front());
  if (node.is_group()) return node;
  refuse_paired_parts(node);  // since naming it would not help
  if (role == Role::matrix) require_whole_matrix(node, file);
  require_plain_numbers(node, file);
  return node;
}

}  // namespace

std::unique_ptr<MatrixSource> open_matrix(const Comm& comm, const InputFile& file, Role role) {
  return collectively(comm, [&] {
    const auto lock = lock_library();
    const Node root(file.path);
    const Node node = choose(root, file, role);
    std::unique_ptr<MatrixSource> source = open_node(node, role, names_a_node(file));
    source->remarks = remarks_on(node);
    return source;
  });
}

}  // namespace dspmv::hdf5
