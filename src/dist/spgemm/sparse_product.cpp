#include "dist/spgemm/sparse_product.hpp"

#include <limits>
#include <optional>

#include "core/numbering.hpp"
#include "core/text.hpp"
#include "device/kernels.hpp"
#include "dist/spgemm/fetch.hpp"
#include "partition/split_matrix.hpp"

namespace dspmv {
namespace {

constexpr Count most_local = std::numeric_limits<LocalIndex>::max();

template <Scalar T>
std::shared_ptr<const DeviceCsr<T>> upload(Device& device, StagedRows<T> rows, Index cols, const auto& local_number) {
  if (cols > most_local) {
    throw bad_input("one rank's rows use {} different columns, and the limit is {}; use more ranks", with_commas(cols),
                    with_commas(most_local));
  }
  std::vector<LocalIndex> columns(rows.columns.size());
  std::ranges::transform(rows.columns, columns.begin(), local_number);
  return std::make_shared<DeviceCsr<T>>(static_cast<LocalIndex>(cols), Buffer<Count>(device, rows.starts),
                                        Buffer<LocalIndex>(device, columns), std::move(rows.values));
}

/// Numbering keeps the order of the columns, so rows stay sorted.
template <Scalar T>
std::shared_ptr<const DeviceCsr<T>> upload(Device& device, StagedRows<T> rows, const Numbering& used) {
  return upload(device, std::move(rows), used.size(), [&](Index column) { return used.number_of(column); });
}

/// What forming each row on its own takes, as far as that is known.
struct Needs {
  std::vector<Count> row_bytes;
  Count fixed = reduction_bytes;
  bool is_complete = false;

  /// Into batches that stay under the cap. `room` is what the device has, and `first_row` is for the message.
  [[nodiscard]] std::vector<Range> cut(Count cap, Count room, Index first_row) const {
    const auto largest = std::ranges::max_element(row_bytes);
    if (largest == row_bytes.end() || fixed + *largest <= cap) {
      return cut_into_blocks(starts_of(row_bytes), cap - fixed);
    }
    const std::string bytes = with_commas(fixed + *largest);
    const std::string need =
        is_complete ? fmt::format("row {} of the product (counted from 0) needs {} bytes with its workspace",
                                  first_row + (largest - row_bytes.begin()), bytes)
                    : fmt::format("just counting a row of the product needs {} bytes, and forming it more", bytes);
    throw bad_input("{}, but the cap on a rank's memory is {}; {}", need, with_commas(cap),
                    fixed + *largest <= room ? "allow more with --memory" : "use more GPUs or --precision f32");
  }
};

}  // namespace

void require_conforming(Shape left, std::string_view left_name, Shape right, std::string_view right_name) {
  if (left.cols == right.rows) return;
  throw bad_input("cannot multiply {} ({} x {}) by {} ({} x {}): {} columns do not match {} rows", left_name, left.rows,
                  left.cols, right_name, right.rows, right.cols, left.cols, right.rows);
}

template <Scalar T>
SparseProduct<T>::SparseProduct(const Context& context, Factors factors, ProductSettings settings, PhaseClock& clock)
    : context_(context),
      partition_(factors.front()->partition),
      cols_(factors.back()->shape().cols),
      settings_(settings) {
  const Comm& comm = context.comm;
  collectively(comm, [&] {
    if (factors.size() < 2) throw bad_input("a product needs two factors or more");
    for (std::size_t i = 1; i < factors.size(); ++i) {
      require_conforming(factors[i - 1]->shape(), "a matrix", factors[i]->shape(), "another");
    }
  });
  for (const DistributedRows* factor : factors) require_local_indices(factor->partition, "rows");

  if (comm.size() == 1) {
    clock.enter(Phase::upload);
    collectively(comm, [&] { keep_whole(factors); });
  } else if (settings.balance == Balance::rows) {
    fetch(factors.front()->local, factors.subspan(1), clock);
  } else {
    clock.enter(Phase::partition);
    partition_ = balance_products(comm, factors);
    require_local_indices(partition_, "rows");
    fetch(repartition(comm, collectively(comm, [&] { return factors.front()->local; }), partition_), factors.subspan(1),
          clock);
  }
}

template <Scalar T>
void SparseProduct<T>::fetch(const GlobalCsr& first, Factors later, PhaseClock& clock) {
  const Comm& comm = context_.comm;
  Device& device = *context_.device;
  clock.enter(Phase::upload);
  StagedRows<T> rows = collectively(comm, [&] { return stage_rows<T>(device, first); });
  for (const DistributedRows* next : later) {
    const Numbering needed = collectively(comm, [&] { return Numbering(rows.columns); });
    collectively(comm, [&] { factors_.push_back(upload(device, std::move(rows), needed)); });
    rows = fetch_rows<T>(context_, *next, needed.members(), settings_.staging_bytes);
    fetched_entries_ += rows.received;
  }
  collectively(comm, [&] { add_last(std::move(rows)); });
}

/// A single rank has nothing to fetch or to renumber, and holds a matrix once even if it is two of the factors.
template <Scalar T>
void SparseProduct<T>::keep_whole(Factors factors) {
  Device& device = *context_.device;
  for (auto factor = factors.begin(); factor != factors.end(); ++factor) {
    const GlobalCsr& rows = (*factor)->local;
    if (const auto earlier = std::find(factors.begin(), factor, *factor); earlier != factor) {
      factors_.push_back(factors_[earlier - factors.begin()]);
    } else if (factor + 1 != factors.end()) {
      factors_.push_back(upload(device, stage_rows<T>(device, rows), rows.cols, std::identity()));
    } else {
      add_last(stage_rows<T>(device, rows));
    }
  }
}

template <Scalar T>
void SparseProduct<T>::add_last(StagedRows<T> rows) {
  if (cols_ <= most_local) {
    factors_.push_back(upload(*context_.device, std::move(rows), cols_, std::identity()));
    return;
  }
  const Numbering used(rows.columns);
  factors_.push_back(upload(*context_.device, std::move(rows), used));
  result_columns_ = used.members();
}

template <Scalar T>
Schedule SparseProduct<T>::schedule(Count cap, Goal goal) const {
  return collectively(context_.comm, [&] {
    const Kernels<T>& kernels = context_.device->kernels<T>();
    Schedule schedule;
    Needs needs{std::vector<Count>(owned().size())};
    const auto cut = [&] { return needs.cut(cap, context_.device->room(), owned().begin); };
    // Counting a step takes the steps before it, so those set the batches in which it is counted.
    for (std::size_t length = 2; length <= factors_.size(); ++length) {
      const Workspace workspace = kernels.product_workspace(factor(length - 1).cols);
      needs.fixed += workspace.fixed + size_of<Count>;
      for (Count& bytes : needs.row_bytes) bytes += workspace.per_row + size_of<Count>;
      schedule.batches = cut();

      std::vector<Count> lengths;
      for (const Range batch : schedule.batches) schedule.products += count(batch, length, lengths);
      for (std::size_t row = 0; row < lengths.size(); ++row) needs.row_bytes[row] += lengths[row] * entry_bytes<T>;
      schedule.starts = starts_of(lengths);
    }
    needs.is_complete = true;
    if (goal == Goal::form) schedule.batches = cut();
    return schedule;
  });
}

template <Scalar T>
Count SparseProduct<T>::count(Range batch, std::size_t length, std::vector<Count>& lengths) const {
  Device& device = *context_.device;
  const auto left = length == 2 ? std::nullopt : std::optional(form(batch, length - 1));
  const auto counted =
      device.kernels<T>().count_product(left ? left->view() : factor(0).view().slice(batch), factor(length - 1));
  const std::vector<Count> more = lengths_of(dspmv::download(device, counted->starts()));
  lengths.insert(lengths.end(), more.begin(), more.end());
  return counted->products();
}

template <Scalar T>
DeviceCsr<T> SparseProduct<T>::form(Range batch, std::size_t length) const {
  Kernels<T>& kernels = context_.device->kernels<T>();
  DeviceCsr<T> result = kernels.count_product(factor(0).view().slice(batch), factor(1))->form(settings_.order);
  for (std::size_t next = 2; next < length; ++next) {
    result = kernels.count_product(result.view(), factor(next))->form(settings_.order);
  }
  return result;
}

template <Scalar T>
GlobalCsr SparseProduct<T>::download(const DeviceCsr<T>& batch, Range rows) const {
  Device& device = *context_.device;
  GlobalCsr piece{cols_, dspmv::download(device, batch.starts.view().slice({rows.begin, rows.end + 1}))};
  const Range entries{piece.starts.front(), piece.starts.back()};
  for (Count& start : piece.starts) start -= entries.begin;
  const std::vector<LocalIndex> columns = dspmv::download(device, batch.columns.view().slice(entries));
  piece.columns.assign(columns.begin(), columns.end());
  if (!result_columns_.empty()) {
    for (Index& column : piece.columns) column = result_columns_.at(column);
  }
  const std::vector<T> values = dspmv::download(device, batch.values.view().slice(entries));
  piece.values.assign(values.begin(), values.end());
  return piece;
}

DSPMV_INSTANTIATE_CLASS(SparseProduct);

}  // namespace dspmv
