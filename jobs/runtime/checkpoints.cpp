#include "jobs/runtime/checkpoints.hpp"

#include <bit>
#include <filesystem>

#include "core/random.hpp"
#include "core/text.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "io/output/atomic_file.hpp"
#include "jobs/runtime/launch.hpp"
#include "jobs/runtime/stop_signals.hpp"

namespace dspmv {
namespace {

std::string as_digest(std::uint64_t hash) {
  return fmt::format("digest {:016x}", hash);
}

/// Collective. In seconds since the launch.
std::optional<double> time_limit_of(const Run& run, const CheckpointOptions& options) {
  const double end_of_job = run.clock.total() + seconds_left_in_allocation().value_or(INFINITY);
  double limit = std::min(options.time_limit.value_or(INFINITY), end_of_job);
  limit = run.comm().broadcast(limit);
  return std::isfinite(limit) ? std::optional(std::max(0.0, limit)) : std::nullopt;
}

[[noreturn]] void refuse(std::string_view cause) {
  throw SharedError(
      bad_input("{}. It is left as it is; to start anew, delete it or give --checkpoint another name", cause));
}

/// Collective. Refuses the checkpoint in the same words if `work` finds it unreadable.
void read_or_refuse(const std::function<void()>& work) {
  const std::optional<Error> error = shared_error_of(work);
  if (!error) return;
  if (error->status() == Status::bad_input) refuse(error->what());
  throw SharedError(*error);
}

template <Scalar T>
double bytes_of(const Snapshot<T>& snapshot) {
  Count elements = 1;
  for (const auto& [name, layout, columns] : snapshot.vectors) elements += layout.total() * std::ssize(columns);
  return static_cast<double>(elements * size_of<T>);
}

}  // namespace

template <WideScalar V>
Digest digest_on_hosts(const Comm& comm, const DistributedRows<V>& matrix) {
  return digest_of(matrix.local, matrix.partition.range(comm.rank()).begin, RowSelection::all(matrix.shape().rows));
}

template <Scalar T>
Digest digest_on_devices(const DistributedCsr<T>& matrix) {
  Digest digest;
  collectively(matrix.context->comm, [&] {
    RowDownload<T> pieces(matrix.device());
    for (const Range rows : cut_into_blocks(download(matrix.device(), matrix.local.starts.view()), download_entries)) {
      digest = digest + digest_of(pieces.fetch(matrix.local, *matrix.distribution, rows),
                                  matrix.rows().owned().begin + rows.begin, RowSelection::all(matrix.shape().rows));
    }
  });
  return digest;
}

template <Scalar T>
Checkpoints<T>::Checkpoints(const Run& run, CheckpointOptions options, const ProblemKeys& problem)
    : run_(run), options_(std::move(options)) {
  if (path_.empty()) return;
  bool exists = false;
  on_root(run.comm(), [&] { exists = std::filesystem::exists(path_); });
  if (run.comm().broadcast(exists)) {
    read_or_refuse([&] { saved_ = std::make_unique<CheckpointReader>(run.comm(), path_); });
  }
  identify("job", run.report["job"]);
  identify("--precision", std::string(precision_name<T>));
  identify("field", std::string(name_of(scalar_field<T>)), "real");
  for (const auto& [key, value] : problem) identify(key, value);
  run.report["checkpoint"] = {{"file", path_}, {"resumed_at", nullptr}, {"writes", 0}, {"seconds", 0.0}};
}

template <Scalar T>
void Checkpoints<T>::refuse_if_past(std::string_view option, Count iterations) const {
  if (!saved_ || saved_->header().iterations <= iterations) return;
  refuse(fmt::format("{}: is at iteration {}, past {}", path_, saved_->header().iterations, option));
}

template <Scalar T>
std::optional<std::string> Checkpoints<T>::saved_value(const std::string& what) const {
  if (!saved_ || !saved_->header().problem.contains(what)) return std::nullopt;
  return saved_->header().problem.at(what);
}

template <Scalar T>
void Checkpoints<T>::identify(const std::string& what, const std::string& value, const std::string& if_absent) {
  header_.problem[what] = value;
  if (!saved_) return;
  const std::string other = saved_value(what).value_or(if_absent);
  if (other == value) return;
  refuse(fmt::format("{}: is a checkpoint of another problem: its {} is {}, and this run's is {}", path_, what,
                     printable(other), value));
}

template <Scalar T>
void Checkpoints<T>::identify(Shape shape, const Digest& mine) {
  const auto [entries, hash] = run_.comm().sum(mine);
  const std::string matrix =
      fmt::format("{} x {} with {} entries, {}", shape.rows, shape.cols, entries, as_digest(hash));
  // Only the entries decide, since another orientation of another file may be the same matrix. If they differ, the
  // orientation is the likely cause.
  const std::string orientation(run_.is_transposed() ? option_for(run_.orientation()) : "as stored");
  header_.problem["orientation"] = orientation;
  if (saved_value("matrix") != matrix) identify("orientation", orientation, orientation);
  identify("matrix", matrix);
}

template <Scalar T>
void Checkpoints<T>::identify(const std::string& what, const Layout& layout, const std::vector<T>& local) {
  if (path_.empty()) return;
  std::uint64_t hash = 0;
  for (Index i = 0; i < std::ssize(local); ++i) {
    Random random(layout.file_index(i));
    for (const double part : parts_of(std::span(&local[i], 1))) {
      random = random.at(std::bit_cast<std::uint64_t>(part + 0.0));
    }
    hash += random.bits();
  }
  identify(what, as_digest(run_.comm().sum(hash)));
}

template <Scalar T>
void Checkpoints<T>::identify_mass(const std::optional<Digest>& mine) {
  identify("--mass", mine ? as_digest(run_.comm().sum(*mine).hash) : "none", "none");
}

template <Scalar T>
const FieldValues* Checkpoints<T>::saved_fields() const {
  return saved_ ? &saved_->fields() : nullptr;
}

template <Scalar T>
void Checkpoints<T>::restore(const std::vector<SavedVectors<T>>& vectors) {
  run_.context().synchronize();
  run_.clock.enter(Phase::read);
  const auto lock = hdf5::lock_library();  // the check may be reading
  read_or_refuse([&] {
    for (const SavedVectors<T>& kept : vectors) {
      saved_->template read_vectors<T>(
          kept.name, kept.layout, std::ssize(kept.columns), [&](Count i, const auto& local) {
            run_.context().device->transfer(kept.columns[i].data, local.data(), kept.columns[i].bytes());
          });
    }
  });
  const Count iterations = saved_->header().iterations;
  saved_.reset();
  run_.report["resumed"] = true;
  run_.report["checkpoint"]["resumed_at"] = iterations;
  run_.say("resumed", fmt::format("from {}, after {}", printable(path_), count_of(iterations, "iteration")));
  run_.clock.enter(Phase::compute);
}

template <Scalar T>
int Checkpoints<T>::confer() {
  const Comm& comm = run_.comm();
  run_.context().synchronize();
  if (!schedule_) {
    catch_stop_signal(SIGUSR1);
    catch_stop_signal(SIGTERM);  // until now there was nothing to save
    const double start = run_.clock.total() - run_.clock.seconds(Phase::compute);
    schedule_ =
        std::make_unique<CheckpointSchedule>(options_.interval, time_limit_of(run_, options_), comm.broadcast(start));
  }
  struct Word {
    double now;
    int signal;
  };
  const std::vector<Word> words = comm.all_gather(Word{run_.clock.total(), take_stop_signal()});
  schedule_->note_pause(words.front().now);
  return std::ranges::max(words, {}, &Word::signal).signal;
}

template <Scalar T>
void Checkpoints<T>::offer(Occasion occasion, const Snapshot<T>& snapshot) {
  const int signal = confer();
  if (occasion == Occasion::pause) {
    pause(signal, snapshot);
    return;
  }
  // An answer is worth keeping if the job may end before it has been checked and written.
  if (occasion == Occasion::unconverged || signal != 0 || schedule_->is_late()) {
    const std::optional<Error> error = save(snapshot);
    error ? warn(*error) : run_.say("checkpoint", printable(path_));
  }
  release_stop_signal(SIGTERM);
}

template <Scalar T>
void Checkpoints<T>::pause(int signal, const Snapshot<T>& snapshot) {
  const auto must_stop = [&] { return signal != 0 || schedule_->is_time_up(bytes_of(snapshot)); };
  if (!must_stop() && !schedule_->is_due()) return;
  const std::optional<Error> error = save(snapshot);
  // It is asked again, because the write has taken time, and has shown how much the next one would.
  if (must_stop()) {
    if (error) throw SharedError(*error);
    stop(signal, snapshot.iterations);
  }
  if (error) warn(*error);
}

template <Scalar T>
void Checkpoints<T>::warn(const Error& unwritten) const {
  run_.warn(fmt::format("the run goes on without this checkpoint: {}", unwritten.what()));
}

template <Scalar T>
std::optional<Error> Checkpoints<T>::save(const Snapshot<T>& snapshot) {
  const Comm& comm = run_.comm();
  const Stopwatch watch;
  run_.clock.enter(Phase::write);
  const auto lock = hdf5::lock_library();  // the check may be reading
  header_.iterations = snapshot.iterations;
  const std::optional<Error> error = shared_error_of([&] {
    replace_file(comm, path_, bytes_of(snapshot), [&](const std::string& draft) {
      CheckpointWriter writer(comm, draft, run_.report.provenance(false).json);
      writer.add_fields(snapshot.fields());
      for (const SavedVectors<T>& kept : snapshot.vectors) {
        writer.add_vectors<T>(kept.name, kept.layout, std::ssize(kept.columns), [&](Count i) {
          return collectively(comm, [&] { return download(*run_.context().device, kept.columns[i]); });
        });
      }
      writer.close(header_);
    });
  });
  run_.clock.enter(Phase::compute);
  schedule_->note_write(comm.broadcast(run_.clock.total()), error ? std::nullopt : std::optional(bytes_of(snapshot)));
  Json& account = run_.report["checkpoint"];
  account["writes"] = account["writes"].get<Count>() + (error ? 0 : 1);
  account["seconds"] = account["seconds"].get<double>() + watch.seconds();
  return error;
}

template <Scalar T>
void Checkpoints<T>::stop(int signal, Count iterations) const {
  run_.report["result"] = {{"iterations", iterations}, {"converged", false}};
  run_.account_for_waits();
  const std::string_view by_signal = signal == SIGTERM ? "by the signal TERM" : "by the signal USR1";
  throw SharedError(
      Error(Status::interrupted,
            fmt::format("stopped {} after {}, with a checkpoint in {}; the same command resumes",
                        signal == 0 ? "for the time limit" : by_signal, count_of(iterations, "iteration"), path_)));
}

DSPMV_INSTANTIATE_WIDE(digest_on_hosts);
DSPMV_INSTANTIATE(digest_on_devices);
DSPMV_INSTANTIATE_CLASS(Checkpoints);

}  // namespace dspmv
