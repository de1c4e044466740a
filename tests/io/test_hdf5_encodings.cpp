// Dense datasets that may not mean the numbers that they store: packed, masked, scaled, or a part of a frame.

#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {

TEST_CASE("netCDF's packing is applied, and its missing values are refused", "[host]") {
  const Folder folder;
  const std::string name = GENERATE("", ":/v");
  const auto write = [&](double last, const char* attribute, const auto& value) {
    return write_hdf5(folder / "a.nc",
                      [&](const Hdf5Maker& file) {
                        file.attribute("/", "_NCProperties", "version=2");
                        file.dataset("/x", {}, {}, {2});
                        file.attribute("/x", "CLASS", "DIMENSION_SCALE");
                        file.dataset("/v", {-40, last}, {H5T_STD_I16LE});
                        file.float32_attribute("/v", "scale_factor", {0.5});
                        file.float32_attribute("/v", "add_offset", {20});
                        file.attribute("/v", attribute, value);
                      }) +
           name;
  };
  using Numbers = std::vector<Index>;
  CHECK(load_vector(write(3, "_FillValue", Numbers{-9}), 2) == std::vector{0, 21.5});
  CHECK(load_vector(write(3, "_Unsigned", "true"), 2) == std::vector{32'768.0, 21.5});
  CHECK(load_vector(write(3, "valid_range", Numbers{-40, 3}), 2) == std::vector{0, 21.5});
  CHECK_THAT(why_not(write(-9, "_FillValue", Numbers{-9})),
             has("row 1, column 0 (counted from 0) is missing") && has("_FillValue"));
  CHECK_THAT(why_not(write(-9, "missing_value", Numbers{-8, -9})),
             has("row 1, column 0 (counted from 0) is missing") && has("missing_value"));
  CHECK_THAT(why_not(write(-9, "missing_value", "-9")),
             has("row 1, column 0 (counted from 0) is missing") && has("missing_value"));
  CHECK_THAT(why_not(write(4, "valid_max", Numbers{3})),
             has("row 1, column 0 (counted from 0) is missing") && has("valid_max"));
  CHECK_THAT(why_not(write(-32'767, "units", "K")),
             has("row 1, column 0 (counted from 0) is missing") && has("default fill value"));
}

TEST_CASE("a valid range that may be packed or unpacked must hold a value both ways", "[host]") {
  const Folder folder;
  const auto write = [&](double last, const auto& add_range) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/v", {8, last}, {H5T_STD_I16LE});
      file.float32_attribute("/v", "scale_factor", {0.25});
      add_range(file);
    });
  };
  const auto as_reals = [](const Hdf5Maker& file) { file.float32_attribute("/v", "valid_range", {1, 100}); };
  const auto as_text = [](const Hdf5Maker& file) { file.attribute("/v", "valid_range", "1, 100"); };
  CHECK(load_vector(write(100, as_reals), 2) == std::vector{2.0, 25.0});
  CHECK(load_vector(write(100, as_text), 2) == std::vector{2.0, 25.0});
  CHECK_THAT(why_not(write(200, as_reals)), has("stored as 200 and means 50"));
  CHECK_THAT(why_not(write(2, as_reals)), has("stored as 2 and means 0.5"));
  CHECK_THAT(why_not(write(999, as_text)), has("is missing: 999 lies outside"));
}

TEST_CASE("HDF5's fill value is data only if it is zero, or in a named dataset without holes", "[host]") {
  const Folder folder;
  const auto write = [&](double fill, hsize_t rows) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/a", {1, 2, 3, 4}, {.chunk = {1, 2}, .fill = fill}, {2, 2});
      file.extend("/a", {rows, 2});
    });
  };
  CHECK(dense(load(write(0, 3))) == Dense{{1, 2}, {3, 4}, {0, 0}});
  CHECK(dense(load(write(-1, 2))) == Dense{{1, 2}, {3, 4}});
  CHECK_THAT(why_not(write(-1, 3) + ":/a"), has("row 2, column 0") && has("never written"));
  CHECK_THAT(why_not(write(4, 2)), has("name the dataset"));
  CHECK(dense(load(write(4, 2) + ":/a")) == Dense{{1, 2}, {3, 4}});
}

TEST_CASE("a dataset must be named if something in the file may change its meaning", "[host]") {
  const Folder folder;
  const auto write = [&](const auto& add_more) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/g/a", {1, 2, 3, 4}, {}, {2, 2});
      file.attribute("/g/a", "description", "scaled counts");
      file.attribute("/g/a", "randomSeed", std::vector<Index>{7});
      file.attribute("/g/a", "format", "float64");
      file.attribute("/g/a", "byte_order", "little");
      file.attribute("/g/a", "sort_order", "ascending");
      file.attribute("/g/a", "n_samples", std::vector<Index>{2});
      file.float32_attribute("/g/a", "time_step", {0.01});
      file.attribute("/", "reynolds", std::vector<Index>{100});
      add_more(file);
    });
  };
  const Dense stored{{1, 2}, {3, 4}};
  CHECK(dense(load(write([](const Hdf5Maker&) {}))) == stored);
  const auto check = [&](const std::string& sign, const auto& add_more) {
    const std::string path = write(add_more);
    CHECK_THAT(why_not(path), has(sign) && has("as in " + path + ":/g/a"));
    CHECK(dense(load(path + ":/g/a")) == stored);
  };
  check("attribute lsb", [](const Hdf5Maker& file) { file.float32_attribute("/g/a", "lsb", {0.5}); });
  check("attribute order", [](const Hdf5Maker& file) { file.attribute("/g/a", "order", "F"); });
  check("attribute RescaleSlope", [](const Hdf5Maker& file) { file.float32_attribute("/", "RescaleSlope", {2}); });
  check("/g/row_scale lies beside it", [](const Hdf5Maker& file) { file.dataset("/g/row_scale", {1, 2, 3}); });
  check("/g/a_imag lies beside it", [](const Hdf5Maker& file) { file.dataset("/g/a_imag", {1, 2, 3, 4}); });
  check("attribute order", [](const Hdf5Maker& file) { file.attribute("/", "order", "F"); });
  for (const char* name : {"column_major", "fortran_order", "uplo", "divisor", "multiply_by", "scaled_by", "zero_point",
                           "valid_range", "no_data", "NoDataValue"}) {
    check(name, [&](const Hdf5Maker& file) { file.float32_attribute("/g", name, {1}); });
  }
  for (const char* name : {"step", "invalid_index", "index_base"}) {
    check(name, [&](const Hdf5Maker& file) { file.float32_attribute("/g/a", name, {0.01}); });
  }
  const Members texts{{"NoData", "72"},
                      {"lsb", "0.5"},
                      {"structure", "symmetric_lower"},
                      {"layout", "dense column-major"},
                      {"missing_value", "none"},
                      {"valid_range", "positive"}};
  for (const auto& text : texts) {
    check(text.first, [&](const Hdf5Maker& file) { file.attribute("/g/a", text.first.c_str(), text.second); });
  }
  check("attribute gain", [](const Hdf5Maker& file) {
    file.dataset("/g/what/n", {1});
    file.float32_attribute("/g/what", "gain", {2});
  });
}

TEST_CASE("integers must be named below an unknown number", "[host]") {
  const Folder folder;
  const auto write = [&](const char* name) {
    return write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/a", {1, 2, 3, 4}, {H5T_STD_I16LE}, {2, 2});
      file.float32_attribute("/", name, {2});
    });
  };
  CHECK_THAT(why_not(write("volts_per_bit")), has("has the attribute volts_per_bit"));
  CHECK(dense(load(write("version"))) == Dense{{1, 2}, {3, 4}});
}

TEST_CASE("a block of a pandas frame is read only by its name", "[host]") {
  const Folder folder;
  const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
    file.indices("/df/axis1", {0, 1, 2});
    file.dataset("/df/block0_values", {1, 2, 3, 4, 5, 6}, {}, {3, 2});
    file.dataset("/df/block1_values", {7, 8, 9}, {H5T_STD_I64LE}, {3, 1});
    file.attribute("/df", "pandas_type", "frame");
  });
  CHECK_THAT(why_not(path), has("saved by pandas") && has("one of /df/block0_values, /df/block1_values,"));
  CHECK_THAT(refusal([&] { load_vector(path, 3); }), has("holds only the columns of one type"));
  CHECK_THAT(open_matrix(world(), path + ":/df/block0_values", 1)->caveat, has("only some of the columns"));
  CHECK(dense(load(path + ":/df/block0_values")) == Dense{{1, 2}, {3, 4}, {5, 6}});
}

}  // namespace dspmv::test
