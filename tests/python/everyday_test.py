"""NumPy's everyday functions, on the inputs that the operation table lacks."""

# ruff: noqa: E501

import inspect
import warnings

import numpy as np
import pytest
from support import assert_close, assert_same, randn

import jiffy as jf

nan, inf = np.nan, np.inf
INPUTS = {
    "V": randn(7, dtype=float),
    "W": randn(4, seed=1, dtype=float),
    "A": randn(4, 6, seed=2, dtype=float),
    "T": randn(3, 4, 5, seed=3, dtype=float),
    "X": np.array([-2, -1.5, 0, 0, 0.25, 1, 3]),
    "Z": randn(7, seed=4, dtype=float) + 1j * randn(7, seed=5, dtype=float),
    "TIED": np.array([1 + 2j, 1 - 1j, 0, 1 + 2j, complex(1, nan), complex(nan, 0), 3]),
    "N": np.array([[1, nan, 3, 3], [nan, nan, nan, nan], [2, 2, -0.0, 0], [5, nan, -1, 8]]),
    "S": np.array([nan, inf, -inf, 0, -0.0, 5e-324, 1e-310, 1.7e308, -2.5, 27]),
    "I": np.array([[3, 0, -4, 3], [0, 0, 7, 1], [3, 0, -4, 3]]),
    "J": np.array([5, 1, 1, 0, 3, 5, 5]),
    "B": np.array([[True, False, True], [False, False, True]]),
    "E": np.zeros(0),
    "E2": np.zeros((3, 0)),
    "LONG": np.random.default_rng(0).integers(-300, 300, 500),
}
TENSORS = {name: jf.asarray(x) for name, x in INPUTS.items()}
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf hazen weibull
closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased""".split()  # noqa: SIM905
MODES = ["symmetric", "linear_ramp", "maximum", "minimum", "mean", "median"]
CONSTANTS = {"nan": nan, "inf": inf, "METHODS": METHODS, "MODES": MODES}

# These also run under `jit`, with every input traced.
STATIC = """
xp.cbrt(S), xp.exp2(S), xp.exp2(Z), xp.exp2(J), xp.sinc(X / 99), xp.sinc(Z), xp.i0(X * 200)
xp.frexp(S), xp.modf(S), xp.modf(J), xp.spacing(S), xp.ldexp(S, [[-2000], [-1070], [3], [2090]])
xp.radians(I), xp.degrees(V), xp.fabs(I), xp.rint(X), xp.rint(J), xp.angle(Z, deg=True)
xp.fmax(N, 2.5), xp.fmin(N, N.T), xp.fmax(B, True), xp.fmod(I, -3), xp.fmod(S, 2), xp.divmod(I, 3)
xp.float_power(I, -1.0), xp.float_power(Z, 2), xp.logaddexp2(S, 1), xp.heaviside(N - 2, 0.5)
xp.nan_to_num(S), xp.nan_to_num(TIED, nan=7), xp.nan_to_num(I), xp.nan_to_num(S, posinf=1, neginf=2)
xp.isposinf(S), xp.isneginf(I), xp.isreal(TIED), xp.iscomplex(TIED), xp.isreal(B), xp.iscomplex(V)
xp.array_equal(N, N), xp.array_equal(N, N, True), xp.array_equal(V, W), xp.array_equal(E, E)
xp.array_equiv(I[::2], I[0]), xp.array_equiv(V, W), xp.gcd(I, 6), xp.lcm(I, J[:4]), xp.gcd(J[:0], 2)
xp.bitwise_count(I), xp.packbits(B), xp.packbits(I, -1, "little"), xp.packbits(B[:0], 0)
[xp.unpackbits(J.astype("uint8"), count=n) for n in (None, 5, -3, 60)]
xp.absolute(I), xp.invert(B), xp.left_shift(J, 2), xp.true_divide(V, 2), xp.amax(A, 0)
xp.hstack([V, 1, W]), xp.hstack([A, A]), xp.vstack([W, A.T]), xp.vstack((1, 2)), xp.hstack([E, J])
xp.dstack([A, A]), xp.dstack([V, V]), xp.column_stack([W, A]), xp.hstack([J, J], dtype="float64")
xp.atleast_1d(V[0], V), xp.atleast_2d(V), xp.atleast_3d(V[0], V, A, T), xp.copy(A)
xp.block([[A, A[:, :1]], [V[:6], 9]]), xp.block([1, J]), xp.block([[[V]]]), xp.block(A)
xp.array_split(V, 3), xp.array_split(A, 8, -1), xp.array_split(V, [2, 9]), xp.array_split(E, 2)
xp.hsplit(A, 2), xp.hsplit(V, [3]), xp.vsplit(A, [1]), xp.dsplit(T, 5)
xp.append(A, 1), xp.append(A, A[:1], 0), xp.append(E, [1, 2]), xp.ediff1d(A, 9, [7, 8])
xp.insert(V, -1, 9), xp.insert(V, 7, [1, 2]), xp.insert(A, 1, W, 1), xp.insert(A, [1], W[:, None], 1)
xp.insert(V, J, X), xp.insert(A, [4, -1, 0, 0], 5, 0), xp.insert(V, slice(1, 5, 2), W[:2])
xp.insert(V, [], 1), xp.insert(E, 0, 1), xp.insert(J, J[1], 8), xp.insert(T, 2, T[:, 0], -2)
xp.delete(A, -1, 1), xp.delete(A, 7), xp.delete(V, J[0]), xp.delete(V[:1], J[3])
xp.resize(A, (5, 7)), xp.resize(A, 3), xp.resize(E, (2, 2)), xp.resize(V, (0, 2))
[xp.rot90(T, k, (2, 0)) for k in range(-3, 5)], xp.fliplr(A), xp.flipud(A)
[xp.rollaxis(T, axis, start) for axis in (0, 1, -1) for start in (0, 1, 3, -1)]
[xp.pad(A, ((2, 9), (13, 1)), mode) for mode in MODES], [xp.pad(I, 3, mode) for mode in MODES]
xp.pad(A, 2, "linear_ramp", end_values=5), xp.pad(A, (1, 2), constant_values=((1, 2), (3, 4)))
xp.linspace(V[0], W, 5, axis=1), xp.linspace(Z[0], 1, 4, False, True), xp.linspace(V[0], 2, 1)
xp.logspace(W, 2, 3, base=2), xp.geomspace(-W[0], -9 * W[0], 4), xp.geomspace(Z[0], Z[1], 3, False)
xp.logspace(0, 2, 3, dtype=int), xp.geomspace(1, 256, 9), xp.logspace(0, 1, 0), xp.identity(2, int)
xp.tri(3, 4, -1), xp.diagflat(B, 1), xp.indices((2, 3)), xp.indices((2, 0), float, True)
[(xp.tril_indices(3, k, 4), xp.triu_indices(4, k, 2)) for k in (-9, -1, 0, 2, 9)]
xp.diag_indices(2, 3), xp.diag_indices_from(N), xp.tril_indices_from(A, 1), xp.triu_indices_from(A)
A[xp.ix_(J[1:5], J[:2])], xp.fromfunction(lambda i, j: i * j, (2, 3)), xp.triu_indices(0)
[(xp.hanning(n), xp.hamming(n), xp.bartlett(n), xp.blackman(n), xp.kaiser(n, 8)) for n in (0, 1, 6)]
xp.meshgrid(V, W, X, sparse=True), xp.zeros_like(I, shape=(2,)), xp.eye(N=2, M=3), xp.array(V, ndmin=3)
xp.select([V > 1, V > 0], [V, J], -1), xp.select([B], [1]), xp.choose(J % 2, [V, 0])
xp.choose(I, [1, 2, 3], mode="wrap"), xp.choose(I, [W, -W], mode="clip"), xp.choose(B, [4, 5])
xp.take(V, I * 3, mode="wrap"), xp.take(A, I, 1, mode="clip"), xp.take_along_axis(A, J, None)
xp.piecewise(X, [X < 0, X > 1], [lambda x: -x, 7, xp.exp]), xp.piecewise(J, J > 2, [1.5])
xp.unravel_index(J, (2, 3)), xp.unravel_index(J[0], (1, 3, 2), "F"), xp.unravel_index(J[:0], 0)
xp.ravel_multi_index((J, J[::-1]), (6, 7), order="F"), xp.ravel_multi_index(I, (2, 3, 4), "wrap")
xp.lexsort((V, J)), xp.lexsort(I), xp.lexsort((I, I % 2), 0), xp.lexsort((TIED[:4],)), xp.lexsort((E,))
xp.sort_complex(TIED[:4]), xp.sort_complex(V), xp.sort(A, None), xp.argsort(J, kind="stable")
xp.partition(V, 3)[3], xp.partition(A, [0, -1], 0)[::3], V[xp.argpartition(V, -2)[-2]]
xp.isin(I, J), xp.isin(N, N[0]), xp.isin(V, E), xp.isin(E, V), xp.isin(TIED, [3, 1 + 2j], invert=True)
xp.isin(LONG, LONG[:99] + 1), xp.isin(LONG / 2, LONG[:99]), xp.isin(LONG << 40, LONG[:99] << 41)
xp.median(N), xp.median(N, 1), xp.median(T, (0, -1), keepdims=True), xp.median(J), xp.median(B, 0)
xp.median(E), xp.median(E2, 1), xp.median(E2, 0), xp.median(S[1:]), xp.median(V[0]), xp.median(S[1:2])
[xp.quantile(A, [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], -1, method=method) for method in METHODS]
[xp.nanpercentile(N, [[0, 25], [50, 70]], 0, method=method, keepdims=True) for method in METHODS]
xp.percentile(J, 30), xp.percentile(J, 30, method="lower"), xp.quantile(N, 0.3, 1), xp.quantile(V, J / 8)
xp.nanmedian(N), xp.nanmedian(N, 1), xp.nanquantile(T, 0.3, (2, 0)), xp.nanmedian(I, 0), xp.nanmedian(E)
[getattr(xp, "nan" + f)(N, k) for f in ("sum", "prod", "mean", "var", "max", "min") for k in (None, 1)]
xp.nanstd(N, 0, ddof=2, keepdims=True), xp.nanmean(I, -1), xp.nansum(B), xp.nanmean(E), xp.nanmax(I)
xp.nansum(TIED), xp.nanmean(TIED), xp.nanvar(TIED), xp.nancumsum(N), xp.nancumprod(N, -2), xp.nanmin(S)
xp.nanargmax(N, 0), xp.nanargmin(N), xp.nanargmax(I, -1, keepdims=True), xp.ptp(I, 1), xp.ptp(N)
xp.average(A), xp.average(A, 0, W, True), xp.average(T, (2, 1), A[:, :5].T, keepdims=True)
xp.average(J, weights=J), xp.average(Z, weights=V), xp.average(A, -1, returned=True)
xp.sum(A, 1, where=A > 0, initial=2), xp.prod(I, where=I != 0), xp.sum(B, where=B[0]), xp.mean(I, dtype=float)
xp.max(A, 0, where=A < 0, initial=-1), xp.min(E2, 1, initial=3), xp.max(N, 1, initial=2.5)
xp.mean(A, 1, where=V[:6] > 0), xp.std(A, 0, ddof=1, where=A > -9), xp.all(B, 1, where=B[1]), xp.any(I, where=I == 0)
xp.cov(A), xp.cov(V), xp.cov(V, X, bias=True), xp.cov(A, rowvar=False, ddof=2), xp.cov(Z, V), xp.cov(I)
xp.cov(V, X, fweights=J), xp.cov(V, X, aweights=V * V, fweights=J), xp.cov(W[:1]), xp.cov(B)
xp.corrcoef(A), xp.corrcoef(V, Z), xp.corrcoef(V), xp.corrcoef(I.T), xp.corrcoef(A, W, False)
xp.digitize(N, X), xp.digitize(N, X[::-1]), xp.digitize(X, X, True), xp.digitize(X, X[::-1], True)
xp.histogram(T), xp.histogram(J, 5), xp.histogram(N, 3, (0, 3)), xp.histogram(E, 2), xp.histogram(J[:1])
xp.histogram(N, X), xp.histogram(V, 4, density=True, weights=J), xp.histogram(J, [0, 1, 5]), xp.histogram(V, 2, weights=Z)
xp.histogram_bin_edges(V, 3), xp.histogram2d(V, X, (2, 3), density=True), xp.histogram2d(V, V, X, weights=V)
xp.histogramdd(A.T, 2, weights=V[:6]), xp.histogramdd([V, X], [X[3:], 2], [None, (0, 1)], True)
xp.interp(N, X, V), xp.interp(X, X, V), xp.interp(S, X, V, -7, 7), xp.interp(A, X, Z), xp.interp(V, [0], [3])
xp.interp(A * 4, V, X, period=3), xp.interp(J / 2, [0, 1, 2, 3], [1, inf, inf, 2]), xp.interp(E, X, V)
xp.gradient(A), xp.gradient(J, 0.5), xp.gradient(T, 2, W, axis=(0, -2), edge_order=2), xp.gradient(Z, V)
xp.gradient(V[:2], V[:2]), xp.gradient(V[:3], edge_order=2), xp.gradient(A, axis=-1)
xp.trapezoid(A), xp.trapezoid(A, W, axis=0), xp.trapezoid(A, A * A), xp.trapezoid(Z, dx=2), xp.trapezoid(J, J)
xp.trapezoid(E), xp.trapezoid(E2, axis=0), xp.trapezoid(V[:1], V[:1]), xp.trapezoid(W, A.T)
xp.unwrap(A * 9), xp.unwrap(A * 9, 7, 0), xp.unwrap(LONG / 1, period=6), xp.unwrap(E), xp.unwrap(N * 5)
[f(p, q, m) for f in (xp.convolve, xp.correlate) for p, q in ((Z, W), (W, Z), (V, Z)) for m in ("full", "same", "valid")]
xp.convolve(J, J[:2], "same"), xp.convolve(V, 2), xp.convolve(V, [1, inf, 2]), xp.correlate(V, [nan, 1, 2], "same")
xp.inner(A, A), xp.inner(V, 2), xp.vdot(Z, Z), xp.vdot(A, A.T), xp.kron(A, W), xp.kron(J, I), xp.kron(E, V)
xp.matvec(T, T[:, 0]), xp.vecmat(Z[:4], T), xp.cross(A[:, :3], V[:3]), xp.cross(T, I[:, :, None], 0, 0, 1)
xp.polyval(W, A), xp.polyval(J, Z), xp.polyval(E, V), xp.polyval([2], V), xp.polyval(A, V[:6]), xp.polyval(J, 2)
xp.polyadd(V, W), xp.polysub(1, J), xp.polymul(V, W), xp.polydiv(V, W), xp.polydiv(W, V), xp.polydiv(V, 2)[0]
xp.polyder(V, 2), xp.polyder(J), xp.polyder(W, 9), xp.polyint(V), xp.polyint(Z, 2, [1, 2]), xp.polyint(J, 2, 3)
xp.poly(V), xp.poly(Z), xp.poly(A[:, :4]), xp.vander(V, 3), xp.vander(J, increasing=True), xp.vander(V, 0)
xp.polyfit(V, X, 2), xp.polyfit(W, A, 1, w=W, cov=True), xp.polyfit(V, Z, 1), xp.polyfit(V, X, 2, cov="unscaled")
xp.apply_along_axis(xp.diag, 1, T), xp.apply_along_axis(xp.dot, -1, A, V[:6]), xp.apply_over_axes(xp.sum, T, [0, -1])
xp.vectorize(lambda p, q: (p * q, p - q))(A, W[:, None]), xp.vectorize(xp.polyval, excluded={0})(W, V)
xp.vectorize(xp.dot, signature="(m, n), (n) -> (m)")(T, V[:5]), xp.vectorize(lambda p, q: p + q)(V, q=2)
xp.reshape(A, (3, -1), order="F"), xp.ravel(T, "F"), xp.clip(V, a_min=0, a_max=1), xp.trace(I, dtype=float)
T.take(J[1:4], 1), A.repeat(2, 0), A.diagonal(1), A.trace(), A.argsort(0), X.searchsorted(V, "right"), A.flatten("F")
"""
DATA_DEPENDENT = """
xp.where(I), xp.where(E), xp.argwhere(N), xp.argwhere(V[0]), xp.flatnonzero(B), xp.argwhere(E2), I.nonzero()
xp.compress(J[:3] > 1, A, 0), xp.compress(J, A), xp.extract(I, A[:3, :4]), xp.extract(E, E), A.compress(J[1:], 1)
xp.delete(V, J), xp.delete(A, slice(None, None, -2), 1), xp.delete(V, V > 0), xp.delete(V, []), xp.insert(V, J > 2, 0)
xp.trim_zeros(J[3:4]), xp.trim_zeros(I[1], "f"), xp.trim_zeros(I[0, 1:], "B"), xp.trim_zeros(xp.pad(I, 1)), xp.trim_zeros(E)
xp.unique(N), xp.unique(N, equal_nan=False), xp.unique(N, True, True, True), xp.unique(B, return_counts=True)
xp.unique(I, True, True, True, 0), xp.unique(I, axis=-1), xp.unique(E, True, True, True), xp.unique(V[0])
xp.unique(TIED, return_counts=True)[1], xp.unique(E2, axis=0), xp.unique(T > 1, axis=1, return_inverse=True)
[f(p, q) for f in (xp.union1d, xp.intersect1d, xp.setdiff1d, xp.setxor1d) for p, q in ((I, J), (N, N[3]), (E, X), (J, X), (B, B))]
xp.intersect1d(I, J, return_indices=True), xp.setdiff1d(V, V[2:4], True), xp.intersect1d(E, E)
xp.bincount(J), xp.bincount(J, V, 9), xp.bincount(J[:0], minlength=2), xp.bincount(B[0]), xp.histogram(T, "auto")
xp.sort_complex(xp.roots([0, *W, 0]).round(9)), xp.sort_complex(xp.roots(Z)), xp.mask_indices(3, xp.triu, 1), xp.ix_(B[0], J)
xp.polyfit(V, X, 2, full=True)[2:4], xp.fromiter(range(3), "int8"), xp.frombuffer(b"abcd", "uint8", 2, 1)
"""


def results(call, xp, inputs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return jf.tree.leaves(eval(call, {**CONSTANTS, **inputs, "xp": xp}))


def assert_agree(actual, expected):
    """Integers give float32, where NumPy gives float64."""
    assert len(actual) == len(expected)
    for at, (got, wanted) in enumerate(zip(actual, map(np.asarray, expected), strict=True)):
        assert (at, got.shape, got.dtype.kind) == (at, wanted.shape, wanted.dtype.kind)
        tolerance = 1e-6 if got.dtype in (jf.float32, jf.complex64) else 1e-11
        scale = np.median(np.abs(wanted[np.isfinite(wanted)])) if np.isfinite(wanted).any() else 0
        np.testing.assert_allclose(
            got, wanted, tolerance, tolerance * min(scale, 1), err_msg=str(at)
        )


@pytest.mark.parametrize("call", STATIC.strip().splitlines())
def test_a_call_means_what_it_does_in_numpy_with_and_without_jit(call):
    expected = results(call, np, INPUTS)
    assert_agree(results(call, jf, TENSORS), expected)
    assert_agree(jf.jit(lambda inputs: results(call, jf, inputs))(TENSORS), expected)


@pytest.mark.parametrize("call", DATA_DEPENDENT.strip().splitlines())
def test_a_call_whose_shape_depends_on_the_data_means_what_it_does_in_numpy(call):
    assert_agree(results(call, jf, TENSORS), results(call, np, INPUTS))


# J is 5 1 1 0 3 5 5.
SIZED = [
    (lambda x, **k: jf.flatnonzero(x == 5, **k), [0, 5, 6], 0),
    (lambda x, **k: jf.nonzero(x[None] == 1, **k)[1], [1, 2], 0),
    (lambda x, **k: jf.where(x > 9, **k)[0], [], 0),
    (lambda x, **k: jf.argwhere(x < 2, **k)[:, 0], [1, 2, 3], 0),
    (lambda x, **k: jf.extract(x > 1, x, **k), [5, 3, 5, 5], 0),
    (lambda x, **k: jf.compress(x[:2], x, **k), [5, 1], 0),
    (lambda x, **k: jf.unique(x + 1, **k), [1, 2, 4, 6], 1),
    (lambda x, **k: jf.unique(x[:, None] + 1, axis=0, **k)[:, 0], [1, 2, 4, 6], 1),
    (lambda x, **k: jf.union1d(x[:2], x[4], **k), [1, 3, 5], 1),
    (lambda x, **k: jf.intersect1d(x, x + 2, **k), [3, 5], 3),
    (lambda x, **k: jf.setdiff1d(x, [0, 3], **k), [1, 5], 1),
    (lambda x, **k: jf.setxor1d(x, [0, 1, 4], **k), [3, 4, 5], 3),
]


@pytest.mark.parametrize(("f", "whole", "padding"), SIZED)
def test_a_size_cuts_or_pads_a_result_so_that_it_can_be_traced(f, whole, padding):
    x = TENSORS["J"]
    with pytest.raises(TypeError, match=r"shape depends on the data.*give it a size"):
        jf.jit(f)(x)
    for size in (0, 1, 9):
        assert jf.jit(lambda x, n=size: f(x, size=n))(x).tolist() == (whole + [padding] * 9)[:size]
    batch = jf.vmap(lambda x: f(x, size=5, fill_value=-1))(jf.stack([x, x]))
    assert batch.tolist() == [(whole + [-1] * 5)[:5]] * 2


def test_a_total_length_lets_the_counts_of_repeat_be_traced():
    repeated = jf.jit(lambda counts: jf.repeat(jf.arange(3), counts, total_repeat_length=4))
    assert [repeated(np.array(n)).tolist() for n in ([2, 0, 1], [0, 5, 1])] == [
        [0, 0, 2, 2],
        [1] * 4,
    ]
    with pytest.raises(ValueError, match="repeat: a count cannot be negative"):
        repeated(np.array([2, -1, 3])).tolist()


def test_sized_counts_are_padded_with_zero():
    found = jf.jit(lambda x: jf.unique_all(x, size=5))(TENSORS["J"])
    assert [x.tolist() for x in found[1:]] == [
        [3, 1, 4, 0, 3],
        [3, 1, 1, 0, 2, 3, 3],
        [1, 2, 1, 3, 0],
    ]
    assert jf.unique_counts(TENSORS["J"], size=2).counts.tolist() == [1, 2]
    assert jf.jit(lambda x: jf.bincount(x, length=4))(TENSORS["J"]).tolist() == [1, 2, 0, 1]


CHANGES = """
put(A, [1, -1, 1], [7, 8]); put(A, J * 9, V, mode="wrap"); put(I, [-5, 99], 2.5, mode="clip")
place(A, A > 0, W); place(I, I == 0, 9); place(V, V > 9, [])
fill_diagonal(A, 0); fill_diagonal(A.T[:, :2], V, True); fill_diagonal(T[:, :3, :3], [1, 2])
"""


@pytest.mark.parametrize("call", CHANGES.strip().replace("\n", "; ").split("; "))
def test_what_numpy_changes_in_place_is_returned_as_a_copy(call):
    name = call.partition("(")[0]
    (x, *rest), options = eval(call, {**INPUTS, name: lambda *a, **k: (a, k)})
    getattr(np, name)(expected := x.copy(), *rest, **options)
    assert_same(getattr(jf, name)(x, *rest, **options, inplace=False), expected)
    with pytest.raises(ValueError, match="pass inplace=False"):
        getattr(jf, name)(x, *rest, **options)


MISUSES = """
ValueError | hstack: shapes | hstack([A, V])
ValueError | vstack: there are no | vstack([])
ValueError | array_split: there must be | array_split(V, 0)
ValueError | dsplit: it needs 3 | dsplit(A, 2)
ValueError | block: the lists | block([[V], V])
IndexError | insert: position 8 | insert(V, 8, 0)
IndexError | out of range | insert(V, [0, -8], 0)
IndexError | delete: position 0 | delete(E, 0)
IndexError | out of range | delete(V, [1, 7])
ValueError | rot90 | rot90(A, 1, (0, 0))
ValueError | pad: .*'median'., not 'odd' | pad(V, 1, "odd")
ValueError | pad: axis 0 .* is empty | pad(E, 1, "mean")
ValueError | geomspace: neither | geomspace(0, 1)
TypeError | gcd: not defined for float | gcd(V, V)
TypeError | ldexp: the exponent | ldexp(V, V)
TypeError | cbrt.*complex | cbrt(Z)
TypeError | select: a condition must be bool | select([J], [V])
IndexError | out of range | choose(J, [1, 2])
IndexError | out of range | unravel_index(J, (2, 2))
IndexError | out of range | ravel_multi_index((J, -J), (9, 9))
IndexError | out of range | compress(J, W)
ValueError | lexsort: keys of shapes | lexsort((V, W))
ValueError | partition: kth 7 | partition(V, 7)
ValueError | unique | unique(V, size=-1)
ValueError | quantile: q must be from 0 to 1, not 50 | quantile(V, 50)
ValueError | percentile: q must be from 0 to 100 | jit(xp.percentile)(V, nan)
ValueError | quantile: the method must be | quantile(V, 0.5, method="mid")
ValueError | median: .*axis | median(V, 1)
TypeError | median.*complex | median(Z)
ValueError | nanargmax: there is nothing but NaN | nanargmax(N, 1)
ValueError | nanmax: .*no elements | nanmax(E)
ValueError | need `initial` | max(V, where=V > 0)
ValueError | average: the weights add up to 0 | average(V, weights=0 * V)
ValueError | average: weights of shape | average(A, weights=W)
ValueError | cov: shape .* more than two | cov(T)
ValueError | cov: a weight cannot be negative | cov(V, fweights=-J)
ValueError | bincount: a value cannot be -4 | bincount(I[0])
IndexError | out of range | bincount(I[0], length=3)
TypeError | bincount: .*give it a length | jit(xp.bincount)(J)
TypeError | bincount: .*must be integers | bincount(V)
ValueError | digitize: the edges must ascend or descend | digitize(V, J)
ValueError | histogram: the range must be finite | histogram(N)
ValueError | histogram: the range must be finite and ascend | histogram(V, 3, (1, 0))
ValueError | histogram: the edges must ascend | histogram(V, J)
ValueError | histogram: there cannot be 0 bins | histogram(V, 0)
ValueError | histogram: weights of shape | histogram(V, weights=W)
ValueError | interp: xp and fp | interp(V, X, W)
ValueError | interp: the period cannot be 0 | interp(V, X, V, period=0)
ValueError | gradient: axis 0 .* at least 3 | gradient(V[:2], edge_order=2)
ValueError | gradient: positions of shape | gradient(V, W)
ValueError | trapezoid: positions of shape | trapezoid(V, W)
ValueError | convolve: it takes vectors | convolve(V, E)
ValueError | vdot: shapes | vdot(V, W)
ValueError | cross: .*three elements | cross(V, V)
ValueError | polyfit: y of shape | polyfit(V, W, 1)
TypeError | roots: .*strip_zeros | jit(xp.roots)(V)
ValueError | vectorize: shape | vectorize(xp.dot, signature="(n),(n)->()")(V, W)
"""


@pytest.mark.parametrize("row", MISUSES.strip().splitlines())
def test_a_misuse_is_a_clear_error(row):
    kind, pattern, call = row.split(" | ")
    with pytest.raises(eval(kind), match=pattern):
        [np.asarray(x) for x in results("xp." + call, jf, TENSORS)]


def test_infinite_and_huge_samples_have_the_quantiles_that_numpy_loses():
    assert jf.quantile([1, 2, inf], [0.25, 0.5, 0.75, 1]).tolist() == [1.5, 2, inf, inf]
    assert jf.quantile([-inf, -inf, 1], [0, 0.25, 0.75, 1]).tolist() == [-inf, -inf, -inf, 1]
    assert jf.median(np.array([1.7e308, 1.7e308])).item() == 1.7e308
    assert jf.quantile(np.array([-1.7e308, 1.7e308]), 0.5).item() == 0
    assert jf.nanargmax([nan, -inf]).item() == 1


def test_long_float32_totals_and_large_integers_keep_their_digits():
    many = jf.zeros(300_000, jf.int8)
    assert_close(jf.bincount(many, jf.full(many.shape, 0.1)), [30_000], rtol=1e-7)
    times = 1_700_000_000_000 + np.array([0, 10, 30])
    assert jf.interp(times[:2] + 5, times, [0.0, 1.0, 5.0]).tolist() == [0.5, 2]
    assert jf.trapezoid([1.0, 1.0, 2.0], times).item() == 40
    assert jf.gradient([0.0, 10.0, 30.0], times).tolist() == [1, 1, 1]
    assert jf.histogram(times, 2)[0].tolist() == [2, 1]
    assert jf.digitize(times, [1.7e12 + 0.5, 1.7e12 + 20]).tolist() == [0, 1, 2]
    assert jf.quantile(jf.arange(11.0), [0.7], method="lower").tolist() == [7]


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "var", "std", "max", "min", "median"])
def test_a_nan_that_is_left_out_gets_and_gives_no_gradient(name):
    x = np.array([[2, nan, 5, 1], [nan, nan, nan, nan]])
    slopes = jf.grad(lambda x: getattr(jf, "nan" + name)(x, 1)[0])(x)
    expected = np.zeros_like(x)
    expected[0, [0, 2, 3]] = jf.grad(getattr(jf, name))(np.array([2.0, 5, 1]))
    assert_close(slopes, expected)


def test_slopes_at_special_points():
    assert_close(jf.grad(jf.grad(jf.sinc))(0.0), -(np.pi**2) / 3)
    assert_close(jf.grad(jf.grad(jf.i0))(0.0), 0.5)
    assert (jf.grad(jf.cbrt)(0.0).item(), jf.grad(jf.fmod)(0.0, 2.0).item()) == (inf, 1)
    assert jf.grad(jf.interp)(1.0, [0.0, 1.0, 2.0], [0.0, 1.0, 4.0]).item() == 3
    assert jf.grad(lambda x: jf.piecewise(x, [x > 0], [jf.sqrt, jf.negative]))(-1.0).item() == -1


def test_numpys_functions_of_integer_tensors_give_numpys_dtypes():
    for f in (np.median, np.cov, np.gradient, lambda x: np.quantile(x, 0.3, method="lower")):
        assert_same(f(TENSORS["J"]), f(INPUTS["J"]))
    assert isinstance(np.atleast_2d(TENSORS["V"]), np.ndarray)
    assert jf.grad(lambda v: np.atleast_2d(v).sum())(1.0).item() == 1


def test_questions_about_shapes_and_dtypes():
    a, z = TENSORS["A"], TENSORS["Z"]
    assert (jf.shape([[1, 2]]), jf.ndim(a), jf.size(a), jf.size(a, -1), a.itemsize) == (
        (1, 2),
        2,
        24,
        6,
        8,
    )
    assert (jf.iscomplexobj(z), jf.isrealobj(z), jf.iterable(z), jf.iterable(z[0])) == (
        True,
        False,
    ) * 2
    assert (jf.isscalar(z[0]), jf.isscalar(z), jf.isscalar(2), jf.isscalar([2])) == (
        True,
        False,
    ) * 2
    assert [jf.issubdtype(x, np.floating) for x in (jf.bfloat16, jf.int8, a.dtype)] == [
        True,
        False,
        True,
    ]
    assert jf.promote_types(jf.int8, "uint8") is jf.int16
    assert [x.tolist() for x in jf.minmax(TENSORS["I"], 1)] == [[-4, 0, -4], [3, 7, 3]]


def test_options_by_position_are_in_numpys_order():
    """A parameter may be missing, such as `out`, but then the later ones go only by name."""
    for name in sorted(set(dir(jf)) & set(dir(np)) - {"load", "save", "put_along_axis"}):
        ours, theirs = getattr(jf, name), getattr(np, name)
        if not inspect.isfunction(ours) or not inspect.isfunction(inspect.unwrap(theirs)):
            continue
        listed = (inspect.signature(f).parameters.values() for f in (ours, theirs))
        for own, other in zip(*listed, strict=False):
            if own.kind is own.POSITIONAL_OR_KEYWORD and own.default is not own.empty:
                assert own.name in (other.name, other.name.removeprefix("a_")), name


def test_large_integers_keep_their_digits_beside_floats():
    large = [16777216, 16777217, 123456789]
    assert jf.setdiff1d([*large, 2**60 + 1], []).tolist() == [*large, 2**60 + 1]
    assert jf.setdiff1d([2**60 + 1, 2**60 + 3, 2], [0.5, 2.0]).tolist() == [2**60 + 1, 2**60 + 3]
    assert jf.setdiff1d(large, jf.asarray([0.5, 16777216])).tolist() == large[1:]
    assert jf.setdiff1d(large, jf.asarray([16777216 + 0j])).tolist() == large[1:]
    assert jf.setdiff1d([16777216.0], large[1:]).tolist() == [16777216]
    with pytest.raises(TypeError, match="setdiff1d"):
        jf.setdiff1d(large, jf.ones(1, jf.uint64))
    assert_close(jf.corrcoef([1.0, 2, 4], [1700000000, 1700000001, 1700000003])[0, 1], 1)


def test_lists_keep_their_digits_beside_float64():
    x = jf.asarray([0.1, 0.7, 0.9], jf.float64)
    assert jf.intersect1d(x, [0.9, 0.7, 0.1], return_indices=True)[2].tolist() == [2, 1, 0]
    assert jf.setdiff1d([0.1, 0.3], x, assume_unique=True).tolist() == [0.3]
    assert jf.ediff1d([0.1, 0.7], to_begin=x).tolist()[-1] == 0.7 - 0.1
    assert jf.vectorize(lambda a, b: a * b)(x, [0.1]).tolist()[0] == 0.1 * 0.1


def test_numpys_histogram_rules_see_that_a_tensor_holds_integers():
    x = np.arange(1000) % 5
    assert_close(np.histogram_bin_edges(jf.asarray(x), "auto"), np.histogram_bin_edges(x, "auto"))


def test_nan_is_left_out_of_an_integer_product():
    assert jf.nanprod([nan, 2.0], dtype=jf.int64).item() == 2
    assert jf.nancumprod([nan, 2.0], dtype=jf.int64).tolist() == [1, 2]


def test_constant_members_and_positions_work_inside_a_branch():
    def branch(function):
        return jf.jit(lambda x: jf.cond(x[0] == 0, lambda: function(x).sum(), lambda: x[0]))

    assert branch(lambda x: jf.isin(x, list(range(30))))(jf.arange(2000)).item() == 30
    assert branch(lambda x: jf.delete(x, [0, 1]))(jf.arange(4)).item() == 5


@pytest.mark.parametrize(("x", "slope"), [([-1.0, 4.0], 2), ([-1.0, -4.0], 0)])
def test_piecewise_gives_no_nan_to_what_a_piece_captures(x, slope):
    x = jf.asarray(x)
    assert (
        jf.grad(lambda a: jf.piecewise(x, [x > 0], [lambda t: a * jf.sqrt(t), 0]).sum())(2.0)
        == slope
    )
