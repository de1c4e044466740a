#!/usr/bin/env bash
# The library as a part of a user's build, which needs none of the program's libraries.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
tests=$(realpath "$(dirname "$0")/..")

absent=()
for package in HDF5 LibArchive CLI11 nlohmann_json Catch2; do absent+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON"); done
expect 0 'Generating done' cmake -S "$tests/packaging/fetch_content" -B "$work/build" "${absent[@]}" \
  -DDSPMV_CUDA=OFF -DDSPMV_WERROR="${DSPMV_WERROR:-OFF}"
expect 0 'Built target own_rows' cmake --build "$work/build" --parallel "$(nproc)"
EXAMPLES=$work/build/examples "$tests/library/examples.sh" "$@"

# A user's own CUDA code may be for cards that are older than our kernels allow.
if "$program" --version | grep -F 'cuda (' >/dev/null; then
  expect 0 'Generating done' cmake -S "$tests/packaging/fetch_content" -B "$work/older" -G 'Unix Makefiles' \
    -DCMAKE_CUDA_ARCHITECTURES=75
  architectures=$(grep -rhoE --include=flags.make 'arch=compute_[0-9]+' "$work/older" | sort -u | xargs)
  expected='arch=compute_80 arch=compute_90'
  if nvcc --list-gpu-arch | grep -x compute_120 >/dev/null; then
    expected="arch=compute_100 arch=compute_120 $expected"
  fi
  [[ $architectures == "$expected" ]] || fail "the kernels would have $architectures"
fi
