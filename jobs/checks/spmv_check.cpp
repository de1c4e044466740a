#include "jobs/checks/spmv_check.hpp"

#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"

namespace dspmv {

template <Scalar T>
SpmvCheck<T>::SpmvCheck(const Run& run, const VectorProduct<T>& product)
    : run_(run),
      rows_(product.shape.rows),
      coverage_(coverage_for(run, product.entries, product.entries * product.width)) {
  if (!coverage_) return;
  run.clock.enter(Phase::verify);
  const double x_bytes = static_cast<double>(product.shape.cols) * product.width * sizeof(T);
  const double row_bytes = product.width * (32.0 + 3 * sizeof(T));  // its reference, and y before and after
  const double whole_bytes = x_bytes + static_cast<double>(rows_) * row_bytes + scanning_bytes(rows_, product.entries);
  if (coverage_ == Coverage::full && !has_room_to_check(run, "every row", whole_bytes)) coverage_ = Coverage::sample;

  // Finding the elements of x that a sample needs takes another pass.
  const bool holds_x = coverage_ == Coverage::full || 2 * x_bytes <= room_for_check(run);
  selection_ =
      holds_x ? select_rows(rows_, *coverage_, run.options.seed) : sample_that_fits(run, rows_, product.entries);
  on_root(run.comm(), [&] {
    const std::unique_ptr<MatrixSource> a = reopen(run, product.matrix, run.orientation(), product.shape);
    const RowSelection x_rows = holds_x ? RowSelection({{0, product.shape.cols}}) : columns_used(*a, selection_);
    const std::vector<T> x = product.x(x_rows);
    const std::vector<T> y = product.y ? product.y(selection_) : std::vector<T>{};
    check_.emplace(ProductOperands<T>{*a, x, y, product.epilogue.alpha, product.epilogue.beta, product.width,
                                      holds_x ? nullptr : &x_rows},
                   selection_);
  });
}

template <Scalar T>
void SpmvCheck<T>::judge(const Layout& layout, const HostColumns<T>& local, double norm,
                         std::string_view of_what) const {
  if (!coverage_) return;
  const Coverage coverage = *coverage_;
  const Comm& comm = run_.comm();
  run_.clock.enter(Phase::verify);
  Wide squares = 0;
  HostColumns<T> selected;
  for (const std::vector<T>& column : local) {
    for (const T value : column) squares += Wide{value} * value;
    selected.push_back(gather_selected(comm, layout.to_file_order(column, layout.partition()), selection_));
  }
  squares = comm.sum(squares);
  on_root(comm, [&] {
    record_verdict(run_, check_.value().judge(interleaved<T>(selected, {0, selection_.size()}), squares, norm),
                   coverage, of_what);
  });
}

DSPMV_INSTANTIATE_CLASS(SpmvCheck);

}  // namespace dspmv
