"""Writes tests/fixtures/pytorch.safetensors: a dense layer, its result, and every dtype.

Usage, with torch and safetensors installed: python scripts/pytorch_safetensors.py
"""

from pathlib import Path

import torch
from safetensors.torch import save_file

FIXTURE = Path(__file__).parent.parent / "tests" / "fixtures" / "pytorch.safetensors"
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]


def main() -> None:
    torch.manual_seed(0)
    model = torch.nn.ModuleDict({"dense": torch.nn.Linear(3, 2)})
    tensors = dict(model.state_dict())
    tensors["input"] = torch.randn(4, 3)
    tensors["output"] = model["dense"](tensors["input"]).detach()
    for name in ["bool", *INTEGERS, *FLOATS]:
        tensors[name] = torch.tensor([1, 0, 1]).to(getattr(torch, name))
    save_file(tensors, FIXTURE, metadata={"format": "pt"})


if __name__ == "__main__":
    main()
