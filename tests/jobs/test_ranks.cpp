// What the report says of the ranks.

#include <thread>

#include "dist/matrix/matrix.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"

namespace dspmv::test {

TEST_CASE("the report says where each rank ran, and how the phases spread", "[jobs]") {
  const Folder folder;
  const Json report = run(folder, {"gen:poisson5:20x20", "--repeat", "1"}).report;
  CHECK(std::ssize(report["placement"]) == world().size());
  CHECK(report["placement"][world().rank()] == Json{{"rank", world().rank()},
                                                    {"host", host_name()},
                                                    {"device", device().name()},
                                                    {"uuid", context().uuid.empty() ? Json() : Json(context().uuid)}});
  CHECK(report["libraries"]["mpi"] == mpi_version());
  CHECK(report["libraries"].contains("cuda_driver") == (context().backend == Backend::cuda));
  for (const auto& [name, spread] : report["phases"].items()) {
    CHECK(spread["min"] <= spread["median"]);
    CHECK(spread["median"] <= spread["max"]);
    CHECK(spread["max"] == report["seconds"][name]);
  }
  CHECK(report["phases"].size() == report["seconds"].size());
  CHECK(std::ssize(report["halo_wait"]["seconds"]) == world().size());
  CHECK((report["halo_wait"]["max"] > 0) == (world().size() > 1));
}

TEST_CASE("a slow rank is the one that does not wait", "[several-ranks]") {
  constexpr std::chrono::duration<double> delay(0.5);
  Matrix<double> a(on_devices(load("gen:uniform:400x400")));
  const Vector<double> x(context(), a.domain(), std::vector<double>(a.domain().local_size(), 1));
  Vector<double> y(context(), a.range());
  const auto waited_after_product = [&] {
    a.apply(x, y);
    context().synchronize();
    return context().transport->seconds_waited();
  };
  const double before = waited_after_product();
  world().barrier();
  if (world().rank() == 1) std::this_thread::sleep_for(delay);
  CHECK((waited_after_product() - before > delay.count() / 2) == (world().rank() != 1));
}

}  // namespace dspmv::test
