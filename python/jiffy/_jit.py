"""Compiled functions."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, overload

from jiffy import _core, tree
from jiffy._backends import Options
from jiffy._call import call_on_copies, named_after
from jiffy._programs import Profile, Program
from jiffy._record import Record
from jiffy._static import StaticArguments, call_with_static
from jiffy._structure import Structure, flatten
from jiffy._tensor import Tensor

__all__ = ["Jitted", "eval", "jit", "profile"]

_Result = TypeVar("_Result")


class Jitted(_core.JitBase, Generic[_Result]):
    """What `jit` returns. Many threads may call it at once."""

    def __init__(
        self, function: Callable[..., _Result], static: StaticArguments, options: Options
    ) -> None:
        _core.jit(self, options, static.positions, static.names)
        self._function = functools.partial(call_with_static, function)
        self._static = static

    if TYPE_CHECKING:
        # The base class is called directly, so that a warm call runs no Python.
        def __call__(self, *args: Any, **kwargs: Any) -> _Result: ...

    def lower(self, /, *args: Any, **kwargs: Any) -> Program:
        """Compiles afresh for these arguments, for a report, listings or a profile."""
        parts = self._static.hide(args, kwargs)
        paths = [place.path for part in parts for place in flatten(part)[1].places]
        return Program(_core.lower(self, args, kwargs, paths))

    def compile_count(self) -> int:
        """How many times the function has been traced and compiled."""
        return _core.compile_count(self)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __deepcopy__(self, memo: object) -> Jitted[_Result]:
        return self

    def __reduce__(self) -> str:
        name: str = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not self:
            raise TypeError(
                "a jitted function can be pickled only if `@jit` decorates a global one"
            )
        return name

    def _trace(self, held: object, inputs: list[Tensor]) -> tuple[Any, ...]:
        result, after = call_on_copies("jit", self._function, Structure(held), inputs)
        leaves, structure = flatten(result)
        return after, leaves, structure.held, [place.path for place in structure.places]

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        leaves, structure = flatten(self._static.hide(args, kwargs))
        inputs = [_core.tensor(leaf) for leaf in leaves]
        result, after = call_on_copies("jit", self._function, structure, inputs)
        changed = [
            at
            for at, leaf in enumerate(leaves)
            if (isinstance(leaf, Tensor) or structure.places[at].is_state)
            and not _core.is_same(inputs[at], after[at])
        ]
        _core.replace_state([leaves[at] for at in changed], [after[at] for at in changed])
        return tree.map(_core.tensor, result)


class _Method(Jitted[_Result]):
    """A module's method. The module is passed as an argument, so its tensors are not captured."""

    def __init__(
        self,
        function: Callable[..., _Result],
        owner: Record,
        static: StaticArguments,
        options: Options,
    ) -> None:
        static.positions = {at if at < 0 else at + 1 for at in static.positions}
        super().__init__(function, static, options)
        self._owner = owner

    def __call__(self, /, *args: Any, **kwargs: Any) -> _Result:
        return super().__call__(self._owner, *args, **kwargs)

    def lower(self, /, *args: Any, **kwargs: Any) -> Program:
        return super().lower(self._owner, *args, **kwargs)


@overload
def jit(
    fun: Callable[..., _Result],
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    **options: Unpack[Options],
) -> Jitted[_Result]: ...
@overload
def jit(
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    **options: Unpack[Options],
) -> Callable[[Callable[..., _Result]], Jitted[_Result]]: ...
def jit(
    fun: Any = None,
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    **options: Unpack[Options],
) -> Any:
    """A function that is compiled once for each combination of shapes, dtypes and static values.

    Python's numbers are run-time values, unless their argument is static. What the function does
    to a module, an optimiser or an `Rng` among its arguments is done to the caller's, and so is an
    assignment to a tensor's elements. A tensor that it captures keeps the value that it had when
    traced. `options` are those of `jiffy.options`. `donate_argnums` is JAX's, and has no effect.
    """
    if fun is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames, **options
        )
    static = StaticArguments(fun, static_argnums, static_argnames)
    jitted: Jitted[Any]
    if isinstance(fun, Record) and callable(fun):
        jitted = _Method(type(fun).__call__, fun, static, options)
    elif isinstance(fun, MethodType) and isinstance(fun.__self__, Record):
        jitted = _Method(fun.__func__, fun.__self__, static, options)
    else:
        jitted = Jitted(fun, static, options)
    return named_after("jit", fun, jitted)


def profile(
    function: Callable[..., Any], /, *args: Any, samples: int = 100, **kwargs: Any
) -> Profile:
    """Times each instruction of a function, compiled for these arguments. State stays as it is."""
    jitted = function if isinstance(function, Jitted) else jit(function)
    return jitted.lower(*args, **kwargs).profile(samples)


def eval(*trees: object) -> None:
    """Runs the pending work behind every tensor in these trees, as one program."""
    _core.eval([leaf for leaf in tree.leaves(trees) if isinstance(leaf, Tensor)])
