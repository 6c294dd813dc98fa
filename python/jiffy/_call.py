"""Calling a function of trees from a transform that knows only lists of tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from jiffy import _core
from jiffy._record import Record
from jiffy._structure import Structure, flatten, leaves_like
from jiffy._tensor import Tensor

_Wrapper = TypeVar("_Wrapper", bound=Callable[..., Any])


def named_after(operation: str, function: Callable[..., Any], wrapper: _Wrapper) -> _Wrapper:
    """Gives a transformed function the name and the docstring of the original."""
    if not callable(function):
        raise TypeError(f"{operation}: expected a function, not {type(function).__name__}")
    functools.update_wrapper(wrapper, function, updated=())
    return wrapper


def call_on_copies(
    operation: str, function: Callable[..., Any], structure: Structure, inputs: Sequence[Any]
) -> tuple[Any, list[Tensor]]:
    """Calls a function on `(args, kwargs)` made of new handles to `inputs`.

    Returns its result, and what has become of each input.
    """
    arguments = structure.unflatten(map(_core.tensor, inputs))
    parts = flatten(arguments, lambda part: isinstance(part, Record))[0]
    before = [flatten(part)[1] for part in parts]
    result = function(*arguments[0], **arguments[1])
    what = f"{operation}: the state before and after the call"
    after = [
        _core.tensor(leaf)
        for part, outline in zip(parts, before, strict=True)
        for leaf in leaves_like(what, outline, part)
    ]
    return result, after


class Call:
    """One call through a transform, which gives `body` stand-ins for `inputs`."""

    def __init__(
        self,
        operation: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self._operation = operation
        self._function = function
        self.inputs, self.structure = flatten((args, kwargs))
        self.state = [at for at, place in enumerate(self.structure.places) if place.is_state]
        self._changed: set[int] = set()

    def run(self, inputs: list[Tensor]) -> tuple[Any, list[Tensor]]:
        """The function's result, and the state after it."""
        result, after = call_on_copies(self._operation, self._function, self.structure, inputs)
        self._changed = {at for at in self.state if not _core.is_same(inputs[at], after[at])}
        return result, [after[at] for at in self.state]

    def body(self, inputs: list[Tensor]) -> list[Any]:
        """The state after the function, and then its result's leaves."""
        result, state = self.run(inputs)
        leaves, self.result_structure = flatten(result)
        return state + leaves

    def write_back(self, outputs: list[Tensor]) -> list[Tensor]:
        """Assigns the state that changed from the first of `outputs`, and returns the others."""
        pairs = [
            (self.inputs[at], x)
            for at, x in zip(self.state, outputs, strict=False)
            if at in self._changed
        ]
        _core.assign_state(self._operation, [old for old, _ in pairs], [new for _, new in pairs])
        return outputs[len(self.state) :]

    def finish(self, outputs: list[Tensor]) -> Any:
        """The result, from the transform's version of what `body` returned."""
        return self.result_structure.unflatten(self.write_back(outputs))
