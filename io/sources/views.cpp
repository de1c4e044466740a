#include "io/sources/views.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

template <WideScalar V>
class TransposedSource final : public SourceOf<V> {
 public:
  TransposedSource(std::unique_ptr<MatrixSource> source, bool conjugates)
      : SourceOf<V>(describe(source->description())), source_(std::move(source)), conjugates_(conjugates) {
    this->remarks = source_->remarks;
    Genes& genes = this->remarks.genes;
    if (genes != Genes::unknown) genes = genes == Genes::rows ? Genes::columns : Genes::rows;
    this->caveat = source_->caveat;
  }

  [[nodiscard]] const Array* stored_values() const override { return source_->stored_values(); }
  [[nodiscard]] double estimate_entries() const override { return source_->estimate_entries(); }
  void check(const Tally& whole) const override { source_->check(whole); }

 private:
  static MatrixSource::Description describe(MatrixSource::Description original) {
    original.shape = original.shape.transposed();
    return original;
  }

  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    EntryBatcher<V> batcher(sink);
    const Tally tally = source_->read_entries<V>(share, [&](std::span<const Entry<V>> entries) {
      for (const auto& [row, col, value] : entries) batcher.add({col, row, conjugates_ ? conj(value) : value});
    });
    batcher.flush();
    return tally;
  }

  std::unique_ptr<MatrixSource> source_;
  bool conjugates_;
};

template <WideScalar V>
class MirroredSource final : public SourceOf<V> {
 public:
  MirroredSource(std::unique_ptr<MatrixSource> triangle, Symmetry symmetry, std::string declaration)
      : SourceOf<V>(describe(triangle->description())),
        triangle_(std::move(triangle)),
        sign_(symmetry == Symmetry::skew ? -1 : 1),
        conjugates_(symmetry == Symmetry::hermitian),
        declaration_(std::move(declaration)) {}

  [[nodiscard]] const Array* stored_values() const override { return triangle_->stored_values(); }
  [[nodiscard]] double estimate_entries() const override { return 2 * triangle_->estimate_entries(); }

  void check(const Tally& whole) const override {
    triangle_->check(whole);
    // Mirroring a matrix that is stored whole would silently double it.
    if (whole.below_diagonal == 0 || whole.above_diagonal == 0) return;
    throw bad_input(
        "{0}: {1} says that one triangle is stored, but it has {2} below the diagonal and {3} above it; if the whole "
        "matrix is there, change {1} to 'general'",
        this->name(), declaration_, count_entries(whole.below_diagonal), with_commas(whole.above_diagonal));
  }

 private:
  static MatrixSource::Description describe(MatrixSource::Description triangle) {
    triangle.entries *= 2;
    return triangle;
  }

  [[nodiscard]] Tally read_share(Share share, const EntrySink<V>& sink) const override {
    EntryBatcher<V> batcher(sink);
    Tally sides;
    const Tally tally = triangle_->read_entries<V>(share, [&](std::span<const Entry<V>> entries) {
      for (const Entry<V>& entry : entries) {
        batcher.add(entry);
        if (entry.row == entry.col) continue;
        ++(entry.row > entry.col ? sides.below_diagonal : sides.above_diagonal);
        batcher.add({entry.col, entry.row, sign_ * (conjugates_ ? conj(entry.value) : entry.value)});
      }
    });
    batcher.flush();
    return tally + sides;
  }

  std::unique_ptr<MatrixSource> triangle_;
  double sign_;
  bool conjugates_;
  std::string declaration_;
};

}  // namespace

std::unique_ptr<MatrixSource> transposed(std::unique_ptr<MatrixSource> source) {
  const Field field = source->field();
  return make_source<TransposedSource>(field, std::move(source), false);
}

std::unique_ptr<MatrixSource> adjoint(std::unique_ptr<MatrixSource> source) {
  const Field field = source->field();
  return make_source<TransposedSource>(field, std::move(source), true);
}

std::unique_ptr<MatrixSource> mirrored(std::unique_ptr<MatrixSource> triangle, Symmetry symmetry,
                                       std::string declaration) {
  if (symmetry == Symmetry::general) return triangle;
  if (const auto [rows, cols] = triangle->shape(); rows != cols) {
    throw bad_input("{}: a matrix of {} x {} cannot have the symmetry that {} gives it", triangle->name(), rows, cols,
                    declaration);
  }
  const Field field = triangle->field();
  return make_source<MirroredSource>(field, std::move(triangle), symmetry, std::move(declaration));
}

}  // namespace dspmv
