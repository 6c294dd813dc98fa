"""Derivatives. They nest in any order, and outside `jit` the function may branch on values.

Each is taken with respect to the floating-point and complex leaves that are not frozen; the others
get zeros.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from jiffy import _core, tree
from jiffy._call import Arguments, transformed
from jiffy._dtypes import is_inexact
from jiffy._hidden import check_no_twins, check_nothing_is_hidden
from jiffy._record import Record
from jiffy._structure import Structure, flatten, leaves_like
from jiffy._tensor import Tensor

__all__ = [
    "grad",
    "hessian",
    "jacfwd",
    "jacobian",
    "jacrev",
    "jvp",
    "stop_gradient",
    "value_and_grad",
    "vjp",
]


class _Differentiation:
    """One call of a function, of which some arguments are watched."""

    def __init__(
        self,
        operation: str,
        function: Callable[..., Any],
        argnums: int | Sequence[int],
        has_aux: bool,
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> None:
        positions = [argnums] if isinstance(argnums, int) else list(argnums)
        for at in positions:
            if not -len(args) <= at < len(args):
                raise TypeError(
                    f"{operation}: argnums holds {at}, but {len(args)} arguments "
                    "were passed by position"
                )
        if len({at % len(args) for at in positions}) < len(positions):
            raise ValueError(f"{operation}: argnums, {argnums}, names an argument twice")

        def with_others(watched: Any) -> Any:
            merged = list(args)
            for at, value in zip(positions, watched, strict=True):
                merged[at] = value
            return function(*merged, **kwargs)

        self._operation = operation
        self._has_aux = has_aux
        watched = tuple(args[at] for at in positions)
        self._function = with_others
        self._arguments = Arguments(operation, watched, apart=True)
        self.structure = tree.structure(watched[0] if isinstance(argnums, int) else watched)
        check_nothing_is_hidden(operation, self.structure, self._arguments.leaves)
        check_no_twins(operation, self.structure)
        self.inputs = [_core.tensor(leaf) for leaf in self._arguments.leaves]
        self.frozen = [place.is_frozen for place in self.structure.places]
        # Zeros for an argument that is all integers would pass for an answer.
        if self.inputs and not any(map(is_inexact, map(_core.dtype, self.inputs))):
            raise TypeError(
                f"{self._operation}: the argument holds {self.inputs[0].dtype}, and no "
                "floating-point tensor; write 3.0 for 3, or convert it with astype"
            )

    def body(self, watched: list[Tensor]) -> list[Tensor]:
        """The leaves of the function's result, which it keeps along with the rest."""
        result, self._state = self._arguments.call(self._function, watched)
        self.aux: tuple[Any, ...] = ()
        if self._has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise TypeError(
                    f"{self._operation}: with has_aux, the function must return (result, aux)"
                )
            result, self.aux = result[0], (result[1],)
        leaves, self.result_structure = flatten(result)
        self.outputs = [_core.tensor(leaf) for leaf in leaves]
        return self.outputs

    def finish(self) -> Any:
        """Writes back the state, and returns the result."""
        self._arguments.write_back(self._state)
        self.aux = self._arguments.with_originals(self.aux, self.aux)
        return self.result_structure.unflatten(self.outputs)


def _value_and_grad(
    fun: Callable[..., Any], args: Any, kwargs: Any, argnums: int | Sequence[int], has_aux: bool
) -> tuple[Any, Any]:
    call = _Differentiation("grad", fun, argnums, has_aux, args, kwargs)

    def scalar(watched: list[Tensor]) -> list[Tensor]:
        outputs = call.body(watched)
        if call.result_structure != tree.structure(0.0):
            raise TypeError(
                "grad: the function must return a floating-point scalar, not "
                f"{call.result_structure}; to return more, pass has_aux=True"
            )
        return outputs

    gradient = call.structure.unflatten(_core.grad(scalar, call.inputs, call.frozen))
    value = call.finish()
    return (value, *call.aux) if has_aux else value, gradient


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """As `grad`, returning `(value, gradient)`, or with `has_aux`, `((value, aux), gradient)`."""
    return transformed("grad", fun, _value_and_grad, argnums, has_aux)


def _grad(
    fun: Callable[..., Any], args: Any, kwargs: Any, argnums: int | Sequence[int], has_aux: bool
) -> Any:
    value, gradient = _value_and_grad(fun, args, kwargs, argnums, has_aux)
    return (gradient, value[1]) if has_aux else gradient


def grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that returns the gradient of `fun`'s scalar result.

    It is a tree like argument `argnums`, or a tuple of them. With `has_aux`, `fun` returns
    `(scalar, aux)`, and this function `(gradient, aux)`.
    """
    return transformed("grad", fun, _grad, argnums, has_aux)


def _jacobian(
    fun: Callable[..., Any], args: Any, kwargs: Any, argnums: int | Sequence[int], has_aux: bool
) -> Any:
    call = _Differentiation("jacobian", fun, argnums, has_aux, args, kwargs)
    rows = _core.jacobian(call.body, call.inputs, call.frozen)
    call.finish()
    blocks = call.result_structure.unflatten(map(call.structure.unflatten, rows))
    return (blocks, *call.aux) if has_aux else blocks


def jacobian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that returns each result's derivative with respect to each element of an argument.

    A block has the result's axes and then the argument's, and the result's tree holds a tree like
    the argument at each leaf. It takes forward or reverse mode, whichever needs fewer sweeps.
    """
    return transformed("jacobian", fun, _jacobian, argnums, has_aux)


# JAX's names.
jacfwd = jacrev = jacobian


def hessian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The `jacobian` of the `jacobian`."""
    return jacobian(jacobian(fun, argnums, has_aux), argnums, has_aux)


def jvp(
    fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Forward mode: `fun(*primals)`, and how fast it changes as they move along `tangents`."""
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise TypeError(
            "jvp: primals and tangents must each be a tuple, with one for each argument"
        )
    call = _Differentiation("jvp", fun, range(len(primals)), has_aux, primals, {})
    given = leaves_like("jvp: the arguments and their tangents", call.structure, tuple(tangents))
    call.outputs, derivatives = _core.jvp(call.body, call.inputs, call.frozen, given)
    return call.finish(), call.result_structure.unflatten(derivatives), *call.aux


class _Sweep:
    """A traced reverse sweep. Equal ones share a jitted function's program."""

    def __init__(self, held: object, digest: int) -> None:
        self.held = held
        self._digest = digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Sweep) and self._digest == other._digest

    def __hash__(self) -> int:
        return self._digest


class Pullback(Record):
    """A linear function from a result's cotangent to a tuple of the arguments'. It is a tree."""

    def __init__(
        self, sweep: _Sweep, residuals: list[Tensor], result: Structure, arguments: Structure
    ) -> None:
        self._sweep = sweep
        self._residuals = residuals
        self._result = result
        self._arguments = arguments

    def __call__(self, cotangent: Any) -> Any:
        given = leaves_like("vjp: the result and its cotangent", self._result, cotangent)
        return self._arguments.unflatten(_core.pull_back(self._sweep.held, self._residuals, given))


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Reverse mode: `fun(*primals)`, and a function from its cotangent to theirs."""
    call = _Differentiation("vjp", fun, range(len(primals)), has_aux, primals, {})
    held, digest, residuals = _core.vjp(call.body, call.inputs, call.frozen)
    pullback = Pullback(_Sweep(held, digest), residuals, call.result_structure, call.structure)
    return call.finish(), pullback, *call.aux


def stop_gradient(x: Any) -> Any:
    """A tensor or a tree, which every derivative treats as a constant."""
    return tree.map(_core.stop_gradient, x)
