// Rows in another order than the file's.

#include <numeric>

#include "dist/vector/basis.hpp"
#include "partition/graph/graph.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

std::vector<Index> file_indices(const Layout& layout) {
  std::vector<Index> indices(layout.local_size());
  for (Index i = 0; i < layout.local_size(); ++i) indices[i] = layout.file_index(i);
  return indices;
}

std::string shuffled_grid(const Folder& folder, const std::string& size) {
  Random random(1);
  return folder.write("grid.mtx", as_text(shuffled(load("gen:poisson5:" + size), random)));
}

std::vector<double> dense_values(const std::string& path) {
  std::vector<double> values;
  for (const std::vector<double>& row : dense(load(path))) values.insert(values.end(), row.begin(), row.end());
  return values;
}

}  // namespace

TEST_CASE("any square matrix can be reordered, and brought back", "[host]") {
  Random random(GENERATE(range(0, 60)));
  GlobalCsr<C128> a = arbitrary_matrix<C128>(random, 300);
  while (a.rows() != a.cols) a = arbitrary_matrix<C128>(random, 300);
  const DistributedRows<C128> stored = spread(a);
  const Layout layout = cut_graph(world(), stored);
  CHECK(file_indices(cut_graph(world(), stored)) == file_indices(layout));

  std::vector<Index> in_order(a.rows());
  std::iota(in_order.begin(), in_order.end(), 0);
  const Partition even = Partition::even(a.rows(), world().size());
  const std::vector<Index> stretch = part_of(in_order, even.range(world().rank()));
  CHECK(layout.from_file_order(stretch) == file_indices(layout));
  CHECK(layout.to_file_order(file_indices(layout), even) == stretch);
  CHECK(gathered(DistributedRows<C128>{layout.partition(), layout.to_file_order(with_rows_in(layout, stored).local)}) ==
        a);

  const std::vector<Index> old_numbers = world().concatenate(file_indices(layout));
  std::vector<Entry<C128>> entries = entries_of(gathered(with_rows_and_columns_in(layout, stored)));
  for (Entry<C128>& entry : entries) entry = {old_numbers[entry.row], old_numbers[entry.col], entry.value};
  CHECK(assemble<C128>(entries, {0, a.rows()}, a.cols, Repeats::sum) == a);
}

TEST_CASE("a random vector does not depend on the order of the rows", "[distributed]") {
  Random random(1);
  const DistributedRows<double> a = spread(shuffled(load("gen:poisson5:12x11"), random));
  const auto drawn = [](const Layout& layout) {
    Basis<double> basis(context(), layout, 1);
    basis.randomize(0, Random(7));
    return layout.gather(basis.local_column(0));
  };
  CHECK(drawn(cut_graph(world(), a)) == drawn({world(), a.partition}));
}

TEST_CASE("the graph of a shuffled grid is cut as the grid would be", "[several-ranks]") {
  const Folder folder;
  const Command command{"spmv", shuffled_grid(folder, "60x60"), "--x", "index", "--repeat", "1"};
  const Outcome plain = run(folder, with(command, {"-o", folder / "plain.mtx"}));
  const Outcome cut = run(folder, with(command, {"--partition", "graph", "-o", folder / "cut.mtx"}));
  CHECK(cut.report["verification"]["status"] == "passed");
  CHECK(plain.report["partition"]["halo_values"] > 3000);
  CHECK(cut.report["partition"]["halo_values"] <= 130 * (world().size() - 1));
  CHECK(cut.report["partition"]["imbalance"] <= 1.05);
  CHECK(folder.read("cut.mtx") == folder.read("plain.mtx"));
}

TEST_CASE("every job gives its result in the order of the file", "[several-ranks]") {
  const Folder folder;
  const std::string a = shuffled_grid(folder, "7x5");
  Command command = GENERATE(Command{"spmv", "--transpose", "--beta", "2", "--y", "index", "--repeat", "1"},
                             Command{"spgemm"}, Command{"eigs", "-k", "3"}, Command{"svds", "-k", "1", "--center"},
                             Command{"lsqr", "index", "--scale-columns", "--iterations", "5"});
  command.insert(command.begin() + 1, a);
  CAPTURE(command);
  CHECK(run(folder, with(command, {"-o", folder / "plain.mtx"})).exit == 0);
  const Outcome cut = run(folder, with(command, {"--partition", "graph", "-o", folder / "cut.mtx"}));
  CHECK(cut.report["verification"]["status"] == "passed");
  check_close(dense_values(folder / "cut.mtx"), dense_values(folder / "plain.mtx"), 1e-6);
}

TEST_CASE("a graph cuts what a sparse product fetches, and changes no bit of it", "[several-ranks]") {
  const Folder folder;
  const Command command{"spgemm", shuffled_grid(folder, "40x40"), "gen:uniform:1600x900,per_row=3"};
  const Outcome plain = run(folder, with(command, {"-o", folder / "plain.csr"}));
  const Outcome cut =
      run(folder, with(command, {"--partition", "graph", "--memory", "200K", "-o", folder / "cut.csr"}));
  CHECK(cut.exit == 0);
  CHECK(3 * cut.report["partition"]["halo_values"].get<Count>() <
        2 * plain.report["partition"]["halo_values"].get<Count>());
  CHECK((folder.read("cut.csr") == folder.read("plain.csr")));
  CHECK(run(folder, with(command, {"--partition", "graph", "--count-only"})).report["verification"]["status"] ==
        "passed");
}

TEST_CASE("a graph is refused where it cannot help", "[host]") {
  const Folder folder;
  for (const Command& command : {Command{"spmv", "gen:uniform:9x7"}, {"spgemm", "gen:uniform:9x7", "--transpose"}}) {
    check_refused(run(folder, with(command, {"--partition", "graph"})), "needs a square matrix");
  }
  check_refused(run(folder, {"info", "gen:poisson5:3x3", "--partition", "graph"}), "no effect");
  check_refused(run(folder, {"info", "gen:poisson5:3x3", "--partition", "graph", "--gpus", "2"}), "cannot plan");
}

}  // namespace dspmv::test
