#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "device/local_product.hpp"
#include "partition/product_balance.hpp"

namespace dspmv {

template <Scalar T>
struct StagedRows;

/// How one rank will form its rows of a product within a cap on memory.
struct Schedule {
  std::vector<Count> starts;   ///< Of its rows of the result.
  std::vector<Range> batches;  ///< Of those rows, counted from its first.
  Count products = 0;
};

enum class Goal : std::uint8_t { count, form };

/// The same on all ranks.
struct ProductSettings {
  Balance balance = Balance::entries;  ///< Stands for products; Balance::rows leaves the first factor where it is.
  SumOrder order = SumOrder::fastest;
  Count staging_bytes = Count{1} << 28U;  ///< The most that fetching holds on a device, beside the factors.
};

/// A product of two or more sparse matrices, ready to be formed on the ranks' devices.
///
/// Each rank holds its rows of the first factor, and of every later one just the rows that the one before it refers
/// to. After that no rank needs another, so each forms its rows of the result in batches of its own.
template <Scalar T>
class SparseProduct {
 public:
  /// Collective. The factors are not needed afterwards.
  SparseProduct(const Context& context, Factors factors, ProductSettings settings, PhaseClock& clock);

  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] Shape shape() const { return {partition_.total(), cols_}; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Range owned() const { return partition_.range(context_.comm.rank()); }

  /// This rank's part of a factor.
  [[nodiscard]] const DeviceCsr<T>& factor(std::size_t i) const { return *factors_.at(i); }

  /// The entries that this rank has fetched from others.
  [[nodiscard]] Count fetched_entries() const { return fetched_entries_; }

  /// Collective. Counts the entries of every row. Neither this nor any batch holds more than `cap` bytes on the
  /// device, beside the factors. Refuses a cap that is too small for one row.
  [[nodiscard]] Schedule schedule(Count cap, Goal goal = Goal::form) const;

  /// Rank-local. Queues one batch, from the factors alone.
  [[nodiscard]] DeviceCsr<T> form(Range batch) const { return form(batch, factors_.size()); }

  /// Rank-local. Some rows of a batch, with the whole matrix's column numbers.
  [[nodiscard]] GlobalCsr download(const DeviceCsr<T>& batch, Range rows) const;

 private:
  void fetch(const GlobalCsr& first, Factors later, PhaseClock& clock);
  void keep_whole(Factors factors);
  void add_last(StagedRows<T> rows);

  /// The product of the first `length` factors.
  [[nodiscard]] DeviceCsr<T> form(Range batch, std::size_t length) const;

  /// Appends the batch's row lengths in the product of the first `length` factors; returns the last step's products.
  Count count(Range batch, std::size_t length, std::vector<Count>& lengths) const;

  const Context& context_;
  Partition partition_;
  Index cols_;
  ProductSettings settings_;
  std::vector<std::shared_ptr<const DeviceCsr<T>>> factors_;
  std::vector<Index> result_columns_;  ///< What the local numbers stand for, if a LocalIndex cannot hold them all.
  Count fetched_entries_ = 0;
};

/// Refuses factors whose shapes do not fit together. The names are for the message.
void require_conforming(Shape left, std::string_view left_name, Shape right, std::string_view right_name);

}  // namespace dspmv
