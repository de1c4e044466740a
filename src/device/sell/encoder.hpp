#pragma once

// Finds the cheapest encoding of one slice, and writes it. `Lanes` is a warp on a GPU and a loop on a CPU:
//
//   Each<V>               a V for each lane
//   each(f)               f(lane) for each lane; once(f) is f() for all of them
//   min, sum, bit_or      of f(lane) over the lanes
//   ballot(f)             has a lane's bit set if f(lane)
//   from(each, lane)      that lane's element
//   distinct(each, mask)  the mask without the lanes whose element has the same bits as a lower one's
//   scratch<V>()          a V that the lanes share; after synchronize(), each sees what the others wrote there
//   cost_of_run           the bytes that would arrive while the lanes multiply a run
//   cost_of_gather        the same for any other step

#include <climits>

#include "core/bits.hpp"
#include "core/hash_key.hpp"
#include "device/sell/layout.hpp"

namespace dspmv::sell {

/// A lane's entries in the CSR.
struct LaneEntries {
  Count first = 0;
  int length = 0;
};

/// What a slice would be like.
struct Survey {
  Slice slice;  ///< Without its place in the arrays.
  int value_units;
  int record_units;
  int entries;
  int lines;  ///< About how many cache lines of x its steps touch, added up.
  int cost;   ///< Its bytes, and as many more as would arrive in the time that its instructions take.
};

/// The distinct values of a slice. They are told apart by their bits, which keeps -0 from turning into 0.
template <Scalar T>
struct Table {
  static constexpr int capacity = narrow_codes;

  T values[capacity];  // NOLINT(modernize-avoid-c-arrays): std::array is not for kernels
};

/// Finds values in the table that all slices share, by hashing.
template <Scalar T>
struct CommonCodes {
  View<const T> table;    ///< Empty if there is none.
  const WideCode* codes;  ///< By slot.
  Count slots;            ///< A power of two.

  [[nodiscard]] DSPMV_ON_DEVICE static Count slot_of(T value, int probe, Count slots) {
    return static_cast<Count>((Random(hash_key(Wide<T>{value})).bits() + probe) & (slots - 1));
  }

  /// Of a value that is there.
  [[nodiscard]] DSPMV_ON_DEVICE int code_of(T value) const {
    for (int probe = 0;; ++probe) {
      if (const int code = codes[slot_of(value, probe, slots)]; have_same_bits(table.data[code], value)) return code;
    }
  }
};

template <Scalar T, typename Lanes>
class Encoder {
 public:
  /// `strand_of(lane)` has entries that lie `stride` apart.
  template <typename StrandOf>
  DSPMV_ON_DEVICE Encoder(CsrView<T> a, CommonCodes<T> common, int stride, const StrandOf& strand_of)
      : a_(a), common_(common), stride_(stride), table_(Lanes::template scratch<Table<T>>().values) {
    Lanes::each([&](int lane) { strands_[lane] = strand_of(lane); });
    longest_ = -Lanes::min([&](int lane) { return -strands_[lane].length; });
    entries_ = Lanes::sum([&](int lane) { return strands_[lane].length; });
  }

  /// A narrower index takes fewer bytes in a step, but may make lanes wait, and so take more steps.
  [[nodiscard]] DSPMV_ON_DEVICE Survey survey(LocalIndex target, RowPlacement placement) {
    const bool has_table = collect_values();
    const ValueEncoding usual = has_table ? ValueEncoding::coded : ValueEncoding::plain;
    const int block = has_table ? 1 : dense_block();
    const int fewest_steps = longest_ / block;
    const int longest_lane = lowest_one(Lanes::ballot([&](int lane) { return strands_[lane].length == longest_; }));
    const auto survey_of = [&](Encoding encoding, int steps, int lines) {
      return measure({0, 0, target, static_cast<std::uint16_t>(steps), encoding.number(), placement}, lines);
    };

    Survey best{};
    best.cost = INT_MAX;
    int bound = fewest_steps * step_cost({Indexing::full, usual, block});
    for (int choice = 0; choice <= static_cast<int>(Indexing::full); ++choice) {
      Encoding encoding{static_cast<Indexing>(choice), has_table ? ValueEncoding::constant : usual, block};
      int steps = 0;
      int lines = 0;
      int waits = 0;  // of the longest lane, each of which is sure to add a step
      int cost = step_cost(encoding);
      const bool is_within_bound = walk(encoding, [&](const Step& step) {
        if (encoding.value_encoding == ValueEncoding::constant && !is_constant(step)) {
          encoding.value_encoding = ValueEncoding::coded;
          cost = step_cost(encoding);
        }
        lines += lines_of(step);
        ++steps;
        if (!step.has(longest_lane)) ++waits;
        return (fewest_steps + waits) * cost <= bound;
      });
      if (!is_within_bound) continue;
      if (const Survey survey = survey_of(encoding, steps, lines); survey.cost < best.cost) best = survey;
      bound = steps * cost;
      if (steps == fewest_steps) break;
    }
    return best;
  }

  /// Writes a slice that was surveyed, but for its RowOffsets.
  DSPMV_ON_DEVICE void write(const Slice& slice, const Arrays<T>& out) {
    const Encoding encoding = Encoding::numbered(slice.encoding);
    if (encoding.value_encoding == ValueEncoding::coded && collect_values()) {
      T* table = out.template section<T>(slice, Sections(slice, encoding, common_.table).table);
      Lanes::each([&](int lane) {
        for (int code = lane; code < table_size_; code += lanes) table[code] = table_[code];
      });
    }
    int number = 0;
    walk(encoding, [&](const Step& step) {
      write_columns(step, number, slice, out);
      write_values(step, number++, slice, out);
      return true;
    });
  }

 private:
  template <typename V>
  using Each = Lanes::template Each<V>;

  static constexpr LocalIndex exhausted = INT_MAX;
  static constexpr int cost_of_line = 6;

  DSPMV_ON_DEVICE static bool has_lane(unsigned mask, int lane) { return ((mask >> lane) & 1U) != 0; }

  struct Step {
    LocalIndex base;
    unsigned mask;

    [[nodiscard]] DSPMV_ON_DEVICE bool has(int lane) const { return has_lane(mask, lane); }
  };

  [[nodiscard]] DSPMV_ON_DEVICE LocalIndex column(int lane, int j) const {
    return a_.columns[strands_[lane].first + (j * stride_)];
  }
  [[nodiscard]] DSPMV_ON_DEVICE T value(int lane, int j) const {
    return a_.values[strands_[lane].first + (j * stride_)];
  }

  /// Goes through the steps while `visit` agrees. Each is for the lanes whose next column is within the reach of the
  /// index from the lowest, so entries on one diagonal meet in one step even if some rows lack it.
  template <typename Visit>
  DSPMV_ON_DEVICE bool walk(Encoding encoding, const Visit& visit) {
    const unsigned reach = encoding.indexing == Indexing::run ? 0 : (UINT_MAX >> (32 - 8 * encoding.index_bytes())) - 1;
    const auto move_to = [&](int lane, int j) {
      taken_[lane] = j;
      diagonals_[lane] = j < strands_[lane].length ? column(lane, j) - lane : exhausted;
    };
    Lanes::each([&](int lane) { move_to(lane, 0); });
    for (;;) {
      Step step{Lanes::min([&](int lane) { return diagonals_[lane]; }), 0};
      if (step.base == exhausted) return true;
      step.mask = Lanes::ballot([&](int lane) { return diagonals_[lane] != exhausted && offset(step, lane) <= reach; });
      if (!visit(step)) return false;
      Lanes::each([&](int lane) {
        if (step.has(lane)) move_to(lane, taken_[lane] + encoding.block);
      });
    }
  }

  [[nodiscard]] DSPMV_ON_DEVICE unsigned offset(const Step& step, int lane) const {
    return static_cast<unsigned>(diagonals_[lane]) - static_cast<unsigned>(step.base);
  }

  DSPMV_ON_DEVICE void write_columns(const Step& step, int number, const Slice& slice, const Arrays<T>& out) const {
    const Encoding encoding = Encoding::numbered(slice.encoding);
    const Indexing indexing = encoding.indexing;
    const Sections sections(slice, encoding, common_.table);
    Lanes::once([&] {
      if (indexing == Indexing::run) {
        out.template section<Run>(slice, sections.bases)[number] = {step.base, step.mask};
      } else if (indexing != Indexing::full) {
        out.template section<LocalIndex>(slice, sections.bases)[number] = step.base;
      }
    });
    Lanes::each([&](int lane) {
      const auto store = [&]<typename Stored>(Stored index) {
        out.template section<Stored>(slice, sections.indices)[(number * lanes) + lane] =
            step.has(lane) ? index : static_cast<Stored>(no_column);
      };
      if (indexing == Indexing::offset8) store(static_cast<IndexOf<Indexing::offset8>>(offset(step, lane)));
      if (indexing == Indexing::offset16) store(static_cast<IndexOf<Indexing::offset16>>(offset(step, lane)));
      if (indexing == Indexing::full) store(static_cast<LocalIndex>(Count{diagonals_[lane]} + lane));
    });
  }

  DSPMV_ON_DEVICE void write_values(const Step& step, int number, const Slice& slice, const Arrays<T>& out) const {
    const Encoding encoding = Encoding::numbered(slice.encoding);
    const Sections sections(slice, encoding, common_.table);
    if (encoding.value_encoding == ValueEncoding::constant) {
      const T constant = first_value(step);
      Lanes::once([&] { out.template section<T>(slice, sections.table)[number] = constant; });
    } else if (encoding.value_encoding == ValueEncoding::coded) {
      const auto write_codes = [&]<typename Stored>(Stored* codes, const auto& table) {
        Lanes::each([&](int lane) {
          codes[(number * lanes) + lane] =
              static_cast<Stored>(step.has(lane) ? table.code_of(value(lane, taken_[lane])) : 0);
        });
      };
      if (common_.table.size == 0) {
        write_codes(out.template section<Code>(slice, sections.codes), *this);
      } else if (code_bytes(common_.table) == 1) {
        write_codes(out.template section<Code>(slice, sections.codes), common_);
      } else {
        write_codes(out.template section<WideCode>(slice, sections.codes), common_);
      }
    } else {
      for (int j = 0; j < encoding.block; ++j) {
        T* values = out.values_of(slice) + (((Count{number} * encoding.block) + j) * lanes);
        Lanes::each([&](int lane) { values[lane] = step.has(lane) ? value(lane, taken_[lane] + j) : 0; });
      }
    }
  }

  /// Lines whose numbers differ by a multiple of 32 count as one.
  [[nodiscard]] DSPMV_ON_DEVICE int lines_of(const Step& step) const {
    constexpr unsigned line = 16;
    return count_ones(Lanes::bit_or([&](int lane) {
      return step.has(lane) ? 1U << (static_cast<unsigned>(diagonals_[lane] + lane) / line % 32) : 0;
    }));
  }

  /// Of the lanes in the mask.
  [[nodiscard]] DSPMV_ON_DEVICE Each<T> next_values(unsigned mask) const {
    Each<T> values;
    Lanes::each([&](int lane) { values[lane] = has_lane(mask, lane) ? value(lane, taken_[lane]) : 0; });
    return values;
  }

  [[nodiscard]] DSPMV_ON_DEVICE T first_value(const Step& step) const {
    const int first = lowest_one(step.mask);
    return Lanes::from(next_values(1U << first), first);
  }

  [[nodiscard]] DSPMV_ON_DEVICE bool is_constant(const Step& step) const {
    if (table_size_ == 1) return true;
    const Each<T> values = next_values(step.mask);
    const T first = Lanes::from(values, lowest_one(step.mask));
    return (step.mask & Lanes::ballot([&](int lane) { return !have_same_bits(values[lane], first); })) == 0;
  }

  /// The size of the slice's table if it lacks the value.
  [[nodiscard]] DSPMV_ON_DEVICE int code_of(T wanted) const {
    int code = 0;
    while (code < table_size_ && !have_same_bits(table_[code], wanted)) ++code;
    return code;
  }

  /// Fills the slice's table, unless it would take more than a value for every eight entries, or none is needed.
  DSPMV_ON_DEVICE bool collect_values() {
    table_size_ = 0;
    if (common_.table.size > 0) return true;
    for (int j = 0; j < longest_; ++j) {
      Each<T> values;
      Lanes::each([&](int lane) { values[lane] = j < strands_[lane].length ? value(lane, j) : 0; });
      const unsigned unknown =
          Lanes::ballot([&](int lane) { return j < strands_[lane].length && code_of(values[lane]) == table_size_; });
      if (unknown == 0) continue;
      const unsigned adding = Lanes::distinct(values, unknown);
      const int size = table_size_ + count_ones(adding);
      if (size > Table<T>::capacity || 8 * (size - 1) >= entries_) return false;
      Lanes::each([&](int lane) {
        if (has_lane(adding, lane)) table_[table_size_ + count_ones(adding & ((1U << lane) - 1))] = values[lane];
      });
      Lanes::synchronize();
      table_size_ = size;
    }
    return true;
  }

  /// The widest for which every lane's entries come in groups of adjacent columns.
  [[nodiscard]] DSPMV_ON_DEVICE int dense_block() const {
    for (int block = Encoding::widest_block; block > 1; --block) {
      bool fits = Lanes::ballot([&](int lane) { return strands_[lane].length % block != 0; }) == 0;
      for (int j = 1; fits && j < longest_; ++j) {
        const auto has_gap = [&](int lane) {
          return j < strands_[lane].length && column(lane, j) - column(lane, j - 1) != 1;
        };
        fits = j % block == 0 || Lanes::ballot(has_gap) == 0;
      }
      if (fits) return block;
    }
    return 1;
  }

  DSPMV_ON_DEVICE static int cost_of_instructions(Encoding encoding) {
    return encoding.block * (encoding.indexing == Indexing::run ? Lanes::cost_of_run : Lanes::cost_of_gather);
  }

  [[nodiscard]] DSPMV_ON_DEVICE int step_cost(Encoding encoding) const {
    int value_bytes = lanes * encoding.block * int{sizeof(T)};
    if (encoding.value_encoding != ValueEncoding::plain) {
      value_bytes = encoding.value_encoding == ValueEncoding::coded ? lanes * code_bytes(common_.table) : sizeof(T);
    }
    return (lanes * encoding.index_bytes()) + encoding.base_bytes() + value_bytes + cost_of_instructions(encoding);
  }

  [[nodiscard]] DSPMV_ON_DEVICE Survey measure(const Slice& slice, int lines) const {
    const Encoding encoding = Encoding::numbered(slice.encoding);
    const int value_units = encoding.value_encoding == ValueEncoding::plain ? slice.slots() : 0;
    int table_size = 0;
    if (encoding.value_encoding != ValueEncoding::plain) {
      table_size = encoding.value_encoding == ValueEncoding::coded ? table_size_ : slice.steps;
    }
    const int record_bytes = Sections(slice, encoding, common_.table).table + (table_size * int{sizeof(T)});
    const int bytes = record_bytes + (value_units * lanes * int{sizeof(T)});
    return {.slice = slice,
            .value_units = value_units,
            .record_units = (record_bytes + Slice::record_unit - 1) / Slice::record_unit,
            .entries = entries_,
            .lines = lines * encoding.block,
            .cost = bytes + (slice.steps * cost_of_instructions(encoding)) + (lines * encoding.block * cost_of_line)};
  }

  CsrView<T> a_;
  CommonCodes<T> common_;
  int stride_;
  Each<LaneEntries> strands_{};
  int longest_ = 0;
  int entries_ = 0;
  T* table_;
  int table_size_ = 0;

  // Where a walk stands.
  Each<int> taken_{};
  Each<LocalIndex> diagonals_{};  ///< The next column less the lane.
};

}  // namespace dspmv::sell
