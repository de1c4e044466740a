#!/usr/bin/env python3
"""Runs clang-tidy on the C++ and CUDA sources that a change can affect, or on all of them."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_FOLDERS = [ROOT, ROOT / "src", ROOT / "include"]
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
# A change to one of these can alter the findings in any source.
SETTINGS = re.compile(r"^(\.ci|cmake|scripts)/|(^|/)(\.clang-tidy|CMakeLists\.txt)$|\.cmake$")
# The path analyser's setting except under --all. At the depth that .clang-tidy gives, it takes five times as long.
SHALLOW = ["-Xclang=-analyzer-config", "-Xclang=max-nodes=10000,c++-stdlib-inlining=false"]


@dataclass(frozen=True)
class Unit:
    """Sources of one folder that are checked together."""

    sources: list[Path]
    flags: list[str]


def git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, capture_output=True, text=True).stdout


def listed_files(*arguments: str) -> list[str]:
    return git(arguments[0], "-z", *arguments[1:]).split("\0")[:-1]


def find_base() -> str | None:
    """The commit at which HEAD leaves main, or main's upstream. HEAD itself is no base: nothing has checked it."""
    for branch in ["main", "main@{upstream}"]:
        try:
            base = git("merge-base", "HEAD", branch)
        except subprocess.CalledProcessError:
            continue
        if base != git("rev-parse", "HEAD"):
            return base.strip()
    return None


def changes_since(base: str) -> set[Path] | None:
    """The files that differ from the base, or None if every source may be affected."""
    names = listed_files("diff", "--name-only", "--no-renames", base, "--")
    names += listed_files("ls-files", "--others", "--exclude-standard")
    return None if any(SETTINGS.search(name) for name in names) else {ROOT / name for name in names}


@cache
def included_by(file: Path) -> set[Path]:
    """Every path that an #include of the file may mean, whatever #if it is under."""
    names = INCLUDE.findall(file.read_text()) if file.is_file() else []
    return {(folder / name).resolve() for name in names for folder in [file.parent, *INCLUDE_FOLDERS]}


def inputs_of(sources: list[Path]) -> set[Path]:
    inputs: set[Path] = set()
    found = set(sources)
    while found:
        inputs |= found
        found = {header for file in found for header in included_by(file)} - inputs
    return inputs


@cache
def cuda_flags() -> list[str]:
    """Clang cannot take nvcc's command lines, so a .cu file gets these after the flags of a C++ file."""
    nvcc = shutil.which("nvcc") or sys.exit("clang-tidy: nvcc is not on the PATH")
    toolkit = Path(nvcc).resolve().parents[1]
    return [
        *["-xcuda", "-Wno-unknown-cuda-version", "--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib"],
        *[f"--cuda-path={toolkit}", f"-isystem{toolkit}/include/cccl", "-include", f"{ROOT}/.ci/nvcc_intrinsics.h"],
    ]


def find_units(build: Path) -> list[Unit]:
    """Every source once, grouped as the unity build groups them."""
    names = listed_files("ls-files", "--cached", "--others", "--exclude-standard", "*.cpp", "*.cu")
    left = {ROOT / name for name in names if (ROOT / name).is_file()}
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        sources = sorted(left & (included_by(file) if file.parent.name == "Unity" else {file}))
        if sources and file.suffix != ".cu" and "_sanitized.dir/" not in entry["command"]:
            units.append(Unit(sources, [word for word in words[1 : words.index("-o")] if not word.startswith("-O")]))
            left -= set(sources)

    def flags_near(source: Path) -> list[str]:
        flags = max(units, key=lambda unit: len(os.path.commonpath([source, unit.sources[0]]))).flags
        return [flag for flag in flags if not flag.startswith("-W")] + cuda_flags() if source.suffix == ".cu" else flags

    # What this build does not compile, such as the stand-in for CUDA, takes the flags of a neighbour.
    return units + [Unit([file], flags_near(file)) for file in sorted(left)]


def clang_tidy(file: Path, flags: list[str], *options: str) -> tuple[bool, str]:
    command = ["clang-tidy-22", "--quiet", *options, str(file), "--", *flags]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return result.returncode == 0, result.stdout


def check(unit: Unit) -> tuple[bool, str]:
    """Whether the unit passes, and what clang-tidy says of it.

    The path analyser and several checks see only the main file, so the sources are joined and not included. The joined
    file appears to lie beside them, where their .clang-tidy applies.
    """
    if len(unit.sources) == 1:
        return clang_tidy(unit.sources[0], unit.flags)
    lines: list[str] = []
    places = []
    for source in unit.sources:
        # An #undef makes readability-duplicate-include forget the previous source.
        own = [*source.read_text().removesuffix("\n").split("\n"), "#undef DSPMV_END_OF_SOURCE"]
        lines += own
        places += [f"{source}:{number}" for number in range(1, len(own) + 1)]
    joined = unit.sources[0].with_name("joined-sources.cpp")
    with tempfile.TemporaryDirectory() as scratch:
        text, overlay = Path(scratch, "text"), Path(scratch, "overlay.json")
        text.write_text("\n".join(lines) + "\n")
        mapping = {"type": "file", "name": str(joined), "external-contents": str(text)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [mapping]}))
        passed, output = clang_tidy(joined, unit.flags, f"--vfsoverlay={overlay}")
    return passed, re.sub(rf"{re.escape(str(joined))}:(\d+)", lambda match: places[int(match[1]) - 1], output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("paths", type=Path, nargs="*", help="check the sources at or below these, changed or not")
    parser.add_argument("--base", help="a commit that has passed; by default the one at which HEAD leaves main")
    parser.add_argument("--all", action="store_true", help="check every source, each by itself and in depth")
    options = parser.parse_intermixed_args()

    units = find_units(options.build)
    if options.all:
        units = [replace(unit, sources=[source]) for unit in units for source in unit.sources]
    else:
        units = [replace(unit, flags=unit.flags + SHALLOW) for unit in units]
    if options.paths:
        paths = {path.resolve() for path in options.paths}
        units = [unit for unit in units if any(paths & {source, *source.parents} for source in unit.sources)]
        if not units:
            parser.error("there is no source at these paths")
    elif not options.all and (base := options.base or find_base()):
        try:
            changes = changes_since(base)
        except subprocess.CalledProcessError as error:
            parser.error(error.stderr.strip())
        if changes is not None:
            print(f"clang-tidy: only what the changes since {base} can affect")
            units = [unit for unit in units if changes & inputs_of(unit.sources)]
    print(f"clang-tidy: {sum(len(unit.sources) for unit in units)} sources in {len(units)} units", flush=True)

    # The largest go first, so that the cores finish together.
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for passed, output in pool.map(check, units):
            if not passed:
                failures += 1
                print(output, flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
