"""Runs jiffy-bench beside its peers on one core, or on a GPU, and holds it to the targets.

Every contender runs once a round, in turn, and its best round counts. Exits 1 if a
target is missed or a result disagrees with the peer's.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import workloads as wl

HERE = Path(__file__).parent
JIT, SCAN, TORCH, NUMPY = "jax jit", "jax scan", "torch eager", "numpy eager"
BY_HAND = "by-hand -"
Row = dict[str, float]


class Target(NamedTuple):
    """Jiffy, in this mode, must be `ratio` times as fast as the best of `peers`."""

    workload: str
    mode: str
    figure: str
    ratio: float
    peers: tuple[str, ...]


TARGETS = [
    Target("moons", "scan", "step_us", 1 / 1.3, (BY_HAND,)),
    Target("moons", "jit", "step_us", 2.5, (SCAN,)),
    Target("moons", "jit", "first_s", 300, (JIT, SCAN)),
    Target("fresh", "jit", "step_us", 500, (JIT,)),
    Target("mlp", "jit", "step_us", 1.1, (JIT, SCAN, TORCH)),
    Target("mlp", "jit", "first_s", 150, (JIT,)),
    Target("xor", "scan", "step_us", 3, (SCAN,)),
    Target("xor", "jit", "step_us", 1.5, (SCAN,)),
    Target("xor", "eager", "step_us", 20, (TORCH,)),
    Target("unrolled1000", "jit", "total_s", 2, (TORCH,)),
    Target("softmax", "jit", "step_us", 1 / 1.4, (BY_HAND,)),
    Target("softmax_grad", "jit", "step_us", 1.7, (JIT, TORCH)),
    Target("infer", "jit", "step_us", 1 / 2, (BY_HAND,)),
    Target("pinn", "jit", "step_us", 1.6, (SCAN,)),
    Target("pinn", "jit", "first_s", 200, (JIT,)),
    Target("lenet", "jit", "step_us", 2.5, (JIT, TORCH)),
    Target("lenet", "jit", "first_s", 80, (JIT,)),
    Target("gpt", "jit", "step_us", 1.5, (JIT, TORCH)),
    Target("gpt", "jit", "first_s", 60, (JIT,)),
    Target("matmul64", "jit", "step_us", 1.25, (TORCH, NUMPY)),
    Target("matmul1024", "jit", "step_us", 0.95, (JIT, TORCH, NUMPY)),
]
ON_A_GPU = (JIT, SCAN, TORCH, "torch graph")
GPU_TARGETS = [
    Target("moons", "jit", "step_us", 2, ON_A_GPU),
    Target("pinn", "jit", "step_us", 2, ON_A_GPU),
    Target("mlp", "jit", "step_us", 1, ON_A_GPU),
    Target("gpt", "jit", "step_us", 1, ON_A_GPU),
    Target("ensemble", "jit", "step_us", 10, (JIT,)),
]


def run(contender: str, workload: str, bench: Path, folder: Path, gpu: bool) -> Row:
    peer, mode = contender.split()
    command: list[str | Path]
    if peer == "jiffy":
        command = [bench, workload, "--mode", mode, "--threads", "1", "--data", folder]
        command += ["--backend", "cuda"] * gpu
    elif peer == "by-hand":
        command = [folder / "ceiling"]
    else:
        command = [sys.executable, HERE / f"run_{peer}.py", workload, "--mode", mode]
        command += ["--device", "cuda"] * gpu
    lines = subprocess.check_output(command, text=True).splitlines()
    rows: list[Row] = [json.loads(line) for line in lines]
    return next(row for row in rows if str(row["workload"]) == workload)


def judge(workload: str, bench: Path, folder: Path, rounds: int, gpu: bool) -> list[str]:
    """Prints a line for each of the workload's targets, and returns what fell short."""
    targets = [t for t in (GPU_TARGETS if gpu else TARGETS) if t.workload == workload]
    ours = sorted({f"jiffy {t.mode}" for t in targets})
    peers = sorted({peer for t in targets for peer in t.peers})
    wl.export(workload, folder)
    rows: dict[str, list[Row]] = {name: [] for name in [*ours, *peers]}
    if peers == [BY_HAND]:  # It makes its own data, so it cannot vouch for a result.
        rows[JIT] = []
    short = []
    for _ in range(rounds):
        for name in list(rows):
            try:
                rows[name].append(run(name, workload, bench, folder, gpu))
            except subprocess.CalledProcessError:
                short.append(f"{workload} {name} failed")
                del rows[name]

    witnesses = [name for name in rows if name not in [*ours, BY_HAND]]
    if not witnesses or not rows.keys() >= set(ours):
        return short
    expected = rows[witnesses[0]][0]["checksum"]
    tolerance = 2e-3 if workload in wl.TRAININGS else 1e-4
    for name in ours:
        got = rows[name][0]["checksum"]
        if not math.isclose(got, expected, rel_tol=tolerance):
            short.append(f"{workload} {name} checksum {got:g}, not {expected:g}")
    for t in targets:
        best = {name: min(r[t.figure] for r in rows[name]) for name in t.peers if name in rows}
        if not best:
            continue
        peer = min(best, key=best.__getitem__)
        mine = min(r[t.figure] for r in rows[f"jiffy {t.mode}"])
        ratio = best[peer] / mine
        print(
            f"{workload:13} {t.mode:5} {t.figure:8} {mine:10.4g}  {peer:12}"
            f"{best[peer]:10.4g} {ratio:8.2f}x  want {t.ratio:.3g}x",
            flush=True,
        )
        if ratio < t.ratio:
            short.append(f"{workload} {t.mode} {t.figure} {ratio:.2f}x")
    return short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the jiffy-bench program")
    parser.add_argument("workloads", nargs="*", help="default: all that have a target")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--gpu", action="store_true", help="on the first CUDA device")
    args = parser.parse_intermixed_args()
    names = list(dict.fromkeys(t.workload for t in (GPU_TARGETS if args.gpu else TARGETS)))
    if unknown := set(args.workloads) - set(names):
        parser.error(f"no target for {', '.join(sorted(unknown))}")
    short = []
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), HERE / "by_hand.cpp"
        if not args.gpu:
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
            flags = ["-std=c++20", "-O3", "-march=native"]
            subprocess.check_call(["g++", *flags, source, "-o", folder / "ceiling"])
        for workload in args.workloads or names:
            short += judge(workload, args.bench.resolve(), folder, args.rounds, args.gpu)
    print(f"{len(short)} short: {'; '.join(short)}" if short else "all targets met")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
