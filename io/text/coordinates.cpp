// The body of a coordinate file. Lines in the usual spelling take a fast path, and Record judges all others.

#include "io/text/matrix_market_header.hpp"
#include "io/text/quick_scan.hpp"
#include "io/text/record.hpp"

namespace dspmv::matrix_market {
namespace {

template <WideScalar V>
class CoordinateSource final : public SourceOf<V> {
 public:
  CoordinateSource(SharedBytes text, const Header& header)
      : SourceOf<V>({text->name(), header.shape, static_cast<double>(header.records), Repeats::sum, text->is_stream()}),
        text_(std::move(text)),
        header_(header),
        form_(header.is_vector ? "ROW" : "ROW COLUMN") {
    if (!header.is_pattern) form_ += fmt::format(" {}", header.value_form());
  }

  void check(const Tally& whole) const override {
    header_.require_records(this->name(), whole.records);
    if (const auto [size, line_offset] = header_.abbreviated_size; !has_digits_for(whole.largest_full_index, size)) {
      throw rounding_error(line_offset, "the sizes", "");
    }
    const auto [neighbour, line_offset] = whole.largest_abbreviation;
    if (!has_digits_for(whole.largest_full_index, neighbour)) {
      throw rounding_error(line_offset, "an index in", fmt::format(" from {}", neighbour));
    }
  }

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    LineReader lines(*text_, header_.bytes_of(share));
    EntryBatcher<V> batcher(sink);
    Tally tally;
    while (const std::optional<std::string_view> line = lines.next_record("%")) {
      batcher.add(read_carefully(Record(lines, *line, form_), tally));
      tally = tally + read_quickly(lines, batcher);
    }
    batcher.flush();
    return tally;
  }

  [[nodiscard]] Error rounding_error(Count line_offset, std::string_view what, std::string_view origin) const {
    LineReader lines(*text_, {line_offset, text_->size()});
    const std::string line = excerpt(lines.next().value_or(""));
    return lines.error(fmt::format(
        "{} {} may have been rounded{}, since no index of as many digits is written in full; save them as integers, "
        "in R with options(scipen = 99)",
        what, line, origin));
  }

  [[nodiscard]] Entry<V> read_carefully(Record record, Tally& tally) const {
    const Entry<V> entry{record.index("row", header_.shape.rows, tally),
                         header_.is_vector ? 0 : record.index("column", header_.shape.cols, tally),
                         header_.is_pattern ? V{1} : record.value<V>()};
    record.end();
    ++tally.records;
    return entry;
  }

  /// Reads as many lines as it can.
  [[gnu::flatten]] Tally read_quickly(LineReader& lines, EntryBatcher<V>& batcher) const {
    const std::string_view ahead = lines.ahead();
    const auto [rows, cols] = header_.shape;
    QuickScan scan(ahead);
    Count records = 0;
    Index largest = 0;
    Count left = scan.left();
    for (Entry<V> entry{0, 0, 1}; left > 0; left = scan.left(), ++records) {
      const bool is_usual = scan.index(rows, entry.row) && (header_.is_vector || scan.index(cols, entry.col)) &&
                            (header_.is_pattern || scan.value(entry.value)) && scan.end_of_line();
      if (!is_usual) break;
      batcher.add(entry);
      largest = std::max({largest, entry.row, entry.col});
    }
    lines.skip(std::ssize(ahead) - left);
    return {.records = records, .largest_full_index = largest + 1};
  }

  SharedBytes text_;
  Header header_;
  std::string form_;
};

}  // namespace

std::unique_ptr<MatrixSource> coordinate_source(SharedBytes text, const Header& header) {
  return make_source<CoordinateSource>(header.field, std::move(text), header);
}

}  // namespace dspmv::matrix_market
