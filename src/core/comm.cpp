#include "core/comm.hpp"

#include <array>
#include <chrono>
#include <thread>

namespace dspmv {
namespace {

constexpr int tag = 0;
constexpr std::size_t longest_message = 1U << 30U;  // MPI counts are int

/// MPI_Wait spins, which would take cores from a rank that is still working, such as rank 0 in its check.
void wait_politely(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  using namespace std::chrono_literals;
  const Waiting waiting(Wait::ranks);
  const auto patience = std::chrono::steady_clock::now() + 1ms;
  for (int done = 0; MPI_Test(&request, &done, status) == MPI_SUCCESS && done == 0;) {
    if (std::chrono::steady_clock::now() > patience) std::this_thread::sleep_for(100us);
  }
}

}  // namespace

std::string host_name() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const std::string text = version.data();
  return text.substr(0, text.find_first_of(",\n"));
}

Comm::Comm(MPI_Comm handle) : handle_(handle) {
  MPI_Comm_rank(handle, &rank_);
  MPI_Comm_size(handle, &size_);
}

Share Comm::place_on_host() const {
  MPI_Comm host = MPI_COMM_NULL;
  const Waiting waiting(Wait::ranks);
  MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
  const Share place = Comm(host).share();
  MPI_Comm_free(&host);
  return place;
}

void Comm::barrier() const {
  const Waiting waiting(Wait::ranks);
  MPI_Barrier(handle_);
}

std::vector<std::string> Comm::all_gather_text(const std::string& mine) const {
  const std::vector<char> all = concatenate(std::vector(mine.begin(), mine.end()));
  std::vector<std::string> texts;
  for (auto at = all.begin(); const Count size : all_gather(std::ssize(mine))) {
    texts.emplace_back(at, at + size);
    at += size;
  }
  return texts;
}

std::vector<Count> Comm::sum_each(std::vector<Count> mine) const {
  const Waiting waiting(Wait::ranks);
  MPI_Allreduce(MPI_IN_PLACE, mine.data(), static_cast<int>(mine.size()), MPI_INT64_T, MPI_SUM, handle_);
  return mine;
}

void Comm::broadcast_each(std::span<double> values) const {
  const Waiting waiting(Wait::ranks);
  MPI_Bcast(values.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, handle_);
}

/// MPI_Allreduce may round differently on each rank, which would then take different decisions.
void Comm::sum_in_place(std::span<double> values) const {
  const Waiting waiting(Wait::ranks);
  MPI_Reduce(is_root() ? MPI_IN_PLACE : values.data(), values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
             MPI_SUM, 0, handle_);
  broadcast_each(values);
}

Count Comm::sum_below(Count mine) const {
  Count below = 0;
  const Waiting waiting(Wait::ranks);
  MPI_Exscan(&mine, &below, 1, MPI_INT64_T, MPI_SUM, handle_);
  return is_root() ? 0 : below;
}

std::string Comm::broadcast(std::string text, int root) const {
  text.resize(broadcast(text.size(), root));
  const Waiting waiting(Wait::ranks);
  MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, root, handle_);
  return text;
}

void Comm::send(std::span<const std::byte> bytes, int to) const {
  const Waiting waiting(Wait::ranks);
  MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, handle_);
}

Count Comm::receive(std::span<std::byte> room, int from) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(room.data(), static_cast<int>(room.size()), MPI_BYTE, from, tag, handle_, &request);
  MPI_Status status{};
  wait_politely(request, &status);
  int filled = 0;
  MPI_Get_count(&status, MPI_BYTE, &filled);
  return filled;
}

void Comm::agree(const std::optional<Error>& mine) const {
  int first = mine ? rank_ : size_;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, handle_, &request);
  wait_politely(request);
  if (first == size_) return;

  const Status status = broadcast(mine ? mine->status() : Status::ok, first);
  std::string message = broadcast(std::string(mine ? mine->what() : ""), first);
  // Bad input is a property of the file; a failure is a property of one rank's hardware.
  const bool blames_rank = broadcast(mine && Blame::is_on_rank(*mine), first);
  if (status == Status::failed && (first != 0 || (blames_rank && size_ > 1))) {
    message = fmt::format("rank {}: {}", first, message);
  }
  throw SharedError({status, message});
}

std::vector<Count> Comm::incoming_counts(std::span<const Count> counts) const {
  std::vector<Count> incoming(size_);
  const Waiting waiting(Wait::ranks);
  MPI_Alltoall(counts.data(), 1, MPI_INT64_T, incoming.data(), 1, MPI_INT64_T, handle_);
  return incoming;
}

void Comm::exchange_bytes(const void* sent, std::span<const Count> sent_counts, void* received,
                          std::span<const Count> received_counts, Count item_bytes) const {
  const auto* from = static_cast<const std::byte*>(sent);
  auto* to = static_cast<std::byte*>(received);
  Messages messages(*this);
  for (int peer = 0; peer < size_; ++peer) {
    const std::span incoming(to, received_counts[peer] * item_bytes);
    const std::span outgoing(from, sent_counts[peer] * item_bytes);
    if (peer != rank_ || !outgoing.empty()) messages.receive(incoming, peer);
    messages.send(outgoing, peer);
    to += incoming.size();
    from += outgoing.size();
  }
  messages.wait();
}

void Messages::send(std::span<const std::byte> bytes, int to) {
  for (std::size_t at = 0; at < bytes.size(); at += longest_message) {
    const auto size = static_cast<int>(std::min(longest_message, bytes.size() - at));
    MPI_Isend(&bytes[at], size, MPI_BYTE, to, tag, comm_.handle(), &requests_.emplace_back());
  }
}

void Messages::receive(std::span<std::byte> bytes, int from) {
  for (std::size_t at = 0; at < bytes.size(); at += longest_message) {
    const auto size = static_cast<int>(std::min(longest_message, bytes.size() - at));
    MPI_Irecv(&bytes[at], size, MPI_BYTE, from, tag, comm_.handle(), &requests_.emplace_back());
  }
}

void Messages::all_gather(std::span<std::byte> slots, Count item_bytes) {
  MPI_Datatype item = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(static_cast<int>(item_bytes), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  const auto items = static_cast<int>(std::ssize(slots) / item_bytes / comm_.size());
  MPI_Iallgather(MPI_IN_PLACE, 0, item, slots.data(), items, item, comm_.handle(), &requests_.emplace_back());
  MPI_Type_free(&item);
}

void Messages::wait() {
  const Waiting waiting(Wait::ranks);
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

}  // namespace dspmv
