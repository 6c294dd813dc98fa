"""Learning rates that change with the step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

from jiffy import _core
from jiffy._tensor import Tensor

__all__ = ["Schedule", "cosine_schedule", "linear_schedule", "warmup_schedule"]


class Schedule:
    """A rate for each step, counted from 0: `optimizer.rate = schedule(step)`.

    `Schedule(rate)` is constant. Every schedule keeps its last rate for ever after. If a
    setting is traced or differentiated, a rate is a tensor, whatever the step is.
    """

    def __init__(self, rate: float | Tensor) -> None:
        self._held = _core.Schedule(rate)
        self._recipe: tuple[Callable[..., Schedule], tuple[Any, ...]] = Schedule, (rate,)

    @overload
    def __call__(self, step: int) -> float: ...
    @overload
    def __call__(self, step: Tensor) -> Tensor: ...
    def __call__(self, step: int | Tensor) -> Any:
        if isinstance(step, int):
            return _core.rate_at(self._held, step)
        return _core.rates_at(self._held, step)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        function, arguments = self._recipe
        return f"{function.__name__}({', '.join(map(repr, arguments))})"


def _made(held: object, function: Callable[..., Schedule], *arguments: Any) -> Schedule:
    schedule = Schedule.__new__(Schedule)
    schedule._held = held
    schedule._recipe = function, arguments
    return schedule


def linear_schedule(first: float | Tensor, last: float | Tensor, steps: int | Tensor) -> Schedule:
    """A straight line from `first`, which reaches `last` at step `steps`."""
    return _made(_core.linear_schedule(first, last, steps), linear_schedule, first, last, steps)


def cosine_schedule(first: float | Tensor, last: float | Tensor, steps: int | Tensor) -> Schedule:
    """Half a wave of a cosine from `first`, which reaches `last` at step `steps`."""
    return _made(_core.cosine_schedule(first, last, steps), cosine_schedule, first, last, steps)


def warmup_schedule(steps: int | Tensor, then: Schedule | float | Tensor) -> Schedule:
    """A straight line from 0 to the first rate of `then`, which starts at step `steps`."""
    then = then if isinstance(then, Schedule) else Schedule(then)
    return _made(_core.warmup_schedule(steps, then._held), warmup_schedule, steps, then)
