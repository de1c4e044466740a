// The check must fail when it should.

#include <cmath>
#include <sstream>

#include "io/sources/open.hpp"
#include "jobs/cli/command_line.hpp"
#include "jobs/runtime/run.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"
#include "verify/coverage.hpp"
#include "verify/norm_check.hpp"
#include "verify/product_check.hpp"

namespace dspmv::test {
namespace {

template <Scalar T>
Verdict judge(const ProductCheck<T>& check, const std::vector<T>& y, const RowSelection* sample = nullptr) {
  Extended squares = 0;
  for (const T value : y) squares += Extended{value} * value;
  std::vector<T> selected = sample == nullptr ? y : std::vector<T>{};
  for (Count place = 0; sample != nullptr && place < sample->size(); ++place) {
    selected.push_back(y[sample->row_at(place)]);
  }
  return check.judge(selected, squares, static_cast<double>(std::sqrt(squares)));
}

/// A real transport, except that the last rank's first incoming value keeps what was there before.
class StaleTransport final : public Transport {
 public:
  explicit StaleTransport(Context& context) : device_(*context.device), real_(std::move(context.transport)) {}

  [[nodiscard]] std::string_view name() const override { return real_->name(); }
  [[nodiscard]] bool can_be_recorded() const override { return false; }
  [[nodiscard]] double seconds_waited() const override { return real_->seconds_waited(); }
  void drain() override { real_->drain(); }
  void start_gathering(const ExchangeBuffer& slots) override { real_->start_gathering(slots); }
  void sum(View<double> values) override { real_->sum(values); }

  void start(const ExchangeBuffer& outgoing, const ExchangeBuffer& incoming) override {
    first_incoming_ = incoming.bytes.data;
    real_->start(outgoing, incoming);
  }

  void finish() override {
    real_->finish();
    const double from_an_earlier_product = 1;
    if (world().rank() == world().size() - 1) {
      device_.transfer(first_incoming_, &from_an_earlier_product, sizeof(double));
    }
  }

 private:
  Device& device_;
  std::unique_ptr<Transport> real_;
  std::byte* first_incoming_ = nullptr;
};

}  // namespace

TEMPLATE_TEST_CASE("the check fails on one wrong entry and on a NaN", "[host]", float, double) {
  const std::string name = "gen:rmat:8,edges=4";
  const GlobalCsr<double> a = load(name);
  const std::vector<TestType> x(a.cols, 0.75);
  const std::vector<TestType> old_y(a.rows(), 2);
  const auto source = open_matrix(Comm::self(), name, 1);
  const ProductCheck<TestType> check({*source, x, old_y, -3, -0.5}, select_rows(a.rows(), Coverage::full, 1));
  const std::vector<TestType> right = product(a, x, -3, -0.5, old_y);
  CHECK(judge(check, right).passed());
  CHECK(check.judge(right, 4, 2).passed());
  CHECK_FALSE(check.judge(right, 4, 1).passed());

  for (Index row = 0; row < a.rows(); ++row) {
    // Just outside the bound of this row, however long the others are.
    const auto length = static_cast<TestType>(a.starts[row + 1] - a.starts[row]);
    const TestType slightly_off = right[row] * (1 + (length + 4) * std::numeric_limits<TestType>::epsilon());
    for (const TestType wrong : {slightly_off, TestType{NAN}, TestType{INFINITY}}) {
      std::vector<TestType> y = right;
      y[row] = wrong;
      const Verdict verdict = judge(check, y);
      CHECK(verdict.error() > 1);
      CHECK_THAT(verdict.worst(), has(fmt::format("y[{}] is", row)));
    }
  }
}

TEST_CASE("the check allows for underflow, and no more", "[host]") {
  const Folder folder;
  const std::string path = folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 3e-306\n");
  const std::vector x{1e-30};
  const ProductCheck<double> check({*open_matrix(Comm::self(), path, 1), x}, select_rows(1, Coverage::full, 1));
  CHECK(judge(check, {0.0}).passed());
  CHECK_FALSE(judge(check, {3e-306}).passed());
}

TEST_CASE("a sample checks the rows that it names", "[host]") {
  const std::string name = "gen:poisson5:400x300";
  const GlobalCsr<double> a = load(name);
  Random random(1);
  const std::vector<double> x = whole_vector<double>(a.cols, random);
  const RowSelection sample = select_rows(a.rows(), Coverage::sample, 5);
  const ProductCheck<double> check({*open_matrix(Comm::self(), name, 1), x}, sample);
  CHECK(sample.size() == 65'536);
  CHECK(judge(check, product(a, x), &sample).passed());
  for (const Index row : {Index{0}, sample.row_at(30'000), a.rows() - 1}) {
    std::vector<double> y = product(a, x);
    y[row] += 1e-9;
    CHECK_FALSE(judge(check, y, &sample).passed());
  }
  std::vector<double> y = product(a, x);
  y[sample.ranges().back().begin - 1] = NAN;
  CHECK_THROWS_WITH(judge(check, y, &sample), has("outside the sample"));
}

TEST_CASE("the check fails on any one wrong norm", "[host]") {
  const Folder folder;
  const auto source = open_matrix(
      Comm::self(),
      folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 5\n1 2 4\n1 1 -8\n"), 1);
  const MatrixNorms right{.one = 4, .inf = 7, .frobenius = 5, .max = 4};
  const Count room = GENERATE(1, 1000);  // a pass for each column, or one for both
  CHECK(check_norms<double>(*source, right, room).passed());
  for (const auto norm : {&MatrixNorms::one, &MatrixNorms::inf, &MatrixNorms::frobenius, &MatrixNorms::max}) {
    MatrixNorms wrong = right;
    wrong.*norm *= 1 + 1e-14;
    CHECK_FALSE(check_norms<double>(*source, wrong, room).passed());
  }
}

TEST_CASE("one stale halo value fails the job, which then writes nothing", "[several-ranks]") {
  const Folder folder;
  const std::string transpose = GENERATE("--transpose=false", "--transpose");
  const std::string memory = GENERATE("100000", "1G");
  const auto parsed =
      parse_command({"dspmv", "gen:poisson5:30x40", transpose, "--verify-memory", memory, "-o", folder / "y.mtx"});
  const Job& spmv = *std::get<Request>(parsed).job;
  Context faulty =
      open_context(world(), {context().backend, context().transport->name() == "nccl" ? Link::nccl : Link::mpi});
  faulty.transport = std::make_unique<StaleTransport>(faulty);
  Report report(world(), {"dspmv"});
  report.describe(faulty, spmv.common.precision);
  PhaseClock clock;
  std::ostringstream console;

  const Run run{spmv.common, world(), [&]() -> const Context& { return faulty; }, report, clock, {console, console}};
  CHECK_THAT(refusal([&] { spmv.run(run); }, Status::check_failed), has("the serial check disagrees"));
  CHECK(folder.names().empty());
  if (world().is_root()) {
    CHECK(report["verification"]["status"] == "failed");
    CHECK(report["verification"]["error"].get<double>() > 1);
  }
}

}  // namespace dspmv::test
