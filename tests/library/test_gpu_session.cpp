// What only a session on GPUs does.

#include <fstream>
#include <thread>

#include <unistd.h>

#include "device/cuda/runtime.hpp"
#include "dspmv/dspmv.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr Count rows_each = 1000;

/// Row i has a 2 in the column that the next rank owns in its place.
SparseMatrix<double> doubling_shift(const Session& session) {
  const Index size = rows_each * world().size();
  std::vector<Index> starts(rows_each + 1);
  std::vector<Index> columns(rows_each);
  std::iota(starts.begin(), starts.end(), 0);
  std::iota(columns.begin(), columns.end(), (world().rank() + 1) * rows_each % size);
  return {session, size, starts, columns, std::vector<double>(rows_each, 2)};
}

/// Holds up a stream until it is opened.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) {
    const auto wait = [](void* is_open) { static_cast<std::atomic<bool>*>(is_open)->wait(false); };
    cuda::check(cudaLaunchHostFunc(stream, wait, &is_open_), "queueing a gate");
  }

  void open() {
    is_open_ = true;
    is_open_.notify_all();
  }

 private:
  std::atomic<bool> is_open_ = false;
};

}  // namespace

TEST_CASE("A product keeps the order of the caller's stream, and waits for no stream", "[.][one-gpu]") {
  const Session session(MPI_COMM_WORLD, {Backend::cuda});
  const SparseMatrix<double> a = doubling_shift(session);
  const Buffer<double> threes(device(), std::vector<double>(rows_each, 3));
  Buffer<double> x(device(), std::vector<double>(rows_each, 1));
  Buffer<double> y(device(), rows_each);
  Buffer<double> copy(device(), rows_each);
  const auto multiply = [&] { a.multiply(std::span(x.data(), rows_each), std::span(y.data(), rows_each)); };
  multiply();

  const cuda::Stream mine = cuda::make_stream(cuda::Priority::normal);
  session.set_stream(mine.get());
  Gate gate(mine.get());
  cudaMemcpyAsync(x.data(), threes.data(), x.bytes(), cudaMemcpyDefault, mine.get());
  multiply();  // which would never return if it waited
  cudaMemcpyAsync(copy.data(), y.data(), y.bytes(), cudaMemcpyDefault, mine.get());
  gate.open();
  cuda::check(cudaStreamSynchronize(mine.get()), "waiting");
  CHECK(download(device(), copy.view()) == std::vector<double>(rows_each, 6));
  session.set_stream(std::nullopt);
}

// It needs the preloaded library that cuts the network of a process.
TEST_CASE("A lost connection of NCCL is an error that the caller can catch", "[.][lost-nccl]") {
  setenv("NCCL_HOSTID", fmt::format("test-rank-{}", world().rank()).c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  const Folder folder;
  const std::optional<Error> error = error_of([&] {
    const SparseMatrix<double> a = doubling_shift(Session(MPI_COMM_WORLD, {Backend::cuda, Link::nccl}));
    const std::vector<double> x(rows_each, 1);
    std::vector<double> y(rows_each);
    a.multiply(x, y);
    REQUIRE(chdir((folder / "").c_str()) == 0);
    std::ofstream(fmt::format("cut.{}", getpid())).flush();
    world().barrier();
    a.multiply(x, y);
  });
  REQUIRE(chdir("/") == 0);
  CHECK_THAT(error ? error->what() : "", has("NCCL failed while"));
  world().barrier();
}

}  // namespace dspmv::test
