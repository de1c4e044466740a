#!/usr/bin/env python3
"""Times the square of a matrix on one CPU core: dspmv beside SciPy's A @ A and sort_indices."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import h5py
import scipy.sparse

SUITE_FILE = Path(__file__).resolve().parent.parent / "jobs" / "bench" / "spgemm_suite.inc"
SUITE = re.findall(r'^"(.+)",$', SUITE_FILE.read_text(), re.MULTILINE)

# Their median counts. The first one pays for memory that a virtual machine may have handed back to its host.
PRODUCTS_IN_A_TURN = 3


def spgemm(program: str, folder: Path, *arguments: str) -> Any:
    """Returns the report's result."""
    report = folder / "report.json"
    options = ["--backend", "cpu", "--verify", "off", "--report", str(report)]
    subprocess.run([program, "spgemm", *arguments, *options], check=True, stdout=subprocess.DEVNULL)
    return json.loads(report.read_text())["result"]


def load(program: str, folder: Path, matrix: str) -> Any:
    """Gives SciPy the very matrix that dspmv sees."""
    copy = folder / "a.h5"
    subprocess.run([program, "convert", matrix, "-o", copy, "--verify", "off"], check=True, stdout=subprocess.DEVNULL)
    with h5py.File(copy) as file:
        values, columns, starts = (file[name][:] for name in ("values", "indices_1", "pointers_to_1"))
    return scipy.sparse.csr_matrix((values, columns, starts), shape=(len(starts) - 1,) * 2)


def scipy_ms(a: Any) -> float:
    start = time.perf_counter()
    square = a @ a
    square.sort_indices()
    return 1e3 * (time.perf_counter() - start)


def compare(program: str, folder: Path, matrix: str, turns: int) -> tuple[float, float]:
    """Returns our best time and SciPy's. They take turns, so that a slow spell of the machine falls on both."""
    a = load(program, folder, matrix)
    ours, theirs = [], []
    for _ in range(turns):
        ours.append(spgemm(program, folder, matrix, "--repeat", str(PRODUCTS_IN_A_TURN))["ms"])
        theirs.append(statistics.median(scipy_ms(a) for _ in range(PRODUCTS_IN_A_TURN)))
    return min(ours), min(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="*", default=SUITE, help="square matrices (default: a suite of ten)")
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("--turns", type=int, default=3, help="for each side; the best counts")
    options = parser.parse_args()
    if options.turns < 1:
        parser.error("--turns must be at least 1")

    print(f"{'matrix':40} {'dspmv ms':>9} {'SciPy ms':>9} {'ratio':>6}")
    ratios = []
    for matrix in options.matrices:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = compare(options.program, Path(folder), matrix, options.turns)
        ratios.append(theirs / ours)
        print(f"{matrix:40} {ours:9.0f} {theirs:9.0f} {ratios[-1]:6.2f}", flush=True)
    print(f"SciPy {scipy.__version__}: {statistics.geometric_mean(ratios):.2f} in the mean, {min(ratios):.2f} at worst")


if __name__ == "__main__":
    main()
