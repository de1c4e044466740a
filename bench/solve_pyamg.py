#!/usr/bin/env python3
"""Times linear solves on one CPU core, set-up included: dspmv with no options, beside the best of PyAMG's solvers."""

import argparse
import functools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyamg
import scipy.sparse

SUITE_FILE = Path(__file__).resolve().parent.parent / "jobs" / "bench" / "solve_suite.inc"
SUITE = re.findall(r'^\{"(.+)",', SUITE_FILE.read_text(), re.MULTILINE)
TOLERANCE = 1e-8
MOST_ITERATIONS = 500


def shrunk(matrix: str, divisor: float) -> str:
    """The same grid, with about 1/divisor of its rows."""
    kind, _, size = matrix.rpartition(":")
    lengths = size.split("x")
    return kind + ":" + "x".join(str(max(2, round(int(n) / divisor ** (1 / len(lengths))))) for n in lengths)


def call(program: str, *arguments: str | Path) -> None:
    subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL)


def dspmv_result(program: str, file: Path) -> Any:
    """Its serial check has passed, or the call would have failed."""
    report = file.with_suffix(".json")
    call(program, "solve", file, "ones", "--backend", "cpu", "--threads", "1", "--report", report)
    return json.loads(report.read_text())["result"]


def pyamg_run(set_up: Callable[[], Any], a: Any, method: str) -> tuple[float, int]:
    """Returns the milliseconds and the iterations. The time is infinite if the true residual is far from small."""
    b = np.ones(a.shape[0])
    residuals: list[float] = []
    start = time.perf_counter()
    try:
        x = set_up().solve(b, tol=TOLERANCE, maxiter=MOST_ITERATIONS, accel=method, residuals=residuals)
    except ValueError:  # a level holds a NaN
        return math.inf, 0
    ms = 1e3 * (time.perf_counter() - start)
    # Its GMRES stops on the preconditioned residual, which this does not hold against it.
    is_solved = np.linalg.norm(b - a @ x) <= 100 * TOLERANCE * np.linalg.norm(b)
    return ms if is_solved else math.inf, len(residuals) - 1


def pyamg_candidates(a: Any, block_size: int) -> dict[str, Callable[[], tuple[float, int]]]:
    is_symmetric = (a != a.T).nnz == 0
    blocks = a.tobsr((block_size, block_size)) if block_size > 1 else a
    symmetry = "hermitian" if is_symmetric else "nonsymmetric"

    def aggregation(method: str) -> tuple[float, int]:
        own = blocks.copy()  # PyAMG leaves its estimates of the spectrum on a matrix
        return pyamg_run(lambda: pyamg.smoothed_aggregation_solver(own, symmetry=symmetry), a, method)

    def classical(method: str) -> tuple[float, int]:
        own = a.copy()
        return pyamg_run(lambda: pyamg.ruge_stuben_solver(own), a, method)

    # The classical solver knows no blocks, and breaks down on elasticity.
    return {
        f"{solver.__name__} {method}": functools.partial(solver, method)
        for solver in ([aggregation, classical] if block_size == 1 else [aggregation])
        for method in (["cg"] if is_symmetric else ["gmres", "bicgstab"])
    }


def compare(program: str, folder: Path, matrix: str, turns: int) -> float:
    """Prints a row, and returns its ratio. The sides take turns, so that a slow spell of the machine falls on both."""
    file = folder / "a.npz"
    call(program, "convert", matrix, "-o", file, "--verify", "off")
    a = scipy.sparse.csr_matrix(scipy.sparse.load_npz(file))
    candidates = pyamg_candidates(a, 3 if matrix.startswith("gen:elasticity") else 1)
    first_turn = {name: run() for name, run in candidates.items()}
    best = min(first_turn, key=lambda name: first_turn[name])
    theirs, iterations = first_turn[best]
    ours = dspmv_result(program, file)
    for _ in range(turns - 1):
        theirs = min(theirs, candidates[best]()[0])
        ours = min(ours, dspmv_result(program, file), key=lambda result: result["ms"])
    ratio = theirs / float(ours["ms"])
    print(f"{matrix:30} {ours['ms']:9.0f} {ours['iterations']:5} {theirs:9.0f} {iterations:5} {ratio:6.2f}  {best}")
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", help="square matrices (default: the seven of `dspmv bench solve`)")
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("--shrink", type=float, default=16, help="divides the rows of those seven (default: 16)")
    parser.add_argument("--turns", type=int, default=3, help="for each side; the best counts")
    options = parser.parse_args()
    if options.turns < 1 or options.shrink < 1:
        parser.error("--turns and --shrink must be at least 1")

    # BLAS has counted its cores by now, so only a new process keeps to one thread.
    if len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {min(cores)})
        os.execv(sys.executable, [sys.executable, "-u", *sys.argv])

    print(f"{'matrix':30} {'dspmv ms':>9} {'steps':>5} {'PyAMG ms':>9} {'steps':>5} {'ratio':>6}  PyAMG's best")
    ratios = []
    for matrix in options.matrices or [shrunk(name, options.shrink) for name in SUITE]:
        with tempfile.TemporaryDirectory() as folder:
            ratios.append(compare(options.program, Path(folder), matrix, options.turns))
    solved = [ratio for ratio in ratios if math.isfinite(ratio)]
    if solved:
        mean = statistics.geometric_mean(solved)
        print(f"PyAMG {pyamg.__version__} solved {len(solved)}: {mean:.2f} in the mean, {min(solved):.2f} at worst")


if __name__ == "__main__":
    main()
