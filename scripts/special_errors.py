"""Measures the special functions' worst errors against mpmath, and prints a Markdown table.

It fails if one is over 1e-12 in float64, or 1e-5 in float32.

Usage: PYTHONPATH=build/release/python python3 scripts/special_errors.py [--points N] [NAME ...]
"""

import argparse
import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np

import jiffy as jf

LIMITS = {"float64": 1e-12, "float32": 1e-5}
Array = np.ndarray[Any, Any]


class Sampler:
    """Draws arguments. `decades` is how far the dtype's range goes on either side of 1."""

    def __init__(self, count: int, dtype: str) -> None:
        self.rng, self.count = np.random.default_rng(0), count
        self.decades = 300 if dtype == "float64" else 36

    def even(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, self.count)

    def powers(self, low: float, high: float) -> Array:
        return np.power(10, self.even(max(low, -self.decades), min(high, self.decades)))

    def one_of(self, *choices: Array) -> Array:
        return np.asarray(np.choose(self.rng.integers(len(choices), size=self.count), choices))

    def positive(self) -> Array:
        return self.one_of(self.even(0, 4), self.even(0, 40), self.powers(-9, 9), self.any_size())

    def any_size(self) -> Array:
        return self.powers(-300, 300)

    def real(self) -> Array:
        return np.asarray(self.positive() * np.sign(self.even(-1, 1)))

    def off_poles(self) -> Array:
        return self.one_of(self.positive(), self.positive(), -self.even(0, 12), -self.powers(-9, 4))

    def probability(self) -> Array:
        return self.one_of(self.even(0, 1), self.powers(-300, 0), 1 - self.powers(-16, 0))

    def exponent(self) -> Array:
        return self.one_of(
            self.even(0, 5), self.even(0, 40), self.powers(-20, 0), self.powers(0, 12)
        )

    def scores(self) -> Array:
        return self.one_of(self.even(-3, 3), self.even(-38, 38))

    def gamma_points(self) -> list[Array]:
        a = self.exponent()
        return [a, self.one_of(abs(a + self.scores() * np.sqrt(a + 1)), self.positive())]

    def beta_points(self) -> list[Array]:
        a, b = self.exponent(), self.exponent()
        near_mean = (a + self.scores() * np.sqrt(1 + a * b / (a + b))) / (a + b)
        is_used = (near_mean > 0) & (near_mean < 1) & (self.even(0, 1) < 0.8)
        return [a, b, np.where(is_used, near_mean, self.probability())]


def tail_integral(log_density: Callable[[Any], Any], start: Any, step: Any) -> Any:
    """From `start` outwards, where `step` is the length in which the density falls by about e."""
    peak = log_density(start)
    cuts = [0, 4, 16, 80]
    area = mp.quad(
        lambda u: mp.exp(log_density(start + u * step) - peak), cuts, method="gauss-legendre"
    )
    return mp.exp(peak) * abs(step) * area


def gamma_tail(upper: bool, a: Any, x: Any) -> Any:
    """mpmath's series take too long for a large `a`, so there it integrates the density."""
    if a < 100:
        return mp.gammainc(a, *((x, mp.inf) if upper else (0, x)), regularized=True)
    step = (1 if x > a else -1) / (abs(x - a) + mp.sqrt(a))
    scale = mp.loggamma(a)
    tail = tail_integral(lambda s: a * s - mp.exp(s) - scale, mp.log(x), step) if x < 1e20 else 0
    return tail if (x > a) == upper else 1 - tail


def betainc(a: Any, b: Any, x: Any) -> Any:
    """Likewise. For small parameters it sums a continued fraction, with many more digits."""
    distance = (a + b) * x - a
    if x in (0, 1):
        return x
    if min(a, b) < 100:
        with mp.workprec(400):
            return small_betainc(a, b, x)
    step = mp.sign(distance + 1e-99) / (abs(distance) + mp.sqrt(a * b / (a + b)))
    scale = betaln(a, b)
    tail = tail_integral(
        lambda s: a * s - (a + b) * mp.log1p(mp.exp(s)) - scale, mp.log(x / (1 - x)), step
    )
    return tail if step < 0 else 1 - tail


def small_betainc(a: Any, b: Any, x: Any) -> Any:
    """The classical fraction, summed until it has converged, on whichever side it is quick."""
    if x > (a + 1) / (a + b + 2):
        return 1 - small_betainc(b, a, 1 - x)
    fraction, upper, lower, n = mp.mpf(1), mp.mpf(1), mp.mpf(0), 0
    while n < 2 or abs(upper * lower - 1) > 1e-45 or n % 2:
        n += 1
        m = n // 2
        term = x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))
        upper, lower = 1 + term / upper, 1 / (1 + term * lower)
        fraction *= upper * lower
    return mp.exp(a * mp.log(x) + b * mp.log1p(-x) - betaln(a, b)) / (a * fraction)


def gammaln(x: Any) -> Any:
    return mp.re(mp.loggamma(x))


def betaln(a: Any, b: Any) -> Any:
    with mp.workprec(mp.mp.prec + max(0, mp.mag(a), mp.mag(b))):
        return gammaln(a) + gammaln(b) - gammaln(a + b)


def polygamma(n: int, x: Any) -> Any:
    if x > 0:
        return mp.psi(n, x)
    # mpmath steps a negative argument up one at a time.
    whole = mp.floor(x)
    return mp.psi(n, x - whole) + (-1) ** n * (mp.psi(n, 1 - x) - mp.psi(n, 1 - x + whole))


def log_ndtr(x: Any) -> Any:
    if abs(x) > 1e10:
        return -x * x / 2 - mp.log(-x * mp.sqrt(2 * mp.pi)) if x < 0 else mp.mpf(0)
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def ndtri(p: Any) -> Any:
    if p > 0.5:
        return -ndtri(1 - p)
    if p == 0:
        return -mp.inf
    return mp.findroot(lambda x: log_ndtr(x) - mp.log(p), -mp.sqrt(-2 * mp.log(2 * p)))


def bessel(order: int, x: Any) -> Any:
    return mp.besseli(order, abs(x)) * mp.exp(-abs(x)) * mp.sign(x) ** order


class Case(NamedTuple):
    """With `has_zeros`, an error is absolute where the result is smaller than 1."""

    exact: Callable[..., Any]
    draw: Callable[[Sampler], list[Array]]
    has_zeros: bool = False


CASES = {
    "gammaln": Case(gammaln, lambda s: [s.off_poles()], True),
    "digamma": Case(mp.digamma, lambda s: [s.off_poles()], True),
    **{
        f"polygamma {n}": Case(functools.partial(polygamma, n), lambda s: [s.off_poles()])
        for n in (1, 2, 7, 100)
    },
    "betaln": Case(betaln, lambda s: [s.off_poles(), s.off_poles()], True),
    "gammainc": Case(functools.partial(gamma_tail, False), Sampler.gamma_points),
    "gammaincc": Case(functools.partial(gamma_tail, True), Sampler.gamma_points),
    "betainc": Case(betainc, Sampler.beta_points),
    "xlogy": Case(lambda x, y: x * mp.log(y), lambda s: [s.real(), s.positive()]),
    "xlog1py": Case(lambda x, y: x * mp.log1p(y), lambda s: [s.real(), s.positive()]),
    "expit": Case(mp.sigmoid, lambda s: [s.one_of(s.real(), s.even(-750, 40))]),
    "logit": Case(lambda p: mp.log(p / (1 - p)) if p < 1 else mp.inf, lambda s: [s.probability()]),
    "ndtr": Case(lambda x: mp.exp(log_ndtr(x)), lambda s: [s.one_of(s.real(), s.scores())]),
    "log_ndtr": Case(log_ndtr, lambda s: [s.one_of(s.real(), s.scores())]),
    "ndtri": Case(ndtri, lambda s: [s.probability()]),
    "i0e": Case(functools.partial(bessel, 0), lambda s: [s.real()]),
    "i1e": Case(functools.partial(bessel, 1), lambda s: [s.real()]),
}


def worst_error(name: str, dtype: str, count: int) -> tuple[float, list[float]]:
    """The error, and where it is. A result that should overflow or underflow need only do so."""
    case, (function, *order), limits = CASES[name], name.split(), np.finfo(dtype)
    arguments = [x.astype(dtype) for x in case.draw(Sampler(count, dtype))]
    results = getattr(jf.special, function)(*map(int, order), *map(jf.asarray, arguments))
    least = float(limits.smallest_normal)
    errors = []
    for result, *point in zip(results.tolist(), *(x.tolist() for x in arguments), strict=True):
        has_poles = function in ("gammaln", "digamma", "polygamma", "betaln")
        if has_poles and any(x <= 0 and x == round(x) for x in (*point, sum(point))):
            continue
        exact = case.exact(*map(mp.mpf, point))
        if abs(exact) > float(limits.max):
            error = 0 if result == exact * mp.inf else np.inf
        elif abs(exact) < least and abs(result) <= least:
            error = 0
        else:
            error = float(abs(result - exact) / max(abs(exact), 1 if case.has_zeros else least))
        errors.append((np.inf if np.isnan(error) else error, point))
    return max(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--points", type=int, default=2000)
    arguments = parser.parse_args()
    mp.mp.dps = 40
    print("| Function | float64 | float32 |\n|---|---|---|")
    failures = []
    for name in arguments.names:
        worst = {dtype: worst_error(name, dtype, arguments.points) for dtype in LIMITS}
        print(f"| `{name}` | {worst['float64'][0]:.1e} | {worst['float32'][0]:.1e} |", flush=True)
        failures += [f"{name} {t} at {at}" for t, (e, at) in worst.items() if e > LIMITS[t]]
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
