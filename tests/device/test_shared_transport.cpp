#include "device/buffer.hpp"
#include "device/cpu/backend.hpp"
#include "device/transport.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

/// Stands in for a GPU's.
std::shared_ptr<std::byte> shared_host_memory(const Comm& comm, Count bytes) {
  std::byte* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(comm.is_root() ? bytes : 0, 1, MPI_INFO_NULL, comm.handle(), static_cast<void*>(&memory),
                          &window);
  MPI_Aint size = 0;
  int unit = 0;
  MPI_Win_shared_query(window, 0, &size, &unit, static_cast<void*>(&memory));
  return {memory, [window](std::byte* /*memory*/) mutable { MPI_Win_free(&window); }};
}

}  // namespace

TEST_CASE("halos pass through shared memory, and around it if they are too large", "[host]") {
  const Comm comm = world();
  if (comm.size() == 1) return;
  const std::unique_ptr<Device> device = cpu::open_device(1 << 20);
  const Count bytes = Count{2} * comm.size() * 20 * size_of<Count>;
  const auto transport = make_shared_gpu_transport(comm, *device, shared_host_memory(comm, bytes), bytes);
  const int next = (comm.rank() + 1) % comm.size();
  const int previous = (comm.rank() + comm.size() - 1) % comm.size();

  for (Count round = 0; round < 200; ++round) {
    const Count length = 1 + (round * 7 % 30);
    const auto message_of = [&](int rank) { return std::vector<Count>(length, (1000 * round) + rank); };
    std::vector<Count> sent = message_of(comm.rank());
    sent.insert(sent.begin(), -1);
    std::vector<Count> received(length);
    const std::vector<NeighborRange> to{{next, {1, length + 1}}};
    const std::vector<NeighborRange> from{{previous, {0, length}}};
    transport->start({View<Count>{sent.data(), length + 1}, to}, {View<Count>{received.data(), length}, from});
    transport->finish();
    CHECK(received == message_of(previous));

    std::vector<Count> slots(length * comm.size());
    std::ranges::copy(message_of(comm.rank()), slots.begin() + (length * comm.rank()));
    transport->start_gathering({View<Count>{slots.data(), std::ssize(slots)}, {}});
    transport->finish();
    CHECK(slots == comm.concatenate(message_of(comm.rank())));
  }
}

}  // namespace dspmv::test
