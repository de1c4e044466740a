#pragma once

// Products with the user's own arrays.

#include "core/host_columns.hpp"
#include "dist/operator.hpp"
#include "dspmv/operators.hpp"
#include "library/arguments.hpp"

namespace dspmv::library {

/// The user's array as a Block: in place if the kernels can use it there, and else a copy. An empty one has no address,
/// since OpenCL takes none of the host.
template <typename Element>
class Operand {
 public:
  using T = ScalarOf<std::remove_const_t<Element>>;
  using Value = std::conditional_t<std::is_const_v<Element>, const T, T>;

  Operand(Device& device, std::span<Element> array, int width, bool is_read)
      : device_(device), array_(array.empty() ? std::span<Element>() : array), width_(width) {
    constexpr std::uintptr_t widest_load = 64;
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(array.data()) % (width == 1 ? alignof(T) : widest_load) == 0;
    if (array.empty() || (device.can_address(array.data()) && is_aligned)) return;
    copy_ = {device, std::ssize(array)};
    if (is_read) device.transfer(copy_.data(), array.data(), copy_.bytes());
  }

  [[nodiscard]] Block<Value> block() {
    return {is_in_place() ? reinterpret_cast<Value*>(array_.data()) : copy_.data(), std::ssize(array_) / width_,
            width_};
  }

  [[nodiscard]] bool is_in_place() const { return copy_.empty(); }
  void copy_back() const { device_.transfer(array_.data(), copy_.data(), copy_.bytes()); }

 private:
  Device& device_;
  std::span<Element> array_;
  int width_;
  Buffer<T> copy_;
};

/// Alpha or beta, which all ranks share, for vectors of T.
template <Scalar T>
T factor_of(std::complex<double> given) {
  const Complex<double> number = from_standard(given);
  Wide<T> factor = number.re;
  if constexpr (is_complex<T>) {
    factor = number;
  } else if (number.im != 0) {
    throw SharedError(bad_input("alpha and beta must be real if x and y are, and {} is not", number));
  }
  if (fits<T>(factor)) return static_cast<T>(factor);
  throw SharedError(
      bad_input("alpha and beta must lie in the range of {}, and {} does not", precision_name<T>, factor));
}

template <Number T>
void require_operands(const Operator<ScalarOf<T>>& a, std::span<const T> x, std::span<const T> y, int vectors) {
  if (vectors < 1 || vectors > most_vectors) {
    throw bad_input("a product takes 1 to {} vectors, not {}", most_vectors, vectors);
  }
  require_length("x", x.size(), a.domain(), vectors);
  require_length("y", y.size(), a.range(), vectors);
  constexpr std::less<const T*> precedes;
  if (!x.empty() && !y.empty() && precedes(x.data(), y.data() + y.size()) && precedes(y.data(), x.data() + x.size())) {
    throw bad_input("rank {}: x and y overlap", a.context().comm.rank());
  }
}

/// Collective.
template <Number T>
void multiply_arrays(Operator<ScalarOf<T>>& a, std::span<const T> x, std::span<T> y, const MultiplyOptions& options) {
  const Context& context = a.context();
  const Epilogue<ScalarOf<T>> epilogue{factor_of<ScalarOf<T>>(options.alpha), factor_of<ScalarOf<T>>(options.beta)};
  auto [in, out] = collectively(context.comm, [&] {
    require_operands<T>(a, x, y, options.vectors);
    return std::pair(Operand(*context.device, x, options.vectors, true),
                     Operand(*context.device, y, options.vectors, epilogue.beta != 0));
  });
  a.multiply(in.block(), out.block(), epilogue);
  if (out.is_in_place() && context.device->hand_back()) return;
  context.synchronize();
  out.copy_back();
}

}  // namespace dspmv::library
