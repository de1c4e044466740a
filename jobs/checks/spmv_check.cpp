#include "jobs/checks/spmv_check.hpp"

#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"

namespace dspmv {
namespace {

template <Scalar T>
double bytes_of_x(const VectorProduct<T>& product) {
  return static_cast<double>(product.shape.cols) * product.width * sizeof(T);
}

template <Scalar T>
double bytes_of_full_check(const VectorProduct<T>& product) {
  const Index rows = product.shape.rows;
  const double row_bytes =
      product.width * (ProductCheck<T>::element_bytes() + (3.0 * sizeof(T)));  // and y before and after
  const double scanning =
      with_wide_scalar(product.field, [&]<WideScalar V> { return scanning_bytes<V>(rows, product.entries); });
  return bytes_of_x(product) + (static_cast<double>(rows) * row_bytes) + scanning;
}

/// What rank 0 reads before it can multiply.
template <Scalar T>
struct SpmvInputs {
  std::unique_ptr<MatrixSource> a;
  RowSelection x_rows{{}};
  std::vector<T> x{};
  std::vector<T> y{};
};

}  // namespace

template <Scalar T>
bool SpmvCheck<T>::can_begin_early(const Run& run, const VectorProduct<T>& product) {
  const std::optional<Coverage> coverage = coverage_for(run, product.entries, {product.entries * product.width});
  return (coverage == Coverage::full || run.options.verify == Verify::sample) &&
         has_ample_room(run, bytes_of_full_check(product));
}

template <Scalar T>
SpmvCheck<T>::SpmvCheck(const Run& run, const VectorProduct<T>& product)
    : run_(run),
      rows_(product.shape.rows),
      coverage_(coverage_for(run, product.entries, {product.entries * product.width})) {
  if (!coverage_) return;
  run.clock.enter(Phase::verify);
  const double whole_bytes = bytes_of_full_check(product);
  if (coverage_ == Coverage::full && !has_room_to_check(run, "every row", whole_bytes)) coverage_ = Coverage::sample;
  const Count held_entries =
      has_ample_room(run, whole_bytes) ? entries_to_hold(run, product.field) : default_held_entries;

  // Finding the elements of x that a sample needs takes another pass.
  const bool holds_x = coverage_ == Coverage::full || has_ample_room(run, bytes_of_x(product));
  selection_ =
      holds_x ? select_rows(rows_, *coverage_, run.options.seed) : sample_that_fits(run, rows_, product.entries);
  check_on_root(run, [&] {
    auto inputs =
        std::make_shared<SpmvInputs<T>>(SpmvInputs<T>{reopen(run, product.matrix, run.orientation(), product.shape)});
    inputs->x_rows = holds_x ? RowSelection::all(product.shape.cols) : columns_used(*inputs->a, selection_);
    inputs->x = product.x(inputs->x_rows);
    if (product.y) inputs->y = product.y(selection_);
    const ProductOperands<T> operands{{*inputs->a, product.field},
                                      inputs->x,
                                      inputs->y,
                                      product.epilogue.alpha,
                                      product.epilogue.beta,
                                      product.width,
                                      holds_x ? nullptr : &inputs->x_rows};
    preparation_ = std::make_unique<Background>(
        [this, inputs, operands, held_entries] { check_.emplace(operands, selection_, held_entries); });
  });
}

template <Scalar T>
void SpmvCheck<T>::await() const {
  if (coverage_) check_on_root(run_, [&] { preparation_->finish(); });
}

template <Scalar T>
void SpmvCheck<T>::judge(const Layout& layout, const HostColumns<T>& local, double norm,
                         std::string_view of_what) const {
  if (!coverage_) return;
  const Coverage coverage = *coverage_;
  const Comm& comm = run_.comm();
  await();
  Extended squares = 0;
  HostColumns<T> selected;
  for (const std::vector<T>& column : local) {
    squares += sum_of_squares<T>(column);
    selected.push_back(gather_selected(comm, layout.to_file_order(column, layout.partition()), selection_));
  }
  squares = comm.sum(squares);
  check_on_root(run_, [&] {
    const std::vector<T> rows =
        selected.size() == 1 ? std::move(selected.front()) : interleaved<T>(selected, {0, selection_.size()});
    record_verdict(run_, check_.value().judge(rows, squares, norm), coverage, of_what);
  });
}

DSPMV_INSTANTIATE_CLASS(SpmvCheck);

}  // namespace dspmv
