#include "dist/matrix/norms.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/runtime/find_singular_values.hpp"
#include "jobs/runtime/inputs.hpp"
#include "verify/norm_check.hpp"

namespace dspmv {
namespace {

struct NormJob final : Job {
  bool two = false;

  Usage usage() override {
    return {.operands = "A",
            .summary = "the 1-, infinity-, Frobenius and max norms, and the 2-norm",
            .description =
                "Computes four norms of A, and checks them: the largest column sum (the 1-norm), the largest "
                "row sum (the infinity-norm), the Frobenius norm and the largest magnitude.",
            .example = "mpirun -np 4 dspmv norm a.h5 --report norms.json",
            .options = {flag_option("--two", two, "Also computes the 2-norm, which is the largest singular value.")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    return {.is_random = two};
  }

  void run(const Run& run) const override;
};

template <Scalar T>
void run_norm(const Run& run, const NormJob& job, const MatrixSource& source) {
  const CommonOptions& options = run.options;
  const std::string& name = options.matrices.front();
  const auto reference =
      job.two ? std::make_unique<SolverReference<T>>(run, source, Orientation::plain, Preprocessing(), Sides::both)
              : nullptr;
  DistributedCsr<T> a = load_input<T>(run, source, Lifetime::kept);
  const Count entries = describe_input(run, name, a);
  std::optional<DistributedCsr<T>> for_two;
  if (job.two) for_two = a.share();
  const MatrixNorms as_stored = matrix_norms(std::move(a), run.clock);

  const auto [one, inf, frobenius, max] = run.is_transposed() ? as_stored.transposed() : as_stored;
  for (const auto& [key, value] : {std::pair{"one", one}, {"inf", inf}, {"frobenius", frobenius}, {"max", max}}) {
    if (std::isinf(value)) throw SharedError(failure("the '{}' norm overflows f64; {}", key, overflow_advice<double>));
    run.report["result"][key] = value;
    run.say(key, fmt::format("{:.15g}", value));
  }

  std::optional<SpectrumReport<T>> largest;
  if (job.two) {
    if (max > 0) {
      Checkpoints<T> none(run, {}, {});
      const SpectrumInput<T> input{for_two->distribution->shape(), entries};
      largest.emplace(find_singular_values(run, std::move(*for_two), input,
                                           SvdsRequest<Wide<T>>{{.k = 1, .seed = options.seed}}, none));
    }
    const double two = largest ? largest->values().front() : 0;
    run.report["result"]["two"] = two;
    run.say("two", largest ? largest->with_bound(0) : "0");
  }

  if (options.verify == Verify::sample) run.note("a sample cannot confirm a norm, so every entry is checked");
  if (options.verify != Verify::off) {
    constexpr double least_room = 64e6;  // or the passes would never end
    const auto room = static_cast<Count>(std::max(least_room, room_for_check(run) / 2));
    check_on_root(run, [&] {
      record_verdict(run, check_norms<T>(*run.open(Comm::self(), name), as_stored, room), Coverage::full, "the norms");
    });
  }
  const bool checks_two = largest && options.verify != Verify::off;
  say_verdict(run,
              "every entry" + (checks_two ? "; for the 2-norm, " + largest->check(*reference, Coverage::full) : ""));
  if (largest) largest->require_convergence();
}

void NormJob::run(const Run& run) const {
  const Input a = open_input(run, common.matrices.front());
  with_scalar(common.precision, a.field, [&]<Scalar T> { run_norm<T>(run, *this, *a.source); });
}

}  // namespace

std::unique_ptr<Job> norm_job() {
  return std::make_unique<NormJob>();
}

}  // namespace dspmv
