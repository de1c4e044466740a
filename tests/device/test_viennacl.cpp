#include <map>
#include <ranges>

#include "device/baselines/baselines.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {

TEST_CASE("ViennaCL gets no array of 4 GiB", "[opencl]") {
  std::vector<Count> lengths(23'200);  // whose square is just past 2^29
  lengths.front() = std::ssize(lengths);
  const auto to_ell = baselines::converter_for<double>(context(), baselines::Spmv::viennacl_ell);
  CHECK_THROWS_WITH(to_ell(upload<double>(staircase(lengths)), Orientation::plain), has("would not fit"));
}

TEST_CASE("ViennaCL's CSR gets no empty rows after a long last one", "[opencl]") {
  const auto to_csr = baselines::converter_for<double>(context(), baselines::Spmv::viennacl_csr);
  CHECK_THROWS_WITH(to_csr(upload<double>(staircase({1, 1025, 0})), Orientation::plain), has("would skip"));
  CHECK_NOTHROW(to_csr(upload<double>(staircase({1, 1024, 0})), Orientation::plain));
  CHECK_NOTHROW(to_csr(upload<double>(staircase({1, 0, 1025})), Orientation::plain));
}

TEST_CASE("bench leaves out ViennaCL's HYB if most rows are empty", "[opencl]") {
  const Folder folder;
  const Json report =
      run(folder, {"bench", "spmv", "gen:uniform:100x2000,per_row=1", "--transpose", "--repeat", "1"}).report;
  CHECK(report["verification"]["status"] == "passed");
  const Json& peers = report["result"]["matrices"][0]["peers_viennacl"];
  CHECK(peers.at("viennacl-hyb").is_null());
  CHECK(peers.at("viennacl-csr").is_number());
}

// Under Oclgrind, a stray write fails this even if it leaves y alone.
TEST_CASE("ViennaCL's COO takes a first row of one entry", "[opencl][oclgrind]") {
  const auto to_coo = baselines::converter_for<double>(context(), baselines::Spmv::viennacl_coo);
  const auto a = to_coo({device(), {3, {0, 0, 1, 3}, {1, 0, 2}, {2, 3, 5}}}, Orientation::plain);
  const Buffer<double> x(device(), std::vector{1.0, 10.0, 100.0});
  Buffer<double> y(device(), 3);
  a->multiply(x.view(), y.view(), {});
  CHECK(download(device(), y.view()) == std::vector{0.0, 20.0, 503.0});
}

TEST_CASE("bench checks and times each of ViennaCL's formats", "[opencl]") {
  const Folder folder;
  const Json report = run(folder, {"bench", "spmv", "gen:rmat:8", "gen:hofstadter:5x5", "--repeat", "1"}).report;
  CHECK(report["verification"]["status"] == "passed");
  const Json& real = report["result"]["matrices"][0];
  const std::map<std::string, double> peers = real["peers_viennacl"];
  CHECK(peers.size() == 5);
  CHECK(real["ratio_viennacl"] == std::ranges::min(std::views::values(peers)) / real["ms"].get<double>());
  CHECK(report["result"]["matrices"][1]["ratio_viennacl"].is_null());
}

}  // namespace dspmv::test
