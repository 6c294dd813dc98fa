"""Finding, choosing and replacing elements.

Where the result's length depends on the data, `size` fixes it, so that the data can be traced. The
result is then cut short, or padded with `fill_value` or 0.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jiffy import _core
from jiffy._control_flow import cond
from jiffy._dtypes import bool_
from jiffy._indexing import IndexMode
from jiffy._public import publish
from jiffy._tensor import Shape, Tensor, TensorLike


def _check_copies(operation: str, inplace: bool) -> None:
    if inplace:
        raise ValueError(
            f"{operation}: it cannot change its argument as NumPy's does; pass inplace=False, and "
            "use the result"
        )


def _in_order(operation: str, items: Any, order: str) -> Any:
    if order not in ("C", "F"):
        raise ValueError(f"{operation}: the order must be 'C' or 'F', not {order!r}")
    return items[::-1] if order == "F" else items


def flatnonzero(
    a: TensorLike, *, size: int | None = None, fill_value: TensorLike | None = None
) -> Tensor:
    """The row-major positions of the elements that are not zero. See `nonzero` for `size`."""
    return _core.flatnonzero(a, (size, fill_value))


def argwhere(
    a: TensorLike, *, size: int | None = None, fill_value: TensorLike | None = None
) -> Tensor:
    """A row of indices for each element that is not zero. See `nonzero` for `size`."""
    return _core.argwhere(a, (size, fill_value))


def compress(
    condition: TensorLike,
    a: TensorLike,
    axis: int | None = None,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor:
    """The slices along an axis, or the elements, at which a vector is true."""
    return _core.compress(condition, a, axis, (size, fill_value))


def extract(
    condition: TensorLike,
    arr: TensorLike,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor:
    """The elements at which the condition is true, in row-major order."""
    return _core.compress(_core.flatten(condition, 0, -1), arr, None, (size, fill_value))


def select(
    condlist: Sequence[TensorLike], choicelist: Sequence[TensorLike], default: TensorLike = 0
) -> Tensor:
    """Each element from the first choice whose condition holds."""
    return _core.select(condlist, choicelist, default)


def _where_it_holds(function: Callable[..., TensorLike], x: Tensor, holds: Tensor) -> TensorLike:
    """`function(x)`. Outside its piece it may give NaN, which must not reach any derivative."""
    if not _core.in_transform() or x.size == 0:
        return function(x)
    holds = _core.broadcast_to(holds, x.shape)
    inside = _core.where(holds, x, _core.stop_gradient(x.ravel()[holds.argmax()]))
    zeros = _core.zeros_like(x, None)
    result: Tensor = cond(
        holds.any(),
        lambda: _core.broadcast_to(_core.astype(function(inside), x.dtype), x.shape),
        lambda: zeros,
    )
    return result


def piecewise(
    x: TensorLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> Tensor:
    """Each element through the last function whose condition holds, in the dtype of `x`.

    A number stands for a constant function, and one more function than conditions is for the rest.
    Each function is given all of `x`, so it must work element by element.
    """
    x = _core.asarray(x, None)
    given = _core.astype(condlist, bool_)
    conditions = list(given) if given.ndim > x.ndim else [given]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~_core.stack(conditions, 0).any(0))
    if len(funclist) != len(conditions):
        raise ValueError(
            f"piecewise: {len(funclist)} functions do not suit {len(conditions)} conditions"
        )
    result = _core.zeros_like(x, None)
    for holds, piece in zip(conditions, funclist, strict=True):
        if callable(piece):
            piece = _where_it_holds(lambda y, piece=piece: piece(y, *args, **kw), x, holds)
        result = _core.where(holds, _core.astype(piece, x.dtype), result)
    return result


def choose(a: TensorLike, choices: Sequence[TensorLike], *, mode: IndexMode = "raise") -> Tensor:
    """Each element from the choice that `a` names."""
    return _core.choose(a, choices, mode)


def put(
    a: TensorLike,
    ind: TensorLike,
    v: TensorLike,
    mode: IndexMode = "raise",
    *,
    inplace: bool = True,
) -> Tensor:
    """A copy with `v` at these row-major positions. As in JAX, `inplace` must be False."""
    _check_copies("put", inplace)
    return _core.put(a, ind, v, mode)


def place(arr: TensorLike, mask: TensorLike, vals: TensorLike, *, inplace: bool = True) -> Tensor:
    """A copy with `vals` in turn where the mask holds. As in JAX, `inplace` must be False."""
    _check_copies("place", inplace)
    return _core.place(arr, mask, vals)


def fill_diagonal(
    a: TensorLike, val: TensorLike, wrap: bool = False, *, inplace: bool = True
) -> Tensor:
    """A copy with `val` on the main diagonal. As in JAX, `inplace` must be False."""
    _check_copies("fill_diagonal", inplace)
    return _core.fill_diagonal(a, val, wrap)


def ravel_multi_index(
    multi_index: Sequence[TensorLike], dims: Shape, mode: IndexMode = "raise", order: str = "C"
) -> Tensor:
    """Positions in the flattened tensor, from an index for each axis of a shape."""
    indices = _in_order("ravel_multi_index", list(multi_index), order)
    return _core.ravel_multi_index(
        indices, _in_order("ravel_multi_index", _core.broadcast_shapes([dims]), order), mode
    )


def unravel_index(indices: TensorLike, shape: Shape, order: str = "C") -> tuple[Tensor, ...]:
    """An index for each axis of a shape, from positions in the flattened tensor."""
    found = _core.unravel_index(
        indices, _in_order("unravel_index", _core.broadcast_shapes([shape]), order)
    )
    return tuple(_in_order("unravel_index", found, order))


publish(globals())
