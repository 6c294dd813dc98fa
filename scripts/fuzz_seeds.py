"""Writes the seeds in tests/fuzz/seeds for .npy, .npz, safetensors and IDX.

Usage, with numpy and safetensors installed: python scripts/fuzz_seeds.py
"""

import gzip
import struct
from pathlib import Path
from unittest import mock

import numpy as np
from safetensors.numpy import save_file

SEEDS = Path(__file__).parent.parent / "tests" / "fuzz" / "seeds"
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
FLAGS = np.array([True, False])
COUNT = np.array(3, np.int64)
EMPTY = np.zeros((0, 3), np.float16)


def main() -> None:
    np.save(SEEDS / "npy/scalar", COUNT)
    np.save(SEEDS / "npy/empty", EMPTY)
    np.save(SEEDS / "npy/fortran", np.asfortranarray(MATRIX.astype(">f4")))
    np.save(SEEDS / "npy/records", np.zeros(1, [("a", "f4")]))

    np.savez(SEEDS / "npz/stored", x=MATRIX, y=FLAGS)
    np.savez_compressed(SEEDS / "npz/deflated", x=MATRIX.T, y=EMPTY)
    with mock.patch.multiple("zipfile", ZIP64_LIMIT=0, ZIP_FILECOUNT_LIMIT=0):
        np.savez(SEEDS / "npz/zip64", x=COUNT, y=FLAGS)

    save_file({"a": MATRIX, "b": FLAGS, "c": EMPTY}, SEEDS / "safetensors/three.safetensors")
    metadata = {"jiffy.weak:n": "true"}
    save_file({"n": COUNT}, SEEDS / "safetensors/weak.safetensors", metadata)

    idx = struct.pack(">4B2I", 0, 0, 0x0D, 2, *MATRIX.shape) + MATRIX.astype(">f4").tobytes()
    (SEEDS / "idx/floats.idx").write_bytes(idx)
    (SEEDS / "idx/floats.idx.gz").write_bytes(gzip.compress(idx, mtime=0))


if __name__ == "__main__":
    main()
