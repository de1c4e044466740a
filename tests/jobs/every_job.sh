#!/usr/bin/env bash
# Every job once, on DSPMV_TEST_RANKS ranks.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
choose_device
cd "$work"

passes() {
  expect 0 'check      passed' run_on_ranks "$DSPMV_TEST_RANKS" "$@"
  echo "passed: $*"
}

passes convert gen:poisson27:9x8x7 -o a.mtx
passes info a.mtx --gpus 100
passes spmv a.mtx --partition graph --repeat 2 -o y.h5
passes spmv gen:uniform:100000x70000,per_row=40 --repeat 2
passes spmv gen:poisson5:3x3 --transpose --precision f32 --repeat 2
passes norm gen:uniform:200x40 --two
passes spgemm a.mtx gen:uniform:504x50,per_row=2 --galerkin -o c.h5
passes eigs a.mtx -k 1 --partition graph -o e.h5
passes eigs gen:poisson5:6x5 --all
passes eigs gen:poisson5:6x5 --all --method jacobi
passes eigs gen:elasticity:6x3x3 --mass gen:elasticity:6x3x3,mass --which smallest -k 1
passes eigs gen:poisson5:3x3 --near 4 -k 3 --max-iterations 999
passes eigs gen:uniform:9x9,per_row=4 --general -k 2 --method iterative -o g.npz
passes eigs gen:rmat:8 --method power
passes svds gen:uniform:300x24 -k 4 --center -o s.h5
passes solve a.mtx y.h5 --partition graph -o x.h5
passes solve gen:poisson5:3x3 index --method minres --preconditioner jacobi
expect 75 'resumes' run_on_ranks 1 solve gen:convection:12x11x10 ones --checkpoint solve.h5 --time-limit 0
passes solve gen:convection:12x11x10 ones --checkpoint solve.h5
expect 75 'resumes' run_on_ranks "$DSPMV_TEST_RANKS" lsqr a.mtx y.h5 --checkpoint state.h5 --time-limit 0
passes lsqr a.mtx y.h5 --checkpoint state.h5 -o x.h5
passes convert gen:hofstadter:6x5,flux=0.2 -o h.npz
passes info h.npz --gpus 4
passes spmv gen:poisson5:3x3,phases --adjoint --alpha -i --repeat 2
passes spmv a.mtx --alpha 1+2i --repeat 2 -o z.h5
passes spgemm h.npz gen:uniform:30x7,per_row=2,phases --galerkin -o c.h5
passes eigs h.npz -k 1 --method iterative
passes lsqr a.mtx z.h5 --tol 1e-4
passes bench spmv a.mtx --repeat 1
passes bench spgemm a.mtx --repeat 1
passes bench solve gen:poisson5:3x3 --repeat 1
