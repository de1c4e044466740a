#!/usr/bin/env bash
# The program as a process.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
export CUDA_VISIBLE_DEVICES=-1

expect 0 'passed' "${launcher[@]}" 4 "$program"
expect 0 'no GPU found' "$program" gen:poisson5:9x9
expect 1 'needs a GPU' "${launcher[@]}" 3 "$program" --backend cuda
if ldd "$program" | grep -E 'libcu(da|blas|solver|sparse)|libnccl' >"$work/log"; then fail "every run would load these libraries"; fi
expect 1 'needs a GPU' "${launcher[@]}" 3 "$program" --transport nccl
expect 2 'absent.mtx' "${launcher[@]}" 4 "$program" absent.mtx

expect 1 'rank 1: out of host memory: could not get 90.0 MB more' with_rank_1 'ulimit -d 400000' gen:poisson5:3000x3000
# Some of these limits are met within PT-Scotch, which must not crash.
for kibibytes in 380000 390000 400000 410000; do
  with_rank_1 "ulimit -d $kibibytes" gen:poisson27:60x60x60 --partition graph >"$work/log" 2>&1 ||
    judge $? 1 'dspmv: error: rank 1: ' "a graph in $kibibytes KiB"
done
expect 0 'less is checked' prlimit --data=900000000 "$program" gen:uniform:9000000x1000,per_row=1 --repeat 1
expect 0 'so it takes 1' prlimit --as=1200000000 "$program" gen:poisson5:9x9 --threads 2
expect 2 'different --backend' "${launcher[@]}" 1 "$program" --backend cpu : -np 1 "$program"
SLURM_STEP_NUM_TASKS=4 expect 2 'use srun --mpi=pmix' "$program" gen:poisson5:9x9
SLURM_STEP_NUM_TASKS=4 expect 0 'passed' "${launcher[@]}" 1 "$program" gen:poisson5:9x9

# Faults of the file system. The limit on file sizes must leave room for Open MPI's shared memory.
export OMPI_MCA_btl_sm_segment_size=4194304
cd "$work"
printf '%%%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n' >a.mtx
deep=$(printf '%0150d/%0150d' 0 0)
mkdir -p "$deep"
expect 2 'on rank 1, unlike on rank 0' with_rank_1 "cd $deep" a.mtx
for output in y.h5 y.mtx y.petsc; do
  expect 0 'passed' "${launcher[@]}" 2 "$program" a.mtx -o "$deep/$output"
  echo earlier >$output
  expect 1 "$output was not written" "${launcher[@]}" 2 \
    env --ignore-signal=XFSZ prlimit --fsize=6000000 "$program" gen:poisson5:1000x1000 --verify off -o $output
  expect 1 "$output was not written" "${launcher[@]}" 2 \
    env --ignore-signal=XFSZ prlimit --fsize=6000000 "$program" spgemm gen:poisson5:300x300 --memory 2M -o $output
  expect 1 "$output was not written" "${launcher[@]}" 2 \
    env --ignore-signal=XFSZ prlimit --fsize=6000000 "$program" convert gen:poisson5:500x500 -o $output
  expect 0 earlier cat $output
done
expect 1 'standard output' sh -c '"$@" >/dev/full' - "$program" norm a.mtx

# The batch script, with a stand-in for srun.
printf '#!/bin/sh\nshift 2\nexec %s 2 "$@"\n' "${launcher[*]}" >"$work/srun"
chmod +x "$work/srun"
script=$(dirname "$0")/../../slurm/spmv.sbatch
PATH=$work:$PATH DSPMV=$program SLURM_JOB_ID=7 expect 1 'needs a GPU' bash "$script" gen:poisson5:9x9
expect 0 '"exit": 1' cat dspmv-7.json
echo "launch: all cases passed"
