"""Discrete Fourier transforms of any length, as in NumPy and the array API.

They work in double precision for float64 and complex128, and otherwise in single. The input is cut
short, or padded with zeros, to suit a length `n`, or the lengths `s`. `norm` names the direction
that is divided by the length; with "ortho", each is divided by its square root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from jiffy import _core
from jiffy._device import check_device
from jiffy._dtypes import DTypeLike, float32
from jiffy._tensor import Axes, Tensor, TensorLike

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"] | None


def fft(x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The transform along one axis."""
    return _core.fft(x, n, axis, norm)


def ifft(x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `fft`."""
    return _core.ifft(x, n, axis, norm)


def rfft(x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """Of real numbers: the first `n // 2 + 1` terms, since the others are their conjugates."""
    return _core.rfft(x, n, axis, norm)


def irfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> Tensor:
    """`n` real numbers from the terms that `rfft` gives. By default `n` is `2 * (terms - 1)`."""
    return _core.irfft(x, n, axis, norm)


def hfft(x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The real transform of a signal whose second half mirrors the conjugates of its first, `x`."""
    return _core.hfft(x, n, axis, norm)


def ihfft(
    x: TensorLike, /, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> Tensor:
    """The inverse of `hfft`."""
    return _core.ihfft(x, n, axis, norm)


def fftn(
    x: TensorLike,
    /,
    s: Sequence[int] | None = None,
    axes: Axes | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """The transform along several axes: by default all, or the last `len(s)`."""
    return _core.fftn(x, s, axes, norm)


def ifftn(
    x: TensorLike,
    /,
    s: Sequence[int] | None = None,
    axes: Axes | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """The inverse of `fftn`."""
    return _core.ifftn(x, s, axes, norm)


def rfftn(
    x: TensorLike,
    /,
    s: Sequence[int] | None = None,
    axes: Axes | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """`rfft` along the last of the axes, and `fft` along the others."""
    return _core.rfftn(x, s, axes, norm)


def irfftn(
    x: TensorLike,
    /,
    s: Sequence[int] | None = None,
    axes: Axes | None = None,
    norm: Norm = "backward",
) -> Tensor:
    """The inverse of `rfftn`."""
    return _core.irfftn(x, s, axes, norm)


def fft2(
    x: TensorLike, /, s: Sequence[int] | None = None, axes: Axes = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`fftn` along the last two axes."""
    return _core.fftn(x, s, axes, norm)


def ifft2(
    x: TensorLike, /, s: Sequence[int] | None = None, axes: Axes = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`ifftn` along the last two axes."""
    return _core.ifftn(x, s, axes, norm)


def rfft2(
    x: TensorLike, /, s: Sequence[int] | None = None, axes: Axes = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`rfftn` along the last two axes."""
    return _core.rfftn(x, s, axes, norm)


def irfft2(
    x: TensorLike, /, s: Sequence[int] | None = None, axes: Axes = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`irfftn` along the last two axes."""
    return _core.irfftn(x, s, axes, norm)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """The frequency of each term of a transform of `n` samples that lie `d` apart."""
    check_device(device)
    return _core.fftfreq(n, d, float32 if dtype is None else dtype)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Tensor:
    """As `fftfreq`, for the terms of `rfft`."""
    check_device(device)
    return _core.rfftfreq(n, d, float32 if dtype is None else dtype)


def fftshift(x: TensorLike, /, axes: Axes | None = None) -> Tensor:
    """Moves the term of frequency 0 to the middle of these axes, or of all."""
    return _core.fftshift(x, axes)


def ifftshift(x: TensorLike, /, axes: Axes | None = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _core.ifftshift(x, axes)
