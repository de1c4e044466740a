// Text with one value on each line. A value's position follows from the number of those before it, so the ranks first
// count the values in pieces of the text.

#include "io/text/ending.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/matrix_market_header.hpp"
#include "io/text/record.hpp"

namespace dspmv::matrix_market {
namespace {

double read_value(const LineReader& lines, std::string_view line) {
  Record record(lines, line, "VALUE");
  const double value = record.value();
  record.end();
  return value;
}

struct HaloCounter {
  std::string_view comment_marks;
  std::vector<Count> starts;  ///< The values before each piece, and in all.
  Count nonzeros = 0;

  [[nodiscard]] Count pieces() const { return std::ssize(starts) - 1; }
};

/// Collective.
HaloCounter take_census(const Comm& comm, const Bytes& text, const Header& header, std::string_view comment_marks) {
  const Count pieces = text.is_stream() ? 1 : 16 * comm.size();
  const Range mine = comm.share().of(pieces);
  std::vector<Count> counts(mine.size());
  Count nonzeros = 0;
  collectively(comm, [&] {
    for (Count piece = mine.begin; piece < mine.end; ++piece) {
      LineReader lines(text, header.bytes_of({piece, pieces}));
      while (const std::optional<std::string_view> line = lines.next_record(comment_marks)) {
        // A title or a second column would be a wrong count, but the line tells more.
        if (piece == 0 && counts.front() == 0) read_value(lines, *line);
        ++counts[piece - mine.begin];
        if (std::ranges::any_of(*line, [](char c) { return '1' <= c && c <= '9'; })) ++nonzeros;
      }
    }
  });
  return {comment_marks, starts_of(comm.concatenate(counts)), comm.sum(nonzeros)};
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
  Entry advance(double value) {
    const Entry entry{row_++, col_, value};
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

class ArraySource final : public MatrixSource {
 public:
  ArraySource(SharedBytes text, const Header& header, HaloCounter halo_counter, Role role)
      : MatrixSource({text->name(), header.shape,
                      static_cast<double>(role == Role::vector ? halo_counter.starts.back() : halo_counter.nonzeros),
                      Repeats::sum, text->is_stream()}),
        text_(std::move(text)),
        header_(header),
        halo_counter_(std::move(halo_counter)),
        role_(role) {}

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    EntryBatcher batcher(sink);
    const Range mine = share.of(halo_counter_.pieces());
    for (Count piece = mine.begin; piece < mine.end; ++piece) {
      LineReader lines(*text_, header_.bytes_of({piece, halo_counter_.pieces()}));
      Position position(header_, halo_counter_.starts[piece]);
      Count left = halo_counter_.starts[piece + 1] - halo_counter_.starts[piece];
      while (const std::optional<std::string_view> line = lines.next_record(halo_counter_.comment_marks)) {
        if (--left < 0) break;
        const Entry entry = position.advance(read_value(lines, *line));
        if (entry.value != 0 || role_ == Role::vector) batcher.add(entry);
      }
      if (left != 0) throw bad_input("{}: changed while the job ran", name());
    }
    batcher.flush();
    return {};
  }

 private:
  SharedBytes text_;
  Header header_;
  HaloCounter halo_counter_;
  Role role_;
};

}  // namespace

std::unique_ptr<MatrixSource> array_source(const Comm& comm, const SharedBytes& text, const Header& header, Role role) {
  HaloCounter halo_counter = take_census(comm, *text, header, "%");
  collectively(comm, [&] { header.require_records(text->name(), halo_counter.starts.back()); });
  return std::make_unique<ArraySource>(text, header, std::move(halo_counter), role);
}

std::unique_ptr<MatrixSource> open_column(const Comm& comm, const InputFile& file, Role role) {
  const SharedBytes text = collectively(comm, [&] { return file.open(); });
  on_root(comm, [&] { require_whole_last_number(*text); });
  Header header;
  header.body = {0, text->size()};
  HaloCounter halo_counter = take_census(comm, *text, header, column_comment_marks);
  header.shape = {halo_counter.starts.back(), 1};
  return std::make_unique<ArraySource>(text, header, std::move(halo_counter), role);
}

}  // namespace dspmv::matrix_market
