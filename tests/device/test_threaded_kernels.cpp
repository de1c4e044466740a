// The CPU back end on several threads, with enough work for many tasks.

#include "core/threads.hpp"
#include "device/baselines/baselines.hpp"
#include "tests/support/local_products.hpp"

namespace dspmv::test {
namespace {

std::vector<double> fractions(Count size, Random& random) {
  std::vector<double> elements(size);
  for (double& element : elements) element = random.signed_uniform();
  return elements;
}

/// `compute` must give the same bits on one thread and on several.
void check_any_threads(const std::function<std::vector<double>()>& compute) {
  const auto on_threads = [&](int threads) {
    const ThreadPool pool(threads);
    return compute();
  };
  CHECK((on_threads(1) == on_threads(5)));
}

}  // namespace

TEST_CASE("a product that is cut into tasks is right in every format", "[serial][threads]") {
  const ThreadPool pool(5);
  // The last has long rows and renumbered columns.
  const std::string name = GENERATE("gen:poisson5:301x299", "gen:uniform:50001x70000", "gen:rmat:17,edges=4");
  GlobalCsr<double> a = load(name);
  for (Count k = 0; k < a.entries(); ++k) a.values[k] = static_cast<double>(k % 11);
  check_products<double>(a, {Format::csr, Format::sell});
  if (!name.starts_with("gen:rmat")) check_products<double>(a, {Format::ell});
}

TEST_CASE("the number of threads changes no bit of a product", "[serial][threads]") {
  const GlobalCsr<double> a = load("gen:rmat:15");
  const int width = GENERATE(1, block_width);
  Random random(1);
  const std::vector<double> x = fractions(a.cols * width, random);
  const std::vector<double> y = fractions(a.rows() * width, random);
  for (const Format format : {Format::csr, Format::sell}) {
    check_any_threads(
        [&] { return multiply(*make_local_matrix(device(), upload<double>(a), format), x, y, {2, 3, 5}, width); });
  }
}

TEST_CASE("the number of threads changes no bit of a sum", "[serial][threads]") {
  constexpr Count rows = 5 * task_elements;
  Random random(2);
  std::vector<double> v = fractions(3 * rows, random);
  std::vector<double> w = fractions(rows, random);
  // Terms that cancel from afar, so that a change of grouping shows even in a long double.
  w.front() = 1e15;
  w.back() = -1e15;
  for (Count column = 0; column < 3; ++column) v[column * rows] = v[((column + 1) * rows) - 1] = 1;
  DenseKernels<double>& kernels = device().kernels<double>().dense();
  check_any_threads([&] {
    const Columns<const double> basis{v.data(), rows, rows, 3};
    const View<const double> x{w.data(), rows};
    std::vector<double> sums(Projection<double>{nullptr, 3, 1}.size() + 1);
    kernels.project(basis, x, x, {sums.data(), 3, 1});
    kernels.dot(basis[0], x, &sums.back());
    return sums;
  });
}

TEST_CASE("Eigen's product is right when it is cut into tasks", "[serial][threads]") {
  const ThreadPool pool(5);
  const GlobalCsr<double> a = load("gen:poisson5:301x299");
  const int width = GENERATE(1, 3);
  Random random(3);
  const std::vector<double> x = whole_vector<double>(a.cols * width, random);
  const auto matrix =
      baselines::converter_for<double>(context(), baselines::Spmv::eigen)(upload<double>(a), Orientation::plain);
  CHECK((multiply(*matrix, x, std::vector<double>(x.size(), NAN), {}, width) == product(a, x, 1, 0, {}, width)));
}

}  // namespace dspmv::test
