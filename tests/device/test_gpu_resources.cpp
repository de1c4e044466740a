// How a GPU's memory and time are shared between a product and its halos. These need the card to themselves.

#include <cstdlib>

#include "device/cuda/backend.hpp"
#include "device/cuda/operations.hpp"
#include "device/gpu_memory.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr Count gibibyte = Count{1} << 30U;

Count free_on_card() {
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return static_cast<Count>(free);
}

}  // namespace

TEST_CASE("a pool keeps freed memory only up to the rank's capacity", "[.][one-gpu]") {
  const std::unique_ptr<Device> small = cuda::open_device(cuda::find_gpus().front(), 2 * gibibyte);
  const Count before = free_on_card();
  const auto kept_after = [&](int buffers) {
    std::vector<Buffer<std::byte>> taken(buffers);
    for (Buffer<std::byte>& buffer : taken) buffer = Buffer<std::byte>(*small, gibibyte);
    taken.clear();
    small->synchronize();
    return before - free_on_card();
  };
  CHECK(kept_after(1) >= gibibyte);
  CHECK(kept_after(6) < 3 * gibibyte);
}

TEST_CASE("a recorded halo does not wait for the product that hides it", "[.][one-gpu]") {
  const cuda::Queue compute{device(), cuda::stream_of(device())};
  const cuda::Stream urgent = cuda::make_stream(cuda::Priority::urgent);
  const cuda::Event event = cuda::make_event(cudaEventDisableTiming);
  const auto product = cuda::make_total_timer(compute);
  const auto halo = cuda::make_total_timer({device(), urgent.get()});
  Buffer<LocalIndex> places(device(), gibibyte / 2);
  Buffer<float> packed(device(), places.size());
  const Buffer<float> x(device(), std::vector{1.0F});
  device().clear(places.data(), places.bytes());

  // The product is millions of short blocks. The halo is a chain of tiny kernels, most of which start after it.
  const auto idle = cuda::make_total_timer({device(), urgent.get()});
  const std::unique_ptr<Recording> graph = device().record([&] {
    product->start();
    cuda::order_streams(compute.stream, urgent.get(), event);
    halo->start();
    cuda::order_streams(urgent.get(), compute.stream, event);
    cuda::gather<float>(compute, x.view(), places.view(), packed.view());
    product->stop();
    for (int i = 0; i < 10; ++i) idle->start();
    halo->stop();
    cuda::order_streams(urgent.get(), compute.stream, event);
  });
  for (int i = 0; i < 10; ++i) graph->replay();
  CHECK(halo->seconds() < product->seconds() / 2);
}

TEST_CASE("the driver's UUID of a whole card is the runtime's", "[.][one-gpu]") {
  const cuda::Gpu gpu = cuda::find_gpus().front();
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, gpu.ordinal), "describing the GPU");
  CHECK((gpu.is_slice || gpu.uuid == std::to_array(properties.uuid.bytes)));
}

TEST_CASE("NCCL still connects when every rank has filled its room", "[.][shared-gpu]") {
  const cuda::Gpu gpu = cuda::find_gpus().front();
  const int ranks = world().size();
  const Count reserve = cuda_reserve_bytes + nccl_reserve_bytes(gpu.capability, ranks);
  if (context().gpus == 1) CHECK(device().room() <= gpu_capacity(gpu.bytes, ranks, reserve));

  constexpr Count each = Count{1} << 20U;
  Buffer<double> sent(device(), std::vector<double>(ranks * each, 1));
  Buffer<double> received(device(), std::vector<double>(ranks * each, 0));
  const Buffer<std::byte> basis(device(), device().room());
  context().synchronize();
  world().barrier();

  std::vector<NeighborRange> others;
  for (int rank = 0; rank < ranks; ++rank) {
    if (rank != world().rank()) others.push_back({rank, {rank * each, (rank + 1) * each}});
  }
  context().transport->start({sent.view(), others}, {received.view(), others});
  context().transport->finish();
  context().transport->sum(received.view());
  CHECK(std::ranges::count(context().fetch(received.view()), ranks - 1) == ranks * each);
}

// NOLINTBEGIN(concurrency-mt-unsafe): NCCL's threads are idle
TEST_CASE("exchanges are recorded only if every rank has chosen about registration", "[.][shared-gpu]") {
  CHECK(context().transport->can_be_recorded());
  if (world().rank() == 1) unsetenv("NCCL_GRAPH_REGISTER");
  CHECK_FALSE(open_context(world(), {Backend::cuda, Link::nccl}).transport->can_be_recorded());
}

TEST_CASE("ranks do not share a GPU in silence if the job was given more", "[.][shared-gpu]") {
  if (context().gpus == world().size()) return;
  setenv("SLURM_GPUS_ON_NODE", "99", 1);
  CHECK_THAT(open_context(world(), {Backend::cuda, Link::mpi}).notes.at(0), has("ranks share one") && has("given 99"));
  unsetenv("SLURM_GPUS_ON_NODE");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace dspmv::test
