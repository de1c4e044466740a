#pragma once

// What the user hands over, tested before it is trusted.

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "core/csr.hpp"
#include "device/context.hpp"
#include "dspmv/operators.hpp"
#include "partition/layout.hpp"

namespace dspmv::library {

/// Collective. Ranks that differ in these would part ways, and wait for each other for ever.
void require_same(const Comm& comm, std::string_view what, std::initializer_list<double> numbers);

/// Collective. Each rank owns as many as it says.
Layout layout_of(const Comm& comm, Count mine, std::string_view what);

/// Refuses an array `name` that is not this rank's part of so many vectors.
void require_length(std::string_view name, std::size_t length, const Layout& layout, int vectors = 1);

/// A copy of an array that may lie on the device.
template <typename T>
std::vector<T> on_host(Device& device, std::span<const T> array) {
  if (array.empty() || !device.can_address(array.data())) return {array.begin(), array.end()};
  return download(device, View<const T>{array.data(), std::ssize(array)});
}

/// The same, of numbers that must be finite.
template <Scalar T>
std::vector<T> finite_on_host(const Context& context, std::string_view name, std::span<const T> array);

/// This rank's rows in canonical form, with values that T holds.
template <Scalar T>
GlobalCsr rows_from(const Context& context, Index cols, Integers starts, Integers columns, std::span<const T> values);

}  // namespace dspmv::library
