"""Tries Jiffy's `cuda` back end on this machine, which needs NVIDIA's driver and no network.

test   Runs the tests, the most telling first. The later stages take whatever time is left.
bench  Times Jiffy beside this Python's JAX and PyTorch. It also needs NumPy and safetensors.

The exit status is 1 if a test fails, a required stage is cut short, or a target is missed.
"""

import argparse
import contextlib
import gzip
import importlib.util
import os
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

WORKLOADS = ["moons", "mlp", "gpt", "ensemble", "pinn"]


@dataclass(frozen=True)
class Stage:
    name: str
    program: str
    tests: str
    shards: int
    is_required: bool = True
    variables: Mapping[str, str] = field(default_factory=dict)


STAGES = [
    Stage("kernels", "gpu_test", "GpuKernels.*", 6),
    Stage("memory", "gpu_test", "GpuMemory.*:GpuChoice.*", 2),
    Stage("neighbours", "gpu_test", "CudaNeighbours.*", 2),
    Stage("programs", "backend_test", "*OnAGpu", 1, True, {"RC_PARAMS": "max_success=50"}),
    Stage("sample", "table_test", "EachBackEnd.*", 8, True, {"JIFFY_TEST_ONE_IN": "50"}),
    Stage("pitfalls", "pitfalls_test", "*", 16, False),
    Stage("backend", "backend_test", "-RandomPrograms.*", 16, False),
    Stage("table", "table_test", "EachBackEnd.*", 64, False),
]


class Outcome(NamedTuple):
    status: int | None  # None if the time ran out.
    output: str


@dataclass
class Session:
    folder: Path
    deadline: float
    logs: Path
    variables: dict[str, str]

    def run(
        self, name: str, command: Sequence[str | Path], variables: Mapping[str, str] = {}
    ) -> Outcome:
        """Runs a command until it ends or the time does, with its output in a log."""
        if time.monotonic() >= self.deadline:
            return Outcome(None, "")
        status = None
        with open(self.logs / f"{name}.log", "w+", errors="replace") as log:
            child = subprocess.Popen(
                command,
                env={**self.variables, **variables},
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                while status is None and time.monotonic() < self.deadline:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        status = child.wait(0.5)
            finally:
                if status is None:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            log.seek(0)
            return Outcome(status, log.read())

    def find_cuda(self) -> None:
        """Takes the machine's NVRTC and cuBLAS, or this Python's, or else the bundle's NVRTC."""
        wheels = importlib.util.find_spec("nvidia")
        folders = list(wheels.submodule_search_locations or []) if wheels else []
        for toolkit in [os.environ.get("CUDA_PATH", ""), *folders, str(self.folder / "nvrtc")]:
            self.variables["CUDA_PATH"] = toolkit
            info = self.run("info", [self.folder / "bin/jiffy", "info"], {"JIFFY_LOG": "info"})
            if re.search(r"cuda +usable", info.output):
                print(info.output)
                return
        raise SystemExit(f"{info.output}\nThe back end 'cuda' cannot run here.")


def judge(stage: Stage, outcomes: Sequence[Outcome]) -> tuple[int, int]:
    """Prints how a stage went, and returns how many tests passed and failed."""
    text = "".join(outcome.output for outcome in outcomes)
    passed = text.count("[       OK ]")
    failed = 0
    for status, output in outcomes:
        failures = len(re.findall(r"^\[  FAILED  \] .* \(\d+ ms\)$", output, re.MULTILINE))
        if failures or status not in (0, None):
            failed += max(failures, 1)
            # From the start of the first test that did not pass.
            tests = output.split("[ RUN      ]")
            culprit = next((t for t in tests[1:] if not re.search(r"OK \]|SKIPPED \]", t)), output)
            print(f"{stage.name}, status {status}:{culprit[:2000]}")
    is_whole = all(outcome.status is not None for outcome in outcomes)
    if stage.is_required and not failed and not (is_whole and passed):
        failed = 1
    note = "" if is_whole else "; the time ran out" if text else "; not reached"
    print(f"{stage.name:11} passed {passed}, failed {failed}{note}", flush=True)
    return passed, failed


def test(session: Session, names: Sequence[str], jobs: int) -> bool:
    def run_shard(stage: Stage, shard: int) -> Outcome:
        command = [str(session.folder / "bin" / stage.program), f"--gtest_filter={stage.tests}"]
        variables = {"GTEST_TOTAL_SHARDS": str(stage.shards), "GTEST_SHARD_INDEX": str(shard)}
        variables |= {"JIFFY_TEST_BACKENDS": "cuda", **stage.variables}
        return session.run(f"{stage.name}-{shard}", command, variables)

    stages = [stage for stage in STAGES if stage.name in names]
    with ThreadPoolExecutor(jobs) as pool:
        try:
            runs = [[pool.submit(run_shard, s, shard) for shard in range(s.shards)] for s in stages]
            counts = [
                judge(stage, [shard.result() for shard in shards])
                for stage, shards in zip(stages, runs, strict=True)
            ]
        finally:
            session.deadline = 0  # After Ctrl-C, this ends the shards.
    passed, failed = map(sum, zip(*counts, strict=True))
    print(f"{passed} passed, {failed} failed")
    return failed == 0 and passed > 0


def make_up_images(folder: Path) -> None:
    """Writes files of Fashion-MNIST's form, in which each class brightens every tenth pixel."""
    import numpy as np

    rng = np.random.default_rng(0)
    for split, count in (("train", 60_000), ("t10k", 10_000)):
        labels = rng.integers(10, size=count, dtype=np.uint8)
        images = rng.integers(200, size=(count, 784), dtype=np.uint8)
        images[np.arange(784) % 10 == labels[:, None]] += 20
        for name, array in (("images-idx3", images.reshape(-1, 28, 28)), ("labels-idx1", labels)):
            header = np.array([0x800 + array.ndim, *array.shape], ">u4").tobytes()
            contents = gzip.compress(header + array.tobytes(), compresslevel=0)
            (folder / f"{split}-{name}-ubyte.gz").write_bytes(contents)


def bench(session: Session, names: Sequence[str]) -> bool:
    make_up_images(session.folder)
    variables = {"FASHION_MNIST": str(session.folder), "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    compare = [sys.executable, "-u", "peers/compare.py", "bin/jiffy-bench", "--gpu", "--rounds=1"]
    is_good = True
    for name in names:
        status, output = session.run(name, [*compare, name], variables)
        print(
            output[-3000:] + (f"{name}: the time ran out\n" if status is None else ""), flush=True
        )
        is_good &= status == 0
    return is_good


def unpack(folder: Path) -> None:
    with (
        zipfile.ZipFile(sys.argv[0]) as bundle,
        tarfile.open(fileobj=bundle.open("files.tar.xz"), mode="r|xz") as files,
    ):
        # They are this program's own.
        files.extraction_filter = lambda member, _: member
        files.extractall(folder)


def main() -> None:
    started = time.monotonic()
    parts = {"test": [stage.name for stage in STAGES], "bench": WORKLOADS}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{task}: {' '.join(names)}" for task, names in parts.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=parts)
    parser.add_argument("names", nargs="*", help="stages or workloads; default: all")
    parser.add_argument("--seconds", type=float, default=470, help="default: 470")
    parser.add_argument("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), 16))
    parser.add_argument("--logs", type=Path, default="jiffy-gpu-logs", help="a folder for them")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(parts[args.task]):
        parser.error(f"{args.task} has no {', '.join(sorted(unknown))}")
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    names = args.names or parts[args.task]
    args.logs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="jiffy-gpu-") as name:
        folder = Path(name)
        unpack(folder)
        path = filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(folder / "lib")])
        own = {"JIFFY_CACHE_DIR": str(folder / "cache"), "LD_LIBRARY_PATH": ":".join(path)}
        session = Session(folder, started + args.seconds, args.logs, {**os.environ, **own})
        session.find_cuda()
        is_good = test(session, names, args.jobs) if args.task == "test" else bench(session, names)
    print(f"It took {time.monotonic() - started:.0f} s. The logs are in {args.logs}.")
    sys.exit(not is_good)


if __name__ == "__main__":
    main()
