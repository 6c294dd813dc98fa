"""Calling a function for each row of a batch, or for each share of one."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from jiffy import _core, tree
from jiffy._call import Call, transformed
from jiffy._structure import spread
from jiffy._tensor import Tensor

__all__ = ["data_parallel", "vmap"]


def _axes_of_leaves(operation: str, in_axes: Any, args: tuple[Any, ...]) -> list[int | None]:
    if isinstance(in_axes, tuple | list):
        if len(in_axes) != len(args):
            raise ValueError(
                f"{operation}: in_axes has {len(in_axes)} entries, but {len(args)} arguments "
                "were passed by position"
            )
        in_axes = tuple(in_axes)
    return spread(f"{operation}: in_axes", in_axes, tree.structure(args))


def _grouped(
    call: Call, parts: list[Any], axes: list[int | None]
) -> tuple[list[int], list[bool], list[int | None]]:
    """The arguments as C++ takes them: runs of leaves that have one axis, and are state or not."""
    state = set(call.state)
    kinds = ((at in state, axis) for at, axis in enumerate(axes))
    groups: list[tuple[int, bool, int | None]] = []
    for part in parts:
        runs = itertools.groupby(itertools.islice(kinds, len(tree.leaves(part))))
        groups += [(len(list(run)), *kind) for kind, run in runs] or [(0, False, None)]
    return [each[0] for each in groups], [each[1] for each in groups], [each[2] for each in groups]


def _shared(traced: Any) -> Tensor:
    try:
        # Any use fails if it depends on the trace, which has ended.
        _core.equal(traced, traced)
    except ValueError:
        raise ValueError("vmap: out_axes is None for a result that differs between calls") from None
    return _core.tensor(traced)


def _vmap(
    fun: Callable[..., Any], args: Any, kwargs: Any, in_axes: Any, out_axes: Any, size: int | None
) -> Any:
    call = Call("vmap", fun, args, kwargs, apart=True)
    axes = _axes_of_leaves("vmap", in_axes, args) + [0] * len(tree.leaves(kwargs))
    axes += [None] * (len(call.leaves) - len(axes))
    traced: list[Any] = []

    def body(inputs: list[Tensor]) -> list[Any]:
        traced[:] = call.body(inputs)
        return traced

    groups = _grouped(call, [*args, kwargs, call.layer], axes)
    stacked = call.results(_core.vmap(body, call.leaves, *groups, size))
    places = spread("vmap: out_axes", out_axes, call.result_structure)
    return call.result_structure.unflatten(
        _shared(one) if axis is None else _core.moveaxis(x, 0, axis) if axis else x
        for x, one, axis in zip(stacked, traced[len(call.state) :], places, strict=True)
    )


def vmap(
    fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0, *, axis_size: int | None = None
) -> Callable[..., Any]:
    """A function that calls `fun` for each position along an axis, and stacks the results.

    `in_axes` is an axis, None to give each call the whole argument, or a tuple with one of those
    or an outline of them for each argument. Keyword arguments are mapped along axis 0. `out_axes`
    is the like for the result. `fun` is traced once, and each operation works on the whole batch.
    """
    return transformed("vmap", fun, _vmap, in_axes, out_axes, axis_size)


def _data_parallel(
    fun: Callable[..., Any], args: Any, kwargs: Any, streams: int, in_axes: Any
) -> Any:
    call = Call("data_parallel", fun, args, kwargs, apart=True)
    call.keep_state_to_records()
    given = [0 if at else None for at in range(len(args))] if in_axes is ... else in_axes
    axes = _axes_of_leaves("data_parallel", given, args)
    axes += [None] * (len(call.leaves) - len(axes))
    if in_axes is ...:
        for at in call.state:
            axes[at] = None
    groups = _grouped(call, [*args, kwargs, call.layer], axes)
    return call.finish(_core.data_parallel(call.body, call.leaves, *groups, streams))


def data_parallel(fun: Callable[..., Any], streams: int, in_axes: Any = ...) -> Callable[..., Any]:
    """A function that cuts a batch into shares, and returns the mean of `fun` over them.

    The mean is weighted by share, so a mean loss and its gradient are the whole batch's. Large
    shares run on threads. `in_axes` is as in `vmap`. By default the first argument, keyword
    arguments and state are whole, and the others are cut along axis 0.
    """
    return transformed("data_parallel", fun, _data_parallel, streams, in_axes)
