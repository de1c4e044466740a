#!/usr/bin/env bash
#SBATCH --job-name=dspmv-array
#SBATCH --nodes=1
#SBATCH --time=00:30:00
#SBATCH --output=dspmv-%A_%a.log
#
# One job on many matrices. Task I puts line I of the file LIST in the place of each {}, and writes dspmv-JOBID_I.json.
#   slurm/submit --array=1-N slurm/array.sbatch LIST JOB {} [options]
#   slurm/submit --array=1-$(wc -l <list) slurm/array.sbatch list eigs {} -k 10 -o {}.eigs.h5

# shellcheck source=slurm/common.sh
source "${DSPMV_SLURM:?submit this script with slurm/submit}/common.sh"

[[ ${*:2} == *{}* ]] || fail "give a list of matrices, then a job with {} for the matrix"
list=$1
shift
line=${SLURM_ARRAY_TASK_ID:-}
[[ -n $line ]] || fail "submit this script with --array=1-N, for the N lines of $list"
matrix=$(awk -v line="$line" 'NR == line' <"$list")
[[ -n $matrix ]] || fail "$list has no matrix on line $line"

defaults[--report]=dspmv-${SLURM_ARRAY_JOB_ID}_$line.json
launch "${@//'{}'/"$matrix"}"
