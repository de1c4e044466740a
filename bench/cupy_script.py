#!/usr/bin/env python3
"""What a user would write in the place of dspmv: it loads a matrix, calls CuPy once, and checks nothing.

Usage: cupy_script.py spmv|spgemm|eigs|lsqr|svds FILE. It prints one number of the answer.
"""

import sys

import cupy
import cupyx.scipy.sparse

job, path = sys.argv[1:]
if path.endswith(".mtx"):
    import scipy.io

    a = cupyx.scipy.sparse.coo_matrix(scipy.io.mmread(path)).tocsr()
else:
    import h5py

    with h5py.File(path) as file:
        arrays = tuple(cupy.asarray(file["X"][name][:]) for name in ("data", "indices", "indptr"))
        a = cupyx.scipy.sparse.csr_matrix(arrays, shape=tuple(int(size) for size in file["X"].attrs["shape"]))
rows, cols = a.shape

if job == "spmv":
    print(cupy.linalg.norm(a @ (0.5 + cupy.random.random(cols, dtype=a.dtype))))
elif job == "spgemm":
    print((a @ a).nnz)
elif job == "eigs":
    from cupyx.scipy.sparse.linalg import eigsh

    print(eigsh(a, 10, which="SA", tol=1e-8)[0].min())
elif job == "lsqr":
    from cupyx.scipy.sparse.linalg import lsmr

    print(lsmr(a, cupy.ones(rows), atol=1e-8, btol=1e-8)[3])
elif job == "svds":
    gram, sums = cupy.zeros((cols, cols)), cupy.zeros(cols)
    for first in range(0, rows, 50_000):
        block = a[first : first + 50_000].toarray()
        gram += block.T @ block
        sums += block.sum(axis=0)
    squares, axes = cupy.linalg.eigh(gram - cupy.outer(sums, sums) / rows)
    print(cupy.sqrt(squares[-1]))
