"""Derives the special functions' polynomials. It needs mpmath and clang-format.

Usage: python3 scripts/special_polynomials.py | clang-format-19 > src/special/polynomials.hpp
"""

import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp
from polynomials import odd, shortest_float32

HEADER = """\
#pragma once

// Written by scripts/special_polynomials.py. The highest power comes first.

#include <array>

#include "kernel/polynomials.hpp"

// NOLINTBEGIN(modernize-use-std-numbers): some coefficients lie near those by chance.
namespace jiffy::special {
"""
FOOTER = """\
}  // namespace jiffy::special
// NOLINTEND(modernize-use-std-numbers)"""
UNIFORM_TERMS = 26


class Fit(NamedTuple):
    """A function and its range. An error in it counts `weight` times in the result."""

    name: str
    comment: str
    function: Callable[[Any], Any]
    low: float
    high: float
    weight: float = 1
    in_float32: bool = True


def stirling(z: Any) -> Any:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_tail(z: Any) -> Any:
    x = 1 / mp.sqrt(z)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / z


def cotangent(z: Any) -> Any:
    angle = mp.pi * mp.sqrt(z)
    return angle * mp.cot(angle) * (1 - z) / (1 - 4 * z)


def hazard_gap(t: Any) -> Any:
    x = 8 / (1 - t) - 4
    return (mp.npdf(x) / mp.ncdf(-x) - x) * (x + 4)


def quantile(w: Any) -> Any:
    spread = mp.sqrt(-mp.expm1(-w))
    log_tail = -w - mp.log(2 * (1 + spread))
    x = mp.findroot(lambda x: mp.log(mp.ncdf(-x)) - log_tail, mp.sqrt(2 * w))
    return x / spread


def bessel(order: int) -> Callable[[Any], Any]:
    return lambda u: mp.besseli(order, 16 / u) * mp.exp(-16 / u) * mp.sqrt(16 / u)


FITS = [
    Fit("LogGamma", "gammaln(2 + z) / z, for |z| up to 1 / 2.",
        lambda z: mp.loggamma(2 + z) / z, -0.5, 0.5),
    Fit("Stirling", "x times the error of Stirling's formula for gammaln(x), in 1 / x^2, from 8.",
        stirling, 0, 1 / 64),
    Fit("DigammaTail", "(log(x) - 1 / (2 x) - digamma(x)) x^2 in 1 / x^2, from 6.",
        digamma_tail, 0, 1 / 36, weight=1 / 16),
    Fit("Sinc", "sin(pi r) / (pi r) in r^2, for |r| up to 1 / 2.",
        lambda z: mp.sincpi(mp.sqrt(z)), 0, 0.25),
    Fit("Cotangent", "pi r cot(pi r) (1 - r^2) / (1 - 4 r^2) in r^2, over the same range.",
        cotangent, 0, 0.25),
    Fit("HazardGap", "(x + 4) (pdf(x) / ndtr(-x) - x) in (x - 4) / (x + 4), for x from 0.",
        hazard_gap, -1, 1, weight=1 / 4),
    Fit("QuantileNear", "ndtri(p) / (2 p - 1) in w - 5, where w is -log(4 p (1 - p)), up to 10.",
        lambda u: quantile(u + 5), -5, 5, weight=1 / 4),
    Fit("QuantileFar", "ndtri(p) / (2 p - 1) / sqrt(w) in log(w) - 4.5, beyond that.",
        lambda u: quantile(mp.exp(u + 4.5)) / mp.exp((u + 4.5) / 2), -2.2, 2.12, weight=1 / 4),
    Fit("Atanh", "(atanh(w) - w) / w^3 in w^2, for |w| up to 1 / 2.",
        odd(mp.atanh), 0, 0.25, in_float32=False),
    Fit("Bessel0", "sqrt(x) i0e(x) in 16 / x, from 16.", bessel(0), 0, 1, in_float32=False),
    Fit("Bessel1", "sqrt(x) i1e(x), likewise.", bessel(1), 0, 1, in_float32=False),
]  # fmt: skip


def shortest_fit(fit: Fit, bits: int) -> list[float]:
    """The Chebyshev interpolant with the fewest terms that is right to so many bits."""
    # Several functions are 0 / 0 at an end, or in the middle.
    ends = [mp.mpf(fit.low) + 1e-12, mp.mpf(fit.high) - 3e-12]
    function, points = functools.cache(fit.function), mp.linspace(*ends, 60)
    for terms in itertools.count(2):
        coefficients = mp.chebyfit(function, ends, terms)
        error = max(abs(mp.polyval(coefficients, x) - function(x)) for x in points)
        if error * fit.weight < 2**-bits:
            break
    print(f"{fit.name}: {terms} terms for {bits} bits", file=sys.stderr)
    return [float(c) for c in coefficients]


def uniform_series(s: Any) -> list[Any]:
    """The Taylor series of z / v, where v v' = z (1 + s v - (1 - s^2) v^2 / 4)."""
    v, squared = [0, mp.mpf(1)], [0, 0, mp.mpf(1)]
    for n in range(3, UNIFORM_TERMS + 3):
        squared.append(2 * (s * v[n - 2] - (1 - s * s) / 4 * squared[n - 2]) / n)
        v.append((squared[n] - sum(v[i] * v[n - i] for i in range(2, n - 1))) / 2)
    series = [mp.mpf(1)]
    for n in range(1, UNIFORM_TERMS + 1):
        series.append(-sum(v[i + 1] * series[n - i] for i in range(1, n + 1)))
    return series


def uniform_coefficient(m: int) -> list[Any]:
    """Its term in z^m is a polynomial in s^2, times s if m is odd."""

    def term(square: Any) -> Any:
        return uniform_series(mp.sqrt(square))[m] / mp.sqrt(square) ** (m % 2)

    return list(mp.chebyfit(term, [0, 1], m // 2 + 1))


def main() -> None:
    print(HEADER)
    for fit in FITS:
        name, wide = f"k{fit.name}", ", ".join(map(repr, shortest_fit(fit, 54)))
        print(f"/// {fit.comment}")
        if not fit.in_float32:
            print(f"inline constexpr std::array {name} = {{{wide}}};\n")
            continue
        narrow = ", ".join(map(shortest_float32, shortest_fit(fit, 25)))
        print(f"inline constexpr std::array {name}32 = {{{narrow}}};")
        print(f"inline constexpr std::array {name}64 = {{{wide}}};")
        print(f"inline constexpr kernel::Polynomial {name}{{{name}32, {name}64}};\n")
    rows = (uniform_coefficient(m) for m in range(UNIFORM_TERMS, 0, -1))
    values = ", ".join(repr(float(c)) for row in rows for c in row)
    print("/// The Taylor series of z / v, where v v' = z (1 + s v - (1 - s^2) v^2 / 4), less 1.")
    print("/// The term in z^m has m / 2 + 1 coefficients in s^2, and a factor s if m is odd.")
    print(f"inline constexpr int kUniformTerms = {UNIFORM_TERMS};")
    print(f"inline constexpr std::array kUniform = {{{values}}};\n")
    print(FOOTER)


if __name__ == "__main__":
    main()
