"""The values at which XLA's functions differ from NumPy's, and Jiffy's."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from agreement import assert_agrees, normal
from jax import lax

EDGES = [0, -0.0, 0.5, -0.5, 1, -1, 1.5, 2.5, -2, -3.25, 27, 1e-10, 1e10, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint8", "uint32", "uint64"])
def test_integers_truncate_and_shift_every_bit_out(dtype):
    limits = np.iinfo(dtype)
    values = np.array([0, 1, -1, 2, 7, -7, -2, 31, 32, 64]).astype(dtype)
    values = np.append(values, np.array([limits.min, limits.max], dtype))

    def all_of(a, b):
        shifts = lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic
        pairs = [f(a, b) for f in (lax.div, lax.rem, jnp.floor_divide, jnp.mod, *shifts)]
        return pairs, [f(a) for f in (lax.clz, lax.population_count, lax.sign)], a // 3, a % 3

    assert_agrees(all_of, *np.meshgrid(values, values))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_functions_of_one_float_at_their_edges(dtype):
    functions = [lax.sign, lax.round, jnp.rint, lax.ceil, lax.cbrt, lax.rsqrt, lax.logistic]
    functions += [jnp.exp2, jnp.log2, lax.erf, lax.erfc, lax.erf_inv, lax.lgamma, lax.digamma]
    functions += [lax.asin, lax.acosh, lax.atanh, lax.sinh, lax.bessel_i0e, lax.bessel_i1e]
    functions += [lambda x: jnp.signbit(lax.sign(x)), lambda x: x.astype(jnp.int32)]
    functions += [lambda x: x**2.0, lambda x: lax.polygamma(x.dtype.type(1), abs(x) + 1)]
    rtol = 100 * np.finfo(dtype).eps
    assert_agrees(
        lambda x: [f(x) for f in functions], np.array(EDGES, dtype), rtol=rtol, atol=1e-300
    )


def test_powers_of_two_are_exact():
    exponents = np.arange(-1022, 1024)
    np.testing.assert_array_equal(jnp.exp2(exponents.astype(float)), np.ldexp(1.0, exponents))


@pytest.mark.parametrize("function", [lax.rem, lax.pow, lax.atan2, lax.max, lax.nextafter])
def test_functions_of_two_floats_at_their_edges(function):
    assert_agrees(function, *np.meshgrid(EDGES, EDGES), rtol=1e-14, atol=1e-300)


@pytest.mark.parametrize("function", [lax.igamma, lax.igammac])
def test_incomplete_gamma_at_its_edges(function):
    values = [0, 1, 30, -1, np.inf, np.nan]
    assert_agrees(function, *np.meshgrid([0.5, *values], values), rtol=1e-10)


def test_incomplete_beta_at_its_edges():
    shapes = [0, 0.5, 3, -1, np.inf, np.nan]
    assert_agrees(lax.betainc, *np.meshgrid(shapes, shapes, [0, 0.3, 1, 2, np.nan]), rtol=1e-10)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_reduced_precision_and_bitcasts(dtype):
    def all_of(x):
        formats = [(5, 10), (8, 7), (4, 3), (2, 1)]
        octets = lax.bitcast_convert_type(x, jnp.uint8)
        back = lax.bitcast_convert_type(octets, x.dtype)
        return [lax.reduce_precision(x, *each) for each in formats], octets, back

    with np.errstate(over="ignore"):
        assert_agrees(all_of, np.append(normal(40) * 50, EDGES).astype(jnp.dtype(dtype)))


def test_constants_keep_their_bits():
    flags = [np.arange(count) % step == 0 for count in (1, 2, 8, 9, 17) for step in (1, 3, 100)]
    constants = [*flags, np.float32(1e-42), np.uint64(2**64 - 1), np.full(3, 1 - 2j), -0.0]
    results = jax.jit(lambda: [jnp.asarray(x) for x in constants])()
    assert [np.asarray(x).tobytes() for x in results] == [
        np.asarray(x).tobytes() for x in constants
    ]


@pytest.mark.parametrize("generator", ["threefry2x32", "rbg"])
def test_random_bits_are_identical(generator):
    def draws(seed):
        first, second = jax.random.split(
            jax.random.fold_in(jax.random.key(seed, impl=generator), 5)
        )
        bits = [jax.random.bits(first, (3, 7), dtype) for dtype in (jnp.uint8, jnp.uint64)]
        return bits, jax.random.uniform(second, (9,)), jax.random.permutation(second, 50)

    assert_agrees(draws, 12345)
