# shellcheck shell=bash disable=SC2034 # the scripts beside this file use its variables
# All that differs between clusters. It is read when a job is submitted, and again each time the job starts.

# One rank for each GPU. Without GPUs: --gpus-per-node=0, a rank for each core, and backend=cpu below.
sbatch_options=(
  # --partition=gpu
  # --account=my-project
  --ntasks-per-node=4
  --gpus-per-node=4
  --mem=0
)

# Without --gpu-bind=none a rank may see only its own card, which keeps NCCL from using NVLink.
srun_options=(--mpi=pmix --gpu-bind=none)

load_modules() {
  : # module load cuda openmpi hdf5 python
}

program=${DSPMV:-$DSPMV_SLURM/../dspmv}
backend=cuda    # not auto, so that a job that got no GPU fails at once and does not spend its allocation on the CPU
python=python3  # 3.10 or later, with Matplotlib 3.6 or later, for the scaling plot
max_restarts=20 # of one solve
