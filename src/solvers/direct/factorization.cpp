#include "solvers/direct/factorization.hpp"

#include <limits>

#include "core/text.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "solvers/direct/blas_threads.hpp"
#include "solvers/direct/mumps.hpp"

namespace dspmv {
namespace {

/// OpenBLAS reserves this for each thread. It is hardly used, but under `ulimit` OpenBLAS waits for it for ever.
constexpr Count blas_thread_bytes = Count{160} << 20U;

/// Collective. The smallest pool counts, since that of rank 0 includes threads that it may only borrow.
int threads_for_blas(const Comm& comm) {
  const Count affordable = 1 + (unused_process_limit() / 16 / blas_thread_bytes);
  return static_cast<int>(std::ranges::min(comm.all_gather(std::min<Count>(ThreadPool::size(), affordable))));
}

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
template <Scalar T>
double bytes_to_order(const DistributedCsr<T>& a) {
  constexpr double triplet_bytes = 8 + sizeof(Wide<T>);
  const Comm& comm = a.context->comm;
  const auto entries = static_cast<double>(comm.sum(a.local.entries()));
  const double on_root = ((triplet_bytes + 24) * entries) + (200 * static_cast<double>(a.rows().total()));
  return (triplet_bytes * static_cast<double>(a.local.entries())) + (comm.is_root() ? on_root : 0);
}

/// Collective. Otherwise rows should be matched with columns. A weak diagonal delays pivots, which can fill the factors
/// completely, and without the scales from a matching a small row passes for a null pivot.
template <WideScalar V>
bool has_strong_diagonal(const Layout& rows, const Triplets<V>& entries) {
  double largest = 0;
  for (const V& value : entries.values) largest = std::max(largest, magnitude(value));
  const double bar = 1e-4 * rows.comm().max(largest);
  Count strong = 0;
  for (std::size_t k = 0; k < entries.values.size(); ++k) {
    if (entries.rows[k] == entries.columns[k] && magnitude(entries.values[k]) > bar) ++strong;
  }
  return rows.comm().sum(strong) == rows.total();
}

/// Collective.
template <Scalar T>
MumpsMatrix<Wide<T>> matrix_for_mumps(const DistributedCsr<T>& a, bool is_hermitian) {
  const Comm& comm = a.context->comm;
  MumpsMatrix<Wide<T>> matrix{static_cast<int>(a.rows().total()), is_hermitian && !is_complex<T>};
  Triplets<Wide<T>>& entries = matrix.entries;
  a.context->synchronize();
  collectively(comm, [&] {
    const GlobalCsr<Wide<T>> rows = download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows});
    for_each_entry(a.rows().owned().begin, rows, [&](const Entry<Wide<T>>& entry) {
      if (entry.value == 0 || (matrix.is_symmetric && entry.col > entry.row)) return;
      entries.rows.push_back(static_cast<int>(entry.row + 1));
      entries.columns.push_back(static_cast<int>(entry.col + 1));
      entries.values.push_back(entry.value);
    });
  });
  matrix.is_on_root = !has_strong_diagonal(a.rows(), entries);
  if (!matrix.is_on_root) return matrix;
  entries = {gather_stretches(comm, entries.rows), gather_stretches(comm, entries.columns),
             gather_stretches(comm, entries.values)};
  if (entries.values.empty()) entries = {{1}, {1}, {0}};  // MUMPS wants at least one
  return matrix;
}

/// Collective. The operations of a factorisation that takes about twice as long as a nested dissection of `a` does.
/// A dense row makes that quadratic.
template <Scalar T>
double flops_worth_dissecting(const DistributedCsr<T>& a) {
  const Comm& comm = a.context->comm;
  const Count longest_here = collectively(comm, [&] { return a.device().template kernels<T>().longest_row(a.local); });
  const auto longest = static_cast<double>(comm.max(longest_here));
  const auto rows = static_cast<double>(a.rows().total());
  const bool may_be_complete = static_cast<double>(comm.sum(a.local.entries())) > rows * rows / 16;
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

template <Scalar T>
Factorization<T>::Factorization(const DistributedCsr<T>& a, bool is_hermitian)
    : Operator<T>(*a.context, a.rows(), a.rows()) {
  const Comm& comm = a.context->comm;
  const auto [rows, cols] = a.shape();
  if (rows != cols) throw SharedError(bad_input("the direct method needs a square matrix, not {} x {}", rows, cols));
  if (rows >= std::numeric_limits<int>::max()) {
    throw SharedError(bad_input("the direct method takes fewer than 2^31 - 1 rows, and this matrix has {}", rows));
  }
  if (rows == 0) return;
  forecast_ = forecast_for(comm, bytes_to_order(a), INFINITY);
  if (!forecast_.fits()) return;
  mumps_ = open_mumps(comm, matrix_for_mumps(a, is_hermitian));
  const double flops = choose_ordering(*mumps_, flops_worth_dissecting(a));
  forecast_ = forecast_for(comm, mumps_->bytes(), flops);
}

template <Scalar T>
Factorization<T>::~Factorization() = default;

template <Scalar T>
void Factorization<T>::factorize() {
  const Comm& comm = this->context().comm;
  if (this->range().total() == 0) return;
  while (!is_factorized_) {
    if (mumps_) forecast_ = forecast_for(comm, mumps_->bytes(), forecast_.flops);
    if (!forecast_.fits()) {
      throw SharedError(bad_input(
          "the direct method needs {} {} of memory on a host that has {} left; use more nodes, or an iterative method",
          mumps_ ? "about" : "more than", byte_size(forecast_.bytes), byte_size(forecast_.room)));
    }
    const BlasThreads threads(threads_for_blas(comm));
    const std::optional<Count> null_pivots = mumps_->try_to_factorize();
    is_factorized_ = null_pivots.has_value();
    null_pivots_ = null_pivots.value_or(0);
  }
  bytes_ = static_cast<Count>(comm.sum(mumps_->bytes()));
}

template <Scalar T>
std::vector<Wide<T>> Factorization<T>::solve(const std::vector<T>& b, int width) {
  const Comm& comm = this->context().comm;
  const Index rows = this->range().total();
  const std::vector<Count> counts = comm.all_gather(std::ssize(b));
  std::vector<Wide<T>> x = collectively(comm, [&] { return std::vector<Wide<T>>(b.begin(), b.end()); });
  x = gather_stretches(comm, x);
  collectively(comm, [&] { x = transposed_block(x, width); });
  const BlasThreads threads(1);
  mumps_->solve(x, width);
  collectively(comm, [&] { x = transposed_block(x, rows); });
  comm.exchange_in_place(x, comm.is_root() ? counts : std::vector<Count>(comm.size()));
  return x;
}

template <Scalar T>
void Factorization<T>::multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) {
  const Context& context = this->context();
  if (this->range().total() == 0) return;
  if (!is_factorized_) factorize();
  context.synchronize();
  const std::vector<T> b = collectively(context.comm, [&] { return download(*context.device, x.elements()); });
  const std::vector<Wide<T>> solution = solve(b, x.width);
  collectively(context.comm, [&] {
    std::vector<T> result = epilogue.beta == 0 ? std::vector<T>(b.size()) : download(*context.device, y.elements());
    const auto [alpha, beta, gamma] = epilogue;
    for (std::size_t k = 0; k < result.size(); ++k) {
      result[k] = static_cast<T>(Wide<T>(alpha) * solution[k]) + (beta * result[k]) + (gamma * b[k]);
    }
    context.device->transfer(y.data, result.data(), y.elements().bytes());
  });
}

DSPMV_INSTANTIATE_CLASS(Factorization);

}  // namespace dspmv
