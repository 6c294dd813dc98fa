"""Sets each workload's peak resident memory beside that of JAX or PyTorch, whichever is leaner.

Exits 1 if Jiffy's is not under half of that, or if it grows over a million steps or a minute.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads as wl

HERE = Path(__file__).parent
# Two runs of the same length can differ by nearly this.
NOISE_MB = 1.0


def megabytes(command: list[str | Path], folder: Path) -> tuple[float, bytes]:
    """With its output. GNU time starts it, since a child of this process would inherit its peak."""
    report = folder / "peak"
    output = subprocess.check_output(["time", "--format", "%M", "--output", report, *command])
    return int(report.read_text()) * 1024 / 1e6, output


def peers_of(workload: str) -> list[str]:
    if workload == "fresh":
        return ["jax"]
    # JAX takes minutes to compile a thousand unrolled steps.
    return ["torch"] if workload == "unrolled1000" else ["jax", "torch"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the jiffy-bench program")
    names = [name for name in wl.NAMES if name != "unrolled100"]
    parser.add_argument("workloads", nargs="*", default=names)
    args = parser.parse_intermixed_args()
    short = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for workload in args.workloads:
            wl.export(workload, folder)
            command = [args.bench, workload, "--data", folder]
            mine, output = megabytes(command, folder)
            # A million steps take as many seconds as one takes microseconds.
            seconds = min(json.loads(output)["step_us"], 60)
            later, _ = megabytes([*command, "--soak", str(seconds)], folder)
            least, peer = min(
                (megabytes([sys.executable, HERE / f"run_{peer}.py", workload], folder)[0], peer)
                for peer in peers_of(workload)
            )
            print(
                f"{workload:13} {mine:6.1f} MB, and {later:6.1f} after {seconds:4.1f} s more"
                f"  {peer:5} {least:6.1f} MB",
                flush=True,
            )
            if mine >= least / 2 or later > mine + NOISE_MB:
                short.append(workload)
    print(f"short: {', '.join(short)}" if short else "all targets met")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
