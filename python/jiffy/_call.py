"""Calling a function of trees from a transform that knows only lists of tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, TypeVar

from jiffy import _core
from jiffy._record import Record, Wrapper
from jiffy._static import call_with_static
from jiffy._structure import Structure, flatten
from jiffy._tensor import Tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])


def check_callable(operation: str, function: object) -> None:
    """Raises unless it is a function, a layer or the like."""
    if not callable(function):
        raise TypeError(f"{operation}: expected a function, not {type(function).__name__}")


def named_after(operation: str, function: Callable[..., Any], wrapper: _Function) -> _Function:
    """Gives a transformed function the name and the docstring of the original."""
    check_callable(operation, function)
    functools.update_wrapper(wrapper, function, updated=())
    return wrapper


def is_tree(function: object) -> bool:
    """Whether a function has tensors of its own: it is a layer, or a method of one."""
    return isinstance(function.__self__ if isinstance(function, MethodType) else function, Record)


class Transformed(Wrapper):
    """A transform of a layer. As a tree it is that layer, which it holds as `value`."""

    def __init__(self, layer: object, apply: Callable[..., Any], settings: tuple[Any, ...]) -> None:
        vars(self).update(value=layer, _apply=apply, _settings=settings)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._apply(self.value, args, kwargs, *self._settings)


def transformed(
    operation: str, function: Callable[..., Any], apply: Callable[..., Any], *settings: Any
) -> Callable[..., Any]:
    """A function that gives `apply(function, args, kwargs, *settings)`."""
    if is_tree(function):
        check_callable(operation, function)
        return Transformed(function, apply, settings)

    def call(*args: Any, **kwargs: Any) -> Any:
        return apply(function, args, kwargs, *settings)

    return named_after(operation, function, call)


class Arguments:
    """A tree that a function is to get copies of. What it does to those is written back.

    A layer that is in it twice is one layer, unless its arguments are to stay `apart`.
    """

    def __init__(self, operation: str, tree: object, *, apart: bool = False) -> None:
        self._operation = operation
        self.leaves, held, self._held = _core.take_arguments(tree, not apart)
        self.structure = Structure(held)
        self._originals: dict[int, tuple[object, object]] = {}

    def call(
        self, function: Callable[[Any], Any], inputs: Sequence[Any]
    ) -> tuple[Any, list[Tensor]]:
        """`function` of a copy of the tree that holds `inputs`, and what has become of those."""
        result, after, kept = _core.call_on_copies(self._operation, self._held, inputs, function)
        self._originals.update({id(copy): (copy, original) for copy, original in kept})
        return result, after

    def with_originals(self, result: Any, *returned: Any) -> Any:
        """`result`, with the caller's own object wherever the calls all `returned` its copy.

        So `net = step(net)` goes on with the same model, as it does without the transform.
        """
        stops: list[bool] = []

        def stops_at(part: object) -> bool:
            is_container = isinstance(part, tuple | list | dict) or hasattr(
                type(part), "__dataclass_fields__"
            )
            stops.append(not is_container or id(part) in self._originals)
            return stops[-1]

        if not self._originals or self._originals.keys().isdisjoint(
            map(id, flatten(returned[0], stops_at)[0])
        ):
            return result

        def outline(tree: object) -> tuple[list[Any], Structure]:
            answers = iter(stops)
            return flatten(tree, lambda _: next(answers))

        parts, structure = outline(result)
        for at, copies in enumerate(zip(*(outline(each)[0] for each in returned), strict=True)):
            first, *others = (self._originals.get(id(copy), (None, None))[1] for copy in copies)
            if first is not None and all(other is first for other in others):
                parts[at] = first
        return structure.unflatten(parts)

    def changed(self) -> list[int]:
        """The leaves that any call has changed."""
        return _core.changed_leaves(self._held)

    def write_back(self, values: Sequence[Tensor] | dict[int, Tensor]) -> None:
        """Gives those leaves of the caller's tree their new values."""
        if changed := self.changed():
            _core.write_back(self._operation, self._held, [values[at] for at in changed])


class Call(Arguments):
    """One call through a transform, which gives `body` stand-ins for `leaves`.

    The function's own tensors, if it is a layer, come last. `state` lists the leaves that may
    change, which is all of them unless it is narrowed.
    """

    def __init__(
        self,
        operation: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        apart: bool = False,
    ) -> None:
        self.layer = function if is_tree(function) else None
        super().__init__(operation, (args, kwargs, self.layer), apart=apart)
        self._function = function
        self.state: Sequence[int] = range(len(self.leaves))

    def keep_state_to_records(self) -> None:
        """Makes it an error to change anything but a module, an optimiser or an `Rng`."""
        self.state = [at for at, place in enumerate(self.structure.places) if place.is_state]

    def body(self, inputs: list[Tensor]) -> list[Any]:
        """The state after the function, and then its result's leaves."""
        result, after = self.call(self._apply, inputs)
        for at in self.changed():
            if at not in self.state:
                raise TypeError(
                    f"{self._operation}: the function changes its argument "
                    f"{self.structure.places[at].path[2:]!r}; hold that in a module, or return it"
                )
        self._returned = result
        leaves, self.result_structure = flatten(result)
        return [after[at] for at in self.state] + leaves

    def _apply(self, copies: Any) -> Any:
        args, kwargs, layer = copies
        return call_with_static(self._function if layer is None else layer, args, kwargs)

    def results(self, outputs: list[Tensor]) -> list[Tensor]:
        """Writes back the first of `outputs`, and returns the others."""
        self.write_back(dict(zip(self.state, outputs, strict=False)))
        return outputs[len(self.state) :]

    def finish(self, outputs: list[Tensor]) -> Any:
        """The result, from the transform's version of what `body` returned."""
        result = self.result_structure.unflatten(self.results(outputs))
        return self.with_originals(result, self._returned)
