"""Compiled functions."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, cast, overload

from jiffy import _core, tree
from jiffy._backends import Options
from jiffy._call import Call, check_callable, is_tree, named_after
from jiffy._programs import Profile, Program
from jiffy._record import Wrapper
from jiffy._static import StaticArguments, call_with_static, static_arguments
from jiffy._tensor import Tensor

__all__ = ["Jitted", "eval", "jit", "profile"]

_Result = TypeVar("_Result")


class Jitted(_core.JitBase, Generic[_Result]):
    """What `jit` returns. Many threads may call it at once."""

    def __init__(
        self, function: Callable[..., _Result], static: StaticArguments, options: Options
    ) -> None:
        _core.jit(self, options, static.positions, static.names)
        self._function = function
        self._static = static

    if TYPE_CHECKING:
        # The base class is called directly, so that a warm call runs no Python.
        def __call__(self, *args: Any, **kwargs: Any) -> _Result: ...

    def lower(self, /, *args: Any, **kwargs: Any) -> Program:
        """Compiles afresh for these arguments, for a report, listings or a profile."""
        return Program(_core.lower(self, args, kwargs))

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

    def _trace(self, arguments: Any) -> Any:
        return call_with_static(self._function, *arguments)

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        call = Call("jit", self._function, *self._static.hide(args, kwargs))
        return call.finish([_core.tensor(x) for x in call.body(call.leaves)])


def _call_layer(layer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return layer(*args, **kwargs)


class _JittedLayer(Wrapper):
    """The layer is passed as an argument, so that it may change itself."""

    def __init__(self, layer: object, static: StaticArguments, options: Options) -> None:
        shifted = static._replace(positions=tuple(at + (at >= 0) for at in static.positions))
        vars(self).update(value=layer, _jitted=Jitted(_call_layer, shifted, options))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._jitted(self.value, *args, **kwargs)

    def lower(self, /, *args: Any, **kwargs: Any) -> Any:
        """As `Jitted.lower`."""
        return self._jitted.lower(self.value, *args, **kwargs)

    def compile_count(self) -> Any:
        """As `Jitted.compile_count`."""
        return self._jitted.compile_count()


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
    to its arguments is done to the caller's, and what it captures is seen as it is at each call.
    `options` are those of `jiffy.options`. `donate_argnums` is JAX's, and has no effect.
    """
    if fun is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames, **options
        )
    check_callable("jit", fun)
    static = static_arguments(fun, static_argnums, static_argnames)
    if is_tree(fun):
        return _JittedLayer(fun, static, options)
    return named_after("jit", fun, Jitted(fun, static, options))


def profile(
    function: Callable[..., Any], /, *args: Any, samples: int = 100, **kwargs: Any
) -> Profile:
    """Times each instruction of a function, compiled for these arguments. State stays as it is."""
    jitted = function if isinstance(function, Jitted | _JittedLayer) else jit(function)
    return cast(Program, jitted.lower(*args, **kwargs)).profile(samples)


def eval(*trees: object) -> None:
    """Runs the pending work behind every tensor in these trees, as one program."""
    _core.eval([leaf for leaf in tree.leaves(trees) if isinstance(leaf, Tensor)])
