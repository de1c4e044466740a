// Files that are large enough to give several threads a part each.

#include "io/output/output.hpp"
#include "io/packed/packed.hpp"
#include "io/sources/layouts.hpp"
#include "io/sources/open.hpp"
#include "io/sources/scan.hpp"
#include "io/sources/views.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/file_makers.hpp"
#include "tests/support/hdf5_maker.hpp"

namespace dspmv::test {
namespace {

/// With empty rows, and one that is longer than a block.
const GlobalCsr<double>& several_blocks() {
  static const GlobalCsr<double> a = [] {
    Random random(1);
    return whole_matrix({30'000, 400'000}, random, [](Index row) { return row == 777 ? 100'000 : row % 3 * 7; });
  }();
  return a;
}

std::string write_anndata(const std::string& path, const GlobalCsr<double>& a, const std::vector<hsize_t>& chunk) {
  return write_hdf5(path, [&](const Hdf5Maker& file) {
    file.scipy_arrays("/X", a, chunk);
    file.attribute("/X", "encoding-type", "csr_matrix");
    file.attribute("/X", "shape", std::vector<Index>{a.rows(), a.cols});
  });
}

GlobalCsr<double> scanned_whole(const MatrixSource& source, Count held_entries = default_held_entries) {
  GlobalCsr<double> all{source.shape().cols};
  const auto keep = [&](Count /*first*/, const GlobalCsr<double>& rows) { append_rows(all, rows, {0, rows.rows()}); };
  scan_rows<double>(source, RowSelection::all(source.shape().rows), keep, held_entries);
  return all;
}

}  // namespace

TEST_CASE("threads read each kind of file as it was written", "[serial][threads]") {
  const ThreadPool pool(5);
  const Folder folder;
  const GlobalCsr<double>& a = several_blocks();
  Random random(2);
  const std::string text = matrix_market_text({a.rows(), a.cols}, shuffled(entries_of(a), random));
  for (const std::string& path :
       {folder.write("a.csr", binary_csr<float>(a)), folder.write("a.mtx", text),
        write_anndata(folder / "whole.h5", a, {}), write_anndata(folder / "short.h5", a, {999}),
        write_anndata(folder / "long.h5", a, {29'000})}) {
    CAPTURE(path);
    CHECK((load_both_ways(path) == a));
  }
  const auto source = open_matrix(Comm::self(), folder / "a.mtx", 1);
  CHECK((scanned_whole(*source, 90'000) == a));
  CHECK((scanned_whole(*with_row_access<double>(open_matrix(Comm::self(), folder / "a.mtx", 1))) == a));
  CHECK((scanned_whole(*transposed(open_matrix(Comm::self(), folder / "short.h5", 1))) == transposed(a)));
}

TEST_CASE("reading ahead touches the entries of its rows, and no others", "[serial]") {
  class Watched final : public Array {
   public:
    explicit Watched(Count size) : Array({"watched", size}) {}
    mutable std::vector<Range> reads;

   private:
    void read_reals(Count first, std::span<double> out) const override {
      reads.push_back({first, first + std::ssize(out)});
    }
  };
  const Folder folder;
  const std::string path = folder.write("pointers", bytes_of<Count>(std::array{0, 10, 50'010, 100'010, 100'020}));
  const auto pointers =
      packed_array(file_bytes(path, {0, 40}, path), 0, 5, NumberType::integer(8, std::endian::little));
  const auto columns = std::make_shared<Watched>(100'020);
  const auto values = std::make_shared<Watched>(100'020);
  const auto source = compressed_matrix("a", {4, 60'000}, {Major::rows, pointers, columns, values});
  RowBlocks(*source->by_rows(), {1, 3}).read_ahead();
  CHECK(columns->reads == std::vector<Range>{{10, 10 + cached_entries}, {10 + cached_entries, 100'010}});
  CHECK(values->reads == columns->reads);
}

TEST_CASE("threads read a dense array whose chunks overhang it", "[serial][threads]") {
  const ThreadPool pool(5);
  const Folder folder;
  const Shape shape{701, 303};
  GlobalCsr<double> a{shape.cols};
  for (Index k = 0; k < shape.rows * shape.cols; ++k) {
    a.columns.push_back(k % shape.cols);
    a.values.push_back(static_cast<double>(k + 1));
    if ((k + 1) % shape.cols == 0) a.starts.push_back(k + 1);
  }
  for (const std::vector<hsize_t>& chunk : {std::vector<hsize_t>{}, {100, 40}, {64, 303}, {701, 1}}) {
    const std::string path = write_hdf5(folder / "a.h5", [&](const Hdf5Maker& file) {
      file.dataset("/a", a.values, {H5T_IEEE_F32LE, chunk}, {701, 303});
    });
    CHECK((load(path) == a));
  }
}

TEST_CASE("of several faults in a file, threads name the first", "[serial][threads]") {
  const ThreadPool pool(GENERATE(1, 5));
  const Folder folder;
  GlobalCsr<double> a = several_blocks();
  a.values[a.starts[14'002]] = NAN;
  a.columns[a.starts[26'002]] = a.cols;
  CHECK_THAT(why_not(folder.write("a.csr", binary_csr<double>(a))), has("the value in row 14002,"));
  CHECK_THAT(why_not(folder.write("a.mtx", as_text(a))), has(fmt::format("line {}:", a.starts[14'002] + 3)));

  write_anndata(folder / "a.h5", several_blocks(), {5000});
  std::string damaged = folder.read("a.h5");
  damaged.replace(damaged.size() / 2, 20, 20, 'x');
  CHECK_THAT(why_not(folder.write("a.h5", damaged)), has("cannot be read"));
}

TEST_CASE("threads write the same bytes as one does", "[serial][threads]") {
  const Folder folder;
  const GlobalCsr<double>& a = several_blocks();
  const std::string name = GENERATE("a.mtx", "a.petsc");
  const auto written_by = [&](int threads) {
    const ThreadPool pool(threads);
    MatrixOutput<double> output(Comm::self(), folder / name, a.cols, a.starts, {}, &a);
    output.append(a);
    output.finish();
    return folder.read(name);
  };
  CHECK((written_by(1) == written_by(5)));
  CHECK((load(folder / name) == a));
}

}  // namespace dspmv::test
