#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/csr.hpp"
#include "core/long_sums.hpp"
#include "core/random.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "io/sources/source.hpp"
#include "io/sources/vector_input.hpp"

namespace dspmv::test {

inline Comm world() {
  return Comm::world();
}

/// The back end and transport under test.
const Context& context();

inline Device& device() {
  return *context().device;
}

/// With room for `capacity` bytes on each rank. It is on CPUs unless another back end is named.
Context context_with_room(Count capacity, Backend backend = Backend::cpu);

/// Collective. A folder that all ranks share, and that is gone afterwards.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Collective. Returns the path.
  std::string write(const std::string& name, const std::string& content) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::string path_;
};

/// The message of the SharedError that `work` throws with this status; empty for anything else.
std::string refusal(const std::function<void()>& work, Status status = Status::bad_input);

using C64 = Complex<float>;
using C128 = Complex<double>;

template <WideScalar V>
using DenseOf = std::vector<std::vector<V>>;
using Dense = DenseOf<double>;

template <WideScalar V>
DenseOf<V> dense(const GlobalCsr<V>& a);

/// The number with these parts, or only the first if T is real.
template <Scalar T>
T number(double re, double im) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(C128(re, im));
  } else {
    return static_cast<T>(re);
  }
}

/// Each part is a whole number from -largest to largest.
template <Scalar T>
T whole_number(Random& random, Index largest) {
  const auto part = [&] { return static_cast<double>(random.below((2 * largest) + 1) - largest); };
  const double re = part();
  return number<T>(re, is_complex<T> ? part() : 0);
}

/// Each row has up to `length(row)` entries, with small whole values. Sums of those are exact in any order, so the
/// tests need no tolerance that could hide a fault.
template <WideScalar V = double>
GlobalCsr<V> whole_matrix(Shape shape, Random& random, const std::function<Count(Index)>& length);

/// Of any shape up to `largest`, with a mixture of empty, short and nearly full rows.
template <WideScalar V = double>
GlobalCsr<V> arbitrary_matrix(Random& random, Index largest);

/// A + A^H
template <WideScalar V>
GlobalCsr<V> plus_adjoint(const GlobalCsr<V>& a);

/// If V is complex, each value is multiplied by one of a few numbers with small whole parts, none of which is real.
template <WideScalar V>
GlobalCsr<V> with_phases(const GlobalCsr<double>& a, Random& random);

/// The same values in another type.
template <WideScalar V, WideScalar From>
GlobalCsr<V> converted(const GlobalCsr<From>& a) {
  return {a.cols, a.starts, a.columns, {a.values.begin(), a.values.end()}};
}

template <Scalar T>
std::vector<T> whole_vector(Count size, Random& random) {
  std::vector<T> x(size);
  for (T& value : x) value = whole_number<T>(random, 3);
  return x;
}

/// Each part is uniform in [-1, 1).
template <Scalar T>
std::vector<T> uniform_vector(Count size, Random& random) {
  std::vector<T> x(size);
  for (Real<T>& part : parts_of(std::span(x))) part = static_cast<Real<T>>(random.signed_uniform());
  return x;
}

template <Scalar T>
std::vector<T> conjugated(std::vector<T> x) {
  for (T& value : x) value = conj(value);
  return x;
}

/// max |x[i] - y[i]|. It is infinite if the sizes differ, or if either holds a NaN.
template <Scalar T, Scalar U>
double largest_distance(const std::vector<T>& x, const std::vector<U>& y) {
  if (x.size() != y.size()) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double distance = magnitude(Wide<T>(x[i]) - Wide<U>(y[i]));
    largest = std::isnan(distance) ? INFINITY : std::max(largest, distance);
  }
  return largest;
}

/// In an order that follows from `random`.
template <WideScalar V>
std::vector<Entry<V>> shuffled(std::vector<Entry<V>> entries, Random& random) {
  for (Count i = 1; i < std::ssize(entries); ++i) std::swap(entries[i], entries[random.below(i + 1)]);
  return entries;
}

template <WideScalar V>
std::vector<Entry<V>> entries_of(const GlobalCsr<V>& a);

/// The same square matrix with its rows and columns in such an order.
template <WideScalar V>
GlobalCsr<V> shuffled(const GlobalCsr<V>& a, Random& random) {
  std::vector<Entry<V>> order(a.rows());
  for (Index row = 0; row < a.rows(); ++row) order[row].row = row;
  order = shuffled(order, random);
  std::vector<Entry<V>> entries = entries_of(a);
  for (Entry<V>& entry : entries) entry = {order[entry.row].row, order[entry.col].row, entry.value};
  return assemble<V>(entries, {0, a.rows()}, a.cols, Repeats::sum);
}

template <WideScalar V>
GlobalCsr<V> oriented(const GlobalCsr<V>& a, Orientation orientation) {
  if (orientation == Orientation::plain) return a;
  std::vector<Entry<V>> entries = entries_of(a);
  for (Entry<V>& entry : entries) {
    entry = {entry.col, entry.row, orientation == Orientation::adjoint ? conj(entry.value) : entry.value};
  }
  return assemble<V>(entries, {0, a.cols}, a.rows(), Repeats::sum);
}

template <WideScalar V>
GlobalCsr<V> transposed(const GlobalCsr<V>& a) {
  return oriented(a, Orientation::transposed);
}

template <WideScalar V>
GlobalCsr<V> adjoint(const GlobalCsr<V>& a) {
  return oriented(a, Orientation::adjoint);
}

/// A B, the plain way: each entry adds its terms in the order of A's columns, in the precision of T unless the row of A
/// is long.
template <Scalar T = double, WideScalar V>
GlobalCsr<V> product(const GlobalCsr<V>& a, const GlobalCsr<V>& b) {
  const auto rounded = [](V x) { return map_parts(x, [](double part) { return static_cast<Real<T>>(part); }); };
  GlobalCsr<V> c{b.cols};
  for (Index row = 0; row < a.rows(); ++row) {
    const bool is_wide = needs_wide_sums<T>(a.starts[row + 1] - a.starts[row]);
    std::map<Index, V> sums;
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      for (Count j = b.starts[a.columns[k]]; j < b.starts[a.columns[k] + 1]; ++j) {
        V& sum = sums[b.columns[j]];
        const auto term = rounded(a.values[k] * b.values[j]);
        sum = is_wide ? sum + term : V(rounded(sum) + term);
      }
    }
    for (const auto& [column, sum] : sums) {
      c.columns.push_back(column);
      c.values.push_back(rounded(sum));
    }
    c.starts.push_back(std::ssize(c.columns));
  }
  return c;
}

/// The multiplications in A B.
template <WideScalar V>
Count products_in(const GlobalCsr<V>& a, const GlobalCsr<V>& b);

/// Gives `a` values whose products are exact in a float, and whose sums depend on their order even in a double.
template <WideScalar V>
void roughen(GlobalCsr<V>& a, Random& random);

template <Scalar T, WideScalar V>
DeviceCsr<T> upload(const GlobalCsr<V>& a, Device& to = *context().device) {
  return {to, Csr<T>{a.cols, a.starts, {a.columns.begin(), a.columns.end()}, {a.values.begin(), a.values.end()}}};
}

/// alpha A x + beta y, the plain way. Blocks of a `width` are stored row by row. A may be real where x is complex.
template <Scalar T, WideScalar V>
std::vector<T> product(const GlobalCsr<V>& a, const std::vector<T>& x, Wide<T> alpha = 1, Wide<T> beta = 0,
                       const std::vector<T>& y = {}, int width = 1) {
  std::vector<T> result(a.rows() * width);
  for (Index i = 0; i < std::ssize(result); ++i) {
    Wide<T> sum = 0;
    for (Count k = a.starts[i / width]; k < a.starts[(i / width) + 1]; ++k) {
      sum += a.values[k] * x[(a.columns[k] * width) + (i % width)];
    }
    result[i] = static_cast<T>((alpha * sum) + (beta == 0 ? beta : beta * y[i]));
  }
  return result;
}

template <typename T>
std::vector<T> part_of(const std::vector<T>& whole, Range range) {
  return {whole.begin() + range.begin, whole.begin() + range.end};
}

/// Collective. Spreads a matrix that every rank knows.
template <WideScalar V>
DistributedRows<V> spread(const GlobalCsr<V>& a, Balance balance = Balance::entries);

/// Collective. The whole matrix, on every rank.
template <WideScalar V>
GlobalCsr<V> gathered(const DistributedRows<V>& a) {
  std::vector<Entry<V>> mine = entries_of(a.local);
  for (Entry<V>& entry : mine) entry.row += a.partition.range(world().rank()).begin;
  return assemble<V>(world().concatenate(mine), {0, a.shape().rows}, a.shape().cols, Repeats::sum);
}

/// Collective. Spreads a matrix that every rank knows over the devices.
template <Scalar T = double>
DistributedCsr<T> on_devices(const GlobalCsr<Wide<T>>& a, Balance balance = Balance::entries,
                             const Context& where = context()) {
  return dspmv::upload<T>(where, spread(a, balance));
}

/// Collective. The whole matrix, on every rank.
template <Scalar T>
GlobalCsr<Wide<T>> gathered(const DistributedCsr<T>& a) {
  return gathered(DistributedRows<Wide<T>>{a.rows().partition(),
                                           download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows})});
}

/// Collective. Reads a matrix in parallel, and gives every rank all of it.
template <WideScalar V = double>
GlobalCsr<V> load(const std::string& name, std::uint64_t seed = 1);

/// Collective. Also has the serial check read it, and gives a matrix of -1 columns unless the two agree.
template <WideScalar V = double>
GlobalCsr<V> load_both_ways(const std::string& name);

/// Collective. Why a matrix is refused.
template <WideScalar V = double>
std::string why_not(const std::string& name) {
  return refusal([&] { load<V>(name); });
}

/// Collective. All of a vector, on every rank.
template <Scalar T = double>
std::vector<T> load_vector(const std::string& name, Count size) {
  const Layout layout(world(), Partition::even(size, world().size()));
  return world().concatenate(VectorInput<T>(world(), name, size, "for the test", 1).local_part(layout));
}

}  // namespace dspmv::test
