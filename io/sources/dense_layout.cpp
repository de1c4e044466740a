#include "core/error.hpp"
#include "io/sources/layouts.hpp"

namespace dspmv {
namespace {

/// A grid cut into pieces that are worth a read each.
template <WideScalar V>
class Pieces {
 public:
  explicit Pieces(Grid grid) : grid_(std::move(grid)) {
    constexpr Count worth_a_read = Count{1} << 16U;
    const auto [rows, cols] = grid_.tile;
    const Count across = std::clamp<Count>(ceil_div(grid_.shape.cols, cols), 1, ceil_div(worth_a_read, rows * cols));
    piece_ = {rows * std::max<Count>(1, worth_a_read / (rows * cols * across)), cols * across};
    in_a_band_ = ceil_div(grid_.shape.cols, piece_.cols);
  }

  [[nodiscard]] Count count() const { return ceil_div(grid_.shape.rows, piece_.rows) * in_a_band_; }

  /// Calls `use` with every element of one piece.
  void visit(Count piece, const auto& use) const {
    const Index top = piece / in_a_band_ * piece_.rows;
    const Index left = piece % in_a_band_ * piece_.cols;
    const Range rows{top, std::min(top + piece_.rows, grid_.shape.rows)};
    const Range columns{left, std::min(left + piece_.cols, grid_.shape.cols)};
    std::vector<V> values(rows.size() * columns.size());
    grid_.read(rows, columns, parts_of(std::span(values)));
    auto value = values.begin();
    for (Index row = rows.begin; row < rows.end; ++row) {
      for (Index col = columns.begin; col < columns.end; ++col) use(Entry<V>{row, col, *value++});
    }
  }

  /// Judged by a few pieces, since a matrix of mostly zeros may fit in memory where a full one would not.
  /// A stream has to be gone through in any case, and dealing it out evenly takes the true number.
  [[nodiscard]] double estimate_nonzeros() const {
    const Count samples = grid_.is_stream ? count() : std::min<Count>(count(), 8);
    double nonzeros = 0;
    for (Count i = 0; i < samples; ++i) {
      visit(Share{i, samples}.of(count()).begin, [&](const Entry<V>& entry) { nonzeros += entry.value != 0 ? 1 : 0; });
    }
    return samples == 0 ? 0 : nonzeros * static_cast<double>(count()) / static_cast<double>(samples);
  }

 private:
  Grid grid_;
  Shape piece_;
  Count in_a_band_ = 0;
};

template <WideScalar V>
class DenseSource final : public SourceOf<V> {
 public:
  DenseSource(Grid grid, Major major, Role role)
      : SourceOf<V>(describe(grid, major)), pieces_(std::move(grid)), major_(major), role_(role) {}

  [[nodiscard]] double estimate_entries() const override {
    if (role_ == Role::vector) return this->description().entries;
    if (!nonzeros_) nonzeros_ = pieces_.estimate_nonzeros();
    return *nonzeros_;
  }

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    EntryBatcher<V> batcher(sink);
    const Range mine = share.of(pieces_.count());
    for (Count piece = mine.begin; piece < mine.end; ++piece) {
      pieces_.visit(piece, [&](Entry<V> entry) {
        if (major_ == Major::columns) std::swap(entry.row, entry.col);
        if (!is_finite(entry.value)) throw not_finite(this->name(), entry);
        if (entry.value != 0 || role_ == Role::vector) batcher.add(entry);
      });
    }
    batcher.flush();
    return {};
  }

  static MatrixSource::Description describe(const Grid& grid, Major major) {
    return {grid.name, major == Major::rows ? grid.shape : grid.shape.transposed(),
            static_cast<double>(dense_size(grid.name, grid.shape)), Repeats::sum, grid.is_stream};
  }

  Pieces<V> pieces_;
  Major major_;
  Role role_;
  mutable std::optional<double> nonzeros_;
};

}  // namespace

Count dense_size(const std::string& name, Shape shape) {
  if (static_cast<double>(shape.rows) * static_cast<double>(shape.cols) <= 0x1p62) return shape.rows * shape.cols;
  throw bad_input("{}: no file can hold a dense array of {} x {}", name, shape.rows, shape.cols);
}

std::unique_ptr<MatrixSource> dense_matrix(Grid grid, Major major, Role role) {
  const Field field = grid.field;
  return make_source<DenseSource>(field, std::move(grid), major, role);
}

std::unique_ptr<MatrixSource> dense_matrix(const SharedArray& values, Shape shape, Major major, Role role) {
  values->require_size(dense_size(values->name(), shape), fmt::format("to fill {} x {}", shape.rows, shape.cols));
  const Shape stored = major == Major::rows ? shape : shape.transposed();
  const auto read = [values, stored](Range rows, Range columns, std::span<double> out) {
    values->read_parts((rows.begin * stored.cols) + columns.begin, out);
  };
  return dense_matrix({values->name(), stored, {1, 1}, values->is_stream(), values->field(), read}, major, role);
}

}  // namespace dspmv
