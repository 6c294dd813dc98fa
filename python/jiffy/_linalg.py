"""Products, diagonals and norms."""

from __future__ import annotations

from collections.abc import Sequence

from jiffy import _core
from jiffy._tensor import Axes, Tensor, TensorLike

__all__ = [
    "diag",
    "diagonal",
    "dot",
    "einsum",
    "matmul",
    "norm",
    "outer",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]


def matmul(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 @ x2`: the matrix product over the last two axes, with the others broadcast."""
    return _core.matmul(x1, x2)


def tensordot(x1: TensorLike, x2: TensorLike, /, axes: int | Sequence[Axes] = 2) -> Tensor:
    """Sums products over so many last and first axes, or over a pair of lists of axes."""
    if not isinstance(axes, Sequence):
        return _core.tensordot(x1, x2, axes)
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes must be a count or a pair of lists, not {axes}")
    return _core.tensordot_over(x1, x2, axes[0], axes[1])


def vecdot(x1: TensorLike, x2: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Dot products along an axis of each, with the other axes broadcast."""
    return _core.vecdot(x1, x2, axis)


def dot(a: TensorLike, b: TensorLike, /) -> Tensor:
    """NumPy's: over the last axis of `a`, and the last but one of `b` or its only one."""
    return _core.dot(a, b)


def outer(a: TensorLike, b: TensorLike, /) -> Tensor:
    """The matrix of each element of `a` times each element of `b`."""
    return _core.outer(a, b)


def einsum(subscripts: str, /, *operands: TensorLike) -> Tensor:
    """Einstein summation: `einsum("...ij,...jk->...ik", a, b)`."""
    return _core.einsum(subscripts, operands)


def diagonal(x: TensorLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of two axes, as a last axis that replaces them."""
    return _core.diagonal(x, offset, axis1, axis2)


def trace(x: TensorLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """The sum of `diagonal`."""
    return _core.trace(x, offset, axis1, axis2)


def diag(x: TensorLike, /, k: int = 0) -> Tensor:
    """A matrix's diagonal `k`, or the square matrix that has a vector there."""
    return _core.diag(x, k)


def vector_norm(
    x: TensorLike, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """The `ord`-norm of the elements along the axes, taken as one vector."""
    return _core.vector_norm(x, axis, keepdims, ord)


def norm(
    x: TensorLike, /, ord: float | None = None, axis: Axes | None = None, keepdims: bool = False
) -> Tensor:
    """NumPy's `linalg.norm`, but for those that need singular values: see `linalg.norm`."""
    return _core.norm(x, ord, axis, keepdims)
