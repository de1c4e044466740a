// The steps of the spgemm job, from its operands to its check.

#include "dist/spgemm/evaluate.hpp"
#include "jobs/checks/spgemm_check.hpp"
#include "jobs/runtime/inputs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device_run.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {

TEST_CASE("the devices balance products as the hosts do", "[distributed]") {
  const bool is_galerkin = GENERATE(false, true);
  const DeviceRun job;
  const auto factors = [&](std::optional<Count> memory) {
    const ProductOptions options{.galerkin = is_galerkin, .memory = memory};
    Formula formula = open_formula(job.run, options, "gen:rmat:9", "gen:uniform:512x70,per_row=3");
    return load_product<double>(job.run, options, formula);
  };
  const FetchedFactors<double> by_devices = factors(std::nullopt);
  const FetchedFactors<double> by_hosts = factors(Count{1} << 28U);
  CHECK((by_devices.result()->rows().partition() == by_hosts.result()->rows().partition()));
  SpgemmPlan plan(by_devices, Count{1} << 28U);
  CHECK((gathered(plan.form_all()) == gathered(SpgemmPlan(by_hosts, Count{1} << 28U).form_all())));
  CHECK(world().max(plan.products()) * world().size() < 3 * world().sum(plan.products()) / 2);
}

TEST_CASE("a known field spares the search for imaginary parts", "[distributed]") {
  const DeviceRun job;
  const Folder folder;
  const std::string text = matrix_market_text({1, 1}, std::vector<Entry<C128>>(100, {0, 0, 1})) + "1 1 x\n";
  const std::string path = folder.write("a.mtx", text);  // with a fault that a search would meet
  CHECK_THAT(refusal([&] { open_input(job.run, path); }), has("line 103"));
  CHECK(open_input(job.run, path, Field::real).field == Field::real);
  CHECK(open_factor(job.run, path, Orientation::adjoint, Field::real).field == Field::real);
}

TEST_CASE("the check of spgemm finds a fault in the first or the last piece of any rank", "[distributed][threads]") {
  const int faulty_rank = GENERATE(range(-1, world().size()));
  const bool is_last = GENERATE(false, true);
  const DeviceRun job;
  Formula formula = open_formula(job.run, {}, "gen:poisson5:60x60,random", "gen:poisson5:60x60");
  const FetchedFactors<double> factors = load_product<double>(job.run, {}, formula);
  SpgemmPlan plan(factors, 80'000, Goal::overlap);
  const Range owned = factors.result()->rows().owned();
  SpgemmReference<double> reference(job.run, formula);
  if (is_last) reference.begin_early();
  SpgemmCheck<double> check(job.run, reference, plan);
  check.begin();
  const Evaluation c = evaluate(plan, [&](Range rows, GlobalCsr<double> piece) {
    const bool is_chosen = rows.contains(is_last ? owned.end - 1 : owned.begin);
    if (is_chosen && world().rank() == faulty_rank) piece.values.back() *= -1;  // which leaves the norm as it is
    check.judge(rows, piece);
  });
  CHECK(refusal([&] { check.conclude(c.frobenius, "C"); }, Status::check_failed).empty() == (faulty_rank < 0));
}

TEST_CASE("a check that began early for every row can turn to a sample", "[distributed][threads]") {
  DeviceRun job;
  Formula formula = open_formula(job.run, {}, "gen:poisson5:300x300", "gen:poisson5:300x300");
  SpgemmReference<double> reference(job.run, formula);
  reference.begin_early();
  if (GENERATE(false, true)) reference.await();
  job.options.verify = Verify::sample;
  const FetchedFactors<double> factors = load_product<double>(job.run, {}, formula);
  SpgemmPlan plan(factors, Count{1} << 28U);
  SpgemmCheck<double> check(job.run, reference, plan);
  check.begin();
  const Evaluation c = evaluate(plan, [&](Range rows, GlobalCsr<double> piece) {
    if (rows.contains(45'000)) piece.values[piece.starts[45'000 - rows.begin]] *= -1;
    check.judge(rows, piece);
  });
  CHECK_THAT(refusal([&] { check.conclude(c.frobenius, "C"); }, Status::check_failed), has("45000"));
  if (world().is_root()) CHECK_THAT(check.scope(), has("a sample of 65,536 rows"));
}

}  // namespace dspmv::test
