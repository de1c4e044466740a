#pragma once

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

using Dense = std::vector<std::vector<double>>;
Dense dense(const GlobalCsr& a);

/// Each row has up to `length(row)` entries, with small whole values. Sums of those are exact in any order, so the
/// tests need no tolerance that could hide a fault.
GlobalCsr whole_matrix(Shape shape, Random& random, const std::function<Count(Index)>& length);

/// Of any shape up to `largest`, with a mixture of empty, short and nearly full rows.
GlobalCsr arbitrary_matrix(Random& random, Index largest);

template <Scalar T>
std::vector<T> whole_vector(Count size, Random& random) {
  std::vector<T> x(size);
  for (T& value : x) value = static_cast<T>(random.below(7) - 3);
  return x;
}

/// In an order that follows from `random`.
std::vector<Entry> shuffled(std::vector<Entry> entries, Random& random);

/// The same square matrix with its rows and columns in such an order.
GlobalCsr shuffled(const GlobalCsr& a, Random& random);

std::vector<Entry> entries_of(const GlobalCsr& a);
GlobalCsr transposed(const GlobalCsr& a);

/// A B, the plain way: each entry adds its terms in the order of A's columns, in T unless the row of A is long.
template <Scalar T = double>
GlobalCsr product(const GlobalCsr& a, const GlobalCsr& b) {
  GlobalCsr c{b.cols};
  for (Index row = 0; row < a.rows(); ++row) {
    const bool is_wide = needs_wide_sums<T>(a.starts[row + 1] - a.starts[row]);
    std::map<Index, double> sums;
    for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) {
      for (Count j = b.starts[a.columns[k]]; j < b.starts[a.columns[k] + 1]; ++j) {
        double& sum = sums[b.columns[j]];
        const auto term = static_cast<T>(a.values[k] * b.values[j]);
        sum = is_wide ? sum + term : static_cast<T>(sum) + term;
      }
    }
    for (const auto& [column, sum] : sums) {
      c.columns.push_back(column);
      c.values.push_back(static_cast<T>(sum));
    }
    c.starts.push_back(std::ssize(c.columns));
  }
  return c;
}

/// The multiplications in A B.
Count products_in(const GlobalCsr& a, const GlobalCsr& b);

/// Gives `a` values whose products are exact in a float, and whose sums depend on their order even in a double.
void roughen(GlobalCsr& a, Random& random);

template <Scalar T>
DeviceCsr<T> upload(const GlobalCsr& a, Device& to = *context().device) {
  return {to, Csr<T>{a.cols, a.starts, {a.columns.begin(), a.columns.end()}, {a.values.begin(), a.values.end()}}};
}

/// alpha A x + beta y, the plain way. Blocks of a `width` are stored row by row.
template <Scalar T>
std::vector<T> product(const GlobalCsr& a, const std::vector<T>& x, double alpha = 1, double beta = 0,
                       const std::vector<T>& y = {}, int width = 1) {
  std::vector<T> result(a.rows() * width);
  for (Index i = 0; i < std::ssize(result); ++i) {
    double sum = 0;
    for (Count k = a.starts[i / width]; k < a.starts[(i / width) + 1]; ++k) {
      sum += a.values[k] * x[(a.columns[k] * width) + (i % width)];
    }
    result[i] = static_cast<T>(alpha * sum + (beta == 0 ? 0 : beta * y[i]));
  }
  return result;
}

template <typename T>
std::vector<T> part_of(const std::vector<T>& whole, Range range) {
  return {whole.begin() + range.begin, whole.begin() + range.end};
}

/// Collective. Spreads a matrix that every rank knows.
DistributedRows spread(const GlobalCsr& a, Balance balance = Balance::entries);

/// Collective. The whole matrix, on every rank.
GlobalCsr gathered(const DistributedRows& a);

/// Collective. Spreads a matrix that every rank knows over the devices.
template <Scalar T = double>
DistributedCsr<T> on_devices(const GlobalCsr& a, Balance balance = Balance::entries, const Context& where = context()) {
  return dspmv::upload<T>(where, spread(a, balance));
}

/// Collective. The whole matrix, on every rank.
template <Scalar T>
GlobalCsr gathered(const DistributedCsr<T>& a) {
  return gathered({a.rows().partition(), download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows})});
}

/// Collective. Reads a matrix in parallel, and gives every rank all of it.
GlobalCsr load(const std::string& name, std::uint64_t seed = 1);

/// Collective. Also has the serial check read it, and gives a matrix of -1 columns unless the two agree.
GlobalCsr load_both_ways(const std::string& name);

/// Collective. Why a matrix is refused.
std::string why_not(const std::string& name);

/// Collective. All of a vector, on every rank.
template <Scalar T = double>
std::vector<T> load_vector(const std::string& name, Count size) {
  const Layout layout(world(), Partition::even(size, world().size()));
  return world().concatenate(VectorInput<T>(world(), name, size, "for the test", 1).local_part(layout));
}

}  // namespace dspmv::test
