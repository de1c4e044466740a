#!/usr/bin/env python3
"""Times the way from a file to distributed CSR: beside SciPy, on more ranks, and at ten times the size."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import scipy.io
import scipy.sparse

PER_ROW = 12
BYTES_IN_A_LINE = 35
EXTENSIONS = ("mtx", "h5", "csr")

# In a process of its own, as dspmv is. SciPy would start a thread for each core of the machine, allowed or not.
SCIPY_TURN = """
import sys, time, scipy.io, scipy.io._fast_matrix_market as reader
reader.PARALLELISM = int(sys.argv[2])
start = time.perf_counter()
a = scipy.io.mmread(sys.argv[1]).tocsr()
print(time.perf_counter() - start, a.nnz)
"""


@dataclass(order=True)
class Reading:
    seconds: float
    entries: int
    peak_bytes: int = 0


@dataclass
class Bench:
    program: str
    folder: Path
    turns: int

    def on_cores(self, cores: int, *command: str) -> str:
        allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        return subprocess.check_output(["taskset", "-c", allowed, *command], text=True)

    def run(self, ranks: int, cores: int, *arguments: str) -> Any:
        """Returns the report."""
        report = self.folder / "report.json"
        launcher = ["mpirun", "--use-hwthread-cpus", "--bind-to", "none", "-np", str(ranks)]
        options = ["--threads", "1", "--verify", "off", "--report", str(report)]
        self.on_cores(cores, *launcher, self.program, *arguments, *options)
        return json.loads(report.read_text())

    def ours(self, path: Path, ranks: int, cores: int) -> Reading:
        report = self.run(ranks, cores, "info", str(path))
        seconds = report["seconds"]["read"] + report["seconds"]["partition"]
        return Reading(seconds, report["matrix"]["nnz"], max(report["memory"]["host_peak_bytes"]))

    def theirs(self, path: Path, cores: int) -> Reading:
        python = [sys.executable, "-W", "ignore::DeprecationWarning"]
        seconds, entries = self.on_cores(cores, *python, "-c", SCIPY_TURN, str(path), str(cores)).split()
        return Reading(float(seconds), int(entries))

    def best_of(self, *sides: Callable[[], Reading]) -> list[Reading]:
        """The sides take turns, so that a slow spell of the machine falls on all. A turn is two runs in a row, since
        the first pays for memory that a virtual machine has handed back to its host."""
        rounds = [[min(side(), side()) for side in sides] for _ in range(self.turns)]
        return [min(readings) for readings in zip(*rounds, strict=True)]

    def make_files(self, rows: int, cores: int) -> dict[str, Path]:
        paths = {extension: self.folder / f"{rows}.{extension}" for extension in EXTENSIONS}
        for path in paths.values():
            self.run(cores, cores, "convert", f"gen:uniform:{rows}x{rows},per_row={PER_ROW}", "-o", str(path))
        return paths


def shuffled_copy(path: Path) -> Path:
    a = scipy.io.mmread(path)
    order = np.random.default_rng(1).permutation(a.nnz)
    copy = path.with_stem("shuffled")
    scipy.io.mmwrite(copy, scipy.sparse.coo_matrix((a.data[order], (a.row[order], a.col[order])), a.shape))
    return copy


def beside_scipy(bench: Bench, order: str, path: Path, cores: int) -> None:
    ours, theirs = bench.best_of(lambda: bench.ours(path, cores, cores), lambda: bench.theirs(path, cores))
    if ours.entries != theirs.entries:
        sys.exit(f"{path}: dspmv found {ours.entries} entries, and SciPy {theirs.entries}")
    figures = f"{ours.seconds:8.3f} {theirs.seconds:8.3f} {theirs.seconds / ours.seconds:6.2f}"
    print(f"{order:8} {path.stat().st_size / 1e9:6.2f} {cores:5} {figures}", flush=True)


def growth(bench: Bench, small: Path, large: Path, ranks: int, cores: int) -> None:
    def on(path: Path, count: int) -> Callable[[], Reading]:
        return lambda: bench.ours(path, count, cores)

    one, many, small_one, small_many = bench.best_of(on(large, 1), on(large, ranks), on(small, 1), on(small, ranks))
    line = f"{large.suffix:6} {large.stat().st_size / 1e9:6.2f} {one.seconds:8.3f} {many.seconds:8.3f}"
    line += f" {one.seconds / many.seconds:8.2f}"
    for before, after in (small_one, one), (small_many, many):
        line += f" {after.seconds / before.seconds:8.1f} {after.peak_bytes / before.peak_bytes:8.1f}"
    print(line, flush=True)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("--folder", help="for the files, which take three times --gigabytes (default: a temporary one)")
    parser.add_argument("--gigabytes", type=float, default=1.0, help="of the matrix as Matrix Market")
    parser.add_argument("--ranks", type=int, default=min(8, cores), help="to compare with one")
    parser.add_argument("--cores", type=int, nargs="*", default=[cores], help="for each comparison with SciPy")
    parser.add_argument("--turns", type=int, default=3, help="for each side; the best counts")
    options = parser.parse_args()
    if options.turns < 1 or not all(1 <= count <= cores for count in [options.ranks, *options.cores]):
        parser.error(f"--turns must be at least 1, and --ranks and --cores from 1 to {cores}")

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = Bench(options.program, Path(folder), options.turns)
        rows = 1 + int(options.gigabytes * 1e8 / (BYTES_IN_A_LINE * PER_ROW))
        small, large = bench.make_files(rows, cores), bench.make_files(10 * rows, cores)

        print(f"Seconds on 1 and {options.ranks} ranks, and growth of time and peak memory from a tenth of the size")
        titles = ("1 rank", f"{options.ranks} ranks", "speed-up", "time 1", "memory 1", "time", "memory")
        print(f"{'format':6} {'GB':>6}", *(f"{title:>8}" for title in titles))
        for extension in EXTENSIONS:
            growth(bench, small[extension], large[extension], options.ranks, cores)

        if options.cores:
            print(f"\nSeconds beside mmread(...).tocsr() of SciPy {scipy.__version__}")
            print(f"{'order':8} {'GB':>6} {'cores':>5} {'dspmv':>8} {'SciPy':>8} {'ratio':>6}")
            for order, path in ("sorted", large["mtx"]), ("shuffled", shuffled_copy(large["mtx"])):
                for count in options.cores:
                    beside_scipy(bench, order, path, count)


if __name__ == "__main__":
    main()
