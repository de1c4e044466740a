#pragma once

// Rows on their way between the hosts and the devices. Each thread has a channel of its own.

#include "core/threads.hpp"
#include "dist/matrix/distributed_csr.hpp"

namespace dspmv {

/// The channels of the threads that work with one device.
class Channels {
 public:
  explicit Channels(Device& device) : device_(&device) {}

  [[nodiscard]] Channel& mine() {
    return channels_.mine([&] { return device_->open_channel(); });
  }
  void finish() {
    channels_.for_each([](Channel& channel) { channel.finish(); });
  }

 private:
  Device* device_;
  PerThread<Channel> channels_;
};

/// Builds a matrix on the devices from blocks of rows, which the hosts need not hold at once.
template <Scalar T>
class RowUpload {
 public:
  /// Collective. This rank's rows have at most so many `entries`.
  RowUpload(const Context& context, Layout rows, Layout cols, Count entries, Lifetime lifetime);

  [[nodiscard]] const Layout& rows() const { return rows_; }

  /// From any thread, in any order. A `part` of the block becomes this rank's rows from `first_row` on.
  void add(const GlobalCsr<Wide<T>>& block, Range part, Index first_row, Count first_entry);

  /// The same for their `starts` alone, whose origin does not matter.
  void add_starts(std::span<const Count> starts, Index first_row, Count first_entry);

  /// The same for these `entries` alone, which the two readers put straight into pinned memory, as in Channel::fill.
  /// `Staged` is T, or the same in single precision. The columns of the matrix must have 32-bit numbers.
  template <Scalar Staged>
    requires(is_complex<Staged> == is_complex<T>)
  void add_entries(Range entries, const auto& read_columns, const auto& read_values) {
    Channel& channel = channels_.mine();
    channel.fill<LocalIndex>(columns_.data() + entries.begin, entries.size(), read_columns);
    const auto read_parts = [&](Count first, std::span<Real<Staged>> parts) {
      read_values(first / parts_in<T>, std::span(reinterpret_cast<Staged*>(parts.data()), parts.size() / parts_in<T>));
    };
    channel.fill<Real<Staged>>(parts_from(entries.begin), entries.size() * parts_in<T>, read_parts);
  }

  /// Afterwards. Whether every column lies in the matrix, and every value is finite.
  [[nodiscard]] bool has_valid_entries();

  /// Collective. The rows had so many `entries`.
  [[nodiscard]] DistributedCsr<T> finish(Count entries) &&;

 private:
  [[nodiscard]] bool is_wide() const { return cols_.total() > most_local_indices; }

  /// Values travel as the real numbers that they consist of.
  [[nodiscard]] Real<T>* parts_from(Count entry) { return reinterpret_cast<Real<T>*>(values_.data() + entry); }

  const Context& context_;
  Layout rows_;
  Layout cols_;
  Buffer<Count> starts_;
  Buffer<LocalIndex> columns_;  ///< Until the end they have their global numbers, if those fit.
  Buffer<Index> wide_columns_;  ///< If they do not.
  Buffer<T> values_;
  Channels channels_{*context_.device};
};

/// Collective. `a` holds this rank's part of `rows`. The values are rounded to T.
template <Scalar T>
DistributedCsr<T> upload_rows(const Context& context, const GlobalCsr<Wide<T>>& a, const Layout& rows,
                              const Layout& cols, Lifetime lifetime);

/// Collective. The same with the usual layouts, or with the `order` into which both rows and columns have been brought.
template <Scalar T>
DistributedCsr<T> upload(const Context& context, const DistributedRows<Wide<T>>& a, Lifetime lifetime = Lifetime::kept,
                         const std::optional<Layout>& order = std::nullopt) {
  if (order) return upload_rows<T>(context, a.local, *order, *order, lifetime);
  const Layout cols(context.comm, column_partition(a.partition, a.shape().cols));
  return upload_rows<T>(context, a.local, {context.comm, a.partition}, cols, lifetime);
}

/// Brings pieces of matrices to the host, one after another. It is rank-local.
template <Scalar T>
class RowDownload {
 public:
  explicit RowDownload(Device& device) : device_(device) {}

  /// These rows, with the whole matrix's column numbers. They take the place of the last piece. The device must be
  /// done with them, but may be busy with other work.
  GlobalCsr<Wide<T>>& fetch(const DeviceCsr<T>& a, const Distribution& distribution, Range rows);

 private:
  Device& device_;
  Channels channels_{device_};
  GlobalCsr<Wide<T>> piece_;
};

/// Of a piece that gives many threads some work.
inline constexpr Count download_entries = Count{1} << 21U;

template <Scalar T>
GlobalCsr<Wide<T>> download_rows(Device& device, const DeviceCsr<T>& a, const Distribution& distribution, Range rows) {
  device.synchronize();
  return std::move(RowDownload<T>(device).fetch(a, distribution, rows));
}

}  // namespace dspmv
