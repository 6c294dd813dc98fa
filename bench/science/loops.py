"""Loops over tiny arrays; and indexing, stencils, scans and sorting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from program import Array, Library, Program, integers, normal


def lorenz(lib: Library) -> Program:
    xp, h = lib.xp, 1e-4

    def slope(u: Array) -> Array:
        return xp.stack([10 * (u[1] - u[0]), u[0] * (28 - u[2]) - u[1], u[0] * u[1] - 8 / 3 * u[2]])

    def step(u: Array, _: Array) -> Array:
        k1 = slope(u)
        k2 = slope(u + h / 2 * k1)
        k3 = slope(u + h / 2 * k2)
        k4 = slope(u + h * k3)
        return u + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4), None

    return Program(lambda u: lib.scan(step, u, None, length=100_000)[0], [np.eye(3)[0]], 100_000)


def garch(lib: Library) -> Program:
    xp = lib.xp

    def log_likelihood(p: Array, returns: Array) -> Array:
        def step(variance: Array, y: Array) -> Array:
            return p[0] + p[1] * y * y + p[2] * variance, xp.log(variance) + y * y / variance

        return -0.5 * xp.sum(lib.scan(step, p[0] / (1 - p[1] - p[2]), returns)[1])

    return Program(lib.grad(log_likelihood), [np.array([0.1, 0.1, 0.8]), normal(10_000)], 10_000)


def leapfrog(lib: Library, log_density: Any, steps: int) -> Callable[..., Any]:
    def run(start: Array, *data: Array) -> Array:
        def step(state: Array, _: Array) -> Array:
            q, p = state
            p = p + 1e-3 * lib.grad(log_density)(q, *data)
            return (q + 1e-3 * p, p), None

        return lib.scan(step, (start, start * 0), None, length=steps)[0][0]

    return run


def schools(lib: Library) -> Program:
    xp = lib.xp

    def log_density(q: Array, effects: Array, errors: Array) -> Array:
        mean, spread, offsets = q[0], xp.exp(q[1]), q[2:]
        misfit = (effects - mean - spread * offsets) / errors
        prior = q[1] - 0.02 * mean * mean - xp.log1p(spread * spread / 25)
        return prior - 0.5 * xp.sum(offsets**2) - 0.5 * xp.sum(misfit**2)

    data = [np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])]
    return Program(leapfrog(lib, log_density, 10_000), [normal(10, scale=0.1), *data], 10_000)


def solve_adaptively(lib: Library, growth: Any) -> Any:
    """Lotka-Volterra to t = 10, by Bogacki-Shampine with error control."""
    xp = lib.xp

    def slope(u: Array) -> Array:
        return xp.stack([growth * u[0] - u[0] * u[1], u[0] * u[1] - 3 * u[1]])

    def attempt(state: Array) -> Array:
        t, h, u = state
        h = xp.minimum(h, 10 - t)
        k1 = slope(u)
        k2 = slope(u + 0.5 * h * k1)
        k3 = slope(u + 0.75 * h * k2)
        v = u + h * (2 * k1 + 3 * k2 + 4 * k3) / 9
        gap = h * (k2 / 12 + k3 / 9 - 5 * k1 / 72 - slope(v) / 8)
        error = xp.sqrt(xp.mean((gap / (1e-8 + 1e-8 * xp.abs(u))) ** 2))
        factor = xp.clip(0.9 * error ** (-1 / 3), 0.2, 5.0)
        return xp.where(error <= 1, t + h, t), h * factor, xp.where(error <= 1, v, u)

    start = (growth * 0, growth * 0 + 0.01, xp.ones(2, dtype=xp.float64))
    return lib.while_loop(lambda state: state[0] < 10, attempt, start)[2]


def adaptive(lib: Library) -> Program:
    return Program(lambda growth: solve_adaptively(lib, growth), [np.array(1.5)])


def ensemble(lib: Library) -> Program:
    return Program(lib.vmap(lambda growth: solve_adaptively(lib, growth)), [np.linspace(1, 2, 256)])


def recurrence(lib: Library) -> Program:
    def step(state: Array) -> Array:
        i, x = state
        return i + 1, x.at[i].set(0.5 * x[i] + 0.25 * x[i - 1])

    def run(x: Array) -> Array:
        start = (lib.xp.asarray(1, dtype=lib.xp.int64), x)
        return lib.while_loop(lambda state: state[0] < 10_000, step, start)[1]

    return Program(run, [normal(10_000)], 10_000)


def bounce(lib: Library) -> Program:
    def step(state: Array, _: Array) -> Array:
        height, speed = state
        return lib.cond(
            height < 0,
            lambda: (-height, -0.99 * speed),
            lambda: (height + 1e-3 * speed, speed - 9.8e-3),
        ), None

    def run(x: Array) -> Array:
        return lib.xp.stack(lib.scan(step, (x[0], x[1]), None, length=50_000)[0])

    return Program(run, [np.array([1.0, 0.0])], 50_000)


def cartpole(lib: Library) -> Program:
    xp = lib.xp

    def cost(hidden: Array, out: Array, start: Array) -> Array:
        def step(s: Array, _: Array) -> Array:
            force = 10 * xp.tanh(xp.tanh(s @ hidden) @ out)
            cos, sin = xp.cos(s[2]), xp.sin(s[2])
            push = (force + 0.05 * s[3] * s[3] * sin) / 1.1
            turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos * cos / 1.1))
            s = s + 0.005 * xp.stack([s[1], push - 0.05 * turn * cos / 1.1, s[3], turn])
            return s, xp.sum(s * s)

        return xp.mean(lib.scan(step, start, None, length=200)[1])

    arguments = [normal(4, 16, scale=0.1), normal(16, scale=0.1), np.array([0, 0, 0.1, 0])]
    return Program(lib.grad(cost), arguments, 200)


def radon(lib: Library) -> Program:
    xp = lib.xp

    def log_density(q: Array, county: Array, x: Array, y: Array) -> Array:
        level = (q[85] + xp.exp(q[86]) * q[:85])[county]
        misfit = (y - level - q[87] * x) * xp.exp(-q[88])
        return -0.5 * xp.sum(q * q) - 0.5 * xp.sum(misfit**2) - 919 * q[88]

    data = [integers(85, 919), normal(919), normal(919, seed=1)]
    return Program(leapfrog(lib, log_density, 1000), [normal(89, scale=0.1), *data], 1000)


def graph_network(lib: Library) -> Program:
    xp = lib.xp

    def loss(weights: Array, h: Array, sources: Array, targets: Array) -> Array:
        for layer in range(2):
            messages = (h @ weights[layer])[sources]
            h = xp.tanh(0.2 * xp.zeros_like(h).at[targets].add(messages))
        return xp.mean(h * h)

    arrays = [normal(2, 16, 16, scale=0.3, dtype="f4"), normal(2708, 16, dtype="f4")]
    return Program(lib.grad(loss), [*arrays, integers(2708, 10_556), integers(2708, 10_556, 1)])


def heat(lib: Library) -> Program:
    def step(u: Array, _: Array) -> Array:
        around = sum(lib.xp.roll(u, shift, axis=axis) for axis in (0, 1) for shift in (1, -1))
        return u + 0.2 * (around - 4 * u), None

    def run(u: Array) -> Array:
        return lib.scan(step, u, None, length=200)[0]

    return Program(run, [normal(128, 128, dtype="f4")], 200)


def interpolate(lib: Library) -> Program:
    def run(knots: Array, values: Array, x: Array) -> Array:
        i = lib.xp.clip(lib.xp.searchsorted(knots, x), 1, 999)
        t = (x - knots[i - 1]) / (knots[i] - knots[i - 1])
        return values[i - 1] * (1 - t) + values[i] * t

    return Program(run, [np.sort(normal(1000)), normal(1000, seed=1), normal(100_000, scale=0.5)])


def running_sum(lib: Library) -> Program:
    return Program(lib.xp.cumulative_sum, [normal(1_000_000)])


def sort(lib: Library) -> Program:
    return Program(lib.xp.sort, [normal(100_000, dtype="f4")])


def top_k(lib: Library) -> Program:
    return Program(lambda x: lib.top_k(x, 10)[0], [normal(8, 50_000, dtype="f4")])
