#!/usr/bin/env bash
#SBATCH --job-name=dspmv
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --mem=0
#SBATCH --time=00:30:00
#SBATCH --output=dspmv-%j.log
#
# One rank for each GPU:
#   sbatch [--nodes=N] slurm/spmv.sbatch MATRIX [options]
# Add your site's --partition and --account, and load its CUDA, Open MPI and HDF5 modules here.
# DSPMV names the program if it is not ./dspmv. The last line sets --backend and --report, so do not pass those.
set -euo pipefail

# Without --gpu-bind=none a rank may see only its own card, which keeps NCCL from using NVLink.
# --backend cuda makes a job that got no GPU fail at once, and not spend its allocation on the CPU.
srun --mpi=pmix --gpu-bind=none "${DSPMV:-./dspmv}" "$@" --backend cuda --report "dspmv-$SLURM_JOB_ID.json"
