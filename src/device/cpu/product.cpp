// Gustavson's product, a row at a time. A tree of bits gives the columns in order without a sort, and a row that is
// wider than the tree goes window by window, so the workspace stays in cache whatever the number of columns.

#include "device/cpu/product.hpp"

#include <bit>
#include <limits>

namespace dspmv::cpu {
namespace {

using Word = std::uint64_t;
constexpr unsigned word_bits = 64;
constexpr Count widest_window = Count{word_bits} * word_bits * word_bits;

Count window_for(LocalIndex cols) {
  return std::min<Count>(cols, widest_window);
}

void for_each_bit(Word word, const auto& visit) {
  for (; word != 0; word &= word - 1) visit(static_cast<unsigned>(std::countr_zero(word)));
}

/// A set of small numbers in three levels of words. A bit says that the word below it is not zero.
class BitTree {
 public:
  explicit BitTree(View<Word> leaves) : leaves_(leaves.data) { std::fill_n(leaves.data, leaves.size, 0); }

  void insert(unsigned number) {
    const unsigned leaf = number / word_bits;
    if (leaves_[leaf] == 0) {
      branches_[leaf / word_bits] |= bit(leaf);
      root_ |= bit(leaf / word_bits);
    }
    leaves_[leaf] |= bit(number);
  }

  /// Calls visit(first number, bits) for each leaf that has any, in order, and empties the set.
  void drain(const auto& visit) {
    for_each_bit(std::exchange(root_, 0), [&](unsigned branch) {
      for_each_bit(std::exchange(branches_[branch], 0), [&](unsigned twig) {
        const unsigned leaf = branch * word_bits + twig;
        visit(leaf * word_bits, std::exchange(leaves_[leaf], 0));
      });
    });
  }

 private:
  static Word bit(unsigned number) { return Word{1} << (number % word_bits); }

  Word root_ = 0;
  std::array<Word, word_bits> branches_{};
  Word* leaves_;
};

template <Scalar T>
class WindowedProduct final : public CountedProduct<T> {
 public:
  WindowedProduct(Device& device, CsrView<T> a, const DeviceCsr<T>& b)
      : CountedProduct<T>(device, a.rows, b.cols),
        device_(device),
        a_(a),
        b_(b.view()),
        width_(window_for(b.cols)),
        leaves_(device, ceil_div(width_, word_bits)) {
    BitTree seen(leaves_.view());
    Count* starts = this->starts_to_write();
    Count entries = 0;
    Count products = 0;
    for (LocalIndex row = 0; row < a.rows; ++row) {
      starts[row] = entries;
      for_each_window(
          row,
          [&](unsigned offset, Count /*in_a*/, Count /*in_b*/) {
            seen.insert(offset);
            ++products;
          },
          [&](Count /*first*/) { seen.drain([&](unsigned /*base*/, Word bits) { entries += std::popcount(bits); }); });
    }
    starts[a.rows] = entries;
    this->set_totals(entries, products);
  }

 private:
  static constexpr Count none = std::numeric_limits<LocalIndex>::max();

  void fill(DeviceCsr<T>& c, SumOrder /*order*/) override {
    BitTree seen(leaves_.view());
    Buffer<T> window(device_, width_);
    T* sums = window.data();
    std::fill_n(sums, width_, 0);
    LocalIndex* columns = c.columns.data();
    T* values = c.values.data();
    const auto add = [&](unsigned offset, Count in_a, Count in_b) {
      seen.insert(offset);
      sums[offset] += a_.values[in_a] * b_.values[in_b];
    };
    const auto store = [&](Count first) {
      seen.drain([&](unsigned base, Word bits) {
        for_each_bit(bits, [&](unsigned bit) {
          *columns++ = static_cast<LocalIndex>(first + base + bit);
          *values++ = std::exchange(sums[base + bit], 0);
        });
      });
    };
    for (LocalIndex row = 0; row < a_.rows; ++row) for_each_window(row, add, store);
  }

  [[nodiscard]] Count lowest_column(LocalIndex row) const {
    Count lowest = none;
    for (Count k = a_.starts[row]; k < a_.starts[row + 1]; ++k) {
      const Count* starts = b_.starts + a_.columns[k];
      if (starts[0] < starts[1]) lowest = std::min<Count>(lowest, b_.columns[starts[0]]);
    }
    return lowest;
  }

  /// For each window in which a row has products: visit(offset in it, place in A, place in B) for each of them, and
  /// then finish(its first column).
  void for_each_window(LocalIndex row, const auto& visit, const auto& finish) const {
    const LocalIndex* columns = b_.columns;
    for (Count first = lowest_column(row); first != none;) {
      const Count last = first + width_ - 1;
      Count next = none;
      for (Count k = a_.starts[row]; k < a_.starts[row + 1]; ++k) {
        const LocalIndex* begin = columns + b_.starts[a_.columns[k]];
        const LocalIndex* end = columns + b_.starts[a_.columns[k] + 1];
        if (begin == end) continue;
        if (*begin < first) begin = std::lower_bound(begin, end, first);
        for (; begin != end && *begin <= last; ++begin)
          visit(static_cast<unsigned>(*begin - first), k, begin - columns);
        if (begin != end) next = std::min<Count>(next, *begin);
      }
      finish(first);
      first = next;
    }
  }

  Device& device_;
  CsrView<T> a_;
  CsrView<T> b_;
  Count width_;
  Buffer<Word> leaves_;
};

}  // namespace

template <Scalar T>
Workspace product_workspace(LocalIndex cols) {
  return {.fixed = window_for(cols) * size_of<T> + ceil_div(window_for(cols), word_bits) * size_of<Word>};
}

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Device& device, CsrView<T> a, const DeviceCsr<T>& b) {
  return std::make_unique<WindowedProduct<T>>(device, a, b);
}

template Workspace product_workspace<float>(LocalIndex);
template Workspace product_workspace<double>(LocalIndex);
template std::unique_ptr<CountedProduct<float>> count_product(Device&, CsrView<float>, const DeviceCsr<float>&);
template std::unique_ptr<CountedProduct<double>> count_product(Device&, CsrView<double>, const DeviceCsr<double>&);

}  // namespace dspmv::cpu
