"""NumPy's ways to stack, split and turn tensors, and to add or remove elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jiffy import _core
from jiffy._dtypes import DTypeLike, int64
from jiffy._manipulation import _in_dtype, split
from jiffy._public import publish
from jiffy._tensor import Axes, Shape, Tensor, TensorLike


def _each(function: Callable[[object], Tensor], arrays: tuple[TensorLike, ...]) -> Any:
    return function(arrays[0]) if len(arrays) == 1 else tuple(map(function, arrays))


def _axis_of(operation: str, x: TensorLike, axis: int, rank: int) -> int:
    if len(shape := _core.shape(x)) < rank:
        raise ValueError(f"{operation}: it needs {rank} or more axes, not shape {list(shape)}")
    return min(axis, len(shape) - 1)


def _positions(given: TensorLike | slice, x: TensorLike, axis: int | None) -> object:
    if isinstance(given, slice):
        extent = (
            _core.tensor(x).size if axis is None else _core.shape(_core.moveaxis(x, axis, 0))[0]
        )
        return _core.arange(*given.indices(extent), None)
    return _core.zeros(0, int64) if isinstance(given, list | tuple) and not given else given


def atleast_1d(*arys: TensorLike) -> Any:
    """Each with at least one axis. Several give a tuple."""
    return _each(_core.atleast_1d, arys)


def atleast_2d(*arys: TensorLike) -> Any:
    """Each with at least two axes: a vector becomes a row."""
    return _each(_core.atleast_2d, arys)


def atleast_3d(*arys: TensorLike) -> Any:
    """Each with at least three axes: (n,) becomes (1, n, 1), and (m, n) becomes (m, n, 1)."""
    return _each(_core.atleast_3d, arys)


def hstack(tup: Sequence[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Vectors joined end to end, and other tensors along axis 1."""
    return _core.hstack(_in_dtype(tup, dtype))


def vstack(tup: Sequence[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joined along axis 0, with a vector as a row."""
    return _core.vstack(_in_dtype(tup, dtype))


def dstack(tup: Sequence[TensorLike]) -> Tensor:
    """Joined along axis 2, after `atleast_3d`."""
    return _core.dstack(tup)


def column_stack(tup: Sequence[TensorLike]) -> Tensor:
    """Joined along axis 1, with a vector as a column."""
    return _core.column_stack(tup)


def block(arrays: Any) -> Tensor:
    """Joins nested lists: the innermost along the last axis, the next along the one before it."""

    def survey(part: Any) -> tuple[int, list[Any]]:
        if isinstance(part, tuple):
            raise TypeError("block: arrange the blocks in lists, not in tuples")
        if not isinstance(part, list):
            return 0, [part]
        found = [survey(each) for each in part]
        if len({depth for depth, _ in found}) != 1:
            raise ValueError("block: the lists must be nested to one depth, and none be empty")
        return found[0][0] + 1, [leaf for _, leaves in found for leaf in leaves]

    def joined(part: Any, depth: int) -> Tensor:
        if depth > 0:
            return _core.concat([joined(each, depth - 1) for each in part], -depth)
        x = _core.astype(part, dtype)
        return _core.expand_dims(x, range(rank - x.ndim))

    depth, leaves = survey(arrays)
    rank = max(depth, *(len(_core.shape(leaf)) for leaf in leaves))
    dtype = _core.result_type([], leaves)
    return joined(arrays, depth)


def array_split(ary: TensorLike, indices_or_sections: Shape, axis: int = 0) -> list[Tensor]:
    """As `split`, but if the parts cannot be equal, the first ones are longer by one."""
    if _core.shape(indices_or_sections):
        return split(ary, indices_or_sections, axis)
    return _core.array_split(ary, indices_or_sections, axis)


def hsplit(ary: TensorLike, indices_or_sections: Shape) -> list[Tensor]:
    """`split` along axis 1, or along a vector."""
    return split(ary, indices_or_sections, _axis_of("hsplit", ary, 1, 1))


def vsplit(ary: TensorLike, indices_or_sections: Shape) -> list[Tensor]:
    """`split` along axis 0."""
    return split(ary, indices_or_sections, _axis_of("vsplit", ary, 0, 2))


def dsplit(ary: TensorLike, indices_or_sections: Shape) -> list[Tensor]:
    """`split` along axis 2."""
    return split(ary, indices_or_sections, _axis_of("dsplit", ary, 2, 3))


def append(arr: TensorLike, values: TensorLike, axis: int | None = None) -> Tensor:
    """With `values` after the end of an axis. Without one, both are flattened."""
    return _core.concat((arr, values), axis)


def insert(
    arr: TensorLike, obj: TensorLike | slice, values: TensorLike, axis: int | None = None
) -> Tensor:
    """With `values` before these positions, along an axis or in the flattened tensor."""
    return _core.insert(arr, _positions(obj, arr, axis), values, axis)


def delete(arr: TensorLike, obj: TensorLike | slice, axis: int | None = None) -> Tensor:
    """Without the slices at these positions, or at a mask. Only a single one may be traced."""
    return _core.erase(arr, _positions(obj, arr, axis), axis)


def trim_zeros(filt: TensorLike, trim: str = "fb", axis: Axes | None = None) -> Tensor:
    """Without the zeros at the front ("f") and the back ("b"). `filt` cannot be traced."""
    return _core.trim_zeros(filt, trim.lower().replace("bf", "fb"), axis)


def resize(a: TensorLike, new_shape: Shape) -> Tensor:
    """The elements in row-major order, cut short or repeated to fill a shape."""
    return _core.resize(a, new_shape)


def rot90(m: TensorLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """Turned by `k` right angles, from the first of two axes towards the second."""
    return _core.rot90(m, k, axes)


def fliplr(m: TensorLike) -> Tensor:
    """Reversed along axis 1."""
    return _core.flip(m, 1)


def flipud(m: TensorLike) -> Tensor:
    """Reversed along axis 0."""
    return _core.flip(m, 0)


def rollaxis(a: TensorLike, axis: int, start: int = 0) -> Tensor:
    """With an axis moved to just before the one at `start`."""
    rank = len(_core.shape(a))
    if not -rank <= start <= rank:
        raise ValueError(f"rollaxis: start must be from {-rank} to {rank}, not {start}")
    start += rank if start < 0 else 0
    return _core.moveaxis(a, axis, start - (axis + (rank if axis < 0 else 0) < start))


publish(globals())
