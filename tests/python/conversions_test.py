"""Values and derivatives on their way to and from Python's and NumPy's functions."""

import math

import numpy as np
import pytest
from support import assert_close, assert_same, randn

import jiffy as jf
from jiffy import nn

A, B = np.abs(randn(3, 3, dtype=float)) + 0.5, randn(3, 3, seed=1, dtype=float)

THROUGH_NUMPY = [
    lambda a: np.sin(a) * a,
    lambda a: B * a + np.float64(2) / a,
    lambda a: B @ a,
    lambda a: np.power(a, 3) - np.absolute(-a),
    lambda a: np.maximum(a, 1.0) + np.arctan2(a, B),
    lambda a: np.add.reduce(a),
    lambda a: np.sum(a, 1, keepdims=True),
    lambda a: np.mean(a, axis=0) + np.amax(a, 1) + np.prod(a),
    lambda a: np.std(a, ddof=1) + np.var(a, 0),
    lambda a: np.where(B > 0, a, 2 * a),
    lambda a: np.clip(a, 0.7, 1.2),
    lambda a: np.concatenate([a, B], axis=1),
    lambda a: np.stack((a, a * a), -1),
    lambda a: np.reshape(a, (9,)) + np.ravel(np.transpose(a)),
    lambda a: np.dot(a, B) + np.tensordot(a, B, 1) + np.einsum("ij,kj->ik", a, a),
    lambda a: np.cumsum(a) + np.cumprod(a),
    lambda a: np.diff(a, 2, 0),
    lambda a: np.linalg.norm(a) + np.linalg.norm(a, 1, 1),
    lambda a: np.roll(np.flip(a, 0), 1, 1) + np.tril(a, -1) + np.sort(a, 0),
    lambda a: np.pad(a, 1, constant_values=2.0),
    lambda a: np.take(a, [2, 0], 1) + np.trace(a) + np.zeros_like(a)[:, :2],
    lambda a: np.squeeze(np.expand_dims(np.tile(a, 2), 0)) * np.size(a) * np.ndim(a),
    lambda a: (
        np.median(a) + np.percentile(a, [20, 70], axis=1, method="hazen") + np.nanstd(a, ddof=1)
    ),
    lambda a: np.cbrt(a) + np.cov(a) + np.sum(a, where=B > 0) + np.gradient(a, 0.5)[1],
    lambda a: np.hstack(
        [np.sort(a, axis=None), np.convolve(a[0], a[1]), np.polyfit(a[0], a[2], 1)]
    ),
    lambda a: np.interp(B, np.sort(a[0]), a[1]) + np.pad(a, 1, mode="symmetric")[2:, :3],
]


@pytest.mark.parametrize("f", THROUGH_NUMPY)
def test_numpys_functions_give_numpys_values_and_keep_derivatives(f):
    assert_close(f(jf.asarray(A)), f(A))
    assert_close(jf.jit(f)(A), f(A))
    step = 1e-6 * B
    slope = jf.grad(lambda a: (f(a) ** 2).sum())(A)
    expected = ((f(A + step) ** 2).sum() - (f(A - step) ** 2).sum()) / 2
    assert_close((slope * step).sum(), expected, rtol=1e-5, atol=1e-12)


def in_place(a):
    total = np.zeros((3, 3))
    total += a
    return total


LACKING = [
    np.linalg.cond,
    np.real_if_close,
    np.linalg.inv,
    np.emath.sqrt,
    np.asarray,
    np.from_dlpack,
    in_place,
    lambda a: np.add.outer(a, a),
    lambda a: np.sum(a, out=np.zeros(())),
    lambda a: np.pad(a, 1, mode="reflect", reflect_type="odd"),
    lambda a: a[0, 0] * np.ones(2) + math.exp(a[0, 0]),
    lambda a: complex(a[0, 0]).real,
    lambda a: np.array([a[0, 0], a[1, 1]]),
]


@pytest.mark.parametrize("f", LACKING)
def test_any_other_conversion_works_only_without_a_derivative(f):
    np.testing.assert_allclose(f(jf.asarray(A)), f(A))
    for transform in (jf.grad, jf.jit):
        with pytest.raises((TypeError, ValueError)):
            transform(lambda a: a.sum() + jf.sum(f(a)))(A)


def test_the_error_says_how_to_take_the_value():
    with pytest.raises(TypeError, match=r"lose its derivative.*stop_gradient or \.item\(\)"):
        jf.grad(lambda v: math.exp(v) * v)(1.0)
    with pytest.raises(TypeError, match="lose its derivative"):
        jf.jvp(lambda v: math.exp(2 * v) * v, (1.0,), (1.0,))


def test_a_value_can_still_be_read_on_purpose():
    other = jf.ones(())

    def f(v):
        assert (f"{v:.1f}", str(v), repr(v)) == ("2.0", "2.0", "Tensor(2., dtype=float32)")
        factors = v.item(), v.tolist(), int(v), float(jf.stop_gradient(v)), float(other * 2)
        return math.prod(factors) * v if v > 0 else -v

    assert jf.grad(f)(jf.asarray(2.0)).item() == 32


def test_numpy_finds_a_tensors_dtype_and_cannot_write_into_one():
    x = jf.ones(2, jf.int16)
    assert (np.result_type(x), np.result_type(x, np.float32)) == (np.int16, np.float32)
    for write in (lambda: np.add(x, x, out=x), lambda: np.add.at(x, [0], 1)):
        with pytest.raises(TypeError, match="cannot write into a tensor"):
            write()


def test_a_write_into_a_temporary_is_an_error():
    a = jf.zeros((2, 2))
    with pytest.raises(TypeError, match=r"write a\[i, j\] = v"):
        a[0][1] = 5
    with pytest.raises(TypeError, match="temporary"):
        a.T[0] += 5
    with pytest.raises(TypeError, match="temporary"):
        a.reshape(4)[:2] = 5
    assert a.tolist() == [[0, 0], [0, 0]]


def test_a_write_into_anything_that_is_held_works():
    local, table, net = jf.zeros(2), {"w": jf.zeros(2)}, nn.Linear(1, 2, jf.Rng(0))
    local[0] = table["w"][0] = net.bias[0] = 5
    local[0] += 1

    def parameter(x):
        x[1] = 3
        return x

    scope = {"x": jf.zeros(2)}
    exec("x[0] = 4", scope)
    assert [x[0].item() for x in (local, table["w"], net.bias, scope["x"])] == [6, 5, 5, 4]
    assert parameter(jf.zeros(2)).tolist() == [0, 3]


def test_a_list_keeps_its_digits_beside_float64():
    big, zero = 1700000001.5, jf.zeros(1, jf.float64)
    layer = nn.Linear(1, 1, jf.Rng(0), bias=False, dtype=jf.float64)
    layer.weight = jf.ones((1, 1), jf.float64)
    results = [
        zero + [big],  # noqa: RUF005
        jf.maximum((big,), np.zeros(1)),
        jf.where([True], [big], zero),
        jf.concat([zero, [big]])[1],
        jf.asarray([[zero[0]], [big]])[1],
        jf.astype([big], jf.float64),
        jf.sum([big], dtype=np.float64),
        layer([big]),
        jf.jit(lambda x, items: x + items)(zero, [big]),
    ]
    assert [x.item() for x in results] == [big] * len(results)
    assert (jf.zeros(1) + [0.5]).dtype == jf.float32  # noqa: RUF005


def test_numpys_functions_take_integers_in_numpys_precision():
    x = np.array([123456789, 2**40 + 1])
    for f in (np.sin, np.sqrt, np.mean, np.negative):
        for result in (f(jf.asarray(x)), jf.jit(f)(x)):
            assert_close(result, f(x), rtol=1e-12)


def test_float_means_float64():
    assert_same(jf.asarray([0.1], jf.float64).astype(float), np.array([0.1]))
    assert_same(jf.asarray([0.1], float), np.array([0.1]))


@pytest.mark.parametrize("decimals", [-30, -3, -1, 0, 2, 400])
def test_integers_round_as_pythons_do(decimals):
    values = [123456789, 2**62 + 25, -25, -15, 5, 0, 1499, -(2**53) - 1]
    assert jf.asarray(values).round(decimals).tolist() == [round(x, decimals) for x in values]


def test_rounding_fractions_neither_overflows_nor_moves_large_ones():
    for dtype, values in ((np.float32, [3e38, 16777215, 1.25]), (np.float16, [60000, 999, 1.25])):
        expected = np.array([*values[:2], 1.2], dtype)
        assert_same(jf.asarray(values, dtype).round(1), expected)
    assert jf.asarray([0.1, 1250.0], float).round(400).tolist() == [0.1, 1250]
    assert jf.asarray([0.1, 1250.0], float).round(-2).tolist() == [0, 1200]


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda rng: rng.normal(0, 1, (3,)), r"normal\(\(3,\), 0, 1\)"),
        (lambda rng: rng.normal(5, 2.0), r"normal\(\(\), 5, 2.0\)"),
        (lambda rng: rng.uniform(0, 1), r"uniform\(\(\), 0, 1\)"),
        (lambda rng: rng.uniform(1, 5, 10), r"uniform\(\(10,\), 1, 5\)"),
        (lambda rng: rng.integers(0, 10, 5), r"integers\(\(5,\), 0, 10\)"),
    ],
)
def test_numpys_order_of_arguments_is_an_error_that_shows_the_right_call(call, remedy):
    with pytest.raises(TypeError, match=remedy):
        call(jf.Rng(0))


def test_a_count_may_still_be_the_shape():
    rng = jf.Rng(0)
    drawn = rng.uniform(4, -3.0, 3.0), rng.normal(4, 0, 1), rng.integers(4, 0, 9), rng.normal(4)
    assert [x.shape for x in drawn] == [(4,)] * 4
