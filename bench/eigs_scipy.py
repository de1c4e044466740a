#!/usr/bin/env python3
"""Times the eigenvalues near a point on the CPU: dspmv's whole checked command, beside SciPy's shift-and-invert."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy
import scipy.sparse.linalg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrix", nargs="?", default="gen:poisson7:50x49x48", help="a symmetric matrix")
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--near", type=float, default=0.5)
    parser.add_argument("--program", default="./dspmv")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        file, report = Path(folder) / "a.npz", Path(folder) / "report.json"
        subprocess.run([options.program, "convert", options.matrix, "-o", file], check=True, stdout=subprocess.DEVNULL)
        command = [options.program, "eigs", file, "-k", str(options.k), f"--near={options.near}", "--backend", "cpu"]
        start = time.perf_counter()
        subprocess.run([*command, "--report", report], check=True, stdout=subprocess.DEVNULL)
        ours = time.perf_counter() - start
        values = np.array(json.loads(report.read_text())["result"]["values"])
        a = scipy.sparse.load_npz(file).tocsc()

    start = time.perf_counter()
    their_values, _ = scipy.sparse.linalg.eigsh(a, options.k, sigma=options.near)
    theirs = time.perf_counter() - start
    difference = np.max(np.abs(np.sort(their_values) - values))
    print(f"{len(os.sched_getaffinity(0))} cores: dspmv {ours:.2f} s, SciPy {scipy.__version__} {theirs:.2f} s")
    print(f"ratio {theirs / ours:.2f}; the values differ by {difference:.1e}")


if __name__ == "__main__":
    main()
