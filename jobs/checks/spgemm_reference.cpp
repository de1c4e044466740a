#include "jobs/checks/spgemm_reference.hpp"

#include "jobs/checks/serial_check.hpp"

namespace dspmv {

template <Scalar T>
double SpgemmReference<T>::bytes() const {
  double bytes = 0;
  for (const Operand& operand : formula_) {
    bytes += static_cast<double>(held_entry_bytes_in(operand.field)) * static_cast<double>(operand.entries);
    bytes += 24 * static_cast<double>(operand.shape.rows);
  }
  return bytes;
}

template <Scalar T>
void SpgemmReference<T>::begin_early() {
  if (coverage_for(run_, entries()) != Coverage::full || !has_ample_room(run_, bytes())) return;
  has_begun_early_ = true;
  on_root(run_.comm(), [&] { begin(RowSelection::all(formula_.front().shape.rows), false, true); });
}

template <Scalar T>
void SpgemmReference<T>::begin(const RowSelection& selection, bool may_probe, bool may_hold) {
  if (reading_ && selection.size() == formula_.front().shape.rows) return;
  reading_.reset();
  check_.reset();
  open();
  reading_ = std::make_unique<Background>([=, this] {
    check_ = std::make_unique<SparseProductCheck<T>>(sources(may_hold), selection, run_.options.seed, may_probe);
    opened_.clear();
  });
}

template <Scalar T>
Verdict SpgemmReference<T>::judge_lengths(const RowSelection& selection, std::span<const Count> lengths, Count products,
                                          bool may_hold) {
  open();
  return check_lengths<T>(sources(may_hold), selection, lengths, products);
}

template <Scalar T>
void SpgemmReference<T>::open() {
  for (const Operand& operand : formula_) {
    std::unique_ptr<MatrixSource>& source = opened_[{operand.name, operand.orientation}];
    if (!source) source = reopen(run_, operand.name, operand.orientation, operand.shape);
  }
}

template <Scalar T>
std::vector<CheckedMatrix> SpgemmReference<T>::sources(bool may_hold) {
  std::vector<CheckedMatrix> sources;
  for (const Operand& operand : formula_) {
    std::unique_ptr<MatrixSource>& source = opened_.at({operand.name, operand.orientation});
    if (may_hold) source = with_row_access_in(operand.field, std::move(source));
    sources.emplace_back(*source, operand.field);
  }
  return sources;
}

DSPMV_INSTANTIATE_CLASS(SpgemmReference);

}  // namespace dspmv
