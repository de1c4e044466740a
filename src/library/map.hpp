#pragma once

#include <memory>

#include "dist/operator.hpp"
#include "dspmv/operators.hpp"
#include "library/ranks.hpp"

namespace dspmv::library {

/// What stands behind a LinearOperator.
template <Scalar T>
class Map {
 public:
  Map(std::shared_ptr<Ranks> ranks, Layout rows, Layout cols)
      : ranks_(std::move(ranks)), rows_(std::move(rows)), cols_(std::move(cols)) {}
  Map(const Map&) = delete;
  Map& operator=(const Map&) = delete;
  virtual ~Map() = default;

  [[nodiscard]] const std::shared_ptr<Ranks>& ranks() const { return ranks_; }
  [[nodiscard]] const Layout& rows() const { return rows_; }
  [[nodiscard]] const Layout& cols() const { return cols_; }

  // Collective. They are one object if the user has said that it is symmetric.
  [[nodiscard]] virtual Operator<T>& plain() = 0;
  [[nodiscard]] virtual Operator<T>& transposed() = 0;

  /// Collective. Where the entries are known, it finds an asymmetry that random vectors would miss.
  virtual void require_symmetric_entries() const {}

 private:
  std::shared_ptr<Ranks> ranks_;
  Layout rows_;
  Layout cols_;
};

template <Scalar T>
Map<T>& map_of(const LinearOperator<T>& a) {
  return *Access::state_of(a);
}

}  // namespace dspmv::library
