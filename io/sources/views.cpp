#include "io/sources/views.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

class TransposedSource final : public MatrixSource {
 public:
  explicit TransposedSource(std::unique_ptr<MatrixSource> source)
      : MatrixSource(describe(source->description())), source_(std::move(source)) {
    remarks = source_->remarks;
    if (remarks.genes != Genes::unknown) remarks.genes = remarks.genes == Genes::rows ? Genes::columns : Genes::rows;
    caveat = source_->caveat;
  }

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    EntryBatcher batcher(sink);
    const Tally tally = source_->read_entries(share, [&](std::span<const Entry> entries) {
      for (const Entry& entry : entries) batcher.add({entry.col, entry.row, entry.value});
    });
    batcher.flush();
    return tally;
  }

  [[nodiscard]] double estimate_entries() const override { return source_->estimate_entries(); }
  void check(const Tally& whole) const override { source_->check(whole); }

 private:
  static Description describe(Description original) {
    original.shape = original.shape.transposed();
    return original;
  }

  std::unique_ptr<MatrixSource> source_;
};

class MirroredSource final : public MatrixSource {
 public:
  MirroredSource(std::unique_ptr<MatrixSource> triangle, Symmetry symmetry, std::string declaration)
      : MatrixSource(describe(triangle->description())),
        triangle_(std::move(triangle)),
        sign_(symmetry == Symmetry::skew ? -1 : 1),
        declaration_(std::move(declaration)) {}

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const override {
    EntryBatcher batcher(sink);
    Tally sides;
    const Tally tally = triangle_->read_entries(share, [&](std::span<const Entry> entries) {
      for (const Entry& entry : entries) {
        batcher.add(entry);
        if (entry.row == entry.col) continue;
        ++(entry.row > entry.col ? sides.below_diagonal : sides.above_diagonal);
        batcher.add({entry.col, entry.row, sign_ * entry.value});
      }
    });
    batcher.flush();
    return tally + sides;
  }

  [[nodiscard]] double estimate_entries() const override { return 2 * triangle_->estimate_entries(); }

  void check(const Tally& whole) const override {
    triangle_->check(whole);
    // Mirroring a matrix that is stored whole would silently double it.
    if (whole.below_diagonal == 0 || whole.above_diagonal == 0) return;
    throw bad_input(
        "{0}: {1} says that one triangle is stored, but it has {2} below the diagonal and {3} above it; if the whole "
        "matrix is there, change {1} to 'general'",
        name(), declaration_, count_entries(whole.below_diagonal), with_commas(whole.above_diagonal));
  }

 private:
  static Description describe(Description triangle) {
    triangle.entries *= 2;
    return triangle;
  }

  std::unique_ptr<MatrixSource> triangle_;
  double sign_;
  std::string declaration_;
};

}  // namespace

std::unique_ptr<MatrixSource> transposed(std::unique_ptr<MatrixSource> source) {
  return std::make_unique<TransposedSource>(std::move(source));
}

std::unique_ptr<MatrixSource> mirrored(std::unique_ptr<MatrixSource> triangle, Symmetry symmetry,
                                       std::string declaration) {
  if (symmetry == Symmetry::general) return triangle;
  if (const auto [rows, cols] = triangle->shape(); rows != cols) {
    throw bad_input("{}: a matrix of {} x {} cannot have the symmetry that {} gives it", triangle->name(), rows, cols,
                    declaration);
  }
  return std::make_unique<MirroredSource>(std::move(triangle), symmetry, std::move(declaration));
}

}  // namespace dspmv
