#pragma once

#include <span>
#include <vector>

#include "dist/spgemm/fetch.hpp"

namespace dspmv {

/// The same on all ranks.
struct ProductSettings {
  SumOrder order = SumOrder::fastest;
  Count staging_bytes = usual_staging_bytes;  ///< The most that a round of fetching holds on a device.

  /// Under a user's cap on memory. One below reduction_bytes will be refused, and should not slow the way there.
  [[nodiscard]] ProductSettings within(std::optional<Count> cap) const {
    return {order, cap && *cap >= reduction_bytes ? std::min(staging_bytes, *cap) : staging_bytes};
  }
};

/// The factors of a product of two or more sparse matrices, each where it is needed.
///
/// A rank holds its rows of the first factor, and of every later one its own rows and those that the factor before
/// refers to. After that no rank needs another, so each forms its rows of the result by itself.
template <Scalar T>
class FetchedFactors {
 public:
  /// Collective. It keeps what it can of the factors' arrays, and lets go of the others as it replaces them.
  FetchedFactors(std::vector<DistributedCsr<T>> factors, ProductSettings settings);

  /// Collective. Takes the values of factors that have the same patterns.
  void set_values(std::span<const DistributedCsr<T>> factors);

  /// How often that has happened.
  [[nodiscard]] Count revision() const { return revision_; }

  /// Keeps only the patterns, until `set_values`.
  void drop_values() {
    for (DeviceCsr<T>& block : blocks_) block.values = {};
  }

  [[nodiscard]] const Context& context() const { return *context_; }
  [[nodiscard]] SumOrder order() const { return order_; }
  [[nodiscard]] std::size_t size() const { return blocks_.size(); }

  /// This rank's part of a factor.
  [[nodiscard]] const DeviceCsr<T>& operator[](std::size_t i) const { return blocks_.at(i); }

  /// Of the result. Its map may have ghosts that the result does not use.
  [[nodiscard]] const std::shared_ptr<const Distribution>& result() const { return result_; }

  /// The entries that this rank has fetched from others.
  [[nodiscard]] Count fetched_entries() const;

  /// Rank-local. Counts and queues these rows of the product of the first `length` factors.
  [[nodiscard]] DeviceCsr<T> multiply(Range rows, std::size_t length) const;

 private:
  const Context* context_;
  SumOrder order_;
  Count revision_ = 0;
  std::vector<DeviceCsr<T>> blocks_;
  std::vector<RowFetch<T>> fetches_;  ///< Of all but the first.
  std::shared_ptr<const Distribution> result_;
};

/// For a caller that goes on using the factors.
template <std::ranges::range Factors>
auto shares_of(const Factors& factors) {
  std::vector<std::ranges::range_value_t<Factors>> shares;
  shares.reserve(std::size(factors));
  for (const auto& factor : factors) shares.push_back(factor.share());
  return shares;
}

/// Refuses factors whose shapes do not fit together. The names are for the message.
void require_conforming(Shape left, std::string_view left_name, Shape right, std::string_view right_name);

}  // namespace dspmv
