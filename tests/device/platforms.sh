#!/usr/bin/env bash
# The program among OpenCL platforms, on PoCL: the choice of devices, the cache of programs, and signals.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
cd "$work"
unset XDG_CACHE_HOME POCL_CACHE_DIR
export HOME=$work/home
cache=$HOME/.cache/dspmv/opencl
product=(gen:poisson5:9x9 --format ell --device portable)

mkdir no-vendors
no_platform="export OCL_ICD_VENDORS=$work/no-vendors OCL_ICD_FILENAMES="
expect 1 'rank 1: no OpenCL platform is installed' with_rank_1 "$no_platform" "${product[@]}"
expect 0 'check      passed' with_rank_1 "$no_platform" gen:poisson5:9x9
expect 2 'no OpenCL platform or device has such a name; this rank sees' "$program" gen:poisson5:9x9 --device abacus
expect 2 'cannot go with --backend cpu' "$program" "${product[@]}" --backend cpu
expect 2 'cannot go with --backend opencl' "$program" "${product[@]}" --transport nccl

# Ranks fill an empty cache side by side, and spread over the devices.
POCL_DEVICES='pthread pthread' expect 0 '3 ranks on 2 x ' "${launcher[@]}" 3 "$program" "${product[@]}" --report r.json
grep -q '"device": ".*(Portable Computing Language) with OpenCL"' r.json || fail "the report does not name the device"
[[ -n $(ls "$cache") && -z $(find "$cache" -type f -name '*.*' ! -name '*.lock') ]] || fail "the cache holds no program, or a draft"
expect 0 'check      passed' "$program" gen:poisson5:9x9 --format ell \
  --device "$(sed -n 's/.*"device": "\(.*\)".*/\1/p;T;q' r.json)"

# Each rank sees only one device, and they differ.
POCL_DEVICES=pthread expect 0 '2 ranks on 2 x ' with_rank_1 'export POCL_DEVICES=basic' "${product[@]}"

touch compiled
expect 0 'check      passed' "${launcher[@]}" 3 "$program" "${product[@]}"
[[ -z $(find "$cache" -type f -newer compiled) ]] || fail "a program was compiled twice"
truncate --size 100 "$cache"/*
expect 0 'check      passed' "$program" "${product[@]}"

# Even root cannot write below a file.
mkdir tmp
HOME=$work/compiled TMPDIR=$work/tmp expect 0 'check      passed' "$program" "${product[@]}"
[[ -z $(find tmp -name 'dspmv-*') ]] || fail "a temporary cache was left behind"
mkdir only-pocl
cp "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}/pocl.icd" only-pocl
OCL_ICD_VENDORS=$work/only-pocl OCL_ICD_FILENAMES='' POCL_CACHE_DIR=$work/compiled/below \
  expect 1 'a cache that it cannot write to' "$program" "${product[@]}"

# PoCL then allows 256 MiB in one array. The matrix and each vector fit that, but not all of them together.
POCL_MEMORY_LIMIT=1 expect 0 'check      passed' "$program" bench spmv gen:uniform:1000000x15500000,per_row=1 \
  --repeat 1 --device portable --format ell --vectors 2 --verify sample
POCL_MEMORY_LIMIT=1 expect 1 'use more ranks, which may share' "$program" eigs gen:poisson5:100x100 --basis 4000 \
  --device portable
POCL_MEMORY_LIMIT=1 expect 1 'use more GPUs' "$program" eigs gen:poisson5:200x200 --basis 4000 --device portable

# PoCL installs signal handlers of its own, even where auto only looks for a GPU, as it does on a host with a GPU driver.
# As under nohup, a solver must still ignore SIGHUP, and then stop with a checkpoint.
for backend in opencl auto; do
  (trap '' HUP && exec "$program" lsqr gen:poisson5:500x500 ones --backend $backend --checkpoint $backend.h5 \
    --checkpoint-every 1 >log 2>&1) &
  until [[ -e $backend.h5 ]] || ! kill -0 $!; do sleep 0.1; done
  kill -HUP $! && sleep 0.2 && kill -TERM $!
  status=0
  wait $! || status=$?
  judge "$status" 75 resumes "a solver with --backend $backend that got SIGHUP and SIGTERM"
done
