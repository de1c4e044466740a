#pragma once

#include "solvers/checkpoint_store.hpp"
#include "solvers/progress.hpp"

namespace dspmv {

/// Who follows a solve, and where its state is kept between runs. Either may be absent.
template <Scalar T>
struct Monitor {
  Observer observer{};
  CheckpointStore<T>* store = nullptr;
};

}  // namespace dspmv
