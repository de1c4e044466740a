#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dist/spgemm/factors.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

struct ProductOptions {
  bool galerkin = false;
  bool deterministic = false;
  std::optional<Count> memory;
};

/// --deterministic, for the jobs that form a sparse product.
Option deterministic_option(ProductOptions& options);

/// One matrix in a product, as the command line names it.
struct Operand {
  std::string name;
  Orientation orientation = Orientation::plain;
  Field field = Field::real;      ///< Of its own values.
  Shape shape{};                  ///< After any transposition.
  Count entries = 0;              ///< An estimate, until it has been read.
  std::optional<Layout> order{};  ///< Of its rows, if --partition graph has moved them.
};

/// The factors of a sparse product, from left to right.
using Formula = std::vector<Operand>;

/// Of the product, in which all its factors are held.
Field field_of(const Formula& formula);

/// Collective. What the options make of the matrices A and B. Refuses shapes that do not fit together, and matrices
/// that are too large, before any is read.
Formula open_formula(const Run& run, const ProductOptions& options, const std::string& a, const std::string& b);

/// Collective. Reads each matrix once, and fills in the operands' entries and the first one's order.
template <Scalar T>
FetchedFactors<T> load_product(const Run& run, const ProductOptions& options, Formula& formula);

}  // namespace dspmv
