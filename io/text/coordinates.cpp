// The body of a coordinate file. Lines in the usual spelling take a fast path, and Record judges all others.

#include "io/text/matrix_market_header.hpp"
#include "io/text/quick_scan.hpp"
#include "io/text/record.hpp"

namespace dspmv::matrix_market {
namespace {

class CoordinateSource final : public MatrixSource {
 public:
  CoordinateSource(SharedBytes text, const Header& header)
      : MatrixSource(
            {text->name(), header.shape, static_cast<double>(header.records), Repeats::sum, text->is_stream()}),
        text_(std::move(text)),
        header_(header),
        form_(fmt::format("ROW{}{}", header.is_vector ? "" : " COLUMN", header.is_pattern ? "" : " VALUE")) {}

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    LineReader lines(*text_, header_.bytes_of(share));
    EntryBatcher batcher(sink);
    Tally tally;
    while (const std::optional<std::string_view> line = lines.next_record("%")) {
      batcher.add(read_carefully(Record(lines, *line, form_)));
      tally.records += 1 + read_quickly(lines, batcher);
    }
    batcher.flush();
    return tally;
  }

  void check(const Tally& whole) const override { header_.require_records(name(), whole.records); }

 private:
  [[nodiscard]] Entry read_carefully(Record record) const {
    const Entry entry{record.index("row", shape().rows), header_.is_vector ? 0 : record.index("column", shape().cols),
                      header_.is_pattern ? 1 : record.value()};
    record.end();
    return entry;
  }

  /// Returns how many lines it could read.
  [[gnu::flatten]] Count read_quickly(LineReader& lines, EntryBatcher& batcher) const {
    const std::string_view ahead = lines.ahead();
    const auto [rows, cols] = shape();
    QuickScan scan(ahead);
    Count records = 0;
    Count left = scan.left();
    for (Entry entry{0, 0, 1}; left > 0; left = scan.left(), ++records) {
      const bool is_usual = scan.index(rows, entry.row) && (header_.is_vector || scan.index(cols, entry.col)) &&
                            (header_.is_pattern || scan.value(entry.value)) && scan.end_of_line();
      if (!is_usual) break;
      batcher.add(entry);
    }
    lines.skip(std::ssize(ahead) - left);
    return records;
  }

  SharedBytes text_;
  Header header_;
  std::string form_;
};

}  // namespace

std::unique_ptr<MatrixSource> coordinate_source(SharedBytes text, const Header& header) {
  return std::make_unique<CoordinateSource>(std::move(text), header);
}

}  // namespace dspmv::matrix_market
