// Through the public headers and the shared library. The rest of dspmv only makes matrices and device arrays here.

#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include <Eigen/Dense>

#include "tests/library/user_side.hpp"
#include "tests/support/catch.hpp"

namespace dspmv::test {
namespace {

template <typename T>
std::span<T> span_of(View<T> view) {
  return {view.data, static_cast<std::size_t>(view.size)};
}

GlobalCsr<double> scaled(GlobalCsr<double> a, double factor) {
  for (double& value : a.values) value *= factor;
  return a;
}

Eigen::MatrixXd dense_of(const GlobalCsr<double>& a) {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(a.rows(), a.cols);
  for (const Entry<double>& entry : entries_of(a)) matrix(entry.row, entry.col) = entry.value;
  return matrix;
}

template <Scalar T>
Eigen::VectorXd whole_of(const std::vector<T>& mine) {
  const std::vector<T> all = world().concatenate(mine);
  return Eigen::VectorX<T>::Map(all.data(), std::ssize(all)).template cast<double>();
}

}  // namespace

TEMPLATE_TEST_CASE("A user's rows multiply vectors wherever those lie", "[library]", float, double) {
  using T = TestType;
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(1);
  for (const Shape shape : {Shape{300, 300}, Shape{5000, 70}, Shape{2, 900}, Shape{0, 3}}) {
    const GlobalCsr<double> whole = whole_matrix(shape, random, [&](Index) { return random.below(20); });
    const Arrays<T, int> mine(whole);
    const Buffer<int> starts(users_device(), mine.starts);
    const Buffer<int> columns(users_device(), mine.columns);
    const Buffer<T> values(users_device(), mine.values);
    const SparseMatrix<T> a(session, shape.cols, span_of(starts.view()), span_of(columns.view()),
                            span_of(values.view()));
    CHECK((Shape{a.rows(), a.cols()} == shape));
    CHECK(a.entries() == whole.entries());
    CHECK((whole_of(a) == whole));

    for (const int width : {1, 3, 4}) {
      for (const bool transpose : {false, true}) {
        CAPTURE(shape.rows, width, transpose);
        const GlobalCsr<double> used = transpose ? transposed(whole) : whole;
        Range in{a.first_col() * width, (a.first_col() + a.local_cols()) * width};
        Range out{a.first_row() * width, (a.first_row() + a.local_rows()) * width};
        if (transpose) std::swap(in, out);
        const std::vector<T> x = whole_vector<T>(used.cols * width, random);
        const std::vector<T> y = whole_vector<T>(used.rows() * width, random);

        std::vector<T> on_host(out.size(), NAN);
        a.multiply(part_of(x, in), on_host, {.transpose = transpose, .vectors = width});
        CHECK(on_host == part_of(product(used, x, 1, 0, {}, width), out));

        for (const Count offset : {0, 1}) {
          Buffer<T> both(users_device(), offset + (ceil_div(in.size(), 64) * 64) + out.size());
          const View<T> its_x = both.view().slice({offset, offset + in.size()});
          const View<T> its_y = both.view().slice({both.size() - out.size(), both.size()});
          users_device().transfer(its_x.data, x.data() + in.begin, its_x.bytes());
          users_device().transfer(its_y.data, y.data() + out.begin, its_y.bytes());
          a.multiply(span_of(its_x), span_of(its_y), {2, -3, transpose, width});
          CHECK(download(users_device(), its_y) == part_of(product(used, x, 2, -3, y, width), out));
        }
      }
    }
  }
}

TEST_CASE("A call waits for the work that the user has queued", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const auto a = matrix_from<double>(session, load("gen:poisson5:20x20"));
  Buffer<double> x(users_device(), std::vector<double>(a.local_cols(), 1));
  Buffer<double> y(users_device(), a.local_rows());
  a.multiply(span_of(x.view()), span_of(y.view()));
  Buffer<double> ballast(users_device(), Count{1} << 22U);
  for (int i = 0; i < 200; ++i) users_device().clear(ballast.data(), ballast.bytes());
  users_device().clear(x.data(), x.bytes());
  a.multiply(span_of(x.view()), span_of(y.view()));
  CHECK(download(users_device(), y.view()) == std::vector<double>(a.local_rows()));
}

TEST_CASE("Columns may come in any order, and repeats add up", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const std::vector<std::size_t> starts{0, 4};
  const std::array<unsigned, 4> columns{3'000'000, 1, 3'000'000, 2};
  const SparseMatrix<double> a(session, 3'000'001, starts, columns, std::vector<double>{1, 2, 4, 0});
  CHECK(a.local_csr().columns == std::vector<Index>{1, 2, 3'000'000});
  CHECK(a.local_csr().values == std::vector<double>{2, 0, 5});

  Random random(1);
  const GlobalCsr<double> whole = arbitrary_matrix(random, 400);
  GlobalCsr<double> halves{whole.cols};
  for (Index row = 0; row < whole.rows(); ++row) {
    GlobalCsr<double> one{whole.cols};
    for (int copy = 0; copy < 2; ++copy) append_rows(one, whole, {row, row + 1});
    for (const Entry<double>& entry : shuffled(entries_of(one), random)) {
      halves.columns.push_back(entry.col);
      halves.values.push_back(entry.value / 2);
    }
    halves.starts.push_back(std::ssize(halves.columns));
  }
  CHECK((whole_of(matrix_from<float>(session, halves)) == whole));
}

TEMPLATE_TEST_CASE("Sparse products keep the user's spread of rows and columns", "[library]", float, double) {
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(2);
  const GlobalCsr<double> fine = whole_matrix({200, 200}, random, [](Index) { return 5; });
  const GlobalCsr<double> prolong = whole_matrix({200, 40}, random, [](Index) { return 2; });
  const auto a = matrix_from<TestType>(session, fine);
  const auto p = matrix_from<TestType>(session, prolong, share_of(40).size());
  CHECK((whole_of(a.times(a)) == product(fine, fine)));
  CHECK(a.times(a).local_rows() == a.local_rows());

  const auto coarse = p.transposed().times(a).times(p, {.deterministic = true});
  const GlobalCsr<double> expected = product(product(transposed(prolong), fine), prolong);
  CHECK((whole_of(coarse) == expected));
  const std::vector<TestType> x = whole_vector<TestType>(40, random);
  std::vector<TestType> y(share_of(40).size());
  coarse.multiply(part_of(x, share_of(40)), y);
  CHECK(y == part_of(product(expected, x), share_of(40)));
  coarse.diagonal(y);
  const Eigen::VectorXd diagonal = dense_of(expected).diagonal();
  CHECK(std::ranges::equal(y, diagonal.segment(coarse.first_row(), coarse.local_rows())));

  CHECK((whole_of(a.times(a, {.memory = 20'000})) == product(fine, fine)));
  const ProductPlan plan(a, p);
  for (const double factor : {1.0, -2.0}) {
    const auto other = matrix_from<TestType>(session, scaled(prolong, factor), share_of(40).size());
    CHECK((whole_of(plan.multiply(a, other)) == scaled(product(fine, prolong), factor)));
  }
}

TEST_CASE("Ranks may free sessions and matrices in any order, and close a session first", "[library]") {
  const GlobalCsr<double> grid = load("gen:poisson5:9x9");
  std::optional<Session> first(std::in_place, MPI_COMM_WORLD, under_test());
  std::optional<Session> second(std::in_place, MPI_COMM_WORLD, under_test());
  std::optional a = matrix_from<double>(*first, grid);
  std::optional b = matrix_from<double>(*second, grid);
  // Only rank 0 lets go, so nothing here may wait for another rank, nor may a new session close what others still use.
  if (world().is_root()) std::tie(first, a) = std::tuple(std::nullopt, std::nullopt);
  CHECK((whole_of(b->transposed()) == grid));
  CHECK((whole_of(matrix_from<double>(Session(MPI_COMM_WORLD, under_test()), grid).transposed()) == grid));

  second->close();
  CHECK_THAT(refusal([&] { static_cast<void>(b->transposed()); }), has("closed"));
  CHECK((whole_of(*b) == grid));
  world().is_root() ? second.reset() : b.reset();
}

TEST_CASE("Sessions that nobody closes do not use up MPI's communicators", "[library]") {
  const auto next_handle = [] {
    const Session session(MPI_COMM_WORLD, {.backend = Backend::cpu});
    MPI_Comm probe = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &probe);
    const MPI_Fint number = MPI_Comm_c2f(probe);  // the place in MPI's table, which it reuses
    MPI_Comm_free(&probe);
    return number;
  };
  std::set<MPI_Fint> handles;
  for (int i = 0; i < 50; ++i) handles.insert(next_handle());
  CHECK(handles.size() < 10);
}

TEST_CASE("Sessions on parts of a communicator leave each other and the user's messages alone", "[library]") {
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world().rank() % 2, 0, &handle);
  const Comm half(handle);
  int letter = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&letter, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, handle, &request);

  const GlobalCsr<double> whole = load("gen:poisson5:9x9");
  const Arrays<double> mine(scaled(whole, 1 + (world().rank() % 2)), half);
  const SparseMatrix<double> a(Session(handle, under_test()), 81, mine.starts, mine.columns, mine.values);
  const double largest = 4 + (4 * std::cos(std::numbers::pi / 10));
  CHECK(std::abs(eigs(a, {.k = 1}).values[0] - (largest * (1 + world().rank() % 2))) < 1e-9);

  const int sent = 7;
  MPI_Send(&sent, 1, MPI_INT, half.rank(), 0, handle);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(letter == sent);
  MPI_Comm_free(&handle);
}

TEMPLATE_TEST_CASE("eigs finds every copy, of a matrix or an operator at any scale", "[library]", float, double) {
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<double> grid = load("gen:poisson5:14x14");
  const Eigen::MatrixXd dense = dense_of(grid);
  const Eigen::VectorXd expected = dense.selfadjointView<Eigen::Lower>().eigenvalues();
  const double scale = GENERATE(1.0, std::ldexp(1.0, -std::numeric_limits<TestType>::max_exponent * 5 / 8));
  for (const auto& a : guises_of(session, matrix_from<TestType>(session, scaled(grid, scale)), true)) {
    const Eigenpairs<TestType> pairs = eigs(a, {.k = 6, .which = Which::smallest});
    CHECK((pairs.converged && !pairs.splits_tie && pairs.values.size() == 6));
    for (int i = 0; i < 6; ++i) {
      const Eigen::VectorXd v = whole_of(pairs.vectors.at(i));
      CHECK(std::abs(pairs.values[i] / scale - expected[i]) < accuracy<TestType>);
      CHECK(std::abs(v.norm() - 1) < accuracy<TestType>);
      CHECK((dense * v - expected[i] * v).norm() < accuracy<TestType>);
      CHECK(pairs.residuals[i] / scale < accuracy<TestType>);
    }
  }
}

TEMPLATE_TEST_CASE("svds and lsqr agree with dense methods", "[library]", float, double) {
  using T = TestType;
  const Session session(MPI_COMM_WORLD, under_test());
  Random random(3);
  const Shape shape = GENERATE(Shape{90, 30}, Shape{30, 90});
  const GlobalCsr<double> whole = scaled(whole_matrix(shape, random, [](Index) { return 12; }), 1024);
  const Eigen::MatrixXd dense = dense_of(whole);
  const Eigen::MatrixXd gram = dense.transpose() * dense;
  const Eigen::VectorXd sigma = gram.selfadjointView<Eigen::Lower>().eigenvalues().reverse().head(4).cwiseSqrt();
  const std::vector<T> b = part_of(whole_vector<T>(shape.rows, random), share_of(shape.rows));
  const double damp = 4000;
  const Eigen::MatrixXd normal = gram + damp * damp * Eigen::MatrixXd::Identity(shape.cols, shape.cols);
  const Eigen::VectorXd solution = normal.llt().solve(dense.transpose() * whole_of(b));

  for (const auto& a : guises_of(session, matrix_from<T>(session, whole), false)) {
    const SingularTriplets<T> triplets = svds(a, {.k = 4});
    CHECK(triplets.converged);
    for (int i = 0; i < 4; ++i) {
      CHECK(std::abs(triplets.values.at(i) - sigma[i]) < accuracy<T> * sigma[0]);
      CHECK(std::abs(whole_of(triplets.u[i]).dot(dense * whole_of(triplets.v[i])) - sigma[i]) < accuracy<T> * sigma[0]);
    }

    Buffer<T> x(users_device(), std::vector<T>(a.local_cols(), static_cast<T>(1e-3)));
    const LeastSquares fit = lsqr(a, b, span_of(x.view()), {.damp = damp});
    CHECK(fit.converged);
    CHECK((whole_of(download(users_device(), x.view())) - solution).norm() < accuracy<T> * solution.norm());
    CHECK(std::abs(fit.residual_norm / (whole_of(b) - dense * solution).norm() - 1) < 10 * accuracy<T>);
  }
}

TEST_CASE("A solver that has not converged says so", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const auto a = matrix_from<double>(session, load("gen:poisson5:30x30"));
  const auto stopped_by = [](const auto& result, Obstacle why) { return !result.converged && result.obstacle == why; };
  CHECK(stopped_by(eigs(a, {.k = 2, .max_iterations = 5}), Obstacle::iterations));
  CHECK(stopped_by(svds(a, {.k = 2, .max_iterations = 5}), Obstacle::iterations));
  CHECK(stopped_by(eigs(a, {.k = 1, .tolerance = 1e-18}), Obstacle::rounding));
  CHECK(eigs(a, {.k = 2}).splits_tie);
  std::vector<double> x(a.local_cols());
  const std::vector<double> b(a.local_rows(), 1);
  const LeastSquares fit = lsqr(a, b, x, {.max_iterations = 5});
  CHECK((stopped_by(fit, Obstacle::iterations) && fit.iterations == 5));
  CHECK(stopped_by(lsqr(a, b, x, {.condition_limit = 10}), Obstacle::condition));
}

TEST_CASE("One lopsided entry is refused in a matrix, and within the tolerance in an operator", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  GlobalCsr<double> grid = load("gen:poisson5:30x30");
  grid.values[1] += 1e-4;
  const auto a = matrix_from<double>(session, grid);
  const EigsOptions rough{.k = 1, .tolerance = 1e-3};
  CHECK_THAT(refusal([&] { static_cast<void>(eigs(a, rough)); }), has("entries (1, 0) and (0, 1)"));
  CHECK(eigs(guises_of(session, a, true)[1], rough).converged);
}

TEST_CASE("One rank's bad rows are refused on all", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const bool is_last = world().rank() + 1 == world().size();
  const auto why_not = [&](const std::vector<int>& starts, const std::vector<int>& columns,
                           const std::vector<float>& values) {
    return refusal([&] {
      const SparseMatrix<float> a(session, 5, is_last ? starts : std::vector{0}, is_last ? columns : std::vector<int>{},
                                  is_last ? values : std::vector<float>{});
    });
  };
  CHECK(why_not({0, 2}, {0, 4}, {1, 1}).empty());
  CHECK_THAT(why_not({}, {}, {}), has(fmt::format("rank {}: starts is empty", world().size() - 1)));
  CHECK_THAT(why_not({1, 3}, {1, 5}, {1, 1}), has("starts begins at 1"));
  CHECK_THAT(why_not({0, 3, 2}, {0, 4}, {1, 1}), has("starts[2] is 2, less"));
  CHECK_THAT(why_not({0, 3}, {0, 4}, {1, 1}), has("ends at 3, but there are 2 columns"));
  CHECK_THAT(why_not({0, 2}, {0, 4}, {1}), has("and 1 values"));
  CHECK_THAT(why_not({0, 2}, {0, 5}, {1, 1}), has("columns[1] is 5"));
  CHECK_THAT(why_not({0, 2}, {-1, 4}, {1, 1}), has("columns[0] is -1"));
  CHECK_THAT(why_not({0, 2}, {0, 4}, {1, NAN}), has("values[1] is nan"));
  CHECK_THAT(why_not({0, 2}, {4, 4}, {3e38F, 3e38F}), has("too large for f32"));
  CHECK_THAT(refusal([&] { matrix_from<float>(session, GlobalCsr<double>{5}, 7); }), has("local_cols add up to"));
  CHECK_THAT(refusal([&] { const Session none(MPI_COMM_WORLD, {.backend = Backend::cpu, .gpu = 0}); }),
             has("GPU was named"));
  if (!session.gpu()) return;
  CHECK(Session(MPI_COMM_WORLD, {.transport = Link::mpi, .gpu = session.gpu()}).gpu() == session.gpu());
  CHECK_THAT(refusal([&] { const Session none(MPI_COMM_WORLD, {.gpu = is_last ? 99 : 0}); }), has("no GPU 99"));
}

TEST_CASE("Bad arguments are refused on all ranks, which can then go on", "[library]") {
  const Session session(MPI_COMM_WORLD, under_test());
  const GlobalCsr<double> grid = load("gen:poisson5:6x6");
  const auto a = matrix_from<double>(session, grid);
  const auto wide = matrix_from<double>(session, load("gen:uniform:10x20,per_row=3"));
  const auto lopsided = matrix_from<double>(session, load("gen:poisson5:6x6,random"));
  std::vector<double> x(a.local_cols(), 1);
  std::vector<double> y(a.local_rows());
  std::vector<double> longer(a.local_cols() + (world().is_root() ? 1 : 0));
  const auto check = [](const std::string& cause, const auto& call) {
    CHECK_THAT(refusal([&] { static_cast<void>(call()); }), has(cause));
  };
  check("rank 0: x has", [&] { a.multiply(longer, y); });
  check("rank 0: y has", [&] { a.multiply(x, longer); });
  check("overlap", [&] { a.multiply(x, x); });
  check("1 to 1024 vectors", [&] { a.multiply(x, y, {.vectors = 0}); });
  check("inf does not", [&] { a.multiply(x, y, {.alpha = INFINITY}); });
  check("36 columns do not match 10 rows", [&] { return a.times(wide); });
  check("memory must be positive", [&] { return a.times(a, {.memory = world().rank()}); });
  check("--memory", [&] { return a.times(a, {.memory = 1}); });
  check("different sessions",
        [&] { return a.times(matrix_from<double>(Session(MPI_COMM_WORLD, under_test()), grid)); });
  check("square", [&] { return eigs(wide); });
  check("not symmetric", [&] { return eigs(lopsided); });
  check("allows 1 to 36", [&] { return eigs(a, {.k = 37}); });
  check("allows 1 to 10", [&] { return svds(wide, {.k = 0}); });
  check("between 0 and 1", [&] { return eigs(a, {.tolerance = NAN}); });
  check("at least 1", [&] { return svds(a, {.max_iterations = 0}); });
  check("scale it",
        [&] { return eigs(guises_of(session, matrix_from<double>(session, scaled(grid, 1e-305)), true)[1]); });
  check("the diagonal has", [&] { a.diagonal(longer); });
  check("right factor differs", [&] { return ProductPlan(a, a).multiply(a, a.times(a)); });
  check("damp", [&] { return lsqr(a, x, y, {.damp = -1}); });
  check("rank 0: b has", [&] { return lsqr(a, longer, y); });
  check("x[0] is nan", [&] {
    std::vector<double> start(x.size(), NAN);
    return lsqr(a, x, start);
  });
  if (world().size() > 1) {
    check("ranks 0 and 1 were given different options", [&] { return eigs(a, {.k = 1 + world().rank()}); });
    check("different options", [&] { a.multiply(x, y, {.transpose = world().is_root()}); });
    check("different options", [&] { return eigs(a, world().is_root() ? EigsOptions{.basis = -1} : EigsOptions{}); });
    check("numbers of columns", [&] { return matrix_from<double>(session, GlobalCsr<double>{world().rank()}); });
    check("as many columns as rows",
          [&] { return eigs(matrix_from<double>(session, grid, world().is_root() ? 36 : 0)); });
  }

  const auto forth = [&](std::span<const double> in, std::span<double> out) { lopsided.multiply(in, out); };
  const LinearOperator<double> mistaken(session, a.local_rows(), a.local_cols(), forth, forth);
  check("not the transpose", [&] { return svds(mistaken); });
  check("not the transpose", [&] { return lsqr(mistaken, x, y); });
  check("not symmetric", [&] { return lsqr(LinearOperator<double>(session, a.local_rows(), forth), x, y); });
  check("empty function", [&] { return LinearOperator<double>(session, 1, nullptr); });
  check("cannot own -1", [&] { return LinearOperator<double>(session, -1, forth); });
  if (!session.gpu()) check("on GPUs", [&] { return LinearOperator<double>(session, 1, forth, Memory::gpu); });

  int calls = 0;
  const auto failing_late = [&](const auto& fail) {
    calls = 0;
    return eigs(LinearOperator<double>(session, a.local_rows(), [&](std::span<const double> in, std::span<double> out) {
      a.multiply(in, out);
      if (++calls == 10 && world().is_root()) fail(out);
    }));
  };
  check("holds a NaN", [&] { return failing_late([](std::span<double> out) { out[0] = NAN; }); });
  CHECK_THAT(
      refusal([&] { failing_late([](std::span<double>) { throw std::runtime_error("my own"); }); }, Status::failed),
      has("my own"));

  a.multiply(x, y);
  CHECK(y == part_of(product(grid, std::vector<double>(36, 1)), share_of(36)));
}

}  // namespace dspmv::test
