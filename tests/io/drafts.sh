#!/usr/bin/env bash
# Runs that are signalled while they write, and the names of files under ROMIO.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
choose_device
cd "$work"
mkdir out
echo earlier >out/a.mtx
matrix=gen:poisson27:80x80x80,random

has_draft() {
  [[ -n $(find out -name draft -size +0 2>/dev/null) ]]
}

# start COMMAND...: returns once the run has written some of its draft.
start() {
  "$@" >log 2>&1 &
  job=$!
  until has_draft; do
    kill -0 "$job" || fail "the run ended before it was seen to write"
    sleep 0.005
  done
}

# ends_cleanly WHAT
ends_cleanly() {
  ! wait "$job" || fail "$1 did not end the run"
  [[ $(ls -A out) == a.mtx && $(<out/a.mtx) == earlier ]] || fail "$1 left: $(ls -A out)"
}

alone=(env --default-signal "$program" convert "$matrix" -o out/a.mtx)
for signal in INT TERM HUP; do
  start "${alone[@]}"
  kill "-$signal" "$job"
  ends_cleanly "$signal"
done

# The launcher kills the other ranks, of which rank 0 could not act here in any case.
start on_ranks 3 convert "$matrix" -o out/a.mtx
kill -STOP "$(<pid.0)"
kill -TERM "$(<pid.2)"
ends_cleanly "TERM to one rank"

start on_ranks 3 convert "$matrix" -o out/a.mtx --stall-timeout 2
kill -STOP "$(<pid.0)"
ends_cleanly "the watchdog"

# A writer that is only stopped keeps its draft, and one that was killed does not.
start env --ignore-signal=HUP "$program" convert "$matrix" -o out/a.mtx
kill -HUP "$job"
sleep 0.05
kill -STOP "$job"
expect 0 passed "$program" convert gen:poisson5:3x3 -o out/a.mtx
has_draft && kept=yes
kill -KILL "$job"
wait "$job" || true
[[ -v kept ]] || fail "the draft of a live writer was removed"
expect 0 passed "$program" convert gen:poisson5:3x3 -o out/a.mtx
[[ $(ls -A out) == a.mtx ]] || fail "a killed run's draft is left"

romio=$(ompi_info --parsable 2>/dev/null | grep -o -m 1 'romio[0-9]\+' | head -n 1) || true
for io in '' $romio; do
  [[ -z $io ]] || export OMPI_MCA_io=$io
  mkdir -p 12:30
  from=gen:poisson5:9x9
  for to in 12:30/a.csr 12:30/a.h5 12:30/b:c.petsc 12:30/b:c.h5 ufs:a.csr ufs:a.h5 12:30/a.mtx; do
    expect 0 '81 x 81, 369 entries' run_on_ranks 2 convert "$from" -o "$to"
    from=$to
  done
done
echo "drafts: all cases passed"
