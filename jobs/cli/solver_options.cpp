#include "jobs/cli/solver_options.hpp"

#include "jobs/cli/option_types.hpp"

namespace dspmv {
namespace {

constexpr Range any_iterations{1, 1'000'000'000'001};

void add_limits(CLI::App& app, Options& options, const std::string& tolerance_help) {
  options.repeat = 1;
  add_real(app, "--tol", options.tolerance, tolerance_help);
  add_integer(app, "--max-iterations", options.most_iterations, any_iterations,
              "Give up after this many (default 1000000)");
  add_integer(app, "--repeat", options.repeat, {1, 1001}, "Timed solves");
  CLI::Option* checkpoint =
      add_name(app, "--checkpoint", options.checkpoint, "Keep the solver's state in this file, and resume from it");
  add_seconds(app, "--checkpoint-every", options.checkpoint_every, "Between checkpoints (default 600)")
      ->needs(checkpoint);
  add_seconds(app, "--time-limit", options.time_limit, "From the launch; stop with a checkpoint and status 75 by then")
      ->needs(checkpoint);
}

void add_spectrum_options(CLI::App& app, Options& options) {
  app.add_option("MATRIX", options.matrices, "The matrix")->type_name("");
  add_integer(app, "-k", options.count, {1, most_values + 1}, "How many values (default 6)");
  add_limits(app, options, "Of each residual, relative to the 2-norm (default 1e-8; 1e-4 in f32)");
  add_integer(app, "--basis", options.basis, {1, (3 * most_values) + 1},
              "Vectors to hold (default: about 2 k + 48, or as many as fit)");
  add_name(app, "-o", options.output, "Write the values and vectors to this .h5 file, or the vectors to .mtx");
}

void settle_method(const CLI::App& app, Options& options) {
  if (options.all) refuse_idle(app, {"-k", "--which"}, "--all finds every value");
  if (options.transforms.laplacian != Laplacian::none && app.count("--which") == 0) options.which = Which::smallest;
  if (options.method == Method::automatic && (options.all || options.most_sweeps)) options.method = Method::jacobi;
  if (options.method == Method::automatic &&
      (options.basis || options.most_iterations || !options.checkpoint.empty())) {
    options.method = Method::iterative;
  }

  if (options.method == Method::jacobi) {
    refuse_idle(app, {"--basis", "--max-iterations", "--checkpoint"},
                "the Jacobi method works on the dense matrix, in sweeps");
  } else {
    refuse_idle(app, {"--max-sweeps"}, "only the Jacobi method has sweeps");
  }
  if (options.method != Method::power) return;
  refuse_idle(app, {"--basis"}, "the power method holds one vector");
  if (options.all || options.count > 1 || (app.count("--which") > 0 && options.which != Which::magnitude)) {
    throw bad_input("--method power finds one value, that of the largest magnitude; leave out -k, --all and --which");
  }
  options.count = 1;
}

}  // namespace

std::string define_eigs(CLI::App& app, Options& options) {
  options.job = Job::eigs;
  app.description("Finds eigenpairs of a symmetric matrix, with every copy of a repeated value, and checks them.");
  add_spectrum_options(app, options);
  app.add_flag("--all", options.all, "Find every value, of up to 4096 rows");
  add_choice(app, "--which", options.which,
             {{"largest", Which::largest}, {"smallest", Which::smallest}, {"magnitude", Which::magnitude}},
             "The first two are signed; the default for a Laplacian is smallest");
  add_choice(app, "--method", options.method,
             {{"auto", Method::automatic},
              {"iterative", Method::iterative},
              {"jacobi", Method::jacobi},
              {"power", Method::power}},
             "jacobi is dense; power finds the dominant pair of any square matrix");
  add_integer(app, "--max-sweeps", options.most_sweeps, {1, 10'001}, "Of the Jacobi method (default 100)");
  Transforms& transforms = options.transforms;
  CLI::Option* symmetrize = app.add_flag_callback(
      "--symmetrize", [&transforms] { transforms.symmetrization = Symmetrization::average; }, "Use (A + A^T) / 2");
  add_choice(app, "--mirror", transforms.symmetrization,
             {{"lower", Symmetrization::mirror_lower}, {"upper", Symmetrization::mirror_upper}},
             "Use this triangle for both (default: neither)")
      ->excludes(symmetrize);
  add_choice(app, "--laplacian", transforms.laplacian,
             {{"plain", Laplacian::plain}, {"normalized", Laplacian::normalized}},
             "Take the matrix for a graph, and use its Laplacian (default: neither)");
  return "mpirun -np 4 dspmv eigs graph.mtx --laplacian normalized -k 10 -o modes.h5";
}

std::string define_svds(CLI::App& app, Options& options) {
  options.job = Job::svds;
  app.description("Finds the largest singular values and their vectors, and checks them.");
  add_spectrum_options(app, options);
  app.add_flag("--center", options.center, "Subtract each column's mean, which gives principal components");
  add_choice(app, "--method", options.method, {{"auto", Method::automatic}, {"iterative", Method::iterative}},
             "Both are Golub-Kahan bidiagonalisation");
  return "mpirun -np 4 dspmv svds cells.h5ad --center -k 50 -o pca.h5";
}

std::string define_lsqr(CLI::App& app, Options& options) {
  options.job = Job::lsqr;
  app.description("Minimises |A x - b|^2 + damp^2 |x|^2 by LSQR, and checks the answer.");
  app.add_option("MATRIX", options.matrices, "A, then b, which is a file, random, ones or index")->type_name("");
  add_real(app, "--damp", options.damp, "The weight of |x| (default 0)");
  add_name(app, "--x0", options.x0, "Start from this x");
  app.add_flag("--scale-columns", options.scale_columns,
               "Iterate on columns of one length; the problem stays the same");
  add_limits(app, options, "Paige and Saunders' atol and btol (default: go on until x itself is right)");
  add_real(app, "--condition-limit", options.condition_limit,
           "Give up at this condition (default 1e17, or 1e12 with --tol; 1e8 in f32)");
  add_integer(app, "--iterations", options.iterations, any_iterations, "Stop after this many, and call that done");
  add_name(app, "-o", options.output, "Write x to this .h5, .mtx, .petsc or .vec file");
  return "mpirun -np 4 dspmv lsqr rays.h5 times.mtx --damp 0.1 --scale-columns -o x.h5";
}

void settle_solver_options(const CLI::App& app, Options& options) {
  if (options.tolerance && (*options.tolerance <= 0 || *options.tolerance >= 1)) {
    throw bad_input("--tol takes a number between 0 and 1, such as 1e-10, not {}", *options.tolerance);
  }
  if (options.damp < 0) throw bad_input("--damp takes no negative number, such as {}", options.damp);
  if (options.condition_limit && *options.condition_limit < 1) {
    throw bad_input("--condition-limit takes a number of at least 1, not {}", *options.condition_limit);
  }
  if (options.iterations) refuse_idle(app, {"--max-iterations"}, "--iterations says where to stop");
  if (!options.checkpoint.empty() && options.repeat > 1) {
    throw bad_input("--repeat times whole solves, so it cannot go with --checkpoint");
  }
  if (options.job == Job::eigs) settle_method(app, options);
}

}  // namespace dspmv
