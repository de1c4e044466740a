"""Writes a small file of each format into a folder, for the fuzzer to start from."""

import gzip
import io
import json
import struct
import sys
import tarfile
from pathlib import Path

import numpy as np
import scipy.sparse


def seeds() -> dict[str, bytes]:
    banner = b"%%MatrixMarket "
    files = {
        "general": banner + b"matrix coordinate real general\n% note\n3 4 3\n1 1 1.5e-3\n3 4 -2D1\r\n2 2 12345678.25\n",
        "pattern": banner + b"matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3",
        "array": banner + b"matrix array integer skew-symmetric\n3 3\n1\n0\n3\n",
        "hermitian": banner + b"matrix coordinate complex hermitian\n2 2 2\n1 1 2 0\n2 1 -0.5 1e-3\n",
        "complex_array": banner + b"matrix array complex symmetric\n2 2\n1 0\n0 -1\n3 4\n",
        "complex_vec": struct.pack(">2i4d", 1211214, 2, 1, 2, 3, 4),
        "complex_number": b"1.25e-3 -0.5\n",
        "vector": banner + b"vector coordinate real general\n4 2\n1 2\n4 5\n",
        "column": b"\xef\xbb\xbf1.2345678901234567e-05\r\n# note\n2\n",
        "csr": struct.pack("<3iq2i3i3d", 1211216, 2, 3, 3, 2, 1, 0, 2, 1, 1, 2, 3),
        "vec": struct.pack("<2i2f", 1211214, 2, 1, 2),
        "petsc": struct.pack(">4i2i3i3d2i2d", 1211216, 2, 3, 3, 2, 1, 0, 2, 1, 1, 2, 3, 1211214, 2, 1, 2),
        "dense": struct.pack(">4q2f", 1211216, 1, 2, -1, 1, 2),
    }
    files["gzip"] = gzip.compress(files["general"])
    descriptor = {"version": "0.1", "format": "DCSC", "shape": [2, 2], "structure": "symmetric_lower", "fill": False}
    descriptor |= {"number_of_stored_values": 1, "data_types": {"values": "iso[bint8]"}}
    files["binsparse"] = json.dumps({"binsparse": descriptor}).encode()
    return files


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    files = seeds()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with tarfile.open(folder / "tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        member = tarfile.TarInfo("a/a.mtx")
        member.size = len(files["general"])
        archive.addfile(member, io.BytesIO(files["general"]))
    a = np.array([[1.0, 0, 2], [0, 3, 0]], order="F")
    np.save(folder / "array.npy", a)
    np.save(folder / "complex.npy", (a * 1j).astype(">c8"))
    scipy.sparse.save_npz(folder / "complex.npz", scipy.sparse.csr_matrix(a * 1j), False)
    for layout in "csr", "csc", "coo":
        for compressed in False, True:
            matrix = scipy.sparse.coo_matrix(a).asformat(layout)
            scipy.sparse.save_npz(folder / f"{layout}{compressed}.npz", matrix, compressed)


if __name__ == "__main__":
    main()
