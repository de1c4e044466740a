#!/usr/bin/env python3
"""Times the OpenCL back end beside cuSPARSE. One process has one back end, so each side is a run of `dspmv bench`."""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def bench(command: list[str], backend: str) -> list[Any]:
    """The report's row for each matrix. The program fails unless every result has passed its check."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        subprocess.run([*command, "--backend", backend, "--report", str(report)], check=True, stdout=subprocess.DEVNULL)
        return list(json.loads(report.read_text())["result"]["matrices"])


def fastest(peers: dict[str, float | None]) -> tuple[float, str]:
    return min((ms, name) for name, ms in peers.items() if ms is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="./dspmv")
    parser.add_argument("words", nargs=argparse.REMAINDER, help="what follows `dspmv bench`, such as `spgemm`")
    options = parser.parse_args()
    command = [options.program, "bench", *options.words]

    ratios: dict[str, list[float]] = {}
    for cuda, opencl in zip(bench(command, "cuda"), bench(command, "opencl"), strict=True):
        line = f"{cuda['matrix']:48} OpenCL {opencl['ms']:7.3f} ms, CUDA {cuda['ms']:7.3f}"
        for library, peers in (("cuSPARSE", cuda["peers"]), ("ViennaCL", opencl.get("peers_viennacl", {}))):
            if any(peers.values()):
                ms, name = fastest(peers)
                ratios.setdefault(library, []).append(ms / opencl["ms"])
                line += f", {name:13} {ms:7.3f} ({ms / opencl['ms']:.2f})"
        print(line + (f", set-up {opencl['setup_ms']:.0f}" if "setup_ms" in opencl else ""))
    for library, each in ratios.items():
        print(f"beside {library}'s best: {statistics.geometric_mean(each):.2f} in the mean, {min(each):.2f} at worst")


if __name__ == "__main__":
    main()
