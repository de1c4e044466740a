# shellcheck shell=bash disable=SC2034 # the scripts beside this file use its variables
# All that differs between clusters. It is read when a job is submitted, and again each time the job starts.

# One rank for each GPU. Without GPUs: --gpus-per-node=0, a rank for each core, and backend=cpu below.
# A rank gets 4 CPUs with a GPU, and 1 without, unless --cpus-per-task is added here. With a GPU it needs two cores.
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

# The program of the checkout or the installation that holds this folder, or else the one on the job's PATH.
program=${DSPMV:-$(PATH=$DSPMV_SLURM/..:$DSPMV_SLURM/../../../bin type -P dspmv || echo dspmv)}
backend=cuda    # or opencl; with auto, a job that got no GPU would spend its allocation on the CPU
python=python3  # 3.10 or later, with Matplotlib 3.6 or later, for the scaling plot
max_restarts=20 # of one solve
