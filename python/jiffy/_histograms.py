"""Counting values in bins. Counts are int64, and sums of weights have the dtype of a `sum`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._dtypes import float64, is_inexact
from jiffy._exchange import asarray
from jiffy._public import publish
from jiffy._tensor import Tensor, TensorLike


def _edges(x: TensorLike, bins: TensorLike) -> TensorLike:
    """For integers, a list's floats keep all their digits."""
    has_floats = isinstance(bins, list | tuple) and any(isinstance(each, float) for each in bins)
    return asarray(bins, float64) if has_floats and not is_inexact(_core.dtype(x)) else bins


def _bins(x: TensorLike, bins: TensorLike | str, limits: Any) -> tuple[Any, ...]:
    if isinstance(bins, str):
        rule: Any = bins
        bins = len(np.histogram_bin_edges(_core.stop_gradient(x).__array__(), rule, limits)) - 1
    if limits is not None and len(limits) != 2:
        raise ValueError(f"histogram: a range must be a pair, not {limits}")
    return _edges(x, bins), *((None, None) if limits is None else limits)


def bincount(
    x: TensorLike,
    /,
    weights: TensorLike | None = None,
    minlength: int = 0,
    *,
    length: int | None = None,
) -> Tensor:
    """How often each integer from 0 occurs. A traced vector needs the result's `length`."""
    return _core.bincount(x, (weights, minlength, length))


def digitize(x: TensorLike, bins: TensorLike, right: bool = False) -> Tensor:
    """The bin of each element, from 0 before the first edge. The edges ascend or descend."""
    return _core.digitize(x, _edges(x, bins), right)


def histogram(
    a: TensorLike,
    bins: TensorLike | str = 10,
    range: Sequence[TensorLike] | None = None,
    density: bool | None = None,
    weights: TensorLike | None = None,
) -> tuple[Tensor, ...]:
    """The counts in each bin, and the edges.

    `bins` is a number of equal bins, their edges, or one of NumPy's rules, such as "auto". Only a
    rule needs values that are not traced.
    """
    return tuple(_core.histogram(a, _bins(a, bins, range), (weights, density)))


def histogram_bin_edges(
    a: TensorLike,
    bins: TensorLike | str = 10,
    range: Sequence[TensorLike] | None = None,
    weights: TensorLike | None = None,
) -> Tensor:
    """The edges that `histogram` gives."""
    return _core.histogram_bin_edges(a, _bins(a, bins, range))


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: TensorLike | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """The counts of points, which are rows or a list of coordinates, and each axis's edges."""
    if isinstance(sample, list | tuple) and sample and _core.shape(sample[0]):
        coordinates = list(sample)
    else:
        points = _core.tensor(sample)
        coordinates = _core.unstack(points, 1) if points.ndim > 1 else [points]
    count = len(coordinates)
    each = list(bins) if np.iterable(bins) else [bins] * count
    limits = [None] * count if range is None else range
    if len(each) != count or len(limits) != count:
        raise ValueError(f"histogramdd: there must be bins and a range for each of {count} axes")
    counts, *edges = _core.histogramdd(
        coordinates, list(map(_bins, coordinates, each, limits)), (weights, density)
    )
    return counts, edges


def histogram2d(
    x: TensorLike,
    y: TensorLike,
    bins: Any = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: TensorLike | None = None,
) -> tuple[Tensor, ...]:
    """The counts of the points (x, y), and the edges along x and along y."""
    is_shared = np.iterable(bins) and len(list(bins)) != 2
    counts, edges = histogramdd(
        [x, y], [bins, bins] if is_shared else bins, range, density, weights
    )
    return counts, *edges


publish(globals())
