#pragma once

#include <bit>

#include "core/long_sums.hpp"
#include "core/vectorized.hpp"
#include "verify/compensated.hpp"
#include "verify/reference_factors.hpp"
#include "verify/verdict.hpp"

namespace dspmv {

/// One thread works out rows of a product of sparse matrices in it, one at a time. `Value` is a CompensatedSum or an
/// ExtendedSum.
template <Scalar T, typename Value>
class ReferenceRow {
 public:
  using Magnitude = Value::Magnitude;

  struct Sum {
    Value value{};
    Magnitude magnitude = 0;  ///< Of the real products in its terms.
    Index column = 0;
    LocalIndex terms = 0;
    std::uint32_t slot = 0;
  };

  /// Works out the row with this place in the selection, and returns how many products that took. The other members
  /// describe that row. Distinct `claimed` columns get the first sums, whether or not a product falls there. That
  /// spares each product a branch that the processor cannot predict.
  Count compute(const ReferenceFactors& reference, Count place, std::span<const Index> claimed = {}) {
    empty_slots();
    size_ = 0;
    earlier_roundings_ = 0;
    earlier_magnitude_ = 0;
    earlier_.clear();
    reference.factors.front().visit<T>([&](const auto& a) {
      for (Count k = a.starts[place]; k < a.starts[place + 1]; ++k) {
        earlier_.push_back({{a.values[k]}, size_of_entry(a.values[k]), a.columns[k]});
      }
    });
    Count products = 0;
    for (std::size_t next = 1; next < reference.factors.size(); ++next) {
      if (next > 1) take_as_operand();
      if (next + 1 == reference.factors.size()) open_sums(claimed);
      const ReferenceFactors::Factor& b = reference.factors[next];
      b.visit<T>([&](const auto& rows) { vectorized([&] { products += multiply(b, rows); }); });
    }
    return products;
  }

  /// Those of the claimed columns, and then the others in no order.
  [[nodiscard]] std::span<const Sum> sums() const { return std::span(sums_).first(size_); }

  /// The most by which a correct result can differ from the sum, by `taxicab`. docs/accuracy.md derives it.
  [[nodiscard]] Magnitude bound(const Sum& sum) const {
    return rounding_growth<T>(earlier_roundings_ + roundings_in_entry<T>(sum.terms)) *
           (sum.magnitude + underflow_magnitude);
  }

  /// The largest magnitude in any step, which says whether a result that is not finite may have overflowed.
  [[nodiscard]] Magnitude largest_magnitude() const {
    Magnitude largest = earlier_magnitude_;
    for (const Sum& sum : earlier_) largest = std::max(largest, sum.magnitude);
    for (const Sum& sum : sums()) largest = std::max(largest, sum.magnitude + bound(sum));
    return largest;
  }

 private:
  /// An underflow costs no more than a rounding of this would.
  static constexpr Magnitude underflow_magnitude =
      4 * parts_in<T> * Magnitude{std::numeric_limits<Real<T>>::min()} / std::numeric_limits<Real<T>>::epsilon();

  /// The parts are added as Magnitudes, since their sum may be too large for a double.
  template <WideScalar V>
  static Magnitude size_of_entry(V entry) {
    return taxicab(map_parts(entry, [](double part) { return Magnitude{part}; }));
  }

  /// A copy of what a search needs, which no store can be suspected of changing.
  struct Search {
    const std::uint32_t* slots;
    const Sum* sums;
    std::uint64_t shift;

    /// The slot that has this column, or the empty one that would get it.
    [[nodiscard]] std::size_t slot_of(Index column) const {
      constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
      std::size_t slot = static_cast<std::uint64_t>(column) * golden_ratio >> shift;
      while (slots[slot] != 0 && sums[slots[slot] - 1].column != column) [[unlikely]] {
        slot = (slot + 1) & (~std::uint64_t{0} >> shift);
      }
      return slot;
    }
  };

  [[nodiscard]] Search search() const { return {slots_.data(), sums_.data(), shift_}; }

  void empty_slots() {
    for (const Sum& sum : sums()) slots_[sum.slot] = 0;
    if (slots_.size() > 1024 * (size_ + 64)) resize_slots(0);  // which a much longer row has left
  }

  /// Few of the slots are ever taken, so that a search seldom goes past its first.
  [[gnu::noinline]] void resize_slots(std::size_t sums) {
    slots_.assign(std::min(std::bit_ceil(8 * (sums + 64)), std::size_t{1} << 32U), 0);
    shift_ = 64 - std::countr_zero(slots_.size());
    sums_.resize(std::max({size_, sums, slots_.size() / 8}));
    room_ = std::max(sums, slots_.size() / 8);
    for (std::uint32_t i = 0; sums > 0 && i < size_; ++i) {
      sums_[i].slot = static_cast<std::uint32_t>(search().slot_of(sums_[i].column));
      slots_[sums_[i].slot] = i + 1;
    }
  }

  void open_sums(std::span<const Index> columns) {
    if (columns.size() > room_) resize_slots(columns.size());
    const Search table = search();
    for (std::uint32_t number = 0; const Index column : columns) {
      const std::size_t slot = table.slot_of(column);
      sums_[number] = {.column = column, .slot = static_cast<std::uint32_t>(slot)};
      slots_[slot] = ++number;
    }
    size_ = columns.size();
  }

  void take_as_operand() {
    earlier_magnitude_ = largest_magnitude();
    earlier_.assign(sums().begin(), sums().end());
    empty_slots();
    size_ = 0;
    Count most_terms = 0;
    for (Sum& left : earlier_) {
      most_terms = std::max<Count>(most_terms, left.terms);
      left.magnitude += underflow_magnitude;
    }
    earlier_roundings_ += roundings_in_entry<T>(most_terms);
  }

  template <WideScalar V>
  Count multiply(const ReferenceFactors::Factor& b, const GlobalCsr<V>& rows) {
    const Index* columns = rows.columns.data();
    const V* values = rows.values.data();
    Count products = 0;
    for (const Sum left : earlier_) {  // NOLINT(performance-for-range-copy): no store can change a copy
      const Index place = b.place_of(left.column);
      const Range entries = rows.entries_of({place, place + 1});
      products += entries.size();
      if (size_ + entries.size() > room_) resize_slots(size_ + entries.size());
      const Search table = search();
      std::uint32_t* slots = slots_.data();
      Sum* sums = sums_.data();
      auto size = static_cast<std::uint32_t>(size_);
      for (Count k = entries.begin; k < entries.end; ++k) {
        const V right = values[k];
        const std::size_t slot = table.slot_of(columns[k]);
        std::uint32_t number = slots[slot];
        if (number == 0) {
          sums[size] = {.column = columns[k], .slot = static_cast<std::uint32_t>(slot)};
          slots[slot] = number = ++size;
        }
        Sum& sum = sums[number - 1];
        sum.value.add_product(left.value, right);
        sum.magnitude += left.magnitude * size_of_entry(right);
        ++sum.terms;
      }
      size_ = size;
    }
    return products;
  }

  std::vector<Sum> earlier_;
  std::vector<Sum> sums_;
  std::size_t size_ = 0;                    ///< Of those that this row has.
  std::size_t room_ = 0;                    ///< For sums, before the slots must grow.
  std::vector<std::uint32_t> slots_{0, 0};  ///< A hash table of the columns. It numbers the sums from 1.
  std::uint64_t shift_ = 63;
  Count earlier_roundings_ = 0;
  Magnitude earlier_magnitude_ = 0;
};

}  // namespace dspmv
