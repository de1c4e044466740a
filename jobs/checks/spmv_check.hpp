#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/host_columns.hpp"
#include "jobs/runtime/run.hpp"
#include "partition/layout.hpp"
#include "verify/product_check.hpp"

namespace dspmv {

/// alpha A x + beta y, as rank 0 can read it anew.
template <Scalar T>
struct VectorProduct {
  using Reader = std::function<std::vector<T>(const RowSelection& rows)>;

  std::string matrix;
  Shape shape;  ///< After any transposition.
  Count entries = 0;
  int width = 1;
  Reader x;
  Reader y = nullptr;
  Epilogue<T> epilogue{};
  Field field = scalar_field<T>;  ///< Of the matrix alone.
};

/// Brings results of a product with vectors to rank 0's serial check. Its members that are not trivial are collective,
/// and idle if the check is off.
template <Scalar T>
class SpmvCheck {
 public:
  /// Whether the check is on, and would be the same for fewer entries, so that it can begin before they are counted.
  static bool can_begin_early(const Run& run, const VectorProduct<T>& product);

  /// Rank 0's spare threads begin to work out the product.
  SpmvCheck(const Run& run, const VectorProduct<T>& product);

  /// Waits until they have, so that they disturb no timing.
  void await() const;

  /// `local` is this rank's part of a result whose 2-norm was found to be `norm`.
  void judge(const Layout& layout, const HostColumns<T>& local, double norm, std::string_view of_what) const;

  [[nodiscard]] bool is_on() const { return coverage_.has_value(); }

  /// What is checked, in words.
  [[nodiscard]] std::string scope() const { return scope_of(selection_, rows_); }

  /// On rank 0, if every row is checked. Spent in multiplying alone.
  [[nodiscard]] std::optional<double> loop_seconds() const {
    return check_ && selection_.size() == rows_ ? std::optional(check_->loop_seconds()) : std::nullopt;
  }

 private:
  const Run& run_;
  Index rows_;
  std::optional<Coverage> coverage_;
  RowSelection selection_{{}};

  // On rank 0.
  std::optional<ProductCheck<T>> check_;
  std::unique_ptr<Background> preparation_;
};

}  // namespace dspmv
