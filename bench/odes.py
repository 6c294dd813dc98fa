"""Times the ODE solvers in float64, and gives each result's error, relative to its largest element.

Usage: taskset -c 0 python3 bench/odes.py jiffy|scipy|diffrax
"""

import functools
import importlib
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

TOLERANCE = 1e-8


def predation(u: Any, p: Any) -> list[Any]:
    return [p[0] * u[0] - p[1] * u[0] * u[1], p[3] * u[0] * u[1] - p[2] * u[1]]


def robertson(u: Any, k: Any) -> list[Any]:
    first, second, third = k[0] * u[0], k[1] * u[1] ** 2, k[2] * u[1] * u[2]
    return [third - first, first - second - third, second]


class Problem(NamedTuple):
    """`exact` has the sum of the squares of the states at `times`, and then its gradient."""

    slope: Callable[[Any, Any], list[Any]]
    start: list[float]
    parameters: list[float]
    times: Any
    first_step: float
    exact: list[Any]


# The exact values are SciPy's at a tolerance of 1e-13, with the equations of the sensitivities.
PREDATION = Problem(
    predation,
    [1, 1],
    [1.5, 1, 3, 1],
    np.linspace(0, 10, 50),
    0.01,
    [842.503898308, [32.879851023, -541.667451814, 504.661003809, -1777.73152266]],
)
ROBERTSON = Problem(robertson, [1, 0, 0], [0.04, 3e7, 1e4], np.array([1e5]), 1e-4, [0.964906397094])


def like_scipy(solve_ivp: Callable[..., Any], method: str, problem: Problem, p: Any) -> Any:
    return solve_ivp(
        *(lambda t, u: problem.slope(u, p), (0, problem.times[-1]), problem.start, method),
        t_eval=problem.times,
        rtol=TOLERANCE,
        atol=TOLERANCE,
        first_step=problem.first_step,
    ).y


def with_diffrax(method: str, problem: Problem, p: Any) -> Any:
    diffrax, jnp = map(importlib.import_module, ("diffrax", "jax.numpy"))
    term = diffrax.ODETerm(lambda t, u, p: jnp.stack(problem.slope(u, p)))
    return diffrax.diffeqsolve(
        *(term, getattr(diffrax, method)(), 0, problem.times[-1], problem.first_step),
        *(jnp.asarray(problem.start, float), p),
        stepsize_controller=diffrax.PIDController(TOLERANCE, TOLERANCE),
        saveat=diffrax.SaveAt(ts=problem.times),
    ).ys


def report(name: str, function: Callable[[Any], Any], p: Any, exact: Any) -> None:
    seconds = timeit.repeat(
        lambda: np.asarray(function(p)), number=1, timer=time.process_time, repeat=20
    )
    error = np.max(np.abs(np.asarray(function(p)) - exact)) / np.max(np.abs(exact))
    print(f"{name:28}{min(seconds) * 1e6:9.1f} us{seconds[0] * 1e3:9.1f} ms the first time", end="")
    print(f", error {error:.1e}")


def main(contender: str) -> None:
    library = importlib.import_module(contender.replace("diffrax", "jax"))
    if contender == "diffrax":
        importlib.import_module(contender)
        library.config.update("jax_enable_x64", True)
        solve, xp, methods = with_diffrax, library.numpy, ["Tsit5", "Dopri8", "Kvaerno5"]
    else:
        integrate = importlib.import_module(f"{contender}.integrate")
        solve = functools.partial(like_scipy, integrate.solve_ivp)
        xp, methods = library if contender == "jiffy" else np, ["RK45", "DOP853", "Radau"]
    jit = getattr(library, "jit", lambda function: function)
    for problem, method in [*((PREDATION, each) for each in methods), (ROBERTSON, methods[-1])]:

        def squares(p: Any, problem: Problem = problem, method: str = method) -> Any:
            return (solve(method, problem, p) ** 2).sum()

        name, p = f"{problem.slope.__name__} {method}", xp.asarray(np.array(problem.parameters))
        report(name, jit(squares), p, problem.exact[0])
        if contender != "scipy" and method != methods[-1]:
            report(f"{name} gradient", jit(library.grad(squares)), p, problem.exact[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
