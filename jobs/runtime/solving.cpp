#include "jobs/runtime/solving.hpp"

#include "dist/timing.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/reports/progress_display.hpp"

namespace dspmv {
namespace {

double solving_seconds(const PhaseClock& clock) {
  const auto seconds = clock.seconds();
  return seconds[static_cast<std::size_t>(Phase::setup)] + seconds[static_cast<std::size_t>(Phase::compute)];
}

}  // namespace

Input open_for_solver(const Run& run, const std::string& name) {
  Input input = open_input(run, name.empty() ? run.options.matrices.front() : name);
  input.source = oriented(std::move(input.source), run.orientation());
  return input;
}

double time_solves(const Run& run, Count repeat, int values, const Solve& solve) {
  ProgressDisplay display(run.console, values, ProgressDisplay::usual_interval(run.console));
  const Observer observer = [&](const Progress& progress) {
    if (run.comm().is_root()) display.show(progress);
  };
  std::vector<double> samples;
  for (Count left = repeat; left > 0; --left) {
    const double before = solving_seconds(run.clock);
    solve(observer);
    run.context().synchronize();
    samples.push_back(run.comm().max(solving_seconds(run.clock) - before));
  }
  return median(samples);
}

Json json_of(const History& history) {
  Json points = Json::array();
  for (const auto& [stage, iterations, converged, residual] : history.points()) {
    points.push_back(
        {{"stage", name_of(stage)}, {"iterations", iterations}, {"converged", converged}, {"residual", residual}});
  }
  return points;
}

void check_solution(const Run& run, bool is_converged, const std::function<void()>& check) {
  check_on_root(run, [&] {
    try {
      check();
    } catch (const Error& error) {
      if (is_converged || error.status() != Status::check_failed) throw;
      run.note(error.what());
    }
  });
}

void give_up(const Run& run, std::string_view reason) {
  run.say_time();
  throw SharedError(
      Error(Status::not_converged, fmt::format("not converged: {}. The best result so far is reported{}", reason,
                                               run.options.output.empty() ? "" : " and written")));
}

}  // namespace dspmv
