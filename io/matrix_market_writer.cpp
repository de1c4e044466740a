#include <iterator>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "io/matrix_market.hpp"
#include "io/mpi_file.hpp"

namespace dspmv::matrix_market {
namespace {

/// All lines have one length, so that a rank knows where its own begin before any value has been computed.
class CoordinateWriter final : public RowWriter {
 public:
  CoordinateWriter(const Comm& comm, const std::string& path, const RowShare& share)
      : comm_(comm),
        file_(comm, path, MpiFile::Mode::create),
        row_width_(fmt::formatted_size("{}", share.shape.rows)),
        column_width_(fmt::formatted_size("{}", share.shape.cols)),
        row_(share.first_row) {
    const std::string header = fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n",
                                           share.shape.rows, share.shape.cols, share.entries);
    offset_ = std::ssize(header) + share.first_entry * static_cast<Count>(row_width_ + column_width_ + value_width + 3);
    on_root(comm, [&] { file_.write(0, std::as_bytes(std::span(header))); });
  }

  void append(const GlobalCsr& rows) override {
    fmt::memory_buffer text;
    for (Index row = 0; row < rows.rows(); ++row, ++row_) {
      for (Count k = rows.starts[row]; k < rows.starts[row + 1]; ++k) {
        fmt::format_to(fmt::appender(text), FMT_COMPILE("{:{}} {:{}} {:{}}\n"), row_ + 1, row_width_,
                       rows.columns[k] + 1, column_width_, rows.values[k], value_width);
      }
    }
    file_.write(offset_, std::as_bytes(std::span(text.data(), text.size())));
    offset_ += static_cast<Count>(text.size());
  }

  void close() override {
    collectively(comm_, [&] { file_.close(); });
  }

 private:
  static constexpr std::size_t value_width = 24;  // as in -1.2345678901234567e-308

  Comm comm_;
  MpiFile file_;
  std::size_t row_width_;
  std::size_t column_width_;
  Index row_;
  Count offset_ = 0;
};

}  // namespace

std::unique_ptr<RowWriter> create_matrix(const Comm& comm, const std::string& path, const RowShare& share) {
  return std::make_unique<CoordinateWriter>(comm, path, share);
}

}  // namespace dspmv::matrix_market
