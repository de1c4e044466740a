#pragma once

#include <map>
#include <span>
#include <string>

#include "io/hdf5/library.hpp"
#include "io/mpi_file.hpp"
#include "io/output/dense_results.hpp"

namespace dspmv::hdf5 {

enum class Durability : std::uint8_t {
  usual,
  lasting,  ///< HDF5's own records get checksums, and `close` waits until all is on the disk.
};

/// A file that is being made, with datasets at its root. All members but `write` are collective.
/// Other threads may read files meanwhile.
class NewFile {
 public:
  /// `provenance` becomes the attribute "dspmv".
  NewFile(const Comm& comm, std::string path, const std::string& provenance, Durability durability = Durability::usual);

  void add_attribute(const char* name, const std::string& text);

  /// Stored is float, double, LocalIndex or Index.
  template <typename Stored>
  void add_dataset(const std::string& name, Count size);

  /// A dataset of two dimensions, from the ranks' stretches of its rows.
  template <Scalar T>
  void add_table(const std::string& name, const HostColumns<T>& stretch);

  /// One of one dimension, in the same way.
  template <Scalar T>
  void add_list(const std::string& name, std::span<const T> stretch);

  /// Converts to the type that is stored.
  template <typename T>
  void write(const std::string& name, Count first, std::span<const T> elements) const;

  /// Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  void create(const std::string& name, std::int64_t type, const Id& space);

  Comm comm_;
  std::string path_;
  MpiName name_;
  Durability durability_;
  Id id_;
  std::map<std::string, Id> datasets_;
};

/// Collective. A new file holds the ranks' stretches as the dataset `name`.
template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const std::string& provenance);

/// Collective. The same for several results.
template <Scalar T>
void write_dense(const Comm& comm, const std::string& path, const DenseResults<T>& results,
                 const std::string& provenance);

}  // namespace dspmv::hdf5
