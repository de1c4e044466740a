#pragma once

// The lengths of an operator's rows, from products alone. Everything here is collective.

#include "dist/vector/arithmetic.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {

/// The largest of eight products with random vectors is about the length of a row. It is over a tenth of that in all
/// but one row in 10^7, or in 10^12 if they are complex. `multiply(x, y)` sets Y = A X, for blocks of this `width`, and
/// may overwrite X.
template <Scalar T>
Vector<T> estimate_row_lengths(const Context& context, const Layout& domain, const Layout& range, int width,
                               const auto& multiply) {
  constexpr int samples = 8;
  Vector<T> random(context, domain, width);
  Vector<T> products = Vector<T>::zeros(context, range, width);
  Vector<T> lengths = Vector<T>::zeros(context, range);
  for (int sample = 0; sample < samples; sample += width) {
    randomize(random, random_for(Purpose::probe, sample));
    multiply(random, products);
    keep_largest(products, lengths);
  }
  return lengths;
}

/// Of a vector with no negative or complex element. Infinite if all are 0.
template <Scalar T>
double least_positive(const Vector<T>& x) {
  Vector<T> inverses = copy_of(x);
  divide_each(inverses, x);
  divide_each(inverses, x);
  return 1 / max_norm(inverses);
}

}  // namespace dspmv
