"""Linear algebra: the array API's extension, and SciPy's solvers.

A matrix is the last two axes of a tensor, and the axes before those are a batch. A right side `b`
is one vector if it has one axis, and otherwise a stack of matrices. A matrix that is singular, or
not positive definite, raises `ValueError` when the work runs; with `on_failure="nan"`, its own
result is NaN instead.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from jiffy import _core
from jiffy._dtypes import DType
from jiffy._linalg import matmul, tensordot, vecdot, vector_norm
from jiffy._manipulation import matrix_transpose
from jiffy._tensor import Axes, Tensor, TensorLike

__all__ = [
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "expm",
    "inv",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

OnFailure = Literal["error", "nan"]
Transpose = Literal[0, 1, 2, "N", "T", "C"]
NormOrder = float | Literal["fro", "nuc"]


class Eigenpairs(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class LeastSquares(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


class Lu(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


class LuFactors(NamedTuple):
    lu: Tensor
    pivots: Tensor


class Qr(NamedTuple):
    Q: Tensor
    R: Tensor


class Slogdet(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class Svd(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def solve(a: TensorLike, b: TensorLike, /, *, on_failure: OnFailure = "error") -> Tensor:
    """The `x` for which `a @ x` is `b`, by elimination with partial pivoting."""
    return _core.solve(a, b, on_failure)


def inv(x: TensorLike, /, *, on_failure: OnFailure = "error") -> Tensor:
    """The inverse. To multiply by it, `solve` is faster and more accurate."""
    return _core.inv(x, on_failure)


def solve_triangular(
    a: TensorLike,
    b: TensorLike,
    trans: Transpose = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    *,
    on_failure: OnFailure = "error",
) -> Tensor:
    """`solve` for one triangle of `a`, or its transpose ("T") or conjugate transpose ("C")."""
    return _core.solve_triangular(a, b, lower, trans, unit_diagonal, on_failure)


def cholesky(x: TensorLike, /, *, upper: bool = False, on_failure: OnFailure = "error") -> Tensor:
    """The triangular factor of the Hermitian part of `x`, which must be positive definite."""
    return _core.cholesky(x, upper, on_failure)


def cho_factor(
    a: TensorLike, lower: bool = False, *, on_failure: OnFailure = "error"
) -> tuple[Tensor, bool]:
    """`cholesky`, as the pair that `cho_solve` takes."""
    return cholesky(a, upper=not lower, on_failure=on_failure), lower


def cho_solve(
    c_and_lower: tuple[TensorLike, bool], b: TensorLike, *, on_failure: OnFailure = "error"
) -> Tensor:
    """`solve`, given the matrix's Cholesky factor, and whether that is the lower one."""
    factor, lower = _pair("cho_solve", "(factor, lower)", c_and_lower)
    return _core.cho_solve(factor, b, lower, on_failure)


def lu(a: TensorLike) -> Lu:
    """`a = P @ L @ U`: a permutation, a lower triangle with a unit diagonal, and an upper one."""
    return Lu(*_core.lu(a))


def lu_factor(a: TensorLike) -> LuFactors:
    """`lu` for `lu_solve`: both triangles in one matrix, and the row exchanged with each row."""
    return LuFactors(*_core.lu_factor(a))


def lu_solve(
    lu_and_piv: tuple[TensorLike, TensorLike],
    b: TensorLike,
    trans: Transpose = 0,
    *,
    on_failure: OnFailure = "error",
) -> Tensor:
    """`solve`, given what `lu_factor` gave for the matrix."""
    factors, pivots = _pair("lu_solve", "(lu, pivots)", lu_and_piv)
    return _core.lu_solve(factors, pivots, b, trans, on_failure)


def _pair(operation: str, parts: str, given: object) -> tuple[object, object]:
    # A matrix of two rows would unpack too.
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise TypeError(f"{operation}: the first argument must be the pair {parts}")
    return given[0], given[1]


def lstsq(a: TensorLike, b: TensorLike, rcond: TensorLike | None = None) -> LeastSquares:
    """The shortest `x` that brings `a @ x` closest to `b`. `rcond` is `matrix_rank`'s `rtol`.

    The residuals are each column's sum of squares, whatever the rank.
    """
    return LeastSquares(*_core.lstsq(a, b, rcond))


def pinv(x: TensorLike, /, *, rtol: TensorLike | None = None) -> Tensor:
    """The Moore-Penrose pseudo-inverse, of the rank that `matrix_rank` gives."""
    return _core.pinv(x, rtol)


def matrix_rank(x: TensorLike, /, *, rtol: TensorLike | None = None) -> Tensor:
    """How many singular values are over `rtol` times the largest: by default, `eps * max(m, n)`."""
    return _core.matrix_rank(x, rtol)


def qr(x: TensorLike, /, mode: Literal["reduced", "complete"] = "reduced") -> Qr:
    """`x = Q @ R`: orthonormal columns, and an upper triangle. "complete" makes `Q` square."""
    return Qr(*_core.qr(x, mode))


def eigh(x: TensorLike, /) -> Eigenpairs:
    """The ascending eigenvalues of the Hermitian part of `x`, and its eigenvectors as columns."""
    return Eigenpairs(*_core.eigh(x))


def eigvalsh(x: TensorLike, /) -> Tensor:
    """The ascending eigenvalues of the Hermitian part of `x`."""
    return _core.eigvalsh(x)


def eig(x: TensorLike, /) -> Eigenpairs:
    """`eigvals`, and the eigenvectors as columns. It does not run on a GPU or in exported C."""
    return Eigenpairs(*_core.eig(x))


def eigvals(x: TensorLike, /) -> Tensor:
    """The complex eigenvalues, in order of their real parts and then of their imaginary parts."""
    return _core.eigvals(x)


def svd(x: TensorLike, /, full_matrices: bool = True) -> Svd:
    """`x = U @ diag(S) @ Vh`, with `S` descending. `full_matrices` makes `U` and `Vh` square."""
    return Svd(*_core.svd(x, full_matrices))


def svdvals(x: TensorLike, /) -> Tensor:
    """The singular values, descending."""
    return _core.svdvals(x)


def det(x: TensorLike, /) -> Tensor:
    """The determinant. Its derivatives are right at a singular matrix too."""
    return _core.det(x)


def slogdet(x: TensorLike, /) -> Slogdet:
    """The determinant as `sign * exp(logabsdet)`, which does not overflow."""
    return Slogdet(*_core.slogdet(x))


def expm(a: TensorLike, /) -> Tensor:
    """The matrix exponential."""
    return _core.expm(a)


def matrix_power(x: TensorLike, n: int, /) -> Tensor:
    """`x @ x @ ...`, `n` times. A negative power is one of the inverse."""
    return _core.matrix_power(x, n)


def matrix_norm(x: TensorLike, /, *, keepdims: bool = False, ord: NormOrder = "fro") -> Tensor:
    """The norm of order "fro", "nuc", 1, 2 or `inf`. A negative order takes the least."""
    return _core.matrix_norm(x, ord, keepdims)


def norm(
    x: TensorLike, /, ord: NormOrder | None = None, axis: Axes | None = None, keepdims: bool = False
) -> Tensor:
    """NumPy's: `vector_norm` over one axis, and `matrix_norm` over two."""
    return _core.linalg_norm(x, ord, axis, keepdims)


def cross(x1: TensorLike, x2: TensorLike, /, *, axis: int = -1) -> Tensor:
    """The cross product of vectors of three elements. The other axes are broadcast."""
    return _core.cross(x1, x2, axis)


def outer(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The matrix of each element of one vector times each element of another."""
    return _core.linalg_outer(x1, x2)


def diagonal(x: TensorLike, /, *, offset: int = 0) -> Tensor:
    """A diagonal of the last two axes. Those above the main one have positive offsets."""
    return _core.diagonal(x, offset, -2, -1)


def trace(x: TensorLike, /, *, offset: int = 0, dtype: DType | None = None) -> Tensor:
    """The sum of `diagonal`."""
    return _core.linalg_trace(x, offset, dtype)
