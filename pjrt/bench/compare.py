"""Times programs.py on Jiffy and on JAX's own CPU back end, each in a new process on one core.

Usage: compare.py [NAME...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from programs import PROGRAMS


def best_of_two(platform: str, name: str) -> dict[str, float]:
    command = [sys.executable, str(Path(__file__).with_name("programs.py")), name]
    environment = os.environ | {"JAX_PLATFORMS": platform}
    runs = [json.loads(subprocess.check_output(command, env=environment)) for _ in range(2)]
    return {key: min(run[key] for run in runs) for key in runs[0]}


def main() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(
        "| Program | First call | XLA's | Ratio | Warm call | XLA's | Ratio | Results differ by |"
    )
    print("|---" * 8 + "|")
    for name in sys.argv[1:] or PROGRAMS:
        ours, xla = best_of_two("jiffy", name), best_of_two("cpu", name)
        cells = [f"`{name}`"]
        for key, scale, unit in ("first", 1, "s"), ("warm", 1e3, "ms"):
            cells += [f"{each[key] * scale:.3g} {unit}" for each in (ours, xla)]
            cells.append(f"{xla[key] / ours[key]:.1f}")
        cells.append(f"{abs(ours['sum'] / xla['sum'] - 1):.0e}")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
