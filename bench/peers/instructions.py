"""Counts the instructions of the workloads that are all overhead, under Valgrind.

Counts hold from one x86-64 machine to the next, as times do not. Valgrind has no AVX-512, so the
generated code is for AVX2. A step's count is that of one more warm run, over its steps.
"""

import re
import subprocess
import sys

# Each workload, its mode, and the steps of a warm run. Without steps, the whole process counts.
COUNTED = [
    ("xor", "eager", 10_000),
    ("xor", "jit", 10_000),
    ("xor", "scan", 10_000),
    ("infer", "jit", 10_000),
    ("unrolled1000", "jit", None),
]


def count(bench: str, workload: str, mode: str, repeats: int) -> int:
    command = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    command += [bench, workload, "--mode", mode, "--threads", "1", "--repeats", str(repeats)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"I +refs: +([\d,]+)", report)[0].replace(",", ""))


def main(bench: str) -> None:
    for workload, mode, steps in COUNTED:
        total = count(bench, workload, mode, 1)
        if steps is not None:
            total = (count(bench, workload, mode, 2) - total) // steps
        print(f"{workload:13} {mode:6} {total:14,} instructions {'a step' if steps else 'in all'}")


if __name__ == "__main__":
    main(sys.argv[1])
