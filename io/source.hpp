#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/csr.hpp"

namespace dspmv {

using EntrySink = std::function<void(std::span<const Entry>)>;

/// What one share of a file held, for the checks that need the whole of it.
struct Tally {
  Count records = 0;
  Count below_diagonal = 0;
  Count above_diagonal = 0;

  Tally operator+(const Tally& other) const {
    return {records + other.records, below_diagonal + other.below_diagonal, above_diagonal + other.above_diagonal};
  }
};

/// A matrix that can be read in shares, as often as needed. Reading is rank-local.
class MatrixSource {
 public:
  struct Description {
    std::string name;
    Shape shape;
    double entries = 0;  ///< Roughly, before repeats are merged.
    Repeats repeats = Repeats::sum;
  };

  explicit MatrixSource(Description description) : description_(std::move(description)) {}
  MatrixSource(const MatrixSource&) = delete;
  MatrixSource& operator=(const MatrixSource&) = delete;
  virtual ~MatrixSource() = default;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const std::string& name() const { return description_.name; }
  [[nodiscard]] Shape shape() const { return description_.shape; }

  /// Gives `sink` the entries of one share, in batches of bounded size, with any stored triangle mirrored.
  /// The shares of any one count, taken in order, give the same sequence.
  [[nodiscard]] virtual Tally read_entries(Share share, const EntrySink& sink) const = 0;

  /// Throws unless the sum over all shares is what the source promised.
  virtual void check(const Tally& /*whole*/) const {}

 private:
  Description description_;
};

/// A source that can go straight to any row.
class RowSource : public MatrixSource {
 public:
  using MatrixSource::MatrixSource;
  using BlockVisitor = std::function<void(Range rows, const GlobalCsr& block)>;

  /// Where the stored entries of each row begin, and where the last one's end. The origin is the source's own.
  [[nodiscard]] virtual std::vector<Count> row_starts(Range rows) const = 0;

  /// Canonical, with every column in range and every value finite.
  [[nodiscard]] GlobalCsr read_rows(Range rows) const;

  /// Reads in blocks of at most `block_entries`, or of one row if that is longer.
  void read_blocks(Range rows, Count block_entries, const BlockVisitor& visit) const;

  [[nodiscard]] Tally read_entries(Share share, const EntrySink& sink) const final;

 private:
  /// Fills the columns and values of `block`, whose starts are as `row_starts` gave them.
  virtual void read_stored(Range rows, GlobalCsr& block) const = 0;

  [[nodiscard]] GlobalCsr read_block(Range rows, std::vector<Count> starts) const;
};

/// Collects entries, and hands them to a sink in batches.
class EntryBatcher {
 public:
  explicit EntryBatcher(const EntrySink& sink) : sink_(sink) {}

  void add(const Entry& entry) {
    batch_.push_back(entry);
    if (batch_.size() == batch_size) flush();
  }

  void flush() {
    sink_(batch_);
    batch_.clear();
  }

 private:
  static constexpr std::size_t batch_size = 4096;

  const EntrySink& sink_;
  std::vector<Entry> batch_;
};

std::unique_ptr<MatrixSource> transposed(std::unique_ptr<MatrixSource> source);

}  // namespace dspmv
