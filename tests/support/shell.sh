# shellcheck shell=bash
# Shared by the tests of the program as a process. Each is called as TEST PROGRAM LAUNCHER..., where the launcher's words
# end before the number of ranks, and works in a folder of its own.

program=$(realpath "$1")
launcher=("${@:2}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  cat "$work/log"
  echo "FAILED: $*"
  exit 1
}

# judge ACTUAL STATUS TEXT WHAT: the run has ended with the status, and its log has the text exactly once.
judge() {
  [[ $1 == "$2" && $(grep -cF -- "$3" "$work/log") == 1 ]] ||
    fail "expected status $2 and '$3' once, but got status $1, from: $4"
}

# expect STATUS TEXT COMMAND...
expect() {
  local status=0
  "${@:3}" >"$work/log" 2>&1 || status=$?
  judge "$status" "$1" "$2" "${*:3}"
}

# with_rank_1 SETUP ARGUMENT...: runs on two ranks, of which only the second first runs the shell command SETUP.
with_rank_1() {
  "${launcher[@]}" 2 sh -c "[ \$OMPI_COMM_WORLD_RANK = 0 ] || $1; exec \"\$@\"" - "$program" "${@:2}"
}

# The back end and transport that DSPMV_TEST_DEVICE names, as options. It skips the test if they need a GPU in vain.
choose_device() {
  local device=${DSPMV_TEST_DEVICE:-cpu}
  on_device=(--backend cpu)
  [[ $device != cpu ]] || return 0
  on_device=(--backend opencl)
  [[ $device != opencl ]] || return 0
  "$program" gen:poisson5:2x2 --backend cuda >/dev/null || exit 77
  on_device=(--backend cuda --transport "${device#cuda-}")
}

# on_ranks RANKS ARGUMENT...: becomes the launcher of a run on that device. Rank N leaves its process id in the file
# pid.N. NCCL lets ranks share a GPU only if it takes them for different hosts.
on_ranks() {
  # shellcheck disable=SC2016
  exec "${launcher[@]}" "$1" sh -c 'rank=$OMPI_COMM_WORLD_RANK; echo $$ >pid.$rank; NCCL_HOSTID=rank-$rank exec "$@"' - \
    "$program" "${@:2}" "${on_device[@]}"
}

run_on_ranks() {
  (on_ranks "$@")
}
