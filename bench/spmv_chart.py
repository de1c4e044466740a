#!/usr/bin/env python3
"""Charts reports of `dspmv bench spmv` on a GPU, and prints their table in Markdown. It needs Matplotlib."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Row:
    name: str
    bytes_per_entry: float
    ms: float
    ratio: float
    share_of_copy: float
    setup_ms: float

    @property
    def peer_ms(self) -> float:
        return self.ms * self.ratio


def short_name(matrix: str) -> str:
    """A tiled file goes by the file's name."""
    source = matrix.removeprefix("gen:")
    if source.startswith("tile:"):
        return Path(source.removeprefix("tile:").rpartition(",")[0]).stem
    return source if source != matrix else Path(matrix).stem


def row_of(entry: Any) -> Row:
    return Row(
        name=short_name(entry["matrix"]),
        bytes_per_entry=entry["format_bytes"] / entry["nnz"],
        ms=entry["ms"],
        ratio=entry["ratio"],
        share_of_copy=entry["copy_ms"] / entry["ms"],
        setup_ms=entry["setup_ms"],
    )


def read_rows(report: Path) -> list[Row]:
    try:
        content = json.loads(report.read_text())
        if content["exit"] != 0:
            raise SystemExit(f"{report}: the run failed with status {content['exit']}, so its times do not count")
        return [row_of(entry) for entry in content["result"]["matrices"] if entry["ratio"] and entry["nnz"]]
    except (ValueError, KeyError, TypeError) as error:
        raise SystemExit(f"{report}: not a report of dspmv bench spmv: {error!r}") from error


def print_table(rows: list[Row]) -> None:
    print("| Matrix | Bytes per entry | Share of copy | Set-up | in products | Ours | cuSPARSE | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        name = row.name.replace("|", r"\|")
        setup = f"{row.setup_ms:.1f} | {row.setup_ms / row.peer_ms:.0f}"
        times = f"{row.ms:.3f} | {row.peer_ms:.3f} | {row.ratio:.2f}"
        print(f"| `{name}` | {row.bytes_per_entry:.1f} | {row.share_of_copy:.0%} | {setup} | {times} |")


def draw(rows: list[Row], output: Path) -> None:
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "dspmv", "text.parse_math": False})
    figure = Figure(figsize=(11, 1 + 0.28 * len(rows)), layout="constrained")
    panels = [
        ("Times cuSPARSE's best", [row.ratio for row in rows], "%.2f", 1),
        ("Bytes per entry", [row.bytes_per_entry for row in rows], "%.1f", None),
        ("Share of copy bandwidth, %", [100 * row.share_of_copy for row in rows], "%.0f", 100),
    ]
    for axes, (title, values, style, mark) in zip(figure.subplots(1, len(panels), sharey=True), panels, strict=True):
        axes.bar_label(axes.barh(range(len(rows)), values), fmt=style, padding=3)
        axes.set_yticks(range(len(rows)), [row.name for row in rows])
        axes.set(title=title, xlim=(0, 1.2 * max(values)), ylim=(len(rows) - 0.4, -0.6))
        axes.spines[["top", "right"]].set_visible(False)
        if mark is not None:
            axes.axvline(mark, color="gray", linewidth=0.8, zorder=0)
    figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, metavar="REPORT")
    parser.add_argument("-o", dest="output", type=Path, required=True, metavar="FILE.svg")
    options = parser.parse_args()
    if options.output.suffix != ".svg":
        parser.error("the chart's name must end in .svg")
    rows = [row for report in options.reports for row in read_rows(report)]
    if not rows:
        parser.error("no matrix in these reports was timed beside cuSPARSE, which needs a GPU")
    print_table(rows)
    draw(rows, options.output)


if __name__ == "__main__":
    try:
        main()
    except OSError as failure:
        raise SystemExit(str(failure)) from failure
