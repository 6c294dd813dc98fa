import operator

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, FLOATS, INTEGERS, NUMBERS, arrays, assert_close, assert_same, shapes

import jiffy as jf

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def table(*rows):
    return [pytest.param(name, dtypes, id=name) for names, dtypes in rows for name in names.split()]


UNARY = table(
    ("abs negative positive sign square isfinite isinf isnan real conj round", NUMBERS),
    ("ceil floor trunc signbit sqrt reciprocal", FLOATS),
    ("acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2", FLOATS),
    ("sin sinh tan tanh", FLOATS),
    ("bitwise_invert", ["bool", *INTEGERS]),
    ("logical_not", ["bool"]),
)
BINARY = table(
    ("add subtract multiply maximum minimum greater greater_equal less less_equal", NUMBERS),
    ("equal not_equal", DTYPES),
    ("divide atan2 copysign hypot logaddexp nextafter pow", FLOATS),
    ("floor_divide remainder bitwise_left_shift bitwise_right_shift", INTEGERS),
    ("bitwise_and bitwise_or bitwise_xor", ["bool", *INTEGERS]),
    ("logical_and logical_or logical_xor", ["bool"]),
)


def assert_like_numpy(actual, expected):
    if expected.dtype.kind != "f":
        assert_same(actual, expected)
        return
    assert actual.dtype == expected.dtype
    limits = np.finfo(expected.dtype)
    assert_close(actual, expected, rtol=8 * float(limits.eps), atol=2 * float(limits.tiny))


@pytest.mark.parametrize(("name", "dtypes"), UNARY)
@given(data=st.data())
def test_unary_functions_agree_with_numpy(name, dtypes, data):
    x = data.draw(arrays(data.draw(st.sampled_from(dtypes)), shapes()))
    assert_like_numpy(getattr(jf, name)(jf.asarray(x)), getattr(np, name)(x))


@pytest.mark.parametrize(("name", "dtypes"), BINARY)
@given(data=st.data())
def test_binary_functions_broadcast_and_agree_with_numpy(name, dtypes, data):
    dtype = data.draw(st.sampled_from(dtypes))
    both = data.draw(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=4))
    a, b = (data.draw(arrays(dtype, shape)) for shape in both.input_shapes)
    assert_like_numpy(getattr(jf, name)(jf.asarray(a), b), getattr(np, name)(a, b))


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "floordiv",
        "mod",
        "pow",
        "and_",
        "or_",
        "xor",
        "lshift",
        "rshift",
        "lt",
        "le",
        "gt",
        "ge",
        "eq",
        "ne",
    ],
)
def test_operators_take_tensors_arrays_and_numbers_on_either_side(name):
    apply = getattr(operator, name)
    a, b = np.array([5, 1, 3], np.int32), np.array([2, 4, 3], np.int32)
    for left, right in [(jf.asarray(a), jf.asarray(b)), (jf.asarray(a), b), (a, jf.asarray(b))]:
        assert_same(apply(left, right), apply(a, b))
    assert_same(apply(jf.asarray(a), 3), apply(a, 3))
    assert_same(apply(3, jf.asarray(a)), apply(3, a))
    assert_same(apply(np.int32(3), jf.asarray(a)), apply(np.int32(3), a))


def test_other_operators():
    a = np.array([[1, -2], [4, 8]], np.float32)
    x = jf.asarray(a)
    for actual, expected in [
        (x / 2, a / 2),
        (2 / x, 2 / a),
        (a @ x.T, a @ a.T),
        (x @ a.T, a @ a.T),
        (divmod(x, 3)[1], a % 3),
        (round(x / 3, 1), np.round(a / 3, 1)),
        (-x, -a),
        (+x, a),
        (abs(x), abs(a)),
        (~(x > 0), ~(a > 0)),
    ]:
        assert_same(actual, expected)


def test_an_operator_leaves_an_unknown_operand_its_turn():
    class Other:
        def __radd__(self, other):
            return "reflected"

    assert jf.ones(2) + Other() == "reflected"
    assert operator.eq(jf.ones(2), None) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        jf.ones(2) - "text"


def test_augmented_assignment_leaves_other_names_alone():
    x = y = jf.ones(2)
    x += 1
    assert (x.tolist(), y.tolist()) == ([2, 2], [1, 1])


def test_promotion_follows_the_standards_table():
    names = list(strict.__array_namespace_info__().dtypes(kind=("integral", "real floating")))
    checked = 0
    for a in names:
        for b in names:
            try:
                expected = strict.result_type(getattr(strict, a), getattr(strict, b))
            except TypeError:
                continue
            actual = (jf.ones(1, a) + jf.ones(1, b)).dtype
            assert getattr(strict, actual.name) == expected
            assert jf.result_type(a, b) is actual
            assert jf.can_cast(a, b) == strict.can_cast(getattr(strict, a), getattr(strict, b))
            checked += 1
    assert checked == 60


@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_are_weak_and_limits_are_numpys(dtype):
    assert (jf.ones(2, dtype) * 3).dtype == np.dtype(dtype)
    assert (jf.ones(2, dtype) * 0.5).dtype == np.dtype(dtype if dtype in FLOATS else "float32")
    ours, theirs = (jf.finfo, np.finfo) if dtype in FLOATS else (jf.iinfo, np.iinfo)
    for field in ["bits", "min", "max", *(["eps", "smallest_normal"] if dtype in FLOATS else [])]:
        assert getattr(ours(jf.ones(1, dtype)), field) == getattr(theirs(dtype), field)


@pytest.mark.parametrize("target", DTYPES)
@given(data=st.data())
def test_astype_agrees_with_numpy(target, data):
    x = np.abs(data.draw(arrays(data.draw(st.sampled_from(DTYPES)), shapes(), small=True)))
    assert_same(jf.astype(jf.asarray(x), getattr(jf, target)), x.astype(target))


def test_where_clip_round_and_closeness():
    a = np.array([-1.256, 0.5, 2.5, np.nan])
    x = jf.asarray(a)
    assert_same(jf.where(x > 0, x, 7), np.where(a > 0, a, 7))
    assert_same(jf.clip(x, max=1), np.clip(a, None, 1))
    assert_same(jf.round(x, 2), np.round(a, 2))
    assert_same(jf.isclose(x, a + 0.1, 0, 0.2, True), np.isclose(a, a + 0.1, 0, 0.2, True))
    assert not jf.allclose(x, x)


@pytest.mark.parametrize("dtype", ["uint32", "int32", "uint64"])
@pytest.mark.parametrize(("up", "down"), [(32, 32), (31, 32), (32, 31)])
def test_words_that_are_joined_and_parted_again_agree_with_numpy(dtype, up, down):
    def parts(low, high):
        whole = low.astype("uint64") | high.astype("uint64") << up
        return whole.astype("uint32"), (whole >> down).astype("uint32")

    words = [np.array([1, -2, 2**31 - 1]).astype(dtype), np.array([-5, 7, 9]).astype(dtype)]
    assert [x.tolist() for x in jf.jit(parts)(*words)] == [x.tolist() for x in parts(*words)]
