#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "device/csr/device_csr.hpp"
#include "device/epilogue.hpp"

namespace dspmv {

enum class Format : std::uint8_t { automatic, csr, ell, sell };

/// A, its transpose, or its conjugate transpose. The last two are the same for a real matrix.
enum class Orientation : std::uint8_t { plain, transposed, adjoint };

inline constexpr std::array<std::string_view, 4> format_names{"auto", "csr", "ell", "sell"};

constexpr std::string_view name_of(Format format) {
  return format_names.at(static_cast<std::size_t>(format));
}

/// A matrix on one device, in some format.
template <Scalar T>
class LocalMatrix {
 public:
  virtual ~LocalMatrix() = default;

  [[nodiscard]] virtual std::string_view format() const = 0;

  /// What it holds, and so what a product reads besides x and y.
  [[nodiscard]] virtual Count bytes() const = 0;

  /// Takes the memory that products with blocks of up to this width need, if they need any.
  virtual void reserve(int /*width*/) {}

  /// Queues Y = alpha A X + beta Y + gamma X, for which A is read once. Our own formats add in a fixed order.
  virtual void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) = 0;
};

/// Converts `a` on its device. Refuses a format that would not fit, with the size that it needs.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_local_matrix(Device& device, DeviceCsr<T> a, Format format,
                                                  Orientation orientation = Orientation::plain);

/// For a matrix whose products are too few to repay a second copy. It is converted only if that at least halves it.
template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_compact_matrix(Device& device, DeviceCsr<T> a);

/// Makes a block, or its transpose, ready for products in some way.
template <Scalar T>
using BlockConverter = std::function<std::unique_ptr<LocalMatrix<T>>(DeviceCsr<T>, Orientation)>;

template <Scalar T>
BlockConverter<T> converter_to(Device& device, Format format) {
  return [&device, format](DeviceCsr<T> block, Orientation orientation) {
    return make_local_matrix(device, std::move(block), format, orientation);
  };
}

}  // namespace dspmv
