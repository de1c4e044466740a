#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/csr.hpp"
#include "core/error.hpp"
#include "io/remarks.hpp"
#include "io/sources/array.hpp"

namespace dspmv {

/// What a file is opened as. A vector is a matrix of one column or row.
enum class Role : std::uint8_t { matrix, vector };

template <WideScalar V>
using EntrySink = std::function<void(std::span<const Entry<V>>)>;

/// What one share of a file held, for the checks that need the whole of it.
struct Tally {
  /// An index such as 1e+06.
  struct Abbreviation {
    Index neighbour = 0;  ///< Which a writer of too few digits would have rounded to it.
    Count line_offset = 0;
  };

  Count records = 0;
  Count below_diagonal = 0;
  Count above_diagonal = 0;
  Index largest_full_index = 0;  ///< Of those that a text spells down to their units.
  Abbreviation largest_abbreviation{};

  Tally operator+(const Tally& other) const {
    return {records + other.records, below_diagonal + other.below_diagonal, above_diagonal + other.above_diagonal,
            std::max(largest_full_index, other.largest_full_index),
            std::ranges::max(largest_abbreviation, other.largest_abbreviation, {}, &Abbreviation::neighbour)};
  }
};

class RowSource;

/// A matrix that can be read in shares, as often as needed. Reading is rank-local, and unless the source is a
/// stream, several threads may read at once. Any source can be read as either WideScalar, but reading an imaginary part
/// other than zero as double fails. A new source derives from SourceOf or RowSourceOf.
class MatrixSource {
 public:
  struct Description {
    std::string name;
    Shape shape;
    double entries = 0;  ///< With all repeats, and the zeros of a dense array. Only a RowSource may have more.
    Repeats repeats = Repeats::sum;
    bool is_stream = false;                ///< Is decompressed from its start, so it comes in a single share.
    Count block_entries = cached_entries;  ///< That a thread should read at once.
  };

  MatrixSource(Description description, Field field) : description_(std::move(description)), field_(field) {}
  MatrixSource(const MatrixSource&) = delete;
  MatrixSource& operator=(const MatrixSource&) = delete;
  virtual ~MatrixSource() = default;

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const std::string& name() const { return description_.name; }
  [[nodiscard]] Shape shape() const { return description_.shape; }

  /// As stored. `field_of_values` finds out whether the imaginary parts matter.
  [[nodiscard]] Field field() const { return field_; }

  /// The array that all values come from, if there is one.
  [[nodiscard]] virtual const Array* stored_values() const { return nullptr; }

  /// Itself, if it can go straight to any row.
  [[nodiscard]] virtual const RowSource* by_rows() const { return nullptr; }

  /// Closer than the description's, for which it may have to read.
  [[nodiscard]] virtual double estimate_entries() const { return description_.entries; }

  /// Gives `sink` the entries of one share, in EntryBatcher's batches, with any stored triangle mirrored.
  /// The shares of any one count, taken in order, give the same sequence.
  template <WideScalar V>
  [[nodiscard]] Tally read_entries(Share share, const EntrySink<V>& sink) const {
    return read_into(share, sink);
  }

  /// Throws unless the sum over all shares is what the source promised.
  virtual void check(const Tally& /*whole*/) const {}

  Remarks remarks;
  std::string caveat;  ///< What the user should know of how the file is read, if anything.

 private:
  [[nodiscard]] virtual Tally read_into(Share share, const EntrySink<double>& sink) const = 0;
  [[nodiscard]] virtual Tally read_into(Share share, const EntrySink<Complex<double>>& sink) const = 0;

  Description description_;
  Field field_;
};

/// A source that stores values of the type V. It converts them for a reader of the other type.
template <WideScalar V>
class SourceOf : public MatrixSource {
 public:
  explicit SourceOf(Description description) : MatrixSource(std::move(description), scalar_field<V>) {}

 private:
  /// As `read_entries`.
  [[nodiscard]] virtual Tally read_share(Share share, const EntrySink<V>& sink) const = 0;

  [[nodiscard]] Tally read_into(Share share, const EntrySink<double>& sink) const final;
  [[nodiscard]] Tally read_into(Share share, const EntrySink<Complex<double>>& sink) const final;
};

/// A Source<V> for the V of this field.
template <template <WideScalar> class Source, typename... Args>
std::unique_ptr<MatrixSource> make_source(Field field, Args&&... args) {
  if (field == Field::real) return std::make_unique<Source<double>>(std::forward<Args>(args)...);
  return std::make_unique<Source<Complex<double>>>(std::forward<Args>(args)...);
}

/// The entries of CSR as a file stores them: unchecked, in any order within a row, and with any repeats.
struct EntryArrays {
  const Array* columns;
  const Array* values;
};

/// Within a row. A reader that takes `any` order is spared a sort.
enum class ColumnOrder : std::uint8_t { ascending, any };

/// A source that can go straight to any row.
class RowSource : public MatrixSource {
 public:
  using MatrixSource::MatrixSource;

  [[nodiscard]] const RowSource* by_rows() const final { return this; }

  /// Where the stored entries of each row begin, and where the last one's end. The origin is the source's own.
  [[nodiscard]] virtual std::vector<Count> row_starts(Range rows) const = 0;

  /// Empty unless those starts are places in the arrays of a file.
  [[nodiscard]] virtual std::optional<EntryArrays> entry_arrays() const { return std::nullopt; }

  /// Replaces `block` by these rows: without repeats, with every column in range and every value finite.
  template <WideScalar V>
  void read_block(Range rows, GlobalCsr<V>& block, ColumnOrder order = ColumnOrder::ascending) const;

  /// Fills and checks the columns and values of `block`, whose starts are as `row_starts` gave them.
  virtual void read_stored(Range rows, GlobalCsr<double>& block) const = 0;
  virtual void read_stored(Range rows, GlobalCsr<Complex<double>>& block) const = 0;

 private:
  [[nodiscard]] Tally read_into(Share share, const EntrySink<double>& sink) const final;
  [[nodiscard]] Tally read_into(Share share, const EntrySink<Complex<double>>& sink) const final;
};

/// A RowSource that stores values of the type V. It converts them for a reader of the other type.
template <WideScalar V>
class RowSourceOf : public RowSource {
 public:
  explicit RowSourceOf(Description description) : RowSource(std::move(description), scalar_field<V>) {}

  void read_stored(Range rows, GlobalCsr<double>& block) const final;
  void read_stored(Range rows, GlobalCsr<Complex<double>>& block) const final;

 private:
  /// As `read_stored`.
  virtual void fill_block(Range rows, GlobalCsr<V>& block) const = 0;
};

/// Collects entries, and hands them to a sink in batches.
template <WideScalar V>
class EntryBatcher {
 public:
  static constexpr std::size_t batch_size = 1024;

  explicit EntryBatcher(const EntrySink<V>& sink) : sink_(sink) {}

  void add(const Entry<V>& entry) {
    batch_[size_++] = entry;
    if (size_ == batch_size) flush();
  }

  void flush() { sink_(std::span(batch_).first(std::exchange(size_, 0))); }

 private:
  const EntrySink<V>& sink_;
  std::array<Entry<V>, batch_size> batch_;
  std::size_t size_ = 0;
};

/// What the user should know of a source that is used.
std::vector<std::string> notes_on(const MatrixSource& source);

Error changed_file(const std::string& name);

template <WideScalar V>
Error not_finite(const std::string& name, const Entry<V>& entry);

}  // namespace dspmv
