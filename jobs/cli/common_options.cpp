#include "jobs/cli/common_options.hpp"

#include <limits>

#include "core/error.hpp"
#include "device/baselines/baselines.hpp"

namespace dspmv {
namespace {

/// The widest first.
std::vector<std::string_view> precision_names() {
  auto names = std::apply([]<typename... T>(T...) { return std::vector{precision_name<T>...}; }, ScalarTypes());
  std::ranges::sort(names, std::greater());
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

/// The program takes such a name from the words of the command, so that it has it even if they do not parse.
Option early_file_option(std::string_view name, std::string_view help) {
  return {.name = name, .help = help, .value_name = "FILE", .assign = [](const std::string& /*path*/) {}};
}

OptionGroup input_options(CommonOptions& common) {
  const Target<Count> seed(static_cast<Count>(common.seed), [&common](Count value) { common.seed = value; });
  return {"Input",
          {word_option("--precision", common.precision, precision_names(),
                       "Holds the matrix, the vectors and the result in this floating-point type. A complex number is "
                       "two of them.")
               .see("#complex-numbers"),
           flag_option("--transpose", common.transpose_flag,
                       "Uses the transpose of the first matrix, without conjugating it. `--transpose=false` tells "
                       "`svds --center` that a genes-by-cells file is meant as it is stored.")
               .see("files.md#genes-by-cells"),
           flag_option("--adjoint", common.adjoint_flag,
                       "Uses the conjugate transpose of the first matrix. It excludes `--transpose`."),
           choice_option("--stored", common.stored,
                         {{"auto", StoredType::inferred},
                          {"f32", StoredType::f32},
                          {"f64", StoredType::f64},
                          {"c64", StoredType::c64},
                          {"c128", StoredType::c128}},
                         "Names the type of the values in binary and PETSc files, which do not record it. `auto` "
                         "infers the type from the file's size, and refuses values that contradict it. A named type "
                         "applies to the inputs whose size fits it, and is refused if there is none. `c64` and `c128` "
                         "are pairs of `f32` and of `f64`.")
               .see("files.md#the-type-of-the-values"),
           integer_option("--seed", seed, {0, std::numeric_limits<Count>::max()},
                          "Seeds all that is random: generated matrices, random vectors, the solvers' start vectors "
                          "and the check's sample. A run that has none of these refuses it.")}};
}

OptionGroup device_options(CommonOptions& common) {
  return {
      "Devices",
      {choice_option(
           "--backend", common.backend,
           {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"opencl", Backend::opencl}, {"cpu", Backend::cpu}},
           "Chooses where to compute. `auto` uses CUDA if every rank sees a GPU for it, or else OpenCL if every rank "
           "sees a discrete GPU that passes a test product. Otherwise it says that "
           "it uses the CPU. `cuda` and `opencl` never fall back."),
       file_option("--device", common.device,
                   "Uses OpenCL, on the devices whose platform or name holds this text, in any case. "
                   "Without it, `--backend opencl` takes the GPUs if there are any, and otherwise the devices of the "
                   "first platform.")
           .takes("TEXT")
           .see("opencl.md#choosing-devices"),
       choice_option("--transport", common.transport,
                     {{"auto", Link::automatic}, {"nccl", Link::nccl}, {"mpi", Link::mpi}},
                     "Chooses how the ranks exchange halos, the vector elements that one rank needs from another. "
                     "`auto` uses NCCL if every rank has its own GPU and none is a MIG slice, and otherwise MPI. "
                     "Its messages go through host memory, unless `auto` has found all ranks on one GPU. `nccl` "
                     "never falls back."),
       choice_option("--partition", common.partition,
                     {{"nnz", Partitioning::nnz}, {"rows", Partitioning::rows}, {"graph", Partitioning::graph}},
                     "Chooses how the rows are divided among the ranks. `nnz` gives each rank equally many "
                     "entries, or in `spgemm` equally many multiplications, and `rows` equally many rows. `graph` "
                     "also reorders a square matrix to make the halos small.")
           .see("clusters.md#partitions"),
       integer_option("--threads", common.threads, {1, 65'537},
                      "Limits the threads with which a rank reads, generates, checks and writes, and with which "
                      "the CPU back end computes. No result depends on their number.")
           .defaults_to("the rank's share of the cores that it may run on")
           .see("clusters.md#threads"),
       seconds_option("--stall-timeout", common.stall_timeout,
                      "Ends the job if a rank has been dead or stuck for this long. With 0 the job waits for ever.")
           .see("clusters.md#failures")}};
}

OptionGroup check_options(CommonOptions& common) {
  return {"Checking",
          {choice_option(
               "--verify", common.verify,
               {{"auto", Verify::automatic}, {"full", Verify::full}, {"sample", Verify::sample}, {"off", Verify::off}},
               "Chooses how much of the result rank 0 checks serially. `auto` checks all of it up to 250 million "
               "entries, or a billion if its host has the memory, and a sample beyond that.")
               .see("accuracy.md"),
           size_option("--verify-memory", common.verify_memory,
                       "Limits the memory of the check, which takes a sample if it would need more. By default the "
                       "check may use what rank 0's host has left. `info` and `convert` refuse this option.")
               .see("accuracy.md#memory")}};
}

OptionGroup run_file_options() {
  return {"Reports and config files",
          {early_file_option("--report", "Writes a report of the run to this `.json` file, even if the run fails.")
               .see("#the-report"),
           early_file_option("--config", "Reads more options from this file, which has lines such as `tol = 1e-10`.")
               .see("#config-files")}};
}

Error idle_verify_memory() {
  return bad_input("--verify-memory would have no effect, since this run's check holds no vector");
}

}  // namespace

std::vector<OptionGroup> CommonOptions::groups() {
  return {input_options(*this), device_options(*this), check_options(*this), run_file_options()};
}

void CommonOptions::settle() const {
  // The parser's own exclusions would also refuse --transpose=false.
  if (transpose_flag && adjoint_flag) {
    throw bad_input("--transpose excludes --adjoint: the first gives A^T, and the second its conjugate, A^H");
  }
  if (stall_timeout > 0 && stall_timeout < 1) {
    throw bad_input("--stall-timeout takes at least 1 second, or 0 for none, not {}", stall_timeout);
  }
  if (verify_memory && verify == Verify::off) throw idle_verify_memory();
}

void CommonOptions::settle_for_hosts() {
  if (verify_memory) throw idle_verify_memory();
  if (partition == Partitioning::graph) {
    throw bad_input("--partition graph would have no effect, since this job has no halos");
  }
  if (!devices().is_demanding()) backend = Backend::cpu;  // no reason to wake a GPU
}

Option output_option(std::string& target, std::string_view help) {
  return file_option("-o", target, help).also("--output");
}

std::string_view option_for(Orientation orientation) {
  return orientation == Orientation::adjoint ? "--adjoint" : "--transpose";
}

Option format_option(std::string_view& target) {
  std::vector words(format_names.begin(), format_names.end());
  words.push_back(name_of(baselines::Spmv::cusparse));
  return word_option("--format", target, words,
                     "Chooses how the device stores the matrix. `auto` decides from the matrix's entries.")
      .see("architecture.md#formats");
}

}  // namespace dspmv
