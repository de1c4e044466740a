#include <cmath>

#include "device/kernels.hpp"
#include "library/arguments.hpp"
#include "library/operator_state.hpp"

namespace dspmv {
namespace library {
namespace {

/// A product of the user's, as the solvers call it.
template <Scalar T>
class Callback final : public Operator<T> {
 public:
  using Product = LinearOperator<Standard<T>>::Product;

  /// Collective.
  Callback(const Context& context, const Layout& domain, const Layout& range, Product product, Memory memory)
      : Operator<T>(context, domain, range), product_(std::move(product)), memory_(memory), result_(context, range) {
    collectively(context.comm, [&] {
      if (!product_) throw bad_input("an operator was given an empty function for a product");
      if (memory == Memory::gpu && !context.gpu) throw bad_input("Memory::gpu needs a session on GPUs, with CUDA");
    });
  }

  [[nodiscard]] bool is_foreign() const override { return true; }
  [[nodiscard]] Count bytes() const override { return 0; }
  void reserve(int /*width*/) override {}

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    this->context().synchronize();
    collectively(this->context().comm, [&] { call(x.elements()); });

    if (epilogue.beta == 0) device().clear(y.data, y.elements().bytes());
    kernels().dense().axpby(epilogue.alpha, result_.view(), epilogue.beta, y.elements(), nullptr);
    if (epilogue.gamma != 0) kernels().dense().axpby(epilogue.gamma, x.elements(), 1, y.elements(), nullptr);
  }

 private:
  [[nodiscard]] Device& device() const { return *this->context().device; }
  [[nodiscard]] Kernels<T>& kernels() const { return device().template kernels<T>(); }

  void call(View<const T> x) {
    const View<T> result = result_.view();
    if (memory_ == Memory::host && !device().is_host()) {
      std::vector<Standard<T>> y(result.size);
      product_(std::span(as_standard(download(device(), x).data()), x.size), y);
      device().take_over();
      device().transfer(result.data, y.data(), result.bytes());
    } else {
      device().clear(result.data, result.bytes());
      device().synchronize();
      product_(std::span(as_standard(x.data), x.size), std::span(as_standard(result.data), result.size));
      device().take_over();
    }
    if (std::isfinite(kernels().largest_magnitude(result))) return;
    throw bad_input("rank {}: the operator's product holds a NaN or an infinity", this->context().comm.rank());
  }

  Product product_;
  Memory memory_;
  Vector<T> result_;
};

/// Collective.
template <Number T>
std::shared_ptr<OperatorState<T>> state_from(const Session& session, Shape local,
                                             typename LinearOperator<T>::Product product,
                                             std::optional<typename LinearOperator<T>::Product> adjoint,
                                             Memory memory) {
  const Context& context = Access::state_of(session)->enter();
  const Layout rows = layout_of(context.comm, local.rows, "rows");
  const Layout cols = layout_of(context.comm, local.cols, "columns");
  const auto forth = std::make_shared<Callback<ScalarOf<T>>>(context, cols, rows, std::move(product), memory);
  const auto back =
      adjoint ? std::make_shared<Callback<ScalarOf<T>>>(context, rows, cols, std::move(*adjoint), memory) : forth;
  return make_state<T>(Access::state_of(session), forth, back);
}

}  // namespace
}  // namespace library

template <Number T>
LinearOperator<T>::LinearOperator(const Session& session, Count local_rows, Product product, Memory memory)
    : state_(library::state_from<T>(session, {local_rows, local_rows}, std::move(product), std::nullopt, memory)) {}

template <Number T>
LinearOperator<T>::LinearOperator(const Session& session, Count local_rows, Count local_cols, Product product,
                                  Product adjoint, Memory memory)
    : state_(
          library::state_from<T>(session, {local_rows, local_cols}, std::move(product), std::move(adjoint), memory)) {}

template <Number T>
Index LinearOperator<T>::rows() const {
  return state_->map->rows().total();
}

template <Number T>
Index LinearOperator<T>::cols() const {
  return state_->map->cols().total();
}

template <Number T>
Index LinearOperator<T>::first_row() const {
  return state_->map->rows().owned().begin;
}

template <Number T>
Count LinearOperator<T>::local_rows() const {
  return state_->map->rows().local_size();
}

template <Number T>
Index LinearOperator<T>::first_col() const {
  return state_->map->cols().owned().begin;
}

template <Number T>
Count LinearOperator<T>::local_cols() const {
  return state_->map->cols().local_size();
}

DSPMV_INSTANTIATE_FOR_NUMBERS(LinearOperator);

}  // namespace dspmv
