#pragma once

#include <array>
#include <functional>
#include <string>

#include "dspmv/solvers.hpp"
#include "solvers/eigen/spectrum.hpp"

namespace dspmv {

constexpr std::string_view name_of(EigsMethod method) {
  constexpr std::array names{"auto", "iterative", "dense", "preconditioned", "shift-invert", "jacobi", "power"};
  return names.at(static_cast<std::size_t>(method));
}

struct EigsRequest : EigsOptions {
  std::optional<int> max_sweeps{};
  bool is_symmetric = true;  ///< Or Hermitian. The power method does without, for a real matrix.
  bool is_general = false;   ///< Whether it is to be solved without symmetry, whether it has that or not.
  bool takes_fewer = false;  ///< Than k values, if there are no more finite ones.
  bool keeps_checkpoints = false;
};

/// Takes a sentence for the user, on every rank.
using Notice = std::function<void(const std::string&)>;

/// What EigsOptions and SvdsOptions have in common.
SpectrumOptions solver_options(const auto& request, Which which) {
  SpectrumOptions options{.count = request.k, .which = which, .tolerance = request.tolerance};
  options.most_iterations = request.max_iterations.value_or(options.most_iterations);
  options.basis = request.basis;
  options.seed = request.seed;
  return options;
}

}  // namespace dspmv
