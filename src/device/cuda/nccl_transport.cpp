#include <thread>

#include <nccl.h>

#include "device/cuda/backend.hpp"
#include "device/cuda/runtime.hpp"
#include "device/transport.hpp"

namespace dspmv::cuda {
namespace {

void check_nccl(ncclResult_t status, const char* doing) {
  if (status == ncclSuccess) return;
  throw failure("NCCL failed while {}: {}. NCCL_DEBUG=WARN shows why, and --transport mpi does without it", doing,
                ncclGetErrorString(status));
}

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(cudaStream_t compute) : compute_(compute) {}

  /// Collective. A rank that fails here cannot tell the others, which wait inside NCCL, so its error ends the job.
  void connect(const Comm& comm) {
    ncclUniqueId id{};
    on_root(comm, [&] { check_nccl(ncclGetUniqueId(&id), "starting"); });
    id = comm.broadcast(id);
    ncclComm_t nccl = nullptr;
    check_nccl(ncclCommInitRank(&nccl, comm.size(), id, comm.rank()), "connecting the GPUs");
    nccl_.reset(nccl);
  }

  [[nodiscard]] std::string_view name() const override { return "nccl"; }
  [[nodiscard]] bool can_be_recorded() const override { return true; }

  void start(const Parcel& outgoing, const Parcel& incoming) override {
    is_in_flight_ = !outgoing.legs.empty() || !incoming.legs.empty();
    if (!is_in_flight_) return;
    order_streams(compute_, stream_.get(), event_);
    check_nccl(ncclGroupStart(), "starting an exchange");
    for (const Leg& leg : incoming.legs) {
      const View<std::byte> bytes = incoming.bytes.slice(incoming.byte_range(leg));
      check_nccl(ncclRecv(bytes.data, bytes.size, ncclChar, leg.rank, nccl_.get(), stream_.get()), "receiving");
    }
    for (const Leg& leg : outgoing.legs) {
      const View<std::byte> bytes = outgoing.bytes.slice(outgoing.byte_range(leg));
      check_nccl(ncclSend(bytes.data, bytes.size, ncclChar, leg.rank, nccl_.get(), stream_.get()), "sending");
    }
    check_nccl(ncclGroupEnd(), "exchanging halos");
  }

  void finish() override {
    if (is_in_flight_) order_streams(stream_.get(), compute_, event_);
  }

  void sum(View<double> values) override {
    if (!nccl_) return;
    order_streams(compute_, stream_.get(), event_);
    check_nccl(ncclAllReduce(values.data, values.data, values.size, ncclDouble, ncclSum, nccl_.get(), stream_.get()),
               "adding over the ranks");
    order_streams(stream_.get(), compute_, event_);
  }

  /// Polls, because a stream whose peer has died would never finish. Every exchange, recorded or not, ends in
  /// the stream that computes.
  void drain() override {
    if (!nccl_) return;
    cudaError_t progress = cudaSuccess;
    while ((progress = cudaStreamQuery(compute_)) == cudaErrorNotReady) {
      ncclResult_t health = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(nccl_.get(), &health), "checking the connection");
      if (health != ncclSuccess) ncclCommAbort(nccl_.release());
      check_nccl(health, "exchanging halos");
      std::this_thread::yield();
    }
    check(progress, "exchanging halos");
  }

 private:
  cudaStream_t compute_;
  Stream stream_ = make_stream(Priority::urgent);  // so that a halo need not wait for the product that hides it
  Event event_ = make_event(cudaEventDisableTiming);
  Owned<ncclComm_t, ncclCommDestroy> nccl_;
  bool is_in_flight_ = false;
};

}  // namespace

const bool has_nccl = true;

std::unique_ptr<Transport> make_nccl_transport(const Comm& comm, Device& device) {
  auto transport = collectively(comm, [&] { return std::make_unique<NcclTransport>(stream_of(device)); });
  if (comm.size() > 1) transport->connect(comm);
  return transport;
}

}  // namespace dspmv::cuda
