#pragma once

#include "device/context.hpp"
#include "device/csr/device_column_map.hpp"
#include "device/kernels.hpp"
#include "dist/vector/vector.hpp"
#include "partition/distribution.hpp"

namespace dspmv {

/// A matrix whose rows lie on the ranks' devices, each sorted by column. Products, transposes and the formats for
/// products with vectors are all made from it there.
template <Scalar T>
struct DistributedCsr {
  const Context* context;
  std::shared_ptr<const Distribution> distribution;
  DeviceCsr<T> local;

  [[nodiscard]] const Layout& rows() const { return distribution->rows(); }
  [[nodiscard]] const Layout& cols() const { return distribution->cols(); }
  [[nodiscard]] const ColumnMap& map() const { return distribution->map(); }
  [[nodiscard]] Shape shape() const { return distribution->shape(); }
  [[nodiscard]] Device& device() const { return *context->device; }
  [[nodiscard]] CsrKernels<T>& kernels() const { return device().template kernels<T>().csr(); }

  /// The same matrix, without a copy.
  [[nodiscard]] DistributedCsr share() const { return {context, distribution, local.share()}; }
};

/// This rank's rows, for kernels that need global numbers. `map` is a copy of that of `a`.
template <Scalar T>
PlacedRows<T> placed(const DistributedCsr<T>& a, const DeviceColumnMap& map) {
  return {a.local.view(), a.local.entries(), a.rows().owned().begin, map.view()};
}

/// Whether a matrix is about to be turned into one format, or is to stay beside its formats.
enum class Lifetime : std::uint8_t { consumed, kept };

/// Whether rows of these bytes would leave too little of the room for what is made from them. They then lie in
/// the host's memory.
inline bool must_spill(Count room, Count bytes, Lifetime lifetime, bool may_have_ghosts) {
  const Count for_formats = lifetime == Lifetime::kept ? bytes : 0;
  const Count for_splitting = may_have_ghosts ? bytes + (bytes / 2) : 0;
  return for_formats + for_splitting > 0 && bytes + for_formats + for_splitting > room;
}

/// Rank-local. Returns a map for columns that are given by their global numbers, and puts their numbers in it into
/// `local`, which may be the same array.
template <Scalar T>
ColumnMap number_columns(Device& device, Indices columns, const Layout& cols, LocalIndex* local);

/// Rank-local. The same with a new array.
template <Scalar T>
std::pair<ColumnMap, Buffer<LocalIndex>> renumbered(Device& device, Indices columns, const Layout& cols);

/// Collective. The same matrix with its columns spread as `cols`, and with no ghost that it does not use. It works
/// in the arrays of `a` unless they are shared.
template <Scalar T>
DistributedCsr<T> with_columns_in(DistributedCsr<T> a, const Layout& cols);

/// Collective. Its rows are spread as the columns of `a` are, and its columns as the rows.
template <Scalar T>
DistributedCsr<T> transposed_csr(const DistributedCsr<T>& a);

/// Collective. `a` itself without a copy, its transpose, or its adjoint.
template <Scalar T>
DistributedCsr<T> oriented_csr(const DistributedCsr<T>& a, Orientation orientation);

/// Collective. It is spread as the rows are, and is zero where nothing is stored.
template <Scalar T>
Vector<T> diagonal_of(const DistributedCsr<T>& a);

/// Collective. Whether they are spread alike, and have their entries in the same places.
template <Scalar T>
bool have_same_pattern(const DistributedCsr<T>& a, const DistributedCsr<T>& b);

}  // namespace dspmv
