#pragma once

namespace dspmv::cpu {

/// Adds up the partial sums of something long. In a double, the roundings of many equal parts would all go one way.
using Total = long double;

}  // namespace dspmv::cpu
