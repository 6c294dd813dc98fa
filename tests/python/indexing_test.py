import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import assert_same, shapes

import jiffy as jf


def counting(shape):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


@st.composite
def advanced_keys(draw, shape):
    """Integers, slices, lists, arrays and at most one mask, in any mixture."""
    key, has_mask = [], False
    for extent in shape[: draw(st.integers(1, len(shape)))]:
        position = st.integers(-extent, extent - 1)
        kind = draw(st.sampled_from(["integer", "slice", "list", "column", "mask"]))
        if kind == "integer":
            key.append(draw(position))
        elif kind == "list":
            key.append([draw(position)])
        elif kind == "column":
            key.append(draw(hnp.arrays(np.int32, (2, 1), elements=position)))
        elif kind == "mask" and not has_mask:
            key.append(draw(hnp.arrays(bool, extent)))
            has_mask = True
        else:
            key.append(draw(st.slices(extent)))
        if draw(st.integers(0, 5)) == 5:
            key.append(None)
    return tuple(key)


def check_reading_and_writing(shape, key):
    a = counting(shape)
    x = jf.asarray(a)
    assert_same(x[key], a[key])
    values = 1000 + counting(np.shape(a[key]))
    added = a.copy()
    np.add.at(added, key, values)
    assert_same(x.at[key].add(values), added)
    x[key] = a[key] = values
    assert_same(x, a)


@settings(max_examples=150)
@given(data=st.data())
def test_basic_indices_agree_with_numpy(data):
    shape = data.draw(shapes())
    check_reading_and_writing(shape, data.draw(hnp.basic_indices(shape, allow_newaxis=True)))


@settings(max_examples=150)
@given(data=st.data())
def test_advanced_indices_agree_with_numpy(data):
    shape = data.draw(shapes(min_dims=1, min_side=1))
    check_reading_and_writing(shape, data.draw(advanced_keys(shape)))


@pytest.mark.parametrize(
    "key",
    [
        [],
        True,
        False,
        np.int64(1),
        np.array(1),
        counting((3, 4)) % 3 == 0,
        slice(-(10**30), 10**30),
        slice(None, None, -(10**30)),
        slice(np.int8(1), None),
        range(2),
        ((0, 2), (1, 1)),
    ],
    ids=repr,
)
def test_unusual_keys_agree_with_numpy(key):
    check_reading_and_writing((3, 4), key)


def test_assignment_changes_that_handle_alone():
    x = jf.arange(4)
    view, copy, viewed = x[:2], jf.asarray(x), np.asarray(x)
    x[1:] = x[:-1]
    x[0] += 5
    assert x.tolist() == [5, 0, 1, 2]
    assert (view.tolist(), copy.tolist(), viewed.tolist()) == ([0, 1], [0, 1, 2, 3], [0, 1, 2, 3])


def test_lists_and_arrays_are_narrowed_within_their_kind():
    floats, integers = jf.zeros(3), jf.zeros(3, jf.int8)
    floats[:2], integers[:2] = np.array([0.5, 2.0]), [1, 2]
    assert_same(floats, np.array([0.5, 2, 0], np.float32))
    assert_same(integers, np.array([1, 2, 0], np.int8))
    with pytest.raises(OverflowError):
        integers[:1] = [300]
    with pytest.raises(TypeError, match="could lose digits"):
        integers[0] = 0.5


def test_at_returns_changed_copies():
    x = jf.asarray([2.0, 4.0])
    results = [
        getattr(x.at[0], name)(4)
        for name in ["set", "subtract", "multiply", "divide", "max", "min"]
    ]
    assert [each[0].item() for each in results] == [4, -2, 8, 0.5, 4, 2]
    assert x.at[0].get().item() == 2


def test_a_dynamic_slice_starts_at_a_traced_position():
    window = jf.jit(lambda x, start: x[jf.dynamic_slice(start, 2)])
    assert [window(jf.arange(5), start).tolist() for start in (0, 3)] == [[0, 1], [3, 4]]
    with pytest.raises(IndexError, match="out of range"):
        window(jf.arange(5), 4)


@pytest.mark.parametrize(
    "key", [3, -4, 10**30, (0, 0), 1.5, [0.5], np.array([7]), np.array([True]), (..., ...)]
)
def test_a_key_that_numpy_refuses_is_an_index_error(key):
    with pytest.raises(IndexError):
        np.ones(3)[key]
    with pytest.raises(IndexError):
        jf.ones(3)[key].tolist()


def test_iteration_is_along_the_first_axis():
    assert [row.tolist() for row in jf.arange(4).reshape(2, 2)] == [[0, 1], [2, 3]]
    assert 3 in jf.arange(4).reshape(2, 2)
    with pytest.raises(TypeError, match="without axes"):
        iter(jf.ones(()))


def test_writing_into_a_slice_that_is_the_whole_array_keeps_the_other_elements():
    x = jf.asarray([[1.0, 2.0], [3.0, 4.0]])
    written = x.at[::-1, jf.asarray([0])].set(jf.asarray([[10.0], [20.0]]))
    assert written.tolist() == [[20, 2], [10, 4]]
