#include "library/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/random.hpp"
#include "device/kernels.hpp"
#include "partition/distribution.hpp"

namespace dspmv::library {

void require_same(const Comm& comm, std::string_view what, std::initializer_list<double> numbers) {
  Random digest(0);
  for (const double number : numbers) digest = digest.at(std::bit_cast<std::uint64_t>(number + 0.0));  // -0 is 0
  const std::vector<std::uint64_t> all = comm.all_gather(digest.bits());
  const auto other = std::ranges::adjacent_find(all, std::not_equal_to());
  if (other == all.end()) return;
  throw SharedError(bad_input("ranks 0 and {} were given different {}", other + 1 - all.begin(), what));
}

void require_limits(const Comm& comm, std::optional<double> tolerance, std::optional<Count> max_iterations) {
  const Count most = max_iterations.value_or(1);
  require_same(comm, "options",
               {tolerance ? 1.0 : 0.0, tolerance.value_or(0), max_iterations ? 1.0 : 0.0, static_cast<double>(most)});
  if (tolerance && (std::isnan(*tolerance) || *tolerance <= 0 || *tolerance >= 1)) {
    throw SharedError(bad_input("the tolerance must lie between 0 and 1, and {} does not", *tolerance));
  }
  if (most < 1) throw SharedError(bad_input("max_iterations must be at least 1, not {}", most));
}

Layout layout_of(const Comm& comm, Count mine, std::string_view what) {
  collectively(comm, [&] {
    if (mine < 0) throw bad_input("rank {} cannot own {} {}", comm.rank(), mine, what);
  });
  Layout layout(comm, Partition::of_sizes(comm, mine));
  require_local_indices(layout.partition(), what);
  return layout;
}

void require_square(std::string_view solver, const Layout& rows, const Layout& cols, std::string_view instead) {
  if (rows.total() != cols.total()) {
    throw SharedError(bad_input("{} needs a square operator, and this is {} x {}; {} takes any", solver, rows.total(),
                                cols.total(), instead));
  }
  if (rows.partition() != cols.partition()) {
    throw SharedError(bad_input("{} needs as many columns as rows on each rank", solver));
  }
}

void require_length(std::string_view name, std::size_t length, const Layout& layout, int vectors) {
  if (std::cmp_equal(length, layout.local_size() * vectors)) return;
  throw bad_input("rank {}: {} has {} elements, but this rank's part is {}{}, of {} in all", layout.comm().rank(), name,
                  length, layout.local_size(), vectors == 1 ? "" : fmt::format(" for each of {} vectors", vectors),
                  layout.total());
}

template <Scalar T>
void require_finite(const Context& context, std::string_view name, View<const T> values) {
  const std::optional<Count> bad = context.device->kernels<T>().csr().find_non_finite(values);
  if (!bad) return;
  const T value = download_one(*context.device, values.data + *bad);
  throw bad_input("rank {}: {}[{}] is {}{}", context.comm.rank(), name, *bad, value,
                  is_finite(value * 0.5F) ? fmt::format(", too large in magnitude for {}", precision_name<T>) : "");
}

DSPMV_INSTANTIATE(require_finite);

}  // namespace dspmv::library
