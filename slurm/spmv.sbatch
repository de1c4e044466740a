#!/usr/bin/env bash
#SBATCH --job-name=dspmv
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --output=dspmv-%j.log
#
# A product, or any other job, on one node. It writes dspmv-JOBID.json and dspmv-JOBID.log.
#   slurm/submit slurm/spmv.sbatch [JOB] MATRIX [options]
#   sbatch [--nodes=N] slurm/spmv.sbatch MATRIX [options]
# The second form needs no other file and ignores site.sh. In it, DSPMV names the program if that is neither ./dspmv nor
# on the PATH, and the options must not include --backend or --report.

if [[ -n ${DSPMV_SLURM:-} ]]; then
  # shellcheck source=slurm/common.sh
  source "$DSPMV_SLURM/common.sh"
  launch "$@"
else
  program=${DSPMV:-$(PATH=. type -P dspmv || echo dspmv)}
  # common.sh gives the reasons for these.
  export SRUN_CPUS_PER_TASK=${SRUN_CPUS_PER_TASK:-${SLURM_CPUS_PER_TASK:-1}}
  export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring} SLURM_WAIT=${SLURM_WAIT:-120}
  srun --mpi=pmix --gpu-bind=none "$program" "$@" --backend cuda --report "dspmv-${SLURM_JOB_ID:?}.json"
fi
