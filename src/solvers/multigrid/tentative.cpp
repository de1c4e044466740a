#include "solvers/multigrid/tentative.hpp"

#include <numeric>

#include "dist/spgemm/product.hpp"
#include "solvers/multigrid/aggregation.hpp"
#include "solvers/multigrid/jacobi_step.hpp"

namespace dspmv {
namespace {

bool is_worth_a_level(const Aggregates& aggregates, Index nodes) {
  return aggregates.roots.total() > 0 && 5 * aggregates.roots.total() <= 4 * nodes;
}

/// An aggregate stays with its root, unless the ranks would then have too little work to repay a message.
Layout coarse_layout(const Context& context, const Partition& roots, int unknowns_per_aggregate) {
  const Count least_rows = context.device->is_host() ? 500 : 10'000;
  const int ranks = roots.ranks();
  const Count wanted = std::max<Count>(1, roots.total() * unknowns_per_aggregate / least_rows);
  std::vector<Index> starts = roots.starts();
  if (wanted < ranks) {
    // Those that keep some lie evenly among the others, and so on different nodes.
    for (int rank = 0; rank <= ranks; ++rank) {
      starts[rank] = Share{ceil_div(rank * wanted, ranks), wanted}.of(roots.total()).begin;
    }
  }
  for (Index& start : starts) start *= unknowns_per_aggregate;
  return {context.comm, Partition(std::move(starts))};
}

/// As TransferKernels::grouped_rows.
template <Scalar T>
DistributedCsr<T> grouped_matrix(const Context& context, const Layout& rows, const Layout& cols,
                                 const Buffer<Index>& groups, int stride, int width, const T* block) {
  return collectively(context.comm, [&]() -> DistributedCsr<T> {
    Device& device = *context.device;
    UnnumberedRows<T> made =
        device.kernels<T>().multigrid().transfer->grouped_rows(groups.view(), stride, width, block);
    auto [map, columns] = renumbered<T>(device, Indices(made.columns.view()), cols);
    DeviceCsr<T> local(map.size(), std::move(made.starts), std::move(columns), std::move(made.values));
    return {&context, std::make_shared<Distribution>(rows, cols, std::move(map)), std::move(local)};
  });
}

/// Of each row's node. A node is a run of rows in the file, which a graph partition may have pulled apart.
template <Scalar T>
Buffer<Index> first_rows_of_nodes(const Context& context, const Layout& rows, int block_size) {
  const Comm& comm = context.comm;
  if (!rows.is_reordered()) {
    AggregationKernels<T>& kernels = *context.device->kernels<T>().multigrid().aggregation;
    return collectively(comm, [&] { return kernels.first_rows_of_nodes(rows.owned(), block_size); });
  }
  std::vector<Index> numbers(rows.local_size());
  std::iota(numbers.begin(), numbers.end(), rows.owned().begin);
  const Partition whole_nodes = [&] {
    std::vector<Index> starts = Partition::even(rows.total() / block_size, comm.size()).starts();
    for (Index& start : starts) start *= block_size;
    return Partition(std::move(starts));
  }();
  numbers = rows.to_file_order(numbers, whole_nodes);
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = numbers[i - (i % block_size)];
  numbers = rows.from_file_order(numbers);
  return collectively(comm, [&] { return Buffer<Index>(*context.device, numbers); });
}

/// Sums the scaled magnitudes between each pair of nodes. A node has the number of its first row, and the other rows
/// are empty.
template <Scalar T>
DistributedCsr<T> graph_of_nodes(const Level<T>& level, const DistributedCsr<T>& nodes) {
  const DistributedCsr<T>& a = level.a;
  const Buffer<T> column_scales = by_column(a, level.scales);
  DistributedCsr<T> sizes = a.share();
  sizes.local.values = collectively(a.context->comm, [&] {
    return multigrid_kernels_for(a).scaling->scaled_magnitudes(a.local, {level.scales.data(), false, false},
                                                               {column_scales.data(), false, false});
  });
  sizes = sparse_product(sizes, nodes);
  sizes = sparse_product(transposed_csr(nodes), sizes);
  return jacobi_step(sizes, {.threshold = 0.1, .damping = 1, .has_magnitudes = true}).matrix;
}

/// Each aggregate's part of the vectors is Q R, by Cholesky's method. Q is the prolongator's, and R the next level's.
template <Scalar T>
Tentative<T> orthonormalized(const DistributedCsr<T>& pieces, int vectors) {
  const Context& context = *pieces.context;
  const Layout& coarse = pieces.cols();
  const DistributedCsr<T> gram = sparse_product(oriented_csr(pieces, Orientation::adjoint), pieces);
  Buffer<T> r;
  Buffer<T> inverse;
  collectively(context.comm, [&] {
    r = {gram.device(), coarse.local_size() * vectors};
    inverse = {gram.device(), r.size()};
    multigrid_kernels_for(gram).transfer->factor_gram_blocks(gram.local.view(), vectors, r.data(), inverse.data());
  });
  const Buffer<Index> blocks = first_rows_of_nodes<T>(context, coarse, vectors);
  return {sparse_product(pieces, grouped_matrix(context, coarse, coarse, blocks, 1, vectors, inverse.data())),
          std::move(r)};
}

}  // namespace

template <Scalar T>
std::optional<Tentative<T>> tentative_of_constants(const DistributedCsr<T>& graph) {
  const Aggregates aggregates = aggregate(graph);
  if (!is_worth_a_level(aggregates, graph.rows().total())) return std::nullopt;
  const Layout coarse = coarse_layout(*graph.context, aggregates.roots, 1);
  return Tentative<T>{grouped_matrix<T>(*graph.context, graph.rows(), coarse, aggregates.of_row, 1, 1, nullptr)};
}

template <Scalar T>
std::optional<Tentative<T>> tentative_of_vectors(const Level<T>& level, const DistributedCsr<T>& links) {
  const Context& context = *level.a.context;
  const Layout& rows = level.a.rows();
  const auto& [block_size, vectors, near_null, kinds] = level.errors;
  const DistributedCsr<T> nodes =
      grouped_matrix<T>(context, rows, rows, first_rows_of_nodes<T>(context, rows, block_size), 1, 1, nullptr);
  const Aggregates aggregates = aggregate(graph_of_nodes(level, nodes));
  if (!is_worth_a_level(aggregates, rows.total() / block_size)) return std::nullopt;

  const Buffer<Index> of_node = by_column(nodes, aggregates.of_row);
  const Buffer<Index> of_row = collectively(context.comm, [&] {
    return multigrid_kernels_for(nodes).aggregation->join_nodes(nodes.local.view(), of_node.data(), links.local.view());
  });
  const Layout coarse = coarse_layout(context, aggregates.roots, vectors);
  return orthonormalized(grouped_matrix(context, rows, coarse, of_row, vectors, vectors, near_null.data()), vectors);
}

DSPMV_INSTANTIATE(tentative_of_constants);
DSPMV_INSTANTIATE(tentative_of_vectors);

}  // namespace dspmv
