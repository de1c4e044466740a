#pragma once

// Which kernel takes a row of C. It is chosen twice: for counting, from the row's products, and for filling, from its
// entries. docs/spgemm.md describes the methods.

#include <cstdint>

#include "core/long_sums.hpp"
#include "core/portable.hpp"
#include "core/types.hpp"

namespace dspmv::cuda::spgemm {

/// The wide ones fill a row of floats with sums in double.
enum class Method : std::uint8_t { none, merge, hash, bitmap, wide_hash, wide_bitmap, sort };
inline constexpr int methods = 6;

/// One thread merges this many rows of B, if they are short.
inline constexpr int most_ways = 12;
inline constexpr int most_merged_products = 96;
static_assert(!needs_wide_sums<float>(most_ways));

inline constexpr int merge_tiers = 5;

DSPMV_PORTABLE constexpr int ways_in(int tier) {
  return tier == merge_tiers - 1 ? most_ways : 3 + 2 * tier;
}

/// Its cursors count the entries of B in this type, so a larger B is not merged.
using MergePlace = std::uint32_t;

/// One warp sorts the products of a row that has no more than these, in a span that leaves room in a key.
inline constexpr int most_sorted_ways = 32;
inline constexpr int most_sorted_products = 256;
inline constexpr int widest_sorted_span = 1 << 24;

/// For hash tables and bitmaps, each tier gives a row twice the shared memory of the one before. The last takes any
/// row, range by range.
inline constexpr int tiers = 7;
inline constexpr int ranged_tier = tiers - 1;

DSPMV_PORTABLE constexpr int bytes_in(int tier) {
  return 2048 << (tier == ranged_tier ? tier - 1 : tier);
}

/// A warp while enough rows fit on a multiprocessor to hide its loads; then a warp for every 4 KiB.
DSPMV_PORTABLE constexpr int threads_in(int tier) {
  return bytes_in(tier) <= 8192 ? 32 : bytes_in(tier) / 128;
}

/// Tables are at most half full. To count, a slot holds a column; to fill, a sum too, and a list is sorted.
inline constexpr int hash_bytes_to_count = 8;
inline constexpr int hash_bytes_to_fill = 32;

/// Per word of 32 columns: its bits, and to fill, the number of entries before it.
inline constexpr int bitmap_bytes_to_count = 4;
inline constexpr int bitmap_bytes_to_fill = 6;

/// The tiers whose tables fill a row at once. With sums of 16 bytes, the last would outgrow shared memory.
template <Scalar Sum>
inline constexpr int table_tiers = sizeof(Sum) > sizeof(double) ? ranged_tier - 1 : ranged_tier;

template <Scalar Sum>
DSPMV_PORTABLE constexpr int table_capacity(int tier) {
  return bytes_in(tier < table_tiers<Sum> ? tier : table_tiers<Sum> - 1) / hash_bytes_to_fill;
}

/// The bytes in which a bitmap fills. Sums of 16 bytes get more, so that their rows need no more threads than others.
template <Scalar Sum>
DSPMV_PORTABLE constexpr int arena_bytes(int tier) {
  return sizeof(Sum) > sizeof(double) && tier < ranged_tier - 1 ? bytes_in(tier) * 3 / 2 : bytes_in(tier);
}

/// The columns from `lowest` to `highest`, both included.
struct alignas(8) Span {
  LocalIndex lowest;
  LocalIndex highest;

  [[nodiscard]] DSPMV_PORTABLE int width() const { return highest - lowest + 1; }
  [[nodiscard]] DSPMV_PORTABLE int words() const { return (highest - lowest) / 32 + 1; }

  /// At most `most` columns, after the first `skipped`.
  [[nodiscard]] DSPMV_PORTABLE Span part(Count skipped, Count most) const {
    const auto first = static_cast<LocalIndex>(lowest + skipped);
    return {first, skipped + most < width() ? static_cast<LocalIndex>(first + most - 1) : highest};
  }
};

class Bin {
 public:
  static constexpr int count = 1 + methods * tiers;

  Bin() = default;
  DSPMV_PORTABLE constexpr explicit Bin(int index) : index_(static_cast<std::uint8_t>(index)) {}
  DSPMV_PORTABLE constexpr explicit Bin(Method method, int tier = 0) : Bin(static_cast<int>(method) + methods * tier) {}

  /// Rises with the work in a row.
  [[nodiscard]] DSPMV_PORTABLE constexpr int index() const { return index_; }
  [[nodiscard]] DSPMV_PORTABLE constexpr int tier() const { return (index_ - 1) / methods; }
  [[nodiscard]] DSPMV_PORTABLE constexpr Method method() const {
    return static_cast<Method>(index_ - methods * tier());
  }
  [[nodiscard]] DSPMV_PORTABLE constexpr bool needs_span() const { return method() > Method::merge; }

 private:
  std::uint8_t index_;
};

/// The first whose tier has the `room` for this need.
template <int (*room)(int tier) = bytes_in>
DSPMV_PORTABLE Bin smallest_bin(Method method, Count need) {
  int tier = 0;
  while (tier < ranged_tier && need > room(tier)) ++tier;
  return Bin(method, tier);
}

/// `ways` is the length of the row of A.
DSPMV_PORTABLE inline bool is_merged(Count ways, Count products) {
  return ways <= most_ways && products <= most_merged_products;
}

DSPMV_PORTABLE inline Bin bin_to_merge(Count ways) {
  int tier = 0;
  while (ways > ways_in(tier)) ++tier;
  return Bin(Method::merge, tier);
}

/// Whether a bitmap would be larger than a table, both for counting and for filling.
DSPMV_PORTABLE inline bool is_too_wide_for_bits(Count products, Span span) {
  return span.words() > 3 * products;
}

/// A row that `merges` needs no span.
DSPMV_PORTABLE inline Bin bin_to_count(Count ways, Count products, bool merges, Span span) {
  if (products <= 0) return Bin(Method::none);
  if (merges) return bin_to_merge(ways);
  const Count words = span.words();
  const bool table_is_smaller = products * hash_bytes_to_count < words * bitmap_bytes_to_count;
  if (table_is_smaller) return smallest_bin(Method::hash, products * hash_bytes_to_count);
  // Many products get more threads even if their bits are few, or one row would outlast all the others.
  const Count bytes = words * bitmap_bytes_to_count;
  return smallest_bin(Method::bitmap, bytes > products / 2 ? bytes : products / 2);
}

template <Scalar Sum>
DSPMV_PORTABLE Bin bin_for_sums(Method hash, Method bitmap, Count entries, Span span) {
  if (is_too_wide_for_bits(entries, span)) return smallest_bin<table_capacity<Sum>>(hash, entries);
  return smallest_bin<arena_bytes<Sum>>(bitmap,
                                        Count{span.words()} * bitmap_bytes_to_fill + entries * entry_bytes<Sum>);
}

/// For a row that was `counted` in such a bin. A bitmap is taken where it is no larger than a table.
template <Scalar T>
DSPMV_PORTABLE Bin bin_to_fill(Bin counted, Count ways, Count entries, Span span) {
  static_assert(bytes_in(0) == most_sorted_products * hash_bytes_to_count);
  const bool can_be_sorted = is_too_wide_for_bits(entries, span) && counted.index() == Bin(Method::hash).index() &&
                             ways <= most_sorted_ways && span.width() <= widest_sorted_span;
  if (can_be_sorted && entries > most_sorted_products / 8) return Bin(Method::sort);  // or most products meet
  return needs_wide_sums<T>(ways) ? bin_for_sums<Accumulator<T>>(Method::wide_hash, Method::wide_bitmap, entries, span)
                                  : bin_for_sums<T>(Method::hash, Method::bitmap, entries, span);
}

}  // namespace dspmv::cuda::spgemm
