"""Runs the programs in Jiffy and in its peers, on one core, and holds Jiffy to the targets.

Each contender runs once a round in a new process, and its best round counts. Exits 1 if a target
is missed or a result differs.
"""

import argparse
import inspect
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import assorted

HERE = Path(__file__).parent
# For each program, how many times as fast as each peer a warm step must be.
Targets = dict[str, dict[str, float]]
LOOPS: Targets = {
    "lorenz": {"by hand": 0.8, "jax": 1},
    "garch": {"by hand": 0.8, "jax": 1},
    "schools": {"by hand": 0.8, "jax": 1.25},
    "adaptive": {"by hand": 0.67, "jax": 1},
    "ensemble": {"by hand": 6, "jax": 2},
    "recurrence": {"by hand": 0.33, "jax": 1.1},
    "bounce": {"by hand": 0.5, "jax": 1.5},
    "cartpole": {"jax": 1.5},
    "radon": {"by hand": 0.67, "jax": 1.5},
    "graph_network": {"jax": 2},
    "heat": {"jax": 1.25},
    "interpolate": {"jax": 2},
    "running_sum": {"jax": 2, "numpy": 2},
    "sort": {"numpy": 0.5},
    "top_k": {"jax": 1.5, "numpy": 1},
}
NUMERICS: Targets = {
    "kalman": {"jax": 10},
    "gaussian_process": {"jax": 1.3},
    "many_solves": {"jax": 8, "numpy": 4},
    "many_eigenvalues": {"jax": 5, "numpy": 3},
    "cholesky1024": {"jax": 1.5, "numpy": 1.5},
    "svd128": {"jax": 0.6, "numpy": 0.6},
    "spectral": {"jax": 2},
    "many_ffts": {"jax": 1, "numpy": 1.2},
    "counts": {"jax": 2},
}
ASSORTED: Targets = {
    name: {"jax": 0.8}
    for name, value in vars(assorted).items()
    if inspect.isfunction(value) and value.__module__ == assorted.__name__
}
# By the modules that hold them.
GROUPS = {"loops": LOOPS, "numerics": NUMERICS, "assorted": ASSORTED}
# Compiling may take this share of JAX's time, or this long if that is more.
COMPILE_SHARE, COMPILE_S = 1 / 50, 0.01


def judge(name: str, commands: dict[str, list[str]], rounds: int) -> list[str]:
    module = next(group for group, names in GROUPS.items() if name in names)
    targets = GROUPS[module][name]
    rows: dict[str, list[dict[str, float]]] = {who: [] for who in ("jiffy", "jax", *targets)}
    for _ in range(rounds):
        for who, results in rows.items():
            done = subprocess.run([*commands[who], module, name], capture_output=True, text=True)
            if done.returncode:
                print(f"{name:17} {who} failed: {done.stderr.strip().splitlines()[-1:]}")
                return [f"{name} fails"]
            results.append(json.loads(done.stdout))
    best = {who: {key: min(r[key] for r in rs) for key in rs[0]} for who, rs in rows.items()}
    mine, short = best["jiffy"], []
    for peer, target in targets.items():
        ratio = best[peer]["step_us"] / mine["step_us"]
        print(
            f"{name:17}{mine['step_us']:10.4g} us  {peer:8}{best[peer]['step_us']:10.4g} us"
            f"{ratio:8.2f}x  want {target}x",
            flush=True,
        )
        if ratio < target:
            short.append(f"{name} {ratio:.2f}x {peer}")
        if not math.isclose(mine["checksum"], best[peer]["checksum"], rel_tol=1e-4):
            short.append(f"{name} differs from {peer}")
    ours, theirs = mine["compile_s"] * 1e3, best["jax"]["compile_s"] * 1e3
    print(f"{'  to compile':17}{ours:10.4g} ms  {'jax':8}{theirs:10.4g} ms")
    if mine["compile_s"] > max(COMPILE_SHARE * best["jax"]["compile_s"], COMPILE_S):
        short.append(f"{name} compiles in {ours:.0f} ms")
    return short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(GROUPS), help="programs, or their groups")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--peers", default=sys.executable, help="a Python with JAX and SciPy")
    args = parser.parse_args()
    names = [name for given in args.names for name in GROUPS.get(given, [given])]
    if unknown := set(names).difference(*GROUPS.values()):
        parser.error(f"no program is named {', '.join(sorted(unknown))}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        run, loops = str(HERE / "contender.py"), f"{folder}/by_hand.so"
        flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=off", "-shared", "-fPIC"]
        subprocess.check_call(["g++", *flags, HERE / "by_hand.cpp", "-o", loops])
        commands = {
            "jiffy": [sys.executable, run, "jiffy"],
            "jax": [args.peers, run, "jax"],
            "numpy": [args.peers, run, "numpy"],
            "by hand": [args.peers, run, loops],
        }
        short = [miss for name in names for miss in judge(name, commands, args.rounds)]
    print(f"{len(short)} short: {'; '.join(short)}" if short else "all targets met")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
