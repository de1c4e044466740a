#pragma once

// What the user hands over, tested before it is trusted.

#include <initializer_list>
#include <span>
#include <string_view>

#include "dist/vector/vector.hpp"
#include "library/numbers.hpp"

namespace dspmv::library {

/// Collective. Ranks that differ in these would part ways, and wait for each other for ever.
void require_same(const Comm& comm, std::string_view what, std::initializer_list<double> numbers);

/// Collective.
void require_limits(const Comm& comm, std::optional<double> tolerance, std::optional<Count> max_iterations);

/// Collective. Each rank owns as many as it says.
Layout layout_of(const Comm& comm, Count mine, std::string_view what);

/// On all ranks alike. Refuses an operator that is not square on every rank, and names a solver that takes it
/// `instead`.
void require_square(std::string_view solver, const Layout& rows, const Layout& cols, std::string_view instead);

/// Refuses an array `name` that is not this rank's part of so many vectors.
void require_length(std::string_view name, std::size_t length, const Layout& layout, int vectors = 1);

/// Refuses an array on another GPU.
template <Scalar T>
void copy_from_user(Device& device, std::span<const Standard<T>> array, View<T> target) {
  if (!array.empty()) static_cast<void>(device.can_address(array.data()));
  device.transfer(target.data, array.data(), target.bytes());
}

/// Refuses an array `name`, which lies on the device, if it holds a NaN or an infinity.
template <Scalar T>
void require_finite(const Context& context, std::string_view name, View<const T> values);

/// Collective. A tested copy of an array `name`.
template <Scalar T>
Vector<T> vector_from(const Context& context, std::string_view name, std::span<const Standard<T>> array,
                      const Layout& layout, int vectors = 1) {
  Vector<T> vector(context, layout, vectors);
  collectively(context.comm, [&] {
    require_length(name, array.size(), layout, vectors);
    copy_from_user(*context.device, array, vector.view());
    require_finite<T>(context, name, vector.view());
  });
  return vector;
}

}  // namespace dspmv::library
