#pragma once

#include <memory>

#include "dspmv/operators.hpp"
#include "library/numbers.hpp"
#include "library/session_state.hpp"
#include "problems/operator_map.hpp"
#include "problems/stored_matrix.hpp"

namespace dspmv::library {

/// What stands behind a LinearOperator.
template <Number T>
struct OperatorState {
  std::shared_ptr<SessionState> session;
  std::unique_ptr<LinearMap<ScalarOf<T>>> map;

  // Of a map without entries.
  std::shared_ptr<Operator<ScalarOf<T>>> product{};
  bool has_one_product = false;  ///< Which also stands for the adjoint.
};

template <Number T>
std::shared_ptr<OperatorState<T>> make_state(std::shared_ptr<SessionState> session,
                                             std::unique_ptr<LinearMap<ScalarOf<T>>> map) {
  return std::make_shared<OperatorState<T>>(OperatorState<T>{std::move(session), std::move(map)});
}

/// For a map of which only products are known. They may be one object.
template <Number T>
std::shared_ptr<OperatorState<T>> make_state(std::shared_ptr<SessionState> session,
                                             const std::shared_ptr<Operator<ScalarOf<T>>>& plain,
                                             const std::shared_ptr<Operator<ScalarOf<T>>>& adjoint) {
  return std::make_shared<OperatorState<T>>(OperatorState<T>{
      std::move(session), std::make_unique<OperatorMap<ScalarOf<T>>>(plain, adjoint), plain, plain == adjoint});
}

template <Number T>
const std::shared_ptr<SessionState>& session_of(const LinearOperator<T>& a) {
  return Access::state_of(a)->session;
}

template <Number T>
LinearMap<ScalarOf<T>>& map_of(const LinearOperator<T>& a) {
  return *Access::state_of(a)->map;
}

/// On all ranks alike. Refuses an `other` operator, in this `role`, that does not go with a square one.
template <Number T>
void require_spread_alike(const LinearOperator<T>& a, const LinearOperator<T>& other, std::string_view role) {
  if (session_of(other) != session_of(a)) {
    throw SharedError(bad_input("the operator and the {} belong to different sessions", role));
  }
  const Partition& rows = map_of(a).rows().partition();
  if (map_of(other).rows().partition() != rows || map_of(other).cols().partition() != rows) {
    throw SharedError(bad_input("the {} must have the rows and columns of the operator on each rank", role));
  }
}

/// Of an operator that has entries.
template <Number T>
StoredMatrix<ScalarOf<T>>& matrix_of(const LinearOperator<T>& a) {
  return dynamic_cast<StoredMatrix<ScalarOf<T>>&>(map_of(a));
}

/// Collective.
template <Scalar T>
SparseMatrix<Standard<T>> make_matrix(const std::shared_ptr<SessionState>& session, DistributedCsr<T> rows,
                                      std::optional<double> largest = {}) {
  return Access::make<SparseMatrix<Standard<T>>>(
      make_state<Standard<T>>(session, std::make_unique<StoredMatrix<T>>(std::move(rows), Lifetime::kept, largest)));
}

}  // namespace dspmv::library
