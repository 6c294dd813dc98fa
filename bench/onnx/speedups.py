"""Times ONNX models in Jiffy and in ONNX Runtime, on one core at batch 1, and checks their values.

Usage: ./dev bench onnx [small] [others] [real] [--dynamo] [--seconds S]

`real` downloads ResNet-18 and all-MiniLM-L6-v2, and also checks their gradients against PyTorch's.
The exit status is 1 if a target is missed.
"""

import argparse
import logging
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import models
import numpy as np
import onnxruntime
import torch

import jiffy as jf

MINILM = "all-MiniLM-L6-v2"
# The speed-ups are of `jit` on NumPy's arrays, of that on tensors, and of a plain call on arrays.
HEADING = """\
                             A warm call, µs                 Speed-up    Load to first result, ms
                           Runtime     Jiffy     jit  tensors  no jit     Runtime    Jiffy  ratio\
"""


class Subject(NamedTuple):
    name: str
    path: Path
    module: torch.nn.Module
    inputs: tuple[torch.Tensor, ...]


def least_times(calls: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """Each one's best time. They take turns, so that a busy machine slows them alike."""

    def timed(call: Callable[[], object], count: int) -> float:
        start = time.thread_time()
        for _ in range(count):
            call()
        return (time.thread_time() - start) / count

    counts = [max(1, int(1e-3 / min(timed(call, 1), timed(call, 1)))) for call in calls]
    rounds: list[list[float]] = []
    end = time.thread_time() + seconds
    while len(rounds) < 3 or time.thread_time() < end:
        rounds.append([timed(call, count) for call, count in zip(calls, counts, strict=True)])
    return [min(column) for column in zip(*rounds, strict=True)]


def session_of(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def as_arrays(outputs: Any) -> list[Any]:
    return [np.asarray(y) for y in outputs] if type(outputs) is tuple else [np.asarray(outputs)]


def speedups(subject: Subject, seconds: float) -> tuple[float, float]:
    """Of a warm call, and from loading to the first result, with NumPy's arrays in and out."""
    arrays = [x.numpy() for x in subject.inputs]
    session, model = session_of(subject.path), jf.onnx.load(subject.path)
    feed = {port.name: x for port, x in zip(model.inputs, arrays, strict=True)}
    jitted, tensors = jf.jit(model), [jf.asarray(x) for x in arrays]
    for ours, theirs in zip(as_arrays(jitted(*arrays)), session.run(None, feed), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)
    peer, warm, bare, plain = least_times(
        [
            lambda: session.run(None, feed),
            lambda: as_arrays(jitted(*arrays)),
            lambda: jitted(*tensors),
            lambda: as_arrays(model(*arrays)),
        ],
        seconds,
    )
    peer_first, first = least_times(
        [
            lambda: session_of(subject.path).run(None, feed),
            lambda: as_arrays(jf.jit(jf.onnx.load(subject.path))(*arrays)),
        ],
        seconds,
    )
    print(
        f"{subject.name:24}{peer * 1e6:10.1f}{warm * 1e6:10.1f}{peer / warm:8.2f}{peer / bare:9.2f}"
        f"{peer / plain:8.2f}{peer_first * 1e3:12.2f}{first * 1e3:9.2f}{peer_first / first:7.2f}"
    )
    return peer / warm, peer_first / first


def check_gradients(subject: Subject) -> None:
    """Of the outputs' mean square, for every weight. An exporter renames and transposes some."""
    model, module = jf.onnx.load(subject.path), subject.module
    arrays = [x.numpy() for x in subject.inputs]
    module.zero_grad()
    expected = module(*subject.inputs)
    np.testing.assert_allclose(model(*arrays), expected.detach(), rtol=1e-3, atol=1e-4)
    expected.square().mean().backward()
    gradients = jf.jit(jf.grad(lambda m: jf.square(m(*arrays)).mean()))(model).weights
    by_value = {
        turned(x.detach()).numpy().tobytes(): turned(x.grad).numpy()
        for x in module.parameters()
        for turned in (torch.ravel, lambda x: x.transpose(0, -1).ravel())
        if x.grad is not None
    }
    pairs = [
        (np.ravel(gradients[name]), by_value[np.asarray(x).tobytes()])
        for name, x in model.weights.items()
    ]
    largest = max(abs(theirs).max() for _, theirs in pairs)
    error = max(abs(ours - theirs).max() for ours, theirs in pairs) / largest
    print(f"  {len(pairs)} gradients are PyTorch's, to within {error:.0e} of the largest")
    if not error < 1e-3:
        raise SystemExit(f"{subject.name}: the gradients are not PyTorch's")


def exported(name: str, case: models.Case, folder: Path, **options: Any) -> Subject:
    module, inputs = case
    path = folder / f"{name}.onnx"
    torch.onnx.export(module.eval(), inputs, path, verbose=False, **options)
    return Subject(name, path, module, inputs)


def made_here(
    makers: Sequence[Callable[[], models.Case]], folder: Path, dynamo: bool
) -> Iterator[Subject]:
    for make in makers:
        torch.manual_seed(0)
        case = make()
        # As after training, no two weights are equal.
        with torch.no_grad():
            for weight in case[0].parameters():
                weight += 0.02 * torch.randn_like(weight)
        yield exported(make.__name__, case, folder, dynamo=dynamo)


def downloaded(folder: Path, dynamo: bool) -> Iterator[Subject]:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from transformers import AutoModel

    resnet = models.ResNet18()
    resnet.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    case = resnet, (torch.randn(1, 3, 224, 224),)
    # An exporter folds the batch norms into the weights, whose gradients are then not PyTorch's.
    unfolded = {"optimize": False} if dynamo else {"do_constant_folding": False}
    check_gradients(exported("unfolded", case, folder, dynamo=dynamo, **unfolded))
    yield exported("ResNet-18", case, folder, dynamo=dynamo)

    bert = AutoModel.from_pretrained(f"sentence-transformers/{MINILM}")
    encoder = models.Wrapped(lambda f, *inputs: f(*inputs)[0], bert).eval()
    path = Path(hf_hub_download(f"Xenova/{MINILM}", "onnx/model.onnx"))
    for length in (16, 128):
        tokens = torch.randint(1000, 20000, (1, length))
        inputs = tokens, torch.ones_like(tokens), torch.zeros_like(tokens)
        subject = Subject(f"MiniLM, {length} tokens", path, encoder, inputs)
        check_gradients(subject)
        yield subject


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "groups", nargs="*", default=["small", "others"], help="small, others or real"
    )
    parser.add_argument("--dynamo", action="store_true", help="use PyTorch's newer exporter")
    parser.add_argument("--seconds", type=float, default=1, help="for each measurement")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    onnxruntime.set_default_logger_severity(3)

    print(HEADING)
    is_met = True
    with tempfile.TemporaryDirectory() as name, jf.options(threads=1):
        folder, dynamo = Path(name), arguments.dynamo
        groups = {
            "small": (made_here(models.SMALL, folder, dynamo), 2, 1),
            "others": (made_here(models.OTHERS, folder, dynamo), 1, 1),
            "real": (downloaded(folder, dynamo), 0.9, 0.9),
        }
        for group in arguments.groups:
            subjects, least_mean, least = groups[group]
            warm, first = zip(
                *(speedups(each, arguments.seconds) for each in subjects), strict=True
            )
            mean, worst = statistics.geometric_mean(warm), min(warm + first)
            print(f"{group}: geometric mean {mean:.2f} (target {least_mean}), ", end="")
            print(f"worst {worst:.2f} (target {least})\n")
            is_met = is_met and mean >= least_mean and worst >= least
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
