#pragma once

// Products on one rank's device, against the plain one.

#include <cmath>

#include "device/kernels.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

inline std::vector<Format> own_formats() {
  return {Format::automatic, Format::csr, Format::ell, Format::sell};
}

template <Scalar T>
std::vector<T> multiply(LocalMatrix<T>& a, const std::vector<T>& x, const std::vector<T>& y, Epilogue<T> epilogue = {},
                        int width = 1) {
  const Buffer<T> x_on_device(device(), x);
  Buffer<T> y_on_device(device(), y);
  a.multiply({x_on_device.data(), std::ssize(x) / width, width}, {y_on_device.data(), std::ssize(y) / width, width},
             epilogue);
  return download(device(), y_on_device.view());
}

/// With one vector, and with a block whose width follows from the matrix. It may be real where T is complex.
template <Scalar T, WideScalar V>
void check_products(const GlobalCsr<V>& a, const BlockConverter<T>& convert, bool takes_blocks = true) {
  Random random(a.entries());
  const T alpha = number<T>(-2, 1);
  const T beta = number<T>(3, -2);
  for (const int width : {1, takes_blocks ? std::array{2, 3, 4, 4, 8}.at(random.below(5)) : 1}) {
    const std::vector<T> x = whole_vector<T>(a.cols * width, random);
    const std::vector<T> y = whole_vector<T>(a.rows() * width, random);
    const auto matrix = convert(upload<T>(a), Orientation::plain);
    CAPTURE(matrix->format(), a.rows(), a.cols, a.entries(), width);
    CHECK((multiply(*matrix, x, std::vector<T>(y.size(), NAN), {}, width) == product(a, x, 1, 0, {}, width)));
    CHECK((multiply(*matrix, x, y, {alpha, beta}, width) == product(a, x, alpha, beta, y, width)));
  }
}

template <Scalar T, WideScalar V>
void check_products(const GlobalCsr<V>& a, const std::vector<Format>& formats = own_formats()) {
  for (const Format format : formats) check_products<T>(a, converter_to<T>(device(), format));
}

/// Row r has the columns r * spread + j for each j < lengths[r]; `values` of them differ.
inline GlobalCsr<double> staircase(const std::vector<Count>& lengths, Index spread = 1, Count values = 3) {
  GlobalCsr<double> a;
  for (Index row = 0; row < std::ssize(lengths); ++row) {
    for (Count j = 0; j < lengths[row]; ++j) {
      a.columns.push_back(row * spread + j);
      a.values.push_back(static_cast<double>(std::ssize(a.values) % values + 1));
    }
    a.starts.push_back(std::ssize(a.columns));
    a.cols = std::max(a.cols, row * spread + lengths[row]);
  }
  return a;
}

}  // namespace dspmv::test
