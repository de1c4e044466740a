#pragma once

// What the tests of the serial check share.

#include "io/sources/open.hpp"
#include "verify/panel.hpp"
#include "verify/verdict.hpp"

namespace dspmv::test {

inline std::unique_ptr<MatrixSource> open_serially(const std::string& name) {
  return open_matrix(Comm::self(), name, 1);
}

inline std::string fault_in(const Verdict& verdict) {
  return verdict.passed() ? "none" : verdict.worst();
}

template <Scalar T>
double root_of_squares(const std::vector<T>& x) {
  return static_cast<double>(std::sqrt(sum_of_squares<T>(x)));
}

template <WideScalar V>
std::vector<V> elements_in(const Panel<V>& panel) {
  return {panel.elements.begin(), panel.elements.end()};
}

}  // namespace dspmv::test
