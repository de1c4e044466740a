// Runs the suites on all ranks. DSPMV_TEST_DEVICE is cpu (the default), opencl, cuda-auto, cuda-mpi or cuda-nccl.

#include <cstdlib>
#include <iostream>

#define CATCH_CONFIG_RUNNER
#include "device/gpu_environment.hpp"
#include "io/prepare.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

constexpr int skipped = 77;  // as tests/CMakeLists.txt tells ctest

std::unique_ptr<Context>& the_context() {
  static std::unique_ptr<Context> context;
  return context;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread uses the environment
/// Returns false if a GPU is wanted and there is none.
bool open_test_context() {
  const char* setting = std::getenv("DSPMV_TEST_DEVICE");
  const std::string device = setting != nullptr ? setting : "cpu";
  if (device == "cpu" || device == "opencl") {
    the_context() =
        std::make_unique<Context>(open_context(world(), {device == "cpu" ? Backend::cpu : Backend::opencl, Link::mpi}));
    return true;
  }
  if (const Context probe = open_context(world(), {Backend::automatic, Link::mpi}); probe.backend != Backend::cuda) {
    if (world().is_root()) std::cout << "skipped: " << probe.notes.back() << '\n';
    return false;
  }
  // NCCL lets ranks share a GPU only if it takes them for different hosts.
  setenv("NCCL_HOSTID", fmt::format("test-rank-{}", world().rank()).c_str(), 1);
  const std::map<std::string, Link> links{
      {"cuda-auto", Link::automatic}, {"cuda-mpi", Link::mpi}, {"cuda-nccl", Link::nccl}};
  the_context() = std::make_unique<Context>(open_context(world(), {Backend::cuda, links.at(device)}));
  return true;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

const Context& context() {
  return *the_context();
}

}  // namespace dspmv::test

// NOLINTNEXTLINE(bugprone-exception-escape): terminating fails the test
int main(int argc, char** argv) {
  dspmv::prepare_gpu_environment();
  dspmv::prepare_io_libraries();
  const dspmv::MpiRuntime mpi(argc, argv);
  if (!dspmv::test::open_test_context()) return dspmv::test::skipped;
  const dspmv::ThreadPool threads(3);
  const int failures = Catch::Session().run(argc, argv);
  dspmv::test::the_context().reset();
  return failures == 0 ? 0 : 1;
}
