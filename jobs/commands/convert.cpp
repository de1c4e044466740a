#include "io/output/output.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "jobs/runtime/inputs.hpp"
#include "jobs/runtime/outputs.hpp"
#include "verify/digest.hpp"

namespace dspmv {
namespace {

/// Collective. Rank 0 reads both the source and the new file, before that takes its name.
template <Scalar T>
void verify(const Run& run, const std::string& draft, Shape shape, Count entries) {
  const std::optional<Coverage> coverage = run.coverage(entries);
  if (!coverage) {
    run.say_exact_verdict("");
    return;
  }
  run.clock.enter(Phase::verify);
  const Role role = role_of_result(run.options);
  const RowSelection selection = select_rows(shape.rows, *coverage, run.options.seed);
  on_root(run.comm(), [&] {
    const auto source = run.reopen(run.options.matrices.front(), run.orientation(), shape, role);
    const Digest expected = digest_of<T>(*source, selection, role);
    Verdict verdict;
    const std::optional<Error> unreadable = error_of([&] {
      const StoredType written = by_type<T>(StoredType::f32, StoredType::f64);
      const auto copy = open_matrix(Comm::self(), draft, run.options.seed, role, written);
      if (copy->shape() != shape) throw bad_input("it is {} x {}", copy->shape().rows, copy->shape().cols);
      verdict = compare_digests(digest_of<double>(*copy, selection, role), expected);
    });
    if (unreadable && unreadable->status() != Status::bad_input) throw Error(*unreadable);
    if (unreadable) verdict.fail(unreadable->what());
    run.record(verdict, *coverage, "the new file");
  });
  run.say_exact_verdict(fmt::format("{}, read back from the new file", scope_of(selection, shape.rows)));
  run.clock.enter(Phase::write);
}

}  // namespace

template <Scalar T>
void run_convert(const Run& run) {
  const Comm& comm = run.comm();
  const std::string& path = run.options.output;
  const Role role = role_of_result(run.options);
  const std::unique_ptr<MatrixSource> source = open_as_used(run, role);
  require_room_in_format(path, source->shape());
  const DistributedRows a = load_rounded<T>(run, *source);
  const Count entries = describe_rows(run, *source, a.local.entries());

  run.clock.enter(Phase::write);
  const Provenance provenance = run.report.provenance(source->remarks);
  if (source->remarks.genes == Genes::rows && !path.ends_with(".h5") && !path.ends_with(".mtx")) {
    run.note(fmt::format("{}: has no room to say that it is genes by cells; its PCA needs --transpose", path));
  }
  const DraftCheck check = [&](const std::string& draft) { verify<T>(run, draft, a.shape(), entries); };
  if (role == Role::vector) {
    write_vector<T>(comm, path, "x", elements_of<T>(comm, a.local), provenance, check);
  } else {
    MatrixOutput<T> output(comm, path, a.local.cols, a.local.starts, provenance, &a.local);
    output.append(a.local);
    output.finish(check);
  }
  run.say("output", path);
}

DSPMV_INSTANTIATE(run_convert);

}  // namespace dspmv
