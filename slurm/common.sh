# shellcheck shell=bash
# Shared by the batch scripts beside it.

set -e
# shellcheck source=slurm/site.sh
source "$DSPMV_SLURM/site.sh"
load_modules
set -uo pipefail # only now, because module systems read unset variables

# Some versions of srun, from 22.05 on, do not inherit this from sbatch.
((${SLURM_CPUS_PER_TASK:-1} == 1)) || export SRUN_CPUS_PER_TASK=${SRUN_CPUS_PER_TASK:-$SLURM_CPUS_PER_TASK}

# The default barrier of SLURM 22.05 does not hold on fewer nodes than TreeWidth, and an early message crashes MPI_Init.
export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
# The other ranks would wait for ever for one that died before the program's watchdog began.
export SLURM_WAIT=${SLURM_WAIT:-120}

fail() {
  echo "dspmv: error: $1" >&2
  exit "${2:-2}"
}

# What launch adds to the program's options. Those that the user gave are left out, as none may come twice.
declare -A defaults=([--backend]=$backend [--report]=dspmv-$SLURM_JOB_ID.json)

# launch ARGUMENT...: runs the program as a job step.
launch() {
  local option word added=()
  for option in "${!defaults[@]}"; do
    for word; do
      [[ ${word%%=*} != "$option" ]] || continue 2
      [[ ${word%%=*} != --device || $option != --backend ]] || continue 2 # it implies OpenCL
    done
    added+=("$option" "${defaults[$option]}")
  done
  srun "${srun_options[@]}" "$program" "$@" "${added[@]}"
}
