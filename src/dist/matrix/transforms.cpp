#include "dist/matrix/transforms.hpp"

#include <cmath>

#include "core/numbering.hpp"
#include "partition/redistribute.hpp"

namespace dspmv {
namespace {

/// The sum of all that `emit(entry, add)` adds for the entries of `a`.
template <WideScalar V>
DistributedRows<V> rebuild(const Comm& comm, const DistributedRows<V>& a, Balance balance, const auto& emit) {
  Coo<V> entries = collectively(comm, [&] {
    Coo<V> all;
    all.reserve(2 * a.local.entries());
    for_each_entry(comm, a,
                   [&](const Entry<V>& entry) { emit(entry, [&](const Entry<V>& part) { all.append({&part, 1}); }); });
    return all;
  });
  return distribute(comm, std::move(entries), a.shape(), Repeats::sum, balance);
}

/// The largest `measure(entry)` on any rank.
template <WideScalar V>
double largest(const Comm& comm, const DistributedRows<V>& a, const auto& measure) {
  double most = 0;
  for_each_entry(comm, a, [&](const Entry<V>& entry) { most = std::max(most, measure(entry)); });
  return comm.max(most);
}

template <WideScalar V>
void require_real_diagonal(const Comm& comm, const DistributedRows<V>& a, Symmetrization how, double tolerance,
                           const std::string& name) {
  const double most = tolerance * largest(comm, a, [&](const Entry<V>& entry) {
                        return is_used(how, entry.row, entry.col) ? magnitude(entry.value) : 0;
                      });
  collectively(comm, [&] {
    for_each_entry(comm, a, [&](const Entry<V>& entry) {
      if (entry.row != entry.col || std::abs(imaginary_part(entry.value)) <= most) return;
      throw bad_input(
          "{0}: --mirror cannot make the matrix Hermitian: entry ({1}, {1}), counted from 0, is {2:.6g}, and must be "
          "real",
          name, entry.row, entry.value);
    });
  });
}

/// Of this rank's vertices. Weights that a double holds may have a sum that it does not.
template <WideScalar V>
std::vector<long double> degrees_of(const Comm& comm, const DistributedRows<V>& w, const std::string& name) {
  std::vector<long double> degrees(w.local.rows());
  const Index first = w.partition.range(comm.rank()).begin;
  for_each_entry(comm, w, [&](const Entry<V>& edge) {
    if (edge.row == edge.col) return;
    if (!is_complex<V> && real_part(edge.value) < 0) {
      throw bad_input("{}: --laplacian takes no negative weights, but row {}, column {} (counted from 0) is {}", name,
                      edge.row, edge.col, edge.value);
    }
    degrees[edge.row - first] += magnitude(edge.value);
  });
  return degrees;
}

/// Puts `diagonal(row)` on the diagonal, and `off_diagonal(row, column, weight)` in the place of each edge. The first
/// of this rank's rows is row 0 to them, and is vertex `first`.
template <WideScalar V>
GlobalCsr<V> with_diagonal(const GlobalCsr<V>& w, Index first, const auto& diagonal, const auto& off_diagonal) {
  GlobalCsr<V> result{w.cols};
  reserve_large(result.columns, w.entries() + w.rows());
  reserve_large(result.values, w.entries() + w.rows());
  const auto append = [&](Index column, V value) {
    result.columns.push_back(column);
    result.values.push_back(value);
  };
  for (Index row = 0; row < w.rows(); ++row) {
    const auto append_edge = [&](Count k) { append(w.columns[k], off_diagonal(row, w.columns[k], w.values[k])); };
    Count k = w.starts[row];
    for (; k < w.starts[row + 1] && w.columns[k] < first + row; ++k) append_edge(k);
    append(first + row, diagonal(row));
    for (; k < w.starts[row + 1]; ++k) {
      if (w.columns[k] != first + row) append_edge(k);
    }
    result.starts.push_back(std::ssize(result.columns));
  }
  return result;
}

}  // namespace

template <WideScalar V>
DistributedRows<V> symmetrized(const Comm& comm, DistributedRows<V> a, Symmetrization how, Balance balance) {
  if (how == Symmetrization::none) return a;
  const double share = how == Symmetrization::average ? 0.5 : 1;
  return rebuild(comm, a, balance, [&](const Entry<V>& entry, const auto& add) {
    if (entry.row == entry.col) {
      add({entry.row, entry.col, real_part(entry.value)});
    } else if (is_used(how, entry.row, entry.col)) {
      add({entry.row, entry.col, share * entry.value});
      add({entry.col, entry.row, share * conj(entry.value)});
    }
  });
}

template <WideScalar V>
DistributedRows<V> symmetrized_unless_lossy(const Comm& comm, DistributedRows<V> a, Transforms transforms,
                                            Balance balance, double tolerance, const std::string& name) {
  const Symmetrization how = transforms.symmetrization;
  if (!is_complex<V> || how == Symmetrization::none) return symmetrized(comm, std::move(a), how, balance);
  const bool ignores_diagonal = transforms.laplacian != Laplacian::none;
  if (how != Symmetrization::average) {
    if (!ignores_diagonal) require_real_diagonal(comm, a, how, tolerance, name);
    return symmetrized(comm, std::move(a), how, balance);
  }
  const auto counted = [&](const Entry<V>& entry) {
    return ignores_diagonal && entry.row == entry.col ? V{0} : entry.value;
  };
  const double rounding =
      tolerance * largest(comm, a, [&](const Entry<V>& entry) { return magnitude(counted(entry)); });
  const auto has_imaginary_parts = [&](const DistributedRows<V>& rows) {
    return largest(comm, rows, [&](const Entry<V>& entry) { return std::abs(imaginary_part(counted(entry))); }) >
           rounding;
  };
  const bool was_complex = has_imaginary_parts(a);
  DistributedRows<V> average = symmetrized(comm, std::move(a), how, balance);
  if (was_complex && !has_imaginary_parts(average)) {
    throw SharedError(
        bad_input("{}: its imaginary parts are symmetric, as those of a complex symmetric matrix are, so "
                  "--symmetrize would drop all of them",
                  name));
  }
  return average;
}

template <WideScalar V>
DistributedRows<V> laplacian_of(const Comm& comm, const DistributedRows<V>& w, Laplacian kind,
                                const std::string& name) {
  const Index first = w.partition.range(comm.rank()).begin;
  const std::vector<long double> degrees = collectively(comm, [&] { return degrees_of(comm, w, name); });
  const auto build = [&](const auto& diagonal, const auto& off_diagonal) {
    return DistributedRows<V>{
        w.partition, collectively(comm, [&] { return with_diagonal(w.local, first, diagonal, off_diagonal); })};
  };
  if (kind == Laplacian::plain) {
    const auto degree = [&](Index row) {
      if (degrees[row] <= std::numeric_limits<double>::max()) return static_cast<double>(degrees[row]);
      throw failure("the degree of vertex {} overflows f64; {}", first + row, overflow_advice<double>);
    };
    return build(degree, [](Index, Index, V weight) { return -weight; });
  }

  const Numbering neighbours = collectively(comm, [&] { return Numbering(w.local.columns); });
  const std::vector<long double> theirs = look_up<long double>(comm, w.partition, degrees, neighbours.members());
  return build([&](Index row) { return degrees[row] > 0 ? 1.0 : 0.0; },
               [&](Index row, Index column, V weight) {
                 const long double root = std::sqrt(degrees[row] * theirs[neighbours.number_of(column)]);
                 return root == 0 ? V{0} : static_cast<V>(-weight / root);
               });
}

DSPMV_INSTANTIATE_WIDE(symmetrized);
DSPMV_INSTANTIATE_WIDE(symmetrized_unless_lossy);
DSPMV_INSTANTIATE_WIDE(laplacian_of);

}  // namespace dspmv
