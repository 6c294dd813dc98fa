"""Jiffy's tensors beside those of PyTorch, JAX, pandas and SciPy."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse
import scipy.special
import torch

import jiffy as jf

DTYPES = ["float32", "bfloat16", "int16", "bool"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_dlpack_with_pytorch(dtype):
    theirs = torch.arange(6).reshape(2, 3).to(getattr(torch, dtype)).T
    x = jf.from_dlpack(theirs, copy=False)
    assert (x.dtype.name, x.tolist()) == (dtype, theirs.tolist())
    assert torch.from_dlpack(x, copy=False).data_ptr() == theirs.data_ptr()
    copied = torch.from_dlpack(x)
    assert torch.equal(copied, theirs)
    copied.zero_()
    assert x.tolist() == jf.asarray(theirs).tolist() != copied.tolist()


@pytest.mark.parametrize("dtype", DTYPES)
def test_dlpack_with_jax(dtype):
    theirs = jnp.arange(6).reshape(2, 3).astype(dtype)
    x = jf.from_dlpack(theirs, copy=False)
    assert (x.dtype.name, x.tolist()) == (dtype, theirs.tolist())
    back = jnp.from_dlpack(x, copy=False)
    assert back.unsafe_buffer_pointer() == theirs.unsafe_buffer_pointer()
    assert jnp.from_dlpack(x[::-1, ::2]).tolist() == theirs[::-1, ::2].tolist()
    assert jf.asarray(np.asarray(theirs)).tolist() == np.asarray(x).tolist()


def test_jax_shares_a_tensors_memory():
    ours = jf.arange(100.0)
    assert jnp.from_dlpack(ours, copy=False).unsafe_buffer_pointer() == np.asarray(ours).ctypes.data


@pytest.mark.parametrize("dtype", DTYPES)
def test_jax_converts_a_tensor(dtype):
    theirs = jnp.asarray(jf.ones(2, dtype))
    assert (theirs.dtype.name, theirs.tolist()) == (dtype, [1, 1])


@pytest.mark.parametrize("make", [torch.tensor, jnp.asarray, pd.Series])
def test_any_librarys_array_is_an_operand_on_either_side(make):
    ours, theirs = jf.ones(2), make([3.0, 1.0])
    for result, expected in [
        (ours == theirs, [False, True]),
        (theirs != ours, [True, False]),
        (ours + theirs, [4, 2]),
        (theirs - ours, [2, 0]),
    ]:
        assert result.tolist() == expected
    for loss in (lambda w: ((w - theirs) ** 2).sum(), lambda w: ((theirs - w) ** 2).sum()):
        assert jf.grad(loss)(ours).tolist() == jf.jit(jf.grad(loss))(ours).tolist() == [-4, 0]


def test_a_column_stays_one_unless_a_derivative_would_be_lost():
    table = pd.DataFrame({"y": [1.0, np.nan, 3.0]})
    table["y"] -= jf.asarray([3.0, 1.0, 2.0])
    assert (table["y"] - jf.ones(3)).mean() == -1.5


def test_jit_sees_into_other_libraries_objects():
    layer, matrix = torch.nn.Linear(1, 1, bias=False), scipy.sparse.csr_matrix([[2.0]])
    layer.weight.data[:] = 1
    f = jf.jit(lambda x: x * layer.weight.detach() * matrix.toarray())
    assert [f(1.0).item(), f(1.0).item(), f.compile_count()] == [2, 2, 1]
    layer.weight.data += 2
    assert f(1.0).item() == 6
    matrix.data *= 5
    assert f(1.0).item() == 30


@pytest.mark.parametrize("convert", [jnp.asarray, torch.from_dlpack, torch.as_tensor, pd.Series])
def test_no_library_takes_a_tensor_without_its_derivative(convert):
    with pytest.raises(TypeError, match="lose its derivative"):
        jf.grad(lambda w: (w * convert(w)).sum())(jf.ones(2))


@pytest.mark.parametrize("make", [torch.tensor, pd.Series, lambda x: pd.DataFrame({"a": x})["a"]])
def test_jit_sees_a_change_to_a_captured_array(make):
    theirs = make([1.0, 2.0])
    f = jf.jit(lambda x: x * theirs)
    assert [f(2.0).tolist(), f(2.0).tolist(), f.compile_count()] == [[2, 4], [2, 4], 1]
    theirs[0] = 5
    assert f(2.0).tolist() == [10, 4]


def test_jit_sees_a_change_to_a_captured_table():
    table = pd.DataFrame({"a": [1.0, 2.0], "name": ["x", "y"]})
    f = jf.jit(lambda x: x * table["a"])
    assert [f(2.0).tolist(), f(2.0).tolist(), f.compile_count()] == [[2, 4], [2, 4], 1]
    table.loc[0, "a"] = 5
    assert f(2.0).tolist() == [10, 4]


@pytest.mark.parametrize("method", ["BFGS", "L-BFGS-B", "CG", "SLSQP", "trust-constr"])
@pytest.mark.parametrize("start", [np.zeros(2), jf.zeros(2, jf.float64)])
def test_scipy_minimises_with_jiffys_gradient(method, start):
    def f(x):
        return jf.sum(jf.cosh(x - np.array([1.0, 2.0])))

    found = scipy.optimize.minimize(jf.value_and_grad(f), start, jac=True, method=method)
    np.testing.assert_allclose(found.x, [1, 2], atol=1e-2)


def test_scipys_ufuncs_convert_a_tensor_or_keep_its_derivative():
    assert scipy.special.gamma(jf.asarray([4.0])).tolist() == [6]
    assert jf.grad(scipy.special.erf)(0.0).item() == pytest.approx(2 / np.sqrt(np.pi))
    with pytest.raises(TypeError, match="lose its derivative"):
        jf.grad(scipy.special.gamma)(4.0)
