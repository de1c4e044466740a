#include "tests/support/hdf5_maker.hpp"

#include <nlohmann/json.hpp>

namespace dspmv::test {
namespace {

using hdf5::Id;

void must(herr_t status) {
  if (status < 0) throw failure("the test's file could not be made: {}", hdf5::innermost_cause());
}

/// With a user block, as MATLAB's files have.
Id create_file(const std::string& path) {
  const Id properties(H5Pcreate(H5P_FILE_CREATE));
  must(H5Pset_userblock(properties.get(), 512));
  return Id(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, properties.get(), H5P_DEFAULT));
}

void write_attribute(const Id& file, const std::string& path, const char* name, hid_t type, const Id& space,
                     const void* data) {
  const Id attribute(H5Acreate_by_name(file.get(), path.empty() ? "/" : path.c_str(), name, type, space.get(),
                                       H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  must(H5Awrite(attribute.get(), type, data));
}

}  // namespace

Hdf5Maker::Hdf5Maker(const std::string& path) : file_(create_file(path)) {}

Id Hdf5Maker::create(const std::string& path, hid_t type, const std::vector<hsize_t>& dimensions,
                     const Id& properties) const {
  const Id links(H5Pcreate(H5P_LINK_CREATE));
  must(H5Pset_create_intermediate_group(links.get(), 1));
  const std::vector<hsize_t> unlimited(dimensions.size(), H5S_UNLIMITED);
  const Id space(H5Screate_simple(static_cast<int>(dimensions.size()), dimensions.data(),
                                  H5Pget_layout(properties.get()) == H5D_CHUNKED ? unlimited.data() : nullptr));
  return Id(H5Dcreate2(file_.get(), path.c_str(), type, space.get(), links.get(), properties.get(), H5P_DEFAULT));
}

void Hdf5Maker::dataset(const std::string& path, const std::vector<double>& numbers, const Storage& storage,
                        std::vector<hsize_t> dimensions) const {
  if (dimensions.empty()) dimensions.push_back(numbers.size());
  write(path, numbers, H5T_NATIVE_DOUBLE, storage, dimensions);
}

void Hdf5Maker::complex_dataset(const std::string& path, const std::vector<C128>& numbers, Storage storage,
                                std::vector<hsize_t> dimensions, const char* real, const char* imaginary) const {
  const auto pair_of = [&](hid_t part) {
    Id pair(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part)));
    must(H5Tinsert(pair.get(), real, 0, part));
    must(H5Tinsert(pair.get(), imaginary, H5Tget_size(part), part));
    return pair;
  };
  if (dimensions.empty()) dimensions.push_back(numbers.size());
  const Id stored = pair_of(storage.type);
  storage.type = stored.get();
  write(path, parts_of(std::span(numbers)), pair_of(H5T_NATIVE_DOUBLE).get(), storage, dimensions);
}

void Hdf5Maker::write(const std::string& path, std::span<const double> parts, hid_t type_in_memory,
                      const Storage& storage, const std::vector<hsize_t>& dimensions) const {
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  if (!storage.chunk.empty()) {
    must(H5Pset_chunk(properties.get(), static_cast<int>(storage.chunk.size()), storage.chunk.data()));
    must(H5Pset_shuffle(properties.get()));
    must(H5Pset_deflate(properties.get(), 1));
  }
  if (!storage.external.empty()) must(H5Pset_external(properties.get(), storage.external.c_str(), 0, H5F_UNLIMITED));
  const std::array fill{storage.fill, 0.0};
  if (storage.fill != 0) must(H5Pset_fill_value(properties.get(), type_in_memory, fill.data()));
  const Id id = create(path, storage.type, dimensions, properties);
  if (!parts.empty()) must(H5Dwrite(id.get(), type_in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, parts.data()));
}

void Hdf5Maker::indices(const std::string& path, const std::vector<Index>& numbers, const Storage& storage) const {
  dataset(path, {numbers.begin(), numbers.end()}, storage);
}

void Hdf5Maker::extend(const std::string& path, const std::vector<hsize_t>& dimensions) const {
  must(H5Dset_extent(Id(H5Dopen2(file_.get(), path.c_str(), H5P_DEFAULT)).get(), dimensions.data()));
}

void Hdf5Maker::filtered(const std::string& path, hsize_t size, H5Z_filter_t filter, const std::string& chunk,
                         SetFilter earlier) const {
  const Id properties(H5Pcreate(H5P_DATASET_CREATE));
  // HDF5 makes no dataset with a filter that it knows to only decode.
  if (H5Zfilter_avail(filter) > 0) must(H5Zunregister(filter));
  const std::vector<unsigned> settings{4, 0x105, static_cast<unsigned>(size * sizeof(double))};  // as h5py's for LZF
  must(H5Pset_chunk(properties.get(), 1, &size));
  if (earlier != nullptr) must(earlier(properties.get()));
  must(H5Pset_filter(properties.get(), filter, H5Z_FLAG_OPTIONAL, settings.size(), settings.data()));
  const hsize_t origin = 0;
  must(H5Dwrite_chunk(create(path, H5T_IEEE_F64LE, {size}, properties).get(), H5P_DEFAULT, 0, &origin, chunk.size(),
                      chunk.data()));
}

void Hdf5Maker::attribute(const std::string& path, const char* name, const std::string& text) const {
  const Id type(H5Tcopy(H5T_C_S1));
  must(H5Tset_size(type.get(), H5T_VARIABLE));
  const char* characters = text.c_str();
  write_attribute(file_, path, name, type.get(), Id(H5Screate(H5S_SCALAR)), static_cast<const void*>(&characters));
}

void Hdf5Maker::attribute(const std::string& path, const char* name, const std::vector<Index>& numbers) const {
  write_attribute(file_, path, name, H5T_NATIVE_INT64, hdf5::line_of(std::ssize(numbers)), numbers.data());
}

void Hdf5Maker::float32_attribute(const std::string& path, const char* name, const std::vector<double>& numbers) const {
  const std::vector<float> floats(numbers.begin(), numbers.end());
  write_attribute(file_, path, name, H5T_NATIVE_FLOAT, hdf5::line_of(std::ssize(floats)), floats.data());
}

void Hdf5Maker::link(const std::string& path, const std::string& other_file, const std::string& target) const {
  must(H5Lcreate_external(other_file.c_str(), target.c_str(), file_.get(), path.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

template <WideScalar V>
void Hdf5Maker::scipy_arrays(const std::string& group, const GlobalCsr<V>& a, const std::vector<hsize_t>& chunk) const {
  indices(group + "/indptr", a.starts, {H5T_STD_I32LE, chunk});
  indices(group + "/indices", a.columns, {H5T_STD_I64LE, chunk});
  if constexpr (is_complex<V>) {
    complex_dataset(group + "/data", a.values, {H5T_IEEE_F32LE, chunk});
  } else {
    dataset(group + "/data", a.values, {H5T_IEEE_F32LE, chunk});
  }
}

template void Hdf5Maker::scipy_arrays(const std::string&, const GlobalCsr<double>&, const std::vector<hsize_t>&) const;
template void Hdf5Maker::scipy_arrays(const std::string&, const GlobalCsr<C128>&, const std::vector<hsize_t>&) const;

void Hdf5Maker::binsparse(const std::string& group, Shape shape, Count entries, const std::string& transforms) const {
  nlohmann::json descriptor{
      {"version", "0.1"},
      {"format", "CSR"},
      {"shape", {shape.rows, shape.cols}},
      {"number_of_stored_values", entries},
      {"data_types", {{"pointers_to_1", "uint64"}, {"indices_1", "int32"}, {"values", "float64"}}}};
  descriptor.merge_patch(nlohmann::json::parse(transforms));
  attribute(group, "binsparse", nlohmann::json{{"binsparse", descriptor}}.dump());
}

std::string write_hdf5(const std::string& path, const std::function<void(const Hdf5Maker&)>& fill) {
  world().barrier();
  on_root(world(), [&] { fill(Hdf5Maker(path)); });
  return path;
}

template <WideScalar V>
std::string write_binsparse(const std::string& path, const GlobalCsr<V>& a, const std::string& transforms,
                            const std::string& group) {
  return write_hdf5(path, [&](const Hdf5Maker& file) {
    file.indices(group + "/pointers_to_1", a.starts, {H5T_STD_U64LE});
    file.indices(group + "/indices_1", a.columns, {H5T_STD_I32BE});
    const std::span parts = parts_of(std::span(a.values));
    file.dataset(group + "/values", {parts.begin(), parts.end()});
    nlohmann::json all{{"data_types", {{"values", is_complex<V> ? "complex[float64]" : "float64"}}}};
    all.update(nlohmann::json::parse(transforms));
    file.binsparse(group, {a.rows(), a.cols}, std::ssize(a.columns), all.dump());
  });
}

DSPMV_INSTANTIATE_WIDE(write_binsparse);

}  // namespace dspmv::test
