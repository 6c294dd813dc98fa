"""Derivatives that the user gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from jiffy import _core
from jiffy._call import Arguments, named_after
from jiffy._structure import Structure, flatten
from jiffy._tensor import Tensor

__all__ = ["custom_vjp"]


class Customized(ABC):
    """What `custom_vjp` and `custom_jvp` share."""

    def __init__(
        self, operation: str, fun: Callable[..., Any], nondiff_argnums: Sequence[int]
    ) -> None:
        named_after(operation, fun, self)
        self._operation = operation
        self._function = fun
        self._passed = sorted(nondiff_argnums)

    @abstractmethod
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        import inspect

        bound = inspect.signature(self._function).bind(*args, **kwargs)
        bound.apply_defaults()
        if bound.kwargs:
            names = ", ".join(bound.kwargs)
            raise TypeError(f"{self._operation}: {names} cannot be passed by position")
        return bound.args


class custom_vjp(Customized):
    """A function with a derivative of your own, which `defvjp` gives it.

    The arguments at `nondiff_argnums` have no derivative, and are passed on as they are. Forward
    mode transposes the rule, and higher derivatives differentiate it.
    """

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        super().__init__("custom_vjp", fun, nondiff_argnums)
        self._rule: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """Under a derivative, `fwd(*args)` is called instead, and returns `(result, residuals)`.

        `bwd(*nondiff_args, residuals, cotangent)` returns a tuple, with a cotangent for each of the
        other arguments. None stands for zero.
        """
        self._rule = fwd, bwd

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not _core.is_differentiating():
            return self._function(*args, **kwargs)
        if self._rule is None:
            raise ValueError("custom_vjp: the function has no rule; give it one with defvjp")
        fwd, bwd = self._rule
        args = self._by_position(args, kwargs)
        positions = [at for at in range(len(args)) if at not in self._passed]
        arguments = Arguments("custom_vjp", tuple(args[at] for at in positions), apart=True)
        returned: list[Structure] = []

        def apply(copies: tuple[Any, ...]) -> Any:
            replaced = dict(zip(positions, copies, strict=True))
            return fwd(*(replaced.get(at, value) for at, value in enumerate(args)))

        def forward(stand_ins: list[Tensor]) -> list[list[Any]]:
            pair, after = arguments.call(apply, stand_ins)
            arguments.write_back(after)
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise TypeError("custom_vjp: fwd must return a pair, (result, residuals)")
            parts = [flatten(part) for part in pair]
            returned[:] = [outline for _, outline in parts]
            return [leaves for leaves, _ in parts]

        def backward(given: list[Tensor]) -> list[Any]:
            result, residuals = returned
            count = residuals.num_leaves
            cotangents = bwd(
                *(args[at] for at in self._passed),
                residuals.unflatten(given[:count]),
                result.unflatten(given[count:]),
            )
            return _leaves_of(cotangents, arguments.structure)

        values = _core.custom_vjp(forward, backward, arguments.leaves)
        return returned[0].unflatten(values)


def leaves_or_none(derivatives: object, structure: Structure) -> list[Any] | None:
    """One for each of a structure's leaves, if they fit it. None may stand for a whole part."""
    values, outline = flatten(derivatives, lambda value: value is None)
    counts = _core.leaves_under(outline.held, structure.held)
    pairs = list(zip(values, counts or (), strict=False))
    if counts is None or any(x is not None and n != 1 for x, n in pairs):
        return None
    return [value for value, count in pairs for _ in range(count)]


def _leaves_of(cotangents: object, arguments: Structure) -> list[Any]:
    given = tuple(cotangents) if isinstance(cotangents, list) else cotangents
    leaves = leaves_or_none(given, arguments)
    if leaves is None or not isinstance(given, tuple):
        outline = flatten(given, lambda value: value is None)[1]
        raise TypeError(
            f"custom_vjp: bwd must return a tuple like the arguments, {arguments}, not {outline}"
        )
    return leaves
