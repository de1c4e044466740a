#pragma once

// Writes HDF5 files as other programs do, without any of the code that reads them.

#include <functional>
#include <string>
#include <vector>

#include <hdf5.h>

#include "io/hdf5/library.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

struct Storage {
  hid_t type = H5T_IEEE_F64LE;
  std::vector<hsize_t> chunk = {};  ///< If not empty, chunks are shuffled and compressed with gzip.
  std::string external = {};        ///< A raw file that holds the numbers.
  double fill = 0;
};

/// Adds a filter to a dataset's properties, as H5Pset_nbit does.
using SetFilter = herr_t (*)(hid_t);

/// Paths are absolute, and groups appear as they are needed.
class Hdf5Maker {
 public:
  explicit Hdf5Maker(const std::string& path);

  /// Without `dimensions` it has one. With no `numbers` it is never written.
  void dataset(const std::string& path, const std::vector<double>& numbers, const Storage& storage = {},
               std::vector<hsize_t> dimensions = {}) const;

  /// A compound of two members with the type of `storage`, which are called `real` and `imaginary`.
  void complex_dataset(const std::string& path, const std::vector<C128>& numbers, Storage storage = {},
                       std::vector<hsize_t> dimensions = {}, const char* real = "r", const char* imaginary = "i") const;

  void indices(const std::string& path, const std::vector<Index>& numbers,
               const Storage& storage = {H5T_STD_I32LE}) const;

  /// Adds rows to a chunked dataset, and leaves them unwritten.
  void extend(const std::string& path, const std::vector<hsize_t>& dimensions) const;

  /// One chunk of `size` doubles, given as the filter of this number left it.
  void filtered(const std::string& path, hsize_t size, H5Z_filter_t filter, const std::string& chunk,
                SetFilter earlier = nullptr) const;

  void attribute(const std::string& path, const char* name, const std::string& text) const;
  void attribute(const std::string& path, const char* name, const std::vector<Index>& numbers) const;
  void float32_attribute(const std::string& path, const char* name, const std::vector<double>& numbers) const;

  void link(const std::string& path, const std::string& other_file, const std::string& target) const;

  /// The datasets indptr, indices and data.
  template <WideScalar V = double>
  void scipy_arrays(const std::string& group, const GlobalCsr<V>& a, const std::vector<hsize_t>& chunk = {}) const;

  /// `transforms` is JSON that is merged into a descriptor of CSR.
  void binsparse(const std::string& group, Shape shape, Count entries, const std::string& transforms) const;

 private:
  [[nodiscard]] hdf5::Id create(const std::string& path, hid_t type, const std::vector<hsize_t>& dimensions,
                                const hdf5::Id& properties) const;

  void write(const std::string& path, std::span<const double> parts, hid_t type_in_memory, const Storage& storage,
             const std::vector<hsize_t>& dimensions) const;

  hdf5::Id file_;
};

/// Collective. Returns the path.
std::string write_hdf5(const std::string& path, const std::function<void(const Hdf5Maker&)>& fill);

/// Collective. Binsparse CSR, but for `transforms`.
template <WideScalar V = double>
std::string write_binsparse(const std::string& path, const GlobalCsr<V>& a, const std::string& transforms = "{}",
                            const std::string& group = "");

}  // namespace dspmv::test
