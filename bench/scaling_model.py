#!/usr/bin/env python3
"""Prints in Markdown what `dspmv info --gpus N` predicts for 1 to 1,024 GPUs. The times are a model's, in ms."""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def plan_of(program: list[str], matrix: str, gpus: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "plan.json"
        options = ["--gpus", str(gpus), "--verify", "off", "--report", str(report)]
        subprocess.run([*program, "info", matrix, *options], check=True, stdout=subprocess.DEVNULL)
        return json.loads(report.read_text())["result"]["plan"]


def print_table(program: list[str], matrix: str) -> None:
    print(f"`{matrix}`\n")
    print("| GPUs | Largest halo | Neighbours | Imbalance | GB on a GPU | Kernels | Links | Product | Speed-up |")
    print("|--:" * 9 + "|")
    plans: list[Any] = []
    for gpus in (2**power for power in range(11)):
        plans.append(plan := plan_of(program, matrix, gpus))
        neighbours = max(part["neighbours"] for part in plan["parts"])
        cells = [
            f"{gpus:,}",
            f"{plan['largest_halo']:,}",
            "all-gather" if plan["all_gather"] else f"{neighbours:,}",
            f"{plan['imbalance']:.2f}",
            f"{plan['device_bytes'] / 1e9:.2f}",
            *(f"{plan[key]:.3f}" for key in ("kernel_ms", "link_ms", "ms")),
            f"{plans[0]['ms'] / plan['ms']:.1f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="+", metavar="MATRIX")
    parser.add_argument("--program", type=shlex.split, default=["./dspmv"], help="such as 'mpirun -np 8 ./dspmv'")
    options = parser.parse_args()
    for matrix in options.matrices:
        print_table(options.program, matrix)


if __name__ == "__main__":
    main()
