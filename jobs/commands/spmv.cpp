#include "core/text.hpp"
#include "dist/complexified.hpp"
#include "dist/timing.hpp"
#include "dist/vector/norms.hpp"
#include "io/output/output.hpp"
#include "jobs/checks/serial_check.hpp"
#include "jobs/checks/spmv_check.hpp"
#include "jobs/job.hpp"
#include "jobs/reports/input_summary.hpp"
#include "jobs/reports/result_summary.hpp"
#include "jobs/runtime/formats.hpp"
#include "jobs/runtime/inputs.hpp"

namespace dspmv {
namespace {

struct SpmvJob final : Job {
  std::string x = "random";
  std::string y;
  Complex<double> alpha = 1;
  Complex<double> beta = 0;
  std::string_view format = "auto";
  Count repeat = 10;

  Usage usage() override {
    return {
        .operands = "[A]",
        .summary = "y = alpha A x + beta y. This is the default job",
        .description =
            "Computes y = alpha A x + beta y, times the product, and checks it. Without A, the job "
            "multiplies `gen:poisson5:1024x1024`. y is complex if any of A, x, y, alpha and beta is.",
        .example = "mpirun -np 4 dspmv spmv a.mtx --x x.mtx --alpha -1 --beta 1 --y b.mtx -o residual.h5",
        .options = {
            file_option("--x", x,
                        "Gives the vector x. `index` is x[i] = i, counted from 0. A file may hold up to 1,024 columns, "
                        "which are multiplied as one block. Write `./ones` for a file of that name.")
                .takes("random|ones|index|FILE"),
            complex_option("--alpha", alpha, "Multiplies A x by this factor, which may be complex, as in `1+2i`.")
                .see("#complex-numbers"),
            complex_option("--beta", beta,
                           "Multiplies the initial y by this factor, which may be complex too. It needs `--y`.")
                .needs("--y"),
            file_option("--y", y, "Gives the initial y, which has as many columns as x. It needs `--beta`.")
                .needs("--beta"),
            format_option(format),
            integer_option("--repeat", repeat, any_repeats,
                           "Times this many products, each from the same initial y, and reports the median."),
            output_option(common.output,
                          "Writes y to this `.h5`, `.mtx`, `.mat`, `.npz`, `.npy`, `.petsc` or `.vec` file. The last "
                          "two hold only one column.")
                .see("files.md#results")}};
  }

  Requirements settle(const Arguments& arguments) override {
    common.matrices =
        arguments.operands.empty() ? std::vector<std::string>{"gen:poisson5:1024x1024"} : arguments.matrices(1);
    if (!common.output.empty()) require_extension(common.output, Role::vector);
    with_scalar(common.precision, field_of_factors(), [&]<Scalar T> {
      for (const auto& [name, factor] : {std::pair("--alpha", alpha), {"--beta", beta}}) {
        if (fits<T>(convert_value<Wide<T>>(name, factor))) continue;
        throw bad_input("{} {} is beyond the range of {}; use --precision f64", name, as_typed(factor),
                        precision_name<T>);
      }
    });
    return {.vectors = {x, y}, .is_random = x == "random" || y == "random" || common.may_sample()};
  }

  [[nodiscard]] Field field_of_factors() const { return alpha.im == 0 && beta.im == 0 ? Field::real : Field::complex; }

  void run(const Run& run) const override;
};

/// A matrix that multiplies vectors of T, and what is reported of it.
template <Scalar T>
struct Multiplier {
  std::unique_ptr<Operator<Real<T>>> real_matrix;  ///< Only if it stands behind complex vectors.
  std::unique_ptr<Operator<T>> a;
  Count entries = 0;
  std::string format;
  Count format_bytes = 0;

  [[nodiscard]] int flops_per_entry() const {
    return real_matrix ? flops_per_product<Real<T>, T> : flops_per_product<T>;
  }
};

template <Scalar T>
struct Problem {
  VectorProduct<T> product;
  std::unique_ptr<SpmvCheck<T>> early_check;
  Multiplier<T> matrix;
  Vector<T> x;
  std::optional<Vector<T>> old_y;
};

/// With the source's own number of entries, which is at least the true one.
template <Scalar T>
VectorProduct<T> product_for_check(const Run& run, const SpmvJob& job, const Input& input, int width) {
  const MatrixSource& source = *input.source;
  const Shape shape = run.as_used(source.shape());
  const auto reader = [&](const std::string& name, Index length) -> VectorProduct<T>::Reader {
    if (name.empty()) return nullptr;
    return [&run, name, length, width](const RowSelection& rows) {
      return reread_vector<T>(name, run.options.seed, run.options.stored, {length, width}, rows);
    };
  };
  return {run.options.matrices.front(),
          shape,
          static_cast<Count>(std::min(source.description().entries, 1e15)),
          width,
          reader(job.x, shape.cols),
          reader(job.y, shape.rows),
          {convert_value<T>("--alpha", job.alpha), convert_value<T>("--beta", job.beta)},
          input.field};
}

/// Collective. Holds the matrix as T.
template <Scalar T>
Multiplier<T> load_multiplier(const Run& run, const SpmvJob& job, const MatrixSource& source, int width) {
  DistributedCsr<T> rows = load_input<T>(run, source, lifetime_for_products(run));
  const Count entries = describe_input(run, source.name(), rows);
  Matrix<T> a = build_matrix(run, std::move(rows), converter_named<T>(run.context(), job.format), width);
  Multiplier<T> matrix{nullptr, nullptr, entries, format_used(job.format, a), a.format_bytes()};
  matrix.a = std::make_unique<Matrix<T>>(std::move(a));
  return matrix;
}

/// Collective. Holds it in its own field.
template <Scalar T>
Multiplier<T> multiplier_for(const Run& run, const SpmvJob& job, const Input& input, int width) {
  if constexpr (is_complex<T>) {
    if (input.field == Field::real) {
      Multiplier<Real<T>> real = load_multiplier<Real<T>>(run, job, *input.source, parts_in<T> * width);
      auto a = std::make_unique<Complexified<Real<T>>>(*real.a);
      a->reserve(width);
      return {std::move(real.a), std::move(a), real.entries, real.format, real.format_bytes};
    }
  }
  return load_multiplier<T>(run, job, *input.source, width);
}

/// Collective.
template <Scalar T>
Problem<T> set_up(const Run& run, const SpmvJob& job, Input input) {
  const CommonOptions& options = run.options;
  const Shape shape = run.as_used(input.source->shape());
  require_room_in_format(options.output, {shape.rows, 1}, scalar_field<T>);
  const VectorInput<T> x = open_vector<T>(run, job.x, shape.cols, "column", most_vectors);
  std::optional<VectorInput<T>> y;
  if (!job.y.empty()) y = open_vector<T>(run, job.y, shape.rows, "row", most_vectors);
  collectively(run.comm(), [&] {
    if (y && y->width() != x.width()) {
      throw bad_input("--x and --y must have equally many columns, but have {} and {}", x.width(), y->width());
    }
    if (x.width() > 1 && !options.output.empty()) require_dense_extension(options.output, "several columns");
  });

  VectorProduct<T> product = product_for_check<T>(run, job, input, x.width());
  auto early_check =
      SpmvCheck<T>::can_begin_early(run, product) ? std::make_unique<SpmvCheck<T>>(run, product) : nullptr;
  Multiplier<T> matrix = multiplier_for<T>(run, job, input, x.width());
  product.entries = matrix.entries;
  const Operator<T>& a = *matrix.a;

  run.clock.enter(Phase::upload);
  Vector<T> x_on_device(run.context(), a.domain(), x.local_part(a.domain()), x.width());
  std::optional<Vector<T>> old_y;
  if (y) old_y.emplace(run.context(), a.range(), y->local_part(a.range()), x.width());
  return {std::move(product), std::move(early_check), std::move(matrix), std::move(x_on_device), std::move(old_y)};
}

template <Scalar T>
void describe_product(const Run& run, const SpmvJob& job, const Problem<T>& problem, double seconds, double norm) {
  const Multiplier<T>& matrix = problem.matrix;
  const Operator<T>& a = *matrix.a;
  const int width = problem.x.width();
  const Count vector_elements =
      width * (a.domain().total() + a.range().total() * (problem.product.epilogue.beta == 0 ? 1 : 2));
  const double gflops = 1e-9 * matrix.flops_per_entry() * static_cast<double>(matrix.entries * width) / seconds;
  const double gigabytes = 1e-9 * static_cast<double>(matrix.format_bytes + vector_elements * size_of<T>) / seconds;
  run.report["result"] = {{"norm", norm},          {"format", matrix.format},
                          {"ms", 1e3 * seconds},   {"gflops", gflops},
                          {"gb_per_s", gigabytes}, {"format_bytes", matrix.format_bytes},
                          {"columns", width},      {"field", name_of(scalar_field<T>)},
                          {"alpha", job.alpha},    {"beta", job.beta}};
  run.say("format", fmt::format("{}, {}", matrix.format, byte_size(static_cast<double>(matrix.format_bytes))));
  run.say("product", fmt::format("{} (median of {}), {:.1f} GFLOP/s, {:.1f} GB/s", duration(seconds), job.repeat,
                                 gflops, gigabytes));
  run.say("result", fmt::format("norm of y = {:.{}g}{}", norm, std::numeric_limits<Real<T>>::digits10,
                                width == 1 ? "" : fmt::format(", over {} columns", width)));
}

/// Collective. Returns how much was checked.
template <Scalar T>
std::string verify(const Run& run, const SpmvCheck<T>& serial_check, const Vector<T>& y, double norm, double seconds) {
  if (!serial_check.is_on()) return {};
  serial_check.judge(y.layout(), y.local_columns(), norm, "the result");
  if (const std::optional<double> serial = serial_check.loop_seconds()) {
    run.report["result"]["speedup"] = *serial / seconds;
    run.say("speed-up", fmt::format("{:.1f}x the serial check's loop ({})", *serial / seconds, duration(*serial)));
  }
  return serial_check.scope();
}

/// Collective.
template <Scalar T>
void write_result(const Run& run, const Vector<T>& y) {
  run.clock.enter(Phase::write);
  HostColumns<T> columns = y.local_columns();
  for (std::vector<T>& column : columns) column = y.layout().to_file_order(column, y.layout().partition());
  const Provenance provenance = run.report.provenance();
  if (y.width() == 1) {
    write_vector<T>(run.comm(), run.options.output, "y", columns.front(), provenance);
  } else {
    write_dense<T>(run.comm(), run.options.output, {{{"y", &columns}}}, provenance);
  }
  say_output<T>(run);
}

template <Scalar T>
void run_spmv(const Run& run, const SpmvJob& job, Input input) {
  Problem<T> problem = set_up<T>(run, job, std::move(input));
  Vector<T> y(run.context(), problem.matrix.a->range(), problem.x.width());
  std::unique_ptr<SpmvCheck<T>> serial_check = std::move(problem.early_check);
  if (serial_check) serial_check->await();

  run.clock.enter(Phase::compute);
  const auto restore_y = [&] {
    if (problem.old_y) y.assign(*problem.old_y);
  };
  const double seconds = median_seconds(run.context(), job.repeat, restore_y,
                                        [&] { problem.matrix.a->apply(problem.x, y, problem.product.epilogue); });
  const double norm = two_norm(y);
  describe_product(run, job, problem, seconds, norm);

  if (!serial_check) serial_check = std::make_unique<SpmvCheck<T>>(run, problem.product);
  const std::string scope = verify(run, *serial_check, y, norm, seconds);
  if (!std::isfinite(norm)) {
    throw SharedError(failure("y or its norm overflows {}; {}", precision_name<T>, overflow_advice<T>));
  }
  say_verdict(run, scope);

  if (!run.options.output.empty()) write_result(run, y);
}

void SpmvJob::run(const Run& run) const {
  Input input = open_input(run, common.matrices.front());
  const Field field = std::max({input.field, field_of_vectors(run, {x, y}), field_of_factors()});
  with_scalar(common.precision, field, [&]<Scalar T> { run_spmv<T>(run, *this, std::move(input)); });
}

}  // namespace

std::unique_ptr<Job> spmv_job() {
  return std::make_unique<SpmvJob>();
}

}  // namespace dspmv
