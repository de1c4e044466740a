#include <cmath>

#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

/// [[1, 0, 2], [0, 0, 0], [0, 3, 0], [4, 0, 5]]
GlobalCsr<double> example() {
  return {3, {0, 2, 2, 3, 5}, {0, 2, 1, 0, 2}, {1, 2, 3, 4, 5}};
}

/// `lines` holds the matrix, or its transpose for a format that goes by columns.
std::string write_format(const std::string& path, const std::string& format, Shape shape, GlobalCsr<double> lines) {
  return write_hdf5(path, [&](const Hdf5Maker& file) {
    std::vector<Index> majors;
    for (const Entry<double>& entry : entries_of(lines)) majors.push_back(entry.row);
    if (format.starts_with("DCS")) {
      majors.erase(std::ranges::unique(majors).begin(), majors.end());
      lines.starts.erase(std::ranges::unique(lines.starts).begin(), lines.starts.end());
    }
    if (!format.starts_with("CS") && !majors.empty()) file.indices("/indices_0", majors, {H5T_STD_U16LE});
    if (!format.starts_with("COO")) file.indices("/pointers_to_1", lines.starts, {H5T_STD_U32LE, {50}});
    if (!majors.empty()) file.indices("/indices_1", lines.columns, {H5T_STD_U64BE, {700}});
    file.dataset("/values", lines.values, {H5T_STD_I8LE});
    file.binsparse("", shape, lines.entries(), fmt::format(R"({{"format": "{}"}})", format));
  });
}

void add_anndata(const Hdf5Maker& file, const std::string& group, const GlobalCsr<double>& a, bool by_columns = false) {
  file.scipy_arrays(group, by_columns ? transposed(a) : a, {64});
  file.attribute(group, "encoding-type", by_columns ? "csc_matrix" : "csr_matrix");
  file.attribute(group, "shape", std::vector{a.rows(), a.cols});
}

void add_matlab(const Hdf5Maker& file, const std::string& group, const GlobalCsr<double>& a) {
  const GlobalCsr<double> columns = transposed(a);
  file.indices(group + "/jc", columns.starts, {H5T_STD_U64LE});
  if (a.entries() > 0) {
    file.indices(group + "/ir", columns.columns, {H5T_STD_U64LE});
    file.dataset(group + "/data", columns.values);
  }
  file.attribute(group, "MATLAB_sparse", std::vector{a.rows()});
}

std::vector<double> row_by_row(const GlobalCsr<double>& a) {
  std::vector<double> values(a.rows() * a.cols);
  for (const Entry<double>& entry : entries_of(a)) values[entry.row * a.cols + entry.col] = entry.value;
  return values;
}

}  // namespace

TEST_CASE("every sparse layout gives back the matrix that was written", "[host]") {
  Random random(GENERATE(range(0, 8)));
  const GlobalCsr<double> a = arbitrary_matrix(random, 200);
  const Shape shape{a.rows(), a.cols};
  const Folder folder;
  for (const std::string format : {"CSR", "CSC", "DCSR", "DCSC", "COO", "COOR", "COOC"}) {
    CAPTURE(format);
    CHECK(load_both_ways(write_format(folder / "a.h5", format, shape, format.ends_with('C') ? transposed(a) : a)) == a);
  }
  const std::string path = write_hdf5(folder / "b.h5", [&](const Hdf5Maker& file) {
    add_anndata(file, "/csr", a);
    add_anndata(file, "/csc", a, true);
    add_matlab(file, "/matlab", a);
    file.scipy_arrays("/h5sparse", transposed(a));
    file.attribute("/h5sparse", "h5sparse_format", "csc");
    file.attribute("/h5sparse", "h5sparse_shape", std::vector{a.rows(), a.cols});
    file.scipy_arrays("/10x", transposed(a), {5000});
    file.indices("/10x/shape", {a.rows(), a.cols});
    file.indices("/10x/barcodes", {1});
  });
  for (const char* group : {":/csr", ":/csc/", ":/matlab", ":/h5sparse", ":/10x"}) {
    CAPTURE(group);
    CHECK(load_both_ways(path + group) == a);
  }
  CHECK_THAT(why_not(path), has("name one of /10x, /csc, /csr, /h5sparse, /matlab, as in"));
}

TEST_CASE("Binsparse triangles, dense formats and vectors", "[host]") {
  const Folder folder;
  const GlobalCsr<double> lower{2, {0, 0, 1}, {0}, {7}};
  const auto with = [&](const GlobalCsr<double>& a, const char* transforms) {
    return write_binsparse(folder / "a.h5", a, transforms);
  };
  CHECK(dense(load(with(lower, R"({"structure": "hermitian_lower"})"))) == Dense{{0, 7}, {7, 0}});
  CHECK(dense(load(with(transposed(lower), R"({"structure": "skew_symmetric_upper"})"))) == Dense{{0, 7}, {-7, 0}});
  CHECK_THAT(why_not(with({2, {0, 1, 2}, {1, 0}, {7, 7}}, R"({"structure": "symmetric_lower"})")), has("'general'"));

  const auto six = [&](const char* transforms, double fill = 0) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/values", {1, 2, 3, 4, 0, 6});
      file.indices("/indices_0", {6, 0, 1, 2, 3, 4});
      file.dataset("/fill_value", {fill});
      file.binsparse("", {2, 3}, 6, transforms);
    });
  };
  CHECK(dense(load(six(R"({"format": "DMAT", "fill": true})"))) == Dense{{1, 2, 3}, {4, 0, 6}});
  CHECK(dense(load(six(R"({"format": "DMATC"})"))) == Dense{{1, 3, 0}, {2, 4, 6}});
  CHECK(load_vector(six(R"({"format": "DVEC", "shape": [6]})"), 6) == std::vector<double>{1, 2, 3, 4, 0, 6});
  CHECK(load_vector(six(R"({"format": "CVEC", "shape": [7]})"), 7) == std::vector<double>{2, 3, 4, 0, 6, 0, 1});
  CHECK_THAT(why_not(six(R"({"format": "DMAT", "fill": true})", 2)), has("its fill value is 2"));
}

TEST_CASE("a Binsparse descriptor that would change the meaning is refused", "[host]") {
  const auto [transforms, cause] = GENERATE(table<std::string, std::string>({
      {R"({"format": "BSR"})", "format is '\"BSR\"'"},
      {R"({"format": "CSC"})", "has 5 elements, but needs 4"},
      {R"({"custom": {"level": {}}})", "custom"},
      {R"({"structure": "banded"})", "banded"},
      {R"({"structure": "symmetric_lower"})", "4 x 3 cannot have the symmetry"},
      {R"({"fill": true})", "fill"},
      {R"({"version": "1.0"})", "version"},
      {R"({"data_types": {"values": "complex[float64]"}})", "needs two for each complex number"},
      {R"({"shape": [-4, 3]})", "'-4' for a size"},
      {R"({"shape": null})", "damaged"},
      {R"({"number_of_stored_values": 900000000000})", "indices_1: has 5 elements"},
  }));
  const Folder folder;
  CHECK_THAT(why_not(write_binsparse(folder / "a.h5", example(), transforms)), has(cause));
}

TEST_CASE("dense datasets, whatever their chunks", "[host]") {
  const auto chunk = GENERATE(values<std::vector<hsize_t>>({{}, {7, 33}, {500, 1}, {1, 900}}));
  Random random(1);
  GlobalCsr<double> a = whole_matrix({410, 730}, random, [](Index row) { return row % 50; });
  std::ranges::replace(a.values, 0, 9);
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.dataset("/deep/down", row_by_row(a), {H5T_STD_I16BE, chunk}, {410, 730});
    file.dataset("/b", {1, 0, 3}, {}, {1, 3});
  });
  CHECK(load_both_ways(path) == a);
  CHECK(load_vector(path, 3) == std::vector<double>{1, 0, 3});
}

TEST_CASE("MATLAB's dense variables go by columns, and its other ones are passed over", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.mat", [&](const Hdf5Maker& file) {
    for (const auto& [name, kind] : {std::pair{"/A", "double"}, {"/text", "char"}, {"/#refs#/a", "double"}}) {
      file.dataset(name, {1, 2, 3, 4, 5, 6}, {}, {3, 2});
      file.attribute(name, "MATLAB_class", kind);
    }
    file.dataset("/none", {0, 3});
    file.attribute("/none", "MATLAB_empty", std::vector<Index>{1});
  });
  CHECK(dense(load(path)) == Dense{{1, 3, 5}, {2, 4, 6}});
  CHECK_THAT(why_not(path + ":/none"), has("is empty"));
}

TEST_CASE("AnnData means its X, and nothing in its place", "[host]") {
  const bool has_x = GENERATE(true, false);
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5ad", [&](const Hdf5Maker& file) {
    file.dataset("/obs/n", {1});
    file.dataset("/var/n", {1});
    add_anndata(file, "/layers/counts", example());
    if (has_x) file.dataset("/X", {1, 2}, {}, {1, 2});
  });
  if (has_x) CHECK(dense(load(path)) == Dense{{1, 2}});
  if (!has_x) CHECK_THAT(why_not(path), has("has no X; name one of /layers/counts"));
  CHECK_THAT(why_not(path + ":/layers"), has("is no matrix; name one of /layers/counts"));
}

TEST_CASE("arrays that state no orientation are read only where their shape tells it", "[host]") {
  const Folder folder;
  const auto write = [&](const GlobalCsr<double>& a) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.scipy_arrays("", a);
      file.indices("/shape", {a.rows(), a.cols});
      file.dataset("/features", {1});
    });
  };
  CHECK(load(write(example())) == example());
  CHECK_THAT(why_not(write({2, {0, 1, 1}, {1}, {1}})), has("by rows or by columns"));
}

TEST_CASE("a dataset that may be a part of a sparse matrix must be named", "[host]") {
  const Folder folder;
  const auto check = [&](const std::string& name, const std::string& sign, const auto& add_more) {
    const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset(name, {0, 1, 2, 2, 1, 0}, {}, {2, 3});
      add_more(file);
    });
    CHECK_THAT(why_not(path), has(name + " may be a part of a matrix") && has(sign));
    CHECK(dense(load(path + ":" + name)) == Dense{{0, 1, 2}, {2, 1, 0}});
  };
  check("/indices", "its name", [](const Hdf5Maker&) {});
  check("/g/data", "/g/offsets lies beside it", [](const Hdf5Maker& file) { file.indices("/g/offsets", {0, 1}); });
  check("/a", "attribute offsets",
        [](const Hdf5Maker& file) { file.attribute("/a", "offsets", std::vector<Index>{0, 1}); });
  check("/a", "the shape 3 x 3", [](const Hdf5Maker& file) { file.indices("/shape", {3, 3}); });
  check("/a", "the shape 3 x 2", [](const Hdf5Maker& file) { file.dataset("/Size", {3, 2}, {}, {1, 2}); });
  check("/g/a", "the shape 2 x 3 x 4",
        [](const Hdf5Maker& file) { file.attribute("/g", "dims", std::vector<Index>{2, 3, 4}); });
  check("/a", "the shape 6 x 1",
        [](const Hdf5Maker& file) { file.attribute("/a", "shape", std::vector<Index>{6, 1}); });
  for (const std::vector<hsize_t>& sizes : {std::vector<hsize_t>{3}, {3, 1}, {1, 3}}) {
    check("/a", "each element of /v", [&](const Hdf5Maker& file) { file.dataset("/v", {5, 6, 7}, {}, sizes); });
  }
  const std::string edges = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.dataset("/edges", std::vector(10, 1.0), {}, {5, 2});
    file.dataset("/size", std::vector(5, 1.0));
  });
  CHECK_THAT(why_not(edges), has("each element of /size"));
}

TEST_CASE("a dense matrix is found beside its shape, and vectors alone are listed", "[host]") {
  const Folder folder;
  const std::string matrix = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.dataset("/data", {1, 2, 3, 4}, {}, {2, 2});
    file.indices("/shape", {2, 2});
    file.attribute("/data", "dims", "cells by genes");
    file.attribute("/data", "size", std::vector<Index>{4});
    file.float32_attribute("/data", "shape", {6.4, 4.8});
    file.indices("/title", {'h', 'i'});
    file.attribute("/title", "MATLAB_class", "char");
  });
  CHECK(dense(load(matrix)) == Dense{{1, 2}, {3, 4}});
  const std::string vectors = write_hdf5(folder / "v.h5", [&](const Hdf5Maker& file) {
    for (const char* name : {"/b", "/x"}) file.dataset(name, {1, 2});
  });
  CHECK_THAT(why_not(vectors), has("holds no matrix, only the vectors /b") && has("/x"));
}

TEST_CASE("a table of triplets must be named", "[host]") {
  const Folder folder;
  const auto write = [&](double last) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/a", {0, 0, 4, 0, 1, 1, 1, 0, 1, 1, 1, 4, 2, 2, last}, {}, {5, 3});
    });
  };
  CHECK_THAT(why_not(write(0.5)), has("looks like triplets"));
  CHECK(load(write(5)).rows() == 5);
}

TEST_CASE("netCDF's packing applies to the values of a sparse matrix", "[host]") {
  const Folder folder;
  const GlobalCsr<double> a = example();
  const auto write = [&](Index fill) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      add_anndata(file, "/anndata", a);
      add_matlab(file, "/matlab", a);
      file.indices("/binsparse/pointers_to_1", a.starts);
      file.indices("/binsparse/indices_1", a.columns);
      file.dataset("/binsparse/values", a.values, {H5T_STD_I16LE});
      file.binsparse("/binsparse", {a.rows(), a.cols}, a.entries(), "{}");
      for (const char* values : {"/anndata/data", "/matlab/data", "/binsparse/values"}) {
        file.float32_attribute(values, "scale_factor", {0.5});
        file.float32_attribute(values, "add_offset", {10});
        file.attribute(values, "_FillValue", std::vector{fill});
      }
    });
  };
  const std::string group = GENERATE(":/anndata", ":/matlab", ":/binsparse");
  CHECK(dense(load(write(-1) + group)) == Dense{{10.5, 0, 11}, {0, 0, 0}, {0, 11.5, 0}, {12, 0, 12.5}});
  CHECK_THAT(why_not(write(5) + group), has("element 4 (counted from 0) is missing: 5 is the dataset's _FillValue"));
}

TEST_CASE("a netCDF variable that is its own dimension is the vector, if there is no other", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.nc", [&](const Hdf5Maker& file) {
    file.dataset("/x", {3, 4});
    file.dataset("/y", {}, {}, {2});
    for (const char* scale : {"/x", "/y"}) file.attribute(scale, "CLASS", "DIMENSION_SCALE");
    file.attribute("/y", "NAME", "This is a netCDF dimension but not a netCDF variable.         2");
  });
  CHECK(load_vector(path, 2) == std::vector{3.0, 4.0});
}

TEST_CASE("indices in float32 are read only as far as they are exact", "[host]") {
  const Folder folder;
  const auto write = [&](Index column) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.indices("/indptr", {0, 1});
      file.indices("/indices", {column}, {H5T_IEEE_F32LE});
      file.dataset("/data", {7});
      file.indices("/shape", {1, 20'000'000});
    });
  };
  CHECK(load(write(16'777'215)) == GlobalCsr<double>{20'000'000, {0, 1}, {16'777'215}, {7}});
  CHECK_THAT(why_not(write(16'777'217)), has("/indices: element 0 is 16777216") && has("may have rounded"));
}

TEST_CASE("a shape in floating point is read only if it is exact", "[host]") {
  const Folder folder;
  const auto write = [&](double cols) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.scipy_arrays("/m", {9, {0, 1}, {3}, {7}});
      file.float32_attribute("/m", "shape", {1, cols});
    });
  };
  CHECK(load(write(9)) == GlobalCsr<double>{9, {0, 1}, {3}, {7}});
  CHECK_THAT(why_not(write(9.5)), has("attribute shape: must hold integers"));
  CHECK_THAT(why_not(write(16'777'217)), has("may have rounded"));
}

TEST_CASE("what lies in other files is read from them, and must be whole", "[host]") {
  const Folder folder;
  const GlobalCsr<double> a{2, {0, 1, 1}, {1}, {7}};
  write_hdf5(folder / "far.h5", [&](const Hdf5Maker& file) { add_anndata(file, "/X", a, true); });
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    add_anndata(file, "/X", a);
    file.link("/linked", folder / "far.h5", "/X");
    file.dataset("/raw", {1, 2}, {.external = folder / "raw"});
  });
  CHECK(load(path + ":/linked") == a);
  CHECK(load_vector(path + ":/raw", 2) == std::vector<double>{1, 2});
  folder.write("raw", folder.read("raw").substr(0, 8));
  CHECK_THAT(why_not(path + ":/raw"), has("cut short"));
}

TEST_CASE("LZF is read, and a filter that is missing is named", "[host]") {
  const Folder folder;
  // Eight bytes as they are, and then 24 from eight bytes back.
  const std::string lzf = "\x07" + bytes_of<double>(std::vector{1.5}) + "\xe0\x0f\x07";
  const auto write = [&](H5Z_filter_t filter, const std::string& chunk, SetFilter earlier = nullptr) {
    return write_hdf5(folder / "x.h5", [&](const Hdf5Maker& file) { file.filtered("/x", 4, filter, chunk, earlier); });
  };
  CHECK(load_vector(write(32000, lzf), 4) == std::vector(4, 1.5));
  for (const std::string& damaged : {lzf.substr(0, 9), lzf.substr(0, 10), lzf + "\x01up"}) {
    CHECK_THAT(why_not(write(32000, damaged)), has("x.h5:/x: cannot be read"));
  }
  const std::string checksum = "\xff\xe0\xff\x26";
  CHECK(load_vector(write(32000, lzf + '\x03' + checksum, H5Pset_fletcher32), 4) == std::vector(4, 1.5));
  const SetFilter scale_offset = [](hid_t list) { return H5Pset_scaleoffset(list, H5Z_SO_FLOAT_DSCALE, 3); };
  for (const SetFilter packing : {scale_offset, H5Pset_nbit}) {
    CHECK_THAT(why_not(write(32000, lzf, packing)), has("x.h5:/x: has LZF on top of"));
  }
  CHECK_THAT(why_not(write(32099, lzf)), has("the filter 32099"));
}

TEST_CASE("a fault in CSC is refused with its dataset, on whichever rank it lies", "[host]") {
  GlobalCsr<double> columns = transposed(example());
  std::string cause;
  SECTION("a row out of range") {
    columns.columns.back() = 4;
    cause = "/X/indices: column 2 has an entry in row 4";
  }
  SECTION("a value that is not finite") {
    columns.values[2] = INFINITY;
    cause = "/X/data: the value in row 2, column 1 (counted from 0) is inf";
  }
  SECTION("pointers that fall") {
    columns.starts = {0, 4, 1, 5};
    cause = "/X/indptr: element 2 is 1";
  }
  SECTION("pointers that have wrapped") {
    columns.starts[3] = -2'147'483'000;
    cause = "overflowed";
  }
  SECTION("counts that disagree") {
    columns.values.pop_back();
    cause = "/X/data: has 4 elements, but needs 5";
  }
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.scipy_arrays("/X", columns);
    file.indices("/X/shape", {4, 3});
  });
  CHECK_THAT(why_not(path), has(cause));
}

TEST_CASE("datasets that hold no numbers, or were never written, are refused", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.complex_dataset("/z", {{1, 2}}, {}, {1, 1}, "x", "y");
    file.dataset("/blank", {}, {}, {2, 2});
    file.dataset("/cube", {1}, {}, {1, 1, 1});
    file.dataset("/vast", {}, {H5T_IEEE_F32LE, {100, 100}}, {1'000'000, 1'000'000});
    file.indices("/a/indptr", {0, 900'000'000'000}, {H5T_STD_I64LE});
    file.dataset("/a/indices", {}, {H5T_STD_I32LE, {1000}}, {900'000'000'000});
    file.indices("/a/shape", {1, 2});
    file.scipy_arrays("/b", {});
    file.dataset("/b/shape", {0, 1.5});
  });
  CHECK_THAT(why_not(path + ":/z"), has("holds neither"));
  CHECK_THAT(why_not(path + ":/cube"), has("has 3 dimensions"));
  CHECK_THAT(why_not(path + ":/blank"), has("never written"));
  CHECK_THAT(why_not(path + ":/vast"), has("never written"));
  CHECK_THAT(why_not(path + ":/a"), has("/a/indices: about 900000000000 of its elements were never written"));
  CHECK_THAT(why_not(path + ":/b"), has("must hold integers, but element 1 is 1.5"));
}

}  // namespace dspmv::test
