#!/usr/bin/env bash
#SBATCH --job-name=dspmv-scaling
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --time=01:00:00
#SBATCH --output=dspmv-%j.log
#
# Times a job on each MATRIX with 1, 2, 4, ... ranks until a node is full, and then on 2, 4, ... and all of the nodes.
#   slurm/submit [--nodes=N] slurm/scaling.sbatch JOB MATRIX... [--] [options]
#   slurm/submit --nodes=4 slurm/scaling.sbatch spmv gen:poisson5:8192x8192 'gen:poisson5:8192x{2048}' --repeat 50
# That is strong scaling, or weak scaling if MATRIX holds a number in braces, which is multiplied by the ranks.
# The folder dspmv-JOBID gets a report for each run, the plot scaling.svg and the table scaling.md.

# shellcheck source=slurm/common.sh
source "${DSPMV_SLURM:?submit this script with slurm/submit}/common.sh"

[[ $# -ge 2 && $2 != -* ]] || fail "give a job, then one or more matrices, then the options"
job=$1
shift
matrices=()
while [[ $# -gt 0 && $1 != -* ]]; do
  matrices+=("$1")
  shift
done
[[ ${1:-} != -- ]] || shift

per_node=${SLURM_NTASKS_PER_NODE:?site.sh must give --ntasks-per-node}
all=$((per_node * SLURM_JOB_NUM_NODES))
rank_counts=()
for ((ranks = 1; ranks < per_node; ranks *= 2)); do rank_counts+=("$ranks"); done
for ((ranks = per_node; ranks < all; ranks *= 2)); do rank_counts+=("$ranks"); done
rank_counts+=("$all")

# launch_on RANKS ARGUMENT...: launches on as few nodes as hold the ranks.
launch_on() {
  local nodes=$((($1 + per_node - 1) / per_node))
  local srun_options=("${srun_options[@]}" --nodes="$nodes" --ntasks="$1" --ntasks-per-node=$(($1 / nodes)))
  launch "${@:2}"
}

folder=dspmv-$SLURM_JOB_ID
mkdir -p "$folder"
status=0
series=()
for i in "${!matrices[@]}"; do
  reports=()
  for ranks in "${rank_counts[@]}"; do
    kind=strong matrix=${matrices[i]}
    if [[ $matrix =~ (.*)\{([1-9][0-9]*)\}(.*) ]]; then
      kind=weak matrix=${BASH_REMATCH[1]}$((BASH_REMATCH[2] * ranks))${BASH_REMATCH[3]}
    fi
    report=$folder/$((i + 1))-$kind-$ranks.json
    if launch_on "$ranks" "$job" "$matrix" "$@" --report "$report"; then
      reports+=("$report")
    else
      status=$? # and go on, since the matrix may only be too large for so few ranks
    fi
  done
  ((${#reports[@]} == 0)) || series+=("--$kind" "${reports[@]}")
done

((${#series[@]} > 0)) || fail "every run failed" "$status"
"$python" "$DSPMV_SLURM/plot_scaling.py" "${series[@]}" -o "$folder/scaling.svg" | tee "$folder/scaling.md"
exit "$status"
