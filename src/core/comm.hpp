#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <mpi.h>

#include "core/error.hpp"
#include "core/host_memory.hpp"
#include "core/types.hpp"
#include "core/waiting.hpp"

namespace dspmv {

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

/// Keeps MPI running for its lifetime.
class MpiRuntime {
 public:
  /// A Watchdog needs MPI_THREAD_MULTIPLE.
  MpiRuntime(int& argc, char**& argv, int thread_level = MPI_THREAD_MULTIPLE) {
    MPI_Init_thread(&argc, &argv, thread_level, &thread_level);
  }
  MpiRuntime(const MpiRuntime&) = delete;
  MpiRuntime& operator=(const MpiRuntime&) = delete;
  ~MpiRuntime() { MPI_Finalize(); }
};

/// Of the node that this rank runs on.
std::string host_name();

/// The MPI library's name and version.
std::string mpi_version();

/// What one rank got in an exchange: counts[r] items from rank r, in rank order.
template <Plain T>
struct Received {
  std::vector<T> items;
  std::vector<Count> counts;
};

/// An MPI communicator. Every member that moves data is collective, but for `send` and `receive`.
class Comm {
 public:
  /// Borrows `handle`.
  explicit Comm(MPI_Comm handle);
  static Comm world() { return Comm(MPI_COMM_WORLD); }
  static Comm self() { return Comm(MPI_COMM_SELF); }

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }
  [[nodiscard]] Share share() const { return {rank_, size_}; }

  /// Collective. This rank's place among the ranks on its host.
  [[nodiscard]] Share place_on_host() const;

  void barrier() const;

  template <Plain T>
  [[nodiscard]] std::vector<T> all_gather(const T& mine) const {
    std::vector<T> all(size_);
    const Waiting waiting(Wait::ranks);
    MPI_Allgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, handle_);
    return all;
  }

  [[nodiscard]] std::vector<std::string> all_gather_text(const std::string& mine) const;

  /// Every rank's items, in rank order. For short lists only.
  template <Plain T>
  [[nodiscard]] std::vector<T> concatenate(const std::vector<T>& mine) const {
    const std::vector<int> bytes = all_gather(static_cast<int>(mine.size() * sizeof(T)));
    std::vector<int> starts(size_ + 1);
    std::inclusive_scan(bytes.begin(), bytes.end(), starts.begin() + 1);
    std::vector<T> all(starts.back() / sizeof(T));
    const Waiting waiting(Wait::ranks);
    MPI_Allgatherv(mine.data(), bytes[rank_], MPI_BYTE, all.data(), bytes.data(), starts.data(), MPI_BYTE, handle_);
    return all;
  }

  /// Adds in rank order, so a rerun gives the same bits.
  template <Plain T>
  [[nodiscard]] T sum(const T& mine) const {
    const std::vector<T> all = all_gather(mine);
    return std::accumulate(all.begin(), all.end(), T{});
  }

  /// Element by element. For short lists only.
  [[nodiscard]] std::vector<Count> sum_each(std::vector<Count> mine) const;

  /// The sum over the ranks below this one.
  [[nodiscard]] Count sum_below(Count mine) const;

  template <Plain T>
  [[nodiscard]] T max(const T& mine) const {
    return std::ranges::max(all_gather(mine));
  }

  template <Plain T>
  [[nodiscard]] T broadcast(T value, int root = 0) const {
    const Waiting waiting(Wait::ranks);
    MPI_Bcast(&value, sizeof(T), MPI_BYTE, root, handle_);
    return value;
  }
  [[nodiscard]] std::string broadcast(std::string text, int root = 0) const;

  /// Rank 0's `values` overwrite those of the others.
  void broadcast_each(std::span<double> values) const;

  /// Element by element, with the same bits on every rank. For short lists only.
  void sum_in_place(std::span<double> values) const;

  /// Sends the first counts[0] items to rank 0, the next counts[1] to rank 1, and so on. No count is held to 32 bits.
  template <Plain T>
  [[nodiscard]] Received<T> exchange(std::span<const T> items, std::span<const Count> counts) const;

  /// The same, with what arrives taking the place of `items`. Only those that leave are held twice.
  template <Plain T>
  void exchange_in_place(std::vector<T>& items, std::vector<Count> counts) const;

  /// One short message, which has left on return.
  void send(std::span<const std::byte> bytes, int to) const;

  /// Returns how much of `room` the message filled.
  [[nodiscard]] Count receive(std::span<std::byte> room, int from) const;

  /// If any rank has an error, throws that of the lowest such rank on all of them, as a SharedError.
  void agree(const std::optional<Error>& mine) const;

 private:
  [[nodiscard]] std::vector<Count> incoming_counts(std::span<const Count> counts) const;

  /// If `sent` has no items for this rank, their places in `received` are left as they are.
  void exchange_bytes(const void* sent, std::span<const Count> sent_counts, void* received,
                      std::span<const Count> received_counts, Count item_bytes) const;

  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 1;
};

/// Messages in flight. Their buffers must outlive `wait`.
class Messages {
 public:
  explicit Messages(const Comm& comm) : comm_(comm) {}

  void send(std::span<const std::byte> bytes, int to);
  void receive(std::span<std::byte> bytes, int from);

  /// Collective. `slots` has an equal part for each rank, of whole items, and this rank's is filled.
  void all_gather(std::span<std::byte> slots, Count item_bytes);
  void wait();

 private:
  Comm comm_;
  std::vector<MPI_Request> requests_;
};

/// Collective. Runs rank-local `work` and returns its result; if it throws on any rank, all throw the same SharedError.
template <std::invocable Work>
auto collectively(const Comm& comm, Work&& work) {
  using Result = std::invoke_result_t<Work>;
  if constexpr (std::is_void_v<Result>) {
    comm.agree(error_of(std::forward<Work>(work)));
  } else {
    std::unique_ptr<Result> result;
    collectively(comm, [&] { result = std::make_unique<Result>(std::forward<Work>(work)()); });
    return Result(std::move(*result));
  }
}

/// Collective. Runs `work` on rank 0 alone, and shares its error if it has one.
template <std::invocable Work>
void on_root(const Comm& comm, Work&& work) {
  collectively(comm, [&] {
    if (comm.is_root()) std::forward<Work>(work)();
  });
}

template <Plain T>
Received<T> Comm::exchange(std::span<const T> items, std::span<const Count> counts) const {
  Received<T> received{{}, incoming_counts(counts)};
  collectively(*this,
               [&] { received.items = large_vector<T>(std::reduce(received.counts.begin(), received.counts.end())); });
  exchange_bytes(items.data(), counts, received.items.data(), received.counts, sizeof(T));
  return received;
}

template <Plain T>
void Comm::exchange_in_place(std::vector<T>& items, std::vector<Count> counts) const {
  const std::vector<Count> incoming = incoming_counts(counts);
  const Count total = std::reduce(incoming.begin(), incoming.end());
  const Count kept = std::exchange(counts[rank_], 0);
  const Count from = std::reduce(counts.begin(), counts.begin() + rank_);
  const Count to = std::reduce(incoming.begin(), incoming.begin() + rank_);
  std::vector<T> leaving;
  collectively(*this, [&] {
    reserve_large(leaving, std::ssize(items) - kept);
    leaving.insert(leaving.end(), items.begin(), items.begin() + from);
    leaving.insert(leaving.end(), items.begin() + from + kept, items.end());
    reserve_large(items, total);
    items.resize(std::max(total, std::ssize(items)));
    if (kept > 0 && to != from) std::memmove(&items[to], &items[from], kept * sizeof(T));
    const bool has_halved = total < std::ssize(items) / 2;
    items.resize(total);
    if (has_halved) items.shrink_to_fit();
  });
  exchange_bytes(leaving.data(), counts, items.data(), incoming, sizeof(T));
}

}  // namespace dspmv
