#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/library.hpp"
#include "io/sources/layouts.hpp"

namespace dspmv::hdf5 {

/// How a dataset keeps its numbers, or the parts of complex ones.
struct Storage {
  bool holds_integers = false;
  bool holds_categories = false;  ///< It is an enumeration, other than h5py's of Booleans.
  bool is_signed = false;
  int bits = 0;
  double fill = 0;  ///< What HDF5 gives for an element that was never written, or its larger part.
  bool has_unwritten_chunks = false;
};

/// A group or a dataset of a file that is open for reading.
class Node {
 public:
  /// The file's root.
  explicit Node(const std::string& path);

  /// Within the file.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// As FILE:/path.
  [[nodiscard]] std::string name() const;

  [[nodiscard]] bool is_group() const;
  [[nodiscard]] bool has(const std::string& child) const;
  [[nodiscard]] Node at(const std::string& child) const;
  [[nodiscard]] Node parent() const;
  [[nodiscard]] std::vector<Node> children() const;

  /// The paths of all that lies below a group, each once.
  [[nodiscard]] std::vector<std::string> descendants() const;

  /// By name, with the text of those that hold text. That is empty for a list of strings.
  [[nodiscard]] std::map<std::string, std::optional<std::string>> attributes() const;
  [[nodiscard]] bool has_attribute(const char* name) const;
  [[nodiscard]] std::optional<std::string> text_attribute(const char* name) const;
  [[nodiscard]] bool has_numeric_attribute(const char* name) const;
  [[nodiscard]] SharedArray numeric_attribute(const char* name) const;

  /// Empty for anything but a dataset of real or complex numbers.
  [[nodiscard]] std::vector<Index> dimensions() const;

  /// Whether it only labels an axis of other datasets, as netCDF's dimensions and coordinates do.
  [[nodiscard]] bool is_dimension_scale() const;

  /// Of a dataset that `grid` takes.
  [[nodiscard]] Storage storage() const;

  /// A dataset of one dimension.
  [[nodiscard]] SharedArray array() const;

  /// A dataset of two dimensions, or of one, which counts as a column.
  [[nodiscard]] Grid grid() const;

 private:
  struct File {
    std::string path;
    Id id;
  };
  struct Attribute;
  class NumericAttribute;
  class Dataset;

  Node(std::shared_ptr<const File> file, std::string path);
  [[nodiscard]] Id open() const;

  std::shared_ptr<const File> file_;
  std::string path_;
};

}  // namespace dspmv::hdf5
