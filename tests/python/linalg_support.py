"""Matrices for the tests of `jiffy.linalg`, and measures of error."""

import numpy as np

DTYPES = ["float32", "float64", "complex64", "complex128"]
# Written out, as one panel, and in blocks with a ragged end.
SIDES = [1, 2, 3, 4, 7, 13, 70]


def normal(*shape, dtype="float64", seed=0):
    rng = np.random.default_rng([seed, *shape])
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if "complex" in dtype else x).astype(dtype)


def wide(x):
    """In NumPy, in double precision."""
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def with_singular_values(m, n, values, dtype, hermitian=False):
    kind = "complex128" if "complex" in dtype else "float64"
    u = np.linalg.qr(normal(m, min(m, n), dtype=kind))[0]
    v = u if hermitian else np.linalg.qr(normal(n, min(m, n), dtype=kind, seed=1))[0]
    return (u * values) @ adjoint(v)


def regular_matrices(n, dtype, hermitian=False):
    """A stack: well-conditioned, ill-conditioned, huge and tiny. Hermitian ones are definite."""
    info = np.finfo(dtype)
    good = with_singular_values(n, n, np.linspace(2, 1, n), dtype, hermitian)
    bad = with_singular_values(n, n, np.geomspace(1, 50 * info.eps, n), dtype, hermitian)
    stack = np.stack([good, bad, good * info.max**0.8, good * info.tiny**0.7])
    return ((stack + adjoint(stack)) / 2 if hermitian else stack).astype(dtype)


def any_matrices(m, n, dtype):
    """A stack: those kinds, and rank-deficient, graded, clustered and structured ones."""
    info, k = np.finfo(dtype), min(m, n)
    plain = wide(normal(m, n, dtype=dtype))
    spectra = [np.geomspace(1, info.eps, k), np.arange(k) < k // 2, 1 + info.eps * np.arange(k)]
    graded = (
        plain * np.geomspace(info.tiny**0.4, 1, n) * np.geomspace(info.tiny**0.4, 1, m)[:, None]
    )
    kinds = [plain, plain * info.max**0.8, plain * info.tiny**0.7, graded, graded[::-1, ::-1]]
    kinds += [with_singular_values(m, n, values, dtype) for values in spectra]
    kinds += [np.zeros((m, n)), np.ones((m, n)), np.eye(m, n), np.eye(m, n, 1)]
    return np.stack(kinds).astype(dtype)


def largest(a):
    return np.abs(wide(a)).max(axis=(-2, -1), initial=0)


def assert_small(error, size, dtype, roundings=8):
    """Each matrix of errors is within so many roundings of its size, for each of its rows."""
    allowed = roundings * max(error.shape[-2:]) * float(np.finfo(dtype).eps) * size
    assert (largest(error) <= allowed).all(), f"{largest(error)} is over {allowed}"


def assert_solves(a, x, b):
    """By backward error."""
    assert np.asarray(x).dtype == a.dtype
    assert_small(wide(a) @ wide(x) - b, largest(a) * largest(x) + largest(b), a.dtype)


def assert_orthonormal(columns, dtype):
    q = wide(columns)
    assert_small(adjoint(q) @ q - np.eye(q.shape[-1]), q.shape[-2] / q.shape[-1], dtype)
