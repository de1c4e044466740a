#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/transforms.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"
#include "io/sources/stored_type.hpp"
#include "partition/partition.hpp"
#include "solvers/krylov/which.hpp"

namespace dspmv {

enum class Job : std::uint8_t { spmv, norm, spgemm, eigs, svds, lsqr, convert, info, bench_spmv, bench_spgemm };
enum class Precision : std::uint8_t { f64, f32 };
enum class Partitioning : std::uint8_t { nnz, rows, graph };
enum class Verify : std::uint8_t { automatic, full, sample, off };
enum class Method : std::uint8_t { automatic, iterative, jacobi, power };

/// What the command line asks for. docs/usage.md says what each option means.
struct Options {
  Job job = Job::spmv;
  std::vector<std::string> matrices;

  Backend backend = Backend::automatic;
  Link transport = Link::automatic;
  Precision precision = Precision::f64;
  Partitioning partition = Partitioning::nnz;
  bool transpose = false;
  bool is_orientation_given = false;  ///< By --transpose or --transpose=false.
  StoredType stored = StoredType::inferred;
  Verify verify = Verify::automatic;
  std::optional<Count> verify_memory;
  double stall_timeout = 300;
  std::uint64_t seed = 1;
  std::string output;

  std::string x = "random";
  std::string y;
  double alpha = 1;
  double beta = 0;
  Format format = Format::automatic;
  Count repeat = 10;
  Count vectors = 1;

  bool galerkin = false;
  bool count_only = false;
  bool deterministic = false;
  std::optional<Count> memory;

  bool two = false;
  std::optional<int> count;
  bool all = false;
  Which which = Which::largest;
  Method method = Method::automatic;
  std::optional<double> tolerance;
  std::optional<Count> most_iterations;
  std::optional<int> basis;
  std::optional<int> most_sweeps;
  Transforms transforms;
  bool center = false;

  double damp = 0;
  std::string x0;
  bool scale_columns = false;
  std::optional<double> condition_limit;
  std::optional<Count> iterations;

  std::string checkpoint;
  double checkpoint_every = 600;
  std::optional<double> time_limit;

  std::optional<int> gpus;

  /// Of the rows as they are read. A graph is cut after that.
  [[nodiscard]] Balance balance() const { return partition == Partitioning::rows ? Balance::rows : Balance::entries; }

  /// Whether the job only reads rows, and neither splits them nor uses a device.
  [[nodiscard]] bool only_reads() const { return job == Job::convert || job == Job::info; }
};

}  // namespace dspmv
