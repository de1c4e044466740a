#!/usr/bin/env python3
"""Times eigs, svds and a step of lsqr on one GPU, beside CuPy's solvers, and compares their answers."""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg as peer
import numpy

RESIDUAL = 1e-8  # absolute, as CuPy's tolerance is
MOST_PEER_STEPS = 10_000
LONG_MS = 3000  # a solve by CuPy that takes longer is timed once
STEP_COUNTS = (5, 25)  # their difference leaves out all that is done once

PeerAnswer = tuple[Any, Callable[[], Any]]  # the values, and the residuals, which are left for after the timing


@dataclass(frozen=True)
class Problem:
    job: str
    matrix: str
    k: int = 0
    which: str = "largest"
    has_mass: bool = False

    def __str__(self) -> str:
        operands = self.matrix + (" with mass" if self.has_mass else "")
        return f"{self.job} {operands}" + (f", {self.k} {self.which}" if self.k else ", a step")


SUITE = [
    Problem("eigs", "heisenberg:26", 1, "smallest"),
    Problem("eigs", "heisenberg:26", 10, "smallest"),
    Problem("eigs", "rmat:22,edges=16,ones", 20),
    Problem("eigs", "poisson7:160x150x140", 10, "smallest"),
    Problem("eigs", "poisson7:128x128x128", 10, "smallest"),
    Problem("eigs", "poisson5:1000x900", 50, "smallest"),
    Problem("eigs", "elasticity:96x24x20", 10, "smallest", has_mass=True),
    Problem("svds", "rmat:20,edges=16", 50),
    Problem("lsqr", "uniform:8388608x1048576,per_row=12"),
]


@dataclass(frozen=True)
class Outcome:
    ours: float
    theirs: float
    remark: str
    first: float | None = None  # our time in a process that solves only once, as a batch job does


class Comparison:
    """Both sides on one matrix, which they read from the same file."""

    def __init__(self, options: argparse.Namespace, folder: Path, matrix: str) -> None:
        self.options = options
        self.folder = folder
        self.matrix = matrix
        self.path = folder / "a.csr"
        self.a = self.generate(matrix, self.path)

    def generate(self, matrix: str, path: Path) -> Any:
        """Writes the file for dspmv, and returns the matrix for CuPy."""
        convert = [self.options.program, "convert", f"gen:{matrix}", "-o", str(path), "--verify", "off"]
        subprocess.run([*self.options.launcher.split(), *convert], check=True, stdout=subprocess.DEVNULL)
        _, rows, cols, entries, _ = (int(word) for word in numpy.fromfile(path, "<u4", 5))
        words = numpy.fromfile(path, "<i4", rows + entries, offset=20)
        values = numpy.fromfile(path, "<f8", entries, offset=20 + words.nbytes)
        starts = numpy.concatenate(([0], numpy.cumsum(words[:rows]))).astype("i4")
        arrays = tuple(cupy.asarray(array) for array in (values, words[rows:], starts))
        return cupyx.scipy.sparse.csr_matrix(arrays, shape=(rows, cols))

    def dspmv(self, job: str, *arguments: object, repeat: int | None = None) -> Any:
        """Returns the report's result. The program fails unless it has converged and passed its check."""
        cupy.get_default_memory_pool().free_all_blocks()
        report = self.folder / "report.json"
        common = ["--backend", "cuda", "--repeat", repeat or self.options.repeat, "--verify", self.options.verify]
        command = [self.options.program, job, self.path, *arguments, *common, "--report", report]
        subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
        return json.loads(report.read_text())["result"]

    def tolerance(self) -> float:
        """Ours is relative to the 2-norm, which a rough solve finds well enough."""
        rough = peer.svds(self.a, 1, tol=1e-3, maxiter=300, return_singular_vectors=False)
        return RESIDUAL / (1.01 * float(rough[0]))

    def spectrum(self, problem: Problem) -> Outcome:
        which = ["--which", problem.which] if problem.job == "eigs" else []
        arguments = ["-k", problem.k, *which, "--tol", self.tolerance()]
        solvers = [partial(self.peer_spectrum, problem, basis) for basis in (None, 2 * problem.k + 60)]
        if problem.has_mass:
            arguments += ["--mass", self.folder / "m.csr"]
            solvers = [partial(self.peer_modes, problem, self.generate(f"{self.matrix},mass", self.folder / "m.csr"))]
        ours = self.dspmv(problem.job, *arguments)
        outcome = partial(Outcome, ours["ms"], first=self.dspmv(problem.job, *arguments, repeat=1)["ms"])
        values = numpy.sort(ours["values"])
        exact = poisson_spectrum(problem.matrix)
        is_off = exact is not None and abs(values - exact[: problem.k]).max() > 2 * RESIDUAL
        if max(ours["residuals"]) > RESIDUAL or is_off:
            raise SystemExit(f"dspmv is wrong on {problem}: {ours['values']}, residuals {ours['residuals']}")

        trials = []
        for solve in solvers:
            solve(steps=1)
            runs = [timed(partial(solve, steps=MOST_PEER_STEPS))]
            if runs[0][0] < LONG_MS:
                runs += [timed(partial(solve, steps=MOST_PEER_STEPS)) for _ in range(self.options.repeat - 1)]
            trials.append(sorted(runs, key=lambda run: run[0])[len(runs) // 2])
        ms, (their_values, residuals) = min(trials, key=lambda trial: trial[0])
        residual = float(cupy.linalg.norm(residuals(), axis=0).max())
        if not residual <= 10 * RESIDUAL:
            return outcome(ms, f"not converged: a residual of {residual:.0e}")
        # Both lists hold true values, so the one that reaches less far inwards is the more complete.
        lead = (values - numpy.sort(their_values.get())) * (-1 if problem.which == "smallest" else 1)
        if lead.min() < -2 * RESIDUAL:
            raise SystemExit(f"dspmv misses a value of {problem}: {values}, where CuPy has {their_values}")
        return outcome(ms, "misses a value" if lead.max() > 2 * RESIDUAL else "agrees")

    def peer_spectrum(self, problem: Problem, basis: int | None, steps: int) -> PeerAnswer:
        if problem.job == "svds":
            u, values, vt = peer.svds(self.a, problem.k, ncv=basis, tol=RESIDUAL, maxiter=steps)
            return values, lambda: self.a.T @ u - vt.T * values
        which = "SA" if problem.which == "smallest" else "LA"
        values, v = peer.eigsh(self.a, problem.k, which=which, ncv=basis, tol=RESIDUAL, maxiter=steps)
        return values, lambda: self.a @ v - v * values

    def peer_modes(self, problem: Problem, mass: Any, steps: int) -> PeerAnswer:
        start = cupy.random.default_rng(1).standard_normal((self.a.shape[0], problem.k))
        jacobi = cupyx.scipy.sparse.diags(1 / self.a.diagonal(), format="csr")
        values, v = peer.lobpcg(self.a, start, B=mass, M=jacobi, tol=RESIDUAL, maxiter=steps, largest=False)
        return values, lambda: self.a @ v - (mass @ v) * values

    def least_squares(self) -> Outcome:
        b = numpy.random.default_rng(1).standard_normal(self.a.shape[0])
        numpy.save(self.folder / "b.npy", b)
        few, many = (self.dspmv("lsqr", self.folder / "b.npy", "--iterations", steps) for steps in STEP_COUNTS)
        ours = (many["ms"] - few["ms"]) / (many["iterations"] - few["iterations"])

        solve = partial(peer.lsmr, self.a, cupy.asarray(b), atol=0, btol=0, conlim=0)
        runs = [[timed(partial(solve, maxiter=steps)) for _ in range(self.options.repeat)] for steps in STEP_COUNTS]
        short, long = (statistics.median(ms for ms, _ in trials) for trials in runs)
        first, last = (trials[0][1] for trials in runs)
        agrees = math.isclose(many["residual_norm"], float(last[3]), rel_tol=1e-6)
        return Outcome(ours, (long - short) / (last[2] - first[2]), "agrees" if agrees else "another residual")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    result = work()
    cupy.cuda.Device().synchronize()
    return 1e3 * (time.perf_counter() - start), result


def poisson_spectrum(matrix: str) -> Any:
    """In closed form and ascending, or None for another matrix."""
    kind, size = matrix.split(":")
    if kind not in ("poisson5", "poisson7"):
        return None
    axes = (2 - 2 * numpy.cos(numpy.pi * numpy.arange(1, n + 1) / (n + 1)) for n in map(int, size.split("x")))
    return numpy.sort(sum(numpy.ix_(*axes)), axis=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("--launcher", default="", help="to generate the matrices faster, such as 'mpirun -np 16'")
    parser.add_argument("--repeat", type=int, default=3, help="solves, of which the median counts")
    parser.add_argument("--verify", default="auto", choices=["auto", "full", "sample", "off"])
    parser.add_argument("--folder", help="for a matrix of up to 2 GB")
    parser.add_argument("--only", default="", help="the problems whose line holds this text")
    options = parser.parse_args()

    print(f"{'problem':52} {'first ms':>9} {'dspmv ms':>9} {'CuPy ms':>9} {'ratio':>6}  CuPy's answer")
    ratios = []
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        comparison = None
        for problem in (problem for problem in SUITE if options.only in str(problem)):
            if comparison is None or comparison.matrix != problem.matrix:
                comparison = Comparison(options, Path(folder), problem.matrix)
            outcome = comparison.least_squares() if problem.job == "lsqr" else comparison.spectrum(problem)
            ratio = outcome.theirs / outcome.ours
            first = "-" if outcome.first is None else f"{outcome.first:.2f}"
            figures = f"{first:>9} {outcome.ours:9.2f} {outcome.theirs:9.2f} {ratio:6.2f}"
            print(f"{problem!s:52} {figures}  {outcome.remark}", flush=True)
            if problem.job == "eigs":
                ratios.append(ratio)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"eigs beside CuPy {cupy.__version__}: {mean:.2f} in the mean, {min(ratios):.2f} at worst")


if __name__ == "__main__":
    main()
