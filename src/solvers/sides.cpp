#include "solvers/sides.hpp"

namespace dspmv {

template <Scalar T>
Sides<T>::Sides(Operator<T>& a, Operator<T>* transposed, int widest) : operators_{&a} {
  if (transposed != nullptr) operators_.push_back(transposed);
  for (Operator<T>* product : operators_) product->reserve(widest);
  work_.emplace_back(a.context(), a.domain(), widest);
  work_.emplace_back(a.context(), a.range(), widest);
}

template <Scalar T>
std::vector<Basis<T>> Sides<T>::make_bases(int capacity) const {
  std::vector<Basis<T>> bases;
  bases.reserve(operators_.size());
  for (const Operator<T>* product : operators_) bases.emplace_back(context(), product->domain(), capacity);
  return bases;
}

template <Scalar T>
Count Sides<T>::room_for_columns() const {
  Count column_bytes = 1;
  for (const Operator<T>* product : operators_) column_bytes += Basis<T>::stride_for(product->domain()) * size_of<T>;
  // A host must also hold the result while it is checked and written.
  const Count room = context().device->room() / (context().backend == Backend::cpu ? 2 : 1);
  return -context().comm.max(-std::max<Count>(0, room - 2 * dense_workspace_bytes) / column_bytes);
}

template class Sides<float>;
template class Sides<double>;

}  // namespace dspmv
