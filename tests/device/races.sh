#!/usr/bin/env bash
# Every OpenCL kernel at a small size, on Oclgrind's simulated GPU, which finds data races and stray accesses.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
command -v oclgrind >/dev/null || exit 77
back_end=$(realpath "$(dirname "$0")/../../src/device/opencl")
cd "$work"
export XDG_CACHE_HOME=$work/cache

# simulate RANKS COMMAND...
simulate() {
  "${launcher[@]}" "$1" oclgrind --data-races --check-api --inst-counts --global-mem-size 4000000000 "${@:2}" \
    >counts 2>log || fail "${*:2}"
  ! grep -qE 'Kernel:|Oclgrind -|Oclgrind:|OCLGRIND' log || fail "Oclgrind has findings in: ${*:2}"
  sed -n "s/.*Instructions executed for kernel '\(.*\)_kernel'.*/\1/p" counts >>ran
  echo "clean after $SECONDS s: ${*:3}"
}

# is_clean RANKS ARGUMENT...
is_clean() {
  simulate "$1" "$program" "${@:2}" --backend opencl
}

is_clean 2 spmv gen:arrow:500 --format sell --repeat 1 --transpose
is_clean 1 spmv gen:uniform:2x90000,per_row=18000 --format csr --repeat 1
is_clean 1 spmv gen:rmat:7 --format sell --repeat 1 --precision f32
is_clean 1 spmv gen:hofstadter:20x10 --format sell --repeat 1 --adjoint
is_clean 1 spmv gen:fem3:2x2x3 --format sell --repeat 1
is_clean 1 spmv gen:poisson5:5x5 --format ell --repeat 1
is_clean 2 spgemm gen:rmat:6
is_clean 1 spgemm gen:uniform:2x300,per_row=280 gen:uniform:300x140000,per_row=10 --precision f32
is_clean 1 eigs gen:hofstadter:3x3 --all --method jacobi
is_clean 1 eigs gen:heisenberg:8 -k 1 --method iterative --basis 16 --tol 1e-2
is_clean 1 svds gen:uniform:40x6,per_row=3 -k 1 --center
is_clean 1 lsqr gen:uniform:20x4,per_row=2,phases ones
DSPMV_TEST_RANKS=1 simulate 1 "$(dirname "$program")/tests/dspmv_tests" '[oclgrind]'

# The host names each function that it calls in quotes.
sed -n 's/^static inline void \(\w*\)(.*/\1/p' "$back_end"/kernels/*.cl >defined
while read -r name; do
  ! grep -qr "\"$name\"" "$back_end/operations" || grep -qx "$name" ran || echo "$name"
done <defined >log
[[ -s defined && ! -s log ]] || fail "no job here runs these kernels"
