"""Products, diagonals and norms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from jiffy import _core
from jiffy._dtypes import DTypeLike
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike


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


def inner(a: TensorLike, b: TensorLike, /) -> Tensor:
    """Sums products over the last axis of each."""
    return _core.inner(a, b)


def vdot(a: TensorLike, b: TensorLike, /) -> Tensor:
    """The dot product of all the elements, with the conjugates of `a`."""
    return _core.vdot(a, b)


def matvec(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Matrices times vectors, with the other axes broadcast."""
    return _core.matvec(x1, x2)


def vecmat(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Conjugate vectors times matrices, with the other axes broadcast."""
    return _core.vecmat(x1, x2)


def kron(a: TensorLike, b: TensorLike) -> Tensor:
    """The Kronecker product: a copy of `b` for each element of `a`, times that element."""
    return _core.kron(a, b)


def cross(
    a: TensorLike,
    b: TensorLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Tensor:
    """The cross product of vectors of three elements. `axis` stands for all three axes."""
    if axis is not None:
        axisa = axisb = axisc = axis
    if axisa == axisb == axisc == -1:
        return _core.cross(a, b, -1)
    product = _core.cross(_core.moveaxis(a, axisa, -1), _core.moveaxis(b, axisb, -1), -1)
    return _core.moveaxis(product, -1, axisc)


def convolve(
    a: TensorLike, v: TensorLike, mode: Literal["full", "same", "valid"] = "full"
) -> Tensor:
    """The convolution of two vectors, whose element `k` sums `a[n] * v[k - n]`."""
    return _core.convolve(a, v, mode)


def correlate(
    a: TensorLike, v: TensorLike, mode: Literal["full", "same", "valid"] = "valid"
) -> Tensor:
    """The correlation of two vectors: for each shift `k`, the sum of `a[n + k] * conj(v[n])`."""
    return _core.correlate(a, v, mode)


def einsum(subscripts: str, /, *operands: TensorLike, optimize: object = True) -> Tensor:
    """Einstein summation: `einsum("...ij,...jk->...ik", a, b)`. The order is always optimised."""
    return _core.einsum(subscripts, operands)


def diagonal(x: TensorLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A diagonal of two axes, as a last axis that replaces them."""
    return _core.diagonal(x, offset, axis1, axis2)


def trace(
    x: TensorLike,
    /,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The sum of `diagonal`."""
    if dtype is None:
        return _core.trace(x, offset, axis1, axis2)
    return _core.sum(diagonal(x, offset, axis1, axis2), -1, dtype, False)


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


publish(globals())
