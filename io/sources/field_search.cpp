// Whether a complex source has any imaginary part that is not zero. Nearly always the first few entries tell, but a
// file may begin with its real diagonal, and a program may save a real matrix as a complex one.

#include <atomic>

#include "core/meter.hpp"
#include "io/sources/load.hpp"

namespace dspmv {
namespace {

/// Leaves a read whose rest is not needed.
struct Enough : std::exception {};

class FieldSearch {
 public:
  FieldSearch(const Comm& comm, const MatrixSource& source)
      : comm_(comm), source_(source), values_(source.stored_values()), is_stream_(is_stream(source)) {
    constexpr double most_pieces = 1e5;
    const double entries = values_ != nullptr ? static_cast<double>(values_->size()) : source.description().entries;
    const Count piece_entries = std::max(cached_entries, values_ != nullptr ? values_->chunk() : 0);
    const double pieces = entries / static_cast<double>(comm.size() * piece_entries);
    if (!is_stream_) pieces_ = 1 + static_cast<Count>(std::min(pieces, most_pieces));
  }

  /// Collective. Each round takes pieces from all over each rank's share, eight times as close as the round before.
  bool finds_imaginary_part() {
    constexpr Count growth = 8;
    Count step = 1;
    while (step * growth < pieces_) step *= growth;
    Meter meter(source_.description().entries / (is_stream_ ? 1 : comm_.size()));
    for (bool is_first = true; step > 0; step /= growth, is_first = false) {
      const auto search = [&](const Task& task) {
        if (is_first || task.index % growth != 0) search_piece(task.index * step, meter);
      };
      collectively(comm_, [&] {
        if (comm_.is_root() || !is_stream_) parallel_for(ceil_div(pieces_, step), search);
      });
      if (comm_.max(is_found_ ? 1 : 0) > 0) return true;
    }
    return false;
  }

 private:
  static bool is_stream(const MatrixSource& source) {
    const Array* values = source.stored_values();
    return values != nullptr ? values->is_stream() : source.description().is_stream;
  }

  void search_piece(Count piece, Meter& meter) {
    if (is_found_) return;
    const Share share = is_stream_ ? Share() : Share{(comm_.rank() * pieces_) + piece, comm_.size() * pieces_};
    const auto take = [&](const auto& items, const auto& value_of) {
      meter.advance(std::ssize(items));
      if (std::ranges::any_of(items, [](Complex<double> value) { return value.im != 0; }, value_of)) is_found_ = true;
      if (is_found_) throw Enough();
    };
    try {
      if (values_ != nullptr) {
        read_values(share, [&](const auto& values) { take(values, std::identity()); });
      } else {
        using Item = Entry<Complex<double>>;
        std::ignore = source_.read_entries<Complex<double>>(
            share, [&](std::span<const Item> batch) { take(batch, &Item::value); });
      }
    } catch (const Enough&) {  // NOLINT(bugprone-empty-catch): is_found_ has the answer
    }
  }

  /// The indices need not be read.
  void read_values(Share share, const auto& take) const {
    constexpr Count longest = Count{1} << 14U;
    const Range mine = share.of(values_->size());
    std::vector<Complex<double>> values;
    for (Count first = mine.begin; first < mine.end; first += longest) {
      values.resize(std::min(longest, mine.end - first));
      values_->read(first, std::span(values));
      take(values);
    }
  }

  const Comm& comm_;
  const MatrixSource& source_;
  const Array* values_;
  bool is_stream_;
  Count pieces_ = 1;  ///< Of each rank.
  std::atomic<bool> is_found_ = false;
};

}  // namespace

Field field_of_values(const Comm& comm, const MatrixSource& source) {
  const bool needs_complex = source.field() == Field::complex && FieldSearch(comm, source).finds_imaginary_part();
  return needs_complex ? Field::complex : Field::real;
}

}  // namespace dspmv
