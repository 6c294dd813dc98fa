"""Loops and branches that run inside the program.

Each body is traced. It may use the values around it, but not change them. A loop's carry is a tree
that keeps its structure, shapes and dtypes, and the caller's own stays as it is.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jiffy import _core
from jiffy._call import Arguments, Call, check_callable, is_tree, transformed
from jiffy._static import StaticArguments, static_arguments
from jiffy._structure import Structure, flatten, leaves_like
from jiffy._tensor import Tensor, TensorLike

__all__ = ["checkpoint", "cond", "fori_loop", "scan", "switch", "while_loop"]


def _next_carry(operation: str, structure: Structure, carry: object) -> list[Any]:
    return leaves_like(f"{operation}: the carry before and after a step", structure, carry)


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int = 1,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` for each position along the first axis of the tree `xs`.

    Returns the last carry, and every `y`, stacked. `unroll` is JAX's, and has no effect.
    """
    carries, carry_structure = flatten(init)
    sliced, x_structure = flatten(xs)
    count = len(carries)
    y_structures: list[Structure] = []

    def body(inputs: list[Tensor]) -> list[Any]:
        pair = f(carry_structure.unflatten(inputs[:count]), x_structure.unflatten(inputs[count:]))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError("scan: a step must return a pair, (carry, y), where y may be None")
        ys, y_structure = flatten(pair[1])
        y_structures.append(y_structure)
        return _next_carry("scan", carry_structure, pair[0]) + ys

    results = _core.scan(body, carries, sliced, length, reverse)
    return carry_structure.unflatten(results[:count]), y_structures[-1].unflatten(results[count:])


def fori_loop(
    lower: TensorLike, upper: TensorLike, body_fun: Callable[[Tensor, Any], Any], init_val: Any
) -> Any:
    """Repeats `carry = body_fun(i, carry)`. With a bound that is traced, it is a `while_loop`."""
    carries, structure = flatten(init_val)

    def body(inputs: list[Tensor]) -> list[Any]:
        return _next_carry(
            "fori_loop", structure, body_fun(inputs[0], structure.unflatten(inputs[1:]))
        )

    return structure.unflatten(_core.fori_loop(lower, upper, body, carries))


def while_loop(
    cond_fun: Callable[[Any], TensorLike], body_fun: Callable[[Any], Any], init_val: Any
) -> Any:
    """Repeats `carry = body_fun(carry)` while `cond_fun(carry)` holds.

    Reverse mode takes any number of steps in fixed memory: it keeps the carries of some, and runs
    the others again.
    """
    carries, structure = flatten(init_val)

    def proceeds(inputs: list[Tensor]) -> list[Tensor]:
        tested = Arguments("while_loop", init_val, apart=True)
        holds = tested.call(cond_fun, inputs)[0]
        if tested.changed():
            raise TypeError("while_loop: the condition changes the carry; do that in the body")
        return [_core.tensor(holds)]

    def body(inputs: list[Tensor]) -> list[Any]:
        return _next_carry("while_loop", structure, body_fun(structure.unflatten(inputs)))

    return structure.unflatten(_core.while_loop(proceeds, body, carries))


def _run_one_of(
    operation: str,
    choose: Callable[[list[Callable[[list[Tensor]], list[Any]]]], list[Tensor]],
    functions: Sequence[Callable[..., Any]],
    operands: tuple[Any, ...],
) -> Any:
    """The result of the function that `choose` runs, which gets them as functions of no leaves."""
    for function in functions:
        check_callable(operation, function)
    layers = [each if is_tree(each) else None for each in functions]
    arguments = Arguments(operation, (operands, layers))
    given = [_core.tensor(leaf) for leaf in arguments.leaves]
    results: list[Any] = []

    def branch(at: int, _inputs: list[Tensor]) -> list[Any]:
        def apply(copies: Any) -> Any:
            return (functions[at] if layers[at] is None else copies[1][at])(*copies[0])

        result, after = arguments.call(apply, given)
        results.append(result)
        what = f"{operation}: the branches' results"
        return after + leaves_like(what, flatten(results[0])[1], result)

    chosen = choose([functools.partial(branch, at) for at in range(len(functions))])
    arguments.write_back(chosen)
    result = flatten(results[0])[1].unflatten(chosen[len(given) :])
    return arguments.with_originals(result, *results)


def cond(
    pred: TensorLike, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fun(*operands)` or `false_fun(*operands)`, by a scalar. Only that one runs.

    What it does to the operands is done to the caller's.
    """
    holds = _core.astype(pred, bool)
    return _run_one_of(
        "cond", lambda both: _core.cond(holds, *both), (true_fun, false_fun), operands
    )


def switch(index: TensorLike, branches: Iterable[Callable[..., Any]], *operands: Any) -> Any:
    """`branches[index](*operands)`, by an integer scalar, which is clamped. Only that one runs.

    What it does to the operands is done to the caller's.
    """
    return _run_one_of("switch", lambda each: _core.switch(index, each), list(branches), operands)


def _checkpoint(fun: Callable[..., Any], args: Any, kwargs: Any, static: StaticArguments) -> Any:
    call = Call("checkpoint", fun, *static.hide(args, kwargs))
    return call.finish(_core.checkpoint(call.body, call.leaves))


def checkpoint(
    fun: Callable[..., Any], *, static_argnums: int | Iterable[int] = ()
) -> Callable[..., Any]:
    """The same function, whose gradient computes the values inside it again, and keeps none."""
    return transformed("checkpoint", fun, _checkpoint, static_arguments(fun, static_argnums))
