"""What work outside `jit` remembers from one call to the next must never change a result."""

import gc
import operator
import weakref

import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf


def test_a_repeated_gradient_follows_new_numbers_and_captures():
    x = np.array([0.5, 1.5, 2.0], np.float32)
    for scale, power, seed in [(2.0, 2.5, 0), (0.0, 1.0, 1), (-3.0, 0.0, 2), (1.0, 5.5, 3)]:
        other = randn(3, seed=seed)
        gradient = jf.grad(lambda v: (scale * v**power * other[::-1]).sum())(jf.asarray(x))  # noqa: B023
        assert_close(gradient, scale * power * x ** (power - 1) * other[::-1])


def test_gradients_whose_tapes_differ_in_one_thing_are_told_apart():
    a, b = randn(3, 3, seed=0), randn(3, 3, seed=1)
    ones = np.ones_like(a)
    first_row, last_row = np.eye(3)[0][:, None] * ones, np.eye(3)[2][:, None] * ones
    cases = [
        (lambda p, q: (p * q).sum(), b, a),
        (lambda p, q: (p * p).sum(), 2 * a, 0 * a),
        (lambda p, q: (q * q).sum(), 0 * a, 2 * b),
        (lambda p, q: (p - q).sum(), ones, -ones),
        (lambda p, q: (q - p).sum(), -ones, ones),
        (lambda p, q: (p * jf.stop_gradient(q)).sum(), b, 0 * a),
        (lambda p, q: (p * q)[0].sum(), b * first_row, a * first_row),
        (lambda p, q: (p * q)[2].sum(), b * last_row, a * last_row),
        (lambda p, q: (p * q.T).sum(), b.T, a.T),
    ]
    for function, *expected in cases * 2:
        for got, wanted in zip(jf.grad(function, (0, 1))(a, b), expected, strict=True):
            assert_close(got, wanted)


def test_a_gradient_is_right_after_its_function_has_read_values():
    def function(x):
        inner = jf.exp(x)
        return (inner * inner).sum() if inner.sum().item() > 3 else inner.sum()

    for value, expected in [(1.0, 2 * np.exp(2.0)), (-1.0, np.exp(-1.0)), (2.0, 2 * np.exp(4.0))]:
        assert_close(jf.grad(function)(jf.full(2, value)), np.full(2, expected))


def test_a_function_of_many_operations_follows_each_setting():
    x = randn(4, 4)
    for _ in range(2):
        for axis in None, 0, 1:
            for name in "argmax", "argmin", "cumsum", "cumprod", "prod":
                assert_close(getattr(jf.asarray(x), name)(axis), getattr(x, name)(axis))
        assert jf.argmax(x, 0, keepdims=True).shape == (1, 4)
        for side in "left", "right":
            assert jf.searchsorted([1, 2, 2], [2], side=side).item() == (1 if side == "left" else 3)


@pytest.mark.parametrize("size", [8191, 8192, 8193, 20_001])
@pytest.mark.parametrize("peak", [np.nan, np.inf, 9.0])
def test_the_first_extreme_of_a_long_vector_is_found_wherever_it_is(size, peak):
    for first in 0, 511, 512, size - 513, size - 512, size - 300, size - 1:
        x = np.zeros(size, np.float32)
        x[first::97] = peak
        assert jf.argmax(x).item() == jf.argmin(-x).item() == first
    rows = np.stack([x, x[::-1]])
    assert [jf.argmax(y).item() for y in (rows, rows.T)] == [size - 1, 1]
    assert jf.vmap(jf.argmax)(rows).tolist() == [size - 1, 0]


@pytest.mark.parametrize("shape", [(1,), (7,), (8,), (9, 1), (3, 11), (2, 3, 5), (4, 0)])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_nonzero_and_masks_agree_with_numpy(shape, share):
    x = randn(*shape) * (np.random.default_rng(0).random(shape) < share)
    for given in x, x != 0, (x != 0).T:
        assert [p.tolist() for p in jf.nonzero(given)] == [p.tolist() for p in np.nonzero(given)]
    assert jf.asarray(x)[x != 0].tolist() == x[x != 0].tolist()


@pytest.mark.parametrize("isa", jf.usable_isas())
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("count", [4, 37, 64, 1000])
def test_every_second_element_is_read_and_written(isa, dtype, count):
    x = np.arange(2 * count - 1).astype(dtype)
    spaced = jf.jit(lambda v: jf.stack([v[::2] * 3, v[::2] + 1], -1), isa=isa)(x)
    assert spaced.tolist() == np.stack([x[::2] * 3, x[::2] + 1], -1).tolist()


def test_a_numpy_view_outlives_its_tensor_and_never_changes():
    step = jf.jit(lambda state: state.__setitem__(0, state[0] + 1))
    x = jf.ones(10_000) * jf.arange(10_000)
    view = np.asarray(x)
    step(x)
    x = x + 1
    assert x[:2].tolist() == [2, 2]
    del x
    gc.collect()
    assert not view.flags.writeable
    assert (view == np.arange(10_000)).all()
    with pytest.raises(TypeError):
        view.base[0] = -view.base
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True


def test_a_tensor_can_be_weakly_referred_to_but_not_hashed():
    x = jf.ones(2)
    reference = weakref.ref(x)
    assert reference() is x
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)
    del x
    assert reference() is None


@pytest.mark.parametrize("other", ["text", None, {}, object()])
def test_operators_leave_other_objects_to_python(other):
    x = jf.ones(2)
    assert (x == other) is False
    for function in operator.add, operator.lt, operator.pow:
        with pytest.raises(TypeError):
            function(x, other)
        with pytest.raises(TypeError):
            function(other, x)
