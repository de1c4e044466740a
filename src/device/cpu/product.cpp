// Gustavson's product, a row at a time. A tree of bits gives the columns in order without a sort, and a row that is
// wider than the tree goes window by window, so the workspace stays in cache whatever the number of columns.

#include "device/cpu/product.hpp"

#include <bit>
#include <limits>
#include <span>

namespace dspmv::cpu {
namespace {

using Word = std::uint64_t;
constexpr unsigned word_bits = 64;
constexpr LocalIndex widest_window = word_bits * word_bits * word_bits;

Count window_for(LocalIndex cols) {
  return std::min<Count>(cols, widest_window);
}

/// There must be one. Unlike std::upper_bound it has no branch to mispredict, which counts in short, scattered rows.
Count first_above(const LocalIndex* columns, Range places, LocalIndex column) {
  for (Count size = places.size(); size > 1; size -= size / 2) {
    places.begin += columns[places.begin + size / 2 - 1] <= column ? size / 2 : 0;
  }
  return places.begin;
}

/// Calls use(place, its column less `first`) for each place. Columns are loaded four at a time, since the stores of
/// `use` depend on them and would hold up the next load.
void for_each_offset(const LocalIndex* columns, Range places, LocalIndex first, const auto& use) {
  Count place = places.begin;
  for (; place + 4 <= places.end; place += 4) {
    const unsigned offset0 = columns[place] - first;
    const unsigned offset1 = columns[place + 1] - first;
    const unsigned offset2 = columns[place + 2] - first;
    const unsigned offset3 = columns[place + 3] - first;
    use(place, offset0);
    use(place + 1, offset1);
    use(place + 2, offset2);
    use(place + 3, offset3);
  }
  for (; place < places.end; ++place) use(place, columns[place] - first);
}

/// A set of offsets in a window, as bits. A bit in the two levels above says that the word below it is not zero, so
/// listing them in order takes no sort, and a time that follows their number and not the window.
class BitTree {
 public:
  explicit BitTree(View<Word> leaves) : leaves_(leaves.data) { std::fill_n(leaves.data, leaves.size, 0); }

  void insert(unsigned offset) {
    const unsigned leaf = offset / word_bits;
    if ((leaves_[leaf] >> (offset % word_bits) & 1U) != 0) return;
    leaves_[leaf] |= bit(offset);
    branches_[leaf / word_bits] |= bit(leaf);
    root_ |= bit(leaf / word_bits);
  }

  /// Calls visit(offset) in ascending order, and empties the set.
  void drain(const auto& visit) {
    for_each_bit(std::exchange(root_, 0), 0, [&](unsigned branch) {
      for_each_bit(std::exchange(branches_[branch], 0), branch,
                   [&](unsigned leaf) { for_each_bit(std::exchange(leaves_[leaf], 0), leaf, visit); });
    });
  }

 private:
  static Word bit(unsigned number) { return Word{1} << (number % word_bits); }

  static void for_each_bit(Word word, unsigned place, const auto& visit) {
    for (; word != 0; word &= word - 1) visit(place * word_bits + std::countr_zero(word));
  }

  Word root_ = 0;
  std::array<Word, word_bits> branches_{};
  Word* leaves_;
};

/// Tells the first visit to an offset from later ones, without a branch, and forgets all visits at once.
class Visits {
 public:
  using Stamp = std::uint16_t;

  /// A copy can live in registers.
  struct Round {
    Stamp* stamps;
    Stamp now;

    [[nodiscard]] bool is_first(unsigned offset) const { return std::exchange(stamps[offset], now) != now; }
  };

  Visits(Device& device, Count width) : stamps_(device, width) {}

  Round next_round() {
    if (now_ == std::numeric_limits<Stamp>::max()) {
      std::fill_n(stamps_.data(), stamps_.size(), 0);
      now_ = 0;
    }
    return {stamps_.data(), ++now_};
  }

 private:
  Buffer<Stamp> stamps_;
  Stamp now_ = std::numeric_limits<Stamp>::max();
};

/// The rows of B that a row of A refers to, window by window.
template <Scalar T>
class RowWalk {
 public:
  /// Looking for the first column also starts the loads of all those rows at once.
  RowWalk(CsrView<T> a, CsrView<T> b, LocalIndex row) : a_(a), b_(b), entries_{a.starts[row], a.starts[row + 1]} {
    for (Count k = entries_.begin; k < entries_.end; ++k) {
      const Range places = places_of(k);
      if (places.size() == 0) continue;
      first_ = std::min(first_, b.columns[places.begin]);
      highest_ = std::max(highest_, b.columns[places.end - 1]);
      __builtin_prefetch(b.values + places.begin);
      __builtin_prefetch(b.values + places.end - 1);
    }
    is_narrow_ = highest_ - first_ < widest_window;
  }

  [[nodiscard]] bool is_narrow() const { return is_narrow_; }
  [[nodiscard]] bool has_window() const { return first_ != none; }
  [[nodiscard]] LocalIndex first_column() const { return first_; }

  /// Calls use(value of A, place in B, offset in the window) for each product in the window, and moves to the next
  /// that has any. Returns how many there were.
  Count take_window(const auto& use) {
    const LocalIndex first = std::exchange(first_, none);
    Count products = 0;
    for (Count k = entries_.begin; k < entries_.end; ++k) {
      const Range places = is_narrow_ ? places_of(k) : clipped(places_of(k), first);
      for_each_offset(b_.columns, places, first,
                      [&, factor = a_.values[k]](Count place, unsigned offset) { use(factor, place, offset); });
      products += places.size();
    }
    return products;
  }

 private:
  static constexpr LocalIndex none = std::numeric_limits<LocalIndex>::max();

  [[nodiscard]] Range places_of(Count k) const { return {b_.starts[a_.columns[k]], b_.starts[a_.columns[k] + 1]}; }

  /// Notes where the next window must begin.
  Range clipped(Range places, LocalIndex first) {
    const LocalIndex* columns = b_.columns;
    if (places.size() == 0 || columns[places.end - 1] < first) return {};
    if (columns[places.begin] < first) places.begin = first_above(columns, places, first - 1);
    if (columns[places.end - 1] - first >= widest_window) {
      places.end = first_above(columns, places, first + (widest_window - 1));
      first_ = std::min(first_, columns[places.end]);
    }
    return places;
  }

  CsrView<T> a_;
  CsrView<T> b_;
  Range entries_;
  LocalIndex first_ = none;
  LocalIndex highest_ = 0;
  bool is_narrow_;
};

template <Scalar T>
class WindowedProduct final : public CountedProduct<T> {
 public:
  WindowedProduct(Device& device, CsrView<T> a, const DeviceCsr<T>& b)
      : CountedProduct<T>(device, a.rows, b.cols), device_(device), a_(a), b_(b.view()), width_(window_for(b.cols)) {
    Visits visits(device, width_);
    Count* starts = this->starts_to_write();
    starts[0] = 0;
    Count all_products = 0;
    Count products = 0;
    Count length = 0;
    for (LocalIndex row = 0; row < a.rows; ++row) {
      if (!repeats_pattern(row)) {
        products = length = 0;
        for (RowWalk<T> walk(a, b_, row); walk.has_window();) {
          products +=
              walk.take_window([&length, round = visits.next_round()](T /*factor*/, Count /*place*/, unsigned offset) {
                length += round.is_first(offset);
              });
        }
      }
      starts[row + 1] = starts[row] + length;
      all_products += products;
    }
    this->set_totals(starts[a.rows], all_products);
  }

 private:
  /// As the rows of a block do. The row of C then has the pattern of the one before it too.
  [[nodiscard]] bool repeats_pattern(LocalIndex row) const {
    if (row == 0 || a_.length(row) != a_.length(row - 1)) return false;
    const LocalIndex* columns = a_.columns + a_.starts[row];
    return std::equal(columns - a_.length(row), columns, columns, [](LocalIndex x, LocalIndex y) { return x == y; });
  }

  void fill(DeviceCsr<T>& c, SumOrder /*order*/) override {
    Buffer<Word> leaves(device_, ceil_div(width_, word_bits));
    BitTree seen(leaves.view());
    Buffer<T> window(device_, width_);
    T* sums = window.data();
    std::fill_n(sums, width_, 0);

    const T* b_values = b_.values;
    const auto add = [=](T factor, Count place, unsigned offset) { sums[offset] += factor * b_values[place]; };
    LocalIndex* columns = c.columns.data();
    T* values = c.values.data();
    for (LocalIndex row = 0; row < a_.rows; ++row) {
      for (RowWalk<T> walk(a_, b_, row); walk.has_window();) {
        const auto store = [&, first = walk.first_column()](unsigned offset) {
          *columns++ = static_cast<LocalIndex>(first + offset);
          *values++ = std::exchange(sums[offset], 0);
        };
        if (walk.is_narrow() && repeats_pattern(row)) {
          walk.take_window(add);
          const std::span<const LocalIndex> known(columns - c.view().length(row), columns);
          for (const LocalIndex column : known) store(column - known.front());
          continue;
        }
        walk.take_window([&](T factor, Count place, unsigned offset) {
          add(factor, place, offset);
          seen.insert(offset);
        });
        seen.drain(store);
      }
    }
  }

  Device& device_;
  CsrView<T> a_;
  CsrView<T> b_;
  Count width_;
};

}  // namespace

template <Scalar T>
Workspace product_workspace(LocalIndex cols) {
  // Filling takes more than counting.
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
