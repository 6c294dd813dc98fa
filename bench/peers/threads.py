"""Runs each workload with one thread and with two, and checks that the bits are the same.

A round runs them in the order 1, 2, 2, 1 and takes the better of each, since successive processes
tend to start on alternate cores, whose speeds can differ. The median of the rounds' ratios counts.
Exits 1 if a large workload gains too little, another loses too much, or a result changes.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

LARGE = ["mlp", "lenet", "gpt", "matmul1024"]
SMALL = [
    "moons",
    "xor",
    "unrolled1000",
    "pinn",
    "softmax",
    "softmax_grad",
    "infer",
    "matmul64",
    "fresh",
]


def run(bench: Path, workload: str, threads: int) -> dict[str, float]:
    command = [str(bench), workload, "--threads", str(threads), "--repeats", "3"]
    row: dict[str, float] = json.loads(subprocess.check_output(command))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the jiffy-bench program")
    parser.add_argument("workloads", nargs="*", default=LARGE + SMALL)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_intermixed_args()
    short = []
    for workload in args.workloads:
        rounds = [
            [run(args.bench, workload, threads) for threads in (1, 2, 2, 1)]
            for _ in range(args.rounds)
        ]
        times = [[row["step_us"] for row in rows] for rows in rounds]
        ratios = [min(first, last) / min(two) for first, *two, last in times]
        same = len({row["checksum"] for rows in rounds for row in rows}) == 1
        wanted = 1.6 if workload in LARGE else 1 / 1.05
        print(
            f"{workload:13} {median(ratios):5.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
            f"  want {wanted:.2f}x  {'same' if same else 'DIFFERENT'} result",
            flush=True,
        )
        if median(ratios) < wanted or not same:
            short.append(workload)
    print(f"short: {', '.join(short)}" if short else "all targets met")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
