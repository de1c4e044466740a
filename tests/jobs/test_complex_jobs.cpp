// spmv, spgemm, info and convert on complex data, as a user types them. The values are whole, so results are exact.

#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

std::string write_columns(const Folder& folder, const std::string& name, const std::vector<C128>& rows, int width = 1) {
  const std::string shape = fmt::format("{}, {}", std::ssize(rows) / width, width);
  return folder.write(name, npy("<c16", shape, bytes_of<C128>(rows)));
}

/// Row by row.
std::vector<C128> elements_in(const std::string& path) {
  std::vector<C128> elements;
  for (const std::vector<C128>& row : dense(load<C128>(path))) elements.insert(elements.end(), row.begin(), row.end());
  return elements;
}

Command flag_for(Orientation orientation) {
  return orientation == Orientation::plain ? Command{} : Command{std::string(option_for(orientation))};
}

double operations_in(const Json& report) {
  return 1e6 * report["result"]["gflops"].get<double>() * report["result"]["ms"].get<double>();
}

}  // namespace

TEST_CASE("spmv multiplies by a complex matrix, its transpose or its adjoint", "[jobs]") {
  const Orientation orientation = GENERATE(Orientation::plain, Orientation::transposed, Orientation::adjoint);
  const auto [precision, width] = GENERATE(std::pair{"f64", 1}, std::pair{"f32", 3});
  const Folder folder;
  Random random(1);
  const GlobalCsr<C128> stored = whole_matrix<C128>({40, 30}, random, [](Index row) { return row % 7; });
  const GlobalCsr<C128> a = oriented(stored, orientation);
  const std::vector<C128> x = whole_vector<C128>(a.cols * width, random);
  const std::vector<C128> y = whole_vector<C128>(a.rows() * width, random);
  const Outcome outcome =
      run(folder, with({folder.write("a.mtx", as_text(stored)), "--x", write_columns(folder, "x.npy", x, width), "--y",
                        write_columns(folder, "y.npy", y, width), "--alpha", "1+2j", "--beta", "-i", "--precision",
                        precision, "--repeat", "2", "--output", folder / "z.h5"},
                       flag_for(orientation)));
  REQUIRE(outcome.exit == 0);
  CHECK(elements_in(folder / "z.h5") == product(a, x, {1, 2}, {0, -1}, y, width));
  CHECK(outcome.report["matrix"]["field"] == "complex");
  CHECK(operations_in(outcome.report) == Approx(8 * a.entries() * width));
  CHECK_THAT(outcome.out, has(fmt::format("complex {}", precision)));
}

TEST_CASE("a real matrix stays real beside anything complex, even if its file is complex", "[jobs]") {
  const Folder folder;
  Random random(2);
  const GlobalCsr<double> a = whole_matrix({30, 30}, random, [](Index row) { return row % 7; });
  const std::string real_file = folder.write("real.mtx", as_text(a));
  const std::string path = GENERATE(false, true) ? folder.write("a.mtx", as_text(converted<C128>(a))) : real_file;
  const std::vector<C128> z = whole_vector<C128>(30, random);
  const std::vector<C128> ones(30, 1);
  const std::string z_file = write_columns(folder, "z.npy", z);
  const Command job{path, "--format", "csr", "--repeat", "1", "-o", folder / "y.mtx"};

  const Outcome real = run(folder, with(job, {"--x", "ones"}));
  CHECK(real.report["result"]["field"] == "real");
  CHECK(operations_in(real.report) == Approx(2 * a.entries()));
  CHECK((real.err.find("imaginary parts are all zero") == std::string::npos) == (path == real_file));

  const std::vector<std::pair<Command, std::vector<C128>>> cases{
      {{"--x", z_file}, product(a, z)},
      {{"--x", z_file, "--adjoint"}, product(transposed(a), z)},
      {{"--x", "ones", "--y", z_file, "--beta", "2"}, product(a, ones, 1, 2, z)},
      {{"--x", "ones", "--alpha", "-0.5i"}, product(a, ones, {0, -0.5})},
      {{"--x", "ones", "--y", "ones", "--beta", "j"}, product(a, ones, 1, {0, 1}, ones)}};
  for (const auto& [options, expected] : cases) {
    CAPTURE(options);
    const Json report = run(folder, with(job, options)).report;
    CHECK(elements_in(folder / "y.mtx") == expected);
    CHECK(report["matrix"]["field"] == "real");
    CHECK(report["result"]["field"] == "complex");
    CHECK(operations_in(report) == Approx(4 * a.entries()));
    if (options.back() != "--adjoint") CHECK(report["result"]["format_bytes"] == real.report["result"]["format_bytes"]);
  }
}

TEST_CASE("spgemm is complex if either factor is, and a Galerkin product takes the adjoint", "[jobs]") {
  const Command route = GENERATE(Command{}, Command{"--memory", "1M", "--precision", "f32"});
  const Folder folder;
  Random random(3);
  const auto lengths = [](Index row) { return row % 5; };
  const GlobalCsr<C128> a = whole_matrix<C128>({40, 40}, random, lengths);
  const GlobalCsr<C128> b = whole_matrix<C128>({40, 15}, random, lengths);
  const GlobalCsr<double> real = whole_matrix({40, 40}, random, lengths);
  const GlobalCsr<C128> r = converted<C128>(real);
  const std::string a_file = folder.write("a.mtx", as_text(a));
  const std::string b_file = folder.write("b.mtx", as_text(b));
  const std::string r_file = folder.write("r.mtx", as_text(real));
  const std::vector<std::pair<Command, GlobalCsr<C128>>> cases{
      {{a_file}, product(a, a)},
      {{b_file, "--transpose"}, product(transposed(b), b)},
      {{b_file, "--adjoint"}, product(adjoint(b), b)},
      {{r_file, b_file}, product(r, b)},
      {{a_file, b_file, "--galerkin"}, product(adjoint(b), product(a, b))},
      {{a_file, a_file, "--galerkin", "--transpose"}, product(adjoint(a), product(transposed(a), a))},
      {{a_file, r_file, "--galerkin", "--adjoint"}, product(transposed(r), product(adjoint(a), r))}};
  for (const auto& [command, expected] : cases) {
    CAPTURE(command, route);
    const Json report = run(folder, with(with({"spgemm", "-o", folder / "c.h5"}, command), route)).report;
    REQUIRE(report["verification"]["status"] == "passed");
    CHECK((load<C128>(folder / "c.h5") == expected));
    CHECK(report["matrix"]["field"] == (command.front() == r_file ? "real" : "complex"));
    CHECK(report["result"]["field"] == "complex");
    CHECK(operations_in(report) == Approx(8 * report["result"]["products"].get<double>()));
  }
}

TEST_CASE("convert keeps every bit of complex values, and conjugates only for --adjoint", "[host]") {
  Random random(4);
  GlobalCsr<C128> a = whole_matrix<C128>({30, 20}, random, [](Index row) { return row % 6; });
  const std::vector<double> edges{-0.0, 0, 5e-324, std::numeric_limits<double>::max() / 2, -1e-300};
  for (double& part : parts_of(std::span(a.values))) {
    part = random.below(5) == 0 ? edges[random.below(5)] : random.normal();
  }
  const auto bits = [](const GlobalCsr<C128>& b) { return bytes_of<C128>(b.values); };
  const Folder folder;
  std::string from = folder.write("start.mtx", as_text(a));
  for (const char* to : {"a.petsc", "a.npz", "a.mat", "a.h5", "a.mtx"}) {
    CHECK(run(folder, {"convert", from, "-o", folder / to}).report["verification"]["status"] == "passed");
    from = folder / to;
  }
  CHECK((bits(load<C128>(from)) == bits(a)));
  for (const Orientation orientation : {Orientation::transposed, Orientation::adjoint}) {
    CHECK(run(folder, with({"convert", from, "-o", folder / "t.h5"}, flag_for(orientation))).exit == 0);
    CHECK((load<C128>(folder / "t.h5") == oriented(a, orientation)));
  }
}

TEST_CASE("convert keeps a file complex, and says how to read complex64 from PETSc", "[host]") {
  const Folder folder;
  const std::string path = folder.write("a.mtx", as_text(GlobalCsr<C128>{2, {0, 1, 2}, {1, 0}, {0.5, -3}}));
  const Outcome outcome = run(folder, {"convert", path, "--precision", "f32", "-o", folder / "a.petsc"});
  CHECK(outcome.report["matrix"]["field"] == "complex");
  CHECK_THAT(outcome.err, has("--stored c64"));
  CHECK(run(folder, {"convert", folder / "a.petsc", "--stored", "c64", "-o", folder / "b.mtx"}).exit == 0);
  CHECK_THAT(folder.read("b.mtx"), has("coordinate complex general"));
  CHECK(run(folder, {"info", folder / "b.mtx"}).report["matrix"]["field"] == "real");
}

TEST_CASE("convert writes a complex file to .csr or .vec if its imaginary parts are all zero", "[host]") {
  const Folder folder;
  const std::string path = write_columns(folder, "x.npy", {0.5, -3});
  for (const char* name : {"x.csr", "x.vec"}) {
    const Json report = run(folder, {"convert", path, "-o", folder / name}).report;
    CHECK(report["verification"]["status"] == "passed");
    CHECK(report["matrix"]["field"] == "real");
    CHECK(elements_in(folder / name) == std::vector<C128>{0.5, -3});
  }
  check_refused(run(folder, {"convert", write_columns(folder, "z.npy", {1, {0, 1}}), "-o", folder / "z.vec"}),
                "only real values");
}

TEST_CASE("info tells a Hermitian matrix from a complex symmetric one", "[host]") {
  const Folder folder;
  const auto [mirror, key, words] = GENERATE(table<C128, std::string, std::string>({
      {{3, -4}, "hermitian", "symmetry   Hermitian"},
      {{3, 4}, "symmetric", "complex symmetric, but not Hermitian"},
      {{-3, 4}, "skew_hermitian", "skew-Hermitian"},
      {{-3, -4}, "skew_symmetric", "skew-symmetric"},
      {{4, 3}, "", "but not exactly of the values"},
  }));
  const GlobalCsr<C128> a{2, {0, 1, 2}, {1, 0}, {{3, 4}, mirror}};
  const Outcome outcome = run(folder, {"info", folder.write("a.mtx", as_text(a)), "--adjoint"});
  const Json& result = outcome.report["result"];
  for (const char* kind : {"hermitian", "symmetric", "skew_hermitian", "skew_symmetric"}) {
    CHECK(result[kind] == (kind == key));
  }
  CHECK(result["values"]["max_magnitude"] == 5);
  CHECK(outcome.report["verification"]["status"] == "passed");
  CHECK_THAT(outcome.out, has(words) && has(", adjoint: 2 x 2, 2 entries, complex f64"));
}

TEST_CASE("a plan counts the bytes of complex numbers", "[host]") {
  const Folder folder;
  const auto bytes = [&](const std::string& name) {
    return run(folder, {"info", name, "--gpus", "2"}).report["result"]["plan"]["device_bytes"].get<double>();
  };
  CHECK(bytes("gen:uniform:2000x2000,phases") > 1.3 * bytes("gen:uniform:2000x2000"));
}

TEST_CASE("bad usage with complex numbers", "[host]") {
  const Folder folder;
  const std::string a = "gen:poisson5:2x2,phases";
  const std::vector<std::pair<Command, std::string>> cases{
      {{a, "--transpose", "--adjoint"}, "--transpose excludes --adjoint"},
      {{a, "--alpha", "1+2"}, "such as 2, 1+2i or -i"},
      {{a, "--alpha", "1+1e999i"}, "finite"},
      {{a, "--alpha", "1+1e39i", "--precision", "f32"}, "range of f32"},
      {{a, "-o", folder / "y.h5", "--output", folder / "z.h5"}, "--output"},
      {{a, "-o", folder / "y.vec"}, "complex"},
      {{"gen:poisson5:2x2", "--alpha", "i", "-o", folder / "y.vec"}, "complex"},
      {{"spgemm", "gen:poisson5:2x2", a, "-o", folder / "c.csr"}, "complex"},
      {{"spgemm", "gen:uniform:3x2,per_row=1", a, "--adjoint"}, "the adjoint of"},
      {{"convert", a, "-o", folder / "a.csr"}, "complex"},
      {{"convert", a, "-o", folder / "a.npy"}, "only a single vector; use .npz or .h5"},
      {{"convert", a, "--adjoint", "-o", folder / "a.npy"}, "tells a row from a column"},
  };
  for (const auto& [command, cause] : cases) check_refused(run(folder, command), cause);
  CHECK(folder.names() == std::vector<std::string>{"report.json"});
}

}  // namespace dspmv::test
