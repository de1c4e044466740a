"""Includes run one way, as docs/architecture.md says."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# What each layer uses directly. It may also use what those do.
USES = {
    "include/dspmv": [],
    "src/core": ["include/dspmv"],
    "partition": ["src/core"],
    "src/device": ["partition"],
    "src/device/baselines": ["src/device"],
    "src/dist": ["src/device"],
    "src/solvers": ["src/dist"],
    "src/problems": ["src/solvers"],
    "src/library": ["src/problems"],
    "io": ["partition"],
    "src/verify": ["io"],
    "src/model": ["src/device"],
    "jobs": ["src/device/baselines", "src/model", "src/problems", "src/verify"],
    "src": ["jobs"],
    "examples": ["include/dspmv"],
}

CUDA_FOLDERS = ("src/device/cuda/", "src/device/baselines/cuda/")
OPENCL_FOLDERS = ("src/device/opencl/", "src/device/baselines/opencl/")

# The only places that may include these.
KEPT_TO = {
    r"cuda.*|cublas.*|cusolver.*|cusparse.*|cub/.*|thrust/.*|nccl\.h": (*CUDA_FOLDERS, "examples/rows_on_gpu"),
    r"hdf5\.h|H5.*": ("io/hdf5/", "io/prepare.cpp"),
    r"ptscotch\.h": ("partition/graph/graph.cpp",),
    r".mumps_c\.h": ("src/solvers/direct/mumps.cpp",),
    r"lapacke\.h": ("src/solvers/dense/lapack.cpp",),
    r"CLI/.*": ("jobs/",),
    r"device/cuda/.*": (*CUDA_FOLDERS, "src/device/context"),
    r"CL/.*|viennacl/.*": OPENCL_FOLDERS,
    r"device/opencl/.*": (*OPENCL_FOLDERS, "src/device/context_opencl.cpp"),
    r"device/cpu/(?!backend).*": ("src/device/cpu/",),
}


def read_includes():
    files = {
        path for layer in USES for path in (ROOT / layer).rglob("*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")
    }
    return {
        str(path.relative_to(ROOT)): re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M)
        for path in files
    }


def layer_of(file):
    return max((layer for layer in USES if file.startswith(layer + "/")), key=len)


def within_reach(layer):
    return {layer}.union(*map(within_reach, USES[layer]))


def faults_in(includes):
    graph = {file: [] for file in includes}
    for file, names in includes.items():
        for name in names:
            own = [path for path in (name, f"src/{name}", f"include/{name}") if path in includes]
            graph[file] += own
            if (
                ".." in name
                or name.startswith("tests/")
                or own
                and layer_of(own[0]) not in within_reach(layer_of(file))
            ):
                yield f"{file} may not use {name}"
            if file.startswith("include/") and not own and not re.fullmatch(r"[a-z_]+|mpi\.h", name):
                yield f"{file} is public, and may not use {name}"
            for pattern, places in KEPT_TO.items():
                if re.fullmatch(pattern, name) and not file.startswith(places):
                    yield f"{file} is no place for {name}"
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"a cycle: {error.args[1]}"
    used = {header for headers in graph.values() for header in headers}
    yield from (f"nothing includes {file}" for file in includes if file.endswith(("hpp", "cuh")) and file not in used)


def test_includes_run_one_way():
    assert list(faults_in(read_includes())) == []


@pytest.mark.parametrize(
    ("file", "name", "fault"),
    [
        ("src/core/csr.cpp", "partition/partition.hpp", "may not use"),
        ("src/verify/verdict.cpp", "device/view.hpp", "may not use"),
        ("src/library/session.cpp", "io/sources/open.hpp", "may not use"),
        ("src/dist/matrix/matrix.cpp", "nccl.h", "no place"),
        ("src/dist/matrix/matrix.cpp", "device/cuda/runtime.hpp", "no place"),
        ("include/dspmv/types.hpp", "fmt/format.h", "is public"),
        ("src/core/types.hpp", "core/csr.hpp", "a cycle"),
    ],
)
def test_a_wrong_include_is_found(file, name, fault):
    includes = read_includes()
    includes[file].append(name)
    (found,) = faults_in(includes)
    assert fault in found
