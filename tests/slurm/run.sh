#!/usr/bin/env bash
# The batch scripts on a real SLURM of two nodes, all on this machine: run.sh PROGRAM LATE_RANK_LIBRARY.
# Status 77 means skipped.
# Root only prepares the namespaces. SLURM, which here authenticates no one, runs as nobody and has no network.
set -euo pipefail
program=${1:?usage: run.sh PROGRAM LATE_RANK_LIBRARY}
late_rank=${2:?usage: run.sh PROGRAM LATE_RANK_LIBRARY}
here=$(dirname "$(realpath "$0")")
export PATH=/usr/sbin:/usr/bin:/sbin:/bin # nobody may be unable to read the rest, such as a Python under /root

skip() {
  echo "slurm: skipped, because $1"
  exit 77
}

# When the first process of these namespaces ends, the kernel ends all the others.
isolated=(unshare --net --uts --ipc --pid --mount-proc --kill-child)
# A change of user would cancel --kill-child, but for --pdeathsig.
as_nobody=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --no-new-privs --pdeathsig=keep)
# SLURM listens on the host name's address, and resolves no name unless there is an address besides 127.0.0.1.
prepare='hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo && mount -t tmpfs shm /dev/shm'

((EUID == 0)) || skip "it takes root to make namespaces"
for tool in slurmctld slurmd sbatch ip ss unshare setpriv; do
  command -v $tool >/dev/null || skip "$tool is not installed"
done
python3 -I -c 'import matplotlib' 2>/dev/null || skip "the system's python3 has no Matplotlib"
reason=$("${isolated[@]}" sh -c "$prepare" 2>&1) || skip "namespaces cannot be set up here: $reason"

# Copies, because nobody may be unable to read the originals. The space tests the scripts' quoting.
scratch=$(mktemp -d /tmp/dspmv-slurm.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/a checkout"
cp -r "$here/../../slurm" "$scratch/a checkout"
cp "$program" "$scratch/a checkout/dspmv"
cp "$late_rank" "$scratch/late_rank.so"
cp "$here/cluster.sh" "$here/cases.sh" "$scratch"
chown -R nobody "$scratch"
cd "$scratch"

# Only SIGKILL ends the first process of a namespace. SIGALRM makes timeout send it at once.
setpriv --pdeathsig=ALRM timeout --foreground --signal=KILL 280 \
  "${isolated[@]}" sh -c "$prepare"' && exec "$@"' - "${as_nobody[@]}" \
  env -i PATH="$PATH" LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-}" HOME="$scratch" TMPDIR="$scratch" \
  ./cluster.sh ./cases.sh "$scratch/a checkout" &
cluster=$!
trap 'kill -ALRM $cluster; wait $cluster' INT TERM
wait $cluster
