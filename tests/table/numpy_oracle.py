"""Computes what NumPy makes of each row of the table. Usage: numpy_oracle.py FOLDER

FOLDER/questions holds, for each, the line "DTYPE COUNT EXPRESSION" and that many arrays.
FOLDER/answers gets, for each, a line with any error, a line with a count, and that many arrays.
An array is the line "DTYPE RANK EXTENT...", and then its bytes in row-major order.
"""

import functools
import itertools
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

# From 1.24 this gives NumPy 1 the weak plain numbers that NumPy 2 and Jiffy have.
os.environ["NPY_PROMOTION_STATE"] = "weak"
warnings.simplefilter("ignore")

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Array = NDArray[Any]
HALVES = ("float16", "bfloat16")

# What NumPy lacks. An expression can use any name in this file.


def each(function: Callable[..., float], *arrays: Array) -> Array:
    """Applies one of the `math` module's functions to each element, in float64."""
    return np.asarray(np.vectorize(function, otypes=[float])(*arrays), arrays[0].dtype)


def erf(x: Array) -> Array:
    return each(math.erf, x)


def erfc(x: Array) -> Array:
    return each(math.erfc, x)


def erfinv(x: Array) -> Array:
    def inverse(value: float) -> float:
        if not abs(value) < 1:
            return value * math.inf if abs(value) == 1 else math.nan
        if abs(value) < 1e-9:
            return value * math.sqrt(math.pi) / 2
        low, high = 0.0, 6.0
        while low < (middle := (low + high) / 2) < high:
            small = abs(value) < 0.5
            below = math.erf(middle) < abs(value) if small else math.erfc(middle) > 1 - abs(value)
            low, high = (middle, high) if below else (low, middle)
        return math.copysign(middle, value)

    return each(inverse, x)


def nextafter(x: Array, y: Array, dtype_name: str) -> Any:
    if dtype_name == "float16":
        return np.where(x == y, y, np.nextafter(x.astype("float16"), y.astype("float16")))
    step = np.nextafter(x, y)
    if dtype_name != "bfloat16" or x.dtype != "float32":
        return step
    carry = np.where(abs(step) > abs(x), np.uint32(0xFFFF), np.uint32(0))
    return ((step.view(np.uint32) + carry) >> 16 << 16).view(np.float32)


def logsumexp(x: Array, axis: Any = None, keepdims: bool = False) -> Any:
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


def assigned(x: Array, index: Any, value: Any) -> Array:
    x = x.copy()
    x[index] = value
    return x


def scan(step: Callable[..., Any], carry: Any, xs: Iterable[Any], reverse: bool = False) -> Any:
    order = -1 if reverse else 1
    ys = []
    for x in list(xs)[::order]:
        carry, y = step(carry, x)
        ys.append(y)
    return carry, np.array(ys[::order])


def descending(x: Array, axis: int) -> Array:
    """A stable argsort from the greatest, through each element's rank among the distinct ones."""
    return np.argsort(-np.searchsorted(np.unique(x), x), axis, kind="stable")


def unique_all(x: Array) -> Any:
    values, first, inverse, counts = np.unique(x.ravel(), True, True, True, equal_nan=False)
    return values, first, inverse.reshape(x.shape), counts


def trapezoid(y: Array, **options: Any) -> Any:
    """NumPy 2 renamed it."""
    return getattr(np, "trapezoid" if hasattr(np, "trapezoid") else "trapz")(y, **options)


def changed(function: Callable[..., None], x: Array, *arguments: Any) -> Array:
    """A copy, after one of NumPy's functions that work in place."""
    function(x := x.copy(), *arguments)
    return x


def sized(x: Array, size: int, fill: Any = 0) -> Any:
    return np.concatenate([x, np.full((size, *x.shape[1:]), fill, x.dtype)])[:size]


def windows(x: Array, size: Any, stride: Any = 1, dilation: Any = 1) -> Array:
    """Along the last axes, one for each size."""
    count = len(size)
    stride, dilation = np.broadcast_to(stride, count), np.broadcast_to(dilation, count)
    reach = tuple((np.array(size) - 1) * dilation + 1)
    axes: Any = range(-count, 0)
    view = np.lib.stride_tricks.sliding_window_view(x, reach, axes)
    steps = [1] * (x.ndim - count) + [*stride, *dilation]
    return view[tuple(slice(None, None, step) for step in steps)]


def bordered(x: Array, *widths: Any, value: Any = 0) -> Array:
    """Pads the axes after the batch and the channels."""
    pairs = [np.broadcast_to(width, 2) for width in (0, 0, *widths)]
    return np.pad(x, np.array(pairs), constant_values=value)


def conv(x: Array, w: Array, stride: Any = 1, dilation: Any = 1, groups: int = 1) -> Array:
    terms = "nc{0}{1},oc{1}->no{0}".format("xyz"[: w.ndim - 2], "ijk"[: w.ndim - 2])
    parts = np.split(windows(x, w.shape[2:], stride, dilation), groups, 1)
    pairs = zip(parts, np.split(w, groups), strict=True)
    return np.concatenate([np.einsum(terms, part, kernel) for part, kernel in pairs], 1)


def conv_transpose(x: Array, w: Array, stride: Any = 1, dilation: Any = 1, groups: int = 1) -> Any:
    """Each element of the input adds its multiple of the kernel to the result."""
    if groups > 1:
        pairs = zip(np.split(x, groups, 1), np.split(w, groups), strict=True)
        return np.concatenate([conv_transpose(*pair, stride, dilation) for pair in pairs], 1)
    extents = (np.array(x.shape[2:]) - 1) * stride + (np.array(w.shape[2:]) - 1) * dilation + 1
    result = np.zeros((len(x), w.shape[1], *extents), x.dtype)
    for place, tap in itertools.product(np.ndindex(x.shape[2:]), np.ndindex(w.shape[2:])):
        target = tuple(np.array(place) * stride + np.array(tap) * dilation)
        result.T[target[::-1]] += w.T[tap[::-1]] @ x.T[place[::-1]]
    return result


# The exchange.


def read_array(file: BinaryIO) -> tuple[str, Array]:
    """Returns the dtype's name and the values. A half comes as float32."""
    name, _, *extents = file.readline().decode().split()
    shape = [int(extent) for extent in extents]
    stored = np.dtype("uint16" if name == "bfloat16" else name)
    x = np.frombuffer(file.read(math.prod(shape) * stored.itemsize), stored)
    if name == "bfloat16":
        x = (x.astype(np.uint32) << 16).view(np.float32)
    return name, x.astype(np.float32 if name in HALVES else name).reshape(shape)


def encode_array(name: str, x: Array) -> bytes:
    header = " ".join(map(str, [name, x.ndim, *x.shape])) + "\n"
    if name != "bfloat16":
        return header.encode() + x.astype(name).tobytes()
    bits = x.astype(np.float32).ravel().view(np.uint32)
    to_nearest_even = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    rounded = np.where(np.isnan(x).ravel(), 0x7FC0, to_nearest_even)
    return header.encode() + rounded.astype(np.uint16).tobytes()


def flatten(tree: Any) -> list[Array]:
    if isinstance(tree, (tuple, list)):
        return [leaf for branch in tree for leaf in flatten(branch)]
    return [np.asarray(tree)]


@functools.cache
def parse(expression: str) -> Any:
    return compile(expression.strip(), "row", "eval")


def answer(expression: str, tested: str, arguments: list[tuple[str, Array]]) -> list[bytes]:
    def evaluate(half: str) -> list[Array]:
        values = [x.astype(half if name in HALVES else name) for name, x in arguments]
        names: dict[str, Any] = dict(zip("abcd", values, strict=False))
        names |= {"dtype": np.dtype(half if tested in HALVES else tested), "dtype_name": tested}
        return flatten(eval(parse(expression), globals() | names))

    # Halves are computed in float32 and rounded once. Computing in float16 shows which results are
    # halves.
    results = evaluate("float32")
    if tested not in HALVES:
        return [encode_array(x.dtype.name, x) for x in results]
    names = [
        tested if x.dtype == "float32" and narrow.dtype == "float16" else x.dtype.name
        for x, narrow in zip(results, evaluate("float16"), strict=True)
    ]
    return [encode_array(name, x) for name, x in zip(names, results, strict=True)]


def main(folder: Path) -> None:
    with (folder / "questions").open("rb") as questions, (folder / "answers").open("wb") as answers:
        while line := questions.readline().decode():
            tested, count, expression = line.split(" ", 2)
            arguments = [read_array(questions) for _ in range(int(count))]
            try:
                problem, results = "", answer(expression, tested, arguments)
            except Exception as error:
                problem, results = " ".join(repr(error).split()), []
            answers.write(f"{problem}\n{len(results)}\n".encode() + b"".join(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
