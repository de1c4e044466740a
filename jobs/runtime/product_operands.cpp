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
  if (operand.orientation == Orientation::plain) return operand.name;
  return (operand.orientation == Orientation::adjoint ? "the adjoint of " : "the transpose of ") + operand.name;
}

/// Collective. One of the `earlier` operands may be the same matrix, whose field is then known.
Operand open_operand(const Run& run, const std::string& name, Orientation orientation, const Formula& earlier) {
  const auto same = std::ranges::find(earlier, name, &Operand::name);
  const auto [source, field] =
      open_factor(run, name, orientation, same == earlier.end() ? std::nullopt : std::optional(same->field));
  return {name, orientation, field, orientation == Orientation::plain ? source->shape() : source->shape().transposed(),
          static_cast<Count>(std::min(source->description().entries, 0x1p62))};
}

/// Collective. Reads matrices as they are asked for, and keeps them.
template <Scalar T>
class OperandCache {
 public:
  using Rows = DistributedRows<Wide<T>>;

  explicit OperandCache(const Run& run) : run_(run) {}

  const Rows& get(const std::string& name, Orientation orientation) {
    const Rows& stored = keep(name, Orientation::plain, [&] {
      run_.clock.enter(Phase::read);
      return load_on_hosts<T>(run_, *run_.open(run_.comm(), name));
    });
    return keep(name, orientation, [&] {
      const Balance balance = run_.options.balance();
      return orientation == Orientation::adjoint ? adjoint(run_.comm(), stored, balance)
                                                 : transpose(run_.comm(), stored, balance);
    });
  }

 private:
  const Rows& keep(const std::string& name, Orientation orientation, const auto& make) {
    const std::pair key(name, orientation);
    if (!matrices_.contains(key)) matrices_.emplace(key, make());
    return matrices_.at(key);
  }

  const Run& run_;
  std::map<std::pair<std::string, Orientation>, Rows> matrices_;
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
    factors.push_back(oriented_csr(a, operand.orientation));
    operand.entries = run.comm().sum(a.local.entries());
  }
  stored.clear();
  if (run.options.balance() == Balance::entries && run.comm().size() > 1) {
    const Partition owners = balance_products<T>(factors, run.context().device->room());
    factors.front() = with_rows_under(owners, std::move(factors.front()));
  }
  run.clock.enter(Phase::upload);
  return {std::move(factors), settings};
}

}  // namespace

Option deterministic_option(ProductOptions& options) {
  return flag_option("--deterministic", options.deterministic,
                     "Adds up the terms of each entry in a fixed order, even in the longest rows, so that a rerun "
                     "gives the same bits.");
}

Field field_of(const Formula& formula) {
  return std::ranges::max(formula, {}, &Operand::field).field;
}

Formula open_formula(const Run& run, const ProductOptions& options, const std::string& a, const std::string& b) {
  Formula formula{open_operand(run, a, run.orientation(), {})};
  const bool is_same = b == a && !run.is_transposed();
  formula.push_back(is_same ? formula.front() : open_operand(run, b, Orientation::plain, formula));
  if (options.galerkin) {
    const bool is_real = formula.back().field == Field::real;
    formula.insert(formula.begin(),
                   open_operand(run, b, is_real ? Orientation::transposed : Orientation::adjoint, formula));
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
  std::vector<const DistributedRows<Wide<T>>*> factors;
  for (Operand& operand : formula) {
    factors.push_back(&cache.get(operand.name, operand.orientation));
    operand.entries = run.comm().sum(factors.back()->local.entries());
  }
  Balance balance = run.options.balance();
  // Only the first factor's rows move, so each entry of the result adds the same terms in the same order.
  std::optional<Layout>& order = formula.front().order = graph_order(run, *factors.front());
  std::optional<DistributedRows<Wide<T>>> moved;
  if (order) {
    moved = with_rows_in(*order, collectively(run.comm(), [&] { return *factors.front(); }));
    factors.front() = &*moved;
    balance = Balance::rows;
  }
  return upload_factors<T>(run.context(), factors, balance, settings.within(options.memory), run.clock);
}

DSPMV_INSTANTIATE(load_product);

}  // namespace dspmv
