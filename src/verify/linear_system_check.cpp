#include "verify/linear_system_check.hpp"

#include <map>
#include <mutex>

#include "core/error.hpp"

namespace dspmv {
namespace {

/// Over some rows of one column.
struct ResidualSquares {
  Extended rhs = 0;
  Extended residual = 0;
  Extended magnitudes = 0;  ///< Of |A| |x| + |b|.
  Extended noise = 0;       ///< The same, each times the rounding errors that the solver's sum of that row has.

  void add(const ResidualSquares& more, Extended weight = 1) {
    rhs += weight * more.rhs;
    residual += weight * more.residual;
    magnitudes += weight * more.magnitudes;
    noise += weight * more.noise;
  }
};

struct ColumnSquares {
  ResidualSquares given;
  ResidualSquares scaled;
};

template <Scalar T>
std::vector<ColumnSquares> squares_in(const GlobalCsr<Wide<T>>& block, Index first_row,
                                      const LinearSystemClaim<T>& claim) {
  std::vector<ColumnSquares> columns(claim.width);
  for (Index row = 0; row < block.rows(); ++row) {
    const Range entries = block.entries_of({row, row + 1});
    for (int j = 0; j < claim.width; ++j) {
      const ExtendedOf<T> b = extended(Wide<T>(claim.b[((first_row + row) * claim.width) + j]));
      ExtendedOf<T> residual = b;
      Extended magnitudes = magnitude(b);
      Extended squared_length = 0;
      for (Count k = entries.begin; k < entries.end; ++k) {
        const ExtendedOf<T> value = extended(block.values[k]);
        const ExtendedOf<T> term = value * extended(Wide<T>(claim.x[(block.columns[k] * claim.width) + j]));
        residual -= term;
        magnitudes += magnitude(term);
        squared_length += squared_magnitude(value);
      }
      const ResidualSquares of_row{squared_magnitude(b), squared_magnitude(residual), magnitudes * magnitudes,
                                   magnitudes * magnitudes * static_cast<Extended>(entries.size() + 2)};
      columns[j].given.add(of_row);
      if (squared_length > 0) columns[j].scaled.add(of_row, 1 / squared_length);
    }
  }
  return columns;
}

template <Scalar T>
std::vector<ColumnSquares> squares_of(const ReferenceOperator<T>& a, const LinearSystemClaim<T>& claim) {
  std::map<Index, std::vector<ColumnSquares>> blocks;  // so that the order of the sums is that of the rows
  std::mutex mutex;
  const auto visit = [&](const Task& /*task*/, Index first_row, GlobalCsr<Wide<T>>& block) {
    std::vector<ColumnSquares> squares = squares_in(block, first_row, claim);
    const std::scoped_lock lock(mutex);
    if (block.rows() > 0) blocks[first_row] = std::move(squares);
  };
  a.scan(visit, 0);
  std::vector<ColumnSquares> columns(claim.width);
  for (const auto& [first_row, squares] : blocks) {
    for (int j = 0; j < claim.width; ++j) {
      columns[j].given.add(squares[j].given);
      columns[j].scaled.add(squares[j].scaled);
    }
  }
  return columns;
}

}  // namespace

template <Scalar T>
Verdict check_linear_system(const ReferenceOperator<T>& a, const LinearSystemClaim<T>& claim) {
  constexpr Extended rounding_share = 4 * std::numeric_limits<Real<T>>::epsilon();
  const Extended growth = rounding_growth<T>(8) + rounding_growth<Wide<T>>(a.shape().rows);
  const std::vector<ColumnSquares> columns = squares_of(a, claim);
  Verdict verdict;
  for (int j = 0; j < claim.width; ++j) {
    const auto compare = [&](Extended actual, Extended expected, Extended bound, std::string_view name) {
      verdict.compare(actual, expected, bound,
                      [&] { return claim.width == 1 ? std::string(name) : fmt::format("{} in column {}", name, j); });
    };
    const auto noise_of = [](const ResidualSquares& squares) {
      return rounding_growth<T>(2) * std::sqrt(squares.noise);
    };
    const auto& [given, scaled] = columns[j];
    const Extended residual = std::sqrt(given.residual);
    compare(claim.rhs_norms[j], std::sqrt(given.rhs), growth * std::sqrt(given.rhs), "the norm of b");
    compare(claim.residual_norms[j], residual, noise_of(given) + (growth * residual), "the norm of the residual");
    if (!claim.tolerance) continue;

    const auto require_small = [&](const ResidualSquares& squares, Extended most, std::string_view name) {
      const Extended allowed =
          std::max(*claim.tolerance * std::sqrt(squares.rhs), rounding_share * std::sqrt(squares.magnitudes));
      compare(std::sqrt(squares.residual), 0, std::min(((1 + growth) * allowed) + noise_of(squares), most), name);
    };
    require_small(given, INFINITY, "the residual");
    require_small(scaled, std::sqrt(scaled.rhs), "the residual with rows of length 1");
  }
  return verdict;
}

DSPMV_INSTANTIATE(check_linear_system);

}  // namespace dspmv
