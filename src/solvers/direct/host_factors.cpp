#include "solvers/direct/host_factors.hpp"

#include <limits>

#include "core/text.hpp"
#include "solvers/direct/blas_threads.hpp"

namespace dspmv {
namespace {

/// Collective. For work that takes so many more `bytes` on this rank.
FactorForecast forecast_for(const Comm& comm, double bytes, double flops) {
  const std::vector<std::string> hosts = comm.all_gather_text(host_name());
  const std::vector<double> needs = comm.all_gather(bytes);
  const std::vector<Count> held = comm.all_gather(host_resident_bytes());
  FactorForecast host{0, 0.9 * static_cast<double>(host_memory_bytes()), flops};  // the system needs the rest
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (hosts[rank] != hosts[comm.rank()]) continue;
    host.bytes += needs[rank];
    host.room -= static_cast<double>(held[rank]);
  }
  const FactorForecast process{bytes + static_cast<double>(threads_for_blas(comm) * blas_thread_bytes),
                               static_cast<double>(unused_process_limit()), flops};
  std::vector<FactorForecast> all = comm.concatenate(std::vector{host, process});
  for (FactorForecast& forecast : all) forecast.room = std::max(forecast.room, 1.0);
  return std::ranges::max(all, {}, [](const FactorForecast& forecast) { return forecast.bytes / forecast.room; });
}

/// Collective. Rank 0 orders the whole graph, and may be given the values too.
template <WideScalar V>
double bytes_to_order(const Comm& comm, const MatrixOutline& a) {
  constexpr double triplet_bytes = 8 + sizeof(V);
  const auto entries = static_cast<double>(comm.sum(a.local_entries));
  const double on_root = ((triplet_bytes + 24) * entries) + (200 * static_cast<double>(a.rows));
  return (triplet_bytes * static_cast<double>(a.local_entries)) + (comm.is_root() ? on_root : 0);
}

/// Collective. The operations of a factorisation that takes about twice as long as a nested dissection of `a` does.
/// A dense row makes that quadratic.
double flops_worth_dissecting(const Comm& comm, const MatrixOutline& a) {
  const auto longest = static_cast<double>(comm.max(a.longest_row));
  const auto rows = static_cast<double>(a.rows);
  const bool may_be_complete = static_cast<double>(comm.sum(a.local_entries)) > rows * rows / 16;
  return may_be_complete ? INFINITY : (2e5 * rows) + (100 * longest * longest);
}

/// Collective. Returns the operations. Minimum degree is ten times as quick, but leaves twice the work for a solid.
template <WideScalar V>
double choose_ordering(Mumps<V>& mumps, double worth_dissecting) {
  const double flops = mumps.analyze(Ordering::minimum_degree);
  if (flops < worth_dissecting) return flops;
  const double dissected = mumps.analyze(Ordering::nested_dissection);
  return dissected <= flops ? dissected : mumps.analyze(Ordering::minimum_degree);
}

/// Of a dense block that is stored in lines of this `length`.
template <WideScalar V>
std::vector<V> transposed_block(const std::vector<V>& block, Count length) {
  const Count lines = std::ssize(block) / length;
  std::vector<V> result(block.size());
  for (Count k = 0; k < std::ssize(block); ++k) result[(k % length * lines) + (k / length)] = block[k];
  return result;
}

}  // namespace

bool has_direct_solver() {
  return !mumps_version().empty();
}

template <WideScalar V>
HostFactors<V>::HostFactors(const Comm& comm, MatrixOutline outline, const std::function<MumpsMatrix<V>()>& fetch)
    : comm_(comm), rows_(outline.rows) {
  if (rows_ >= std::numeric_limits<int>::max()) {
    throw SharedError(bad_input("the direct method takes fewer than 2^31 - 1 rows, and this matrix has {}", rows_));
  }
  if (rows_ == 0) return;
  forecast_ = forecast_for(comm, bytes_to_order<V>(comm, outline), INFINITY);
  if (!forecast_.fits()) return;
  mumps_ = open_mumps(comm, fetch());
  const double flops = choose_ordering(*mumps_, flops_worth_dissecting(comm, outline));
  forecast_ = forecast_for(comm, mumps_->bytes(), flops);
}

template <WideScalar V>
void HostFactors<V>::factorize() {
  if (rows_ == 0 || is_factorized_) return;
  while (!is_factorized_) {
    // The factors for earlier values hold their room already.
    const double held = mumps_ && mumps_->has_workspace() ? mumps_->bytes() : 0;
    if (mumps_) forecast_ = forecast_for(comm_, mumps_->bytes() - held, forecast_.flops);
    if (!forecast_.fits()) {
      throw SharedError(bad_input(
          "the direct method needs {} {} of memory on a host that has {} left; use more nodes, or an iterative method",
          mumps_ ? "about" : "more than", byte_size(forecast_.bytes), byte_size(forecast_.room)));
    }
    const BlasThreads threads(threads_for_blas(comm_));
    const std::optional<Pivots> pivots = mumps_->try_to_factorize();
    is_factorized_ = pivots.has_value();
    pivots_ = pivots.value_or(Pivots());
  }
  bytes_ = static_cast<Count>(comm_.sum(mumps_->bytes()));
}

template <WideScalar V>
void HostFactors<V>::factorize(std::span<const V> values) {
  if (mumps_) mumps_->set_values(values);
  is_factorized_ = false;
  factorize();
}

template <WideScalar V>
std::vector<V> HostFactors<V>::solve(std::vector<V> block, int width, bool transposes) {
  if (rows_ == 0) return block;
  factorize();
  const std::vector<Count> counts = comm_.all_gather(std::ssize(block));
  block = gather_stretches(comm_, block);
  collectively(comm_, [&] { block = transposed_block(block, width); });
  const BlasThreads threads(1);
  mumps_->solve(block, width, transposes);
  collectively(comm_, [&] { block = transposed_block(block, rows_); });
  comm_.exchange_in_place(block, comm_.is_root() ? counts : std::vector<Count>(comm_.size()));
  return block;
}

DSPMV_INSTANTIATE_WIDE_CLASS(HostFactors);

}  // namespace dspmv
