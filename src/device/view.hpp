#pragma once

#include <concepts>

#include "core/types.hpp"

namespace dspmv {

/// A span of device memory. Only a back end may look at the elements.
template <typename T>
struct View {
  T* data = nullptr;
  Count size = 0;

  [[nodiscard]] Count bytes() const { return size * size_of<T>; }
  [[nodiscard]] View slice(Range range) const { return {data + range.begin, range.size()}; }

  template <typename Const>
    requires std::same_as<Const, const T>
  operator View<Const>() const {  // NOLINT(google-explicit-constructor): as harmless as it is for a pointer
    return {data, size};
  }
};

}  // namespace dspmv
