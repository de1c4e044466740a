#pragma once

#include <optional>

#include "dist/timing.hpp"
#include "dist/vector/norms.hpp"
#include "jobs/checks/spmv_check.hpp"
#include "jobs/runtime/formats.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {

inline constexpr Count timed_batches = 9;

struct Timing {
  std::string format;
  double ms;
  double setup_ms;  ///< From CSR on the devices to the format.
  Count bytes;
};

/// One matrix, ready to be multiplied in one format after another. Every member is collective.
template <Scalar T>
class SpmvBenchmark {
 public:
  SpmvBenchmark(const Run& run, const std::string& name, const MatrixSource& source, int width, Count repeat)
      : run_(run),
        name_(name),
        width_(width),
        repeat_(repeat),
        rows_(load(source)),
        local_x_(random_block(run.is_transposed() ? rows_.distribution().rows() : rows_.distribution().cols())),
        serial_check_(
            run, {name, shape(), entries_, width_, [this](const RowSelection& rows) { return random_block(rows); }}) {
    serial_check_.await();
  }

  [[nodiscard]] Count entries() const { return entries_; }
  [[nodiscard]] Shape shape() const { return run_.as_used(rows_.distribution().shape()); }

  Timing time(std::string_view format, const BlockConverter<T>& convert) {
    run_.clock.enter(Phase::upload);
    const double setup_before = run_.clock.seconds(Phase::setup);
    Matrix<T> a = build_matrix(run_, rows_.take(lifetime_for_products(run_)), convert, width_);
    const double setup = run_.comm().max(run_.clock.seconds(Phase::setup) - setup_before);

    run_.clock.enter(Phase::compute);
    const bool by_columns = format == name_of(baselines::Spmv::cusparse_by_columns);
    const Vector<T> x = by_columns ? Vector<T>(run_.context(), a.domain(), transposed(local_x_, width_), width_)
                                   : Vector<T>(run_.context(), a.domain(), local_x_, width_);
    // Poisoned, so that no format passes on what an earlier one left in memory.
    Vector<T> y(run_.context(), a.range(), std::vector<T>(a.range().local_size() * width_, NAN), width_);
    const double ms = median_ms([&] { a.apply(x, y); });
    if (serial_check_.is_on()) verify(y, by_columns, fmt::format("{} in {}", name_, format_used(format, a)));
    return {format_used(format, a), ms, 1e3 * setup, a.format_bytes()};
  }

  /// Empty for a peer that cannot take this matrix.
  std::optional<double> time_peer(baselines::Spmv peer, baselines::Transposition transposition) {
    try {
      return time(name_of(peer), baselines::converter_for<T>(run_.context(), peer, transposition)).ms;
    } catch (const SharedError& error) {
      if (error.status() != Status::bad_input) throw;
      return std::nullopt;
    }
  }

  /// Of a copy that reads and writes as much as a product must: a format of these bytes, x and y.
  double time_copy(Count format_bytes) {
    Device& device = *run_.context().device;
    const Count moved = format_bytes + ((shape().rows + shape().cols) * width_ * size_of<T>);
    constexpr Count page = 4096;
    const Count half = ceil_div(moved / run_.comm().size(), 2 * page) * page;
    const Count piece = std::min(half, device.largest_array() / 2);
    auto memory = collectively(run_.comm(), [&] { return Buffer<std::byte>(device, 2 * piece); });
    device.clear(memory.data(), memory.bytes());
    return median_ms([&] {
      for (Count left = half; left > 0; left -= piece) {
        device.copy(memory.data() + piece, memory.data(), std::min(left, piece));
      }
    });
  }

 private:
  [[nodiscard]] ReusableRows<T> load(const MatrixSource& source) {
    DistributedCsr<T> a = load_input<T>(run_, source, lifetime_for_products(run_));
    entries_ = run_.comm().sum(a.local.entries());
    return {std::move(a), true};
  }

  /// Each part of each vector is what `reals(seed)` gives for a seed of its own.
  [[nodiscard]] std::vector<T> block_of(const auto& reals) const {
    HostColumns<Real<T>> columns;
    for (int j = 0; j < width_ * parts_in<T>; ++j) columns.push_back(reals(run_.options.seed + j));
    const Count rows = std::ssize(columns.front());
    std::vector<T> block(rows * width_);
    std::ranges::copy(interleaved<Real<T>>(columns, {0, rows}), parts_of(std::span(block)).begin());
    return block;
  }

  /// This rank's rows.
  [[nodiscard]] std::vector<T> random_block(const Layout& layout) const {
    return block_of([&](std::uint64_t seed) {
      return VectorInput<Real<T>>(layout.comm(), "random", layout.total(), "", seed).local_part(layout);
    });
  }

  /// Rank-local. The selected rows of the same.
  [[nodiscard]] std::vector<T> random_block(const RowSelection& rows) const {
    return block_of([&](std::uint64_t seed) {
      return reread_vector<Real<T>>("random", seed, StoredType::inferred, {shape().cols, 1}, rows);
    });
  }

  /// Of a table with rows of this length.
  static std::vector<T> transposed(const std::vector<T>& table, Count length) {
    std::vector<T> result(table.size());
    const Count rows = length == 0 ? 0 : std::ssize(table) / length;
    for (Count row = 0; row < rows; ++row) {
      for (Count j = 0; j < length; ++j) result[(j * rows) + row] = table[(row * length) + j];
    }
    return result;
  }

  [[nodiscard]] double median_ms(const auto& work) const {
    // A format that gives a row of millions of entries to one thread would take hours over the batches.
    if (const double once = median_seconds(run_.context(), 1, [] {}, work); once > 0.5) return 1e3 * once;
    const auto batch = [&] {
      for (Count i = 0; i < repeat_; ++i) work();
    };
    return 1e3 * median_seconds(run_.context(), timed_batches, [] {}, batch) / static_cast<double>(repeat_);
  }

  void verify(const Vector<T>& y, bool by_columns, const std::string& of_what) const {
    run_.clock.enter(Phase::verify);
    const double norm = two_norm(y);
    const HostColumns<T> columns =
        by_columns
            ? Vector<T>(run_.context(), y.layout(), transposed(y.local_part(), shape().rows), width_).local_columns()
            : y.local_columns();
    serial_check_.judge(y.layout(), columns, norm, of_what);
  }

  const Run& run_;
  std::string name_;
  int width_;
  Count repeat_;  ///< The products in a batch.
  Count entries_ = 0;
  ReusableRows<T> rows_;
  std::vector<T> local_x_;
  SpmvCheck<T> serial_check_;
};

}  // namespace dspmv
