#include "dist/spgemm/plan.hpp"

#include "core/phases.hpp"
#include "core/text.hpp"

namespace dspmv {

Count default_cap(const Context& context) {
  const Count room = std::max<Count>(0, context.device->room());
  // Batches fill the cap, and on a card that is full to the brim one small process beside us would end the run.
  return context.device->is_host() ? room / 2 : room - room / 16;
}

/// The memory that the steps so far take.
template <Scalar T>
class SpgemmPlan<T>::Needs {
 public:
  Needs(const FetchedFactors<T>& factors, Count cap)
      : factors_(factors), cap_(std::min(cap, largest_cap())), rows_(factors[0].rows) {}

  /// How many steps have their workspace in it.
  [[nodiscard]] std::size_t steps() const { return steps_; }

  void add_workspace() {
    const Workspace workspace = device().template kernels<T>().product_workspace(factors_[++steps_].cols);
    fixed_ += workspace.fixed + size_of<Count>;
    per_row_ += workspace.per_row + size_of<Count>;
  }

  /// Takes in the entries of a step's result, row by row.
  void add_result(std::span<const Count> starts) {
    entries_in_row_.resize(rows_);
    for (Count row = 0; row < rows_; ++row) entries_in_row_[row] += starts[row + 1] - starts[row];
  }

  [[nodiscard]] bool fit_whole(Count entries) const {
    return fixed_ + (rows_ * per_row_) + (entries * entry_bytes<T>) <= cap_;
  }

  /// Whether the cap holds any two rows at once.
  [[nodiscard]] bool fit_twice() const {
    const Count longest = entries_in_row_.empty() ? 0 : std::ranges::max(entries_in_row_);
    return fixed_ + (2 * (per_row_ + (longest * entry_bytes<T>))) <= cap_;
  }

  /// Into batches, of which so many stay under the cap `at_once`.
  [[nodiscard]] std::vector<Range> cut(bool is_complete, int at_once = 1) const {
    std::vector<Count> bytes(rows_, per_row_);
    for (std::size_t row = 0; row < entries_in_row_.size(); ++row) bytes[row] += entries_in_row_[row] * entry_bytes<T>;
    const auto largest = std::ranges::max_element(bytes);
    if (largest == bytes.end() || fixed_ + *largest <= cap_) {
      return cut_into_blocks(starts_of(bytes), (cap_ - fixed_) / at_once);
    }

    const Index row = factors_.result()->rows().owned().begin + (largest - bytes.begin());
    const std::string size = with_commas(fixed_ + *largest);
    const std::string need =
        is_complete ? fmt::format("row {} of the product (counted from 0) needs {} bytes with its workspace", row, size)
                    : fmt::format("just counting a row of the product needs {} bytes, and forming it more", size);
    throw bad_input("{}, but the cap on a rank's memory is {}; {}", need, with_commas(cap_),
                    fixed_ + *largest <= std::min(device().room(), largest_cap()) ? "allow more with --memory"
                                                                                  : "use more GPUs or --precision f32");
  }

 private:
  [[nodiscard]] Device& device() const { return *factors_.context().device; }

  /// Under which the values of a batch fit in one array.
  [[nodiscard]] Count largest_cap() const {
    const Count values = device().largest_array() / size_of<T>;
    return std::min(values, std::numeric_limits<Count>::max() / entry_bytes<T>) * entry_bytes<T>;
  }

  const FetchedFactors<T>& factors_;
  Count cap_;
  Count rows_;
  std::size_t steps_ = 0;
  Count fixed_ = reduction_bytes;
  Count per_row_ = 0;
  std::vector<Count> entries_in_row_;
};

template <Scalar T>
SpgemmPlan<T>::SpgemmPlan(const FetchedFactors<T>& factors, Count cap, Goal goal) : factors_(&factors) {
  collectively(factors.context().comm, [&] {
    const Stopwatch watch;
    Needs needs(factors, cap);
    if (count_whole(needs, goal)) {
      seconds_ = watch.seconds();
      batches_ = {{0, factors[0].rows}};
    } else {
      count_in_batches(needs, goal);
    }
  });
}

template <Scalar T>
bool SpgemmPlan<T>::count_whole(Needs& needs, Goal goal) {
  const FetchedFactors<T>& factors = *factors_;
  Count entries = 0;
  for (std::size_t step = 1; step < factors.size(); ++step) {
    needs.add_workspace();
    if (!needs.fit_whole(entries)) return false;
    const auto left = [&] { return (intermediate_ ? *intermediate_ : factors[0]).view(); };
    if (step > 1) intermediate_ = counted_.back()->form(left(), factors[step - 1].view(), factors.order());
    counted_.push_back(device().template kernels<T>().count_product(left(), factors[step]));
    products_ += counted_.back()->products();
    entries += counted_.back()->entries();
  }
  return goal == Goal::count || needs.fit_whole(entries);
}

template <Scalar T>
void SpgemmPlan<T>::count_in_batches(Needs& needs, Goal goal) {
  const FetchedFactors<T>& factors = *factors_;
  std::size_t step = 1 + counted_.size();
  for (const auto& counted : std::exchange(counted_, {})) {
    needs.add_result(starts_ = download(device(), counted->starts()));
  }
  intermediate_.reset();

  // Counting a step takes the steps before it, so those set the batches in which it is counted.
  for (; step < factors.size(); ++step) {
    if (needs.steps() < step) needs.add_workspace();
    starts_ = {0};
    for (const Range batch : batches_ = needs.cut(false)) {
      const auto left = step == 1 ? std::nullopt : std::optional(factors.multiply(batch, step));
      const auto counted = device().template kernels<T>().count_product(
          left ? left->view() : factors[0].view().slice(batch), factors[step]);
      for (const Count length : lengths_of(download(device(), counted->starts()))) {
        starts_.push_back(starts_.back() + length);
      }
      products_ += counted->products();
    }
    needs.add_result(starts_);
  }
  overlaps_ = goal == Goal::overlap && needs.fit_twice();
  if (goal != Goal::count) batches_ = needs.cut(true, overlaps_ ? 2 : 1);
}

template <Scalar T>
std::vector<Count> SpgemmPlan<T>::starts() const {
  return is_whole() ? download(device(), counted_.back()->starts()) : starts_;
}

template <Scalar T>
DeviceCsr<T> SpgemmPlan<T>::form(Range batch) {
  const FetchedFactors<T>& factors = *factors_;
  if (!is_whole()) return factors.multiply(batch, factors.size());
  std::optional<DeviceCsr<T>> left = std::exchange(intermediate_, std::nullopt);
  if (revision_ != factors.revision()) left.reset();
  const auto form_step = [&](std::size_t step) {
    return counted_[step - 1]->form((left ? *left : factors[0]).view(), factors[step].view(), factors.order());
  };
  for (std::size_t step = left ? counted_.size() : 1; step < counted_.size(); ++step) left = form_step(step);
  return form_step(counted_.size());
}

template <Scalar T>
DeviceCsr<T> SpgemmPlan<T>::join_batches() {
  DeviceCsr<T> c = device().spilling_if(true, [&] {
    return DeviceCsr<T>(factors_->result()->map().size(), {device(), starts_}, {device(), entries()},
                        {device(), entries()});
  });
  for (const Range batch : batches_) {
    const DeviceCsr<T> part = form(batch);
    device().copy(c.columns.data() + starts_[batch.begin], part.columns.data(), part.columns.bytes());
    device().copy(c.values.data() + starts_[batch.begin], part.values.data(), part.values.bytes());
  }
  return c;
}

template <Scalar T>
DistributedCsr<T> SpgemmPlan<T>::form_all() {
  const Context& context = factors_->context();
  DeviceCsr<T> rows = collectively(context.comm, [&] { return is_whole() ? form(batches_.front()) : join_batches(); });
  return with_columns_in<T>({&context, factors_->result(), std::move(rows)}, factors_->result()->cols());
}

DSPMV_INSTANTIATE_CLASS(SpgemmPlan);

}  // namespace dspmv
