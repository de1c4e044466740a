"""The matrices of whole_runs.py, and their files in the forms that users have."""

import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse
import h5py
import numpy
import scipy.io
import scipy.sparse


def generated(program: str, matrix: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.csr")
        convert = [program, "convert", f"gen:{matrix}", "-o", str(path), "--verify", "off"]
        subprocess.run(convert, check=True, stdout=subprocess.DEVNULL)
        _, rows, cols, entries, _ = (int(word) for word in numpy.fromfile(path, "<u4", 5))
        words = numpy.fromfile(path, "<i4", rows + entries, offset=20)
        values = numpy.fromfile(path, "<f8", entries, offset=20 + words.nbytes)
    starts = numpy.concatenate(([0], numpy.cumsum(words[:rows]))).astype("i4")
    return scipy.sparse.csr_matrix((values, words[rows:], starts), shape=(rows, cols))


def cells(count: int = 1_000_000, genes: int = 2_500, types: int = 30) -> Any:
    """Float32 logarithms of Poisson counts, about 219 in a cell. Each type of cell has its own rate for each gene."""
    random = numpy.random.default_rng(1)
    rates = numpy.exp(random.normal(0, 1.2, genes) + random.normal(0, 0.8, (types, genes)))
    rates = cupy.asarray(278 * rates / rates.sum(axis=1, keepdims=True))
    on_gpu = cupy.random.RandomState(1)
    blocks = []
    for _ in range(count // 50_000):
        depths = on_gpu.lognormal(0, 0.3, (50_000, 1))
        counts = on_gpu.poisson(depths * rates[on_gpu.randint(0, types, 50_000)])
        blocks.append(cupyx.scipy.sparse.csr_matrix(cupy.log1p(counts.astype("f4"))).get())
    return scipy.sparse.vstack(blocks, format="csr")


def add_compressed(group: Any, name: str, array: Any) -> None:
    """The dataset that compression="gzip" gives, with its chunks compressed side by side."""
    dataset = group.create_dataset(name, array.shape, array.dtype, compression="gzip")
    (chunk,) = dataset.chunks
    firsts = range(0, len(array), chunk)

    def compressed(first: int) -> bytes:
        return zlib.compress(array[first : first + chunk].tobytes().ljust(chunk * array.itemsize, b"\0"), 4)

    with ThreadPoolExecutor() as pool:
        for first, content in zip(firsts, pool.map(compressed, firsts), strict=True):
            dataset.id.write_direct_chunk((first,), content)


def write(path: Path, a: Any) -> None:
    """A Matrix Market file gets its entries in no order."""
    if path.suffix == ".mtx":
        a = a.tocoo()
        order = cupy.random.RandomState(1).permutation(a.nnz)
        values, rows, columns = (cupy.asarray(array)[order].get() for array in (a.data, a.row, a.col))
        scipy.io.mmwrite(path, scipy.sparse.coo_matrix((values, (rows, columns)), shape=a.shape), symmetry="general")
    else:
        with h5py.File(path, "w") as file:
            for name in ("obs", "var"):
                file.create_group(name)
            group = file.create_group("X")
            group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": a.shape})
            for name in ("data", "indices", "indptr"):
                if ".gzip" in path.suffixes:
                    add_compressed(group, name, getattr(a, name))
                else:
                    # AnnData makes them resizable, which gives them chunks.
                    group.create_dataset(name, data=getattr(a, name), maxshape=(None,))
    cupy.get_default_memory_pool().free_all_blocks()
