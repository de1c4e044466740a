#include "io/packed/packed.hpp"

#include "core/vectorized.hpp"

namespace dspmv {
namespace {

template <typename Stored>
class PackedArray final : public Array {
 public:
  PackedArray(SharedBytes file, Count offset, Count size, std::endian order)
      : Array({file->name(), size, std::integral<Stored>, file->is_stream(), std::numeric_limits<Stored>::digits}),
        file_(std::move(file)),
        offset_(offset),
        order_(order) {}

  [[nodiscard]] bool fits_floats() const override {
    return std::numeric_limits<Stored>::digits <= std::numeric_limits<float>::digits;
  }
  void read_narrow(Count first, std::span<LocalIndex> out) const override {
    std::same_as<Stored, LocalIndex> ? convert(first, out) : Array::read_narrow(first, out);
  }

 private:
  void read_reals(Count first, std::span<double> out) const override { convert(first, out); }
  void read_floats(Count first, std::span<float> out) const override { convert(first, out); }
  void read_integers(Count first, std::span<Index> out) const override { convert(first, out); }

  template <typename Wanted>
  void convert(Count first, std::span<Wanted> out) const {
    if constexpr (std::same_as<Wanted, Stored>) {
      fetch(first, out);
    } else {
      constexpr Count longest = Count{1} << 17U;
      thread_local UninitializedVector<Stored> buffer;
      for (Count at = 0; at < std::ssize(out); at += longest) {
        buffer.resize(std::min(longest, std::ssize(out) - at));
        fetch(first + at, buffer);
        vectorized([&] {
          std::ranges::transform(buffer, out.begin() + at, [](Stored number) { return static_cast<Wanted>(number); });
        });
      }
    }
    // Reading on to the end has the stream test its checksum.
    if (is_stream() && first + std::ssize(out) == size() &&
        !file_->text(offset_ + size() * size_of<Stored>, 1).empty()) {
      throw bad_input("{}: goes on after the elements that its header gives", name());
    }
  }

  void fetch(Count first, std::span<Stored> out) const {
    file_->read(offset_ + first * size_of<Stored>, std::as_writable_bytes(out));
    if (order_ == std::endian::native) return;
    for (Stored& number : out) number = in_order(number, order_);
  }

  SharedBytes file_;
  Count offset_;
  std::endian order_;
};

/// In the first of these types that has the right size.
template <typename Stored, typename... Others>
SharedArray array_of(const SharedBytes& file, Count offset, Count size, NumberType type) {
  if (type.bytes == size_of<Stored>) return std::make_shared<PackedArray<Stored>>(file, offset, size, type.order);
  if constexpr (sizeof...(Others) > 0) return array_of<Others...>(file, offset, size, type);
  throw bad_input("{}: dspmv does not read numbers of this kind with {} bytes", file->name(), type.bytes);
}

constexpr Count rows_per_milestone = Count{1} << 14U;

/// No sum may overflow, whatever the file holds.
Count add_lengths(Count a, Count b) {
  constexpr Count beyond_any_file = Count{1} << 61U;
  return std::min(a + std::min(b, beyond_any_file), beyond_any_file);
}

/// Starts with `origin`.
std::vector<Count> running_sum(const Array& lengths, Range rows, Count origin) {
  std::vector<Count> sums(rows.size() + 1, origin);
  lengths.read(rows.begin, std::span(sums).subspan(1));
  for (Count i = 0; i < rows.size(); ++i) {
    if (sums[i + 1] < 0) {
      throw bad_input("{}: row {} (counted from 0) has the length {}", lengths.name(), rows.begin + i, sums[i + 1]);
    }
    sums[i + 1] = add_lengths(sums[i], sums[i + 1]);
  }
  return sums;
}

class Pointers final : public Array {
 public:
  Pointers(SharedArray lengths, std::vector<Count> milestones)
      : Array({lengths->name(), lengths->size() + 1, true}),
        lengths_(std::move(lengths)),
        milestones_(std::move(milestones)) {}

 private:
  void read_reals(Count first, std::span<double> out) const override { copy(first, out); }
  void read_integers(Count first, std::span<Index> out) const override { copy(first, out); }

  template <typename Wanted>
  void copy(Count first, std::span<Wanted> out) const {
    for (Count at = 0; at < std::ssize(out);) {
      const Count milestone = (first + at) / rows_per_milestone;
      const Index from = milestone * rows_per_milestone;
      const Index last = std::min(from + rows_per_milestone, first + std::ssize(out)) - 1;
      const std::vector<Count> sums = running_sum(*lengths_, {from, last}, milestones_[milestone]);
      for (; first + at <= last; ++at) out[at] = static_cast<Wanted>(sums[first + at - from]);
    }
  }

  SharedArray lengths_;
  std::vector<Count> milestones_;  ///< The entries before every so many rows, and in all.
};

}  // namespace

SharedArray packed_array(const SharedBytes& file, Count offset, Count size, NumberType type) {
  if (size < 0 || offset > file->size() || size > (file->size() - offset) / type.bytes) {
    throw bad_input("{}: has no room for {} numbers of {} bytes from byte {} on; it may have been cut short",
                    file->name(), size, type.bytes, offset);
  }
  if (type.kind == NumberType::Kind::complex) {
    const NumberType part = NumberType::real(type.bytes / 2, type.order);
    return complex_array(array_of<float, double, long double>(file, offset, 2 * size, part));
  }
  if (type.kind == NumberType::Kind::real) return array_of<float, double, long double>(file, offset, size, type);
  if (type.kind == NumberType::Kind::integer) {
    return array_of<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(file, offset, size, type);
  }
  return array_of<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(file, offset, size, type);
}

SharedArray pointers_from(const Comm& comm, const SharedArray& lengths) {
  const Range stretches = comm.share().of(ceil_div(lengths->size(), rows_per_milestone));
  const std::vector<Count> sums = comm.concatenate(collectively(comm, [&] {
    std::vector<Count> mine;
    for (Count i = stretches.begin; i < stretches.end; ++i) {
      const Range rows{i * rows_per_milestone, std::min((i + 1) * rows_per_milestone, lengths->size())};
      mine.push_back(running_sum(*lengths, rows, 0).back());
    }
    return mine;
  }));
  std::vector<Count> milestones{0};
  for (const Count sum : sums) milestones.push_back(add_lengths(milestones.back(), sum));
  return std::make_shared<Pointers>(lengths, std::move(milestones));
}

void require_total(const Array& pointers, Count entries) {
  if (const auto total = pointers.at<Count>(pointers.size() - 1); total != entries) {
    throw bad_input("{}: the row lengths add up to {}, but the header gives {} entries", pointers.name(), total,
                    entries);
  }
}

}  // namespace dspmv
