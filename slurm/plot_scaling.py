#!/usr/bin/env python3
"""Plots strong and weak scaling from reports of dspmv, and prints their table in Markdown. It needs Matplotlib.

Speed-up is the matrix's entries per second over those of the run with the fewest ranks, so that it also holds for a
matrix that does not grow exactly as the ranks do. Efficiency is the speed-up over the growth in ranks.
"""

import argparse
import itertools
import json
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Run:
    name: str
    setting: str  # what the runs of a series must share
    ranks: int
    nnz: int
    ms: float


@dataclass(frozen=True)
class Series:
    kind: str
    runs: list[Run]  # by ascending ranks

    def title(self, quote: str = "") -> str:
        start = "Strong scaling of" if self.kind == "strong" else "Weak scaling from"
        return f"{start} {quote}{self.runs[0].name}{quote} ({self.runs[0].setting})"

    def ideal_speedup(self, run: Run) -> float:
        return run.ranks / self.runs[0].ranks

    def speedup(self, run: Run) -> float:
        return (run.nnz / run.ms) / (self.runs[0].nnz / self.runs[0].ms)

    def efficiency(self, run: Run) -> float:
        return self.speedup(run) / self.ideal_speedup(run)


def read_run(report: Path) -> Run:
    try:
        content = json.loads(report.read_text())
        if content["exit"] != 0:
            raise SystemExit(f"{report}: the run failed with status {content['exit']}, so its time does not count")
        if content["resumed"]:
            raise SystemExit(f"{report}: the run resumed from a checkpoint, so its time is not that of a whole solve")
        operands = itertools.takewhile(lambda word: not word.startswith("-"), content["command"][1:])
        run = Run(
            name=" ".join(Path(word).name for word in operands if word != content["job"]) or "a matrix",
            setting=f"{content['job']}, {content['backend']}, {content['precision']}",
            ranks=int(content["ranks"]),
            nnz=int(content["matrix"]["nnz"]),
            ms=float(content["result"]["ms"]),
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SystemExit(f"{report}: not a report of a timed job of dspmv: {error!r}") from error
    if not (run.ranks > 0 and run.nnz > 0 and 0 < run.ms < math.inf):
        raise SystemExit(f"{report}: the ranks, the entries and the time must all be positive")
    return run


def read_series(kind: str, reports: list[Path]) -> Series:
    runs = sorted(((read_run(report), report) for report in reports), key=lambda pair: pair[0].ranks)
    for (run, report), (later, later_report) in itertools.pairwise(runs):
        both = f"{report} and {later_report}"
        if run.setting != later.setting:
            raise SystemExit(f"{both} are not of one series: one ran {run.setting}, the other {later.setting}")
        if run.ranks == later.ranks:
            raise SystemExit(f"{both} have the same number of ranks; give --{kind} once for each series")
        if kind == "strong" and run.nnz != later.nnz:
            raise SystemExit(f"{both} are of different matrices, so this is not strong scaling")
        if kind == "weak" and run.nnz >= later.nnz:
            raise SystemExit(f"{both}: the matrix does not grow with the ranks, so this is not weak scaling")
    return Series(kind, [run for run, _ in runs])


def table(series: Series) -> str:
    lines = [
        series.title(quote="`"),
        "",
        "| Ranks | Entries | Time, ms | Speed-up | Efficiency |",
        "|--:|--:|--:|--:|--:|",
    ]
    for run in series.runs:
        gains = f"{series.speedup(run):.2f} | {series.efficiency(run):.0%}"
        lines.append(f"| {run.ranks} | {run.nnz:,} | {run.ms:,.3f} | {gains} |")
    return "\n".join(lines)


def draw(all_series: list[Series], output: Path) -> None:
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dspmv", "text.parse_math": False})
    figure = Figure(figsize=(11, 3.2 * len(all_series)), layout="constrained")
    for row, series in zip(figure.subfigures(len(all_series), squeeze=False).flat, all_series, strict=True):
        runs, ranks = series.runs, [run.ranks for run in series.runs]
        row.suptitle(textwrap.fill(series.title(), 110))
        panels = [
            ("Time, ms", [run.ms for run in runs], [run.ms * series.efficiency(run) for run in runs]),
            ("Speed-up", [series.speedup(run) for run in runs], [series.ideal_speedup(run) for run in runs]),
            ("Efficiency, %", [100 * series.efficiency(run) for run in runs], [100.0] * len(runs)),
        ]
        for axes, (label, measured, ideal) in zip(row.subplots(1, len(panels)), panels, strict=True):
            axes.plot(ranks, measured, marker="o", label="measured")
            axes.plot(ranks, ideal, color="gray", linestyle="--", linewidth=0.8, label="ideal")
            axes.set_xscale("log", base=2)
            axes.set_xticks(ranks, [str(count) for count in ranks])
            axes.minorticks_off()
            axes.set(xlabel="Ranks", ylabel=label, ylim=(0, 1.1 * max(measured + ideal)))
            axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = {"strong": "one matrix on growing ranks", "weak": "a matrix that grows with the ranks"}
    for kind, meaning in kinds.items():
        text = f"a series of runs of {meaning}; repeat the option for more series"
        parser.add_argument(f"--{kind}", nargs="+", action="append", default=[], type=Path, metavar="REPORT", help=text)
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FILE.svg")
    options = parser.parse_args()
    if options.output.suffix != ".svg":
        parser.error("the plot's name must end in .svg")
    all_series = [read_series(kind, reports) for kind in kinds for reports in getattr(options, kind)]
    if not all_series:
        parser.error("give --strong or --weak")
    print("\n\n".join(table(series) for series in all_series))
    draw(all_series, options.output)


if __name__ == "__main__":
    try:
        main()
    except OSError as failure:
        raise SystemExit(str(failure)) from failure
