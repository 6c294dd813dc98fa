"""Turns a case into calls that return once their results can be read."""

import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import thread_time
from typing import Any

import numpy as np
from case import Case

import jiffy as jf

# Whether it is under `jit`, and whether it is the gradient.
MODES = {
    "eager": (False, False),
    "jit": (True, False),
    "eager-grad": (False, True),
    "jit-grad": (True, True),
}


def leaves(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


@dataclass
class Call:
    """`read(function(*arguments))`, which is timed with nothing else around it."""

    function: Callable[..., Any]
    arguments: Sequence[Any]
    read: Callable[[Any], Any]

    def timer(self) -> timeit.Timer:
        names = {f"x{at}": x for at, x in enumerate(self.arguments)}
        statement = f"read(function({', '.join(names)}))"
        return timeit.Timer(statement, timer=thread_time, globals=names | vars(self))

    def results(self) -> list[Any]:
        return leaves(self.function(*self.arguments))


def read_by_numpy(function: Callable[..., Any], arguments: Sequence[Any]) -> Call:
    if isinstance(function(*arguments), tuple | list):
        return Call(function, arguments, lambda results: [np.asarray(x) for x in results])
    return Call(function, arguments, np.asarray)


def floating_places(case: Case) -> tuple[int, ...]:
    return tuple(at for at, x in enumerate(case.arrays) if x.dtype.kind == "f")


def cotangent_like(result: Any) -> Any:
    """Not a constant, which a compiler could fold away."""
    return np.random.default_rng(0).standard_normal(tuple(result.shape), dtype=np.float32)


def in_jiffy(case: Case, mode: str) -> Call | None:
    if case.ours is None:
        return None
    is_jitted, is_gradient = MODES[mode]
    arguments: list[Any] = [jf.asarray(x) for x in case.arrays]
    function, places = case.ours, floating_places(case)
    if isinstance(case.ours, jf.nn.Module):
        arguments.insert(0, case.ours)
        function, places = lambda model, *xs: model(*xs), (0, *(at + 1 for at in places))
    if not is_gradient:
        return read_by_numpy(jf.jit(function) if is_jitted else function, arguments)
    arguments.append(jf.asarray(cotangent_like(leaves(function(*arguments))[0])))
    gradient = jf.grad(lambda *xs: (leaves(function(*xs[:-1]))[0] * xs[-1]).sum(), places)
    return Call(jf.jit(gradient) if is_jitted else gradient, arguments, jf.eval)


def in_torch(case: Case, mode: str) -> Call:
    import torch

    torch.set_num_threads(1)
    is_gradient = MODES[mode][1]
    torch.set_grad_enabled(is_gradient)
    arguments = [torch.tensor(x) for x in case.arrays]
    if not is_gradient:
        return read_by_numpy(case.theirs, arguments)
    wanted = [arguments[at].requires_grad_() for at in floating_places(case)]
    if isinstance(case.theirs, torch.nn.Module):
        wanted += case.theirs.parameters()
    cotangent = torch.tensor(cotangent_like(leaves(case.theirs(*arguments))[0]))

    def gradient(*xs: Any) -> Any:
        return torch.autograd.grad(leaves(case.theirs(*xs))[0], wanted, cotangent)

    return Call(gradient, arguments, id)


def gradient_in_jax(case: Case, function: Callable[..., Any], mode: str) -> Call:
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_enable_x64", True)
    arguments = [jax.numpy.asarray(x) for x in case.arrays]
    arguments.append(jax.numpy.asarray(cotangent_like(leaves(function(*arguments))[0])))
    gradient = jax.grad(
        lambda *xs: (leaves(function(*xs[:-1]))[0] * xs[-1]).sum(), floating_places(case)
    )
    return Call(jax.jit(gradient) if MODES[mode][0] else gradient, arguments, id)


def peer_of(case: Case, mode: str) -> tuple[str, Call] | None:
    """The peer's name and its call, if the case has this mode."""
    is_jitted, is_gradient = MODES[mode]
    if (is_jitted and case.needs_values) or (is_gradient and not case.has_gradient):
        return None
    if case.peer == "torch":
        return "torch", in_torch(case, mode)
    if not is_gradient:
        return "numpy", read_by_numpy(case.theirs, case.arrays)
    return None if case.in_jax is None else ("jax", gradient_in_jax(case, case.in_jax, mode))
