"""Values and derivatives that must be right, or else an error."""

import math

import numpy as np
import pytest
from support import assert_close, assert_same

import jiffy as jf
from jiffy import nn, optim


@pytest.fixture(params=["eager", "jit"])
def run(request):
    """Calls a function, compiled or not."""
    return lambda f, *args: (jf.jit(f) if request.param == "jit" else f)(*args)


def floats(*values):
    return jf.asarray(np.array(values, np.float32))


def doubles(*values):
    return jf.asarray(np.array(values, np.float64))


clipped = jf.custom_vjp(lambda x: x)
clipped.defvjp(lambda x: (x, None), lambda _, cotangent: (jf.clip(cotangent, -1, 1),))


def in_a_scan(w):
    return jf.scan(lambda total, _: (total + clipped(w) * 3, None), 0.0, jf.zeros(5))[0]


def in_a_fori_loop(w):
    return jf.fori_loop(0, 5, lambda _, total: total + clipped(w) * 3, 0.0)


def in_lanes(w):
    return jf.vmap(lambda x: x * clipped(w) * 3)(jf.ones(5)).sum()


def in_a_checkpoint(w):
    return jf.checkpoint(lambda v: sum(clipped(v) * 3 for _ in range(5)))(w)


@pytest.mark.parametrize("five_calls", [in_a_scan, in_a_fori_loop, in_lanes, in_a_checkpoint])
def test_a_custom_rule_is_applied_for_each_call(run, five_calls):
    assert run(jf.grad(five_calls), jf.asarray(2.0)).item() == 5


def test_streams_draw_their_own_random_numbers(run):
    # The mean over the streams holds each one's draw at its own row's place.
    streams = jf.data_parallel(lambda rng, x: rng.uniform() * x[0], 4)
    rng = jf.Rng(0)
    draws = [np.asarray(run(streams, rng, jf.eye(4))) for _ in range(2)]
    assert len(np.unique(draws)) == 8


def test_the_gradient_of_an_integer_is_an_error():
    with pytest.raises(TypeError, match="for 3"):
        jf.grad(lambda x: 0.5 * x * x)(3)


def test_a_gradient_summed_over_many_lookups_does_not_drift(run):
    def total(table, rows):
        return jf.scan(lambda so_far, row: (so_far + 0.1 * table[row], None), 0.0, rows)[0]

    gradient = run(jf.grad(total), jf.ones(65), jf.zeros(2_000_000, jf.int64))
    assert_close(gradient, [200_000] + [0] * 64, rtol=1e-6)


@pytest.mark.parametrize(("kind", "rate"), [(optim.Adam, 0.1), (optim.RMSprop, 0.01)])
def test_a_derivative_passes_a_step_with_a_zero_gradient(run, kind, rate):
    def after(w):
        model = [w]
        kind(model, rate=rate).update(model, [2 * w * floats(1, 0)])
        return (model[0] ** 2).sum()

    assert_close(run(jf.grad(after), floats(1, 3)), [1.8, 6], rtol=1e-4)


def test_a_logsumexp_of_impossible_events_leaves_a_slope_finite(run):
    def either(v):
        return jf.logaddexp(nn.logsumexp(floats(-math.inf, -math.inf) + v), 3 * v)

    assert run(jf.grad(either), 2.0).item() == 3


def test_a_hinge_label_of_zero_counts_as_minus_one(run):
    def loss(scores):
        return nn.hinge_loss(scores, jf.asarray([1, 0]), reduction="sum")

    value, slopes = run(jf.value_and_grad(loss), floats(0.25, 0.25))
    assert value.item() == 2
    assert_close(slopes, [-1, 1])


def test_clipping_spreads_a_nan_to_every_gradient(run):
    gradients = [floats(1, math.nan), floats(100)]
    first, second = run(lambda each: optim.clip_by_global_norm(each, 1), gradients)
    assert_close(first, [math.nan, math.nan])
    assert_close(second, [math.nan])


def test_rounding_to_decimals_leaves_integers_alone(run):
    whole = np.array([123456789, -7])
    assert_same(run(lambda x: x.round(2), jf.asarray(whole)), whole)


def test_float64_arithmetic_keeps_subnormals(run):
    assert_close(run(lambda x: x * 1e-10 * 1e10, doubles(1e-300)), [1e-300], rtol=1e-12, atol=0)


@pytest.mark.parametrize(
    ("name", "x"),
    [("exp", -720.0), ("erfc", 26.7), ("log", 1e-320), ("sqrt", 1e-320), ("sin", 1e-320)],
)
def test_float64_math_functions_keep_subnormals(run, name, x):
    assert_close(run(getattr(jf, name), doubles(x)), [getattr(math, name)(x)], rtol=1e-9, atol=0)


def test_an_integer_to_a_negative_power_is_an_error():
    with pytest.raises(ValueError, match="power -3"):
        jf.jit(lambda n: 10**-n)(3)
    with pytest.raises(ValueError, match="power -1"):
        jf.eval(jf.asarray([2, 3]) ** -1)
    assert jf.jit(lambda n: 10.0**-n)(3).item() == pytest.approx(0.001)
    assert jf.jit(lambda n: n**-2)(4).item() == 0.0625


@pytest.mark.parametrize("f", [lambda n: 2**n, lambda n: n * 2**60, lambda n: 1 << n])
def test_plain_integers_do_not_wrap_under_jit(f):
    assert jf.jit(f)(3).item() == f(3)
    with pytest.raises(OverflowError, match="does not fit"):
        jf.jit(f)(64)


@pytest.mark.parametrize("f", [lambda n: 7 // n, lambda n: 7 % n])
def test_plain_integers_are_not_divided_by_zero_under_jit(f):
    assert jf.jit(f)(-2).item() == f(-2)
    with pytest.raises(ValueError, match="divided by zero"):
        jf.jit(f)(0)


def test_unread_results_do_not_keep_every_batch():
    model = nn.MLP([784, 16, 10], jf.Rng(0))
    batch = np.ones((256, 784), np.float32)
    expected = model(jf.asarray(batch)).mean().item()
    before = jf.memory_stats().bytes_in_use
    jf.reset_peak_memory()
    means = [model(jf.asarray(batch, copy=True)).mean() for _ in range(3000)]
    assert [each.item() for each in means] == pytest.approx([expected] * 3000, rel=1e-4)
    assert jf.memory_stats().peak_bytes - before < 100 * 2**20
