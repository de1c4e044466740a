#pragma once

// As much of parallel HDF5 as the formats need. Files are opened together; each rank reads and writes on its own.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/comm.hpp"

namespace dspmv::hdf5 {

bool is_hdf5(const std::string& path);

/// Owns an identifier of any kind.
class Id {
 public:
  explicit Id(std::int64_t id) : id_(id) {}
  Id(Id&& other) noexcept : id_(other.release()) {}
  Id& operator=(Id&&) = delete;
  ~Id();

  [[nodiscard]] std::int64_t get() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// A dataset of one dimension that holds plain numbers.
class Dataset {
 public:
  Dataset(Id id, std::string name);

  /// As FILE:/path.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Count size() const { return size_; }
  [[nodiscard]] bool holds_integers() const { return holds_integers_; }

  /// Converts from whatever type is stored. T is Index or double.
  template <typename T>
  void read(Count first, std::span<T> out) const;

 private:
  Id id_;
  std::string name_;
  Count size_ = 0;
  bool holds_integers_ = false;
};

/// A file that is open for reading. Paths within it are absolute.
class File {
 public:
  /// Collective, as is the destructor.
  File(const Comm& comm, const std::string& path);

  [[nodiscard]] bool has(const std::string& object) const;
  [[nodiscard]] Dataset dataset(const std::string& object) const;
  [[nodiscard]] std::optional<std::string> text_attribute(const std::string& object, const std::string& name) const;

  /// The paths of the root's children.
  [[nodiscard]] std::vector<std::string> top_level() const;

 private:
  std::string path_;
  Id id_;
};

/// A file that is being made, with datasets of one dimension at its root. All members but `write` are collective.
class NewFile {
 public:
  /// `provenance` becomes the attribute "dspmv".
  NewFile(const Comm& comm, std::string path, const std::string& provenance);

  void add_attribute(const char* name, const std::string& text);

  /// Stored is float, double, LocalIndex or Index.
  template <typename Stored>
  void add_dataset(const std::string& name, Count size);

  /// Converts to the type that is stored.
  template <typename T>
  void write(const std::string& name, Count first, std::span<const T> elements) const;

  /// Unlike the destructor, it reports a write that failed late.
  void close();

 private:
  Comm comm_;
  std::string path_;
  Id id_;
  std::map<std::string, Id> datasets_;
};

/// Collective. This rank's stretch of the dataset `object`, or of the file's only one if that is empty.
std::vector<double> read_vector(const Comm& comm, const std::string& path, const std::string& object);

/// Collective. A new file holds the ranks' stretches as the dataset `name`.
template <Scalar T>
void write_vector(const Comm& comm, const std::string& path, const std::string& name, std::span<const T> stretch,
                  const std::string& provenance);

}  // namespace dspmv::hdf5
