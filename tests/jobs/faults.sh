#!/usr/bin/env bash
# Ranks that are signalled, stopped, killed and cut off, and checkpoints that cannot be written.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
choose_device
cd "$work"

trap 'jobs -pr | xargs -r kill; rm -rf "$work"' EXIT

# Where hwloc loads PoCL, mpirun loses its handler for USR1.
export HWLOC_COMPONENTS=-opencl

# It would take hours.
endless=(lsqr gen:poisson5:900x800 random --iterations 100000000 --checkpoint state.h5)

# await CONDITION...: for a minute at most.
await() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 0.005
  done
}

has_draft() {
  compgen -G '.dspmv-*.part/draft' >/dev/null
}

# start OPTION...: the endless solve on three ranks, in the background. Returns once it iterates.
start() {
  rm -f state.h5
  on_ranks 3 "${endless[@]}" "$@" >log 2>&1 &
  job=$!
  await test -f state.h5
}

has_ended() {
  ! kill -0 "$job" 2>/dev/null
}

# ends STATUS TEXT: the job in the background does, by itself.
ends() {
  local status=0 began=$SECONDS
  await has_ended
  wait "$job" || status=$?
  judge "$status" "$1" "$2" "the job in the background"
  echo "status $status after $((SECONDS - began)) s: $2"
}

resumes() {
  expect 75 'resumed    from state.h5' run_on_ranks 2 "${endless[@]}" --time-limit 0
}

start --checkpoint-every 0.2
kill -USR1 "$job"
ends 75 'stopped by the signal USR1'
resumes

start --checkpoint-every 0.2
kill -TERM "$(<pid.2)"
ends 75 'stopped by the signal TERM'

for rank in 0 2; do
  start --checkpoint-every 1 --stall-timeout 4 --report stalled.json
  kill -STOP "$(<"pid.$rank")"
  ends 1 "dspmv: error: rank $rank on $(hostname -s) has given no sign of life for"
  expect 0 'no sign of life' cat stalled.json
  expect 0 placement cat stalled.json
done

# A job that is suspended as a whole has not stalled.
start --checkpoint-every 0.2 --stall-timeout 4
mapfile -t ranks < <(cat pid.[0-2])
kill -STOP "${ranks[@]}"
sleep 6
kill -CONT "${ranks[@]}"
sleep 1
kill -USR1 "$job"
ends 75 'stopped by the signal USR1'

# The ranks that lose their peer do not take the blame.
start --checkpoint-every 1
kill -KILL "$(<pid.1)"
ends 137 'signal 9 (Killed)'
! grep -q 'dspmv: error' log || fail "a survivor was blamed"

# Killed while it writes: the last checkpoint stands, and the next run clears the draft away.
start --checkpoint-every 0
stop_in_a_write() {
  kill -STOP "$(<pid.0)"
  has_draft && sleep 0.1 && has_draft && return
  kill -CONT "$(<pid.0)"
  return 1
}
await stop_in_a_write
kill -KILL "$(<pid.1)" "$(<pid.0)"
ends 137 'signal 9 (Killed)'
has_draft || fail "the kill missed the write"
resumes
! has_draft || fail "a draft is left"

SLURM_JOB_END_TIME=$(($(date +%s) + 2)) expect 75 'stopped for the time limit' run_on_ranks 2 "${endless[@]}"

if [[ ${on_device[-1]} == nccl ]]; then
  # The failure reaches one of NCCL's own threads, while the GPU waits for the halo.
  for timeout in 300 0; do
    LD_PRELOAD=$CUT_NETWORK start --checkpoint-every 1 --stall-timeout $timeout --report cut.json
    touch "cut.$(<pid.1)"
    ends 1 'dspmv: error: rank 1: NCCL failed while'
    expect 0 'rank 1: NCCL failed while' cat cut.json
  done
  resumes
fi

[[ ${on_device[1]} == cpu ]] || exit 0

# The check takes several times as long as the limit, while rank 1 waits.
expect 0 passed run_on_ranks 2 spgemm gen:fem3:20x20x20 --count-only --stall-timeout 1
expect 0 passed run_on_ranks 2 eigs gen:poisson5:24x24 --all --method jacobi --stall-timeout 1

# Nobody reads what rank 0 prints, as if to a file system that does not answer.
mkfifo pipe
exec 3<>pipe
timeout 0.2 cat /dev/zero >pipe || true
expect 1 'rank 0 on' sh -c 'exec "$@" >pipe' - "$program" gen:poisson5:9x9 --backend cpu --stall-timeout 1
grep -q 'has been blocked' log || fail "the stall is of another kind"

# The limit on file sizes must leave room for Open MPI's shared memory.
export OMPI_MCA_btl_sm_segment_size=4194304
without_room=("${launcher[@]}" 2 env --ignore-signal=XFSZ prlimit --fsize=6000000 "$program")
cp state.h5 earlier.h5
expect 1 'state.h5 was not written' "${without_room[@]}" "${endless[@]}" --backend cpu --time-limit 0
cmp state.h5 earlier.h5
rm state.h5
expect 0 'check      passed' "${without_room[@]}" lsqr gen:poisson5:900x800 ones --iterations 20 --backend cpu \
  --checkpoint state.h5 --checkpoint-every 0
grep -q 'warning: the run goes on without this checkpoint' log || fail "a failed checkpoint drew no warning"
echo "faults: all cases passed"
