"""Packs a build's GPU tests and benchmarks into one file, which `run.py` drives."""

import argparse
import lzma
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
MOST_BYTES = 60_000_000
# Quick to pack, but with a window wide enough to find the library again in each program.
FILTERS = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 16 << 20}]
PROGRAMS = ["bin/jiffy", "bin/jiffy-bench"]
PROGRAMS += [f"tests/{name}_test" for name in ("gpu", "table", "backend", "pitfalls")]
# Every Linux has these, and Python's packages there may need later ones than ours.
OF_THE_SYSTEM = re.compile(r"lib(c|m|z|gcc_s|stdc\+\+)\.so")


def libraries_of(program: Path) -> list[Path]:
    listing = subprocess.check_output(["ldd", program], text=True)
    paths = [Path(path) for path in re.findall(r"=> (/.*) \(0x", listing)]
    return [path for path in paths if not OF_THE_SYSTEM.match(path.name)]


def gather(build: Path, folder: Path) -> None:
    for name in ("bin", "lib", "nvrtc"):
        (folder / name).mkdir()
    for program in (build / name for name in PROGRAMS):
        subprocess.check_call(["strip", program, "-o", folder / "bin" / program.name])
        for library in libraries_of(program):
            shutil.copy(library, folder / "lib")
    # For a machine that has only the driver.
    nvrtc = Path((build / "tests/nvrtc_folder.txt").read_text())
    for library in nvrtc.iterdir():
        if re.fullmatch(r"libnvrtc\.so\.\d+|libnvrtc-builtins\.so\.\d+\.\d+", library.name):
            shutil.copy(library, folder / "nvrtc")
    shutil.copytree(ROOT / "bench/peers", folder / "peers")
    shutil.copytree(ROOT / "licenses", folder / "licenses")
    shutil.copy(ROOT / "LICENSE", folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    args.output.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(args.output, "w") as bundle:
        gather(args.build, Path(name))
        bundle.write(HERE / "run.py", "__main__.py")
        with (
            bundle.open("files.tar.xz", "w") as stream,
            lzma.open(stream, "w", filters=FILTERS) as compressed,
            tarfile.open(fileobj=compressed, mode="w|") as files,
        ):
            files.add(name, ".")
    size = args.output.stat().st_size
    print(f"{args.output} is {size / 1e6:.1f} MB")
    if size >= MOST_BYTES:
        raise SystemExit(f"it should be under {MOST_BYTES / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
