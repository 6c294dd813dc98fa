"""Functions of complex numbers, against NumPy's, whose special values are those of C."""

import itertools
from typing import Any

import numpy as np
import pytest

import jiffy as jf

DTYPES = [np.complex64, np.complex128]
ANALYTIC = {
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log2": lambda z: np.log(z).real / np.log(2) + 1j * (np.log(z).imag / np.log(2)),
    "log10": lambda z: np.log(z).real / np.log(10) + 1j * (np.log(z).imag / np.log(10)),
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
}


def grid(values: list[float], dtype: Any) -> Any:
    signed = [*values, *(-value for value in values)]
    return np.array([complex(x, y) for x, y in itertools.product(signed, signed)], dtype)


def scattered(dtype: Any, decades: float, seed: int = 0) -> Any:
    rng = np.random.default_rng(seed)
    parts = rng.choice([-1, 1], (2, 4000)) * 10 ** rng.uniform(-decades, decades, (2, 4000))
    return (parts[0] + 1j * parts[1]).astype(dtype)


def assert_within_ulps(got: Any, expected: Any, ulps: float) -> None:
    """By the size of the whole number, wherever the dtype holds that."""
    got, info = np.asarray(got), np.finfo(np.asarray(got).dtype)
    size = np.maximum(abs(expected.real), abs(expected.imag))
    held = (size < info.max) & (size > info.tiny / info.eps)
    assert held.sum() > held.size / 10
    assert np.max(abs(got[held] - expected[held]) / size[held]) < ulps * info.eps


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ANALYTIC)
def test_functions_are_accurate_over_the_whole_range(name: str, dtype: Any) -> None:
    info = np.finfo(dtype)
    edge = float(np.log(info.max))
    edges = [1, 1 + float(info.eps), 1 - float(info.eps), 1e-20, edge + 0.3, float(info.max)]
    wide = scattered(dtype, np.log10(info.max) - 1)
    z = np.concatenate([scattered(dtype, 1), scattered(dtype, 4), wide, grid(edges, dtype)])
    with np.errstate(all="ignore"):
        expected = ANALYTIC[name](z.astype(np.clongdouble))
    assert_within_ulps(getattr(jf, name)(z), expected, 6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [name for name in ANALYTIC if name not in ("log2", "log10")])
def test_special_values_and_branch_cuts(name: str, dtype: Any) -> None:
    z = grid([0.0, 0.5, 1, 2, np.inf, np.nan], dtype)
    got = np.asarray(getattr(jf, name)(z))
    with np.errstate(all="ignore"):
        expected = ANALYTIC[name](z)
    if name == "acosh":
        # NumPy follows an older C here.
        expected[(z.real == 0) & np.isnan(z.imag)] = complex(np.nan, np.pi / 2)
    is_finite = np.isfinite(z)
    for part in (np.real, np.imag):
        # Where the argument is not finite, the standard leaves some signs open.
        np.testing.assert_allclose(abs(part(got)), abs(part(expected)), rtol=1e-5)
        is_signed = is_finite | (np.isfinite(expected) & (part(expected) != 0) & ~np.isnan(z))
        assert (np.signbit(part(got)) == np.signbit(part(expected)))[is_signed].all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_expm1_and_log1p_keep_their_digits_near_zero(dtype: Any) -> None:
    z = scattered(dtype, 2) * dtype(1e-9)
    assert_within_ulps(jf.expm1(z), z.astype(np.clongdouble) * (1 + z / 2 + z * z / 6), 4)
    assert_within_ulps(jf.log1p(z), z.astype(np.clongdouble) * (1 - z / 2 + z * z / 3), 4)
    z = scattered(dtype, 1).astype(np.clongdouble)
    np.testing.assert_allclose(jf.expm1(z.astype(dtype)), np.exp(z) - 1, rtol=1e-5)
    np.testing.assert_allclose(jf.log1p(z.astype(dtype)), np.log(z + 1), rtol=1e-5)
    assert jf.expm1(dtype(complex(-np.inf, 2))).item() == -1
    assert jf.log1p(dtype(-1)).item() == -np.inf


@pytest.mark.parametrize("dtype", DTYPES)
def test_division_abs_and_sign_never_overflow_on_the_way(dtype: Any) -> None:
    info = np.finfo(dtype)
    ends = grid([float(info.max), float(info.max) / 3, 1, float(info.tiny) * 3], dtype)
    decades = -np.log10(info.tiny)
    a = np.concatenate([scattered(dtype, decades), np.repeat(ends, ends.size)])
    b = np.concatenate([scattered(dtype, decades, 1), np.tile(ends, ends.size)])
    exact = a.astype(np.clongdouble)
    assert_within_ulps(jf.divide(a, b), exact / b, 4)
    assert_within_ulps(jf.abs(a), abs(exact), 2)
    assert_within_ulps(jf.sign(a), exact / abs(exact), 3)


def test_division_of_large_complex64_numbers() -> None:
    quotient = jf.asarray(3e25 + 4e25j) / jf.asarray(1e25 + 2e25j)
    assert quotient.dtype == jf.complex64
    assert quotient.item() == pytest.approx(2.2 - 0.4j)


def test_division_by_zero_and_infinity() -> None:
    a = np.array([1 + 1j, 0, 1 + 1j, np.inf, 1])
    got = jf.divide(a, np.array([0, 0, np.inf, 2, np.nan], complex))
    np.testing.assert_array_equal(got.real, [np.inf, np.nan, 0, np.inf, np.nan])
    np.testing.assert_array_equal(got.imag, [np.inf, np.nan, 0, 0, np.nan])


def test_a_real_operand_leaves_infinite_parts_apart() -> None:
    z = jf.asarray(complex(np.inf, 1))
    assert (z * 2).item() == complex(np.inf, 2)
    assert (z / jf.asarray(2.0)).item() == complex(np.inf, 0.5)


@pytest.mark.parametrize("dtype", DTYPES)
def test_powers(dtype: Any) -> None:
    a, b = scattered(dtype, 1), scattered(dtype, 0.3, 1)
    assert_within_ulps(jf.pow(a, b), a.astype(np.clongdouble) ** b, 16)
    large = scattered(dtype, 7)
    for exponent in (-2, 0.5, 2, 3, 5):
        assert_within_ulps(jf.pow(large, exponent), large.astype(np.clongdouble) ** exponent, 16)
    assert jf.pow(np.zeros(3, dtype), np.array([0, 2, 2 + 1j], dtype)).tolist() == [1, 0, 0]
    assert jf.pow(dtype(np.nan), dtype(0)).item() == 1


def test_other_functions_agree_with_numpy() -> None:
    z = np.array([1.5 - 2.5j, 0, complex(np.inf, 0), complex(0, np.nan), -1 + 0j])
    for name in ("isnan", "isinf", "isfinite", "round", "conj", "real", "imag", "angle", "abs"):
        np.testing.assert_allclose(getattr(jf, name)(z), getattr(np, name)(z), rtol=1e-15)
    assert jf.equal(z, -1).tolist() == [False, False, False, False, True]
    assert jf.not_equal(z, z).tolist() == [False, False, False, True, False]
    assert jf.isclose(z, z + 1e-9j).tolist() == [True, True, False, False, True]
    assert jf.astype(z, jf.bool).tolist() == [True, False, True, True, True]
    assert jf.round(np.array(1.234 + 5.678j), 1).item() == 1.2 + 5.7j


@pytest.mark.parametrize("name", [*ANALYTIC, "expm1", "log1p", "reciprocal", "square"])
def test_derivatives_of_analytic_functions(name: str) -> None:
    function = getattr(jf, name)
    # Some formulas treat the axes apart, and the derivative must not.
    z = jf.asarray(
        np.array([0.3 + 0.4j, -1.5 + 0.7j, 0.2 - 2j, 0.5j, 1.5 if name == "acosh" else 0.5])
    )
    one, step = jf.ones_like(z), 1e-5

    def slope(z: jf.Tensor) -> Any:
        return jf.jvp(function, (z,), (one,))[1]

    def gradient(z: jf.Tensor) -> Any:
        return jf.grad(lambda z: function(z).real.sum())(z)

    expected = (function(z + step) - function(z - step)) / (2 * step)
    np.testing.assert_allclose(slope(z), expected, rtol=1e-7)
    np.testing.assert_allclose(gradient(z), expected.conj(), rtol=1e-7)
    second = (slope(z + step) - slope(z - step)) / (2 * step)
    np.testing.assert_allclose(jf.jvp(gradient, (z,), (one,))[1], second.conj(), rtol=1e-6)
    np.testing.assert_allclose(
        jf.grad(lambda z: gradient(z).real.sum())(z), second.conj(), rtol=1e-6
    )


@pytest.mark.parametrize(
    "name",
    [
        "floor",
        "ceil",
        "trunc",
        "signbit",
        "erf",
        "erfc",
        "erfinv",
        "bitwise_invert",
        "max",
        "min",
        "argmax",
        "argmin",
    ],
)
def test_functions_of_one_real_number_refuse(name: str) -> None:
    with pytest.raises(TypeError, match=f"{name}: not defined for complex64"):
        getattr(jf, name)(jf.asarray([1j, 2]))


@pytest.mark.parametrize(
    "name",
    [
        "less",
        "less_equal",
        "greater",
        "greater_equal",
        "maximum",
        "minimum",
        "atan2",
        "hypot",
        "copysign",
        "logaddexp",
        "nextafter",
        "remainder",
        "floor_divide",
        "bitwise_and",
        "make_complex",
        "clip",
    ],
)
def test_functions_of_two_real_numbers_refuse(name: str) -> None:
    for operands in ((jf.asarray([1j]), 1), (jf.asarray([1.0]), 1j)):
        with pytest.raises(TypeError, match=f"{name}: not defined for complex64"):
            getattr(jf, name)(*operands)
