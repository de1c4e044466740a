#pragma once

// From a source to the rows of a matrix, with their values rounded to T. All of this is collective.

#include "dist/matrix/distributed_csr.hpp"
#include "io/sources/source.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

/// Entries that are negligible beside the largest still decide a least-squares solution, and the smallest eigenvalues.
enum class SmallEntries : std::uint8_t { may_vanish, needed };

/// For a job that changes or moves the rows there.
template <Scalar T>
DistributedRows<Wide<T>> load_on_hosts(const Run& run, const MatrixSource& source,
                                       SmallEntries small = SmallEntries::may_vanish);

/// In the order of the file. Rows stream through the hosts, and entries in no order are sorted by the devices.
template <Scalar T>
DistributedCsr<T> load_on_devices(const Run& run, const MatrixSource& source, Lifetime lifetime,
                                  SmallEntries small = SmallEntries::may_vanish);

/// Where --partition graph wants the rows; empty if they are to stay.
template <WideScalar V>
std::optional<Layout> graph_order(const Run& run, const DistributedRows<V>& a);

/// Brings both rows and columns into that order, and then to the devices.
template <Scalar T>
DistributedCsr<T> upload_input(const Run& run, DistributedRows<Wide<T>> a, Lifetime lifetime);

/// Whichever way --partition needs. `inspect` sees the rows in the order of the file, on the hosts or on the devices.
template <Scalar T>
DistributedCsr<T> load_input(const Run& run, const MatrixSource& source, Lifetime lifetime, SmallEntries small,
                             const auto& inspect) {
  if (run.options.partition == Partitioning::graph) {
    DistributedRows<Wide<T>> rows = load_on_hosts<T>(run, source, small);
    inspect(rows);
    return upload_input<T>(run, std::move(rows), lifetime);
  }
  DistributedCsr<T> a = load_on_devices<T>(run, source, lifetime, small);
  inspect(a);
  return a;
}

template <Scalar T>
DistributedCsr<T> load_input(const Run& run, const MatrixSource& source, Lifetime lifetime) {
  return load_input<T>(run, source, lifetime, SmallEntries::may_vanish, [](const auto& /*rows*/) {});
}

/// A matrix for one or more timed uses, each of which starts from rows of its own on the devices.
template <Scalar T>
class ReusableRows {
 public:
  /// If it `is_reused`, it waits in the hosts' memory.
  ReusableRows(DistributedCsr<T> a, bool is_reused) : a_(std::move(a)), is_reused_(is_reused) {
    if (is_reused) a_ = copy(true);
  }

  [[nodiscard]] const Distribution& distribution() const { return *a_.distribution; }

  [[nodiscard]] DistributedCsr<T> take(Lifetime lifetime) {
    if (!is_reused_) return {a_.context, a_.distribution, std::move(a_.local)};
    return copy(must_spill(a_.device().room(), a_.local.bytes(), lifetime, !a_.map().ghosts().empty()));
  }

 private:
  [[nodiscard]] DistributedCsr<T> copy(bool spills) const {
    return collectively(a_.context->comm, [&]() -> DistributedCsr<T> {
      DeviceCsr<T> rows = a_.device().spilling_if(spills, [&] { return a_.local.share().exclusive(); });
      a_.device().synchronize();
      return {a_.context, a_.distribution, std::move(rows)};
    });
  }

  DistributedCsr<T> a_;
  bool is_reused_;
};

}  // namespace dspmv
