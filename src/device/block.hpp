#pragma once

// Several vectors in device memory: interleaved for products, or one after another for a basis.

#include <concepts>
#include <type_traits>

#include "core/portable.hpp"
#include "device/view.hpp"

namespace dspmv {

/// The width at which products are fastest for each vector, and which block methods use.
inline constexpr int block_width = 4;

/// `width` vectors, stored row by row from the start of a Buffer, so that one fetch serves them all.
template <typename T>
struct Block {
  Block(T* elements, Count height, int vectors) : data(elements), rows(height), width(vectors) {}

  // NOLINTBEGIN(google-explicit-constructor): a vector is a block of one, and const is harmless
  template <typename U>
    requires std::convertible_to<U*, T*>
  Block(View<U> vector) : Block(vector.data, vector.size, 1) {}

  template <typename U>
    requires std::convertible_to<U*, T*>
  Block(Block<U> other) : Block(other.data, other.rows, other.width) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] View<T> elements() const { return {data, rows * width}; }

  T* data;
  Count rows;
  int width;
};

/// `count` vectors, each in one piece.
template <typename T>
struct Columns {
  T* data = nullptr;
  Count rows = 0;
  Count stride = 0;
  int count = 0;

  [[nodiscard]] View<T> operator[](Count j) const { return {data + (j * stride), rows}; }
  [[nodiscard]] DSPMV_PORTABLE T& at(Count row, Count j) const { return data[(j * stride) + row]; }

  template <typename Const>
    requires std::same_as<Const, const T>
  operator Columns<Const>() const {  // NOLINT(google-explicit-constructor): as for a View
    return {data, rows, stride, count};
  }
};

/// So many T move in one instruction of a GPU.
template <typename T>
inline constexpr int in_widest_load = 16 / sizeof(T);

/// Neighbours in a row of a Block, which move in one piece. With one element it is a plain number.
template <typename T, int size>
struct alignas(sizeof(T) * size < 16 ? sizeof(T) * size : 16) Pack {
  T elements[size];  // NOLINT(modernize-avoid-c-arrays): std::array is not for kernels

  DSPMV_PORTABLE T& operator[](int i) { return elements[i]; }
  DSPMV_PORTABLE const T& operator[](int i) const { return elements[i]; }

  DSPMV_PORTABLE Pack& operator+=(const Pack& other) {
    for (int i = 0; i < size; ++i) elements[i] += other[i];
    return *this;
  }
  DSPMV_PORTABLE friend Pack operator+(Pack a, const Pack& b) { return a += b; }
  DSPMV_PORTABLE friend Pack operator*(T factor, Pack a) {
    for (int i = 0; i < size; ++i) a[i] *= factor;
    return a;
  }
};

/// Calls `use(size)` with a compile-time size of Pack that divides `width`: `wide` if it can, or else 1.
template <int wide = block_width>
void with_pack_size(int width, const auto& use) {
  width % wide == 0 ? use(std::integral_constant<int, wide>{}) : use(std::integral_constant<int, 1>{});
}

}  // namespace dspmv
