// Text with one value on each line. A value's position follows from the number of those before it, so the ranks first
// count the values in pieces of the text.

#include "core/threads.hpp"
#include "io/text/ending.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/matrix_market_header.hpp"
#include "io/text/record.hpp"

namespace dspmv::matrix_market {
namespace {

template <WideScalar V>
V read_value(const Header& header, const LineReader& lines, std::string_view line) {
  Record record(lines, line, header.value_form());
  const V value = record.value<V>();
  record.end();
  return value;
}

struct ValueCounts {
  std::string_view comment_marks;
  std::vector<Count> starts;  ///< The values before each piece, and in all.
  Count nonzeros = 0;

  [[nodiscard]] Count pieces() const { return std::ssize(starts) - 1; }
};

/// Collective.
ValueCounts count_values(const Comm& comm, const Bytes& text, const Header& header, std::string_view comment_marks) {
  constexpr Count piece_bytes = Count{1} << 20U;
  const Count pieces = text.is_stream() ? 1 : (16L * comm.size()) + (header.body.size() / piece_bytes);
  const Range mine = comm.share().of(pieces);
  std::vector<Count> counts(mine.size());
  std::atomic<Count> nonzeros = 0;
  const auto count_piece = [&](const Task& task) {
    const Count piece = mine.begin + task.index;
    LineReader lines(text, header.bytes_of({piece, pieces}));
    Count values = 0;
    Count own_nonzeros = 0;
    while (const std::optional<std::string_view> line = lines.next_record(comment_marks)) {
      // A title or a second column would be a wrong count, but the line tells more.
      if (values++ == 0 && piece == 0) {
        with_wide_scalar(header.field, [&]<WideScalar V> { read_value<V>(header, lines, *line); });
      }
      if (std::ranges::any_of(*line, [](char c) { return '1' <= c && c <= '9'; })) ++own_nonzeros;
    }
    counts[task.index] = values;
    nonzeros += own_nonzeros;
  };
  collectively(comm, [&] { parallel_for(mine.size(), count_piece); });
  return {comment_marks, starts_of(comm.concatenate(counts)), comm.sum(nonzeros.load())};
}

/// Goes down the columns of an array, or of its lower triangle.
class Position {
 public:
  Position(const Header& header, Count values_before) : rows_(header.shape.rows), symmetry_(header.symmetry) {
    if (symmetry_ == Symmetry::general && rows_ > 0) col_ = values_before / rows_;
    row_ = top() + values_before - col_ * rows_;
    settle();
  }

  /// Returns the position that it leaves.
  template <WideScalar V>
  Entry<V> advance(V value) {
    const Entry<V> entry{row_++, col_, value};
    settle();
    return entry;
  }

 private:
  [[nodiscard]] Index top() const {
    return symmetry_ == Symmetry::general ? 0 : col_ + (symmetry_ == Symmetry::skew ? 1 : 0);
  }

  void settle() {
    while (row_ >= rows_ && top() < rows_) {
      ++col_;
      row_ += top() - rows_;
    }
  }

  Index rows_;
  Symmetry symmetry_;
  Index col_ = 0;
  Index row_ = 0;
};

template <WideScalar V>
class ArraySource final : public SourceOf<V> {
 public:
  ArraySource(SharedBytes text, const Header& header, ValueCounts counts, Role role)
      : SourceOf<V>({text->name(), header.shape,
                     static_cast<double>(role == Role::vector ? counts.starts.back() : counts.nonzeros), Repeats::sum,
                     text->is_stream()}),
        text_(std::move(text)),
        header_(header),
        counts_(std::move(counts)),
        role_(role) {}

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    EntryBatcher<V> batcher(sink);
    const Range mine = share.of(counts_.pieces());
    for (Count piece = mine.begin; piece < mine.end; ++piece) {
      LineReader lines(*text_, header_.bytes_of({piece, counts_.pieces()}));
      Position position(header_, counts_.starts[piece]);
      Count left = counts_.starts[piece + 1] - counts_.starts[piece];
      while (const std::optional<std::string_view> line = lines.next_record(counts_.comment_marks)) {
        if (--left < 0) break;
        const Entry<V> entry = position.advance(read_value<V>(header_, lines, *line));
        if (entry.value != 0 || role_ == Role::vector) batcher.add(entry);
      }
      if (left != 0) throw changed_file(this->name());
    }
    batcher.flush();
    return {};
  }

  SharedBytes text_;
  Header header_;
  ValueCounts counts_;
  Role role_;
};

}  // namespace

std::unique_ptr<MatrixSource> array_source(const Comm& comm, const SharedBytes& text, const Header& header, Role role) {
  ValueCounts counts = count_values(comm, *text, header, "%");
  collectively(comm, [&] { header.require_records(text->name(), counts.starts.back()); });
  return make_source<ArraySource>(header.field, text, header, std::move(counts), role);
}

std::unique_ptr<MatrixSource> open_column(const Comm& comm, const InputFile& file, Role role) {
  const SharedBytes text = collectively(comm, [&] { return file.open(); });
  on_root(comm, [&] { require_whole_last_number(*text); });
  Header header;
  header.body = {0, text->size()};
  ValueCounts counts = count_values(comm, *text, header, column_comment_marks);
  header.shape = {counts.starts.back(), 1};
  return make_source<ArraySource>(header.field, text, header, std::move(counts), role);
}

}  // namespace dspmv::matrix_market
