#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/comm.hpp"

namespace dspmv {

/// Entries as MUMPS takes them. Rows and columns count from 1.
template <WideScalar V>
struct Triplets {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<V> values;
};

/// A square matrix of at least one row, of which each rank has some entries.
template <WideScalar V>
struct MumpsMatrix {
  int order = 0;
  bool is_symmetric = false;  ///< Then only its lower triangle is given. MUMPS knows no Hermitian matrices.
  bool is_on_root = false;    ///< Only then can MUMPS match rows with columns, to bring large entries to the diagonal.
  bool takes_new_values = false;
  Triplets<V> entries{};  ///< Those in one place add up.

  /// Its row and its column count from 0.
  void add(Index row, Index column, V value) {
    if (is_symmetric && column > row) return;
    entries.rows.push_back(static_cast<int>(row + 1));
    entries.columns.push_back(static_cast<int>(column + 1));
    entries.values.push_back(value);
  }
};

struct Pivots {
  Count null = 0;
  Count negative = 0;  ///< Of a real symmetric matrix.
};

enum class Ordering : std::uint8_t { minimum_degree, nested_dissection };

/// One instance of MUMPS, which prints nothing. All calls are collective, but a rank may destroy it at any time.
template <WideScalar V>
class Mumps {
 public:
  virtual ~Mumps() = default;

  /// Returns the operations that the factorisation will take. Nested dissection needs a graph that is not complete.
  virtual double analyze(Ordering ordering) = 0;

  /// Rank-local. What the next attempt to factorise will take on this rank.
  [[nodiscard]] virtual double bytes() const = 0;

  /// Rank-local. Whether it holds those bytes already.
  [[nodiscard]] virtual bool has_workspace() const = 0;

  /// Rank-local. For the entries of a matrix that `takes_new_values`.
  virtual void set_values(std::span<const V> values) = 0;

  /// If pivoting outgrows the workspace, it returns nothing, and asks for more.
  virtual std::optional<Pivots> try_to_factorize() = 0;

  /// In place, for right-hand sides that lie on rank 0, one after another.
  virtual void solve(std::span<V> columns, int width, bool transposes) = 0;
};

/// Collective.
template <WideScalar V>
std::unique_ptr<Mumps<V>> open_mumps(const Comm& comm, MumpsMatrix<V> matrix);

/// Of its headers. Empty in a build without it.
std::string mumps_version();

}  // namespace dspmv
