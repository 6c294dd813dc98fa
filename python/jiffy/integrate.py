"""Ordinary differential equations, with SciPy's interface."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from jiffy import _core
from jiffy._call import check_callable
from jiffy._structure import flatten
from jiffy._tensor import Tensor, TensorLike

__all__ = ["OdeResult", "solve_ivp"]

_Function = Callable[..., Any]
_MESSAGES = {
    0: "The solver reached the end of t_span.",
    1: "An event stopped the solver.",
    -1: "The solver could not reach the end of t_span.",
}


class OdeResult(NamedTuple):
    """What `solve_ivp` gives. It is a tree, so a transformed function may return it."""

    t: Tensor
    #: The states, along a last axis. After an event they are NaN.
    y: Tensor
    #: 0 at the end of the span, 1 at an event, and -1 after a failure.
    status: Tensor
    #: For each event, the time and the state, along a first axis of 1. They are NaN unless it is
    #: the one that stopped the solve. Without events these are None.
    t_events: list[Tensor] | None
    y_events: list[Tensor] | None
    #: How often the function and its Jacobian were evaluated, and a matrix was factored.
    nfev: Tensor
    njev: Tensor
    nlu: Tensor

    @property
    def success(self) -> Tensor:
        """Whether it reached the end of the span, or an event."""
        return self.status >= 0

    @property
    def message(self) -> str:
        """The status, in words. It reads that, so it is for outside a traced function."""
        return _MESSAGES[int(self.status)]


def _array(value: Any) -> Any:
    """Lists of plain numbers are float64, as in SciPy. Those that hold tensors are stacked."""
    if not isinstance(value, list | tuple):
        return value
    if not any(isinstance(leaf, Tensor) for leaf in flatten(value)[0]):
        return np.asarray(value)
    return _core.stack([_array(item) for item in value], 0)


def _terminal(event: _Function) -> _Function:
    check_callable("solve_ivp", event)
    if getattr(event, "terminal", False) != 1:
        raise ValueError(
            "solve_ivp: shapes are static, so an event must stop the solve the first time that it "
            "happens; set event.terminal = True"
        )
    return event


def solve_ivp(
    fun: _Function,
    t_span: Sequence[TensorLike] | Tensor,
    y0: TensorLike,
    method: Literal["RK45", "DOP853", "Radau"] = "RK45",
    t_eval: TensorLike | None = None,
    dense_output: bool = False,
    events: _Function | Sequence[_Function] | None = None,
    vectorized: bool = False,
    args: Sequence[Any] | None = None,
    *,
    rtol: TensorLike = 1e-3,
    atol: TensorLike = 1e-6,
    first_step: TensorLike | None = None,
    max_step: TensorLike = math.inf,
    jac: _Function | TensorLike | None = None,
    max_steps: int | None = None,
    on_failure: Literal["error", "nan"] = "error",
) -> OdeResult:
    """Solves `dy/dt = fun(t, y, *args)` from `y0` over a span of time, as one compiled loop.

    Without `t_eval`, the result has the start and where the solve stops. An event is a function
    like `fun` with `terminal = True`, and perhaps a `direction`; the solve stops where it reaches
    0. A solve that cannot reach its end, or not in `max_steps` steps, is an error when the work
    runs; with `on_failure="nan"` it gives NaN for each state that it did not reach.

    The solution and the events' times have derivatives in `y0`, the times, and whatever the
    functions use. Those hold the sizes of the steps fixed.
    """
    check_callable("solve_ivp", fun)
    if dense_output:
        raise ValueError("solve_ivp: shapes are static, so there is no dense_output; give t_eval")
    if not isinstance(args, tuple | list | None):
        raise TypeError("solve_ivp: args must be a tuple; for one argument, write args=(x,)")
    ends = list(t_span)
    if len(ends) != 2:
        raise ValueError(f"solve_ivp: t_span must hold a start and an end, not {len(ends)} times")

    def with_args(function: _Function) -> _Function:
        return lambda t, y: _array(function(t, y, *(args or ())))

    def one_column(t: Tensor, y: Tensor) -> Tensor:
        return _core.reshape(with_args(fun)(t, y[..., None]), y.shape)

    listed = [events] if callable(events) else events or []
    fields = _core.solve_ivp(
        one_column if vectorized else with_args(fun),
        ends[0],
        ends[1],
        _array(y0),
        method,
        _array(t_eval),
        [(with_args(_terminal(each)), getattr(each, "direction", 0)) for each in listed],
        _array(rtol),
        _array(atol),
        first_step,
        max_step,
        None if jac is None else with_args(jac if callable(jac) else lambda *_: jac),
        max_steps,
        on_failure,
    )
    result = OdeResult(*fields)
    return result._replace(t_events=None, y_events=None) if events is None else result
