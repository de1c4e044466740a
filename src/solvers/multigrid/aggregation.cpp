#include "solvers/multigrid/aggregation.hpp"

namespace dspmv {
namespace {

/// Luby's method at distance 2: in each round, a row that has the highest priority within two links becomes a root, and
/// a row within two links of a root is ruled out.
template <Scalar T>
Buffer<Mark> find_roots(const DistributedCsr<T>& graph) {
  const Comm& comm = graph.context->comm;
  AggregationKernels<T>& kernels = *multigrid_kernels_for(graph).aggregation;
  const SquareRows<T> rows = square_rows(graph);
  Buffer<Mark> marks = collectively(comm, [&] { return kernels.first_marks(rows, graph.rows().owned().begin); });
  Buffer<Mark> nearby = collectively(comm, [&] { return Buffer<Mark>(graph.device(), marks.size()); });
  for (int round = 1;; ++round) {
    kernels.spread_marks(rows, by_column(graph, marks).data(), nearby.data(), round == 1);
    kernels.decide_marks(rows, by_column(graph, nearby).data(), marks.data());
    if (round < 6 || round % 2 != 0) continue;  // a round too many costs less than waiting for the device
    if (comm.max(collectively(comm, [&] { return kernels.has_undecided(marks.view()) ? 1 : 0; })) == 0) return marks;
  }
}

template <Scalar T>
Aggregates roots_alone(const DistributedCsr<T>& graph) {
  const Comm& comm = graph.context->comm;
  AggregationKernels<T>& kernels = *multigrid_kernels_for(graph).aggregation;
  const Buffer<Mark> marks = find_roots(graph);
  const Buffer<Index> counts = collectively(comm, [&] { return kernels.count_roots(marks.view()); });
  Partition roots = Partition::of_sizes(comm, download_one(graph.device(), counts.data() + marks.size()));
  const Index first = roots.range(comm.rank()).begin;
  return {collectively(comm, [&] { return kernels.number_roots(counts.view(), first); }), std::move(roots)};
}

}  // namespace

template <Scalar T>
Aggregates aggregate(const DistributedCsr<T>& graph) {
  Aggregates aggregates = roots_alone(graph);
  for (int distance = 1; distance <= 2; ++distance) {
    const Buffer<Index> known = by_column(graph, aggregates.of_row);
    aggregates.of_row = collectively(graph.context->comm, [&] {
      return multigrid_kernels_for(graph).aggregation->join_neighbours(square_rows(graph), known.data(),
                                                                       graph.rows().owned().begin);
    });
  }
  return aggregates;
}

DSPMV_INSTANTIATE(aggregate);

}  // namespace dspmv
