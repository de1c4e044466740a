#!/usr/bin/env bash
#SBATCH --job-name=dspmv-solve
#SBATCH --nodes=1
#SBATCH --time=04:00:00
#SBATCH --output=dspmv-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=USR1@300
#
# A solve that may outlast its allocation: it writes a checkpoint and requeues itself until it is done.
#   slurm/submit [--nodes=N] [--time=T] slurm/solve.sbatch solve|eigs|svds|lsqr MATRIX... [options]
# The signal above, like `scancel --signal=USR1 JOBID`, goes to the ranks and not to this shell. T must be well over
# its five minutes.

# shellcheck source=slurm/common.sh
source "${DSPMV_SLURM:?submit this script with slurm/submit}/common.sh"

defaults[--checkpoint]=dspmv-$SLURM_JOB_ID.checkpoint # a requeued job keeps its id
srun_options+=(--kill-on-bad-exit=0)                  # or the first rank's 75 could turn into the others' SIGKILL

# The program stops by itself before this time, which SLURM sets only since 23.02. A job without a limit has none.
if [[ -z ${SLURM_JOB_END_TIME:-} ]] && end=$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %e); then
  [[ ! $end =~ ^[0-9]+$ ]] || export SLURM_JOB_END_TIME=$end
fi

status=0
launch "$@" || status=$?
((status == 75)) || exit "$status"

restarts=${SLURM_RESTART_COUNT:-0}
((restarts < max_restarts)) ||
  fail "the solve has used its $max_restarts restarts; to go on, submit it again with its --checkpoint" 75
echo "dspmv: requeueing job $SLURM_JOB_ID for restart $((restarts + 1)) of at most $max_restarts"
scontrol requeue "$SLURM_JOB_ID"
exit 75
