#pragma once

// Linear maps between vectors that are spread over the ranks. Each rank holds consecutive elements, in rank order, and
// may hold none. An array that a call takes may lie on the host, or on the session's GPU if it has one. The call first
// waits for all that is queued on that GPU, and has finished with the array on return, unless Session::set_stream says
// otherwise.

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "dspmv/session.hpp"

namespace dspmv {

namespace library {
template <Number T>
struct OperatorState;
template <Number T>
class PlanState;
}  // namespace library

/// Where the vectors lie that a product is called with.
enum class Memory : std::uint8_t { host, gpu };

/// What the solvers take: a SparseMatrix, or products of your own. Copies are the same operator.
template <Number T>
class DSPMV_EXPORT LinearOperator {
 public:
  /// Sets this rank's part of y = A x, which arrives as zeros. All ranks call it together, so it may communicate, and
  /// call SparseMatrix::multiply. It may leave work queued on the GPU. What it throws reaches every rank as a
  /// SharedError, once all have left it. So a rank that fails while others still wait for it there must call MPI_Abort.
  using Product = std::function<void(std::span<const T> x, std::span<T> y)>;

  /// Collective. A Hermitian operator, which for real numbers is a symmetric one.
  LinearOperator(const Session& session, Count local_rows, Product product, Memory memory = Memory::host);

  /// Collective. Any operator, with the product by its adjoint, which is the conjugate of its transpose.
  LinearOperator(const Session& session, Count local_rows, Count local_cols, Product product, Product adjoint,
                 Memory memory = Memory::host);

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;

  // This rank's part of A x.
  [[nodiscard]] Index first_row() const;
  [[nodiscard]] Count local_rows() const;

  // This rank's part of x.
  [[nodiscard]] Index first_col() const;
  [[nodiscard]] Count local_cols() const;

 protected:
  explicit LinearOperator(std::shared_ptr<library::OperatorState<T>> state) : state_(std::move(state)) {}

 private:
  friend library::Access;
  std::shared_ptr<library::OperatorState<T>> state_;
};

/// A view of a vector, span or array of any integers of 32 or 64 bits.
class Integers {
 public:
  template <std::ranges::contiguous_range Array, std::integral Integer = std::ranges::range_value_t<Array>>
    requires(sizeof(Integer) == 4 || sizeof(Integer) == 8)
  Integers(const Array& array)  // NOLINT(google-explicit-constructor): as for a span
      : state_{std::data(array), std::size(array), sizeof(Integer), std::is_signed_v<Integer>} {}

 private:
  friend library::Access;
  struct State {
    const void* data;
    std::size_t size;
    std::size_t bytes_each;
    bool is_signed;
  };
  [[maybe_unused]] State state_;
};

/// A rank's rows on the host. Row r holds the entries [starts[r], starts[r + 1]), whose columns ascend.
template <Number T>
struct LocalCsr {
  std::vector<Count> starts;
  std::vector<Index> columns;
  std::vector<T> values;
};

struct MultiplyOptions {
  std::complex<double> alpha = 1;  ///< This and `beta` must be real if the vectors are.
  std::complex<double> beta = 0;   ///< If it is 0, y is not read.
  bool transpose = false;          ///< A^T, which conjugates nothing.
  int vectors = 1;                 ///< Up to 1,024 side by side: element i of vector j is at [i * vectors + j].
  bool adjoint = false;            ///< A^H, the conjugate of A^T. It excludes `transpose`.
};

struct TimesOptions {
  bool deterministic = false;  ///< A rerun gives the same bits even in the longest rows.

  /// The bytes that this rank's device may hold beyond the factors. By default nearly all of its share. A larger result
  /// is formed in batches, and lies in the host's memory.
  std::optional<Count> memory{};
};

/// A matrix whose rows are spread over the ranks' devices. It never changes, and copies are the same matrix.
template <Number T>
class DSPMV_EXPORT SparseMatrix : public LinearOperator<T> {
 public:
  /// Collective. Copies this rank's rows of a matrix with `cols` columns. `starts` begins at 0 and has one element more
  /// than there are rows. `columns` count from 0 across the whole matrix, in any order, and repeats add up.
  ///
  /// Without `local_cols`, x is spread as the rows are if the matrix is square, and else evenly.
  SparseMatrix(const Session& session, Index cols, Integers starts, Integers columns, std::span<const T> values,
               std::optional<Count> local_cols = std::nullopt);

  /// Collective. y = alpha A x + beta y, where x and y do not overlap. The first call builds the device's format.
  void multiply(std::span<const T> x, std::span<T> y, const MultiplyOptions& options = {}) const;

  /// Collective. The same for a real matrix and complex vectors. The matrix stays real.
  void multiply(std::span<const std::complex<T>> x, std::span<std::complex<T>> y,
                const MultiplyOptions& options = {}) const
    requires std::floating_point<T>;

  /// Collective. A B, with its rows spread as those of A, and its columns as those of B. Entries that cancel are kept.
  [[nodiscard]] SparseMatrix times(const SparseMatrix& b, const TimesOptions& options = {}) const;

  /// Collective. A^T, which conjugates nothing.
  [[nodiscard]] SparseMatrix transposed() const;

  /// Collective. A^H, the conjugate of A^T.
  [[nodiscard]] SparseMatrix adjoint() const;

  /// Collective. Sets this rank's part of the diagonal, which has an element for each of its rows.
  void diagonal(std::span<T> elements) const;

  /// Over all ranks.
  [[nodiscard]] Count entries() const;

  [[nodiscard]] LocalCsr<T> local_csr() const;

 private:
  friend library::Access;
  explicit SparseMatrix(std::shared_ptr<library::OperatorState<T>> state) : LinearOperator<T>(std::move(state)) {}
};

/// What a sparse product learns from the patterns of its factors: which rows travel between the ranks, and how long the
/// rows of the result are. It makes later products of matrices with those patterns quicker. Copies are the same plan.
template <Number T>
class DSPMV_EXPORT ProductPlan {
 public:
  /// Collective.
  ProductPlan(const SparseMatrix<T>& a, const SparseMatrix<T>& b, const TimesOptions& options = {});

  /// Collective. The same as a.times(b). It refuses factors whose patterns or spreads differ from those planned for.
  [[nodiscard]] SparseMatrix<T> multiply(const SparseMatrix<T>& a, const SparseMatrix<T>& b) const;

 private:
  std::shared_ptr<library::PlanState<T>> state_;
};

}  // namespace dspmv
