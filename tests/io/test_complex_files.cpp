// Complex values in each format that is read.

#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/sources/vector_input.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

GlobalCsr<C128> complex_example(Shape shape = {70, 50}) {
  Random random(1);
  return whole_matrix<C128>(shape, random, [](Index row) { return row % 7; });
}

template <WideScalar V = C128>
GlobalCsr<V> loaded_from(const MatrixSource& source) {
  PhaseClock clock;
  return gathered(load_rows<V>(world(), source, Balance::entries, clock));
}

DenseOf<C128> dense_in(const std::string& name) {
  return dense(load_both_ways<C128>(name));
}

template <Scalar Stored>
std::string complex_petsc(const GlobalCsr<C128>& a) {
  constexpr std::endian order = std::endian::big;
  return bytes_of<std::int32_t>(std::vector<Index>{1211216, a.rows(), a.cols, a.entries()}, order) +
         bytes_of<std::int32_t>(lengths_of(a.starts), order) + bytes_of<std::int32_t>(a.columns, order) +
         bytes_of<Stored>(a.values, order);
}

Members complex_npz(const GlobalCsr<C128>& a) {
  const auto list = [](std::string_view type, const auto& numbers, const std::string& bytes) {
    return npy(type, fmt::format("{},", numbers.size()), bytes);
  };
  return {{"indices.npy", list("<i8", a.columns, bytes_of<Index>(a.columns))},
          {"indptr.npy", list("<i8", a.starts, bytes_of<Index>(a.starts))},
          {"format.npy", npy("|S3", "", "csr")},
          {"shape.npy", npy("<i8", "2,", bytes_of<Index>(std::vector{a.rows(), a.cols}))},
          {"data.npy", list(">c8", a.values, bytes_of<C64>(a.values, std::endian::big))}};
}

/// Each way in which a source is read: by rows, by entries and as a stream, with and without an array of values.
std::vector<std::string> complex_files_of(const Folder& folder, const GlobalCsr<C128>& a) {
  const std::string hdf5 = write_hdf5(folder / "a.h5ad", [&](const Hdf5Maker& file) {
    file.scipy_arrays("/csr", a);
    file.scipy_arrays("/csc", transposed(a), {999});
    for (const char* group : {"/csr", "/csc"}) {
      file.attribute(group, "format", group + 1);
      file.attribute(group, "shape", std::vector{a.rows(), a.cols});
    }
  });
  const std::string text = as_text(a);
  return {folder.write("a.mtx", text),
          folder.write("a.mtx.gz", packed_up({{"a", text}}, "raw", "gzip")),
          folder.write("a.csr", binary_csr<C128>(a)),
          folder.write("a.petsc", complex_petsc<C128>(a)),
          folder.write("stored.npz", stored_zip(complex_npz(a))),
          folder.write("compressed.npz", packed_up(complex_npz(a), "zip")),
          write_binsparse(folder / "a.h5", a),
          hdf5 + ":/csr",
          hdf5 + ":/csc"};
}

}  // namespace

TEST_CASE("each sparse format gives back a complex matrix", "[host]") {
  const Folder folder;
  const GlobalCsr<C128> a = complex_example();
  for (const std::string& name : complex_files_of(folder, a)) {
    CAPTURE(name);
    CHECK((load_both_ways<C128>(name) == a));
    CHECK((loaded_from(*transposed(open_matrix(world(), name, 1))) == transposed(a)));
    CHECK((loaded_from(*adjoint(open_matrix(world(), name, 1))) == adjoint(a)));
    CHECK_THAT(why_not(name), has("holds the complex value"));
  }
  for (const std::string& bytes : {binary_csr<C64>(a), complex_petsc<C64>(a)}) {
    CHECK((loaded_from(*open_matrix(world(), folder.write("a", bytes), 1, Role::matrix, StoredType::c64)) == a));
  }
}

TEST_CASE("real values read the same from either field into either", "[host]") {
  const Folder folder;
  Random random(1);
  const GlobalCsr<double> a = whole_matrix({70, 50}, random, [](Index row) { return row % 7; });
  std::vector<std::string> names = complex_files_of(folder, converted<C128>(a));
  names.insert(names.end(), {folder.write("real.mtx", as_text(a)), folder.write("real.csr", binary_csr<float>(a))});
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK((load_both_ways(name) == a));
    CHECK((load_both_ways<C128>(name) == converted<C128>(a)));
  }
}

TEST_CASE("only a Hermitian triangle is conjugated, and no diagonal is changed", "[host]") {
  const auto [market, binsparse, above] =
      GENERATE(table<std::string, std::string, C128>({{"hermitian", "hermitian", {3, -4}},
                                                      {"symmetric", "symmetric", {3, 4}},
                                                      {"skew-symmetric", "skew_symmetric", {-3, -4}}}));
  const DenseOf<C128> whole{{{1, 2}, above}, {{3, 4}, 0}};
  const GlobalCsr<C128> lower{2, {0, 1, 2}, {0, 0}, {{1, 2}, {3, 4}}};
  const GlobalCsr<C128> upper{2, {0, 2, 2}, {0, 1}, {{1, 2}, above}};
  const Folder folder;
  for (const auto& [triangle, side] : {std::pair{lower, "lower"}, std::pair{upper, "upper"}}) {
    CHECK(dense_in(folder.write("a.mtx", matrix_market_text({2, 2}, entries_of(triangle), market))) == whole);
    CHECK(dense_in(write_binsparse(folder / "a.h5", triangle,
                                   fmt::format(R"({{"structure": "{}_{}"}})", binsparse, side))) == whole);
  }
  const bool is_skew = market == "skew-symmetric";
  const std::string array =
      fmt::format("%%MatrixMarket matrix array complex {}\n2 2\n{}", market, is_skew ? "3 4\n" : "1 2\n3 4\n0 0\n");
  CHECK(dense_in(folder.write("a.mtx", array)) == DenseOf<C128>{{is_skew ? 0 : whole[0][0], above}, whole[1]});
}

TEST_CASE("a line of complex text has two numbers", "[host]") {
  const Folder folder;
  const auto ending_in = [&](const std::string& value) {
    return folder.write("a.mtx",
                        "%%MatrixMarket matrix coordinate complex general\n1 2 2\n1 1 1 0\n1 2 " + value + "\n");
  };
  for (const char* value : {"1.5 -2", "+15D-1\t-2.0e0 % a note", "1.5 -2\r"}) {
    CHECK(dense_in(ending_in(value)) == DenseOf<C128>{{1, {1.5, -2}}});
  }
  for (const char* value : {"1.5", "1.5-2", "1.5.2", "1.5 -2 3", "1.5 -2i"}) {
    CHECK_THAT(why_not<C128>(ending_in(value)), has("line 4: expected 'ROW COLUMN REAL IMAGINARY'"));
  }
  CHECK_THAT(why_not<C128>(ending_in("1 nan")), has("not finite"));
}

TEST_CASE("dense complex arrays, in either order", "[host]") {
  const std::vector<C128> six{{1, 2}, {0, -3}, 4, 0, {5, 6}, {-7, 8}};
  const DenseOf<C128> by_rows{{six[0], six[1], six[2]}, {six[3], six[4], six[5]}};
  const DenseOf<C128> by_columns{{six[0], six[2], six[4]}, {six[1], six[3], six[5]}};
  const Folder folder;
  CHECK(dense_in(folder.write("a", npy("<c16", "2, 3", bytes_of<C128>(six)))) == by_rows);
  CHECK(dense_in(folder.write("a", npy(">c8", "2, 3", bytes_of<C64>(six, std::endian::big), true))) == by_columns);
  const std::string text = "%%MatrixMarket matrix array complex general\n2 3\n1 2\n0 -3\n4 0\n0 0\n5 6\n-7 8\n";
  CHECK(dense_in(folder.write("a", text)) == by_columns);

  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.complex_dataset("/plain", six, {}, {2, 3});
    file.complex_dataset("/tiled", six, {H5T_IEEE_F32LE, {1, 2}}, {2, 3});
    file.complex_dataset("/big_endian", six, {H5T_IEEE_F64BE, {1, 2}}, {2, 3});
    file.complex_dataset("/integers", six, {H5T_STD_I16LE}, {2, 3}, "Re", "Im");
    std::vector<C128> swapped = six;
    for (C128& value : swapped) std::swap(value.re, value.im);
    file.complex_dataset("/swapped", swapped, {}, {2, 3}, "i", "r");
    file.complex_dataset("/matlab", six, {}, {3, 2}, "real", "imag");
    file.attribute("/matlab", "MATLAB_class", "double");
  });
  for (const char* name : {":/plain", ":/tiled", ":/big_endian", ":/integers", ":/swapped"}) {
    CHECK(dense_in(path + name) == by_rows);
  }
  CHECK(dense_in(path + ":/matlab") == by_columns);
}

TEST_CASE("complex values in MATLAB's sparse matrices and Binsparse's special arrays", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.indices("/matlab/jc", {0, 0, 1});
    file.indices("/matlab/ir", {0});
    file.complex_dataset("/matlab/data", {{1, 2}}, {}, {}, "real", "imag");
    file.attribute("/matlab", "MATLAB_sparse", std::vector<Index>{1});
    for (const std::string group : {"/iso", "/filled"}) {
      file.indices(group + "/pointers_to_1", {0, 2});
      file.indices(group + "/indices_1", {0, 1});
      file.dataset(group + "/values", {1, 2}, {H5T_IEEE_F32LE});
      file.dataset(group + "/fill_value", {0, group == "/iso" ? 0.0 : 3.0});
      file.binsparse(group, {1, 2}, 2, R"({"fill": true, "data_types": {"values": "iso[complex[float32]]"}})");
    }
  });
  CHECK(dense_in(path + ":/matlab") == DenseOf<C128>{{0, {1, 2}}});
  CHECK(dense_in(path + ":/iso") == DenseOf<C128>{{{1, 2}, {1, 2}}});
  CHECK_THAT(why_not<C128>(path + ":/filled"), has("fill value is 0+3i"));
}

TEST_CASE("complex datasets that may mean something else are refused", "[host]") {
  const Folder folder;
  const std::vector<C128> four{{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.complex_dataset("/packed", four);
    file.float32_attribute("/packed", "add_offset", {1});
    file.complex_dataset("/unfinished", four, {H5T_IEEE_F64LE, {2, 2}, "", 9}, {2, 2});
    file.extend("/unfinished", {4, 2});
    file.complex_dataset("/infinite", {{1, INFINITY}});
    file.complex_dataset("/csr/indptr", {0, 1});
    file.indices("/csr/indices", {0});
    file.dataset("/csr/data", {1});
    file.indices("/csr/shape", {1, 2});
  });
  CHECK_THAT(why_not<C128>(path + ":/packed"), has("is complex and has the attribute add_offset"));
  CHECK_THAT(why_not<C128>(path + ":/unfinished"), has("row 2, column 0") && has("never written"));
  CHECK_THAT(why_not<C128>(path + ":/infinite"), has("not finite"));
  CHECK_THAT(why_not<C128>(path + ":/csr"), has("indptr: must hold integers"));

  const std::string triplets = write_hdf5(folder / "b.h5", [&](const Hdf5Maker& file) {
    std::vector<C128> numbers;
    for (int k = 0; k < 6; ++k) numbers.insert(numbers.end(), {k, 5 - k, {1, 1}});
    file.complex_dataset("/a", numbers, {}, {6, 3});
  });
  CHECK_THAT(why_not<C128>(triplets), has("triplets"));
}

TEST_CASE("imaginary parts in another array or column are refused", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.scipy_arrays("/csr", GlobalCsr<double>{2, {0, 1}, {0}, {1}});
    file.dataset("/csr/data_imag", {2});
    file.indices("/csr/shape", {1, 2});
    for (const char* name : {"/petsc", "/triqs", "/real"}) file.dataset(name, {1, 2, 3, 4}, {}, {2, 2});
    file.attribute("/petsc", "complex", std::vector<Index>{1});
    file.attribute("/triqs", "__complex__", "1");
    file.attribute("/real", "complex", std::vector<Index>{0});
  });
  for (const char* name : {"", ":/csr"}) CHECK_THAT(why_not(path + name), has("data_imag") && has("one complex array"));
  for (const char* name : {":/petsc", ":/triqs"}) {
    CHECK_THAT(why_not(path + name), has("layout that dspmv does not read"));
  }
  CHECK(dense_in(path + ":/real") == DenseOf<C128>{{1, 2}, {3, 4}});

  Members members = complex_npz({2, {0, 1}, {0}, {1}});
  members.back().second = npy("<f8", "1,", bytes_of<double>(std::vector{1}));
  members.emplace_back("imag.npy", members.back().second);
  CHECK_THAT(why_not(folder.write("a.npz", stored_zip(members))), has("imag.npy") && has("one complex array"));
}

TEST_CASE("a column of complex text is refused with advice", "[host]") {
  const Folder folder;
  const std::string path = folder.write("x.txt", " (1.0e+00+2.0e+00j)\n (3.0e+00-4.0e+00j)\n");
  CHECK_THAT(refusal([&] { load_vector<C128>(path, 2); }), has("numpy.save"));
}

TEST_CASE("the arrays of complex CSR can be read in any type that holds them", "[serial]") {
  const Folder folder;
  const GlobalCsr<C128> a = complex_example();
  const auto source = open_matrix(Comm::self(), folder.write("a.npz", stored_zip(complex_npz(a))), 1);
  const Array& values = *source->stored_values();
  CHECK(source->by_rows()->entry_arrays().has_value());
  CHECK(values.fits_floats());
  std::vector<C64> some(20);
  values.read(7, std::span(some));
  CHECK(std::vector<C128>(some.begin(), some.end()) == part_of(a.values, {7, 27}));

  const auto faint = constant_array("faint", 1, C128(1, 1e-300));
  CHECK_THROWS_WITH(faint->at<float>(0), has("holds the complex value"));
}

TEST_CASE("a single imaginary part is found wherever it lies", "[host][threads]") {
  const ThreadPool pool(3);
  const Folder folder;
  const auto ones = [](Index rows) {
    return GlobalCsr<C128>{1, starts_of(std::vector<Count>(rows, 1)), std::vector<Index>(rows),
                           std::vector<C128>(rows, 1)};
  };
  const auto field_of = [&](const std::string& name) {
    return field_of_values(world(), *open_matrix(world(), name, 1));
  };
  GlobalCsr<C128> a = ones(20'000);
  for (const std::string& name : complex_files_of(folder, a)) CHECK(field_of(name) == Field::real);
  a.values.back().im = 1e-30;
  for (const std::string& name : complex_files_of(folder, a)) CHECK(field_of(name) == Field::complex);

  a = ones(9 * cached_entries);  // for more than one round on a single rank
  for (Index row = 0; row < a.rows(); row += (a.rows() / 10) + 1) {
    a.values[row].im = -1;
    CHECK(field_of(folder.write("a.csr", binary_csr<C128>(a))) == Field::complex);
    a.values[row].im = 0;
  }
}

TEST_CASE("the search for an imaginary part ends early, also after a real diagonal", "[host]") {
  class Counted final : public SourceOf<C128> {
   public:
    Counted() : SourceOf({"counted", {1, 1}, 1e9}) {}
    mutable std::atomic<Count> given = 0;

   private:
    [[nodiscard]] Tally read_share(Share share, const EntrySink<C128>& sink) const override {
      EntryBatcher<C128> batcher(sink);
      const Range mine = share.of(1'000'000'000);
      for (Count k = mine.begin; k < mine.end; ++k, ++given) batcher.add({0, 0, {1, k < 500'000'000 ? 0.0 : 1.0}});
      batcher.flush();
      return {};
    }
  };
  const Counted source;
  CHECK(field_of_values(world(), source) == Field::complex);
  CHECK(source.given < 1'000'000);
}

TEST_CASE("a fault that the search meets is shared by all ranks", "[host]") {
  const Folder folder;
  const std::string text = matrix_market_text({1, 1}, std::vector<Entry<C128>>(100, {0, 0, 1})) + "1 1 x\n";
  for (const std::string& bytes : {text, packed_up({{"a", text}}, "raw", "gzip")}) {
    const auto source = open_matrix(world(), folder.write("a", bytes), 1);
    CHECK_THAT(refusal([&] { field_of_values(world(), *source); }), has("line 103"));
  }
}

TEST_CASE("a vector has the field that its file stores", "[host]") {
  const Folder folder;
  const auto field_of = [&](const std::string& bytes, StoredType stored = StoredType::inferred) {
    return field_of_vector(world(), folder.write("x", bytes), stored);
  };
  CHECK(field_of_vector(world(), "random", StoredType::c64) == Field::real);
  CHECK(field_of("1\n2\n") == Field::real);
  CHECK(field_of("%%MatrixMarket matrix array complex general\n1 1\n1 0\n") == Field::complex);
  CHECK(field_of(binary_vector<double>({1, 2})) == Field::real);
  CHECK(field_of(binary_vector<C64>({1, 2}), StoredType::c64) == Field::complex);

  // A single row is the same vector, and not its conjugate.
  const std::vector<C128> x{{1, 2}, {0, -3}};
  CHECK(load_vector<C128>(folder.write("x", npy("<c16", "1, 2", bytes_of<C128>(x))), 2) == x);
  const std::string vast = folder.write("x", binary_vector<C128>({{1, 1e100}}));
  CHECK_THAT(refusal([&] { load_vector<C64>(vast, 1); }), has("too large for f32"));
}

}  // namespace dspmv::test
