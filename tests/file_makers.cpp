#include "tests/file_makers.hpp"

#include <hdf5.h>
#include <nlohmann/json.hpp>

#include "io/hdf5.hpp"

namespace dspmv::test {
namespace {

using hdf5::Id;

template <typename T>
void write_dataset(const Id& group, const char* name, hid_t stored_type, const std::vector<T>& data) {
  const hsize_t size = data.size();
  const Id space(H5Screate_simple(1, &size, nullptr));
  const Id dataset(H5Dcreate2(group.get(), name, stored_type, space.get(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const hid_t type = std::same_as<T, double> ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
  if (size > 0) H5Dwrite(dataset.get(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data.data());
}

void write_descriptor(const Id& group, const std::string& text) {
  const Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.get(), H5T_VARIABLE);
  const Id scalar(H5Screate(H5S_SCALAR));
  const Id attribute(H5Acreate2(group.get(), "binsparse", type.get(), scalar.get(), H5P_DEFAULT, H5P_DEFAULT));
  const char* characters = text.c_str();
  H5Awrite(attribute.get(), type.get(), static_cast<const void*>(&characters));
}

}  // namespace

std::string matrix_market_text(Shape shape, const std::vector<Entry>& entries) {
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", shape.rows, shape.cols, entries.size());
  for (const Entry& entry : entries) text += fmt::format("{} {} {}\n", entry.row + 1, entry.col + 1, entry.value);
  return text;
}

std::string write_binsparse(const std::string& path, const GlobalCsr& a, const std::string& changes,
                            const std::string& group) {
  world().barrier();
  on_root(world(), [&] {
    nlohmann::json descriptor{
        {"version", "0.1"},
        {"format", "CSR"},
        {"shape", {a.rows(), a.cols}},
        {"number_of_stored_values", a.columns.size()},
        {"data_types", {{"pointers_to_1", "uint64"}, {"indices_1", "int32"}, {"values", "float64"}}}};
    descriptor.merge_patch(nlohmann::json::parse(changes));
    const Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Id place(group == "/" ? H5Gopen2(file.get(), "/", H5P_DEFAULT)
                                : H5Gcreate2(file.get(), group.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    write_descriptor(place, nlohmann::json{{"binsparse", descriptor}}.dump());
    write_dataset(place, "pointers_to_1", H5T_STD_U64LE, a.starts);
    write_dataset(place, "indices_1", H5T_STD_I32BE, a.columns);
    write_dataset(place, "values", H5T_IEEE_F64LE, a.values);
  });
  return path;
}

}  // namespace dspmv::test
