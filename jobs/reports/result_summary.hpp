#pragma once

#include "io/output/result_formats.hpp"
#include "jobs/runtime/run.hpp"

namespace dspmv {

/// The real operations of multiplying an A by a B, and adding that to a sum.
template <Scalar A, Scalar B = A>
inline constexpr int flops_per_product = 2 * real_products<A, B>;

/// Says that the file of -o is written, and what the user must know to read its values of T again.
template <Scalar T>
void say_output(const Run& run) {
  run.say("output", run.options.output);
  if (const std::string caveat = caveat_on_result<T>(run.options.output); !caveat.empty()) run.note(caveat);
}

}  // namespace dspmv
