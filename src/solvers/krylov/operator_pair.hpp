#pragma once

#include <optional>
#include <vector>

#include "dist/operator.hpp"
#include "dist/vector/basis.hpp"

namespace dspmv {

/// About the lengths of the rows that are not empty, to a power of two.
struct LightRows {
  double lightest = 0;
  double octile = 0;  ///< An eighth of them are shorter.
};

/// What eigenproblems and singular value problems have in common. A Hermitian operator has one side, which it maps to
/// itself. Any other has two, its domain and its range, between which it and its adjoint go back and forth.
template <Scalar T>
class OperatorPair {
 public:
  /// Collective. `adjoint` is null for one side.
  OperatorPair(Operator<T>& a, Operator<T>* adjoint, int widest);

  [[nodiscard]] const Context& context() const { return operators_[0]->context(); }
  [[nodiscard]] int count() const { return static_cast<int>(operators_.size()); }
  [[nodiscard]] int widest() const { return work_[0].width(); }
  [[nodiscard]] int opposite(int side) const { return count() - 1 - side; }
  [[nodiscard]] Operator<T>& from(int side) const { return *operators_[side]; }

  /// Block 0 lies in the domain, and block 1 in the range.
  [[nodiscard]] Block<T> work(int block, int width) {
    return {work_[block].view().data, work_[block].layout().local_size(), width};
  }

  /// Collective. One for each side.
  [[nodiscard]] std::vector<Basis<T>> make_bases(int capacity) const;

  /// Collective. How many columns such bases can have. It follows from the ranks' shares, never from what is free.
  [[nodiscard]] Count room_for_columns() const;

  /// Collective. The same if an array could have any size.
  [[nodiscard]] Count columns_in_memory() const;

  /// Collective. With two sides, the lesser of those of the rows and of the columns.
  [[nodiscard]] LightRows light_rows();

 private:
  [[nodiscard]] Count columns_in(Count bytes) const;

  std::vector<Operator<T>*> operators_;
  std::vector<Vector<T>> work_;
  std::optional<LightRows> light_rows_;
};

}  // namespace dspmv
