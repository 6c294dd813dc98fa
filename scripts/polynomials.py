"""Derives the math functions' polynomials. It needs mpmath and clang-format.

Usage: python3 scripts/polynomials.py | clang-format-19 > src/kernel/polynomials.hpp
"""

import struct
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp

mp.mp.dps = 60

HEADER = """\
#pragma once

// Written by scripts/polynomials.py. Each is a Chebyshev interpolant, highest power first.

#include <array>
#include <span>

// NOLINTBEGIN(modernize-use-std-numbers): some coefficients lie near those by chance.
namespace jiffy::kernel {

struct Polynomial {
  std::span<const double> float32;
  std::span<const double> float64;
};
"""
FOOTER = """\
}  // namespace jiffy::kernel
// NOLINTEND(modernize-use-std-numbers)"""


class Fit(NamedTuple):
    """A function, and for float32 and float64 the ends of its range and a number of terms."""

    name: str
    comment: str
    function: Callable[[Any], Any]
    float32: tuple[float, float, int]
    float64: tuple[float, float, int]


def odd(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The P in function(x) = x + x^3 P(x^2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def exp_tail(r: Any) -> Any:
    return mp.hyp1f1(1, 3, r) / 2


def log_tail(z: Any) -> Any:
    return 2 * odd(mp.atanh)(z)


def erfc_factor(q: Any) -> Any:
    t = (q + 1) / 2
    x = 2 * t / (1 - t)
    return ((1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1) / t


def erfinv_ratio(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


R = 0.3467  # ln(2) / 2
S = 0.02944  # (3 - 2 sqrt(2))^2
FITS = [
    Fit("Exp", "(exp(r) - 1 - r) / r^2, for |r| up to ln(2) / 2.",
        exp_tail, (-R, R, 5), (-R, R, 10)),
    Fit("ExpFine", "The same, with a term more.", exp_tail, (-R, R, 6), (-R, R, 11)),
    Fit("Sinh", "(sinh(x) - x) / x^3 in x^2, for |x| up to 1.",
        odd(mp.sinh), (0, 1, 4), (0, 1, 7)),
    Fit("Log", "(2 atanh(s) - 2 s) / s^3 in s^2, for |s| up to 3 - 2 sqrt(2).",
        log_tail, (0, S, 3), (0, S, 7)),
    Fit("LogFine", "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 in s^2, over the same range.",
        lambda z: (log_tail(z) - mp.mpf(2) / 3) / z, (0, S, 3), (0, S, 8)),
    Fit("Sin", "(sin(r) - r) / r^3 in r^2, for |r| up to a little over pi / 4.",
        odd(mp.sin), (0, 0.64, 3), (0, 0.62, 6)),
    Fit("Cos", "(cos(r) - 1) / r^2 in r^2, over the same range.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, (0, 0.64, 4), (0, 0.62, 7)),
    Fit("Tan", "(tan(r) - r) / r^3 in r^2, over the same range.",
        odd(mp.tan), (0, 0.64, 7), (0, 0.62, 15)),
    Fit("Asin", "(asin(x) - x) / x^3 in x^2, for |x| up to 1 / 2.",
        odd(mp.asin), (0, 0.25, 6), (0, 0.25, 13)),
    Fit("Atan", "(atan(x) - x) / x^3 in x^2, for |x| up to 1.",
        odd(mp.atan), (0, 1, 9), (0, 1, 21)),
    Fit("Erf", "erf(x) / x - 1 in x^2, for |x| up to 1.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, (0, 1, 7), (0, 1, 13)),
    Fit("LogErfc", "log(erfc(x)) in x - 1, from 1 to where erf(x) rounds to 1.",
        lambda u: mp.log(mp.erfc(u + 1)), (0, 3, 9), (0, 5, 25)),
    Fit("Erfc", "((1 + 2 x) exp(x^2) erfc(x) - 1) / t in 2 t - 1, where t is x / (x + 2).",
        erfc_factor, (-1, 0.67, 11), (-1, 0.87, 26)),
    Fit("ErfinvNear",
        "(erfinv(x) / x - sqrt(pi) / 2) / w in w - 3, where w is -log(1 - x^2), up to 6.25.",
        lambda u: (erfinv_ratio(u + 3) - mp.sqrt(mp.pi) / 2) / (u + 3),
        (-3, 3.25, 10), (-3, 3.25, 24)),
    Fit("ErfinvFar", "erfinv(x) / x - sqrt(w) in sqrt(w) - 4, beyond that.",
        lambda u: erfinv_ratio((u + 4) ** 2) - (u + 4), (-1.5, 0, 8), (-1.5, 2.01, 28)),
]  # fmt: skip


def shortest_float32(value: float) -> str:
    (rounded,) = struct.unpack("f", struct.pack("f", value))
    spellings = (repr(float(f"{rounded:.{digits}g}")) for digits in range(1, 10))
    return next(s for s in spellings if struct.pack("f", float(s)) == struct.pack("f", value))


def main() -> None:
    print(HEADER)
    for fit in FITS:
        print(f"/// {fit.comment}")
        for width, (low, high, terms) in ((32, fit.float32), (64, fit.float64)):
            # Several functions are 0 / 0 at 0.
            ends = [mp.mpf(low) + 1e-20, high]
            coefficients, error = mp.chebyfit(fit.function, ends, terms, error=True)
            print(f"{fit.name}{width}: error 2^{float(mp.log(error, 2)):.1f}", file=sys.stderr)
            spell = shortest_float32 if width == 32 else repr
            values = ", ".join(spell(float(c)) for c in coefficients)
            print(f"inline constexpr std::array k{fit.name}{width} = {{{values}}};")
        print(f"inline constexpr Polynomial k{fit.name}{{k{fit.name}32, k{fit.name}64}};\n")
    print(FOOTER)


if __name__ == "__main__":
    main()
