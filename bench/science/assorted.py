"""Loops from many fields, which show how Jiffy does on programs that it has no target for."""

import numpy as np
from program import Array, Library, Program, integers, normal, uniform


def heston(lib: Library) -> Program:
    """A call option's sensitivity to three parameters, over 64 paths."""
    xp = lib.xp

    def price(p: Array, noise: Array) -> Array:
        def step(state: Array, z: Array) -> Array:
            level, variance = state
            root = xp.sqrt(xp.maximum(variance, 1e-8) / 250)
            variance = variance + p[0] * (p[1] - variance) / 250 + p[2] * root * z[1]
            return (level * xp.exp(root * z[0] - root * root / 2), variance), None

        one = xp.ones(64, dtype=xp.float64)
        return xp.mean(xp.maximum(lib.scan(step, (one, 0.04 * one), noise)[0][0] - 1, 0))

    return Program(lib.grad(price), [np.array([2, 0.04, 0.1]), normal(250, 2, 64)], 250)


def checksum(lib: Library) -> Program:
    """A table-driven checksum of bytes."""

    def run(table: Array, data: Array) -> Array:
        def step(total: Array, byte: Array) -> Array:
            return table[(total ^ byte) & 255] ^ (total >> 8), None

        return lib.scan(step, data[0], data)[0]

    return Program(run, [integers(2**32, 256), integers(256, 50_000, 1)], 50_000)


def thermostat(lib: Library) -> Program:
    """A controller with hysteresis and a clamped integral, in five rooms."""
    xp = lib.xp

    def run(outside: Array) -> Array:
        def step(state: Array, weather: Array) -> Array:
            rooms, total, is_on = state
            error = 20 - xp.mean(rooms)
            is_on = xp.where(xp.abs(error) > 0.5, error > 0, is_on)
            total = xp.clip(total + 0.01 * error, -1, 1)
            power = lib.cond(is_on, lambda: xp.tanh(error + total) + 1, lambda: error * 0)
            flow = xp.roll(rooms, 1) - rooms + 0.1 * (weather - rooms)
            return (rooms + 0.05 * (flow + 2 * power), total, is_on), power

        start = (xp.arange(5, dtype=xp.float64) + 15, outside[0] * 0, outside[0] > 0)
        return lib.scan(step, start, outside)[1]

    return Program(run, [normal(20_000, scale=5)], 20_000)


def adaptive_filter(lib: Library) -> Program:
    """Normalised least mean squares, with 32 taps."""
    xp = lib.xp

    def run(x: Array, wanted: Array) -> Array:
        def step(state: Array, sample: Array) -> Array:
            taps = xp.concat([sample[0][None], state[1][:-1]])
            error = sample[1] - state[0] @ taps
            return (state[0] + 0.1 * error * taps / (1 + taps @ taps), taps), error

        zero = xp.zeros(32, dtype=xp.float32)
        return lib.scan(step, (zero, zero), (x, wanted))[1]

    return Program(run, [normal(20_000, dtype="f4"), normal(20_000, dtype="f4", seed=1)], 20_000)


def factorisation(lib: Library) -> Program:
    """Stochastic gradient descent on ratings, one at a time."""

    def run(users: Array, items: Array, who: Array, what: Array, ratings: Array) -> Array:
        def step(state: Array, x: Array) -> Array:
            u, v = state[0][x[0]], state[1][x[1]]
            error = 0.01 * (x[2] - u @ v)
            return (state[0].at[x[0]].add(error * v), state[1].at[x[1]].add(error * u)), None

        return lib.scan(step, (users, items), (who, what, ratings))[0][0]

    factors = [normal(900, 12, scale=0.1), normal(1600, 12, scale=0.1)]
    data = [integers(900, 20_000), integers(1600, 20_000, 1), normal(20_000)]
    return Program(run, [*factors, *data], 20_000)


def lasso(lib: Library) -> Program:
    """Coordinate descent."""
    xp = lib.xp

    def run(x: Array, y: Array) -> Array:
        def step(state: Array, turn: Array) -> Array:
            weights, residual = state
            j = turn % 40
            pull = weights[j] + x[j] @ residual / 200
            new = xp.sign(pull) * xp.maximum(xp.abs(pull) - 0.02, 0)
            return (weights.at[j].set(new), residual - (new - weights[j]) * x[j]), None

        return lib.scan(step, (xp.zeros(40, dtype=xp.float64), y), xp.arange(4000))[0][0]

    return Program(run, [normal(40, 200), normal(200)], 4000)


def traffic(lib: Library) -> Program:
    """The Nagel-Schreckenberg model, with 150 cars on a ring."""
    xp = lib.xp

    def run(chances: Array) -> Array:
        def step(state: Array, chance: Array) -> Array:
            place, speed = state
            speed = xp.minimum(xp.minimum(speed + 1, 5), (xp.roll(place, -1) - place - 1) % 900)
            speed = xp.where(chance < 0.3, xp.maximum(speed - 1, 0), speed)
            return ((place + speed) % 900, speed), xp.sum(speed)

        cars = xp.arange(150, dtype=xp.int64)
        return lib.scan(step, (6 * cars, 0 * cars), chances)[1]

    return Program(run, [uniform(1000, 150)], 1000)


def sinkhorn(lib: Library) -> Program:
    """The gradient of an entropic transport cost."""
    xp = lib.xp

    def distance(x: Array, y: Array) -> Array:
        cost = (x[:, None] - y) ** 2
        kernel = xp.exp(-cost)

        def step(scales: Array, _: Array) -> Array:
            u = 1 / (kernel @ scales[1])
            return (u, 1 / (u @ kernel)), None

        u, v = lib.scan(step, (x * 0 + 1, y * 0 + 1), None, length=100)[0]
        return u @ (kernel * cost) @ v

    return Program(lib.grad(distance), [normal(30), normal(30, seed=1)], 100)


def kepler(lib: Library) -> Program:
    """Newton's method to a tolerance, for each of many orbits."""
    xp = lib.xp

    def solve(mean: Array, eccentricity: Array) -> Array:
        def miss(angle: Array) -> Array:
            return angle - eccentricity * xp.sin(angle) - mean

        def step(angle: Array) -> Array:
            return angle - miss(angle) / (1 - eccentricity * xp.cos(angle))

        return lib.while_loop(lambda angle: xp.abs(miss(angle)) > 1e-12, step, mean)

    return Program(lib.vmap(solve), [6 * uniform(2000), 0.8 * uniform(2000, seed=1)], 2000)


def sandpile(lib: Library) -> Program:
    """Grains dropped on a ring, each followed by its avalanche."""
    xp = lib.xp

    def run(sites: Array) -> Array:
        def topple(pile: Array) -> Array:
            falling = xp.where(pile > 3, 1, 0)
            return pile - 3 * falling + xp.roll(falling, 1) + xp.roll(falling, -1)

        def drop(pile: Array, site: Array) -> Array:
            pile = lib.while_loop(lambda p: xp.any(p > 3), topple, pile.at[site].add(1))
            return pile, xp.sum(pile)

        return lib.scan(drop, xp.zeros(128, dtype=xp.int64), sites)[1]

    return Program(run, [integers(128, 5000)], 5000)


def seasons(lib: Library) -> Program:
    """The gradient of the Holt-Winters smoother's error."""
    xp = lib.xp

    def loss(p: Array, series: Array) -> Array:
        def step(state: Array, x: Array) -> Array:
            level, trend, season = state
            month = x[0] % 12
            error = x[1] - level - trend - season[month]
            level = level + trend + p[0] * error
            return (level, trend + p[1] * error, season.at[month].add(p[2] * error)), error**2

        start = (series[0], series[0] * 0, xp.zeros(12, dtype=xp.float64))
        return xp.mean(lib.scan(step, start, (xp.arange(5000), series))[1])

    return Program(lib.grad(loss), [np.array([0.3, 0.01, 0.1]), normal(5000)], 5000)


def oscillators(lib: Library) -> Program:
    """The Kuramoto model on a sparse graph."""
    xp = lib.xp

    def run(phases: Array, rates: Array, a: Array, b: Array) -> Array:
        def step(phases: Array, _: Array) -> Array:
            pull = xp.sin(phases[b] - phases[a])
            return phases + 0.01 * rates.at[a].add(pull).at[b].add(-pull), None

        return lib.scan(step, phases, None, length=500)[0]

    edges = [integers(100, 400), integers(100, 400, 1)]
    return Program(run, [normal(100), normal(100, seed=1), *edges], 500)
