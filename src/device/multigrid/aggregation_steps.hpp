#pragma once

// The AggregationKernels, written once for all back ends.

#include "device/executor.hpp"
#include "device/multigrid/kernels.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class AggregationSteps final : public AggregationKernels<T> {
 public:
  explicit AggregationSteps(Executor executor) : executor_(executor) {}

  Buffer<int> places_in_nodes(Range rows, int block_size) override {
    Buffer<int> places(device(), rows.size());
    int* place = places.data();
    executor_.each_apart(rows.size(), DSPMV_STEP((rows, block_size, place), (Count i),
                                                 { place[i] = static_cast<int>((rows.begin + i) % block_size); }));
    return places;
  }

  Buffer<Index> first_rows_of_nodes(Range rows, int block_size) override {
    Buffer<Index> firsts(device(), rows.size());
    Index* first = firsts.data();
    executor_.each_apart(rows.size(), DSPMV_STEP((rows, block_size, first), (Count i),
                                                 { first[i] = (rows.begin + i) / block_size * block_size; }));
    return firsts;
  }

  Buffer<Mark> first_marks(SquareRows<T> graph, Index first_row) override {
    Buffer<Mark> marks(device(), graph.csr.rows);
    Mark* mark = marks.data();
    const auto draw = DSPMV_STEP((graph, first_row, mark), (Count row), {
      const auto priority = static_cast<std::uint32_t>(splitmix(seed_for_key(0, first_row + row)) >> 33U);
      mark[row] = row_length(graph.csr, row) > 1 ? priority + 1 : 0;
    });
    executor_.each_apart(marks.size(), draw);
    return marks;
  }

  void spread_marks(SquareRows<T> graph, const Mark* marks, Mark* nearby, bool is_first) override {
    const auto spread = DSPMV_STEP((graph, marks, nearby, is_first), (Count row), {
      if (is_first || is_undecided(nearby[row])) nearby[row] = largest_mark(graph, marks, row);
    });
    executor_.each_apart(graph.csr.rows, spread);
  }

  void decide_marks(SquareRows<T> graph, const Mark* nearby, Mark* marks) override {
    const auto decide = DSPMV_STEP((graph, nearby, marks), (Count row), {
      if (!is_undecided(marks[row])) return;
      const std::uint32_t largest = largest_mark(graph, nearby, row);
      if (largest == marks[row]) marks[row] = root_mark;
      if (largest == root_mark) marks[row] = 0;
    });
    executor_.each_apart(graph.csr.rows, decide);
  }

  bool has_undecided(View<const Mark> marks) override {
    return executor_.find_first(marks.size, DSPMV_STEP((marks), (Count i), { return is_undecided(marks.data[i]); }))
        .has_value();
  }

  Buffer<Index> count_roots(View<const Mark> marks) override {
    Buffer<Index> counts(device(), marks.size + 1);
    Index* count = counts.data();
    const auto note_root =
        DSPMV_STEP((marks, count), (Count i), { count[i] = i < marks.size && marks.data[i] == root_mark ? 1 : 0; });
    executor_.each_apart(counts.size(), note_root);
    executor_.scan(counts.view());
    return counts;
  }

  Buffer<Index> number_roots(View<const Index> counts, Index first) override {
    Buffer<Index> numbers(device(), counts.size - 1);
    Index* number = numbers.data();
    const auto number_root = DSPMV_STEP((counts, first, number), (Count i), {
      number[i] = counts.data[i + 1] > counts.data[i] ? first + counts.data[i] : -1;
    });
    executor_.each_apart(numbers.size(), number_root);
    return numbers;
  }

  Buffer<Index> join_neighbours(SquareRows<T> graph, const Index* aggregates, Index first_row) override {
    Buffer<Index> joined(device(), graph.csr.rows);
    Index* to = joined.data();
    const auto join = DSPMV_STEP((graph, aggregates, first_row, to), (Count row), {
      const Index own = aggregates[graph.first_own + row];
      to[row] = own >= 0 ? own : nearest_aggregate(graph, aggregates, row, first_row + row);
    });
    executor_.each_apart(joined.size(), join);
    return joined;
  }

  Buffer<Index> join_nodes(CsrView<T> nodes, const Index* aggregates, CsrView<T> links) override {
    Buffer<Index> joined(device(), nodes.rows);
    Index* to = joined.data();
    const auto join = DSPMV_STEP((nodes, aggregates, links, to), (Count row),
                                 { to[row] = row_length(links, row) > 1 ? aggregates[nodes.columns[row]] : -1; });
    executor_.each_apart(joined.size(), join);
    return joined;
  }

  Buffer<int> inherit_kinds(CsrView<T> restriction, const int* kinds) override {
    Buffer<int> inherited(device(), restriction.rows);
    int* to = inherited.data();
    const auto inherit = DSPMV_STEP((restriction, kinds, to), (Count row), {
      const LocalIndex column = column_in_row(restriction, row, 0);
      to[row] = column == no_column ? 0 : kinds[column];
    });
    executor_.each_apart(inherited.size(), inherit);
    return inherited;
  }

 private:
  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
