"""NumPy's ways to apply a function to the parts of a tensor."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from jiffy import _core, tree
from jiffy._batching import vmap
from jiffy._exchange import together
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike

_CORE_AXES = r"\((?:\w+(?:,\w+)*)?\)"
_SIGNATURE = rf"{_CORE_AXES}(?:,{_CORE_AXES})*->{_CORE_AXES}(?:,{_CORE_AXES})*"


def _mapped(function: Callable[..., Any], rank: int) -> Callable[..., Any]:
    return function if rank == 0 else vmap(_mapped(function, rank - 1))


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: TensorLike, *args: Any, **kwargs: Any
) -> Tensor:
    """A function of each vector along an axis, which its result's axes replace. It uses `vmap`."""
    rows = _core.moveaxis(arr, axis, -1)
    apply = _mapped(lambda row: _core.asarray(func1d(row, *args, **kwargs), None), rows.ndim - 1)
    results = apply(rows)
    added = range(rows.ndim - 1, results.ndim)
    return _core.moveaxis(results, added, [axis % rows.ndim + at for at in range(len(added))])


def apply_over_axes(func: Callable[[Tensor, int], TensorLike], a: TensorLike, axes: Axes) -> Tensor:
    """`func(x, axis)` for each axis in turn. An axis that it drops comes back, with extent 1."""
    x = _core.tensor(a)
    for axis in axes if isinstance(axes, Sequence) else [axes]:
        result = _core.tensor(func(x, axis + x.ndim if axis < 0 else axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(
                f"apply_over_axes: the function turned shape {x.shape} into {result.shape}"
            )
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x


def vectorize(
    pyfunc: Callable[..., Any],
    *,
    excluded: Collection[int | str] = (),
    signature: str | None = None,
) -> Callable[..., Any]:
    """A function that broadcasts its arguments and applies `pyfunc` to each position, by `vmap`.

    With a signature such as "(m,n),(n)->(m)", `pyfunc` takes so many last axes of each argument.
    Arguments whose positions or names are `excluded` are passed on as they are.
    """
    if signature is not None and not re.fullmatch(
        _SIGNATURE, signature := signature.replace(" ", "")
    ):
        raise ValueError(f"vectorize: {signature!r} is not a signature such as '(m,n),(n)->(m)'")

    @functools.wraps(pyfunc)
    def vectorized(*args: Any, **kwargs: Any) -> Any:
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        keys = [key for key in given if key not in excluded]
        given |= zip(keys, together(*(given[key] for key in keys)), strict=True)
        inputs = re.findall(_CORE_AXES, signature.split("->")[0]) if signature else [""] * len(keys)
        if len(inputs) != len(keys):
            raise TypeError(f"vectorize: {signature} does not suit {len(keys)} arguments")
        extents: dict[str, int] = {}
        batches, cores = [], []
        for key, listed in zip(keys, inputs, strict=True):
            shape, names = _core.shape(given[key]), re.findall(r"\w+", listed)
            cut = len(shape) - len(names)
            if cut < 0 or tuple(map(extents.setdefault, names, shape[cut:])) != shape[cut:]:
                raise ValueError(f"vectorize: shape {shape} does not suit {listed} in {signature}")
            batches.append(shape[:cut])
            cores.append(shape[cut:])
        batch = _core.broadcast_shapes(batches)

        def call(parts: dict[str, Tensor]) -> Any:
            own = {key: parts.get(str(key), value) for key, value in given.items()}
            by_position = [own[at] for at in range(len(args))]
            return tree.map(_core.tensor, pyfunc(*by_position, **{key: own[key] for key in kwargs}))

        # A scalar is not mapped, so that a plain number takes the others' dtype.
        mapped = {
            str(key): _core.broadcast_to(given[key], batch + core)
            for key, core in zip(keys, cores, strict=True)
            if _core.shape(given[key])
        }
        return _mapped(call, len(batch))(mapped)

    return vectorized


publish(globals())
