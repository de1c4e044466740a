#include "jobs/cli/help.hpp"

#include <fmt/format.h>

#include "jobs/job_table.hpp"

namespace dspmv {

std::string overview() {
  std::string jobs;
  for (const auto& [name, make] : job_table) {
    const Usage usage = make()->usage();
    jobs += fmt::format("  {:<26}{}\n", fmt::format("{} {}", name, usage.operands), usage.summary);
  }
  return fmt::format(R"(dspmv: sparse linear algebra on many GPUs, checked serially.

Usage: [mpirun -np P | srun] dspmv [JOB] [MATRIX...] [options]

Jobs:
{}
dspmv JOB --help lists a job's options and the kinds of matrix. dspmv --version says what was built in.

Example:
  mpirun -np 4 dspmv matrix.mtx --x ones -o y.h5 --report run.json

Exit status: 0 done and verified; 1 the run failed; 2 bad usage or input; 3 the check disagreed;
4 not converged; 75 stopped with a checkpoint, from which the same command resumes.
)",
                     jobs);
}

std::string for_terminal(std::string_view text, std::size_t width) {
  std::string lines(text);
  std::erase(lines, '`');
  for (std::size_t start = 0; lines.size() - start > width;) {
    const std::size_t blank = lines.rfind(' ', start + width);
    if (blank == std::string::npos || blank < start) break;
    lines[blank] = '\n';
    start = blank + 1;
  }
  return lines;
}

std::string help_with_default(const Option& option) {
  if (option.default_value.empty()) return std::string(option.help);
  return fmt::format("{} The default is {}.", option.help, option.default_value);
}

std::string closing_help(const Usage& usage) {
  return fmt::format(
      R"(A matrix is a file, known by its content: Matrix Market (also compressed, or in a tar or zip file), HDF5
(Binsparse, AnnData, h5sparse, 10x Genomics, MATLAB 7.3, dense), PETSc binary, SciPy .npz, NumPy .npy or
binary CSR. FILE:/part picks one of several. A vector may also be a column of text. Or a matrix is one of
  gen:poisson5:NXxNY[,random]     gen:poisson7:NXxNYxNZ[,random]    gen:fem3:NXxNYxNZ
  gen:poisson9:NXxNY[,random]     gen:poisson27:NXxNYxNZ[,random]   gen:heisenberg:SITES
  gen:arrow:ROWS                  gen:rmat:SCALE[,edges=16][,ones]  gen:tile:FILE,copies=N
  gen:band:ROWS[,mean=24][,width=2000]        gen:uniform:ROWSxCOLS[,per_row=12]
  gen:hofstadter:NXxNY[,flux=0.25]            gen:anisotropic:NXxNY[,angle=30][,epsilon=0.001]
  gen:diffusion:NXxNYxNZ[,sigma=2]            gen:convection:NXxNYxNZ[,peclet=0.4]
  gen:elasticity:NXxNYxNZ[,mass|,nodes]
Values may be real or complex. With ,phases any generator multiplies each entry by a random phase.

Example:
  {}
)",
      usage.example);
}

}  // namespace dspmv
