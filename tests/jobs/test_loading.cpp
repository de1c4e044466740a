// What streams to the devices must be what the hosts would have read.

#include "dist/matrix/column_statistics.hpp"
#include "dist/matrix/symmetry.hpp"
#include "io/sources/open.hpp"
#include "jobs/runtime/loading.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/device_run.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

struct Loader : DeviceRun {
  using DeviceRun::DeviceRun;

  template <Scalar T>
  void check_streams_as_hosts_read(const std::string& name) const {
    const auto source = open_matrix(world(), name, 1);
    const DistributedRows<Wide<T>> expected = load_on_hosts<T>(run, *source);
    const DistributedCsr<T> a = load_on_devices<T>(run, *source, Lifetime::consumed);
    CHECK((a.rows().partition() == expected.partition));
    CHECK(have_same_pattern(a, dspmv::upload<T>(devices, expected)));
    CHECK((download_rows(a.device(), a.local, *a.distribution, {0, a.local.rows}) == expected.local));
  }

  /// Only rows that the hosts have sorted need an upload afterwards.
  [[nodiscard]] bool sorts_on_devices(const std::string& name) const {
    const double uploading = clock.seconds(Phase::upload);
    check_streams_as_hosts_read<double>(name);
    return clock.seconds(Phase::upload) == uploading;
  }
};

}  // namespace

TEMPLATE_TEST_CASE("the devices sort entries and merge repeats as the hosts do", "[distributed]", float, double, C64,
                   C128) {
  using V = Wide<TestType>;
  const int seed = GENERATE(range(0, 8));
  Random random(seed);
  const Folder folder;
  const GlobalCsr<double> a = arbitrary_matrix(random, 60);
  std::vector<Entry<V>> entries;
  for (const Entry<double>& entry : entries_of(a)) {
    for (Count copies = 1 + random.below(3); copies > 0; --copies) {
      const double re = random.normal();
      entries.push_back({entry.row, entry.col, number<V>(re, is_complex<V> ? random.normal() : 0)});
    }
  }
  Loader loader(seed < 7 ? Count{1} << 30U : 20'000);
  loader.options.partition = seed % 3 == 0 ? Partitioning::rows : Partitioning::nnz;
  const std::string text = matrix_market_text({a.rows(), a.cols}, shuffled(entries, random));
  loader.check_streams_as_hosts_read<TestType>(folder.write("a.mtx", text));
}

TEST_CASE("the devices pass each other entries of any order, and leave the hosts what is too uneven", "[distributed]") {
  constexpr Index rows = 400;
  constexpr Count size = 6000;
  Random random(1);
  std::vector<Entry<double>> entries(size);
  for (Entry<double>& entry : entries) entry = {random.below(rows / 4), random.below(30), random.normal()};
  const Folder folder;
  const std::string text = matrix_market_text({rows, 30}, entries);
  const int ranks = world().size();

  SECTION("from text, compressed or not") {
    CHECK(Loader().sorts_on_devices(folder.write("a.mtx", text)));
    CHECK(Loader().sorts_on_devices(folder.write("a.mtx.gz", packed_up({{"", text}}, "raw", "gzip"))));
  }
  SECTION("of a triangle, or none at all") {
    for (Entry<double>& entry : entries) entry.row += entry.col;
    std::string triangle = matrix_market_text({rows, rows}, entries);
    triangle.replace(triangle.find("general"), 7, "symmetric");
    CHECK(Loader().sorts_on_devices(folder.write("a.mtx", triangle)));
    CHECK(Loader().sorts_on_devices(folder.write("none.mtx", matrix_market_text({rows, 30}, {}))));
  }
  SECTION("of a dense array, whose zeros take no room") {
    std::vector<double> dense(rows * 1000);
    for (Count k = 0; k < size; ++k) dense[random.below(std::ssize(dense))] = 1;
    const std::string path = folder.write("a.npy", npy("<f8", "400, 1000", bytes_of<double>(dense), true));
    CHECK(Loader(200 * size).sorts_on_devices(path));
  }
  SECTION("when one rank reads all of them") {
    CHECK(Loader().sorts_on_devices(folder.write("a.mtx", text + std::string(8 * text.size(), '\n'))) == (ranks <= 2));
  }
  SECTION("when one rank owns all of them") {
    Loader loader((32 * rows) + (100 * size / ranks));
    CHECK(loader.sorts_on_devices(folder.write("a.mtx", text)));
    loader.options.partition = Partitioning::rows;
    CHECK(loader.sorts_on_devices(folder / "a.mtx") == (ranks == 1));
  }
}

TEST_CASE("a device that sorts entries holds nothing for the rows of other ranks", "[distributed]") {
  constexpr Index rows = 1'000'000;
  const Folder folder;
  Loader loader;
  loader.options.partition = Partitioning::rows;
  const auto source = open_matrix(world(), folder.write("a.mtx", matrix_market_text({rows, 3}, {{7, 1, 2}})), 1);
  std::ignore = load_on_devices<double>(loader.run, *source, Lifetime::consumed);
  CHECK(loader.devices.device->peak_bytes() <= (size_of<Count> * rows / world().size()) + 100'000);
}

TEMPLATE_TEST_CASE("the devices sort the rows of a CSR file, and merge their repeats", "[distributed][threads]", float,
                   double) {
  const Count room = GENERATE(Count{1} << 30U, Count{1} << 21U, 20'000);
  const Count most_copies = GENERATE(1, 3);
  Random random(room);
  const Folder folder;
  GlobalCsr<double> a{3000};
  for (Index row = 0; row < 2000; ++row) {
    const Index length = row == 700 ? 2900 : random.below(200);
    for (Count copies = 1 + random.below(most_copies); copies > 0; --copies) {
      for (Index k = 0; k < length; ++k) a.columns.push_back((row + (k * 1201)) % a.cols);
    }
    a.starts.push_back(std::ssize(a.columns));
  }
  a.values.resize(a.columns.size());
  for (double& value : a.values) value = random.normal();
  Loader loader(room);
  loader.check_streams_as_hosts_read<TestType>(folder.write("single.csr", binary_csr<float>(a)));
  loader.check_streams_as_hosts_read<TestType>(folder.write("double.csr", binary_csr<double>(a)));
}

TEST_CASE("the values of a CSR file travel in its own type", "[distributed]") {
  const Folder folder;
  const GlobalCsr<double> a = load("gen:uniform:300x300,per_row=100");
  const auto bytes_sent = [&](const std::string& content) {
    const Loader loader;
    const auto source = open_matrix(world(), folder.write("a.csr", content), 1);
    std::ignore = load_on_devices<double>(loader.run, *source, Lifetime::consumed);
    return world().sum(loader.devices.device->transferred_bytes());
  };
  CHECK(bytes_sent(binary_csr<double>(a)) - bytes_sent(binary_csr<float>(a)) == 4 * a.entries());
}

TEST_CASE("the arrays of a complex file go straight to the devices, as real ones if they are that", "[distributed]") {
  const Folder folder;
  Random random(1);
  const GlobalCsr<double> a = load("gen:uniform:300x300,per_row=100");
  const auto write = [&]<RealScalar Part>(const GlobalCsr<C128>& rows, Part /*type*/) {
    const std::string type = fmt::format("<c{}", 2 * sizeof(Part));
    const auto integers = [](const std::vector<Index>& numbers) {
      return npy("<i8", fmt::format("{},", numbers.size()), bytes_of<Index>(numbers));
    };
    const std::string data = bytes_of<Complex<Part>>(rows.values);
    return folder.write("a.npz", stored_zip({{"indices.npy", integers(rows.columns)},
                                             {"indptr.npy", integers(rows.starts)},
                                             {"format.npy", npy("|S3", "", "csr")},
                                             {"shape.npy", integers({rows.rows(), rows.cols})},
                                             {"data.npy", npy(type, fmt::format("{},", rows.entries()), data)}}));
  };
  const auto bytes_sent = [&]<Scalar T>(const std::string& path, T /*type*/) {
    Loader().check_streams_as_hosts_read<T>(path);
    const Loader loader;
    std::ignore = load_on_devices<T>(loader.run, *open_matrix(world(), path, 1), Lifetime::consumed);
    return world().sum(loader.devices.device->transferred_bytes());
  };
  const GlobalCsr<C128> z = with_phases<C128>(a, random);
  const Count wide = bytes_sent(write(z, 0.0), C128());
  CHECK(wide - bytes_sent(write(z, 0.0F), C128()) == 8 * a.entries());
  CHECK(bytes_sent(write(z, 0.0F), C64()) < wide);
  CHECK(bytes_sent(write(converted<C128>(a), 0.0), 0.0) < wide);
}

TEST_CASE("the devices refuse a CSR file in the hosts' words", "[distributed]") {
  const Folder folder;
  const Loader loader;
  const auto refusal_of = [&](const std::vector<Index>& columns, const std::vector<double>& values) {
    const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.indices("/X/indptr", {0, 1, 1, 3});
      file.indices("/X/indices", columns, {H5T_STD_I64LE});
      file.dataset("/X/data", values, {H5T_IEEE_F32LE});
      file.attribute("/X", "encoding-type", "csr_matrix");
      file.attribute("/X", "shape", std::vector<Index>{3, 5});
    });
    const auto source = open_matrix(world(), path, 1);
    return refusal([&] { std::ignore = load_on_devices<float>(loader.run, *source, Lifetime::kept); });
  };
  CHECK(refusal_of({0, 4, 1}, {1, 2, 3}).empty());
  CHECK_THAT(refusal_of({0, 4, 5}, {1, 2, 3}), has("row 2 has an entry in column 5"));
  CHECK_THAT(refusal_of({-1, 4, 1}, {1, 2, 3}), has("row 0 has an entry in column -1"));
  CHECK_THAT(refusal_of({0, 4, (Index{1} << 32U) + 1}, {1, 2, 3}), has("column 4294967297"));
  CHECK_THAT(refusal_of({0, 4, 1}, {1, 2, NAN}), has("row 2, column 1 (counted from 0) is nan"));
  CHECK_THAT(refusal_of({0, 4, 4}, {1, 0x1p127, 0x1p127}), has("row 2, column 4 (counted from 0) come to 3.4"));
  CHECK_THAT(refusal_of({0, 4, 1}, {0, 0x1p-140, 0}), has("too small for f32"));
}

TEST_CASE("threads stream many blocks to a device", "[distributed][threads]") {
  const std::string name = GENERATE("gen:rmat:13", "gen:uniform:20000x100,per_row=12", "gen:poisson5:250x250");
  Loader().check_streams_as_hosts_read<double>(name);
}

TEST_CASE("the devices round to f32 with the hosts' complaints", "[distributed]") {
  const Folder folder;
  const Loader loader;
  const auto load_floats = [&](const std::vector<Entry<double>>& entries, SmallEntries small) {
    const auto source = open_matrix(world(), folder.write("a.mtx", matrix_market_text({5, 5}, entries)), 1);
    return refusal([&] { std::ignore = load_on_devices<float>(loader.run, *source, Lifetime::kept, small); });
  };
  CHECK_THAT(load_floats({{3, 2, 3e38}, {0, 0, 1}, {3, 2, 3e38}}, SmallEntries::may_vanish),
             has("row 3, column 2 (counted from 0) come to 6e+38"));
  CHECK_THAT(load_floats({{4, 2, 1e-60}, {0, 0, 1}, {1, 1, 1e-50}}, SmallEntries::needed), has("2 entries too small"));
  CHECK_THAT(load_floats({{4, 2, 1e-40}}, SmallEntries::may_vanish), has("reach only 1e-40"));
  CHECK(load_floats({{3, 2, 1e60}, {0, 0, 1}, {3, 2, -1e60}}, SmallEntries::needed).empty());
}

TEST_CASE("the devices tell rounding from asymmetry", "[distributed]") {
  GlobalCsr<double> a = load("gen:poisson5:40x40");
  CHECK(equals_its_adjoint(on_devices(a)));
  a.values[a.starts[900]] *= 1 + 0x1p-52;
  CHECK_FALSE(equals_its_adjoint(on_devices(a)));
  CHECK_FALSE(find_asymmetry(on_devices(a), false));

  std::vector<Entry<double>> entries = entries_of(a);
  entries.insert(entries.end(), {{3, 1500, 1e-9}, {1599, 7, 1e-10}});
  const Asymmetry worst =
      find_asymmetry(on_devices(assemble<double>(entries, {0, 1600}, 1600, Repeats::sum)), false).value_or(Asymmetry());
  CHECK(std::tuple(worst.row, worst.col, worst.difference) == std::tuple(1500, 3, 1e-9));
}

TEST_CASE("the devices' sums of columns lose no digits to an offset or a scale", "[distributed]") {
  constexpr Index rows = 1000;
  std::vector<Entry<double>> entries;
  for (Index row = 0; row < rows; ++row) {
    entries.push_back({row, 0, 1e12 + static_cast<double>(row % 2)});
    if (row % 10 == 0) entries.push_back({row, 1, 0x1p-1000});
  }
  DistributedCsr<double> a = on_devices(assemble<double>(entries, {0, rows}, 3, Repeats::sum));
  CHECK(world().concatenate(column_norms(a)).at(1) == 10 * 0x1p-1000L);
  const Centering<double> centering = center_full_columns(a);
  CHECK(world().concatenate(centering.means) == std::vector{1e12 + 0.5, 0.1 * 0x1p-1000, 0.0});
  CHECK(std::abs(centering.squares - (rows * 0.25)) < 1e-12);
}

TEST_CASE("the devices' means lose no digits to an outlier in the first row", "[distributed]") {
  constexpr Index rows = 256;
  std::vector<Entry<double>> entries(rows);
  for (Index row = 0; row < rows; ++row) entries[row] = {row, 0, row == 0 ? 777.7 : 0.1};
  DistributedCsr<double> a = on_devices(assemble<double>(entries, {0, rows}, 1, Repeats::sum));
  const double mean = world().concatenate(center_full_columns(a).means).at(0);
  CHECK(std::abs(mean - ((777.7 + (255 * 0.1)) / rows)) < 3e-13);
}

TEST_CASE("no report depends on the number of threads", "[jobs][threads]") {
  const Folder folder;
  const Command job = GENERATE(Command{"spmv", "gen:rmat:13"}, Command{"spgemm", "gen:poisson5:200x200,random"},
                               Command{"lsqr", "gen:uniform:20000x300", "ones"});
  const auto findings = [&](const std::string& threads) {
    const Outcome outcome = run(folder, with(job, {"--threads", threads}));
    CHECK(outcome.exit == 0);
    CHECK(outcome.report["threads"][0] <= std::stoi(threads));
    CHECK((outcome.err.find("share of the cores") != std::string::npos) == (threads != "1"));
    const Json& result = outcome.report["result"];
    return Json{outcome.report["verification"], result.value("norm", 0.0), result.value("frobenius", 0.0),
                result.value("residual_norm", 0.0)};
  };
  CHECK(findings("1") == findings("60000"));
}

}  // namespace dspmv::test
