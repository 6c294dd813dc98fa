"""Forward derivatives that the user gives."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from jiffy import _core, tree
from jiffy._custom_vjp import Customized, leaves_or_none
from jiffy._structure import Structure, flatten
from jiffy._tensor import Tensor

__all__ = ["custom_jvp"]

_Rule = TypeVar("_Rule", bound=Callable[..., Any])


class custom_jvp(Customized):
    """A function with a forward derivative of your own, which `defjvp` gives it.

    The arguments at `nondiff_argnums` have no derivative, and are passed on as they are. Reverse
    mode transposes the rule, and higher derivatives differentiate it.
    """

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        super().__init__("custom_jvp", fun, nondiff_argnums)
        self._rule: Callable[..., Any] | None = None

    def defjvp(self, jvp: _Rule) -> _Rule:
        """Under a derivative, `jvp(*nondiff_args, primals, tangents)` is called instead.

        Those are tuples, of the other arguments and of their tangents. It returns `(result,
        tangent)`, where the tangent is linear in those given, and None stands for zero. It may
        call the function itself.
        """
        self._rule = jvp
        return jvp

    def defjvps(self, *jvps: Callable[..., Any] | None) -> None:
        """A rule for each argument, `jvp(tangent, result, *primals)`, or None for no derivative."""
        if self._passed:
            raise TypeError("custom_jvp: defjvps does not go with nondiff_argnums; use defjvp")

        def rule(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
            if len(jvps) != len(primals):
                raise TypeError(f"custom_jvp: {len(jvps)} rules for {len(primals)} arguments")
            result = self(*primals)
            terms = [jvp(t, result, *primals) for jvp, t in zip(jvps, tangents, strict=True) if jvp]
            add = functools.partial(tree.map, operator.add)
            return result, functools.reduce(add, terms) if terms else None

        self.defjvp(rule)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _core.derivative_order() == 0:
            return self._function(*args, **kwargs)
        if (rule := self._rule) is None:
            raise ValueError("custom_jvp: the function has no rule; give it one with defjvp")
        args = self._by_position(args, kwargs)
        leaves, structure = flatten(tuple(x for at, x in enumerate(args) if at not in self._passed))
        returned: list[Structure] = []

        def apply(given: list[Tensor]) -> list[Any]:
            pair = rule(
                *(args[at] for at in self._passed),
                structure.unflatten(given[: len(leaves)]),
                structure.unflatten(given[len(leaves) :]),
            )
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise TypeError("custom_jvp: the rule must return a pair, (result, tangent)")
            values, outline = flatten(pair[0])
            returned.append(outline)
            if (tangents := leaves_or_none(pair[1], outline)) is None:
                raise TypeError(
                    f"custom_jvp: the tangent must be like the result, {outline}, not "
                    f"{flatten(pair[1])[1]}"
                )
            return values + tangents

        values = _core.custom_jvp(apply, leaves)
        return returned[0].unflatten(values)
