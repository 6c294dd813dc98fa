"""Derivatives of `jiffy.linalg` against finite differences, and `vmap` against a loop."""

import numpy as np
import pytest
from linalg_support import DTYPES, adjoint, normal, with_singular_values
from support import assert_close

import jiffy as jf
from jiffy import linalg


def left(x):
    return x[:, : x.shape[0]]


def right(x):
    return x[:, x.shape[0] :]


def definite(x):
    return x + 4 * jf.eye(x.shape[0], dtype=x.dtype)


def of_rank_two(x):
    return x[:, :2] @ x[:2]


# Each is a function of one matrix, with its shape for a side of `n`.
SQUARE, SYSTEM, TALL, WIDE = (0, 0), (0, 2), (1, 0), (0, 1)
CASES = {
    "solve": (SYSTEM, lambda x: linalg.solve(left(x), right(x))),
    "inv": (SQUARE, linalg.inv),
    "lower": (SYSTEM, lambda x: linalg.solve_triangular(definite(left(x)), right(x), lower=True)),
    "unit": (SYSTEM, lambda x: linalg.solve_triangular(left(x), right(x), "C", False, True)),
    "cholesky": (SQUARE, lambda x: linalg.cholesky(definite(x))),
    "cho_solve": (SYSTEM, lambda x: linalg.cho_solve((definite(left(x)), False), right(x))),
    "lu": (SQUARE, lambda x: linalg.lu(x)[1:]),
    "lu_tall": (TALL, lambda x: linalg.lu_factor(x).lu),
    "lu_wide": (WIDE, lambda x: linalg.lu_factor(x).lu),
    "lu_solve": (SYSTEM, lambda x: linalg.lu_solve(linalg.lu_factor(left(x)), right(x), "T")),
    "det": (SQUARE, linalg.det),
    "slogdet": (SQUARE, linalg.slogdet),
    "qr_tall": (TALL, linalg.qr),
    "qr_wide": (WIDE, linalg.qr),
    "eigh": (SQUARE, linalg.eigh),
    "eigvalsh": (SQUARE, linalg.eigvalsh),
    "eig": (SQUARE, linalg.eig),
    "eigvals": (SQUARE, linalg.eigvals),
    "norms": (WIDE, lambda x: [linalg.matrix_norm(x, ord=order) for order in ("fro", 1, -2)]),
    "svd": (SQUARE, linalg.svd),
    "svd_tall": (TALL, lambda x: linalg.svd(x, full_matrices=False)),
    "svd_wide": (WIDE, lambda x: linalg.svd(x, full_matrices=False)),
    "svdvals": (WIDE, linalg.svdvals),
    "pinv": (WIDE, linalg.pinv),
    "pinv_deficient": (TALL, lambda x: linalg.pinv(of_rank_two(x), rtol=1e-10)),
    "pinv_truncated": (TALL, lambda x: linalg.pinv(x, rtol=0.6)),
    "lstsq": (TALL, lambda x: linalg.lstsq(x[:, 1:], x[:, 0] + x[:, 1])[:2]),
    "lstsq_wide": (SYSTEM, lambda x: linalg.lstsq(x[:, 1:], x[:, :1]).solution),
    "expm": (SQUARE, lambda x: linalg.expm(4 * x)),
}


def flat(results):
    """Every result, in one vector of reals."""
    leaves = jf.tree.leaves(results)
    parts = [jf.real(x) for x in leaves]
    parts += [jf.imag(x) for x in leaves if jf.isdtype(x.dtype, "complex floating")]
    return jf.concat(parts, axis=None)


def point_for(name, n, dtype):
    m, n = np.add(CASES[name][0], n)
    return with_singular_values(m, n, np.linspace(2, 0.5, min(m, n)), dtype)


def difference(function, x, direction, step=1e-6):
    ahead, behind = (np.asarray(function(x + h * direction)) for h in (step, -step))
    return (ahead - behind) / (2 * step)


def assert_derivatives_agree(function, x, direction):
    """Forward with a difference, and reverse with forward."""
    expected = difference(jf.jit(function), x, direction)
    weights = normal(*expected.shape, dtype=expected.dtype.name, seed=2)

    @jf.jit
    def both_modes(x):
        slope = jf.grad(lambda y: jf.sum(jf.real(function(y) * weights.conj())))(x)
        return jf.jvp(function, (x,), (jf.asarray(direction),))[1], slope

    forward, reverse = both_modes(x)
    assert_close(forward, expected, 1e-5, 1e-6 * np.abs(expected).max())
    assert np.vdot(reverse, direction).real == pytest.approx(np.vdot(weights, forward).real)


@pytest.mark.parametrize("dtype", [d for d in DTYPES if np.finfo(d).bits == 64])
@pytest.mark.parametrize("name", CASES)
def test_first_and_second_derivatives(name, dtype):
    def function(x):
        return flat(CASES[name][1](x))

    def gradient(x):
        return jf.grad(lambda y: jf.sum(jf.sin(function(y) / 50 + 1)))(x)

    def tangent(x):
        return jf.jvp(function, (x,), (jf.asarray(normal(*x.shape, dtype=dtype, seed=3)),))[1]

    for n, functions in ((3, (function, gradient, tangent)), (9, (function,))):
        x = point_for(name, n, dtype)
        for each in functions:
            assert_derivatives_agree(each, x, normal(*x.shape, dtype=dtype, seed=1))


@pytest.mark.parametrize("name", CASES)
def test_vmap_is_a_loop(name):
    function = jf.jit(lambda x: flat(CASES[name][1](x)))
    x = point_for(name, 3, "float64")
    xs = np.stack([x, x[::-1], 0.5 * x])
    assert_close(jf.vmap(function)(xs), np.stack([function(x) for x in xs]))


@pytest.mark.parametrize("n", [3, 12])
@pytest.mark.parametrize(
    "solver", [linalg.solve, linalg.solve_triangular, lambda a, b: linalg.lstsq(a, b).solution]
)
def test_lanes_may_share_either_side(solver, n):
    a, b = np.triu(normal(2, n, n)) + 4 * np.eye(n), normal(5, 2, n, 3)
    assert_close(jf.vmap(lambda y: solver(a, y))(b), np.linalg.solve(a, b))
    assert_close(jf.vmap(lambda x: solver(x, b[0, 0]))(a), np.linalg.solve(a, b[0, 0]))


@pytest.mark.parametrize("a", [np.eye(5, k=1), np.diag([2.0, 0, 3, 0]), np.ones((4, 4))])
def test_derivatives_of_det_at_singular_matrices(a):
    directions = [normal(*a.shape, seed=seed) for seed in range(3)]
    function = linalg.det
    for direction in directions:
        assert_derivatives_agree(lambda x, f=function: f(x) + jf.sum(x), a, direction)
        function = lambda x, f=function, d=direction: jf.sum(jf.grad(f)(x) * d)  # noqa: E731


@pytest.mark.parametrize("n", [3, 12])
def test_only_undetermined_vectors_have_nan_derivatives(n):
    a, direction = np.diag([1.0] * (n - 1) + [3.0]), normal(n, n)
    for vectors in (lambda x: linalg.eigh(x)[1][:, ::-1], lambda x: linalg.svd(x).U):
        assert_derivatives_agree(lambda x, f=vectors: f(x)[:, 0], a, direction)
        assert np.isnan(jf.grad(lambda x, f=vectors: jf.sum(f(x)[:, 1]))(a)).any()
        assert np.isnan(jf.jvp(vectors, (a,), (direction,))[1][:, 1:]).all()


def test_the_columns_that_complete_a_basis():
    for columns in (lambda x: linalg.qr(x, mode="complete").Q, lambda x: linalg.svd(x).U):
        assert_derivatives_agree(columns, normal(4, 3), normal(4, 3, seed=1))
        assert_derivatives_agree(
            lambda x, f=columns: f(x)[:, :2], normal(4, 2), normal(4, 2, seed=1)
        )
        assert np.isnan(jf.grad(lambda x, f=columns: jf.sum(f(x)))(normal(4, 2))).any()


@pytest.mark.parametrize("rtol", [None, 1e-8])
def test_pinv_is_smooth_at_repeated_singular_values(rtol):
    gradient = jf.grad(lambda x: jf.sum(linalg.pinv(x, rtol=rtol) ** 3))
    assert_derivatives_agree(gradient, np.eye(3, 2), normal(3, 2))


def test_gradient_of_a_log_determinant_is_the_inverse():
    a = with_singular_values(70, 70, np.linspace(1, 3, 70), "float64", hermitian=True)
    for function in (
        lambda x: 2 * jf.sum(jf.log(linalg.diagonal(linalg.cholesky(x)))),
        lambda x: linalg.slogdet(x).logabsdet,
        lambda x: jf.sum(jf.log(linalg.eigvalsh(x))),
    ):
        assert_close(jf.grad(function)(a), adjoint(np.linalg.inv(a)), 1e-9, 1e-12)
