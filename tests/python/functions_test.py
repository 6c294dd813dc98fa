import inspect

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DTYPES, FLOATS, NUMBERS, arrays, assert_close, assert_same, randn, shapes

import jiffy as jf

# What is not in version 2024.12 of the standard.
LEFT_OUT = {"isin", "Device"}


def standard_names():
    return [
        name for name in strict.__all__ if name not in LEFT_OUT and "strict" not in name.lower()
    ]


def test_the_namespace_has_the_standards_names_and_keywords():
    assert [name for name in standard_names() if not hasattr(jf, name)] == []
    for name in standard_names():
        if not inspect.isfunction(getattr(strict, name)):
            continue
        ours = inspect.signature(getattr(jf, name)).parameters
        for each in inspect.signature(getattr(strict, name)).parameters.values():
            if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
                assert each.name in ours, name
                assert ours[each.name].kind != each.POSITIONAL_ONLY, name


def test_the_inspection_api():
    xp = jf.ones(1).__array_namespace__(api_version="2024.12")
    assert xp is jf
    info = xp.__array_namespace_info__()
    assert list(info.dtypes(kind="real floating")) == ["float32", "float64"]
    assert info.default_dtypes()["real floating"] == xp.asarray(1.0).dtype
    assert info.devices() == [xp.ones(1, device=info.default_device()).device]
    rank = info.capabilities()["max dimensions"]
    assert xp.ones((1,) * rank).ndim == rank
    with pytest.raises(ValueError, match="at most"):
        xp.ones((1,) * (rank + 1))
    with pytest.raises(ValueError, match="only device"):
        xp.ones(1, device="cuda")


def test_everything_public_has_a_docstring():
    for module in (jf, jf.nn, jf.nn.init, jf.optim, jf.tree):
        for name, value in vars(module).items():
            is_ours = getattr(value, "__module__", "").startswith("jiffy")
            if is_ours and not name.startswith("_"):
                assert value.__doc__, name


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min", "all", "any", "count_nonzero"])
@given(data=st.data())
def test_exact_reductions_agree_with_numpy(name, data):
    dtype = data.draw(st.sampled_from([each for each in NUMBERS if each != "float16"]))
    x = data.draw(arrays(dtype, shapes(min_side=int(name in ("max", "min"))), small=True))
    x = np.asarray(np.sign(x)) if name == "prod" and dtype in FLOATS else x
    axis = data.draw(st.none() | hnp.valid_tuple_axes(x.ndim))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    assert_same(getattr(jf, name)(jf.asarray(x), **options), getattr(np, name)(x, **options))


@pytest.mark.parametrize("name", ["mean", "var", "std", "argmax", "argmin", "cumsum", "cumprod"])
@given(data=st.data())
def test_statistics_agree_with_numpy_as_functions_methods_and_through_numpy(name, data):
    x = data.draw(arrays("float64", shapes(min_dims=1, min_side=1), small=True))
    axis = data.draw(st.none() | st.integers(-x.ndim, x.ndim - 1))
    expected, tensor = getattr(np, name)(x, axis=axis), jf.asarray(x)
    assert_close(getattr(jf, name)(tensor, axis=axis), expected)
    assert_close(getattr(tensor, name)(axis), expected)
    assert_close(getattr(np, name)(tensor, axis=axis), expected)


@given(data=st.data())
def test_sorting_and_distinct_elements_agree_with_numpy(data):
    x = data.draw(arrays(data.draw(st.sampled_from(NUMBERS)), shapes(min_dims=1), small=True))
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    assert_same(jf.sort(x, axis=axis), np.sort(x, axis=axis))
    assert_same(jf.argsort(x, axis=axis), np.argsort(x, axis=axis, stable=True))
    for actual, expected in zip(jf.unique_all(x), np.unique_all(x), strict=True):
        assert_same(actual, expected)
    for actual, expected in zip(jf.nonzero(x), np.nonzero(x), strict=True):
        assert_same(actual, expected)


@given(data=st.data())
def test_reordering_agrees_with_numpy(data):
    x = data.draw(arrays(data.draw(st.sampled_from(DTYPES)), shapes(min_dims=1), small=True))
    order = data.draw(st.permutations(range(x.ndim)))
    axis, shift = order[0], data.draw(st.integers(-7, 7))
    for apply in (
        lambda xp: xp.permute_dims(x, order),
        lambda xp: xp.flip(x, axis=axis),
        lambda xp: xp.roll(x, shift, axis=axis),
        lambda xp: xp.concat([x, x], axis=axis),
        lambda xp: xp.stack([x, x], axis=axis),
        lambda xp: xp.repeat(x, abs(shift), axis=axis),
        lambda xp: xp.reshape(xp.moveaxis(x, axis, -1), (x.size,)),
    ):
        assert_same(apply(jf), apply(np))


A, B, V = randn(3, 4, dtype=float), randn(4, 3, seed=1, dtype=float), np.array([1.0, 2, 2, 5])
CALLS = """
xp.arange(2, 11, 3)
xp.arange(1, step=0.25, dtype=xp.float64)
xp.linspace(0, 1, 4, endpoint=False, dtype=xp.float64)
xp.eye(2, 3, k=1, dtype=xp.int8)
xp.full((2, 1), 7)
xp.full_like(A, 2, dtype=xp.int16)
xp.ones_like(A) + xp.zeros_like(A) + xp.ones((3, 1), xp.float64) + xp.zeros(4, xp.float64)
xp.tril(A, k=1) - 2 * xp.triu(A, k=-1)
xp.stack(xp.meshgrid(V, V[:3], indexing="ij"))
xp.stack(xp.broadcast_arrays(A, V))
xp.broadcast_to(V, xp.broadcast_shapes((2, 1), (4,)))
xp.squeeze(xp.expand_dims(A, axis=(0, 2)), axis=2)
xp.squeeze(xp.expand_dims(A, axis=1))
xp.matrix_transpose(A) + xp.transpose(A) + xp.swapaxes(A, 0, 1)
xp.concatenate([A, B], axis=None)
xp.unstack(A, axis=1)[2]
xp.split(A, 2, axis=1)[1] + xp.split(A, [1, 3], axis=1)[1]
xp.tile(A, (2, 1, 2))
xp.repeat(V, [1, 0, 2, 1])
xp.pad(A, ((1, 0), (2, 3)), constant_values=5)
xp.pad(A, 2, mode="reflect")
xp.pad(A, (1, 2), mode="wrap")
xp.take(A, np.array([2, 0]), axis=1)
xp.take(A, np.array([7, -1]))
xp.take_along_axis(A, np.array([[1], [0], [3]]), axis=1)
xp.matmul(A, B) + xp.dot(A, B) + xp.einsum("ij,jk", A, B) + xp.tensordot(A, B, axes=1)
xp.tensordot(A, B, axes=([0, 1], [1, 0]))
xp.vecdot(A, B.T, axis=-2)
xp.outer(V, V[:2])
xp.diag(V, 1)
xp.diagonal(A, 1) * xp.trace(A, -1)
xp.var(A, axis=0, correction=1) + xp.std(A, axis=0, ddof=2)
xp.sum(A > 0, axis=0, dtype=xp.int8)
xp.cumulative_sum(A, axis=1, include_initial=True)
xp.cumulative_prod(V, dtype=xp.int32)
xp.diff(A, n=2, axis=0, prepend=1.0, append=A)
xp.searchsorted(V, A * 3, side="right")
xp.sort(xp.unique_values(V)) * xp.unique_counts(V).counts
xp.unique_inverse(V).inverse_indices
xp.asarray(A).reshape(2, -1).T.flatten()
xp.asarray(A).reshape((2, 2, 3)).transpose(2, 0, 1).mT.clip(0, 1)
xp.asarray(A).max(1, keepdims=True) - xp.asarray(A).min() * xp.asarray(A).prod(0)
"""


@pytest.mark.parametrize("call", CALLS.strip().splitlines())
def test_a_call_means_what_it_does_in_numpy(call):
    actual, expected = eval(call, globals(), {"xp": jf}), eval(call, globals(), {"xp": np})
    assert actual.dtype == expected.dtype
    assert_close(actual, expected, rtol=1e-12, atol=1e-14)


def test_functions_that_numpy_keeps_elsewhere():
    assert_close(jf.norm(A, 1), np.linalg.norm(A, 1))
    assert_close(jf.vector_norm(A, axis=0, ord=3), np.linalg.vector_norm(A, axis=0, ord=3))
    windows = np.lib.stride_tricks.sliding_window_view(A, 2, axis=0)
    assert_same(jf.sliding_window_view(A, 2, axis=0), windows)
    assert [each.tolist() for each in jf.top_k(V, 2)] == [[5, 2], [3, 1]]
    assert jf.sort(V, descending=True).tolist() == [5, 2, 2, 1]
    assert jf.put_along_axis(V, [0, 0], [10.0, 20.0], combine="add").tolist() == [31, 2, 2, 5]
    assert jf.flatten(jf.ones((2, 3, 4)), 1).shape == (2, 12)
