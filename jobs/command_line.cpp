#include "jobs/command_line.hpp"

#include <cmath>
#include <filesystem>

#include <CLI/CLI.hpp>

#include "core/text.hpp"
#include "io/generators/recipe.hpp"

namespace dspmv {
namespace {

constexpr const char* default_matrix = "gen:poisson5:1024x1024";

constexpr const char* overview = R"(dspmv: sparse linear algebra on many GPUs, checked serially.

Usage: [mpirun -np P | srun] dspmv [JOB] [MATRIX...] [options]

Jobs:
  spmv [A]                y = alpha A x + beta y. The default job
  norm A                  the 1-, infinity-, Frobenius and max norms
  bench spmv [MATRIX...]  time our product beside cuSPARSE's

dspmv JOB --help lists a job's options and the kinds of matrix.

Example:
  mpirun -np 4 dspmv matrix.mtx --x ones -o y.h5 --report run.json

Exit status: 0 done and verified; 1 the run failed; 2 bad usage or input; 3 the check disagreed.
)";

constexpr const char* matrix_help =
    R"(A matrix is a Matrix Market, Binsparse HDF5 (FILE or FILE:/group) or binary CSR file, or one of
  gen:poisson5:NXxNY[,random]     gen:poisson7:NXxNYxNZ[,random]    gen:fem3:NXxNYxNZ
  gen:poisson9:NXxNY[,random]     gen:poisson27:NXxNYxNZ[,random]   gen:heisenberg:SITES
  gen:arrow:ROWS                  gen:rmat:SCALE[,edges=16][,ones]  gen:tile:FILE,copies=N
  gen:band:ROWS[,mean=24][,width=2000]        gen:uniform:ROWSxCOLS[,per_row=12])";

/// The first choice is the default.
template <typename Value>
void add_choice(CLI::App& app, const std::string& name, Value& target,
                const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto assign = [=, &target](const std::string& word) {
    const auto choice = std::ranges::find(choices, word, &std::pair<std::string, Value>::first);
    if (choice == choices.end()) throw bad_input("{} takes {}, not {}", name, names, excerpt(word));
    target = choice->second;
  };
  app.add_option_function<std::string>(name, assign, help)->type_name(names);
}

/// CLI11's own conversions would take 010 for eight, and wrap a negative seed.
template <std::integral Value>
void add_integer(CLI::App& app, const std::string& name, Value& target, Range allowed, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    const Count number = parse_integer(word).value_or(allowed.end);
    if (!allowed.contains(number)) {
      throw bad_input("{} takes a whole number from {} to {}, not {}", name, allowed.begin, allowed.end - 1,
                      excerpt(word));
    }
    target = number;
  };
  app.add_option_function<std::string>(name, assign, fmt::format("{} (default {})", help, target))->type_name("N");
}

CLI::Option* add_real(CLI::App& app, const std::string& name, double& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    target = parse_real(word).value_or(NAN);
    if (!std::isfinite(target)) throw bad_input("{} takes a finite number, not {}", name, excerpt(word));
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("NUMBER");
}

/// An unset shell variable must not pass for an option that was left out.
CLI::Option* add_name(CLI::App& app, const std::string& name, std::string& target, const std::string& help) {
  const auto assign = [=, &target](const std::string& word) {
    if (word.empty()) throw bad_input("{} was given an empty name", name);
    target = word;
  };
  return app.add_option_function<std::string>(name, assign, help)->type_name("FILE");
}

void add_common_options(CLI::App& app, Options& options, std::string& report) {
  add_choice(app, "--backend", options.backend,
             {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"cpu", Backend::cpu}},
             "Where to compute; auto takes GPUs if every rank sees one");
  add_choice(app, "--transport", options.transport,
             {{"auto", Link::automatic}, {"nccl", Link::nccl}, {"mpi", Link::mpi}},
             "How halos travel; auto takes NCCL if every rank has its own GPU");
  add_choice(app, "--precision", options.precision, {{"f64", Precision::f64}, {"f32", Precision::f32}},
             "Of the matrix and the vectors");
  add_choice(app, "--partition", options.partition, {{"nnz", Balance::entries}, {"rows", Balance::rows}},
             "What each rank gets equally many of");
  app.add_flag("--transpose", options.transpose, "Use the transpose of the matrix");
  add_choice(app, "--verify", options.verify,
             {{"auto", Verify::automatic}, {"full", Verify::full}, {"sample", Verify::sample}, {"off", Verify::off}},
             "Rank 0's serial check; auto is full up to 250 million entries");
  add_integer(app, "--seed", options.seed, {0, std::numeric_limits<Count>::max()}, "For all that is random");
  add_name(app, "--report", report, "Write a report to this .json file, even if the run fails");
}

void add_product_options(CLI::App& app, Options& options, const std::string& repeat_help) {
  std::vector<std::pair<std::string, Format>> formats;
  for (const Format format : {Format::automatic, Format::csr, Format::ell, Format::sell, Format::cusparse}) {
    formats.emplace_back(name_of(format), format);
  }
  add_choice(app, "--format", options.format, formats, "How the matrix is stored; auto picks from its entries");
  add_integer(app, "--repeat", options.repeat, {1, 10'000'001}, repeat_help);
}

/// Returns an example.
std::string define_spmv(CLI::App& app, Options& options) {
  app.description("Computes y = alpha A x + beta y, times it, and checks it.");
  app.add_option("MATRIX", options.matrices, fmt::format("The matrix A (default {})", default_matrix))->type_name("");
  add_name(app, "--x", options.x, "The vector x; index is x[i] = i, from 0")->type_name("random|ones|index|FILE");
  add_real(app, "--alpha", options.alpha, "The factor of A x (default 1)");
  CLI::Option* beta = add_real(app, "--beta", options.beta, "The factor of y");
  add_name(app, "--y", options.y, "The vector y: Matrix Market, HDF5 or binary")->needs(beta);
  beta->needs("--y");
  add_product_options(app, options, "Timed products, each from the same y");
  add_name(app, "-o", options.output, "Write the result to this .h5 or .mtx file");
  return "mpirun -np 4 dspmv spmv a.mtx --x x.mtx --alpha -1 --beta 1 --y b.mtx -o residual.h5";
}

std::string define_norm(CLI::App& app, Options& options) {
  options.job = Job::norm;
  app.description("Computes the 1-, infinity-, Frobenius and max norms of a matrix, and checks them.");
  app.add_option("MATRIX", options.matrices, "The matrix")->type_name("");
  return "mpirun -np 4 dspmv norm a.h5 --report norms.json";
}

std::string define_bench(CLI::App& app, Options& options) {
  options.job = Job::bench;
  options.repeat = 20;
  app.description("Times our product beside the fastest of cuSPARSE's three, and checks every result.");
  const auto require_spmv = [](const std::string& word) {
    if (word != "spmv") throw bad_input("there is no benchmark {}; try dspmv bench spmv", excerpt(word));
  };
  app.add_option_function<std::string>("BENCHMARK", require_spmv, "spmv")->type_name("")->required();
  app.add_option("MATRIX", options.matrices, "The matrices (default: a suite of ten)")->type_name("");
  add_product_options(app, options, "Products in each timed batch");
  return "dspmv bench spmv a.mtx gen:rmat:20 --report bench.json";
}

bool is_job(const std::string& word) {
  return word == "spmv" || word == "norm" || word == "bench";
}

/// A bare first word that names no file was meant as a job, and its options should not be blamed.
void refuse_unknown_job(const std::string& word) {
  std::error_code ignored;
  if (word.find_first_of("-./:") != std::string::npos || std::filesystem::exists(word, ignored)) return;
  throw bad_input("{} is neither a file nor a job; the jobs are spmv, norm and bench", excerpt(word));
}

bool may_draw_at_random(const Options& options) {
  if (options.job == Job::bench || gen::is_generated(options.matrices.front())) return true;
  const bool may_sample = options.verify == Verify::automatic || options.verify == Verify::sample;
  return options.job == Job::spmv && (options.x == "random" || options.y == "random" || may_sample);
}

void require_one_matrix(Options& options, const std::string& job) {
  std::vector<std::string>& matrices = options.matrices;
  if (matrices.empty() && options.job == Job::spmv) matrices.emplace_back(default_matrix);
  if (matrices.empty()) throw bad_input("{0} needs a matrix, as in: dspmv {0} a.mtx", job);
  if (matrices.size() == 1) return;
  if (is_job(matrices[0])) throw bad_input("the job comes first, as in: dspmv {} a.mtx [options]", matrices[0]);

  throw bad_input("{} takes one matrix, but {} is a second", job, excerpt(matrices[1]));
}

void require_f32_range(const char* name, double value) {
  const auto rounded = static_cast<float>(value);
  if (std::isfinite(rounded) && (rounded != 0 || value == 0)) return;
  throw bad_input("{} {} is beyond the range of f32; use --precision f64", name, value);
}

}  // namespace

std::string job_in(const Command& command) {
  return command.size() > 1 && is_job(command[1]) ? command[1] : "spmv";
}

std::variant<Options, Answer> parse_command(const Command& command) {
  const std::string job = job_in(command);
  const bool job_is_named = command.size() > 1 && command[1] == job;
  if (command.size() > 1 && !job_is_named) refuse_unknown_job(command[1]);
  Options options;
  std::string report;  // claimed before parsing, so that bad usage leaves no stale one
  CLI::App app("", "dspmv " + job);
  const auto define = job == "norm" ? define_norm : define_spmv;
  const std::string example = job == "bench" ? define_bench(app, options) : define(app, options);
  add_common_options(app, options, report);
  app.set_version_flag("--version", "dspmv " DSPMV_VERSION);
  app.footer(fmt::format("Of several choices the first is the default.\n\n{}\n\nExample:\n  {}", matrix_help, example));
  app.get_formatter()->column_width(40);

  try {
    Command reversed(command.rbegin(), command.rend() - (job_is_named ? 2 : 1));
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return Answer{job_is_named ? app.help() : overview};
  } catch (const CLI::CallForVersion& version) {
    return Answer{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    throw bad_input("{}; see dspmv {} --help", error.what(), job);
  }

  if (options.job != Job::bench) require_one_matrix(options, job);
  if (app.count("--seed") > 0 && !may_draw_at_random(options)) {
    throw bad_input("--seed would have no effect, since nothing in this run is random");
  }
  if (options.precision == Precision::f32) {
    require_f32_range("--alpha", options.alpha);
    require_f32_range("--beta", options.beta);
  }
  return options;
}

}  // namespace dspmv
