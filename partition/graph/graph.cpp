#include "partition/graph/graph.hpp"

#include <array>
#include <cstdarg>
#include <cstdio>
#include <limits>
#include <numeric>

#include <ptscotch.h>

#include "core/numbering.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

/// This rank's vertices, as PT-Scotch takes them: symmetric, and without loops.
struct Graph {
  std::vector<SCOTCH_Num> starts{0};
  std::vector<SCOTCH_Num> neighbours;
  std::vector<SCOTCH_Num> weights;
};

template <WideScalar V>
Graph graph_of(const GlobalCsr<V>& rows, const GlobalCsr<V>& transposed, Index first) {
  const auto columns_of = [](const GlobalCsr<V>& a, Index row) {
    return std::span(a.columns).subspan(a.starts[row], a.starts[row + 1] - a.starts[row]);
  };
  Graph graph;
  // PT-Scotch takes a null array for one that is left out, which all ranks must do alike.
  graph.weights.reserve(rows.rows() + 1);
  reserve_large(graph.neighbours, rows.entries() + 1);
  std::vector<Index> both;
  for (Index row = 0; row < rows.rows(); ++row) {
    both.clear();
    std::ranges::set_union(columns_of(rows, row), columns_of(transposed, row), std::back_inserter(both));
    std::erase(both, first + row);
    graph.neighbours.insert(graph.neighbours.end(), both.begin(), both.end());
    graph.starts.push_back(static_cast<SCOTCH_Num>(graph.neighbours.size()));
    graph.weights.push_back(std::max<SCOTCH_Num>(1, static_cast<SCOTCH_Num>(columns_of(rows, row).size())));
  }
  return graph;
}

void check(int status) {
  if (status != 0) throw failure("PT-Scotch could not partition the graph");
}

/// One of PT-Scotch's structures.
template <typename Structure, auto exit>
struct Scoped : Structure {
  explicit Scoped(const auto& initialize) : Structure() { check(initialize(this)); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { exit(this); }
};

/// Multilevel recursive bisection, in PT-Scotch's notation. Its own strategies copy to every rank the band around a
/// cut, to refine it serially. Where a graph has no small cut that is all of it, so here only a small band is copied.
std::string strategy_text() {
  const std::string exchange = "f{move=80,pass=4,bal=0.02}";
  const auto multilevel = [](int coarsest, const std::string& refine, const std::string& at_the_bottom) {
    return fmt::format("m{{vert={0},asc=b{{bnd=(d{{pass=40}}|){1},org={1}}},{2}}}", coarsest, refine, at_the_bottom);
  };
  const std::string serial = multilevel(80, exchange, "low=h{pass=10}" + exchange);
  const std::string parallel = multilevel(10'000, "(/(edge<200000)?q{strat=" + exchange + "};)x{bal=0.02}",
                                          fmt::format("low=q{{strat={0}}},seq=q{{strat={0}}}", serial));
  return fmt::format("r{{bal=0.02,sep={},seq=r{{bal=0.02,sep={}}}}}", parallel, serial);
}

/// Collective. The rank for each vertex. A rank that fails here cannot tell the others, so its error ends the job.
std::vector<SCOTCH_Num> scotch_parts(const Comm& comm, Graph graph) {
  // With more threads, or its shared random numbers, each run would give another partition.
  Scoped<SCOTCH_Context, SCOTCH_contextExit> context(SCOTCH_contextInit);
  check(SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1));
  check(SCOTCH_contextRandomClone(&context));
  SCOTCH_contextRandomSeed(&context, 1);
  check(SCOTCH_contextThreadSpawn(&context, 1, nullptr));

  using Dgraph = Scoped<SCOTCH_Dgraph, SCOTCH_dgraphExit>;
  const auto on_ranks = [&](SCOTCH_Dgraph* dgraph) { return SCOTCH_dgraphInit(dgraph, comm.handle()); };
  const auto vertices = static_cast<SCOTCH_Num>(graph.weights.size());
  const auto edges = static_cast<SCOTCH_Num>(graph.neighbours.size());
  Dgraph plain(on_ranks);
  check(SCOTCH_dgraphBuild(&plain, 0, vertices, vertices, graph.starts.data(), nullptr, graph.weights.data(), nullptr,
                           edges, edges, graph.neighbours.data(), nullptr, nullptr));
  Dgraph in_context(on_ranks);
  check(SCOTCH_contextBindDgraph(&context, &plain, &in_context));

  Scoped<SCOTCH_Strat, SCOTCH_stratExit> strategy(SCOTCH_stratInit);
  check(SCOTCH_stratDgraphMap(&strategy, strategy_text().c_str()));
  std::vector<SCOTCH_Num> parts(vertices + 1);
  check(SCOTCH_dgraphPart(&in_context, comm.size(), &strategy, parts.data()));
  parts.pop_back();
  return parts;
}

/// Collective. For each of this rank's rows under `stored`, its number in the layout.
std::vector<Index> new_numbers(const Layout& layout, const Partition& stored) {
  std::vector<Index> numbers = collectively(layout.comm(), [&] { return std::vector<Index>(layout.local_size()); });
  std::iota(numbers.begin(), numbers.end(), layout.owned().begin);
  return layout.to_file_order(numbers, stored);
}

}  // namespace

template <WideScalar V>
Layout cut_graph(const Comm& comm, const DistributedRows<V>& a) {
  const Index total = a.partition.total();
  if (comm.size() == 1 || total <= comm.size()) return {comm, a.partition};
  if (const Count entries = comm.sum(a.local.entries()); 2 * entries + total > std::numeric_limits<SCOTCH_Num>::max()) {
    throw SharedError(bad_input("--partition graph: {} are too many for a PT-Scotch with 32-bit numbers; build with 64",
                                count_entries(entries)));
  }
  const Index first = a.partition.range(comm.rank()).begin;
  Graph graph = [&] {
    const DistributedRows<V> transposed = transpose_under(comm, a, a.partition);
    return collectively(comm, [&] { return graph_of(a.local, transposed.local, first); });
  }();
  if (comm.sum(std::ssize(graph.neighbours)) == 0) return {comm, a.partition};
  const std::vector<SCOTCH_Num> parts = scotch_parts(comm, std::move(graph));

  std::vector<Count> counts(comm.size());
  for (const SCOTCH_Num part : parts) ++counts[part];
  std::vector<Count> next = starts_of(counts);
  std::vector<Index> rows = collectively(comm, [&] { return std::vector<Index>(parts.size()); });
  for (Index row = 0; row < std::ssize(parts); ++row) rows[next[parts[row]]++] = first + row;
  return Layout::reordered(comm, comm.exchange<Index>(rows, counts).items);
}

template <WideScalar V>
DistributedRows<V> with_rows_in(const Layout& layout, DistributedRows<V> a) {
  return send_rows(layout.comm(), std::move(a.local), new_numbers(layout, a.partition), layout.partition());
}

template <WideScalar V>
DistributedRows<V> with_rows_and_columns_in(const Layout& layout, DistributedRows<V> a) {
  const Comm& comm = layout.comm();
  const Numbering used = collectively(comm, [&] { return Numbering(a.local.columns); });
  const std::vector<Index> numbers = look_up(comm, a.partition, new_numbers(layout, a.partition), used.members());
  for (Index& column : a.local.columns) column = numbers[used.number_of(column)];
  return with_rows_in(layout, std::move(a));
}

std::string scotch_version() {
  return fmt::format("{}.{}.{}", SCOTCH_VERSION, SCOTCH_RELEASE, SCOTCH_PATCHLEVEL);
}

DSPMV_INSTANTIATE_WIDE(cut_graph);
DSPMV_INSTANTIATE_WIDE(with_rows_in);
DSPMV_INSTANTIATE_WIDE(with_rows_and_columns_in);

}  // namespace dspmv

// PT-Scotch lets its user supply these two. It goes on after some errors, and then crashes, so the first ends the job.
// NOLINTBEGIN(readability-identifier-naming, modernize-avoid-variadic-functions)
extern "C" void SCOTCH_errorPrint(const char* const format, ...) {
  std::array<char, 256> text{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  throw dspmv::failure("PT-Scotch failed after a peak of {} of host memory: {}; use more nodes, or --partition nnz",
                       dspmv::byte_size(static_cast<double>(dspmv::host_peak_bytes())), text.data());
}

extern "C" void SCOTCH_errorPrintW(const char* const /*format*/, ...) {}
// NOLINTEND(readability-identifier-naming, modernize-avoid-variadic-functions)
