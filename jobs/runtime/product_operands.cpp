#include "jobs/runtime/product_operands.hpp"

#include <map>

#include "dist/matrix/move_rows.hpp"
#include "dist/spgemm/balance.hpp"
#include "dist/spgemm/upload_factors.hpp"
#include "jobs/runtime/inputs.hpp"
#include "partition/graph/graph.hpp"

namespace dspmv {
namespace {

std::string title_of(const Operand& operand) {
  return operand.orientation == Orientation::plain ? operand.name : "the transpose of " + operand.name;
}

/// Collective. Reads matrices as they are asked for, and keeps them.
template <Scalar T>
class OperandCache {
 public:
  explicit OperandCache(const Run& run) : run_(run) {}

  const DistributedRows& get(const std::string& name, Orientation orientation) {
    const DistributedRows& stored = keep(name, Orientation::plain, [&] {
      run_.clock.enter(Phase::read);
      return load_on_hosts<T>(run_, *run_.open(run_.comm(), name));
    });
    return keep(name, orientation, [&] { return transpose(run_.comm(), stored, run_.options.balance()); });
  }

 private:
  const DistributedRows& keep(const std::string& name, Orientation orientation, const auto& make) {
    const std::pair key(name, orientation);
    if (!matrices_.contains(key)) matrices_.emplace(key, make());
    return matrices_.at(key);
  }

  const Run& run_;
  std::map<std::pair<std::string, Orientation>, DistributedRows> matrices_;
};

/// Collective. No host holds an operand whose rows lie in order.
template <Scalar T>
FetchedFactors<T> stream_factors(const Run& run, Formula& formula, ProductSettings settings) {
  std::map<std::string, DistributedCsr<T>> stored;
  std::vector<DistributedCsr<T>> factors;
  for (Operand& operand : formula) {
    if (!stored.contains(operand.name)) {
      run.clock.enter(Phase::read);
      stored.emplace(operand.name, load_on_devices<T>(run, *run.open(run.comm(), operand.name), Lifetime::consumed));
    }
    const DistributedCsr<T>& a = stored.at(operand.name);
    factors.push_back(operand.orientation == Orientation::plain ? a.share() : transposed_csr(a));
    operand.entries = run.comm().sum(a.local.entries());
  }
  stored.clear();
  if (run.options.balance() == Balance::entries && run.comm().size() > 1) {
    const Partition owners = balance_products<T>(factors, run.context().device->room());
    factors.front() = with_rows_under(owners, std::move(factors.front()));
  }
  run.clock.enter(Phase::upload);
  return {factors, settings};
}

}  // namespace

Option deterministic_option(ProductOptions& options) {
  return flag_option(
      "--deterministic", options.deterministic,
      "Adds up the terms of each entry in a fixed order, even in the longest rows, so that a rerun gives "
      "the same bits.");
}

Formula open_formula(const Run& run, const ProductOptions& options, const std::string& a, const std::string& b) {
  run.clock.enter(Phase::read);
  Formula formula{{a, run.orientation()}, {b}};
  if (options.galerkin) formula.insert(formula.begin(), {b, Orientation::transposed});
  for (Operand& operand : formula) {
    const std::unique_ptr<MatrixSource> source = run.open(run.comm(), operand.name);
    require_room_for_rows(run, *source, operand.orientation);
    operand.entries = static_cast<Count>(std::min(source->description().entries, 0x1p62));
    operand.shape = operand.orientation == Orientation::plain ? source->shape() : source->shape().transposed();
  }
  collectively(run.comm(), [&] {
    for (std::size_t i = formula.size() - 1; i > 0; --i) {
      require_conforming(formula[i - 1].shape, title_of(formula[i - 1]), formula[i].shape, title_of(formula[i]));
    }
  });
  require_square_for_graph(run, title_of(formula.front()), formula.front().shape);
  return formula;
}

template <Scalar T>
FetchedFactors<T> load_product(const Run& run, const ProductOptions& options, Formula& formula) {
  const ProductSettings settings{options.deterministic ? SumOrder::fixed : SumOrder::fastest};
  // Sorting, transposing or moving rows on a device would take more than a cap may allow.
  const bool cuts_graph = run.comm().size() > 1 && run.options.partition == Partitioning::graph;
  if (!cuts_graph && !options.memory) return stream_factors<T>(run, formula, settings);

  OperandCache<T> cache(run);
  std::vector<const DistributedRows*> factors;
  for (Operand& operand : formula) {
    factors.push_back(&cache.get(operand.name, operand.orientation));
    operand.entries = run.comm().sum(factors.back()->local.entries());
  }
  Balance balance = run.options.balance();
  // Only the first factor's rows move, so each entry of the result adds the same terms in the same order.
  std::optional<Layout>& order = formula.front().order = graph_order(run, *factors.front());
  std::optional<DistributedRows> moved;
  if (order) {
    moved = with_rows_in(*order, collectively(run.comm(), [&] { return *factors.front(); }));
    factors.front() = &*moved;
    balance = Balance::rows;
  }
  return upload_factors<T>(run.context(), factors, balance, settings.within(options.memory), run.clock);
}

DSPMV_INSTANTIATE(load_product);

}  // namespace dspmv
