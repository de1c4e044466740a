#pragma once

// The file of a checkpoint, which docs/checkpoints.md describes. Vectors are stored in the order of the matrix's file,
// so that any ranks can read them, and a complex number is stored as its two parts. Every member that is not trivial is
// collective.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "io/hdf5/reader.hpp"
#include "io/hdf5/writer.hpp"
#include "partition/layout.hpp"

namespace dspmv {

struct CheckpointHeader {
  std::map<std::string, std::string> problem;  ///< All that must be the same for a run to resume.
  Count iterations = 0;
};

/// All of a state but its vectors: some numbers for each name.
using CheckpointFields = std::map<std::string, std::vector<double>>;

class CheckpointWriter {
 public:
  CheckpointWriter(const Comm& comm, const std::string& path, const std::string& provenance);

  /// They must be the same on every rank.
  void add_fields(const CheckpointFields& fields);

  /// `local(i)` is collective, and gives this rank's part of vector i.
  template <Scalar T>
  void add_vectors(const std::string& name, const Layout& layout, Count count,
                   const std::function<std::vector<T>(Count)>& local);

  void close(const CheckpointHeader& header);

 private:
  Comm comm_;
  hdf5::NewFile file_;
  std::map<std::string, std::pair<Count, Count>> places_;  ///< Where each field begins and ends.
  std::map<std::string, std::uint64_t> checksums_;
};

/// Refuses as bad input a file that is damaged, or is no checkpoint.
class CheckpointReader {
 public:
  CheckpointReader(const Comm& comm, const std::string& path);

  [[nodiscard]] const CheckpointHeader& header() const { return header_; }
  [[nodiscard]] const CheckpointFields& fields() const { return fields_; }

  /// `take(i, local)` gets this rank's part of vector i. None of them can be trusted until this returns.
  template <Scalar T>
  void read_vectors(const std::string& name, const Layout& layout, Count count,
                    const std::function<void(Count, const std::vector<T>&)>& take) const;

 private:
  void read_state(const std::string& description);
  void require_checksum(const std::string& name, std::uint64_t checksum) const;

  Comm comm_;
  hdf5::Node root_;
  CheckpointHeader header_;
  std::map<std::string, std::uint64_t> checksums_;
  CheckpointFields fields_;
};

}  // namespace dspmv
