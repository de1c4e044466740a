#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "io/hdf5/library.hpp"
#include "io/mpi_file.hpp"
#include "io/output/dense_results.hpp"

namespace dspmv::hdf5 {

struct FileStyle {
  bool is_lasting = false;      ///< HDF5's own records get checksums, and `close` waits until all is on the disk.
  Count user_block = 0;         ///< Bytes at the start that HDF5 leaves alone.
  const char* real_name = "r";  ///< In the compound of a complex number, as h5py has it.
  const char* imaginary_name = "i";
};

/// A file that is being made. All members but those that write elements are collective. Other threads may read files
/// meanwhile. Elements are Scalars, LocalIndex, Index or std::uint64_t.
class NewFile {
 public:
  /// `provenance` becomes the attribute "dspmv".
  NewFile(const Comm& comm, std::string path, const std::string& provenance, FileStyle style = {});

  /// Of the root.
  void add_attribute(const char* name, const std::string& text);

  /// Attributes of a group or dataset. The word is ASCII, and has no terminator.
  void add_word(const std::string& object, const char* name, std::string_view word);
  void add_number(const std::string& object, const char* name, std::uint64_t number);

  void add_group(const std::string& name);

  /// With one dimension, or with two.
  template <typename Stored>
  void add_dataset(const std::string& name, Count size, std::optional<Count> cols = std::nullopt) {
    create(name, type_of<Stored>(), size, cols);
  }

  /// A dataset with its elements, as h5py displays it.
  template <Scalar T>
  void add_array(const std::string& name, const ArrayStretch<T>& array);

  /// Into a dataset of one dimension, or into one `row` of two. Converts to the type that is stored.
  template <typename T>
  void write(const std::string& name, Count first, std::span<const T> elements,
             std::optional<Index> row = std::nullopt) const {
    write_line(name, type_of<T>(), first, std::as_bytes(elements), row);
  }

  /// Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  template <typename T>
  [[nodiscard]] Id type_of() const;

  void attach(const std::string& object, const char* name, const Id& type, const void* value);
  void create(const std::string& name, const Id& type, Count size, std::optional<Count> cols);
  void write_line(const std::string& name, const Id& type, Count first, std::span<const std::byte> bytes,
                  std::optional<Index> row) const;
  void write_patch(const std::string& name, const Id& type, Range rows, Range columns, const void* elements) const;

  Comm comm_;
  std::string path_;
  MpiName name_;
  FileStyle style_;
  Id id_;
  std::map<std::string, Id> objects_;
};

}  // namespace dspmv::hdf5
