"""The Python package beside JAX, in one run. Exits with 1 if a target is missed.

    pip install . jax
    taskset -c 1 python bench/python_vs_jax.py [--rounds N]

Each figure comes from a new process. The libraries take turns, and each one's best round counts.

import  The time that the import adds to NumPy's.
call    One warm call of a jitted `tanh(a * b + a)` on two vectors of 8, with its result ready.
moons   Tracing, compiling and running 6,400 steps of SGD on a 2-16-8-4-1 network, as one `scan`.
"""

import argparse
import importlib
import itertools
import json
import math
import os
import subprocess
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

# The most that Jiffy may take, as a share of JAX's time.
TARGETS = {"import": 1 / 10, "call": 1 / 5, "moons": 1 / 15}
ONE_THREAD = {
    "JIFFY_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}
CALLS = 20_000
POINTS, BATCH, STEPS = 15_360, 240, 6_400
RATE, WEIGHT_DECAY = 0.01, 2e-4


class Library(NamedTuple):
    """What the workloads use, so that both libraries run the same source."""

    top: Any
    xp: Any
    scan: Any


class Figure(NamedTuple):
    seconds: float
    checksum: float


def load(name: str) -> Library:
    top = importlib.import_module(name)
    return Library(top, top, top.scan) if name == "jiffy" else Library(top, top.numpy, top.lax.scan)


def checksum(*arrays: Any) -> float:
    return sum(float(np.square(np.asarray(each, float)).sum()) for each in arrays)


def time_import(name: str) -> Figure:
    start = perf_counter()
    importlib.import_module(name)
    return Figure(perf_counter() - start, 0)


def time_call(name: str) -> Figure:
    top, xp, _ = load(name)
    function = top.jit(lambda a, b: xp.tanh(a * b + a))
    a, b = (xp.asarray(np.linspace(0, end, 8, dtype=np.float32)) for end in (1, 2))
    result = function(a, b).block_until_ready()
    best = math.inf
    for _ in range(5):
        start = perf_counter()
        for _ in range(CALLS):
            result = function(a, b)
        # Waiting once, and not after each call, favours JAX, whose calls may be asynchronous.
        result.block_until_ready()
        best = min(best, (perf_counter() - start) / CALLS)
    return Figure(best, checksum(result))


def half_moons() -> list[np.ndarray[Any, Any]]:
    rng = np.random.default_rng(0)
    half = POINTS // 2
    angle = rng.integers(half, size=half) * np.pi / half
    cos, sin = np.cos(angle), np.sin(angle)
    points = np.stack([cos, sin, 1 - cos, 0.5 - sin], axis=1).reshape(-1, 2)
    points += rng.uniform(-0.1, 0.1, points.shape)
    labels = np.tile([[1], [-1]], (half, 1))
    return [each.reshape(POINTS // BATCH, BATCH, -1) for each in (points, labels)]


def first_weights() -> list[np.ndarray[Any, Any]]:
    """Weights and biases in turn. The last layer has no bias."""
    rng = np.random.default_rng(11)
    weights: list[np.ndarray[Any, Any]] = []
    for inputs, outputs in itertools.pairwise([2, 16, 8, 4, 1]):
        weights += [rng.standard_normal((inputs, outputs)) * (2 / inputs) ** 0.5, np.zeros(outputs)]
    return weights[:-1]


def time_moons(name: str) -> Figure:
    top, xp, scan = load(name)

    def loss(weights: Any, x: Any, y: Any) -> Any:
        # The batch goes innermost, which JAX needs to vectorise such narrow layers.
        x = x.T
        for w, b in zip(weights[:-1:2], weights[1::2], strict=True):
            x = top.nn.relu(w.T @ x + b[:, None])
        return top.nn.relu(1 - y.T * (weights[-1].T @ x)).mean()

    def train(weights: Any, xs: Any, ys: Any) -> Any:
        def step(carry: Any, _: None) -> Any:
            at, weights = carry
            slopes = top.grad(loss)(weights, xs[at % len(xs)], ys[at % len(xs)])
            rate = (2 * STEPS - at) * (RATE / STEPS)
            keep = 1 - rate * WEIGHT_DECAY
            return (at + 1, top.tree.map(lambda w, g: keep * w - rate * g, weights, slopes)), None

        return scan(step, (0, weights), None, length=STEPS)[0][1]

    arguments = top.tree.map(
        lambda each: xp.asarray(each.astype(np.float32)).block_until_ready(),
        [first_weights(), *half_moons()],
    )
    start = perf_counter()
    trained = [each.block_until_ready() for each in top.jit(train)(*arguments)]
    return Figure(perf_counter() - start, checksum(*trained))


WORKLOADS: dict[str, Callable[[str], Figure]] = {
    "import": time_import,
    "call": time_call,
    "moons": time_moons,
}


def in_new_process(workload: str, library: str) -> Figure:
    command = [sys.executable, __file__, "--only", workload, library]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{workload} failed with {library}")
    return Figure(*json.loads(done.stdout))


def compare(workload: str, rounds: int) -> bool:
    runs = [[in_new_process(workload, name) for name in ("jiffy", "jax")] for _ in range(rounds)]
    ours, theirs = (min(figures) for figures in zip(*runs, strict=True))
    if not math.isclose(ours.checksum, theirs.checksum, rel_tol=1e-3):
        sys.exit(f"{workload}: the results differ: {ours.checksum} and {theirs.checksum}")
    is_met: bool = ours.seconds < TARGETS[workload] * theirs.seconds
    scale, unit = (1e6, "us") if theirs.seconds < 1e-3 else (1e3, "ms")
    print(
        f"{workload:8}{ours.seconds * scale:9.2f} {unit}{theirs.seconds * scale:9.2f} {unit}"
        f"{theirs.seconds / ours.seconds:8.1f}{1 / TARGETS[workload]:8.0f}",
        "" if is_met else " MISSED",
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.only:
        workload, library = options.only
        print(json.dumps(WORKLOADS[workload](library)))
        return 0
    print(f"{'':8}{'Jiffy':>12}{'JAX':>12}{'ratio':>8}{'target':>8}")
    met = [compare(workload, options.rounds) for workload in WORKLOADS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
