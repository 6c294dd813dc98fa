"""Writes the seeds in tests/fuzz/seeds for .npy, .npz, safetensors, IDX and ONNX.

Usage, with numpy, onnx and safetensors installed: python scripts/fuzz_seeds.py
"""

import gzip
import struct
from pathlib import Path
from unittest import mock

import numpy as np
from safetensors.numpy import save_file

import onnx

SEEDS = Path(__file__).parent.parent / "tests" / "fuzz" / "seeds"
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
FLAGS = np.array([True, False])
COUNT = np.array(3, np.int64)
EMPTY = np.zeros((0, 3), np.float16)

NESTED = """
<ir_version: 10, opset_import: ["": 21, "own": 1], producer_name: "pytorch">
nested (float[batch, 2] x, bool flag) => (float[batch, 2] y)
<float[2, 2] w = {1, 2, 3, 4}, int64 turns = {3}, float16[1] half = {15360}> {
  v = Identity(w)
  y = Loop(turns, "", x) <body = turn (int64 i, bool on, float[] a) => (bool on, float[] b) {
    b = If(flag) <
      then_branch = yes () => (float[] c) { c = MatMul(a, v) },
      else_branch = no () => (float[] d) { d = own.Soft<keep = 1>(a) }>
  }>
}
<domain: "own", opset_import: ["": 21]>
Soft <keep: int = 0> (x) => (y) {
  axes = Constant<value = int64[1] {1}>()
  powers = Exp(x)
  total = ReduceSum<keepdims: int = @keep>(powers, axes)
  y = Log(total)
}
"""


def write_onnx() -> None:
    model = onnx.parser.parse_model(NESTED)
    onnx.save(model, SEEDS / "onnx/nested.onnx")
    # The fuzz target calls the file this, so the data is its own first bytes.
    weight = model.graph.initializer[0]
    weight.ClearField("float_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ("location", "model.onnx"), ("offset", "4"), ("length", "16"):
        weight.external_data.add(key=key, value=value)
    (SEEDS / "onnx/external.onnx").write_bytes(model.SerializeToString())


def main() -> None:
    write_onnx()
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
