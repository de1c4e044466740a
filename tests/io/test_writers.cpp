// Results in each format: that they read back with every bit, and have the layout that other programs expect.

#include "io/hdf5/reader.hpp"
#include "io/output/checkpoint.hpp"
#include "io/output/output.hpp"
#include "io/sources/archive.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
bool have_equal_bits(const std::vector<T>& x, const std::vector<T>& y) {
  return std::ranges::equal(std::as_bytes(std::span(x)), std::as_bytes(std::span(y)));
}

/// Collective. It appends this rank's rows in two pieces.
template <Scalar T>
void write_sparse_result(const std::string& path, const GlobalCsr<Wide<T>>& a, bool is_streamed = true) {
  const GlobalCsr<Wide<T>> mine = spread(a).local;
  MatrixOutput<T> output(world(), path, a.cols, mine.starts, {"{}"}, is_streamed ? nullptr : &mine);
  for (const Count half : {0, 1}) {
    GlobalCsr<Wide<T>> piece{a.cols};
    append_rows(piece, mine, Share{half, 2}.of(mine.rows()));
    output.append(piece);
  }
  output.finish();
}

/// Collective.
template <Scalar T>
GlobalCsr<Wide<T>> read_result(const std::string& name) {
  const StoredType stored = by_type<T>(StoredType::f32, StoredType::f64, StoredType::c64, StoredType::c128);
  PhaseClock clock;
  return gathered(
      load_rows<Wide<T>>(world(), *open_matrix(world(), name, 1, Role::matrix, stored), Balance::rows, clock));
}

template <Scalar T>
std::vector<T> own_stretch(const std::vector<T>& all) {
  return part_of(all, world().share().of(std::ssize(all)));
}

}  // namespace

TEMPLATE_TEST_CASE("a written vector reads back with every bit", "[host]", float, double, C64, C128) {
  const std::string name = GENERATE("y.h5", "y.mtx", "y.mat", "y.npy", "y.npz", "y.vec", "y.petsc");
  const Count size = GENERATE(0, 1, 5);
  CAPTURE(name, size);
  using Limits = std::numeric_limits<Real<TestType>>;
  const std::array<Real<TestType>, 5> parts{Limits::max(), Limits::denorm_min(), Real<TestType>{-1} / 3, -0.0F,
                                            Limits::epsilon()};
  std::vector<TestType> all(size);
  for (Count i = 0; i < size; ++i) all[i] = number<TestType>(parts[i], parts[(i + 2) % 5]);
  const Folder folder;
  const std::string path = folder.write(name, "earlier");
  const auto write = [&] { write_vector<TestType>(world(), path, "y", own_stretch(all), {"{}"}); };
  if (is_complex<TestType> && name == "y.vec") {
    CHECK_THAT(refusal(write), has("only real values"));
    CHECK(folder.read(name) == "earlier");
    return;
  }
  write();
  CHECK(folder.names() == std::vector{name});
  if (name == "y.h5" || name == "y.mat") CHECK(hdf5::Node(path).text_attribute("dspmv") == "{}");
  if (name == "y.mat" && size == 0) {
    CHECK(hdf5::Node(path).at("y").has_attribute("MATLAB_empty"));
  } else if (name == "y.petsc") {
    CHECK(folder.read(name).substr(8) == bytes_of<Real<TestType>>(parts_of(std::span(all)), std::endian::big));
  } else {
    CHECK(have_equal_bits(load_vector<Wide<TestType>>(path, size), {all.begin(), all.end()}));
  }
}

TEMPLATE_TEST_CASE("a written matrix reads back, whether it streams or not", "[host]", float, double, C64, C128) {
  const std::string extension = GENERATE(".h5", ".mtx", ".mat", ".npz", ".petsc", ".csr");
  const int trial = GENERATE(0, 1, 2);
  CAPTURE(extension, trial);
  Random random(trial);
  GlobalCsr<Wide<TestType>> a =
      whole_matrix<Wide<TestType>>({37, 23}, random, [&](Index /*row*/) { return trial == 0 ? 0 : random.below(5); });
  const std::vector<TestType> values = uniform_vector<TestType>(a.entries(), random);
  a.values.assign(values.begin(), values.end());
  const Folder folder;
  const std::string path = folder / ("a" + extension);
  const auto write = [&] { write_sparse_result<TestType>(path, a, trial != 2); };
  if (is_complex<TestType> && extension == ".csr") {
    CHECK_THAT(refusal(write), has("only real values"));
    world().barrier();
    CHECK(folder.names().empty());
  } else {
    write();
    CHECK(read_result<TestType>(path) == a);
  }
}

TEST_CASE("several arrays keep their names, their orientation and their field", "[host]") {
  const std::string extension = GENERATE(".h5", ".mat", ".npz", ".mtx", ".npy");
  CAPTURE(extension);
  const HostColumns<C128> v{own_stretch<C128>({{1, 2}, {3, 4}, {5, 6}}), own_stretch<C128>({{7, -8}, {0, 9}, {1, 0}})};
  const HostColumns<C128> u{own_stretch<C128>({{0, 1}, {0, -2}})};
  const Folder folder;
  const std::string path = folder / ("s" + extension);
  write_dense<C128>(
      world(), path,
      {{{"v", &v}, {"u", &u}}, {{"values", own_stretch<double>({2, 0.5})}, {"mean", own_stretch<C128>({{1, -1}})}}},
      {"{}"});
  const bool has_names = extension != ".mtx" && extension != ".npy";
  CHECK(dense(load<C128>(has_names ? path + ":/v" : path)) ==
        DenseOf<C128>{{{1, 2}, {7, -8}}, {{3, 4}, {0, 9}}, {{5, 6}, {1, 0}}});
  if (!has_names) return;
  CHECK(load_vector<C128>(path + ":/u", 2) == std::vector<C128>{{0, 1}, {0, -2}});
  CHECK(load_vector<C128>(path + ":/mean", 1) == std::vector<C128>{{1, -1}});
  CHECK(load_vector(path + ":/values", 2) == std::vector{2, 0.5});
  CHECK(open_matrix(world(), path + ":/values", 1)->field() == Field::real);
}

TEST_CASE("a .npy file has the bytes that NumPy gives it", "[host]") {
  const Folder folder;
  write_vector<C64>(world(), folder / "y.npy", "y", own_stretch<C64>({{1, 2}, {3, -4}}), {});
  CHECK(folder.read("y.npy") ==
        std::string("\x93NUMPY\1\0v\0", 10) +
            fmt::format("{:117}\n", "{'descr': '<c8', 'fortran_order': False, 'shape': (2,), }") +
            bytes_of<float>(std::vector{1, 2, 3, -4}));
}

TEST_CASE("a .npz file is packed in place, and read in parallel whatever its numbers spell", "[host]") {
  Random random(1);
  std::vector<double> all = uniform_vector<double>(400'000, random);  // longer than the packer's buffer
  all[5] = std::bit_cast<double>(0x3ff00000'08074b50);                // the mark that ends a member
  all[9] = std::bit_cast<double>(0x3ff00000'02014b50);                // and that of the directory
  const HostColumns<double> table{own_stretch(all)};
  const Folder folder;
  write_dense<double>(world(), folder / "a.npz", {{{"first", &table}, {"second", &table}}}, {});
  CHECK(folder.read("a.npz").size() < (2 * sizeof(double) * all.size()) + 1000);
  for (const Member& member : members_of(folder / "a.npz")) CHECK(member.place.stored);
  const auto source = open_matrix(Comm::self(), folder / "a.npz:/second", 1);  // which tests the checksums
  CHECK(source->shape() == Shape{std::ssize(all), 1});
  CHECK(have_equal_bits(load_vector(folder / "a.npz:/second", std::ssize(all)), all));
}

TEST_CASE("a MATLAB file has its mark, and a sparse matrix by columns without a conjugate", "[host]") {
  const Folder folder;
  write_sparse_result<C64>(folder / "a.mat", {3, {0, 2, 3}, {0, 2, 0}, {{1, 2}, {3, 4}, {5, 6}}});
  const std::string content = folder.read("a.mat");
  CHECK(content.starts_with("MATLAB 7.3 MAT-file"));
  CHECK(content.substr(124, 4) == std::string("\0\2IM", 4));
  CHECK(content.substr(512, 4) == "\x89HDF");
  CHECK(content.find(bytes_of<double>(std::vector{1, 2, 5, 6, 3, 4})) != std::string::npos);
  CHECK(content.find(bytes_of<std::uint64_t>(std::vector{0, 2, 2, 3})) != std::string::npos);
  const hdf5::Node a = hdf5::Node(folder / "a.mat").at("A");
  CHECK(a.text_attribute("MATLAB_class") == "double");
  CHECK(a.numeric_attribute("MATLAB_sparse")->at<Index>(0) == 2);

  const GlobalCsr<double> wide{Index{1} << 46U, {0, 1}, {5}, {1}};
  CHECK_THAT(refusal([&] { write_sparse_result<double>(folder / "b.mat", wide); }), has("by columns") && has(".npz"));
  write_sparse_result<double>(folder / "b.npz", wide);
  CHECK(load(folder / "b.npz") == wide);
}

TEST_CASE("an extension that cannot hold a result is refused with those that can", "[host]") {
  const auto why = [](const auto& work) { return refusal([&] { collectively(world(), work); }); };
  CHECK_THAT(why([] { require_extension("a.npy", Role::matrix); }), has(".csr, .petsc, .h5, .mat, .npz or .mtx"));
  CHECK_THAT(why([] { require_extension("a.csr", Role::vector); }), has("a vector is written to .vec"));
  CHECK_THAT(why([] { require_dense_extension("a.petsc", "eigenvectors"); }), has(".h5, .mat, .npy, .npz or .mtx"));
  CHECK_THAT(caveat_on_result<C64>("a.petsc"), has("--stored c64"));
  CHECK(caveat_on_result<C128>("a.petsc").empty());
}

TEMPLATE_TEST_CASE("a checkpoint keeps both parts of complex vectors, and notices a change in either", "[host]", C64,
                   C128) {
  Random random(1);
  const HostColumns<TestType> all{uniform_vector<TestType>(7, random), uniform_vector<TestType>(7, random)};
  const Layout layout(world(), Partition::even(7, world().size()));
  const Folder folder;
  CheckpointWriter writer(world(), folder / "state.h5", "{}");
  writer.add_fields({{"alpha", {1, -2}}});
  writer.add_vectors<TestType>("v", layout, 2, [&](Count i) { return part_of(all[i], layout.owned()); });
  writer.close({});

  HostColumns<TestType> restored;
  const auto read = [&](const std::string& path) {
    const Layout alone(Comm::self(), Partition::even(7, 1));
    CheckpointReader(Comm::self(), path).read_vectors<TestType>("v", alone, 2, [&](Count /*i*/, const auto& vector) {
      restored.push_back(vector);
    });
  };
  read(folder / "state.h5");
  CHECK(restored == all);

  std::string content = folder.read("state.h5");
  content.at(content.find(bytes_of<Real<TestType>>(std::array{all[1][6].im}))) ^= 1;
  const std::string damaged = folder.write("damaged.h5", content);
  CHECK_THAT(refusal([&] { read(damaged); }), has("does not have its checksum"));
}

}  // namespace dspmv::test
