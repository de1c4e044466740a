#include "library/user_rows.hpp"

#include "device/csr/transpose.hpp"
#include "library/arguments.hpp"
#include "library/session_state.hpp"

namespace dspmv::library {
namespace {

/// A user's integers where kernels can read them: in place, or else in a copy.
class DeviceIntegers {
 public:
  DeviceIntegers(Device& device, Integers array) {
    const auto& [data, size, bytes_each, is_signed] = Access::state_of(array);
    indices_.data = size == 0 ? nullptr : data;
    indices_.size = static_cast<Count>(size);
    indices_.is_wide = bytes_each == sizeof(Index);
    indices_.is_signed = is_signed;
    if (size == 0 || device.can_address(data)) return;
    const auto bytes = static_cast<Count>(size * bytes_each);
    copy_ = device.spilling_if(2 * bytes > device.room(), [&] { return Buffer<std::byte>(device, bytes); });
    device.transfer(copy_.data(), data, bytes);
    indices_.data = copy_.data();
  }

  [[nodiscard]] Indices indices() const { return indices_; }

 private:
  Buffer<std::byte> copy_;
  Indices indices_{View<Index>()};
};

/// Rank-local.
template <Scalar T>
class RowsReader {
 public:
  explicit RowsReader(const Context& context) : context_(context) {}

  Buffer<Count> read_starts(Integers array, Count columns, Count values) {
    Buffer<Count> starts = widened(DeviceIntegers(device_, array).indices());
    const auto start = [&](Count row) { return download_one(device_, starts.data() + row); };
    if (starts.empty()) throw bad_input("rank {}: starts is empty; without rows it is {{0}}", rank_);
    if (start(0) != 0) {
      throw bad_input("rank {}: starts begins at {}, but each rank counts its own entries from 0", rank_, start(0));
    }
    if (const std::optional<Count> drop = kernels_.find_descent(starts.view())) {
      throw bad_input("rank {}: starts[{}] is {}, less than the one before it", rank_, *drop, start(*drop));
    }
    if (const Count end = start(starts.size() - 1); end != columns || end != values) {
      throw bad_input("rank {}: starts ends at {}, but there are {} columns and {} values", rank_, end, columns,
                      values);
    }
    return starts;
  }

  std::pair<ColumnMap, Buffer<LocalIndex>> read_columns(Integers array, const Layout& cols) {
    const DeviceIntegers columns(device_, array);
    const std::optional<Count> outside = kernels_.find_outside(columns.indices(), {0, cols.total()});
    if (!outside) return renumbered<T>(device_, columns.indices(), cols);
    throw bad_input("rank {}: columns[{}] is {}, but the matrix has {} columns, counted from 0", rank_, *outside,
                    download_one(device_, widened(columns.indices()).data() + *outside), cols.total());
  }

  Buffer<T> read_values(std::span<const Standard<T>> array) {
    const Count size = std::ssize(array);
    Buffer<T> values =
        device_.spilling_if(size * size_of<T> > device_.room(), [&] { return Buffer<T>(device_, size); });
    copy_from_user(device_, array, values.view());
    require_finite<T>(context_, "values", values.view());
    return values;
  }

  DeviceCsr<T> canonical(DeviceCsr<T> a, const ColumnMap& map) {
    const Count given = a.entries();
    a = dspmv::canonical(device_, std::move(a), Repeats::sum);
    if (a.entries() == given) return a;
    const std::optional<Count> overflow = kernels_.find_non_finite(a.values.view());
    if (!overflow) return a;
    const std::vector<Count> starts = download(device_, a.starts.view());
    throw bad_input("rank {}: the sum of the entries in row {}, column {} (counted from 0) is too large for {}; {}",
                    rank_, std::ranges::upper_bound(starts, *overflow) - starts.begin() - 1,
                    map.global(download_one(device_, a.columns.data() + *overflow)), precision_name<T>,
                    overflow_advice<T>);
  }

 private:
  Buffer<Index> widened(Indices indices) {
    Buffer<Index> wide(device_, indices.size);
    kernels_.widen(indices, wide.data());
    return wide;
  }

  const Context& context_;
  Device& device_ = *context_.device;
  CsrKernels<T>& kernels_ = device_.kernels<T>().csr();
  int rank_ = context_.comm.rank();
};

}  // namespace

template <Scalar T>
DistributedCsr<T> adopt_rows(const Context& context, Index cols, Integers starts, Integers columns,
                             std::span<const Standard<T>> values, std::optional<Count> local_cols) {
  const Comm& comm = context.comm;
  require_same(comm, "numbers of columns; give that of the whole matrix", {static_cast<double>(cols)});
  require_same(comm, "arguments: only one has local_cols", {local_cols ? 1.0 : 0.0});
  if (cols < 0) throw SharedError(bad_input("a matrix cannot have {} columns", cols));
  RowsReader<T> reader(context);
  Buffer<Count> own_starts = collectively(comm, [&] {
    return reader.read_starts(starts, static_cast<Count>(Access::state_of(columns).size), std::ssize(values));
  });

  const Layout range = layout_of(comm, own_starts.size() - 1, "rows");
  const Count usual_cols = column_partition(range.partition(), cols).range(comm.rank()).size();
  const Layout domain = layout_of(comm, local_cols.value_or(usual_cols), "columns");
  if (domain.total() != cols) {
    throw SharedError(bad_input("local_cols add up to {}, but the matrix has {} columns", domain.total(), cols));
  }

  return collectively(comm, [&] {
    auto [map, own_columns] = reader.read_columns(columns, domain);
    DeviceCsr<T> local =
        reader.canonical({map.size(), std::move(own_starts), std::move(own_columns), reader.read_values(values)}, map);
    return DistributedCsr<T>{&context, std::make_shared<Distribution>(range, domain, std::move(map)), std::move(local)};
  });
}

DSPMV_INSTANTIATE(adopt_rows);

}  // namespace dspmv::library
