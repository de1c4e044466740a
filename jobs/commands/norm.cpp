#include "dist/vector/norms.hpp"
#include "jobs/commands/svds.hpp"
#include "jobs/runtime/inputs.hpp"
#include "verify/norm_check.hpp"

namespace dspmv {

template <Scalar T>
void run_norm(const Run& run) {
  const Options& options = run.options;
  const std::string& name = options.matrices.front();
  // Held as doubles, since a sum of floats may overflow or lose digits where the norm does not.
  std::optional<DistributedRows> rows = load_rounded<T>(run, *open_input(run, name));
  const std::optional<Layout> order = reorder(run, *rows);
  SplitMatrix<double> a = split<double>(run.comm(), *rows, order);
  std::optional<SplitMatrix<T>> for_two;
  if (options.two) for_two = split<T>(run.comm(), *rows, order);
  rows.reset();
  const Count entries = describe_input(run, name, a);
  const MatrixNorms as_stored = matrix_norms(run.context, std::move(a), run.clock);

  const auto [one, inf, frobenius, max] = options.transpose ? as_stored.transposed() : as_stored;
  for (const auto& [key, value] : {std::pair{"one", one}, {"inf", inf}, {"frobenius", frobenius}, {"max", max}}) {
    if (std::isinf(value)) throw SharedError(failure("the '{}' norm overflows f64; {}", key, overflow_advice<double>));
    run.report["result"][key] = value;
    run.say(key, fmt::format("{:.15g}", value));
  }

  std::optional<SpectrumReport<T>> largest;
  if (options.two) {
    if (max > 0) {
      Checkpoints<T> none(run);
      largest.emplace(find_singular_values(run, std::move(*for_two), entries, Orientation::plain,
                                           {.count = 1, .seed = options.seed}, none));
    }
    const double two = largest ? largest->values().front() : 0;
    run.report["result"]["two"] = two;
    run.say("two", largest ? largest->with_bound(0) : "0");
  }

  if (options.verify == Verify::sample) run.note("a sample cannot confirm a norm, so every entry is checked");
  if (options.verify != Verify::off) {
    run.clock.enter(Phase::verify);
    constexpr double least_room = 64e6;  // or the passes would never end
    const auto room = static_cast<Count>(std::max(least_room, run.room_for_check() / 2));
    on_root(run.comm(), [&] {
      run.record(check_norms<T>(*run.open(Comm::self(), name), as_stored, room), Coverage::full, "the norms");
    });
  }
  const bool checks_two = largest && options.verify != Verify::off;
  run.say_verdict("every entry" + (checks_two ? "; for the 2-norm, " + largest->check(Coverage::full) : ""));
  if (largest) largest->require_convergence();
}

DSPMV_INSTANTIATE(run_norm);

}  // namespace dspmv
