#!/usr/bin/env python3
"""Times whole commands, from the file to the checked answer, beside cupy_script.py on the same file and GPU."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import whole_run_inputs as inputs

SCRIPT = Path(__file__).with_name("cupy_script.py")


@dataclass(frozen=True)
class Case:
    job: str
    matrix: str
    answer: Callable[[Any], float]  # from the report's result, the number that the script prints
    options: str = ""
    form: str = "h5ad"

    def __str__(self) -> str:
        return f"{self.job} {self.matrix.split(':')[0]}.{self.form}"


UNIFORM = "uniform:8388608x1048576,per_row=12"
CASES = [
    Case("spmv", "fem3:80x80x80", lambda result: result["norm"]),
    Case("spgemm", "poisson27:101x101x101,random", lambda result: result["nnz"]),
    Case("eigs", "heisenberg:26", lambda result: result["values"][0], "-k 10 --which smallest"),
    Case("lsqr", UNIFORM, lambda result: result["residual_norm"], "ones"),
    Case("svds", "cells", lambda result: result["values"][0], "--center -k 50"),
]
SLOW_FORMS = [
    Case("svds", "cells", lambda result: result["values"][0], "--center -k 50", "gzip.h5ad"),
    Case("spmv", UNIFORM, lambda result: result["norm"], form="mtx"),
]


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    @contextmanager
    def file(self, matrix: str, form: str) -> Iterator[Path]:
        path = self.folder / f"{matrix.replace(':', '-')}.{form}"
        if not path.exists():
            inputs.write(path, inputs.cells() if matrix == "cells" else inputs.generated(self.options.program, matrix))
        yield path
        if not self.options.keep:
            path.unlink()

    def median_run(self, command: list[Any], repeat: int = 0) -> tuple[float, str]:
        """Returns the wall time, and what was printed."""
        seconds = []
        for _ in range(repeat or self.options.repeat):
            start = time.perf_counter()
            run = subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True)
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds), run.stdout

    def dspmv(self, *words: Any, launcher: str = "", repeat: int = 0) -> tuple[float, Any]:
        """Returns the wall time and the report. The program fails unless it has passed its check."""
        report = self.folder / "report.json"
        seconds, _ = self.median_run([*launcher.split(), self.options.program, *words, "--report", report], repeat)
        return seconds, json.loads(report.read_text())

    def compare(self, case: Case, variants: bool = False) -> float:
        with self.file(case.matrix, case.form) as path:
            script = [sys.executable, "-W", "ignore::DeprecationWarning", str(SCRIPT), case.job, str(path)]
            subprocess.run(script, check=True, stdout=subprocess.DEVNULL)  # which caches CuPy's kernels
            theirs, printed = self.median_run(script)
            words = [case.job, path, *case.options.split()]
            ours, report = self.dspmv(*words)
            line = f"{case!s:24} {theirs:7.2f} {ours:7.2f} {theirs / ours:6.2f}"
            if variants:
                line += f" {self.dspmv(*words, '--threads', 1, repeat=1)[0]:9.2f}"
                line += f" {self.dspmv(*words, launcher=self.options.launcher)[0]:8.2f}"
        # The two sides draw different random vectors, and the script's covariance is in float32.
        if report["backend"] != "cuda" or not math.isclose(case.answer(report["result"]), float(printed), rel_tol=1e-2):
            raise SystemExit(f"{case}: the script has {printed}, and dspmv on {report['backend']} {report['result']}")
        phases = ", ".join(f"{name} {seconds:.2f}" for name, seconds in report["seconds"].items() if seconds >= 0.05)
        print(f"{line}  {report['verification']['method']} check; {phases}", flush=True)
        return theirs / ours

    def time_and_peak(self, matrix: Any, launcher: str) -> tuple[float, int, int]:
        """Returns the wall time of a product without a check, its entries, and the sum of the ranks' host peaks."""
        seconds, report = self.dspmv("spmv", matrix, "--verify", "off", launcher=launcher)
        return seconds, report["matrix"]["nnz"], sum(report["memory"]["host_peak_bytes"])

    def memory(self) -> None:
        """The host's peak above an idle run, for a matrix and for one with a tenth of its entries."""
        launchers = ["", self.options.launcher] if self.options.variants else [""]
        idle = {launcher: self.time_and_peak("gen:poisson5:4x4", launcher)[2] for launcher in launchers}
        for form in ("h5ad", "mtx"):
            for matrix in ("uniform:838861x104858,per_row=12", UNIFORM):
                with self.file(matrix, form) as path:
                    for launcher in launchers:
                        seconds, entries, peak = self.time_and_peak(path, launcher)
                        peak -= idle[launcher]
                        memory = f"{peak / 1e6:7.0f} MB {peak / entries:6.2f} each"
                        print(f"{form:5} {entries:11,} entries {seconds:6.2f} s {memory}  {launcher}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("--folder", default="/dev/shm", help="memory-backed, for a file of up to 4 GB")
    parser.add_argument("--keep", action="store_true", help="leave the files in the folder, and use those there")
    parser.add_argument("--repeat", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--variants", action="store_true", help="also run on 4 ranks, and the five on 1 thread")
    parser.add_argument("--launcher", default="mpirun -np 4 --bind-to none")
    parser.add_argument("--parts", nargs="+", choices=["five", "forms", "memory"], default=["five", "forms", "memory"])
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        bench = Bench(options, Path(options.folder if options.keep else scratch))
        variants = f" {'1 thread':>9} {'launcher':>8}" if options.variants else ""
        print(f"{'seconds':24} {'script':>7} {'dspmv':>7} {'ratio':>6}{variants}")
        if "five" in options.parts:
            ratios = [bench.compare(case, options.variants) for case in CASES]
            print(f"{statistics.geometric_mean(ratios):.2f} in the geometric mean, {min(ratios):.2f} at worst")
        if "forms" in options.parts:
            for case in SLOW_FORMS:
                bench.compare(case)
        if "memory" in options.parts:
            bench.memory()


if __name__ == "__main__":
    main()
