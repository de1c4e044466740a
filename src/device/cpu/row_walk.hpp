#pragma once

#include <limits>

#include "device/local_matrix.hpp"

namespace dspmv::cpu {

/// A window of up to this many columns is added up densely. A wider one has its products sorted, and few enough of
/// them.
inline constexpr LocalIndex dense_width = 1 << 20;
inline constexpr Count most_sorted = 1 << 16;

/// There must be one. Unlike std::upper_bound it has no branch to mispredict, which counts in short, scattered rows.
inline Count first_above(const LocalIndex* columns, Range places, LocalIndex column) {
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

/// The products of one row of A B, in windows of columns that ascend.
template <Scalar T>
class RowWalk {
 public:
  /// Looking for the first column also starts the loads of all the rows of B at once.
  RowWalk(CsrView<T> a, CsrView<T> b, LocalIndex row) : a_(a), b_(b), entries_{a.starts[row], a.starts[row + 1]} {
    LocalIndex highest = 0;
    for (Count k = entries_.begin; k < entries_.end; ++k) {
      const Range places = places_of(k);
      if (places.size() == 0) continue;
      products_ += places.size();
      first_ = std::min(first_, b.columns[places.begin]);
      highest = std::max(highest, b.columns[places.end - 1]);
      __builtin_prefetch(b.values + places.begin);
      __builtin_prefetch(b.values + places.end - 1);
    }
    is_narrow_ = highest - first_ < dense_width;
    // Each window costs a visit to every row of B, which must not outweigh the products.
    is_scattered_ = (highest - first_) / dense_width * entries_.size() > 4 * products_;
    if (is_scattered_) fit_window(Count{highest} - first_ + 1);
  }

  [[nodiscard]] Count products() const { return products_; }

  /// One dense window takes the whole row.
  [[nodiscard]] bool is_narrow() const { return is_narrow_; }

  [[nodiscard]] bool has_window() const { return first_ != none; }
  [[nodiscard]] bool window_is_dense() const { return width_ == dense_width; }
  [[nodiscard]] LocalIndex first_column() const { return first_; }

  /// Calls use(value of A, place in B, offset in the window) for each product in the window, in the order of A, and
  /// moves to the next window that has any.
  void take_window(const auto& use) {
    LocalIndex next = none;
    for (Count k = entries_.begin; k < entries_.end; ++k) {
      const Range whole = places_of(k);
      const Range places = is_narrow_ ? whole : clipped(whole);
      if (places.end < whole.end) next = std::min(next, b_.columns[places.end]);
      for_each_offset(b_.columns, places, first_,
                      [&, factor = a_.values[k]](Count place, unsigned offset) { use(factor, place, offset); });
    }
    first_ = next;
    if (is_scattered_ && has_window()) fit_window(std::min<Count>(2 * width_, none));
  }

 private:
  static constexpr LocalIndex none = std::numeric_limits<LocalIndex>::max();

  [[nodiscard]] Range places_of(Count k) const { return {b_.starts[a_.columns[k]], b_.starts[a_.columns[k] + 1]}; }

  [[nodiscard]] Range clipped(Range places) const {
    const LocalIndex* columns = b_.columns;
    if (places.size() == 0 || columns[places.end - 1] < first_) return {places.end, places.end};
    if (columns[places.begin] < first_) places.begin = first_above(columns, places, first_ - 1);
    if (columns[places.end - 1] - first_ >= width_) {
      places.end = first_above(columns, places, static_cast<LocalIndex>(first_ + width_ - 1));
    }
    return places;
  }

  /// Halves the window until its products can be sorted, or it is dense.
  void fit_window(Count width) {
    for (width_ = width; width_ > dense_width; width_ /= 2) {
      if (products_ <= most_sorted) return;
      Count within = 0;
      for (Count k = entries_.begin; k < entries_.end; ++k) within += clipped(places_of(k)).size();
      if (within <= most_sorted) return;
    }
    width_ = dense_width;
  }

  CsrView<T> a_;
  CsrView<T> b_;
  Range entries_;
  Count products_ = 0;
  LocalIndex first_ = none;
  Count width_ = dense_width;
  bool is_narrow_;
  bool is_scattered_;
};

}  // namespace dspmv::cpu
