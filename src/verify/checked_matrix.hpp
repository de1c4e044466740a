#pragma once

#include "io/sources/scan.hpp"

namespace dspmv {

/// A source, and the field in which the check holds its entries. A real matrix stays real beside complex operands.
struct CheckedMatrix {
  // NOLINTNEXTLINE(google-explicit-constructor): a source may always be held as it is stored
  CheckedMatrix(const MatrixSource& stored) : CheckedMatrix(stored, stored.field()) {}
  CheckedMatrix(const MatrixSource& stored, Field of_values) : source(&stored), field(of_values) {}

  [[nodiscard]] Shape shape() const { return source->shape(); }
  bool operator==(const CheckedMatrix&) const = default;

  /// Calls `work.operator()<V>()` with the type in which a check of results in T reads the entries.
  template <Scalar T>
  decltype(auto) with_entry_type(const auto& work) const {
    if constexpr (is_complex<T>) {
      return with_wide_scalar(field, work);
    } else {
      return work.template operator()<double>();
    }
  }

  /// As `scan_unsorted` does. Real entries become complex only a block at a time.
  template <WideScalar V>
  void scan_as(const BlockVisitor<V>& visit, int stages) const {
    if constexpr (is_complex<V>) {
      const auto widen = [&](const Task& task, Index first_row, GlobalCsr<double>& real) {
        GlobalCsr<V> block{real.cols, real.starts, real.columns, {real.values.begin(), real.values.end()}};
        visit(task, first_row, block);
      };
      if (field == Field::real) return scan_unsorted<double>(*source, widen, stages);
    }
    scan_unsorted<V>(*source, visit, stages);
  }

  const MatrixSource* source;
  Field field;
};

/// About what a scan takes for each entry that it holds in this field.
inline Count held_entry_bytes_in(Field field) {
  return with_wide_scalar(field, []<WideScalar V> { return held_entry_bytes<V>; });
}

/// Unless the source has that already, it is read once, and its rows stay in memory in this field.
inline std::unique_ptr<MatrixSource> with_row_access_in(Field field, std::unique_ptr<MatrixSource> source) {
  return with_wide_scalar(field, [&]<WideScalar V> { return with_row_access<V>(std::move(source)); });
}

/// An entry as a run in the precision of T holds it.
template <Scalar T, WideScalar V>
V rounded_like(V value) {
  return map_parts(value, [](double part) { return double{static_cast<Real<T>>(part)}; });
}

}  // namespace dspmv
