"""`jiffy.linalg` against NumPy, and by backward error on hard matrices."""

import math

import numpy as np
import pytest
from linalg_support import (
    DTYPES,
    SIDES,
    adjoint,
    any_matrices,
    assert_orthonormal,
    assert_small,
    assert_solves,
    largest,
    normal,
    regular_matrices,
    wide,
)
from support import assert_close, assert_same

import jiffy as jf
from jiffy import linalg

each_dtype = pytest.mark.parametrize("dtype", DTYPES)
each_side = pytest.mark.parametrize("n", SIDES)
each_shape = pytest.mark.parametrize(
    ("m", "n"), [(n, n) for n in SIDES] + [(1, 3), (3, 1), (5, 3), (3, 5), (75, 40), (12, 80)]
)


@each_dtype
@each_side
def test_solve_and_inv(n, dtype):
    a = regular_matrices(n, dtype)
    for columns in (1, 37):
        b = normal(4, n, columns, dtype=dtype)
        assert_solves(a, linalg.solve(a, b), b)
    assert_solves(a, linalg.inv(a), np.eye(n))


@each_dtype
@pytest.mark.parametrize("n", [3, 13, 70])
@pytest.mark.parametrize("lower", [False, True])
def test_solve_triangular_reads_one_triangle(n, dtype, lower):
    keep = np.tril if lower else np.triu
    a, b = normal(2, n, n, dtype=dtype) / n + np.eye(n, dtype=dtype) * 2, normal(n, 3, dtype=dtype)
    for unit in (False, True):
        is_read = keep(np.ones((n, n), bool)) & ~(unit & np.eye(n, dtype=bool))
        given, t = np.where(is_read, a, np.nan), np.where(is_read, a, np.eye(n, dtype=dtype))
        for trans, matrix in ((0, t), ("T", t.mT), (2, adjoint(t))):
            assert_solves(matrix, linalg.solve_triangular(given, b, trans, lower, unit), b)


@each_dtype
@each_side
def test_cholesky(n, dtype):
    a, b = regular_matrices(n, dtype, hermitian=True), normal(n, 2, dtype=dtype)
    factor = wide(linalg.cholesky(a))
    assert (np.triu(factor, 1) == 0).all()
    assert (np.linalg.diagonal(factor).real > 0).all()
    assert_small(factor @ adjoint(factor) - a, largest(a), dtype)
    assert_close(linalg.cholesky(a[0], upper=True), np.linalg.cholesky(a[0], upper=True))
    assert_solves(a, linalg.cho_solve(linalg.cho_factor(a), b), b)


@pytest.mark.parametrize("n", [3, 70])
def test_cholesky_and_eigh_take_the_hermitian_part(n):
    a, skew = regular_matrices(n, "float64", hermitian=True)[0], normal(n, n)
    assert_close(linalg.cholesky(a + skew - skew.T), np.linalg.cholesky(a))
    assert_close(linalg.eigvalsh(a + skew - skew.T), np.linalg.eigvalsh(a))


@each_dtype
@each_shape
def test_lu(m, n, dtype):
    a = any_matrices(m, n, dtype)
    p, lower, upper = map(wide, linalg.lu(a))
    assert_small(p @ lower @ upper - a, largest(a), dtype)
    assert np.isin(p, [0, 1]).all()
    assert (p @ p.mT == np.eye(m)).all()
    assert (np.triu(lower) == np.eye(m, min(m, n))).all()
    assert (np.tril(upper, -1) == 0).all()
    assert np.abs(lower).max() <= (math.sqrt(2) if "complex" in dtype else 1)


def test_lu_factor_gives_the_exchanges_in_turn():
    factors, pivots = linalg.lu_factor(np.array([[1.0, 2, 2], [2, 0, 1], [4, 4, 4]]))
    assert_same(pivots, np.array([2, 1, 2], np.int32))
    assert_same(factors, np.array([[4, 4, 4], [0.5, -2, -1], [0.25, -0.5, 0.5]]))


@each_dtype
@pytest.mark.parametrize("n", [3, 70])
def test_lu_solve(n, dtype):
    a, b = regular_matrices(n, dtype), normal(2, 1, n, 2, dtype=dtype)
    for trans, matrix in (("N", a), (1, a.mT), ("C", adjoint(a))):
        assert_solves(matrix, linalg.lu_solve(linalg.lu_factor(a), b, trans), b)


@each_dtype
@each_shape
def test_qr(m, n, dtype):
    a = any_matrices(m, n, dtype)
    for mode in ("reduced", "complete")[: 1 + (m > n)]:
        q, r = linalg.qr(a, mode=mode)
        assert_orthonormal(q, dtype)
        assert (np.tril(r, -1) == 0).all()
        assert_small(wide(q) @ wide(r) - a, largest(a), dtype)
        assert_close(r[0], np.linalg.qr(a[0], mode)[1], atol=1e4 * np.finfo(dtype).eps)


def assert_leaders_are_positive(columns):
    sizes = np.abs(columns) ** 2
    first = (sizes >= 0.998 * sizes.max(-2, keepdims=True)).argmax(-2)[..., None, :]
    np.testing.assert_allclose(np.angle(np.take_along_axis(columns, first, -2)), 0, atol=1e-6)


@each_dtype
@each_side
def test_eigh(n, dtype):
    a = any_matrices(n, n, dtype)
    a = a + adjoint(a)
    w, v = map(wide, linalg.eigh(a))
    assert_orthonormal(v, dtype)
    assert_leaders_are_positive(v)
    assert_small(a @ v - v * w[:, None], largest(a), dtype)
    for values in (w, wide(linalg.eigvalsh(a))):
        expected = np.linalg.eigvalsh(wide(a))[:, None]
        assert_small(values[:, None] - expected, largest(expected), dtype)


@each_dtype
@pytest.mark.parametrize("n", [1, 2, 3, 4, 13, 40])
def test_eig(n, dtype):
    a = np.concatenate([any_matrices(n, n, dtype), np.roll(np.eye(n, dtype=dtype), 1, 0)[None]])
    w, v = map(np.asarray, linalg.eig(a))
    assert w.dtype == v.dtype == np.result_type(dtype, np.complex64)
    assert_small(wide(a) @ v - v * wide(w)[:, None], largest(a), dtype)
    np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, 1e-5)
    assert_leaders_are_positive(v)
    assert_close(linalg.eigvals(a[0]), np.sort_complex(np.linalg.eigvals(wide(a[0]))), 1e-4)


@pytest.mark.parametrize("n", [2, 5])
def test_balancing_does_not_spoil_eigenvectors(n):
    a = normal(300, n, n) * 10 ** np.random.default_rng(0).uniform(-100, 0, (300, n, n))
    w, v = map(np.asarray, linalg.eig(a))
    assert_small(a @ v - v * w[:, None], largest(a), a.dtype, 16)


def test_eig_balances_a_badly_scaled_matrix():
    a, scales = normal(5, 5), np.geomspace(1, 1e40, 5)
    expected = np.sort_complex(np.linalg.eigvals(a))
    assert_close(linalg.eigvals(a * scales / scales[:, None]), expected, 1e-12, 0)


@each_dtype
@each_shape
def test_svd(m, n, dtype):
    a, k = any_matrices(m, n, dtype), min(m, n)
    expected = np.linalg.svdvals(wide(a))[:, None]
    assert_small(wide(linalg.svdvals(a))[:, None] - expected, largest(expected), dtype)
    for full in (True, False)[: 1 + (m != n)]:
        u, s, vh = map(wide, linalg.svd(a, full_matrices=full))
        assert (u.shape[1:], vh.shape[1:]) == (((m, m), (n, n)) if full else ((m, k), (k, n)))
        assert_orthonormal(u, dtype)
        assert_orthonormal(adjoint(vh), dtype)
        assert_leaders_are_positive(adjoint(vh))
        assert_small(s[:, None] - expected, largest(expected), dtype)
        assert_small(u[..., :k] * s[:, None] @ vh[:, :k] - a, largest(expected), dtype)


@each_dtype
@pytest.mark.parametrize(("m", "n"), [(3, 3), (6, 4), (4, 6), (40, 13)])
def test_least_squares(m, n, dtype):
    a, b = any_matrices(m, n, dtype)[[0, 1, 2, 6, 8, 9, 11]], normal(m, 2, dtype=dtype)
    rtol = np.finfo(dtype).eps * max(m, n)
    inverse, ranks = np.linalg.pinv(wide(a), rtol=rtol), np.linalg.matrix_rank(wide(a), rtol=rtol)
    x, residuals, rank, s = linalg.lstsq(a, b)
    assert_small(wide(x) - inverse @ b, largest(inverse), dtype, 200)
    assert_small(wide(linalg.pinv(a)) - inverse, largest(inverse), dtype, 50)
    assert_close(residuals, (np.abs(b - a @ inverse @ b) ** 2).sum(-2), 1e-4, 1e-6)
    assert_close(s[0], np.linalg.svdvals(a[0]))
    assert_same(rank, ranks)
    assert_same(linalg.matrix_rank(a), ranks)


def test_tolerances_may_differ_along_the_batch():
    a, rtol = np.stack([np.diag([4.0, 2, 1])] * 2), np.array([0.3, 0.6])
    assert_same(linalg.matrix_rank(a, rtol=rtol), np.array([2, 1]))
    assert_close(linalg.pinv(a, rtol=rtol), np.linalg.pinv(a, rtol=rtol))
    assert_close(linalg.lstsq(a, np.ones(3), rtol).solution, [[0.25, 0.5, 0], [0.25, 0, 0]])


@each_dtype
@each_side
def test_determinants(n, dtype):
    a = np.concatenate([regular_matrices(n, dtype)[[0, 2, 3]], np.zeros((1, n, n), dtype)])
    for actual, expected in zip(linalg.slogdet(a), np.linalg.slogdet(wide(a)), strict=True):
        assert_close(actual, expected, 1e-4)
    assert_close(linalg.det(a[::3]), np.linalg.det(wide(a[::3])), 1e-4)


def test_det_overflows_only_if_its_value_does():
    for order in ([0, 1, 2, 3], [0, 2, 1, 3], [2, 3, 0, 1]):
        assert_close(linalg.det(np.diag(np.array([1e200, -1e200, 1e-200, 3e-200])[order])), -3)
    assert_same(linalg.det(np.diag([1e200, 1e200])), np.float64(np.inf))
    assert_same(linalg.det(np.diag([1e200, 1e200, 1e200, 0])), np.float64(0))


@each_dtype
@pytest.mark.parametrize("n", [1, 3, 13])
def test_expm_of_normal_matrices(n, dtype):
    a = normal(n, n, dtype=dtype)
    a = np.stack([(a + adjoint(a)) * scale for scale in (0, 1e-12, 0.01, 1, 4)])
    w, v = np.linalg.eigh(wide(a))
    expected = v * np.exp(w)[:, None] @ adjoint(v)
    assert_small(wide(linalg.expm(a)) - expected, largest(expected) * (1 + largest(a)), dtype)


@pytest.mark.parametrize(
    ("first", "corner", "second"),
    [(1, 1e8, -1), (-1e10, 1e10, -1), (-600, 1, -50), (700, 0, -700), (0.5, 1e300, 0)],
)
def test_expm_keeps_each_element_of_a_badly_scaled_triangle(first, corner, second):
    coupling = corner * (math.exp(first) - math.exp(second)) / (first - second)
    expected = [[math.exp(first), coupling], [0, math.exp(second)]]
    assert_close(linalg.expm(np.array([[first, corner], [0.0, second]])), expected, 1e-11, 0)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_norms_of_complex_vectors_stay_in_range(dtype):
    x, info = np.append(normal(6, dtype=dtype), np.zeros(1, dtype)), np.finfo(dtype)
    for order in (0, 1, 2, 3, np.inf, -np.inf):
        for scale in (1, info.max / 100, info.tiny * 1e4):
            actual = linalg.vector_norm(x * scale, ord=order)
            assert np.asarray(actual).dtype == info.dtype
            assert_close(actual, np.linalg.norm(x, order) * (scale if order else 1), atol=0)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_norms_and_products(dtype):
    x, y = normal(2, 3, 4, dtype=dtype), normal(3, 1, seed=1)
    for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf):
        assert_close(linalg.matrix_norm(x, ord=order), np.linalg.matrix_norm(x, ord=order))
        assert_close(linalg.norm(x, order, (2, 0), True), np.linalg.norm(x, order, (2, 0), True))
    assert_close(linalg.norm(x), np.linalg.norm(x))
    assert_close(linalg.norm(x, 3, 1), np.linalg.norm(x, 3, 1))
    assert_close(linalg.cross(x, y, axis=-2), np.cross(x, y, axis=-2))
    assert_close(linalg.outer(x[0, 0], y[:, 0]), np.outer(x[0, 0], y))
    assert_same(linalg.diagonal(x, offset=1), np.linalg.diagonal(x, offset=1))
    assert_close(linalg.trace(x, offset=-1), np.linalg.trace(x, offset=-1))
    assert linalg.trace(x, dtype=jf.complex64).dtype == jf.complex64
    for power in (-3, 0, 1, 6):
        assert_close(
            linalg.matrix_power(x[..., 1:], power), np.linalg.matrix_power(x[..., 1:], power)
        )
    fibonacci = np.array([[1, 1], [1, 0]])
    assert_same(linalg.matrix_power(fibonacci, 90), np.linalg.matrix_power(fibonacci, 90))


@pytest.mark.parametrize(
    ("a", "b"),
    [((), (3,)), ((2,), (3,)), ((), (2, 3, 4)), ((1, 2), (5, 1, 3, 2)), ((2, 1), (5, 3, 1))],
)
def test_batches_broadcast(a, b):
    a, b = normal(*a, 3, 3), normal(*b)
    assert_close(linalg.solve(a, b), np.linalg.solve(a, b))
    assert_close(linalg.lstsq(a, b).solution, np.linalg.solve(a, b))
    assert_close(linalg.lu_solve(linalg.lu_factor(a), b), np.linalg.solve(a, b))


SQUARE = ["cholesky", "det", "eigh", "eigvalsh", "inv", "slogdet"]
OBLONG = ["matrix_norm", "pinv", "qr", "svd", "svdvals"]


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (0, 12, 12), (3, 0), (0, 3)])
def test_empty_matrices_and_batches(shape):
    a, b = np.zeros(shape), np.ones(shape[-2])
    is_square = shape[-1] == shape[-2]
    for name in OBLONG + SQUARE * is_square:
        results = as_tuple(getattr(linalg, name)(a)), as_tuple(getattr(np.linalg, name)(a))
        for actual, expected in zip(*results, strict=True):
            assert_same(actual, expected)
    p, lower, upper = linalg.lu(a)
    assert_same(p @ lower @ upper, a)
    assert_same(linalg.lstsq(a, b).solution, np.linalg.pinv(a) @ b)
    assert_same(linalg.matrix_rank(a), np.zeros(shape[:-2], np.int64))
    if is_square:
        assert_same(linalg.solve(a, b), np.linalg.solve(a, b))
        assert_same(linalg.expm(a), a)
        assert_same(linalg.eig(a).eigenvectors, a.astype(complex))
        assert_same(linalg.eigvals(a), np.zeros(shape[:-1], complex))


@pytest.mark.parametrize("n", [3, 12])
def test_vmap_over_no_lanes(n):
    for name in [*OBLONG, *SQUARE, "eig", "expm"]:
        for result in as_tuple(jf.vmap(getattr(linalg, name))(jf.zeros((0, n, n)))):
            assert np.asarray(result).shape[0] == 0


@pytest.mark.parametrize(("given", "expected"), [("int32", "float32"), ("float16", "float16")])
def test_other_dtypes(given, expected):
    a = np.array([[4, 1], [1, 3]], given)
    for name in OBLONG + SQUARE:
        result = as_tuple(getattr(linalg, name)(a))[-1]
        assert np.asarray(result).dtype == expected
        assert_close(abs(result), abs(as_tuple(getattr(np.linalg, name)(wide(a)))[-1]), 1e-3)
    assert linalg.solve(a, np.ones(2)).dtype == jf.float64


@pytest.mark.parametrize("n", [2, 3, 13, 70])
@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (linalg.cholesky, "cholesky: the matrix is not positive definite"),
        (linalg.inv, "inv: the matrix is singular"),
        (lambda a, **how: linalg.solve(a, np.ones(a.shape[-1]), **how), "solve: .* singular"),
        (lambda a, **how: linalg.solve_triangular(a, a, **how), "solve_triangular: .* singular"),
        (lambda a, **how: linalg.cho_solve((a, True), a, **how), "cho_solve: .* singular"),
        (lambda a, **how: linalg.lu_solve(linalg.lu_factor(a), a, **how), "lu_solve: .* singular"),
    ],
)
def test_a_bad_matrix_is_an_error_or_alone_is_nan(function, cause, n):
    a = np.stack([np.eye(n)] * 3)
    a[1, 0, 0], a[2, -1, -1] = 0, 0
    for bad in a[1:]:
        with pytest.raises(ValueError, match=cause):
            np.asarray(function(bad))
    lenient = jf.vmap(lambda x: function(x, on_failure="nan"))(a)
    assert_same(lenient[0], np.asarray(function(a[0])))
    assert np.isnan(lenient[1:]).all()
    if n == 3:
        with pytest.raises(ValueError, match=cause):
            np.asarray(jf.grad(lambda x: jf.sum(function(x)))(a))
        slopes = jf.grad(lambda x: jf.sum(function(x, on_failure="nan")))(a)
        assert np.isnan(slopes).any(axis=(1, 2)).tolist() == [False, True, True]


@pytest.mark.parametrize("n", [2, 3, 13])
@pytest.mark.parametrize("name", ["eig", "eigh", "svd", "pinv", "expm", "det"])
def test_a_matrix_that_is_not_finite_alone_gives_nan(name, n):
    a = np.stack([np.eye(n)] * 3)
    a[1, 1, 0], a[2, 0, 1] = np.nan, np.nan if name == "det" else np.inf
    for result in as_tuple(getattr(linalg, name)(a)):
        assert np.isfinite(result[0]).all()
        assert np.isnan(result[1:]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linalg.inv(np.ones(3)), r"inv: shape \[3\] has fewer than two axes"),
        (lambda: linalg.eigh(np.ones((2, 3))), r"eigh: .* \[2, 3\] is not square"),
        (lambda: linalg.solve(np.ones((4, 3, 3)), np.ones((4, 3))), "solve: .* 3 rows"),
        (lambda: linalg.solve(np.ones((4, 3, 3)), np.ones((2, 3, 1))), "solve: .*broadcast"),
        (lambda: linalg.inv(np.eye(2), on_failure="zero"), "inv: on_failure"),
        (lambda: linalg.qr(np.eye(2), mode="raw"), "qr: mode"),
        (lambda: linalg.matrix_norm(np.eye(2), ord=3), "matrix_norm: .* not 3"),
        (lambda: linalg.norm(np.ones(2), "fro"), "norm: .* two axes"),
        (lambda: linalg.cross(np.ones(2), np.ones(2)), "cross: .* three elements"),
        (lambda: linalg.outer(np.eye(2), np.ones(2)), "outer: .* one axis"),
        (lambda: linalg.pinv(np.eye(2), rtol=np.ones(2)), "pinv: rtol"),
        (lambda: linalg.matrix_rank(np.eye(2) * np.nan), "matrix_rank: .* not finite"),
        (lambda: linalg.lu_solve((np.eye(2), np.array([0, 2])), np.ones(2)), "names no row"),
        (lambda: linalg.cho_solve(np.eye(2), np.ones(2)), "cho_solve: .* pair"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        np.asarray(call())
