// The option `phases`: a view of a generated matrix in which each position has a random phase.

#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

class RandomPhases {
 public:
  /// The other keys of this stream are the rows of RandomValues.
  explicit RandomPhases(const Recipe& recipe) : random_(recipe.random(Purpose::values).at(~std::uint64_t{0})) {}

  /// The square of a point in the unit disc has a uniform angle, and needs neither a sine nor a root.
  [[nodiscard]] Complex<double> at(Index row, Index col) const {
    for (Random draws = random_.at(row).at(col);;) {
      const Complex<double> point{draws.signed_uniform(), draws.signed_uniform()};
      const double square = squared_magnitude(point);
      if (square > 0 && square <= 1) return point * point / square;
    }
  }

 private:
  Random random_;
};

class PhasedEntries final : public SourceOf<Complex<double>> {
 public:
  PhasedEntries(const Recipe& recipe, std::unique_ptr<MatrixSource> source)
      : SourceOf(source->description()), source_(std::move(source)), phases_(recipe) {}

 private:
  [[nodiscard]] Tally read_share(Share share, const EntrySink<Complex<double>>& sink) const override {
    EntryBatcher<Complex<double>> batcher(sink);
    const Tally tally = source_->read_entries<Complex<double>>(share, [&](auto entries) {
      for (const auto& [row, col, value] : entries) batcher.add({row, col, value * phases_.at(row, col)});
    });
    batcher.flush();
    return tally;
  }

  std::unique_ptr<MatrixSource> source_;
  RandomPhases phases_;
};

class PhasedRows final : public RowSourceOf<Complex<double>> {
 public:
  PhasedRows(const Recipe& recipe, std::unique_ptr<MatrixSource> source)
      : RowSourceOf(source->description()), source_(std::move(source)), phases_(recipe) {}

  [[nodiscard]] std::vector<Count> row_starts(Range rows) const override {
    return source_->by_rows()->row_starts(rows);
  }

 private:
  void fill_block(Range rows, GlobalCsr<Complex<double>>& block) const override {
    source_->by_rows()->read_stored(rows, block);
    for (Index i = 0, k = 0; i < rows.size(); ++i) {
      for (; k < block.starts[i + 1] - block.starts.front(); ++k) {
        block.values[k] *= phases_.at(rows.begin + i, block.columns[k]);
      }
    }
  }

  std::unique_ptr<MatrixSource> source_;
  RandomPhases phases_;
};

}  // namespace

std::unique_ptr<MatrixSource> with_any_phases(const Recipe& recipe, std::unique_ptr<MatrixSource> source) {
  if (!recipe.has_phases()) return source;
  if (source->by_rows() != nullptr) return std::make_unique<PhasedRows>(recipe, std::move(source));
  return std::make_unique<PhasedEntries>(recipe, std::move(source));
}

}  // namespace dspmv::gen
