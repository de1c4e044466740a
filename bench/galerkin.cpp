// Times P^T A P through the library, from arrays on the device to a result there, beside its kernels alone and
// beside cuSPARSE's.
// Usage, on one rank: dspmv_bench_galerkin [GRID_SIDE ...]. A is the 7-point Poisson matrix on a cube, and P smooths
// its aggregates of 3 x 3 x 3 points once, as in smoothed aggregation.

#include <numeric>

#include "core/phases.hpp"
#include "device/baselines/baselines.hpp"
#include "device/csr/transpose.hpp"
#include "dist/matrix/distributed_csr.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "dist/timing.hpp"
#include "dspmv/dspmv.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"

namespace dspmv {
namespace {

/// Has a 1 for each point in the column of its aggregate.
Csr<double> aggregates(Index side) {
  const Index coarse = ceil_div(side, 3);
  const Index points = side * side * side;
  Csr<double> t{coarse * coarse * coarse, std::vector<Count>(points + 1), {}, std::vector<double>(points, 1)};
  std::iota(t.starts.begin(), t.starts.end(), 0);
  for (Index i = 0; i < points; ++i) {
    const Index x = i % side / 3;
    const Index y = i / side % side / 3;
    const Index z = i / side / side / 3;
    t.columns.push_back(static_cast<LocalIndex>(x + (coarse * (y + (coarse * z)))));
  }
  return t;
}

DeviceCsr<double> kernel_product(Device& device, const DeviceCsr<double>& a, const DeviceCsr<double>& b) {
  return device.kernels<double>().count_product(a.view(), b)->form(a.view(), b.view(), SumOrder::fastest);
}

SparseMatrix<double> adopt(const Session& session, const DeviceCsr<double>& a) {
  const auto span_of = [](const auto& buffer) { return std::span(buffer.data(), buffer.size()); };
  return {session, a.cols, span_of(a.starts), span_of(a.columns), span_of(a.values)};
}

/// The median of 15, by the host's clock, after one to warm up.
double median_ms(const Context& context, const std::function<void()>& work) {
  work();
  std::vector<double> samples(15);
  for (double& ms : samples) {
    context.synchronize();
    const Stopwatch watch;
    work();
    context.synchronize();
    ms = 1e3 * watch.seconds();
  }
  return median(samples);
}

/// Of cuSPARSE's fastest algorithm, which must find as many entries as we do.
double cusparse_ms(const Context& context, const DeviceCsr<double>& a, const DeviceCsr<double>& b) {
  double best = NAN;
  if (!baselines::can_run(baselines::Library::cusparse, context)) return best;
  const Count entries = kernel_product(*context.device, a, b).entries();
  const baselines::Product<double> product = baselines::prepare_product(context, a, b);
  for (const baselines::Spgemm algorithm : baselines::spgemm_algorithms) {
    try {
      if (product(algorithm).values.size() != entries) throw failure("{} finds another product", name_of(algorithm));
      best = std::fmin(best, median_ms(context, [&] { product(algorithm); }));
    } catch (const Error& error) {
      if (error.status() != Status::bad_input) throw;  // which is for an algorithm that runs out of memory
    }
  }
  return best;
}

void measure(const Context& context, const Session& session, Index side) {
  Device& device = *context.device;
  PhaseClock clock;
  const auto grid = open_matrix(context.comm, fmt::format("gen:poisson7:{0}x{0}x{0}", side), 1);
  const DeviceCsr<double> a =
      upload<double>(context, load_rows<double>(context.comm, *grid, Balance::rows, clock)).local;
  const DeviceCsr<double> p = kernel_product(device, a, {device, aggregates(side)});
  const DeviceCsr<double> r = transpose_block(device, p.share());

  Count entries = 0;
  const double products =
      median_ms(context, [&] { entries = kernel_product(device, kernel_product(device, r, a), p).entries(); });
  const double peer = cusparse_ms(context, r, a) + cusparse_ms(context, kernel_product(device, r, a), p);
  const double kernels = products + median_ms(context, [&] { return transpose_block(device, p.share()); });
  const SparseMatrix<double> fine = adopt(session, a);
  const SparseMatrix<double> prolongation = adopt(session, p);
  const double library = median_ms(context, [&] {
    if (prolongation.transposed().times(fine).times(prolongation).entries() != entries) {
      throw failure("the products differ");
    }
  });
  const double creation = median_ms(context, [&] { return std::pair(adopt(session, a), adopt(session, p)); });

  const SparseMatrix<double> restriction = prolongation.transposed();
  const ProductPlan first(restriction, fine);
  const ProductPlan second(first.multiply(restriction, fine), prolongation);
  const double planned =
      median_ms(context, [&] { return second.multiply(first.multiply(restriction, fine), prolongation); });
  const std::string comparison =
      std::isnan(peer) ? fmt::format("{:>9} {:>6}", '-', '-') : fmt::format("{:>9.3f} {:>6.2f}", peer, peer / products);
  fmt::print("{:>5} {:>10} {:>9.3f} {} {:>9.3f} {:>9.3f} {:>9.3f} {:>9.3f}\n", side, a.rows, products, comparison,
             planned, kernels, library, creation);
}

}  // namespace
}  // namespace dspmv

// NOLINTNEXTLINE(bugprone-exception-escape): terminating prints the message
int main(int argc, char** argv) {
  using namespace dspmv;
  const MpiRuntime mpi(argc, argv);
  const Context context = open_context(Comm::self(), {Backend::automatic, Link::mpi});
  const Session session(MPI_COMM_SELF);
  std::vector<std::string> sides(argv + 1, argv + argc);
  if (sides.empty()) sides = {"64", "128", "256"};
  fmt::print("ms on {}\n{:>5} {:>10} {:>9} {:>9} {:>6} {:>9} {:>9} {:>9} {:>9}\n", context.device->name(), "side",
             "rows", "products", "cuSPARSE", "ratio", "planned", "kernels", "library", "creation");
  for (const std::string& side : sides) measure(context, session, std::stoll(side));
}
