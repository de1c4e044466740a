"""Runs the blocks of docs/examples.md, and compares the results with references that are computed here.

DSPMV is the path of the program. Python blocks run under this interpreter, each in a process of its own.
"""

import functools
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose

PAGE = Path(__file__).resolve().parents[2] / "docs" / "examples.md"
INTERPRETERS = {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}


def sections():
    """The language and the text of each fenced block, by the title of its section."""
    parts = re.split(r"^## (.*)\n", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    fenced = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    return {title: fenced.findall(body) for title, body in zip(parts[::2], parts[1::2], strict=True)}


def run(language, code):
    done = subprocess.run([*INTERPRETERS[language], code], capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
    assert "warning" not in (done.stdout + done.stderr).lower(), f"{code}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Follows a section in an empty folder, and returns the variables of its last script.

    A `text` block quotes all that the block before it prints.
    """
    program = Path(os.environ["DSPMV"]).absolute()
    assert program.name == "dspmv" and program.is_file(), "DSPMV must be the path of a program called dspmv"
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)

    def follow_section(title):
        printed = None
        for language, text in sections()[title]:
            if language == "text":
                assert printed == text
            else:
                printed = run(language, text)
            if language == "python":
                Path("last.py").write_text(text, encoding="utf-8")
        return runpy.run_path("last.py")

    return follow_section


def load(path, *names):
    with h5py.File(path) as f:
        return [f[name][:] for name in names]


def assert_eigenpairs(path, matrix, count):
    """The file holds the lowest eigenpairs of a dense matrix. Returns the reference's vectors."""
    values, vectors = load(path, "values", "vectors")
    expected_values, expected_vectors = np.linalg.eigh(matrix)
    assert_allclose(values, expected_values[:count], rtol=0, atol=1e-7)
    assert_allclose(vectors.conj().T @ vectors, np.eye(count), rtol=0, atol=1e-7)
    assert_allclose(matrix @ vectors, vectors * values, rtol=0, atol=1e-7)
    return expected_vectors


def on_each_site(operator):
    """Kronecker products of one spin's operator, where the page flips bits."""
    eye, kron = scipy.sparse.identity, functools.partial(scipy.sparse.kron, format="csr")
    return [kron(kron(eye(2 ** (SITES - 1 - i)), operator), eye(2**i)) for i in range(SITES)]


SITES = 12
SZ, UP = on_each_site(np.diag([-0.5, 0.5])), on_each_site(np.array([[0.0, 0.0], [1.0, 0.0]]))
STATES = np.flatnonzero(sum(SZ).diagonal() == 0)


def ring(step):
    """The coupling of spins that are `step` sites apart, among the STATES."""
    pairs = [(i, (i + step) % SITES) for i in range(SITES)]
    whole = sum(SZ[i] @ SZ[j] + (UP[i] @ UP[j].T + UP[i].T @ UP[j]) / 2 for i, j in pairs)
    return whole.tocsr()[STATES][:, STATES].toarray()


def test_every_section_has_a_test():
    for title in sections():
        assert "test_" + title.lower().replace(" ", "_") in globals()


def test_a_spin_chain(follow):
    script = follow("A spin chain")

    ground = assert_eigenpairs("levels.h5", ring(1) + 0.2 * ring(2), 5)[:, 0]
    correlation = [ground**2 @ (SZ[0] @ SZ[r]).diagonal()[STATES] for r in range(7)]
    assert_allclose(script["correlation"], correlation, rtol=0, atol=1e-6)

    (command,) = (text for language, text in sections()["A spin chain"] if language == "sh")
    run("sh", command.replace("chain.npz", "gen:heisenberg:12"))
    assert_eigenpairs("levels.h5", ring(1), 5)


def test_a_momentum_sector(follow):
    script = follow("A momentum sector")
    levels, h = script["levels"], ring(1)
    assert abs(np.linalg.eigvalsh(h) - levels[:, None]).min(axis=1).max() < 1e-7

    # The projector on the momentum. Every state of another momentum gets the level 0, far above these.
    shifted = np.searchsorted(STATES, 2 * STATES % (2**SITES - 1))
    projector, places = np.zeros(h.shape, complex), np.arange(len(h))
    for r in range(SITES):
        projector[places, np.arange(len(h))] += np.exp(-2j * np.pi * r / SITES) / SITES
        places = shifted[places]
    assert_allclose(levels, np.linalg.eigvalsh(projector @ h)[:4], rtol=0, atol=1e-7)

    # The conjugate matrix has the same levels, but its vectors would fail here.
    basis = projector[:, np.searchsorted(STATES, np.load("basis.npy"))]
    states = basis / np.linalg.norm(basis, axis=0) @ script["vectors"]
    assert_allclose(states.conj().T @ states, np.eye(4), rtol=0, atol=1e-7)
    assert_allclose(h @ states, states * levels, rtol=0, atol=1e-7)


def test_spectral_clustering(follow):
    follow("Spectral clustering")

    labelled = [line.split() for line in Path("labels.txt").read_text().splitlines()]
    row = {name: i for i, (name, _) in enumerate(labelled)}
    assert len(row) == 1000
    weights = np.zeros((1000, 1000))
    for a, b in map(str.split, Path("edges.txt").read_text().splitlines()):
        weights[row[a], row[b]] = weights[row[b], row[a]] = 1
    degrees = weights.sum(axis=1)
    assert_eigenpairs("modes.h5", np.eye(1000) - weights / np.sqrt(np.outer(degrees, degrees)), 6)

    planted = {}
    exec(sections()["Spectral clustering"][0][1], planted)
    matches = {(planted["community"][int(name[1:])], label) for name, label in labelled}
    assert len(matches) == len({label for _, label in matches}) == 4


def test_principal_components(follow):
    script = follow("Principal components")

    x = scipy.sparse.csr_array(tuple(load("cells.h5ad", "X/data", "X/indices", "X/indptr")), (600, 400))
    x = x.toarray().astype(np.float64)
    u, values, vt = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    signs = np.sign(vt[range(5), abs(vt[:5]).argmax(axis=1)])
    assert_allclose(load("pca.h5", "values")[0], values[:5], rtol=1e-7)
    assert_allclose(script["ratio"], values[:5] ** 2 / sum(values**2), rtol=1e-7)
    assert_allclose(script["loadings"], vt[:5].T * signs, rtol=0, atol=1e-5)
    assert_allclose(script["scores"], u[:, :5] * values[:5] * signs, rtol=0, atol=1e-3)

    plane, planted = script["scores"][:, :2], script["cell_type"]
    centres = np.array([plane[planted == t].mean(axis=0) for t in range(3)])
    assert (np.linalg.norm(plane[:, None] - centres, axis=2).argmin(axis=1) == planted).all()


def test_a_plate_with_a_hole(follow):
    script = follow("A plate with a hole")

    k, f = scipy.sparse.load_npz("k.npz"), np.load("f.npy")
    expected = scipy.sparse.linalg.spsolve(k.tocsc(), f)
    assert_allclose(script["u"], expected, rtol=0, atol=1e-6 * abs(expected).max())
    assert_allclose(f.sum(), 8)

    # Heywood's formula for a strip whose hole takes a quarter of its width.
    assert_allclose(script["stress"].max(), (2 + 0.75**3) / 0.75, rtol=0.03)
    assert Path("plate.png").read_bytes().startswith(b"\x89PNG")


def test_tomography(follow):
    follow("Tomography")

    a, b, truth = scipy.sparse.load_npz("rays.npz").toarray(), np.load("measured.npy"), np.load("truth.npy")
    u, values, vt = np.linalg.svd(a, full_matrices=False)
    errors, misfits = {}, {}
    for damp in [0.5, 3, 10]:
        expected = vt.T @ (values / (values**2 + damp**2) * (u.T @ b))
        (x,) = load(f"image-{damp}.h5", "x")
        assert np.linalg.norm(x - expected) < 1e-3 * np.linalg.norm(expected)
        errors[damp] = np.linalg.norm(x - truth)
        misfits[damp] = np.sqrt(np.mean((a @ x - b) ** 2))
    assert min(errors, key=errors.get) == min(misfits, key=lambda damp: abs(misfits[damp] - 0.3)) == 3
