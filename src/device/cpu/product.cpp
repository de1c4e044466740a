// Gustavson's product, a row at a time, and each row window by window, so that the workspace stays in cache whatever
// the number of columns.

#include "device/cpu/product.hpp"

#include "core/long_sums.hpp"
#include "device/cpu/flat_row.hpp"
#include "device/cpu/repeats.hpp"

namespace dspmv::cpu {
namespace {

Count window_for(LocalIndex cols) {
  return std::min<Count>(cols, dense_width);
}

Count sorted_for(Count width) {
  return width < dense_width ? 0 : most_sorted;
}

template <Scalar T>
class WindowedProduct final : public CountedProduct<T> {
 public:
  WindowedProduct(Device& device, CsrView<T> a, const DeviceCsr<T>& b)
      : CountedProduct<T>(device, a.rows, b.cols),
        device_(device),
        width_(window_for(b.cols)),
        repeats_(device, a.rows) {
    Visits visits(device, width_);
    SortedTerms<T> sorted(device, sorted_for(width_));
    const CsrView<T> right = b.view();
    RepeatFinder<T> finder(a, right);
    FlatRow<T> flat(a, right, b.cols);
    bool* repeats = repeats_.data();
    Count* starts = this->starts_to_write();
    starts[0] = 0;
    Count all_products = 0;
    Count products = 0;
    Count length = 0;
    for (LocalIndex row = 0; row < a.rows; ++row) {
      repeats[row] = finder.repeats(row);
      if (!repeats[row] && flat.template take<false>(row)) {
        products = flat.products();
        length = flat.count_columns(visits.next_round());
      } else if (!repeats[row]) {
        RowWalk<T> walk(a, right, row);
        products = walk.products();
        length = count_columns(walk, visits, sorted);
      }
      starts[row + 1] = starts[row] + length;
      all_products += products;
    }
    this->set_totals(starts[a.rows], all_products);
  }

 private:
  static Count count_columns(RowWalk<T>& walk, Visits& visits, SortedTerms<T>& sorted) {
    Count columns = 0;
    while (walk.has_window()) {
      if (walk.window_is_dense()) {
        const Visits::Round round = visits.next_round();
        walk.take_window(
            [&](T /*factor*/, Count /*place*/, unsigned offset) { columns += round.is_first(offset) ? 1 : 0; });
      } else {
        walk.take_window([&](T /*factor*/, Count /*place*/, unsigned offset) { sorted.add(offset, 0); });
        sorted.drain([&](unsigned /*offset*/, T /*sum*/) { ++columns; });
      }
    }
    return columns;
  }

  /// What filling works in.
  struct Filling {
    CsrView<T> a;
    CsrView<T> b;
    DeviceCsr<T>& c;
    BitTree seen;
    SortedTerms<T> sorted;
    Visits visits;
    FlatRow<T> flat{a, b, c.cols};
  };

  void fill(CsrView<T> a, CsrView<T> b, DeviceCsr<T>& c, SumOrder /*order*/) override {
    Buffer<Word> leaves(device_, ceil_div(width_, word_bits));
    Filling filling{a, b, c, BitTree(leaves.view()), {device_, sorted_for(width_)}, {device_, width_}};
    fill_rows<T>(filling, false);
    if constexpr (is_single_precision<T>) fill_rows<Accumulator<T>>(filling, true);
  }

  /// Those that need wide sums, or the others.
  template <Scalar Sum>
  void fill_rows(Filling& filling, bool are_wide) {
    Buffer<Sum> window;
    for (LocalIndex row = 0; row < filling.a.rows; ++row) {
      if (needs_wide_sums<T>(row_length(filling.a, row)) != are_wide) continue;
      if (window.empty()) {
        window = Buffer<Sum>(device_, width_);
        std::fill_n(window.data(), width_, 0);
      }
      fill_row(filling, row, window.data());
    }
  }

  /// `sums` are zeros, before and after.
  template <Scalar Sum>
  void fill_row(Filling& filling, LocalIndex row, Sum* sums) const {
    const T* b_values = filling.b.values;
    const auto add = [=](T factor, Count place, unsigned offset) { sums[offset] += factor * b_values[place]; };
    LocalIndex* columns = filling.c.columns.data() + filling.c.starts.data()[row];
    T* values = filling.c.values.data() + filling.c.starts.data()[row];
    if (FlatRow<T>& flat = filling.flat; !repeats_.data()[row] && flat.template take<true>(row)) {
      flat.add_up(filling.visits.next_round(), sums, filling.seen, {columns, values});
      return;
    }
    for (RowWalk<T> walk(filling.a, filling.b, row); walk.has_window();) {
      const auto store = [&, first = walk.first_column()](unsigned offset, T sum) {
        *columns++ = static_cast<LocalIndex>(first + offset);
        *values++ = sum;
      };
      const auto store_dense = [&](unsigned offset) { store(offset, static_cast<T>(std::exchange(sums[offset], 0))); };
      if (walk.is_narrow() && repeats_.data()[row]) {  // then the row before is as long in A, and has been filled
        walk.take_window(add);
        const std::span<const LocalIndex> known(columns - row_length(filling.c.view(), row), columns);
        for (const LocalIndex column : known) store_dense(column - known.front());
      } else if (walk.window_is_dense()) {
        walk.take_window([&](T factor, Count place, unsigned offset) {
          add(factor, place, offset);
          filling.seen.insert(offset);
        });
        filling.seen.drain(store_dense);
      } else {
        walk.take_window(
            [&](T factor, Count place, unsigned offset) { filling.sorted.add(offset, factor * b_values[place]); });
        filling.sorted.template drain<Sum>(store);
      }
    }
  }

  Device& device_;
  Count width_;
  Buffer<bool> repeats_;
};

}  // namespace

template <Scalar T>
Workspace product_workspace(LocalIndex cols) {
  // Filling takes more than counting.
  const Count width = window_for(cols);
  return {
      .fixed = width * (size_of<Accumulator<T>> + size_of<Visits::Stamp>)+ceil_div(width, word_bits) * size_of<Word> +
               sorted_for(width) * SortedTerms<T>::bytes_per_term,
      .per_row = size_of<bool>};
}

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Device& device, CsrView<T> a, const DeviceCsr<T>& b) {
  return std::make_unique<WindowedProduct<T>>(device, a, b);
}

DSPMV_INSTANTIATE(product_workspace);
DSPMV_INSTANTIATE(count_product);

}  // namespace dspmv::cpu
