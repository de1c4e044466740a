#include "library/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "library/ranks.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv::library {
namespace {

template <typename Integer>
std::vector<Index> widened(Device& device, const void* data, std::size_t size) {
  const std::vector<Integer> narrow = on_host(device, std::span(static_cast<const Integer*>(data), size));
  return {narrow.begin(), narrow.end()};
}

std::vector<Index> indices_of(Device& device, Integers array) {
  const auto& [data, size, bytes_each, is_signed] = Access::state_of(array);
  if (bytes_each == sizeof(Index)) return on_host(device, std::span(static_cast<const Index*>(data), size));
  return is_signed ? widened<std::int32_t>(device, data, size) : widened<std::uint32_t>(device, data, size);
}

void require_starts(int rank, const std::vector<Count>& starts, std::size_t columns, std::size_t values) {
  if (starts.empty()) throw bad_input("rank {}: starts is empty; without rows it is {{0}}", rank);
  if (starts.front() != 0) {
    throw bad_input("rank {}: starts begins at {}, but each rank counts its own entries from 0", rank, starts.front());
  }
  if (const auto drop = std::ranges::is_sorted_until(starts); drop != starts.end()) {
    throw bad_input("rank {}: starts[{}] is {}, less than the one before it", rank, drop - starts.begin(), *drop);
  }
  if (std::cmp_not_equal(starts.back(), columns) || columns != values) {
    throw bad_input("rank {}: starts ends at {}, but there are {} columns and {} values", rank, starts.back(), columns,
                    values);
  }
}

}  // namespace

void require_same(const Comm& comm, std::string_view what, std::initializer_list<double> numbers) {
  Random digest(0);
  for (const double number : numbers) digest = digest.at(std::bit_cast<std::uint64_t>(number + 0.0));  // -0 is 0
  const std::vector<std::uint64_t> all = comm.all_gather(digest.bits());
  const auto other = std::ranges::adjacent_find(all, std::not_equal_to());
  if (other == all.end()) return;
  throw SharedError(bad_input("ranks 0 and {} were given different {}", other + 1 - all.begin(), what));
}

Layout layout_of(const Comm& comm, Count mine, std::string_view what) {
  collectively(comm, [&] {
    if (mine < 0) throw bad_input("rank {} cannot own {} {}", comm.rank(), mine, what);
  });
  Layout layout(comm, Partition::of_sizes(comm, mine));
  require_local_indices(layout.partition(), what);
  return layout;
}

void require_length(std::string_view name, std::size_t length, const Layout& layout, int vectors) {
  if (std::cmp_equal(length, layout.local_size() * vectors)) return;
  throw bad_input("rank {}: {} has {} elements, but this rank's part is {}{}, of {} in all", layout.comm().rank(), name,
                  length, layout.local_size(), vectors == 1 ? "" : fmt::format(" for each of {} vectors", vectors),
                  layout.total());
}

template <Scalar T>
std::vector<T> finite_on_host(const Context& context, std::string_view name, std::span<const T> array) {
  std::vector<T> values = on_host(*context.device, array);
  const auto bad = std::ranges::find_if_not(values, [](T value) { return std::isfinite(value); });
  if (bad == values.end()) return values;
  throw bad_input("rank {}: {}[{}] is {}", context.comm.rank(), name, bad - values.begin(), *bad);
}

template <Scalar T>
GlobalCsr rows_from(const Context& context, Index cols, Integers starts, Integers columns, std::span<const T> values) {
  const int rank = context.comm.rank();
  if (cols < 0) throw bad_input("a matrix cannot have {} columns", cols);
  GlobalCsr rows{cols, indices_of(*context.device, starts)};
  require_starts(rank, rows.starts, Access::state_of(columns).size, values.size());
  rows.columns = indices_of(*context.device, columns);
  const auto outside = std::ranges::find_if_not(rows.columns, [&](Index col) { return Range{0, cols}.contains(col); });
  if (outside != rows.columns.end()) {
    throw bad_input("rank {}: columns[{}] is {}, but the matrix has {} columns, counted from 0", rank,
                    outside - rows.columns.begin(), *outside, cols);
  }
  const std::vector<T> finite = finite_on_host(context, "values", values);
  rows.values.assign(finite.begin(), finite.end());
  canonicalize(rows, Repeats::sum);
  round_values<T>(fmt::format("rank {}", rank), 0, rows);
  return rows;
}

DSPMV_INSTANTIATE(finite_on_host);
DSPMV_INSTANTIATE(rows_from);

}  // namespace dspmv::library
