#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "device/local_matrix.hpp"

namespace dspmv {

/// A format that takes only single vectors, and beside it another for blocks, which is built if any come.
template <Scalar T>
class FormatPair final : public LocalMatrix<T> {
 public:
  using Convert = std::function<std::unique_ptr<LocalMatrix<T>>(DeviceCsr<T>)>;

  FormatPair(std::unique_ptr<LocalMatrix<T>> for_vectors, DeviceCsr<T> a, Convert convert_for_blocks)
      : for_vectors_(std::move(for_vectors)), a_(std::move(a)), convert_for_blocks_(std::move(convert_for_blocks)) {}

  // Of the format for the widest products so far.
  [[nodiscard]] std::string_view format() const override { return widest().format(); }
  [[nodiscard]] Count bytes() const override { return widest().bytes(); }

  void reserve(int width) override {
    if (width == 1) return;
    if (a_) {
      for_blocks_ = convert_for_blocks_(a_->share());  // a failure must not lose the rows
      a_.reset();
    }
    for_blocks_->reserve(width);
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    reserve(x.width);
    (x.width == 1 ? for_vectors_ : for_blocks_)->multiply(x, y, epilogue);
  }

 private:
  [[nodiscard]] const LocalMatrix<T>& widest() const { return for_blocks_ ? *for_blocks_ : *for_vectors_; }

  std::unique_ptr<LocalMatrix<T>> for_vectors_;
  std::unique_ptr<LocalMatrix<T>> for_blocks_;
  std::optional<DeviceCsr<T>> a_;  ///< Until that is built.
  Convert convert_for_blocks_;
};

}  // namespace dspmv
