// Binary and PETSc files do not record the type of their values.

#include <cmath>
#include <complex>
#include <numbers>

#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

using Family = double (*)(Random&, Count);

constexpr Family gaussian = [](Random& random, Count) { return random.normal(); };
constexpr Family rounded_gaussian = [](Random& random, Count) -> double { return static_cast<float>(random.normal()); };
constexpr Family decimals = [](Random& random, Count) { return static_cast<double>(1 + random.below(999)) / 100; };
constexpr Family small_integers = [](Random& random, Count) { return static_cast<double>(random.below(19) - 9); };
constexpr Family laplacian_entries = [](Random&, Count i) { return i % 5 == 0 ? 4.0 : -1; };
constexpr Family thirds = [](Random&, Count i) { return i % 9 == 0 ? 8.0 / 3 : -1.0 / 3; };

std::vector<double> drawn_from(Family family, Random& random, Count size) {
  std::vector<double> values(size);
  for (Count i = 0; i < size; ++i) values[i] = family(random, i);
  return values;
}

/// A binary vector, a binary matrix of one row, and a PETSc Vec and Mat, which claim `count` values.
template <Scalar T>
std::vector<std::string> files_of(const std::vector<double>& values, Count count) {
  std::vector<Index> binary{0, 1, count, count, 0, count};
  std::vector<Index> petsc{1211216, 1, count, count, count};
  for (Index column = 0; column < count; ++column) binary.push_back(petsc.emplace_back(column));
  constexpr std::endian order = std::endian::big;
  return {bytes_of<std::int32_t>(std::vector<Index>{1211214, count}) + bytes_of<T>(values),
          bytes_of<std::int32_t>(binary) + bytes_of<T>(values),
          bytes_of<std::int32_t>(std::vector<Index>{1211214, count}, order) + bytes_of<T>(values, order),
          bytes_of<std::int32_t>(petsc, order) + bytes_of<T>(values, order)};
}

}  // namespace

TEST_CASE("valid values open without --stored", "[serial]") {
  const std::vector<Family> families{
      gaussian,
      rounded_gaussian,
      decimals,
      small_integers,
      laplacian_entries,
      thirds,
      [](Random& random, Count i) { return i % 2 == 0 ? 0 : random.normal(); },
      [](Random& random, Count i) { return i % 2 == 1 ? 0 : random.normal(); },
      [](Random& random, Count i) { return static_cast<double>(i % 2 * random.below(20)); },
      [](Random& random, Count) { return std::pow(10, 30 * random.signed_uniform()); },
      [](Random& random, Count) { return std::ldexp(1, static_cast<int>(random.below(80)) - 40); },
      [](Random& random, Count) { return static_cast<double>(random.below(1 << 21)); },
      [](Random& random, Count i) { return (i % 2 == 0 ? 1e-20 : 1) * random.value(); },
      [](Random& random, Count i) { return static_cast<double>(i) * (1 + 1e-7 * random.value()); },
      [](Random&, Count i) { return 1.7e9 + static_cast<double>(i); },
      [](Random&, Count i) { return std::exp(-static_cast<double>(i)); },
      [](Random&, Count i) { return i % 5 == 0 ? 512 : -0x1p-7; },
      [](Random& random, Count) { return static_cast<double>(random.below(600'000)); },
      [](Random& random, Count) { return static_cast<double>(random.below(1'200'000)); },
      [](Random& random, Count) { return static_cast<double>(random.below(1'000'000)) / 2; },
      [](Random& random, Count) { return std::floor(std::exp(12 + random.normal())); },
      [](Random& random, Count i) {
        return i % 50 == 0 ? random.normal() : static_cast<double>(random.below(1 << 23));
      },
      [](Random& random, Count i) {
        return (i % 5 == 0 ? 4 : -1) * static_cast<double>((1 << 20) + random.below(1 << 20));
      },
      [](Random& random, Count) { return 1 + std::ldexp(random.below(1 << 20), -20); },
      [](Random&, Count i) { return std::ldexp(1, static_cast<int>(-i)); },
      [](Random&, Count i) { return std::ldexp(1'234'567, static_cast<int>(-i)); },
      [](Random&, Count i) { return 1.3 + static_cast<double>(i) * 0x1.0004p-20; },
      [](Random&, Count i) { return (i % 5 == 0 ? 4 : -1) / (0.03 * 0.03); },
  };
  const Folder folder;
  Random random(1);
  for (std::size_t family = 0; family < families.size(); ++family) {
    for (const Count size : {1, 2, 3, 4, 5, 8, 17, 100, 1000, 1045, 2000, 10'000, 10'001}) {
      CAPTURE(family, size);
      const std::vector<double> values = drawn_from(families[family], random, size);
      for (const std::string& file : files_of<double>(values, size)) CHECK(why_not(folder.write("a", file)).empty());
      for (const std::string& file : files_of<float>(values, size)) CHECK(why_not(folder.write("a", file)).empty());
    }
  }
}

TEST_CASE("zeros between short fractions are ordinary in a vector", "[serial]") {
  const Folder folder;
  const auto reads_back = [&](const std::vector<double>& x) {
    return load_vector(folder.write("x", binary_vector<float>(x)), std::ssize(x)) == x;
  };
  for (const double load : {1.75, 1.875, 1.9375, 2.125, 2.25, 2.375}) {
    std::vector<double> x(1000);
    x[501] = load;
    CHECK(reads_back(x));
    CHECK(load_both_ways(folder.write("a", files_of<float>(x, 1000)[1])).values == x);
    for (std::size_t i = 1; i < x.size(); i += 2) x[i] = load;
    CHECK(reads_back(x));
    for (std::size_t i = 1; i < x.size(); i += 2) x[i] = load + static_cast<double>(i / 2 % 64) / 32;
    CHECK(reads_back(x));
  }
}

TEST_CASE("a product of whole numbers reads back", "[jobs]") {
  const Folder folder;
  const std::string y = folder / GENERATE("y.vec", "y.petsc");
  const double norm = run(folder, {"gen:rmat:14,ones", "--x", "index", "-o", y}).report["result"]["norm"];
  check_close({run(folder, {"norm", y}).report["result"]["frobenius"]}, {norm}, 1e-12 * norm);
}

TEST_CASE("float64 values that are cut at half are not read as float32", "[host]") {
  constexpr Family counting = [](Random&, Count i) { return static_cast<double>(i); };
  const Family family = GENERATE_COPY(gaussian, rounded_gaussian, decimals, counting, thirds);
  const Count size = GENERATE(100, 10'000);
  Random random(1);
  const Folder folder;
  for (const std::string& file : files_of<double>(drawn_from(family, random, size / 2), size)) {
    CHECK_THAT(why_not(folder.write("a", file)), has("cut short") && has("--stored f32"));
  }
}

TEST_CASE("a sparse matrix of a few values shows a cut too", "[host]") {
  constexpr Family irrational = [](Random&, Count i) { return (i % 5 == 0 ? 4 : -1) * std::numbers::pi; };
  Random random(1);
  const Folder folder;
  for (const Family family : {small_integers, laplacian_entries, irrational}) {
    const std::vector<std::string> files = files_of<double>(drawn_from(family, random, 50), 100);
    for (const int matrix : {1, 3}) CHECK_THAT(why_not(folder.write("a", files[matrix])), has("cut short"));
  }
}

TEST_CASE("complex stencils are not read as float64", "[host]") {
  using Number = std::complex<double>;
  using Stencil = Number (*)(Random&, Count);
  constexpr double h = 0.03;
  const std::vector<Stencil> stencils{
      [](Random& random, Count i) { return Number(i % 5 == 0 ? 4 + std::abs(random.signed_uniform()) : -1); },
      [](Random& random, Count i) { return Number(i % 27 == 0 ? 26 + std::abs(random.signed_uniform()) : -1); },
      [](Random& random, Count i) { return i % 5 == 0 ? Number(4 + random.signed_uniform(), 0.3) : -1; },
      [](Random&, Count i) { return Number(i % 5 == 0 ? 4 : -1) / (h * h); },
      [](Random&, Count i) { return i % 5 == 0 ? 4 / (h * h) - Number(1, 0.1) * 100.0 / 3.0 : -1 / (h * h); },
      [](Random&, Count i) { return i % 5 == 0 ? Number(3.7, 0.01) : -1; },
      [](Random&, Count i) { return std::polar(1.0, static_cast<double>(i % 3 - 1) * 2 * std::numbers::pi / 7); },
  };
  constexpr Count size = 2000;
  Random random(1);
  const Folder folder;
  for (std::size_t stencil = 0; stencil < stencils.size(); ++stencil) {
    CAPTURE(stencil);
    std::vector<double> parts;
    for (Count i = 0; i < size; ++i) {
      const Number value = stencils[stencil](random, i);
      parts.insert(parts.end(), {value.real(), value.imag()});
    }
    const std::vector<std::string> files = files_of<float>(parts, size);
    for (const int matrix : {1, 3}) CHECK_THAT(why_not(folder.write("a", files[matrix])), has("seem to be complex"));
  }
}

TEST_CASE("complex values are not read as float64", "[host]") {
  Random random(1);
  const Folder folder;
  constexpr Family real_only = [](Random& from, Count i) { return i % 2 == 0 ? from.normal() : 0; };
  for (const Family family : {gaussian, decimals, small_integers, real_only}) {
    const std::vector<double> parts = drawn_from(family, random, 200);
    for (const std::string& file : files_of<float>(parts, 100)) {
      CHECK_THAT(why_not(folder.write("a", file)), has("--stored c64") && has("--stored f64"));
    }
    const std::vector<std::string> wide = files_of<double>(parts, 100);
    for (const int vector : {0, 2}) {
      const std::vector<C128> x = load_vector<C128>(folder.write("a", wide[vector]), 100);
      CHECK(std::ranges::equal(parts_of(std::span(x)), parts));
    }
  }
  // Alone, this matrix could be 512 and -1/128.
  const std::string system = files_of<float>({4, 0, -1, 0}, 2)[3] + files_of<float>({0, 2, 1, 1}, 2)[2];
  CHECK_THAT(why_not(folder.write("a", system)), has("complex"));
}

TEST_CASE("quadruple precision is not read as complex128", "[host]") {
  Random random(1);
  std::vector<std::uint64_t> words;  // of numbers between 1 and 2
  for (int i = 0; i < 100; ++i) words.insert(words.end(), {(0x3fffULL << 48U) | (random.bits() >> 16U), random.bits()});
  const std::string header = bytes_of<std::int32_t>(std::vector{1211214, 100}, std::endian::big);
  const Folder folder;
  CHECK_THAT(why_not(folder.write("a", header + bytes_of<std::uint64_t>(words, std::endian::big))),
             has("quadruple") && has("--stored c128"));
}

TEST_CASE("a few distinct values of quadruple precision are told from complex ones, or refused", "[host]") {
  const Folder folder;
  const std::endian order = GENERATE(std::endian::big, std::endian::little);
  const auto why = [&](std::vector<std::uint64_t> words) {
    if (order == std::endian::little) std::ranges::reverse(words);
    std::string bytes = bytes_of<std::int32_t>(std::vector{1211214, 100}, order);
    for (int i = 0; i < 50; ++i) bytes += bytes_of<std::uint64_t>(words, order);
    const std::string path = folder.write("a", bytes);
    return shared_error_of([&] { open_matrix(world(), path, 1, Role::vector); }) ? why_not(path) : "";
  };
  const std::vector<std::vector<std::uint64_t>> quadruple{
      {0x4000ULL << 48U, 0, 0xbfffULL << 48U, 0},                                         // 2, -1
      {0x4000ULL << 48U, 0, 0, 0},                                                        // 2, 0
      {0x4013ULL << 48U, 0, 0xc011ULL << 48U, 0},                                         // 2^20, -2^18
      {0x4014e848ULL << 32U, 0, 0xc012e848ULL << 32U, 0},                                 // 4e6, -1e6
      {0x3ffc999999999999, 0x999999999999999a, 0xbffb999999999999, 0x999999999999999a},   // 0.2, -0.1
      {0x3ffe555555555555, 0x5555555555555555, 0x3ffc555555555555, 0x5555555555555555}};  // 2/3, 1/6
  for (const auto& words : quadruple) CHECK_THAT(why(words), has("quadruple") && has("--stored c128"));
  const std::vector<std::array<double, 4>> complex{{4, 0, -1, 0},     {2, 0, -1, 0},     {1, 0, 1, 0},
                                                   {0, 0, 0, 0},      {2.1, 0, -1.7, 0}, {400, 0, -100, 0},
                                                   {2, 1e-17, -2, 0}, {2, 1, -1.9375, 0}};
  for (const auto& parts : complex) {
    const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(parts);
    CHECK(why({words.begin(), words.end()}).empty());
  }
}

TEST_CASE("--stored settles the type for every reading of a file", "[jobs]") {
  const Folder folder;
  const std::vector<double> values{0, 2.25, 0, 1.9375};                                        // the bits of 4 and 1.5
  const std::vector<double> tenths{-1.5881868e-23F, 1.4499999F, -1.5881868e-23F, 1.5749999F};  // and of 0.1 and 0.2
  const std::string x = folder.write("x", binary_vector<float>(tenths));
  const std::string a = folder.write("a", binary_csr<float>({4, {0, 1, 2, 3, 4}, {0, 1, 2, 3}, values}));
  const auto result = [&](const Command& command) {
    check_refused(run(folder, command), "--stored f32");
    const Outcome outcome = run(folder, with(command, {"--stored", "f32"}));
    CHECK(outcome.exit == 0);
    return outcome.report["result"];
  };
  CHECK(result({"norm", a})["max"] == 2.25);
  CHECK(result({"spgemm", a})["frobenius"] == std::sqrt(std::pow(2.25, 4) + std::pow(1.9375, 4)));
  CHECK(result({"gen:poisson5:4x1", "--x", x, "--alpha", "0", "--beta", "1", "--y", x})["norm"] > 2.14);
  CHECK(result({"lsqr", "gen:poisson5:4x1", x})["converged"] == true);
  result({"gen:tile:" + a + ",copies=2"});

  const std::string text = folder.write("x.txt", "0\n2.25\n0\n1.9375\n");
  CHECK(run(folder, {"convert", text, "--precision", "f32", "-o", folder / "x.vec"}).exit == 0);
  CHECK(run(folder, {"convert", x, "--stored", "f32", "-o", folder / "x.vec"}).exit == 0);
  check_refused(run(folder, {"norm", a, "--stored", "f64"}), "cut short");
  check_refused(run(folder, {"norm", a, "--stored", "c64"}), "does not fit");
  check_refused(run(folder, {"norm", text, "--stored", "f32"}), "no effect");
  check_refused(run(folder, {"lsqr", text, "ones", "--stored", "f32"}), "no effect");
}

TEST_CASE("--stored leaves the inputs that it does not fit to be judged as usual", "[jobs]") {
  const Folder folder;
  const auto diagonal = [&](const std::vector<double>& values) {
    return folder.write("a", binary_csr<float>({4, {0, 1, 2, 3, 4}, {0, 1, 2, 3}, values}));
  };
  const auto element = std::bit_cast<double>(std::array{0.5F, 4.0F});
  const std::string x = folder.write("x", binary_vector<double>(std::vector(4, element)));
  const std::string a = diagonal({1, 2, 2, 4});
  check_refused(run(folder, {a, "--x", x}), "float64, give --stored f64");
  const Outcome outcome = run(folder, {a, "--x", x, "--stored", "f64"});
  check_refused(outcome, a + ": --stored does not fit its size, so it is read as f32", 0);
  check_close({outcome.report["result"]["norm"]}, {5 * element}, 1e-10);

  check_refused(run(folder, {diagonal({0, 2.25, 0, 1.9375}), "--x", x, "--stored", "f64"}), "to .h5 with --stored f32");
  CHECK(run(folder, {"convert", a, "--stored", "f32", "-o", folder / "a.h5"}).exit == 0);
  CHECK(run(folder, {folder / "a.h5", "--x", x, "--stored", "f64"}).exit == 0);
}

}  // namespace dspmv::test
