"""Runs eigs, whose path is DSPMV, on matrices whose eigenvalues are planted, with repeats and clusters.

No run may end with status 0 and a wrong or missing value, and nearly all must end with status 0. DSPMV_SPECTRA is the
number of problems, DSPMV_FIRST_SEED the first one, and DSPMV_ARGS adds options to each run.
"""

import json
import os
import shlex
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment

PROGRAM = os.environ["DSPMV"]
FIRST = int(os.environ.get("DSPMV_FIRST_SEED", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("DSPMV_SPECTRA", "72")))
EXTRA = shlex.split(os.environ.get("DSPMV_ARGS", "--backend cpu --threads 1"))

# The kind of problem, the values that are wanted, and the method.
PATHS = [
    ("mesh", "smallest", "preconditioned"),
    ("mesh", "smallest", "auto"),
    ("mesh", "near", "shift-invert"),
    ("hermitian", "near", "shift-invert"),
    ("hermitian", "end", "shift-invert"),
    ("hermitian", "near", "iterative"),
    ("hermitian", "any end", "iterative"),
    ("hermitian", "any", "dense"),
    ("general", "any end", "iterative"),
    ("general", "near", "shift-invert"),
    ("general", "any", "dense"),
    ("oscillators", "largest", "auto"),
]


@dataclass
class Problem:
    a: sp.spmatrix
    mass: sp.spmatrix | None
    values: np.ndarray


def mixing(rng, n, is_complex):
    """A sparse unitary matrix, from three layers of rotations."""
    q = sp.diags(np.exp(2j * np.pi * rng.random(n))) if is_complex else sp.eye(n)
    for _ in range(3):
        blocks = [[[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]] for t in rng.uniform(0, 6, n // 2)]
        q = sp.block_diag(blocks + [[[1]]] * (n % 2), "csr") @ sp.csr_matrix(q)[rng.permutation(n)]
    return q


def with_repeats_and_clusters(rng, values):
    """Every fourth value or so gets up to four more, which are equal to it or close."""
    more = []
    for value in values[rng.random(len(values)) < 0.25]:
        more.extend(value * (1 + rng.choice([0, 0, 1e-9, 1e-6, 1e-4]) * np.arange(1, rng.integers(2, 6))))
    return np.r_[values, more]


def as_pencil(rng, core, values, is_complex, allows_massless):
    """Hides a matrix with known values in a similarity, or in a congruence with a mass."""
    n = core.shape[0]
    q = mixing(rng, n, is_complex)
    kind = rng.choice(["none", "none", "lumped", "consistent", "massless" if allows_massless else "consistent"])
    b = sp.diags(10 ** rng.uniform(-0.5, 0.5, n))
    if kind == "consistent":
        b = (sp.eye(n) + 0.4 * sp.eye(n, k=1)) @ b
    if kind == "none":
        return Problem(q.conj().T @ core @ q, None, values)
    a, mass = (q @ b).conj().T @ core @ (q @ b), b.T @ b
    if kind == "massless":
        ties = sp.hstack([sp.random(20, n, 0.01, random_state=rng), sp.eye(20)])
        a, mass = sp.block_diag([a, sp.csr_matrix((20, 20))]) + ties.T @ ties, sp.block_diag([mass, 0 * sp.eye(20)])
    return Problem(a, mass, values)


def hermitian(rng, is_complex, allows_massless):
    values = with_repeats_and_clusters(rng, rng.uniform(rng.choice([-1, 0.01]), 1, rng.integers(60, 160)))
    if rng.random() < 0.2:
        values = np.r_[values, -values]
    if rng.random() < 0.2:
        values = np.r_[values, np.zeros(rng.integers(1, 7))]
    return as_pencil(rng, sp.diags(values), values, is_complex, allows_massless)


def oscillators(rng, is_complex, allows_massless):
    """Values along the imaginary axis, where those at its ends converge first, though they are not the rightmost."""
    count = rng.integers(40, 120)
    values = rng.uniform(-1.1, -1, count) + 1j * rng.uniform(0, rng.choice([10, 30, 100]), count)
    values[:3] = rng.uniform(-0.9, -0.7, 3) + 1j * max(values.imag) * np.array([1.2, 1.4, 1.6])
    values[3] += rng.uniform(0.5, 1.5)
    values = with_repeats_and_clusters(rng, values)
    core = sp.block_diag([[[z.real, z.imag], [-z.imag, z.real]] for z in values])
    return as_pencil(rng, core, np.r_[values, values.conj()], is_complex, allows_massless)


def general(rng, is_complex, allows_massless):
    """Triangular blocks of two values each, or for a real matrix also conjugate pairs."""
    count = rng.integers(30, 70)
    firsts = with_repeats_and_clusters(rng, np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count)))
    blocks = []
    for z in firsts:
        if is_complex:
            blocks.append([[z, 0.5], [0, -0.7j * z]])
        elif int(abs(z) * 100) % 3 == 0:
            blocks.append([[z.real, 0.5], [0, z.imag]])
        else:
            blocks.append([[z.real, 2 * z.imag], [-z.imag / 2, z.real]])
    values = np.linalg.eigvals(np.array(blocks)).ravel()
    return as_pencil(rng, sp.block_diag(blocks), values, is_complex, allows_massless)


def mesh(rng, is_complex, _):
    """Equal or nearly equal squares or cubes of linear elements, free or held, whose values have a closed form."""
    dimensions = rng.choice([2, 3])
    n = rng.integers(*((14, 26) if dimensions == 2 else (6, 10)))
    is_free, is_lumped = rng.random(2) < 0.4
    ends = np.r_[0.5, np.ones(n - 2), 0.5] if is_free else np.ones(n)
    k1 = sp.diags([-np.ones(n - 1), 2 * ends, -np.ones(n - 1)], [-1, 0, 1])
    m1 = sp.diags(ends) - (0 if is_lumped else 1 / 6) * k1
    line = 2 - 2 * np.cos(np.pi * (np.arange(n) / (n - 1) if is_free else np.arange(1, n + 1) / (n + 1)))
    line = line if is_lumped else line / (1 - line / 6)
    a, mass, values = k1, m1, line
    for _ in range(dimensions - 1):
        a, mass, values = sp.kron(a, m1) + sp.kron(mass, k1), sp.kron(mass, m1), np.add.outer(values, line).ravel()
    factors = 1 + rng.choice([0, 1e-9, 1e-6, 1e-3]) * np.arange(rng.integers(1, 4))
    a, mass = sp.kron(sp.diags(factors), a), sp.kron(sp.eye(len(factors)), mass)
    values = np.outer(factors, values).ravel()
    if rng.random() < 0.3:  # more nodes, which a penalty holds
        links = -sp.random(10, a.shape[0], 0.003, random_state=rng)
        a, mass = sp.bmat([[a, links.T], [links, 1e25 * sp.eye(10)]]), sp.block_diag([mass, sp.eye(10)])
    if is_complex:
        gauge = sp.diags(np.exp(0.1j * rng.random(a.shape[0])))
        a, mass = gauge.conj() @ a @ gauge, gauge.conj() @ mass @ gauge
    return Problem(a, None if is_lumped and not is_free else mass, values)


def choose_target(rng, problem, wanted, is_general):
    """Returns the options, and how much each value is wanted."""
    choices = {"end": ["smallest", "largest"], "any end": ["smallest", "largest", "magnitude"]}
    choices["any"] = [*choices["any end"], "near"]
    which = rng.choice(choices.get(wanted, [wanted]))
    if which != "near":
        return ["--which", which], {"smallest": lambda w: -w.real, "largest": np.real, "magnitude": abs}[which]
    point = complex(rng.choice(problem.values))
    if rng.random() < 0.6:
        point = rng.choice([0, point.real + 0.01 * rng.standard_normal()])
    text = f"{point.real:.17g}{point.imag:+.17g}i" if is_general else f"{point.real:.17g}"
    return [f"--near={text}"], lambda w: -abs(w - point)


def fault_in(found, planted, level, k, share):
    """Values count as equal within this share of the largest, and within a thousandth of themselves."""
    slack = share * max(abs(planted))
    if not k <= len(found) <= k + 1:
        return f"{len(found)} values"
    _, partners = linear_sum_assignment(abs(found[:, None] - planted) ** 2)
    matched = planted[partners]
    if any(abs(found - matched) > np.where(abs(matched) < 1e-12, slack, np.minimum(slack, 1e-3 * abs(matched)))):
        return f"wrong values {found} for {matched}"
    if any(np.sort(level(planted))[-len(found) :] - np.sort(level(found)) > slack):
        return f"a value is missing from {found}"
    return None


def try_seed(seed, folder):
    """Returns the path, the exit status, and what is wrong."""
    rng = np.random.default_rng(seed)
    kind, wanted, method = path = PATHS[seed % len(PATHS)]
    make = {"mesh": mesh, "hermitian": hermitian, "general": general, "oscillators": oscillators}[kind]
    is_general = make in (general, oscillators)
    problem = make(rng, rng.random() < 0.3, method != "iterative")
    options, level = choose_target(rng, problem, wanted, is_general)
    k = int(rng.integers(1, 15))
    is_single = rng.random() < 0.1 and kind != "mesh" and (wanted, method) != ("near", "iterative")
    options += ["-k", str(k), "--method", method, "--precision", "f32" if is_single else "f64"]
    options += ["--general"] if is_general else ["--symmetrize"]
    matrix, report = folder / f"{seed}.npz", folder / f"{seed}.json"
    sp.save_npz(matrix, problem.a.tocsr())
    if problem.mass is not None:
        sp.save_npz(folder / f"{seed}-mass.npz", problem.mass.tocsr())
        options += ["--mass", str(folder / f"{seed}-mass.npz")]
    command = [PROGRAM, "eigs", str(matrix), *options, *EXTRA, "--report", str(report)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if done.returncode != 0:
        print(f"seed {seed}: status {done.returncode}: {shlex.join(command)}\n  {done.stderr.strip()}")
        return path, done.returncode, None if done.returncode == 4 else done.stderr
    found = np.array(json.loads(report.read_text())["result"]["values"])
    found = found @ [1, 1j] if is_general else found
    fault = fault_in(found, problem.values, level, k, 2e-4 if is_single else 1e-7)
    if fault:
        print(f"seed {seed}: {shlex.join(command)}\n  {fault}")
    return path, 0, fault


def test_no_value_is_wrong_or_missing(tmp_path):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda seed: try_seed(seed, tmp_path), SEEDS))
    for (path, status), count in sorted(Counter(outcome[:2] for outcome in outcomes).items()):
        print(f"{', '.join(path)}: {count} with status {status}")
    assert [fault for _, _, fault in outcomes if fault] == []
    assert sum(status == 0 for _, status, _ in outcomes) >= 0.95 * len(SEEDS)


def test_a_missing_copy_and_a_wrong_value_are_noticed():
    planted = np.array([1.0, 2, 2, 3])
    assert fault_in(np.array([1.0, 2, 2]), planted, np.negative, 3, 1e-7) is None
    assert "missing" in fault_in(np.array([1.0, 2, 3]), planted, np.negative, 3, 1e-7)
    assert "wrong" in fault_in(np.array([1.0, 1, 2]), planted, np.negative, 3, 1e-7)
