#include "jobs/cli/command_line.hpp"

#include <cmath>
#include <filesystem>
#include <map>

#include "io/generators/recipe.hpp"
#include "jobs/cli/option_types.hpp"
#include "jobs/cli/solver_options.hpp"
#include "jobs/cli/version.hpp"

namespace dspmv {
namespace {

constexpr const char* default_matrix = "gen:poisson5:1024x1024";

constexpr const char* overview = R"(dspmv: sparse linear algebra on many GPUs, checked serially.

Usage: [mpirun -np P | srun] dspmv [JOB] [MATRIX...] [options]

Jobs:
  spmv [A]                       y = alpha A x + beta y. The default job
  spgemm A [B]                   C = A B, A^2, A^T B or B^T A B, with all of them sparse
  eigs A                         eigenvalues and eigenvectors, with every copy of a repeated value
  svds A                         singular values and vectors, and principal components
  lsqr A B                       least squares, with damping
  norm A                         the 1-, infinity-, Frobenius and max norms, and the 2-norm
  info A                         shape, symmetry, row lengths, values and a spy plot; plans for N GPUs
  convert A -o FILE              write A in another format
  bench spmv|spgemm [MATRIX...]  time our product beside cuSPARSE's

dspmv JOB --help lists a job's options and the kinds of matrix. dspmv --version says what was built in.

Example:
  mpirun -np 4 dspmv matrix.mtx --x ones -o y.h5 --report run.json

Exit status: 0 done and verified; 1 the run failed; 2 bad usage or input; 3 the check disagreed;
4 not converged; 75 stopped with a checkpoint, from which the same command resumes.
)";

constexpr const char* matrix_help =
    R"(A matrix is a file, known by its content: Matrix Market (also compressed, or in a tar or zip file), HDF5
(Binsparse, AnnData, h5sparse, 10x Genomics, MATLAB 7.3, dense), PETSc binary, SciPy .npz, NumPy .npy or
binary CSR. FILE:/part picks one of several. A vector may also be a column of text. Or a matrix is one of
  gen:poisson5:NXxNY[,random]     gen:poisson7:NXxNYxNZ[,random]    gen:fem3:NXxNYxNZ
  gen:poisson9:NXxNY[,random]     gen:poisson27:NXxNYxNZ[,random]   gen:heisenberg:SITES
  gen:arrow:ROWS                  gen:rmat:SCALE[,edges=16][,ones]  gen:tile:FILE,copies=N
  gen:band:ROWS[,mean=24][,width=2000]        gen:uniform:ROWSxCOLS[,per_row=12])";

void add_common_options(CLI::App& app, Options& options, std::string& report) {
  add_choice(app, "--backend", options.backend,
             {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"cpu", Backend::cpu}},
             "Where to compute; auto takes GPUs if every rank sees one");
  add_choice(app, "--transport", options.transport,
             {{"auto", Link::automatic}, {"nccl", Link::nccl}, {"mpi", Link::mpi}},
             "How halos travel; auto takes NCCL if every rank has its own GPU");
  add_choice(app, "--precision", options.precision, {{"f64", Precision::f64}, {"f32", Precision::f32}},
             "Of the operands and the result");
  add_choice(app, "--partition", options.partition,
             {{"nnz", Partitioning::nnz}, {"rows", Partitioning::rows}, {"graph", Partitioning::graph}},
             "What each rank gets equally many of; graph also reorders a square matrix for small halos");
  app.add_flag("--transpose", options.transpose, "Use the transpose of the matrix");
  add_choice(app, "--stored", options.stored,
             {{"auto", StoredType::inferred},
              {"f32", StoredType::f32},
              {"f64", StoredType::f64},
              {"c64", StoredType::c64},
              {"c128", StoredType::c128}},
             "The values' type in binary and PETSc files, which do not record it");
  add_choice(app, "--verify", options.verify,
             {{"auto", Verify::automatic}, {"full", Verify::full}, {"sample", Verify::sample}, {"off", Verify::off}},
             "Rank 0's serial check; auto is full up to 250 million entries and 10 billion products");
  CLI::Option* verify_memory =
      add_size(app, "--verify-memory", options.verify_memory,
               "What the check may hold before it samples (default: what rank 0's host has left)");
  if (options.only_reads()) verify_memory->group("");  // out of the help, and refused with the reason
  add_seconds(app, "--stall-timeout", options.stall_timeout,
              "End the job if a rank is dead or stuck for so long (default 300; 0 is never)");
  add_integer(app, "--seed", options.seed, {0, std::numeric_limits<Count>::max()}, "For all that is random");
  add_name(app, "--report", report, "Write a report to this .json file, even if the run fails");
  // For the help alone: `with_configured_options` has taken it out of the command.
  app.add_option("--config", "Take more options from this file, in lines such as: tol = 1e-10")->type_name("FILE");
}

void add_format(CLI::App& app, Options& options) {
  std::vector<std::pair<std::string, Format>> formats;
  for (const Format format : {Format::automatic, Format::csr, Format::ell, Format::sell, Format::cusparse}) {
    formats.emplace_back(name_of(format), format);
  }
  add_choice(app, "--format", options.format, formats, "How the matrix is stored; auto picks from its entries");
}

void add_repeat(CLI::App& app, Options& options, const std::string& help) {
  add_integer(app, "--repeat", options.repeat, {1, 10'000'001}, help);
}

CLI::Option* add_deterministic(CLI::App& app, Options& options) {
  return app.add_flag("--deterministic", options.deterministic,
                      "The same bits on a rerun, even in spgemm's longest rows");
}

/// Returns an example.
std::string define_spmv(CLI::App& app, Options& options) {
  app.description("Computes y = alpha A x + beta y, times it, and checks it.");
  app.add_option("MATRIX", options.matrices, fmt::format("The matrix A (default {})", default_matrix))->type_name("");
  add_name(app, "--x", options.x, "The vector x; index is x[i] = i, from 0. A file may hold several columns")
      ->type_name("random|ones|index|FILE");
  add_real(app, "--alpha", options.alpha, "The factor of A x (default 1)");
  CLI::Option* beta = add_real(app, "--beta", options.beta, "The factor of y");
  add_name(app, "--y", options.y, "The vector y")->needs(beta);
  beta->needs("--y");
  add_format(app, options);
  add_repeat(app, options, "Timed products, each from the same y");
  add_name(app, "-o", options.output, "Write the result to this .h5, .mtx, .petsc or .vec file");
  return "mpirun -np 4 dspmv spmv a.mtx --x x.mtx --alpha -1 --beta 1 --y b.mtx -o residual.h5";
}

std::string define_norm(CLI::App& app, Options& options) {
  options.job = Job::norm;
  app.description("Computes the 1-, infinity-, Frobenius and max norms of a matrix, and checks them.");
  app.add_option("MATRIX", options.matrices, "The matrix")->type_name("");
  app.add_flag("--two", options.two, "Compute the 2-norm too, which is the largest singular value");
  return "mpirun -np 4 dspmv norm a.h5 --report norms.json";
}

std::string define_spgemm(CLI::App& app, Options& options) {
  options.job = Job::spgemm;
  options.repeat = 1;
  app.description(
      "Computes the sparse product C = A B, times it, and checks it. --transpose puts A^T in the place of A.");
  app.add_option("MATRIX", options.matrices, "A, then B (default: B is A as stored)")->type_name("");
  app.add_flag("--galerkin", options.galerkin, "Compute B^T A B");
  CLI::Option* count_only = app.add_flag("--count-only", options.count_only, "Find the size of C without forming it");
  add_size(app, "--memory", options.memory,
           "What a rank may hold beyond its operands (default: nearly all its share of its card)");
  add_deterministic(app, options)->excludes(count_only);
  add_repeat(app, options, "Timed products");
  add_name(app, "-o", options.output, "Write C to this .h5, .mtx, .petsc or .csr file")->excludes(count_only);
  return "mpirun -np 4 dspmv spgemm a.h5 p.mtx --galerkin --memory 8G -o coarse.h5";
}

std::string define_convert(CLI::App& app, Options& options) {
  options.job = Job::convert;
  app.description("Writes a matrix in another format with every bit of its values, and reads it back to check it.");
  app.add_option("MATRIX", options.matrices, "The matrix")->type_name("");
  add_name(app, "-o", options.output, "The new .h5, .mtx, .petsc or .csr file; .vec for one column or row")->required();
  return "mpirun -np 4 dspmv convert cells.h5ad:/layers/counts -o counts.h5";
}

std::string define_info(CLI::App& app, Options& options) {
  options.job = Job::info;
  app.description("Describes a matrix: its shape, symmetry, row lengths, bandwidth, values and pattern.");
  app.add_option("MATRIX", options.matrices, "The matrix")->type_name("");
  add_integer(app, "--gpus", options.gpus, {1, 65'537},
              "Plan a run on so many GPUs, without them and without holding the matrix");
  add_name(app, "-o", options.output, "Draw the spy plot in this .svg file too");
  return "mpirun -np 4 dspmv info well1033.tar.gz -o spy.svg";
}

std::string define_bench(CLI::App& app, Options& options) {
  options.repeat = 20;
  app.description(
      "Times our product beside cuSPARSE's fastest algorithm, or on a CPU beside Eigen's, and checks every result.");
  const auto choose = [&options](const std::string& word) {
    if (word != "spmv" && word != "spgemm") {
      throw bad_input("there is no benchmark {}; try dspmv bench spmv or dspmv bench spgemm", excerpt(word));
    }
    options.job = word == "spmv" ? Job::bench_spmv : Job::bench_spgemm;
  };
  app.add_option_function<std::string>("BENCHMARK", choose, "spmv, or spgemm for the square of each matrix")
      ->type_name("")
      ->required();
  app.add_option("MATRIX", options.matrices, "The matrices (default: a suite of ten)")->type_name("");
  add_format(app, options);
  add_integer(app, "--vectors", options.vectors, {1, 65}, "For spmv, how many are multiplied at once");
  add_deterministic(app, options);
  add_repeat(app, options, "Timed products; for spmv, those in each batch");
  return "dspmv bench spmv a.mtx gen:rmat:20 --report bench.json";
}

using Definition = std::string (*)(CLI::App&, Options&);

/// Null for a word that is no job.
Definition definition_of(const std::string& word) {
  static const std::map<std::string, Definition> jobs{
      {"spmv", define_spmv}, {"spgemm", define_spgemm},   {"norm", define_norm},
      {"info", define_info}, {"convert", define_convert}, {"bench", define_bench},
      {"eigs", define_eigs}, {"svds", define_svds},       {"lsqr", define_lsqr}};
  const auto job = jobs.find(word);
  return job == jobs.end() ? nullptr : job->second;
}

bool is_bench(Job job) {
  return job == Job::bench_spmv || job == Job::bench_spgemm;
}

/// A bare first word that names no file was meant as a job, and its options should not be blamed.
void refuse_unknown_job(const std::string& word) {
  std::error_code ignored;
  if (word.find_first_of("-./:") != std::string::npos || std::filesystem::exists(word, ignored)) return;
  throw bad_input(
      "{} is neither a file nor a job; the jobs are spmv, spgemm, eigs, svds, lsqr, norm, info, convert and bench",
      excerpt(word));
}

bool may_draw_at_random(const Options& options) {
  if (is_bench(options.job) || std::ranges::any_of(options.matrices, gen::is_generated)) return true;
  if (options.job == Job::eigs || options.job == Job::svds || options.two) return options.method != Method::jacobi;
  if (options.job == Job::lsqr) return options.matrices.back() == "random" || options.x0 == "random";
  const bool may_sample = options.verify == Verify::automatic || options.verify == Verify::sample;
  if (options.job == Job::spgemm || options.only_reads()) return may_sample;
  return options.job == Job::spmv && (options.x == "random" || options.y == "random" || may_sample);
}

/// For words that have been refused already, since a file may have the name of a job.
void refuse_late_job(const Command& words) {
  const auto job = std::ranges::find_if(words, is_job);
  if (job != words.end()) throw bad_input("the job comes first, as in: dspmv {} a.mtx [options]", *job);
}

void require_matrices(Options& options, const std::string& job) {
  std::vector<std::string>& matrices = options.matrices;
  if (matrices.empty() && options.job == Job::spmv) matrices.emplace_back(default_matrix);
  if (matrices.empty()) throw bad_input("{0} needs a matrix, as in: dspmv {0} a.mtx", job);
  if (options.galerkin && matrices.size() == 1) {
    throw bad_input("--galerkin computes B^T A B, so it needs both A and B");
  }
  if (options.job == Job::lsqr) {
    if (matrices.size() == 2) return;
    throw bad_input("lsqr takes a matrix and a right-hand side, as in: dspmv lsqr a.mtx b.mtx");
  }
  const bool takes_two = options.job == Job::spgemm;
  if (matrices.size() <= (takes_two ? 2U : 1U)) return;
  refuse_late_job(matrices);
  if (takes_two) throw bad_input("{} takes one or two matrices, but {} is a third", job, excerpt(matrices[2]));
  throw bad_input("{} takes one matrix, but {} is a second", job, excerpt(matrices[1]));
}

void require_f32_range(const char* name, double value) {
  if (fits<float>(value)) return;
  throw bad_input("{} {} is beyond the range of f32; use --precision f64", name, value);
}

void check_cluster_options(const Options& options) {
  if (options.stall_timeout > 0 && options.stall_timeout < 1) {
    throw bad_input("--stall-timeout takes at least 1 second, or 0 for none, not {}", options.stall_timeout);
  }
  if (options.verify_memory && (options.verify == Verify::off || options.only_reads())) {
    throw bad_input("--verify-memory would have no effect, since this run's check holds no vector");
  }
  if (options.partition != Partitioning::graph || !options.only_reads()) return;
  if (!options.gpus) throw bad_input("--partition graph would have no effect, since this job has no halos");
  throw bad_input(
      "--gpus cannot plan --partition graph, which needs the whole matrix; spmv on as many CPU ranks shows its halos");
}

}  // namespace

Command with_values_apart(const Command& command) {
  Command words;
  for (const std::string& word : command) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    words.push_back(word.substr(0, equals));
    if (equals != std::string::npos) words.push_back(word.substr(equals + 1));
  }
  return words;
}

bool is_job(const std::string& word) {
  return definition_of(word) != nullptr;
}

bool is_flag(const std::string& job, const std::string& name) {
  Options options;
  std::string report;
  CLI::App app;
  definition_of(job)(app, options);
  add_common_options(app, options, report);
  const CLI::Option* option = app.get_option_no_throw(name);
  return option != nullptr && option->get_expected_max() == 0;
}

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
  const std::string example = definition_of(job)(app, options);
  add_common_options(app, options, report);
  app.set_version_flag("--version", describe_build);
  app.get_formatter()->column_width(40);

  try {
    Command reversed(command.rbegin(), command.rend() - (job_is_named ? 2 : 1));
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    if (!job_is_named) return Answer{overview};
    // Not as a footer, which newer versions of CLI11 would reflow.
    return Answer{fmt::format("{}Of several choices the first is the default.\n\n{}\n\nExample:\n  {}\n", app.help(),
                              matrix_help, example)};
  } catch (const CLI::CallForVersion& version) {
    return Answer{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    if (!job_is_named) refuse_late_job({command.begin() + 1, command.end()});
    throw bad_input("{}; see dspmv {} --help", error.what(), job);
  }

  options.is_orientation_given = app.count("--transpose") > 0;
  if (!is_bench(options.job)) require_matrices(options, job);
  settle_solver_options(app, options);
  check_cluster_options(options);
  if (options.job == Job::bench_spgemm) {
    refuse_idle(app, {"--format"}, "spgemm always works on CSR");
    refuse_idle(app, {"--vectors"}, "spgemm multiplies two matrices");
  }
  if (options.job == Job::bench_spmv && options.deterministic) {
    throw bad_input("--deterministic would have no effect, since spmv always adds in a fixed order");
  }
  if (!may_draw_at_random(options)) refuse_idle(app, {"--seed"}, "nothing in this run is random");
  if (options.job == Job::convert && options.transpose && options.output.ends_with(".vec")) {
    throw bad_input("--transpose would have no effect, since .vec takes a row as well as a column");
  }
  if (options.only_reads() && options.backend == Backend::automatic && options.transport != Link::nccl) {
    options.backend = Backend::cpu;  // no reason to wake a GPU
  }
  if (options.precision == Precision::f32) {
    require_f32_range("--alpha", options.alpha);
    require_f32_range("--beta", options.beta);
  }
  return options;
}

}  // namespace dspmv
