#!/usr/bin/env bash
# What the test does with its cluster: cases.sh CHECKOUT, a folder with copies of slurm/ and of the program.
set -euo pipefail
checkout=$1
slurm=$checkout/slurm
mkdir 'the work' && cd 'the work'
export CUDA_VISIBLE_DEVICES=-1
job=none

fail() {
  tail -n 20 ../cluster/*.log "dspmv-$job.log" || true
  echo "FAILED: line ${BASH_LINENO[-2]}, job $job: $1"
  exit 1
}

check() { "$@" || fail "$*"; }

await() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    ((SECONDS < deadline)) || fail "waited in vain for: $*"
    sleep 0.1
  done
}

start_case() { echo "slurm: $1 (at $SECONDS s)"; }
submit() { job=$("$slurm/submit" --parsable "$@"); }
job_has() { [[ "$(scontrol --oneliner show job "$job") " =~ \ $1\  ]]; }
logged() { check grep -qF -- "$1" "dspmv-$job.log"; }

ends_with() {
  await job_has 'JobState=(COMPLETED|FAILED|CANCELLED|TIMEOUT)'
  check job_has "ExitCode=$1:0"
}

# reports FILE KEY=VALUE...: the report holds these values, as in verification.status=passed.
reports() {
  check python3 -I -c '
import functools, json, sys
for key, _, expected in (pair.partition("=") for pair in sys.argv[2:]):
    found = functools.reduce(dict.get, key.split("."), json.load(open(sys.argv[1])))
    assert str(found) == expected, f"{key} is {found}"' "$@"
}

# on_both_nodes STEP...: exactly these steps of the job had ranks on both nodes.
on_both_nodes() { check test "$(sort -u "ranks-$job" | cut -d ' ' -f 1 | uniq -d | xargs)" = "$*"; }

# step_cpus COUNT...: the steps of the job had so many CPUs each.
step_cpus() { check test "$(sort -u "cpus-$job" | cut -d = -f 2 | xargs)" = "$*"; }

# The program, behind a note of where each rank runs, and the faults that a case asks for.
cat >"$checkout/witness" <<'END'
#!/bin/sh
[ "$MODULES" = loaded ] || exit 9
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
echo "$SLURM_STEP_ID $SLURMD_NODENAME" >>"ranks-$job"
echo "$SLURM_STEP_ID $(scontrol show step "$SLURM_JOB_ID.$SLURM_STEP_ID" | grep -o ' CPUs=[0-9]*')" >>"cpus-$job"
echo "$SLURM_JOB_END_TIME" >"end-$job"
echo "$SLURM_WAIT" >"wait-$job"
[ "$DOOMED_RANK" != "$SLURM_PROCID" ] || kill -KILL $$
LD_PRELOAD=$PRELOAD exec "${0%/*}/dspmv" "$@"
END
chmod +x "$checkout/witness"

# All that this site changes.
cat >>"$slurm/site.sh" <<'END'
sbatch_options=(--partition=cpus --ntasks-per-node=2 --gpus-per-node=0)
load_modules() { export MODULES=loaded$UNSET; }
backend=cpu
max_restarts=1
END

printf '%%%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 3\n2 2 4\n' >'a & b.mtx'

start_case 'the daemons listen on loopback only'
check test "$(ss -Hltn | awk '{ sub(/:.*/, "", $4); print $4 }' | sort -u)" = 127.0.0.1

start_case 'one node'
submit "$slurm/spmv.sbatch" 'a & b.mtx' --x ones -o 'y 1.mtx'
ends_with 0
reports "dspmv-$job.json" ranks=2 backend=cpu result.norm=5.0 verification.status=passed
logged passed
check job_has CPUs/Task=1
check test -s 'y 1.mtx'

start_case "--device overrides the site's back end"
submit "$slurm/spmv.sbatch" gen:poisson5:9x9 --device abacus
await job_has JobState=FAILED
check grep -qF '"abacus"' "dspmv-$job.json"
grep -qF '"--backend"' "dspmv-$job.json" && fail 'it got both options'

start_case 'a lone copy of spmv.sbatch'
cp "$slurm/spmv.sbatch" lone.sbatch
export DSPMV=$checkout/witness
job=$(MODULES=loaded PRELOAD=../late_rank.so sbatch --parsable --partition=cpus --nodes=2 --ntasks-per-node=1 \
  --gpus-per-node=0 --exclusive lone.sbatch 'a & b.mtx')
ends_with 1
logged 'rank 0 is late'
logged 'needs a GPU'
check test "$(<"wait-$job")" = 120
reports "dspmv-$job.json" exit=1 ranks=2
step_cpus 8

start_case 'a site with GPUs gives each rank four CPUs, in every step'
cp -r "$slurm" gpu-site
echo 'sbatch_options=(--partition=cpus --ntasks-per-node=2); backend=cuda' >>gpu-site/site.sh
job=$(gpu-site/submit --parsable gpu-site/scaling.sbatch spmv gen:poisson5:9x9 --backend cpu)
ends_with 0
step_cpus 4 8 16

start_case 'or as many as are asked for, or one if it gets no GPU'
for asked in '--cpus-per-task=3 3' '--gpus-per-node=0 1' '--gpus-per-node 0 1'; do
  read -ra words <<<"${asked% *}"
  job=$(gpu-site/submit --parsable --hold "${words[@]}" gpu-site/multinode.sbatch)
  check job_has "CPUs/Task=${asked##* }"
  scancel "$job"
done

start_case 'two nodes'
submit "$slurm/multinode.sbatch" spgemm gen:poisson5:40x40 --backend=cpu --report 'my report.json'
ends_with 0
reports 'my report.json' job=spgemm ranks=4 verification.status=passed
on_both_nodes 0

start_case 'a rank that is slow to start gets no message too early'
PRELOAD=../late_rank.so submit --ntasks-per-node=1 "$slurm/multinode.sbatch" gen:poisson5:9x9
ends_with 0
logged 'rank 0 is late'
check test "$(<"wait-$job")" = 120

start_case 'an array, in which one task fails'
printf '%s\n' 'a & b.mtx' gen:poisson5:9x9 >'my list'
submit --array=1-3 --nodes=2 --ntasks-per-node=1 "$slurm/array.sbatch" 'my list' spmv {} -o {}.h5
array=$job
for task in 1 2; do
  job=${array}_$task
  ends_with 0
  reports "dspmv-$job.json" matrix.rows=$((task == 1 ? 2 : 81)) verification.status=passed
  on_both_nodes 0
done
check test -s 'a & b.mtx.h5'
job=${array}_3
ends_with 2
logged 'my list has no matrix on line 3'

start_case 'strong and weak scaling'
submit "$slurm/scaling.sbatch" spmv gen:poisson5:60x60 'gen:poisson5:60x{20}' --repeat 3
ends_with 0
for ranks in 1 2 4; do
  reports "dspmv-$job/1-strong-$ranks.json" ranks=$ranks matrix.rows=3600
  reports "dspmv-$job/2-weak-$ranks.json" ranks=$ranks matrix.rows=$((1200 * ranks))
done
on_both_nodes 2 5
check grep -q '>Strong scaling of gen:poisson5:60x60' "dspmv-$job/scaling.svg"
check grep -q '>Weak scaling from gen:poisson5:60x20' "dspmv-$job/scaling.svg"
check test "$(grep -c '^| [124] |' "dspmv-$job/scaling.md")" = 6

start_case 'scaling goes on after a run that fails'
submit --nodes=1 "$slurm/scaling.sbatch" lsqr absent.mtx gen:poisson5:9x9 -- ones
ends_with 2
check test "$(grep -c '^| [12] |' "dspmv-$job/scaling.md")" = 2

start_case 'the figures and the text of the plot'
# made_up RANKS ENTRIES MS: writes such a report, and prints its name.
made_up() {
  printf '{"command": ["dspmv", "$^$.mtx"], "job": "spmv", "exit": 0, "resumed": false, "backend": "cpu",
    "precision": "f64", "ranks": %s, "matrix": {"nnz": %s}, "result": {"ms": %s}}' "$@" >"$1-$2.json"
  echo "$1-$2.json"
}
plot() { python3 "$slurm/plot_scaling.py" -o plot.svg "$@" &>plot.txt; }
check plot --strong "$(made_up 8 10 2)" "$(made_up 2 10 6)" --weak 2-10.json "$(made_up 4 20 12)"
check grep -qxF '| 8 | 10 | 2.000 | 3.00 | 75% |' plot.txt
check grep -qxF '| 4 | 20 | 12.000 | 1.00 | 50% |' plot.txt
check grep -qF 'of $^$.mtx' plot.svg
plot --strong 2-10.json 4-20.json && fail 'two matrices passed for strong scaling'
check grep -qF 'different matrices' plot.txt

solve=(--nodes=2 --ntasks-per-node=1 "$slurm/solve.sbatch" eigs gen:poisson5:400x380 -k 10 --which smallest)

start_case 'a solve that is signalled, requeued and finished'
submit "${solve[@]}" --checkpoint-every 0.1
await test -e "dspmv-$job.checkpoint"
scancel --signal=USR1 "$job"
await job_has Restarts=1
reports "dspmv-$job.json" exit=75 resumed=False
ends_with 0
check job_has Restarts=1
reports "dspmv-$job.json" exit=0 resumed=True result.converged=True verification.status=passed
logged 'for restart 1'
on_both_nodes 0
check test $(($(<"end-$job") - $(date +%s))) -gt $((4 * 3600 - 300))

start_case 'a solve that is cancelled is not requeued'
submit "${solve[@]}" --checkpoint-every 0.1
await test -e "dspmv-$job.checkpoint"
scancel "$job"
await job_has JobState=CANCELLED
check job_has Restarts=0

start_case 'a solve that does not converge is not requeued'
submit "${solve[@]}" --max-iterations 50
ends_with 4
check job_has Restarts=0

start_case 'a solve that loses a rank before MPI has started ends, and is not requeued'
DOOMED_RANK=1 SLURM_WAIT=1 submit "${solve[@]}"
await job_has JobState=FAILED
check job_has Restarts=0

start_case 'a solve that uses up its restarts'
submit "${solve[@]}" --time-limit 0.001 --checkpoint 'my checkpoint'
await job_has Restarts=1
ends_with 75
check job_has Restarts=1
logged 'has used its 1 restarts'
check test -s 'my checkpoint'

start_case 'srun without PMIx'
job=plain
srun --partition=cpus --mpi=none --ntasks=2 "$checkout/dspmv" gen:poisson5:9x9 &>"dspmv-$job.log" && fail 'it ran'
logged --mpi=pmix

echo "slurm: all cases passed in $SECONDS s"
