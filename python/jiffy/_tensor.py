"""The tensor class: its attributes, operators, methods and conversions."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn, TypeAlias

import numpy as np

from jiffy import _core, _numpy
from jiffy._device import CPU, check_device
from jiffy._dtypes import DType, DTypeLike, bfloat16, complex64, complex128, float32
from jiffy._indexing import At, IndexMode, take, updated
from jiffy._rounding import rounded

__all__ = ["Tensor", "TensorLike"]

Axes: TypeAlias = int | Sequence[int]
Shape: TypeAlias = int | Sequence[int]

_OPERANDS = (np.generic, list, tuple, complex)
_PROTOCOLS = ("__array__", "__array_interface__", "__dlpack__")
_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
DLPACK_CPU = (1, 0)


def is_operand(other: Any) -> bool:
    """For the extension's operators, which leave anything else to the other's."""
    if isinstance(other, _OPERANDS):
        return True
    if isinstance(other, str | bytes):
        return False
    if isinstance(other, range) or any(hasattr(type(other), name) for name in _PROTOCOLS):
        return True
    return hasattr(other, "__array_interface__") or _core.from_buffer(other, False) is not None


def _one_or_many(numbers: tuple[Any, ...]) -> Any:
    return numbers[0] if len(numbers) == 1 else numbers


def _refuse_out() -> NoReturn:
    raise TypeError("a tensor's methods take no `out`; use the result")


def _restore(data: bytes, shape: tuple[int, ...], dtype: str, is_plain: bool) -> Tensor:
    tensor = _core.from_bytes(data, shape, dtype)
    return _core.as_plain_number(tensor) if is_plain else tensor


@_core.without_collector
class Tensor(_core.Handle):
    """A handle to an immutable array. Operations are recorded, and run when a value is read.

    `x[i] = v` changes this object alone, never a slice or a copy of it. `x += y` is `x = x + y`.
    The reductions take `out=None` only so that NumPy's functions can call them.
    """

    __slots__ = ()
    __module__ = "jiffy"
    # So that `array + tensor` is a tensor.
    __array_priority__ = 100

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent along each axis."""
        return _core.shape(self)

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return _core.dtype(self)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(_core.shape(self))

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(_core.shape(self))

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that the elements would take in a row."""
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> str:
        """Always "cpu"."""
        return CPU

    @property
    def T(self) -> Tensor:
        """A view with the axes in reverse order."""
        return _core.transpose(self)

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        return _core.matrix_transpose(self)

    @property
    def real(self) -> Tensor:
        """The real parts."""
        return _core.real(self)

    @property
    def imag(self) -> Tensor:
        """The imaginary parts, which are zeros unless the tensor is complex."""
        return _core.imag(self)

    @property
    def at(self) -> At:
        """Gives changed copies: `x.at[0].set(1)`, `x.at[indices].add(values)`."""
        return At(self)

    def __getitem__(self, key: object, /) -> Tensor:
        return _core.index(self, key)

    def _assign(self, key: object, value: TensorLike) -> None:
        """`self[key] = value`, once the base class has found that this is no temporary."""
        _core.assign(self, updated(self, key, value, "="))

    def _assign_as_array(self, value: Tensor) -> None:
        """What `+=` does to a NumPy array, for a transform's copy of one."""
        if value.shape != self.shape or not np.can_cast(value.dtype, self.dtype, "same_kind"):
            raise TypeError(
                f"an operator such as += cannot write a {value.dtype}{list(value.shape)} into a "
                f"NumPy array of {self.dtype}{list(self.shape)}; write x = x + y"
            )
        _core.assign(self, value.astype(self.dtype))

    def __len__(self) -> int:
        if not (shape := _core.shape(self)):
            raise TypeError("a tensor without axes has no length, and nothing to iterate over")
        return shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        whole = _core.tensor(self)
        return (whole[at] for at in range(len(whole)))

    def __contains__(self, value: TensorLike) -> bool:
        return bool(_core.equal(self, value).any())

    def __divmod__(self, other: TensorLike, /) -> tuple[Tensor, Tensor]:
        return self // other, self % other

    def __round__(self, ndigits: int = 0, /) -> Tensor:
        return self.round(ndigits)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Tensor:
        """The elements in another dtype. Values never change, so `copy` is only for NumPy code."""
        return _core.astype(self.copy() if _core.is_borrowed(self) else self, dtype)

    def reshape(self, *shape: Shape, order: str = "C") -> Tensor:
        """The same elements in another shape, given as a tuple or as several integers."""
        if order == "C":
            return _core.reshape(self, _one_or_many(shape))
        if order != "F":
            raise ValueError(f"reshape: the order must be 'C' or 'F', not {order!r}")
        return _core.reshape(self.T, np.ravel(_one_or_many(shape))[::-1]).T

    def transpose(self, *axes: Axes | None) -> Tensor:
        """The axes in this order, or in reverse."""
        order = _one_or_many(axes or (None,))
        return self.T if order is None else _core.permute_dims(self, order)

    def swapaxes(self, axis1: int, axis2: int) -> Tensor:
        """With two axes exchanged."""
        return _core.swapaxes(self, axis1, axis2)

    def squeeze(self, axis: Axes | None = None) -> Tensor:
        """Without these axes of extent 1, or without all such."""
        if axis is None:
            axis = [at for at, extent in enumerate(self.shape) if extent == 1]
        return _core.squeeze(self, axis)

    def flatten(self, order: str = "C") -> Tensor:
        """The elements along one axis, in row-major order, or for "F" in column-major."""
        return _core.flatten(self, 0, -1) if order == "C" else self.reshape(self.size, order=order)

    ravel = flatten

    def copy(self) -> Tensor:
        """The same value, which no assignment to this tensor, or to memory it shares, changes."""
        return _core.copy(self) if _core.is_borrowed(self) else _core.tensor(self)

    def clip(
        self, min: TensorLike | None = None, max: TensorLike | None = None, out: None = None
    ) -> Tensor:
        """The elements, kept within bounds."""
        return _core.clip(self if out is None else _refuse_out(), min, max)

    def round(self, decimals: int = 0, out: None = None) -> Tensor:
        """To so many decimal places. A tie goes to the even neighbour."""
        return rounded(self if out is None else _refuse_out(), decimals)

    def conj(self) -> Tensor:
        """The complex conjugates."""
        return _core.conj(self)

    conjugate = conj

    def dot(self, other: TensorLike) -> Tensor:
        """As `jiffy.dot`."""
        return _core.dot(self, other)

    def sum(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """As `jiffy.sum`."""
        return _core.sum(self if out is None else _refuse_out(), axis, dtype, keepdims)

    def prod(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """As `jiffy.prod`."""
        return _core.prod(self if out is None else _refuse_out(), axis, dtype, keepdims)

    def mean(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Tensor:
        """As `jiffy.mean`."""
        return _core.mean(self._as(dtype, out), axis, keepdims)

    def var(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Tensor:
        """As `jiffy.var`, with `ddof` for its correction."""
        return _core.var(self._as(dtype, out), axis, ddof, keepdims)

    def std(
        self,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Tensor:
        """As `jiffy.std`, with `ddof` for its correction."""
        return _core.std(self._as(dtype, out), axis, ddof, keepdims)

    def max(self, axis: Axes | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.max`."""
        return _core.max(self if out is None else _refuse_out(), axis, keepdims)

    def min(self, axis: Axes | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.min`."""
        return _core.min(self if out is None else _refuse_out(), axis, keepdims)

    def all(self, axis: Axes | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.all`."""
        return _core.all(self if out is None else _refuse_out(), axis, keepdims)

    def any(self, axis: Axes | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.any`."""
        return _core.any(self if out is None else _refuse_out(), axis, keepdims)

    def argmax(self, axis: int | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.argmax`."""
        return _core.argmax(self if out is None else _refuse_out(), axis, keepdims)

    def argmin(self, axis: int | None = None, out: None = None, keepdims: bool = False) -> Tensor:
        """As `jiffy.argmin`."""
        return _core.argmin(self if out is None else _refuse_out(), axis, keepdims)

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Tensor:
        """The running totals along an axis, or of all the elements."""
        x = self if out is None else _refuse_out()
        return _core.cumulative_sum(x.flatten() if axis is None else x, axis, dtype, False)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Tensor:
        """The running products along an axis, or of all the elements."""
        x = self if out is None else _refuse_out()
        return _core.cumulative_prod(x.flatten() if axis is None else x, axis, dtype, False)

    def argsort(self, axis: int = -1, kind: str | None = None) -> Tensor:
        """As `jiffy.argsort`."""
        return _core.argsort(self, axis, False)

    def searchsorted(
        self, v: TensorLike, side: str = "left", sorter: TensorLike | None = None
    ) -> Tensor:
        """As `jiffy.searchsorted`."""
        return _core.searchsorted(self, v, side, sorter)

    def nonzero(self) -> tuple[Tensor, ...]:
        """As `jiffy.nonzero`."""
        return tuple(_core.nonzero_sized(self, (None, None)))

    def take(
        self, indices: TensorLike, axis: int | None = None, *, mode: IndexMode = "raise"
    ) -> Tensor:
        """As `jiffy.take`."""
        return take(self, indices, axis, mode=mode)

    def compress(self, condition: TensorLike, axis: int | None = None) -> Tensor:
        """As `jiffy.compress`."""
        return _core.compress(condition, self, axis, (None, None))

    def repeat(self, repeats: TensorLike, axis: int | None = None) -> Tensor:
        """As `jiffy.repeat`."""
        return _core.repeat(self, repeats, axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
        """As `jiffy.diagonal`."""
        return _core.diagonal(self, offset, axis1, axis2)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
        """As `jiffy.trace`."""
        return _core.trace(self, offset, axis1, axis2)

    def _as(self, dtype: DTypeLike | None, out: object) -> Tensor:
        if out is not None:
            _refuse_out()
        return self if dtype is None else self.astype(dtype)

    def block_until_ready(self) -> Tensor:
        """Computes the value now, and returns this tensor."""
        _core.eval((self,))
        return self

    def to_device(self, device: str, /, *, stream: None = None) -> Tensor:
        """Another handle, since there is one device."""
        check_device(device)
        if stream is not None:
            raise ValueError("to_device: the CPU has no streams")
        return _core.tensor(self)

    def item(self) -> Any:
        """The only element, as a Python number."""
        return _core.item(self)

    def tolist(self) -> Any:
        """The elements, as nested lists of Python numbers."""
        return self._readable().tolist()

    def _readable(self) -> np.ndarray[Any, Any]:
        return self._as_numpy(np.float32 if self.dtype is bfloat16 else None)

    def _check_convertible(self, target: str) -> None:
        if _core.carries_derivative(self) and not _core.is_traced(self):
            raise TypeError(
                f"converting this tensor to {target} would lose its derivative; use Jiffy's "
                "functions on it, or else take its value with jiffy.stop_gradient or .item()"
            )

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} has no one truth; use any or all")
        return bool(_core.item(self))

    def __int__(self) -> int:
        return int(_core.item(self))

    def __float__(self) -> float:
        self._check_convertible("a float")
        return float(_core.item(self))

    def __complex__(self) -> complex:
        self._check_convertible("a complex number")
        return complex(_core.item(self))

    def __index__(self) -> int:
        if self.shape or not _core.isdtype(self.dtype, "integral"):
            raise TypeError(f"{self.dtype}{list(self.shape)} is not one integer")
        return int(_core.item(self))

    def __format__(self, spec: str) -> str:
        return format(_core.item(self), spec) if spec else str(self)

    def __str__(self) -> str:
        return _core.to_string(self)

    def __repr__(self) -> str:
        if (text := str(self)).startswith("<"):
            return text
        elements = np.array2string(self._readable(), separator=", ", prefix="Tensor(")
        shape = f", shape={self.shape}" if self.size == 0 or "..." in elements else ""
        return f"Tensor({elements}{shape}, dtype={self.dtype})"

    def __copy__(self) -> Tensor:
        return self.copy()

    def __deepcopy__(self, memo: dict[object, Any]) -> Tensor:
        # Work that is pending may read memory that is shared.
        if not _core.in_transform():
            self.block_until_ready()
        copy = self.copy()
        # Weights that were assigned one tensor stay known as such.
        if lineage := _core.lineage(self):
            _core.inherit(copy, memo.setdefault((Tensor, lineage), copy))
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        fields = _core.to_bytes(self), self.shape, self.dtype.name, _core.is_plain_number(self)
        return _restore, fields

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(
                f"the array API's version must be one of {_API_VERSIONS}, not {api_version!r}"
            )
        return sys.modules["jiffy"]

    @property
    def __pandas_priority__(self) -> int:
        """`column + tensor` is a column, unless that would lose a trace or a derivative."""
        return 5000 if _core.is_traced(self) or _core.carries_derivative(self) else 0

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        return _numpy.call_ufunc(ufunc, method, inputs, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any, /) -> Any:
        return _numpy.call_function(function, args, kwargs)

    def _converted(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        """`__array__`, where the base class cannot give a plain view."""
        self._check_convertible("a NumPy array")
        return self._as_numpy(dtype, copy)

    def _as_numpy(self, dtype: Any, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if (
            dtype is not None
            and np.dtype(dtype).kind in "fiu"
            and self.dtype in (complex64, complex128)
        ):
            raise TypeError(
                f"converting {self.dtype} to {np.dtype(dtype)} would drop the imaginary part; take "
                "real, imag or abs of it first"
            )
        if self.dtype is not bfloat16:
            return np.array(_core.numpy_view(self), dtype=dtype, copy=copy)
        if copy is False:
            raise ValueError("NumPy has no bfloat16, so it cannot view one without a copy")
        if dtype is None and "ml_dtypes" not in sys.modules:
            raise TypeError("NumPy has no bfloat16; convert the tensor with astype(jiffy.float32)")
        return self.astype(float32)._as_numpy("bfloat16" if dtype is None else dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU

    def __dlpack__(
        self,
        /,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A copy, or with `copy=False` the tensor's own memory, to which nobody may write."""
        if stream is not None:
            raise ValueError("__dlpack__: the CPU has no streams")
        self._check_convertible("another library's array")
        # JAX keeps its caller's `copy` to itself. It never writes, and it takes no gaps.
        caller = sys._getframe().f_back
        if copy is None and caller and caller.f_globals.get("__name__") == "jax._src.dlpack":
            copy = not _core.is_row_major(self)
        exported = _core.lend(self) if copy is False else _core.export_copy(self)
        capsule = exported.__dlpack__(max_version=max_version, dl_device=dl_device)
        if copy is not False:
            _core.mark_as_copied(capsule)
        return capsule


TensorLike: TypeAlias = "Tensor | np.ndarray[Any, Any] | np.generic | complex | Sequence[Any]"
