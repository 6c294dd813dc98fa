import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np
import pytest
from agreement import assert_agrees, normal
from jax import lax
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (2, 3, 5), (40, 35)])
def test_packed_qr_is_lapacks(shape, dtype):
    def all_of(a):
        turned, tau = jnp.linalg.qr(a, mode="raw")
        packed = turned.mT
        square = packed[..., : tau.shape[-1]]
        products = [lax.linalg.ormqr(packed, tau, a, transpose=each) for each in (False, True)]
        right = lax.linalg.ormqr(packed, tau, a.mT, left=False)
        return packed, tau, lax.linalg.householder_product(square, tau), products, right

    a = normal(*shape, dtype=dtype)
    a[..., 1:, 0] = 0
    assert_agrees(all_of, a, atol=1e-11)


def test_failed_factorisations_give_nan_or_infinity_and_no_error():
    def all_of(a):
        return jnp.linalg.cholesky(-a), jnp.linalg.solve(a, a[0] ** 2), jnp.linalg.det(a)

    assert_agrees(all_of, np.array([[1.0, 2], [2, 4]]))
    unknown = jnp.full((3, 3), jnp.nan)
    assert jnp.isnan(jnp.linalg.eigvalsh(unknown)).all()
    assert jnp.isnan(jnp.linalg.svdvals(unknown)).all()


def test_only_one_triangle_is_read():
    def all_of(a):
        values = [lax.linalg.eigh(a, lower=x, symmetrize_input=False)[1] for x in (True, False)]
        return values, lax.linalg.cholesky(a, symmetrize_input=False)

    assert_agrees(all_of, normal(4, 4) + 9 * np.eye(4), atol=1e-13)


def test_functions_of_matrices_and_their_gradients():
    def total(a):
        results = jax.scipy.linalg.expm(a), jnp.linalg.pinv(a), jnp.linalg.slogdet(a)[1]
        return sum(x.sum() for x in results) + abs(jnp.linalg.eigvals(a)).sum()

    assert_agrees(jax.value_and_grad(total), normal(12, 12) / 3, rtol=1e-8)


def test_what_jiffy_lacks_runs_on_xla():
    def all_of(a):
        return (
            jax.scipy.linalg.sqrtm(a),
            jax.scipy.linalg.hessenberg(a),
            lax.linalg.qr(a, pivoting=True),
        )

    assert_agrees(all_of, normal(4, 4), atol=1e-12)


def test_sorts_put_nan_last_and_keep_ties_in_order():
    def all_of(x, y):
        by_both = lax.sort((x > 0, y, x), dimension=0, num_keys=2)
        return jnp.argsort(x), jnp.sort(x, descending=True), by_both, lax.top_k(x, 4)

    x = np.array([[0.0, -0.0, np.nan, 1, 0.0, -np.inf, 1], [2, 2, -0.0, 0.0, np.inf, -3, np.nan]])
    assert_agrees(all_of, x, normal(2, 7, dtype=complex))


def test_a_sort_by_any_comparator():
    by_size = jax.extend.core.Primitive("by_size")
    by_size.def_abstract_eval(lambda x: x)

    def rule(_, x):
        sort = stablehlo.SortOp([x.type], [x], dimension=mlir.i64_attr(1), is_stable=True)
        scalar = mlir.ir.RankedTensorType.get([], x.type.element_type)
        block = sort.comparator.blocks.append(scalar, scalar)
        with mlir.ir.InsertionPoint(block):
            sizes = map(stablehlo.abs, block.arguments)
            less = stablehlo.ComparisonDirectionAttr.get("LT")
            stablehlo.return_([stablehlo.compare(*sizes, less)])
        return sort.results

    mlir.register_lowering(by_size, rule)
    x = np.random.default_rng(0).integers(-9, 9, (3, 37))
    wanted = [sorted(row, key=abs) for row in x]
    np.testing.assert_array_equal(jax.jit(by_size.bind)(x), wanted)


@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_any_reducer_and_running_totals(count):
    def all_of(x, bits):
        def larger(a, b):
            return jax.tree.map(lambda p, q: jnp.where(a[0] > b[0], p, q), a, b)

        pair = lax.reduce((x, bits), (-np.inf, np.int64(0)), larger, [1])
        running = lax.cumsum, lax.cumprod, lax.cummax, lax.cumlogsumexp
        totals = [f(x, 1, reverse=True) for f in running]
        started = x.max(1, initial=0.5)
        return pair, jnp.bitwise_xor.reduce(bits, 1), x.prod(1), totals, started

    assert_agrees(all_of, normal(2, count), normal(2, count).view(np.int64), rtol=1e-11)
