"""Every layer, and every form of convolution and pool, small and large, beside PyTorch.

A small case takes microseconds, and a large one about a millisecond or more.
"""

import functools
import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from case import Case, Size
from numpy.typing import NDArray
from torch.nn import functional

import jiffy as jf
from jiffy import nn

SIZES: tuple[Size, ...] = ("small", "large")
# The range of an extent, by the number of extents.
EXTENTS: dict[Size, dict[int, tuple[int, int]]] = {
    "small": {1: (16, 64), 2: (8, 16), 3: (5, 8)},
    "large": {1: (300, 1500), 2: (20, 60), 3: (9, 18)},
}
CHANNELS: dict[Size, tuple[int, ...]] = {"small": (4, 8, 12, 16), "large": (24, 32, 48, 64, 96)}
# The kernel's sizes to choose from, and the options.
CONVOLUTIONS: dict[str, tuple[tuple[int, ...], dict[str, Any]]] = {
    "plain": ((3, 5), {}),
    "padded": ((3,), {"padding": 1}),
    "pointwise": ((1,), {}),
    "strided": ((2, 3, 4), {"stride": 2, "padding": 1}),
    "dilated": ((3,), {"dilation": 2, "padding": 2}),
    "grouped": ((3,), {"padding": 1, "groups": 4}),
    "depthwise": ((3, 5), {"padding": 1}),
    "depthwise strided": ((3,), {"stride": 2, "padding": 1}),
    "first": ((3, 5), {"padding": 2}),
    "transposed": ((3,), {"padding": 1}),
    "transposed strided": ((2, 3, 4), {"stride": 2}),
    "transposed grouped": ((4,), {"stride": 2, "padding": 1, "groups": 2}),
}
POOLS: tuple[dict[str, Any], ...] = (
    {"kernel_size": 2},
    {"kernel_size": 3, "stride": 2, "padding": 1},
    {"kernel_size": 3, "stride": 1, "padding": 1},
)


class Drawing:
    """Shapes and arrays of one size."""

    def __init__(self, rng: random.Random, size: Size) -> None:
        self.rng, self.size = rng, size
        self.values = np.random.default_rng(rng.getrandbits(32))

    def channels(self) -> int:
        return self.rng.choice(CHANNELS[self.size])

    def image(self, count: int, channels: int) -> tuple[int, ...]:
        extents = [self.rng.randint(*EXTENTS[self.size][count]) for _ in range(count)]
        return self.rng.choice((1, 1, 2, 4, 8)), channels, *extents

    def window_case(self, function: str, shapes: Sequence[tuple[int, ...]], **options: Any) -> Case:
        settings = [f"{name}={value}" for name, value in options.items()]
        return Case(
            "windows",
            " ".join([function, *(str(list(shape)) for shape in shapes[:2]), *settings]),
            self.size,
            [self.normal(*shape) for shape in shapes],
            functools.partial(getattr(nn, function), **options),
            "torch",
            functools.partial(getattr(functional, function), **options),
        )

    def normal(self, *shape: int) -> NDArray[Any]:
        return self.values.standard_normal(shape, dtype=np.float32)


def convolutions(draw: Drawing, count: int) -> Iterator[Case]:
    for form, (sizes, options) in CONVOLUTIONS.items():
        inputs, outputs = 3 if form == "first" else draw.channels(), draw.channels()
        if "depthwise" in form:
            outputs, options = inputs, options | {"groups": inputs}
        # Three extents of 5 would make a large case take a second.
        kernel = (min(draw.rng.choice(sizes), 4 if count == 3 else 5),) * count
        is_transposed = "transposed" in form
        first, second = (inputs, outputs) if is_transposed else (outputs, inputs)
        weight = first, second // options.get("groups", 1), *kernel
        function = f"conv{'_transpose' * is_transposed}{count}d"
        yield draw.window_case(function, [draw.image(count, inputs), weight, (outputs,)], **options)


def pools(draw: Drawing, count: int) -> Iterator[Case]:
    for kind in ("max", "avg"):
        for options in POOLS:
            shape = draw.image(count, draw.channels())
            yield draw.window_case(f"{kind}_pool{count}d", [shape], **options)
        for size in (1, draw.rng.randint(2, 7)):
            shape = draw.image(count, draw.channels())
            yield draw.window_case(f"adaptive_{kind}_pool{count}d", [shape], output_size=size)
    for mode in ("nearest", ("linear", "bilinear", "trilinear")[count - 1]):
        shape = draw.image(count, draw.channels())
        yield draw.window_case("interpolate", [shape], scale_factor=2, mode=mode)


def deep_convolutions(draw: Drawing) -> Iterator[Case]:
    """The later layers of an image classifier, for one image: many channels on few pixels."""
    for kernel, stride in ((3, 1), (3, 1), (3, 2), (1, 1), (1, 2)):
        inputs = draw.rng.choice((128, 192, 256, 384, 512))
        side = math.ceil(draw.rng.uniform(3000, 4000) / inputs)
        shapes = [(1, inputs, side, side), (inputs * stride, inputs, kernel, kernel)]
        yield draw.window_case("conv2d", shapes, stride=stride, padding=kernel // 2)


def modules(draw: Drawing) -> Iterator[Case]:
    least, most = (4, 12) if draw.size == "small" else (24, 48)
    batch, length, quarter = (draw.rng.randint(least, most) for _ in range(3))
    width, rng = 4 * quarter, jf.Rng(0)
    rows, sequence = draw.normal(batch * length, width), draw.normal(length, batch, width)
    image = draw.normal(*draw.image(2, channels := draw.channels()))
    labels = draw.values.integers(width, size=batch * length)
    fractions = draw.values.random(rows.shape, dtype=np.float32)

    def case(name: str, ours: Any, theirs: Any, *arrays: NDArray[Any]) -> Case:
        title = f"{name} {list(arrays[0].shape)}"
        return Case("layers", title, draw.size, arrays, ours, "torch", theirs)

    def layer(name: str, sizes: tuple[int, ...], *arrays: NDArray[Any], **options: Any) -> Case:
        random_source = () if "Norm" in name else (rng,)
        ours = getattr(nn, name)(*sizes, *random_source, **options)
        return case(name, ours, getattr(torch.nn, name)(*sizes, **options), *arrays)

    yield layer("Linear", (width, width), rows)
    yield layer("Embedding", (width, width), labels)
    yield layer("LayerNorm", (width,), rows)
    yield layer("RMSNorm", (width,), rows)
    yield layer("GroupNorm", (4, channels), image)
    yield layer("BatchNorm1d", (width,), rows)
    yield layer("BatchNorm2d", (channels,), image)
    for name in ("GRU", "LSTM"):
        yield layer(f"{name}Cell", (width, width), rows)
        yield layer(name, (width, width), sequence)
    yield layer("MultiheadAttention", (width, 4), sequence, sequence, sequence)
    yield layer("TransformerEncoderLayer", (width, 4), sequence, dim_feedforward=width, dropout=0)
    functions = {
        "relu gelu silu elu mish softplus sigmoid": [rows],
        "mse_loss l1_loss huber_loss binary_cross_entropy_with_logits": [rows, fractions],
        "cross_entropy": [rows, labels],
        "scaled_dot_product_attention": [sequence] * 3,
    }
    for names, arrays in functions.items():
        for name in names.split():
            yield case(name, getattr(nn, name), getattr(functional, name), *arrays)
    for name in ("softmax", "log_softmax"):
        theirs = functools.partial(getattr(functional, name), dim=-1)
        yield case(name, getattr(nn, name), theirs, rows)


def cases(rng: random.Random) -> Iterator[Case]:
    for size in SIZES:
        draw = Drawing(rng, size)
        for count in (1, 2, 3):
            yield from convolutions(draw, count)
            yield from pools(draw, count)
        if size == "large":
            yield from deep_convolutions(draw)
        yield from modules(draw)
