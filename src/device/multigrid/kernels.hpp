#pragma once

#include "device/block.hpp"
#include "device/csr/device_csr.hpp"
#include "device/epilogue.hpp"
#include "device/multigrid/scales.hpp"

namespace dspmv {

/// T in single precision, in which the cycle runs.
template <Scalar T>
using Single = std::conditional_t<is_complex<T>, Complex<float>, float>;

/// I - W A, with only the links of A and its diagonal.
template <Scalar T>
struct JacobiMatrix {
  DeviceCsr<T> csr;
  Buffer<T> weights;
};

/// Rows whose columns still have their global numbers.
template <Scalar T>
struct UnnumberedRows {
  Buffer<Count> starts;
  Buffer<Index> columns;
  Buffer<T> values;
};

/// Of a row, in the search for roots that lie more than two links apart.
using Mark = std::uint32_t;

/// Which unknowns go together on the next level. Arrays that are read through a matrix's entries go by its local
/// columns.
template <Scalar T>
class AggregationKernels {
 public:
  virtual ~AggregationKernels() = default;

  /// The place of each of these rows in its node, and the first row of that node.
  [[nodiscard]] virtual Buffer<int> places_in_nodes(Range rows, int block_size) = 0;
  [[nodiscard]] virtual Buffer<Index> first_rows_of_nodes(Range rows, int block_size) = 0;

  /// Priorities that depend on the global rows alone. A row without neighbours is ruled out.
  [[nodiscard]] virtual Buffer<Mark> first_marks(SquareRows<T> graph, Index first_row) = 0;

  /// `nearby` becomes the largest mark within one link. After the first round, it skips what cannot change.
  virtual void spread_marks(SquareRows<T> graph, const Mark* marks, Mark* nearby, bool is_first) = 0;

  /// Decides the rows that have the largest mark within two links, or a root.
  virtual void decide_marks(SquareRows<T> graph, const Mark* nearby, Mark* marks) = 0;
  [[nodiscard]] virtual bool has_undecided(View<const Mark> marks) = 0;

  /// For each row, and for their end, the roots before it.
  [[nodiscard]] virtual Buffer<Index> count_roots(View<const Mark> marks) = 0;

  /// Numbers the roots from `first` on, and gives the other rows -1.
  [[nodiscard]] virtual Buffer<Index> number_roots(View<const Index> counts, Index first) = 0;

  /// Each row that has no aggregate joins that of a neighbour, if one has any.
  [[nodiscard]] virtual Buffer<Index> join_neighbours(SquareRows<T> graph, const Index* aggregates,
                                                      Index first_row) = 0;

  /// The aggregate of each row's node, which is its one column in `nodes`, or -1 if the row has no `links` beside its
  /// diagonal.
  [[nodiscard]] virtual Buffer<Index> join_nodes(CsrView<T> nodes, const Index* aggregates, CsrView<T> links) = 0;

  /// The kind of each row's first column.
  [[nodiscard]] virtual Buffer<int> inherit_kinds(CsrView<T> restriction, const int* kinds) = 0;
};

/// The matrices that lead from one level to the next.
template <Scalar T>
class TransferKernels {
 public:
  virtual ~TransferKernels() = default;

  /// It shares the pattern of `csr` if it keeps every entry. `a` describes the same rows.
  [[nodiscard]] virtual JacobiMatrix<T> jacobi_matrix(const DeviceCsr<T>& csr, SquareRows<T> a, StrengthRule rule) = 0;

  /// Row i has `width` columns from stride * groups[i] on, or none if that is negative. It takes its values from row i
  /// of a block, or has ones if that is null.
  [[nodiscard]] virtual UnnumberedRows<T> grouped_rows(View<const Index> groups, int stride, int width,
                                                       const T* block) = 0;

  /// As `factor_gram_block`, for each block on the diagonal.
  virtual void factor_gram_blocks(CsrView<T> gram, int size, T* r, T* inverse) = 0;
};

/// The way into the scaled, single-precision numbers of the cycle, and back.
template <Scalar T>
class ScalingKernels {
 public:
  virtual ~ScalingKernels() = default;

  /// Each is a `scale_of_row`.
  [[nodiscard]] virtual Buffer<T> scales(SquareRows<T> a) = 0;

  /// The size of all the terms that each row was summed from: its own size times its growth. Null `growths` are ones.
  [[nodiscard]] virtual Buffer<double> masses(View<const T> scales, const double* growths) = 0;

  /// How many times larger the mass of each coarse row is than the row, and so how its rounding errors have grown. A
  /// row whose growth is beyond `most` gets a scale of 0.
  [[nodiscard]] virtual Buffer<double> inherit_growths(CsrView<T> restriction, const double* masses, double most,
                                                       T* scales) = 0;

  [[nodiscard]] virtual Buffer<Single<T>> scaled_values(const DeviceCsr<T>& a, ScaleFactors<T> rows,
                                                        ScaleFactors<T> columns) = 0;
  virtual void scale_in_place(DeviceCsr<T>& a, ScaleFactors<T> rows, ScaleFactors<T> columns) = 0;
  [[nodiscard]] virtual Buffer<T> scaled_magnitudes(const DeviceCsr<T>& a, ScaleFactors<T> rows,
                                                    ScaleFactors<T> columns) = 0;

  /// What `measure` works in.
  [[nodiscard]] static Count workspace_for(Count rows, int width) { return ((rows / 16) + 256) * width; }

  /// Leaves this rank's part of the 1-norm of each column of diag(scales) B at the start of the workspace.
  virtual void measure(Block<const T> b, const T* scales, double* workspace) = 0;

  /// diag(scales) B, with each column divided by about its norm.
  virtual void enter(Block<const T> b, const T* scales, const double* norms, Single<T>* scaled) = 0;

  /// Takes a result of the cycle for B back, as the A B of the epilogue.
  virtual void leave(const Single<T>* scaled, const T* scales, const double* norms, Block<const T> b, Block<T> y,
                     Epilogue<T> epilogue) = 0;
};

template <Scalar T>
struct MultigridKernels {
  std::unique_ptr<AggregationKernels<T>> aggregation;
  std::unique_ptr<TransferKernels<T>> transfer;
  std::unique_ptr<ScalingKernels<T>> scaling;
};

}  // namespace dspmv
