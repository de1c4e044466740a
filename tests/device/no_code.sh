#!/usr/bin/env bash
# A GPU for which the build has no code: the driver is told to take only PTX, and not to compile any.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
choose_device

no_code='export CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1 CUDA_CACHE_DISABLE=1'
expect 1 'rank 1: this build has no code that the' with_rank_1 "$no_code" gen:poisson5:9x9 "${on_device[@]}"
grep -F -- '-DCMAKE_CUDA_ARCHITECTURES=' "$work/log" || fail "the message names no cure"
