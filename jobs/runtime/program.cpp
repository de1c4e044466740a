#include "jobs/runtime/program.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <future>
#include <thread>

#include <fmt/ranges.h>
#include <unistd.h>

#include "core/meter.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/output/draft_folder.hpp"
#include "jobs/cli/config_file.hpp"
#include "jobs/reports/progress_display.hpp"
#include "jobs/runtime/host_threads.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/launch.hpp"
#include "jobs/runtime/outputs.hpp"

namespace dspmv {
namespace {

void complain(std::ostream& err, const Error& error) {
  // In one piece, or the output of other ranks could land inside it.
  err << fmt::format("dspmv: {}{}\n", error.status() == Status::interrupted ? "" : "error: ", error.what())
      << std::flush;
}

/// Says why, saves the report, removes the drafts, and ends all ranks. Any thread may call it, and the first one
/// speaks.
[[noreturn]] void abandon(const Comm& comm, std::ostream& err, Report& report, const Error& error) noexcept {
  static std::atomic_flag is_taken;
  while (is_taken.test_and_set()) pause();
  alarm(10);  // in case the file system has stalled, or MPI does not serve this thread
  try {
    err.tie(nullptr);  // or it would wait for standard output
    complain(err, error);
    report.set_outcome(error);
    report.save();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the report on disk says already that the run did not finish
  }
  discard_drafts();
  if (comm.size() > 1) MPI_Abort(comm.handle(), static_cast<int>(error.status()));
  std::_Exit(static_cast<int>(error.status()));
}

}  // namespace

Program::Program(const Comm& comm, Command command, Console console, PhaseClock clock)
    : comm_(comm),
      command_(std::move(command)),
      console_(console),
      clock_(clock),
      report_(comm, command_),
      spare_report_(report_) {}

Status Program::run() {
  const std::optional<Error> job_error = shared_error_of([&] { execute(); });
  const std::optional<Error> report_error = shared_error_of([&] { finish(job_error); });
  Status status = Status::ok;
  for (const std::optional<Error>& error : {job_error, report_error}) {
    if (!error || status != Status::ok) continue;
    if (comm_.is_root()) complain(console_.err, *error);
    status = error->status();
  }
  comm_.barrier();  // the launcher kills rank 0 as soon as any rank exits with an error
  return status;
}

void Program::execute() {
  std::variant<Request, Answer> parsed;
  const std::optional<Error> usage_error = shared_error_of([&] { parsed = parse(); });
  if (const auto* answer = std::get_if<Answer>(&parsed)) {
    if (comm_.is_root()) console_.out << answer->text << std::flush;
    return;
  }
  claim_report_path();
  if (usage_error) throw SharedError(*usage_error);
  const Request& request = std::get<Request>(parsed);
  const CommonOptions& options = request.job->common;
  require_joined_tasks(comm_);
  const double stall_timeout = comm_.broadcast(options.stall_timeout);
  update_spare_report();
  start_watchdog(stall_timeout);
  on_root(comm_, [&] { claim_outputs(request, console_.err); });
  require_stored_to_fit_an_input(comm_, request.inputs(), options.stored);
  run_job(*request.job, stall_timeout);
  on_root(comm_, [&] {
    if (!console_.out && options.output.empty()) throw failure("the results could not be written to standard output");
  });
}

void Program::run_job(const Job& job, double stall_timeout) {
  const CommonOptions& options = job.common;
  std::future<void> warming = std::async(std::launch::async | std::launch::deferred, warm_up, options.devices());
  const HostThreads threads = plan_threads(comm_, options.threads);
  const ThreadPool pool(threads.own, threads.borrowed, threads.borrowed_cores);
  report_["threads"] = comm_.all_gather(threads.own);
  ProgressDisplay display(console_, 0, comm_.is_root() ? ProgressDisplay::usual_interval(console_) : INFINITY);
  const Meter::Shown shown([&](std::optional<double> done) { display.show_pass(clock_.phase(), done); });

  Run run{options, comm_, nullptr, report_, clock_, console_};
  run.context = [&]() -> const Context& {
    if (!warming.valid()) return context_.value();
    const Phase interrupted = clock_.phase();
    clock_.enter(Phase::startup);
    warming.get();
    const Context& context = open_devices(run, stall_timeout);
    clock_.enter(interrupted);
    return context;
  };
  if (const Count asked = options.threads.value_or(0); asked > threads.own) {
    run.note(fmt::format("--threads {} is more than this rank's share of the cores or its limits allow, so it takes {}",
                         asked, threads.own));
  }
  const std::optional<Error> error = shared_error_of([&] { job.run(run); });
  if (warming.valid()) run.context();  // so that even the report of a refused input says what would have run it
  if (error) throw SharedError(*error);
  run.say_time();
  const std::optional<std::string> advice = advice_on_binding(threads, clock_, run.context().backend);
  if (advice) run.note(*advice);
}

const Context& Program::open_devices(const Run& run, double stall_timeout) {
  const CommonOptions& options = run.options;
  const double nccl_patience = stall_timeout == 0 ? default_nccl_patience : std::max(30.0, stall_timeout / 2);
  const Context& context = context_.emplace(open_context(comm_, options.devices(), nccl_patience));
  report_.describe(context, options.precision);
  update_spare_report();
  for (const std::string& note : context.notes) run.note(note);
  return context;
}

std::variant<Request, Answer> Program::parse() {
  const Command typed = command_;
  command_ = collectively(comm_, [&] { return with_configured_options(typed); });
  report_["command"] = command_;
  return collectively(comm_, [&] {
    try {
      return parse_command(command_);
    } catch (const Error& error) {
      if (command_ == typed) throw;
      throw bad_input("{}. With its config file, the command is: {}", error.what(),
                      printable(fmt::format("{}", fmt::join(command_, " "))));
    }
  });
}

void Program::claim_report_path() {
  std::string path;
  on_root(comm_, [&] { path = claim_report(command_, console_.err).value_or(""); });
  report_.set_path(comm_.broadcast(path));
  on_root(comm_, [&] { report_.save(); });
}

void Program::finish(const std::optional<Error>& error) {
  report_.set_outcome(error);
  if (context_) report_["libraries"].update(Json(library_versions(*context_)));  // some are loaded by now
  report_.add_costs(clock_, context_ && !context_->device->is_host() ? context_->device->peak_bytes() : 0);
  on_root(comm_, [&] { report_.save(); });
}

void Program::start_watchdog(double seconds) {
  if (seconds == 0) return;
  if (comm_.sum(Watchdog::is_possible() ? 0 : 1) > 0) {
    if (comm_.is_root()) console_.err << "dspmv: note: this MPI has no MPI_THREAD_MULTIPLE, so stalls go unseen\n";
    return;
  }
  watchdog_.emplace(comm_, seconds, [this](const std::string& stall) {
    abandon_from_other_thread(failure("{}. --stall-timeout sets how long a job waits", stall));
  });
}

void Program::update_spare_report() {
  const std::scoped_lock lock(spare_report_mutex_);
  spare_report_ = report_;
}

void Program::abandon_from_other_thread(const Error& error) {
  const std::scoped_lock lock(spare_report_mutex_);
  abandon(comm_, console_.err, spare_report_, error);
}

void Program::abandon_on_terminate() {
  static const std::thread::id main_thread = std::this_thread::get_id();
  static Program* running = nullptr;
  running = this;
  std::set_terminate([] {
    const Error error = std::current_exception() ? current_error() : failure("terminated");
    const Error named(error.status(), fmt::format("rank {}: {}", running->comm_.rank(), error.what()));
    if (std::this_thread::get_id() != main_thread) running->abandon_from_other_thread(named);
    abandon(running->comm_, running->console_.err, running->report_, named);
  });
}

}  // namespace dspmv
