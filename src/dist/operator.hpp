#pragma once

#include "device/epilogue.hpp"
#include "dist/vector/vector.hpp"

namespace dspmv {

/// A linear map between vectors that are spread over the ranks. It is all that a solver knows of a matrix.
template <Scalar T>
class Operator {
 public:
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  Operator& operator=(Operator&&) = delete;
  virtual ~Operator() = default;

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Layout& domain() const { return domain_; }
  [[nodiscard]] const Layout& range() const { return range_; }

  /// Whether a product runs code that is not ours. Then it takes one vector, and waits for the host.
  [[nodiscard]] virtual bool is_foreign() const { return false; }

  /// What it holds over all ranks, and so what a product reads besides X and Y.
  [[nodiscard]] virtual Count bytes() const = 0;

  /// Collective. Takes the memory that products with blocks of up to this width need.
  virtual void reserve(int width) = 0;

  /// Collective. Queues Y = alpha A X + beta Y + gamma X for this rank's rows of the blocks.
  virtual void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) = 0;

  void apply(const Vector<T>& x, Vector<T>& y, Epilogue<T> epilogue = {}) { multiply(x.block(), y.block(), epilogue); }

 protected:
  Operator(const Context& context, Layout domain, Layout range)
      : context_(context), domain_(std::move(domain)), range_(std::move(range)) {}
  Operator(Operator&&) noexcept = default;

 private:
  const Context& context_;
  Layout domain_;
  Layout range_;
};

}  // namespace dspmv
