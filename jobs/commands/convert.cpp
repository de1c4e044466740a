#include "io/output/output.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/result_summary.hpp"
#include "jobs/runtime/inputs.hpp"
#include "verify/digest.hpp"

namespace dspmv {
namespace {

struct ConvertJob final : Job {
  Usage usage() override {
    return {
        .operands = "A -o FILE",
        .summary = "write A in another format",
        .description =
            "Writes A in another format, after any `--transpose`, `--adjoint` and `--precision`, and reads the new "
            "file back to check it. Every bit of the values is kept, and a complex file stays complex, except in "
            "`.csr` and `.vec`.",
        .example = "mpirun -np 4 dspmv convert cells.h5ad:/layers/counts -o counts.h5",
        .options = {
            output_option(
                common.output,
                "Names the new `.h5`, `.mtx`, `.mat`, `.npz`, `.petsc` or `.csr` file. A matrix of one column or one "
                "row may also go to a `.npy` or `.vec` file.")
                .see("files.md#results")
                .required()}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices = arguments.matrices(1);
    common.settle_for_hosts();
    require_extension(common.output, role());
    if (common.transpose_flag && role() == Role::vector) {
      throw bad_input("--transpose would have no effect, since {} takes a row as well as a column", common.output);
    }
    if (common.adjoint_flag && role() == Role::vector) {
      throw bad_input("--adjoint needs a format that tells a row from a column, and {} does not; use .h5",
                      common.output);
    }
    return {.role = role(), .is_random = common.may_sample()};
  }

  [[nodiscard]] Role role() const { return is_only_for_vectors(common.output) ? Role::vector : Role::matrix; }

  void run(const Run& run) const override;
};

/// Collective. Rank 0 reads both the source and the new file, before that takes its name.
template <Scalar T>
void verify(const Run& run, const std::string& draft, Role role, Shape shape, Count entries) {
  const std::optional<Coverage> coverage = coverage_for(run, entries);
  if (!coverage) {
    say_exact_verdict(run, "");
    return;
  }
  const Count held_entries = entries_to_hold(run, scalar_field<T>);
  const RowSelection selection = select_rows(shape.rows, *coverage, run.options.seed);
  check_on_root(run, [&] {
    const auto source = reopen(run, run.options.matrices.front(), run.orientation(), shape, role);
    const Digest expected = digest_of_source<T>(*source, selection, role, held_entries);
    Verdict verdict;
    const std::optional<Error> unreadable = error_of([&] {
      const StoredType written = by_type<T>(StoredType::f32, StoredType::f64, StoredType::c64, StoredType::c128);
      const auto copy = open_matrix(Comm::self(), draft, run.options.seed, role, written);
      if (copy->shape() != shape) throw bad_input("it is {} x {}", copy->shape().rows, copy->shape().cols);
      verdict = compare_digests(digest_of_source<Wide<T>>(*copy, selection, role, held_entries), expected);
    });
    if (unreadable && unreadable->status() != Status::bad_input) throw Error(*unreadable);
    if (unreadable) verdict.fail(unreadable->what());
    record_verdict(run, verdict, *coverage, "the new file");
  });
  say_exact_verdict(run, fmt::format("{}, read back from the new file", scope_of(selection, shape.rows)));
  run.clock.enter(Phase::write);
}

template <Scalar T>
void run_convert(const Run& run, const MatrixSource& source, Role role) {
  const Comm& comm = run.comm();
  const std::string& path = run.options.output;
  require_room_to_read(run, source, scalar_field<T>);
  require_room_in_format(path, source.shape(), scalar_field<T>);
  const DistributedRows<Wide<T>> a = load_on_hosts<T>(run, source);
  const Count entries = describe_rows(run, source, scalar_field<T>, a.local.entries());

  run.clock.enter(Phase::write);
  const Provenance provenance = run.report.provenance(source.remarks);
  if (source.remarks.genes == Genes::rows && !keeps_remarks(path)) {
    run.note(fmt::format("{}: has no room to say that it is genes by cells; its PCA needs --transpose", path));
  }
  const DraftCheck check = [&](const std::string& draft) { verify<T>(run, draft, role, a.shape(), entries); };
  if (role == Role::vector) {
    write_vector<T>(comm, path, "x", elements_of<T>(comm, a.local), provenance, check);
  } else {
    MatrixOutput<T> output(comm, path, a.local.cols, a.local.starts, provenance, &a.local);
    output.append(a.local);
    output.finish(check);
  }
  say_output<T>(run);
}

/// Collective.
std::unique_ptr<MatrixSource> open_single_vector(const Run& run) {
  run.context();  // which refuses a back end that is missing
  run.clock.enter(Phase::read);
  return open_vectors(
      run.comm(), run.options.matrices.front(), run.options.seed, 1, run.options.stored,
      "To .npy and .vec, convert writes only a single vector; use .npz or .h5, which take any matrix as a sparse one");
}

void ConvertJob::run(const Run& run) const {
  const std::unique_ptr<MatrixSource> source = role() == Role::vector ? open_single_vector(run) : open_as_used(run);
  const Field field = is_plain_binary(common.output) ? field_of_values(run.comm(), *source) : source->field();
  with_scalar(common.precision, field, [&]<Scalar T> { run_convert<T>(run, *source, role()); });
}

}  // namespace

std::unique_ptr<Job> convert_job() {
  return std::make_unique<ConvertJob>();
}

}  // namespace dspmv
