#!/usr/bin/env bash
#SBATCH --job-name=dspmv
#SBATCH --nodes=2
#SBATCH --time=00:30:00
#SBATCH --output=dspmv-%j.log
#
# Any job on several nodes, which must all see the files that it names. It writes dspmv-JOBID.json and dspmv-JOBID.log.
#   slurm/submit [--nodes=N] slurm/multinode.sbatch JOB MATRIX... [options]

# shellcheck source=slurm/common.sh
source "${DSPMV_SLURM:?submit this script with slurm/submit}/common.sh"
launch "$@"
