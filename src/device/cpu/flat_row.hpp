#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "device/cpu/accumulators.hpp"

namespace dspmv::cpu {

/// The products of one row of A B, laid end to end. Where the rows of B are short and uneven, a loop over each would be
/// mispredicted every time. So they are copied in whole chunks, whose excess the next row overwrites.
template <Scalar T>
class FlatRow {
 public:
  FlatRow(CsrView<T> a, CsrView<T> b, LocalIndex cols)
      : a_(a), b_(b), b_end_(b.starts[b.rows]), is_one_window_(cols <= dense_width) {}

  /// Returns false unless the rows of B are short, and the products fit and lie in one dense window.
  template <bool with_terms>
  [[nodiscard]] bool take(LocalIndex row) {
    if (b_end_ > 2 * widest_chunk * b_.rows) return false;
    if (b_end_ <= b_.rows) return take_in_chunks<1, with_terms>(row);
    return take_in_chunks<widest_chunk, with_terms>(row);
  }

  [[nodiscard]] Count products() const { return size_; }

  [[nodiscard, gnu::flatten]] Count count_columns(Visits::Round round) const {
    Count count = 0;
    for_each_offset(columns_.data(), {0, size_}, first_,
                    [&](Count /*place*/, unsigned offset) { count += round.is_first(offset) ? 1 : 0; });
    return count;
  }

  /// Stores the row. `sums` are zeros and `seen` is empty, before and after.
  template <Scalar Sum>
  [[gnu::flatten]] void add_up(Visits::Round round, Sum* sums, BitTree& seen, CsrEntries<T> to) {
    const LocalIndex first = first_;
    Count count = 0;
    for_each_offset(columns_.data(), {0, size_}, first, [&](Count place, unsigned offset) {
      sums[offset] += terms_[place];
      offsets_[count] = static_cast<LocalIndex>(offset);
      count += round.is_first(offset) ? 1 : 0;
    });
    const auto store = [&](Count place, unsigned offset) {
      store_entry(to, place, first + offset, static_cast<T>(std::exchange(sums[offset], 0)));
    };
    if (count <= 16) {
      store_by_rank<16>(count, store);
    } else if (count <= 48) {
      store_by_rank<48>(count, store);
    } else {
      for (Count i = 0; i < count; ++i) seen.insert(offsets_[i]);
      Count place = 0;
      seen.drain([&](unsigned offset) { store(place++, offset); });
    }
  }

 private:
  using Lanes [[gnu::vector_size(16)]] = LocalIndex;

  static constexpr Count widest_chunk = 8;
  static constexpr Count capacity = 1024;

  template <Count chunk, bool with_terms>
  [[nodiscard]] bool take_in_chunks(LocalIndex row) {
    const CsrView<T> b = b_;
    const Count begin = a_.starts[row];
    const Count ways = a_.starts[row + 1] - begin;
    if (ways > capacity) return false;
    Count size = 0;
    Count farthest = 0;
    for (Count i = 0; i < ways; ++i) {
      const Count* start = b.starts + a_.columns[begin + i];
      const Range places = rows_[i] = {start[0], start[1]};
      size += places.size();
      farthest = std::max(farthest, places.end);
      __builtin_prefetch(b.columns + places.begin);
      if constexpr (with_terms) __builtin_prefetch(b.values + places.begin);
    }
    if (size > capacity || farthest + chunk > b_end_) return false;

    size = 0;
    for (Count i = 0; i < ways; ++i) {
      const Range places = rows_[i];
      Count done = 0;
      do {
        std::memcpy(&columns_[size + done], b.columns + places.begin + done, chunk * sizeof(LocalIndex));
        if constexpr (with_terms) {
          multiply_chunk<chunk>(a_.values[begin + i], b.values + places.begin + done, &terms_[size + done]);
        }
        done += chunk;
      } while (done < places.size());
      size += places.size();
    }
    size_ = size;
    if (is_one_window_ || size == 0) return true;
    const auto [lowest, highest] = std::ranges::minmax(std::span(columns_).first(size));
    first_ = lowest;
    return highest - lowest < dense_width;
  }

  template <Count chunk>
  static void multiply_chunk(T factor, const T* values, T* terms) {
    std::array<T, chunk> products;
    for (int j = 0; j < chunk; ++j) products[j] = factor * values[j];
    std::memcpy(terms, products.data(), sizeof(products));
  }

  /// An offset's place is the number of smaller ones, which vector instructions count without a branch.
  template <Count most>
  void store_by_rank(Count count, const auto& store) const {
    std::array<Lanes, most / 4> all;
    std::array<Lanes, most / 4> places{};
    std::memcpy(all.data(), offsets_.data(), sizeof(all));
    for (Count i = 0; i < count; ++i) {
      for (Count j = 0; j < most / 4; ++j) places[j] -= all[j] > offsets_[i];
    }
    for (Count i = 0; i < count; ++i) store(places[i / 4][i % 4], offsets_[i]);
  }

  CsrView<T> a_;
  CsrView<T> b_;
  Count b_end_;
  bool is_one_window_;
  Count size_ = 0;
  LocalIndex first_ = 0;
  std::array<Range, capacity> rows_;  ///< Of B.
  std::array<LocalIndex, capacity + widest_chunk> columns_{};
  std::array<T, capacity + widest_chunk> terms_{};
  std::array<LocalIndex, capacity> offsets_{};  ///< The distinct ones.
};

}  // namespace dspmv::cpu
