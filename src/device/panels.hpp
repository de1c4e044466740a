#pragma once

// The transpose of a tall matrix gathers from a long x. If that outgrows the cache and the gathers are scattered, each
// costs a trip to memory. Multiplying by a panel of the columns at a time keeps their part of x in the cache.

#include <algorithm>
#include <memory>
#include <vector>

#include "device/local_matrix.hpp"

namespace dspmv {

/// The rows of `a` that make each panel of its transpose. It is one panel unless more would pay.
template <Scalar T>
std::vector<Range> panels_of_transpose(Device& device, const DeviceCsr<T>& a);

/// Matrices side by side. The whole is not square, so gamma is 0.
template <Scalar T>
class Panels final : public LocalMatrix<T> {
 public:
  void append(Range columns, std::unique_ptr<LocalMatrix<T>> matrix) {
    panels_.push_back({columns, std::move(matrix)});
  }

  /// Of the largest panel.
  [[nodiscard]] std::string_view format() const override {
    const auto size = [](const Panel& panel) { return panel.matrix->bytes(); };
    return std::ranges::max_element(panels_, {}, size)->matrix->format();
  }

  [[nodiscard]] Count bytes() const override {
    Count sum = 0;
    for (const Panel& panel : panels_) sum += panel.matrix->bytes();
    return sum;
  }

  void reserve(int width) override {
    for (const Panel& panel : panels_) panel.matrix->reserve(width);
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    for (const auto& [columns, matrix] : panels_) {
      matrix->multiply({x.data + (columns.begin * x.width), columns.size(), x.width}, y, epilogue);
      epilogue.beta = 1;
    }
  }

 private:
  struct Panel {
    Range columns;
    std::unique_ptr<LocalMatrix<T>> matrix;
  };

  std::vector<Panel> panels_;
};

}  // namespace dspmv
