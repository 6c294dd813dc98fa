"""Tensors from Python's lists and from other libraries' arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from jiffy import _core
from jiffy._device import check_device
from jiffy._dtypes import (
    DType,
    DTypeLike,
    as_dtype,
    bfloat16,
    complex64,
    complex128,
    float32,
    float64,
)
from jiffy._record import Record
from jiffy._structure import flatten
from jiffy._tensor import DLPACK_CPU, Tensor

__all__ = ["array", "asarray", "from_dlpack"]

_LISTS = (list, tuple, range)
_MAX_DEPTH = 32


def _types_in(items: Any, depth: int = 0) -> set[type]:
    """The types at the bottom of nested lists."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"asarray: lists are nested over {_MAX_DEPTH} deep")
    types: set[type] = set(map(type, items))
    lists = {each for each in types if issubclass(each, _LISTS)}
    if lists:
        types.update(*(_types_in(item, depth + 1) for item in items if type(item) in lists))
    return types - lists


def _is_float64(x: object) -> bool:
    """Whether its elements, or their parts, are."""
    if isinstance(x, Tensor):
        return x.dtype in (float64, complex128) and not _core.is_plain_number(x)
    return x is float or x is complex or getattr(x, "dtype", None) in (np.float64, np.complex128)


def _holds_float64(x: Any) -> bool:
    """Whether an argument is, holds or names a float64 tensor, as a layer or a dtype may."""
    if isinstance(x, _LISTS):
        return not isinstance(x, range) and any(
            _holds_float64(item) for item in x if type(item) not in (float, int, complex)
        )
    if isinstance(x, Record):
        return any(map(_is_float64, flatten(x)[0]))
    is_named = isinstance(x, str | np.dtype) and x in ("float64", "complex128")
    return _is_float64(x) or x is np.float64 or x is np.complex128 or is_named


def _widest(dtype: DType) -> DType:
    return complex128 if dtype in (complex64, complex128) else float64


def _from_lists(items: Any, dtype: DType | None) -> Tensor:
    types = _types_in(items)
    if any(issubclass(each, Tensor) for each in types):
        # NumPy would read them, which loses their gradients and fails under jit.
        parts = [_from_lists(x, dtype) if isinstance(x, _LISTS) else x for x in items]
        if dtype is None and any(_is_float64(x) for x in parts):
            return _from_lists(items, _widest(_core.result_type([], parts)))
        return _core.stack([x if dtype is None else _core.asarray(x, dtype) for x in parts], 0)
    for each in types:
        if each is type(None) or issubclass(each, str | bytes | dict | set):
            raise TypeError(f"asarray: a list must hold numbers or arrays, not {each.__name__}")
    if dtype is None and complex in types and types <= {bool, int, float, complex}:
        dtype = complex64
    # NumPy would drop the imaginary parts of its own complex numbers.
    may_be_complex = not types <= {bool, int, float}
    if dtype is not None and not (may_be_complex and np.iscomplexobj(items)):
        return _from_array(np.array(items, dtype=(float64 if dtype is bfloat16 else dtype).dtype))
    if types <= {bool, int, float} and types != {bool}:
        is_integral = float not in types and len(types) > 0
        return _from_array(np.array(items, dtype=np.int64 if is_integral else float32.dtype))
    return _core.asarray(_from_array(np.array(items)), dtype)


def _from_array(given: np.ndarray[Any, Any]) -> Tensor:
    """A copy, whatever the byte order and the strides."""
    dtype = as_dtype(given.dtype)
    native = given.astype(given.dtype.newbyteorder("="), copy=False)
    return _core.from_bytes(native.tobytes(), given.shape, dtype)


def _converted(given: Any, dtype: DType | None, shares: bool) -> Tensor | None:
    if isinstance(given, _LISTS):
        return None if shares else _from_lists(given, dtype)
    if isinstance(given, np.ndarray) and np.any(getattr(given, "mask", False)):
        raise TypeError("a tensor has no mask, so it cannot take a masked array; use its filled()")
    if isinstance(given, np.generic):
        return None if shares else _from_array(np.asarray(given))
    if (tensor := _core.from_buffer(given, shares)) is not None:
        return tensor
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        return from_dlpack(given, copy=False if shares else None)
    is_array = hasattr(given, "__array__") or hasattr(given, "__array_interface__")
    return _from_array(np.asarray(given)) if is_array and not shares else None


def as_tensor(given: object, arguments: tuple[Any, ...]) -> Tensor | None:
    """For the extension: a copy of an operand that it cannot convert by itself, or None.

    A list's floats keep all their digits where they are to meet float64 among the `arguments`.
    """
    tensor = _converted(given, None, shares=False)
    if tensor is None or not isinstance(given, _LISTS) or tensor.dtype not in (float32, complex64):
        return tensor
    return _from_lists(given, _widest(tensor.dtype)) if _holds_float64(arguments) else tensor


def together(*given: Any) -> list[Any]:
    """The operands of several calls, with their lists converted as for one."""
    return [as_tensor(x, given) if isinstance(x, _LISTS) else x for x in given]


def asarray(
    obj: object,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
    copy: bool | None = None,
) -> Tensor:
    """A tensor from a number, nested lists, or any library's array.

    Python's floats give float32, its complex numbers complex64 and its integers int64, and an array
    keeps its dtype. The data is copied, unless `copy` is False. It is then shared, and nobody may
    write to it while the tensor, or work that is pending on it, exists.
    """
    check_device(device)
    wanted = None if dtype is None else as_dtype(dtype)
    shares = copy is False
    tensor: Tensor | None
    if isinstance(obj, Tensor):
        # It may share another library's memory.
        tensor = obj.__deepcopy__({}) if copy else obj
        if _core.is_plain_number(obj):
            return _core.asarray(obj, wanted)
    elif isinstance(obj, int | float | complex) and not isinstance(obj, np.generic):
        tensor = None if shares else _core.asarray(obj, wanted)
    else:
        tensor = _converted(obj, wanted, shares)
    if tensor is None and shares:
        raise ValueError(f"asarray: this {type(obj).__name__} cannot be shared; drop copy=False")
    if tensor is None:
        raise TypeError(f"asarray: cannot make a tensor from {type(obj).__name__}")
    if shares and wanted not in (None, tensor.dtype):
        raise ValueError(f"asarray: {tensor.dtype} cannot become {wanted} with copy=False")
    return _core.asarray(tensor, wanted)


def array(
    obj: object, /, dtype: DTypeLike | None = None, *, copy: bool | None = True, ndmin: int = 0
) -> Tensor:
    """`asarray`, by NumPy's name. It gains leading axes until it has `ndmin`."""
    given = obj.copy() if copy and isinstance(obj, Tensor) else obj
    tensor = asarray(given, dtype, copy=False if copy is False else None)
    return _core.expand_dims(tensor, range(ndmin - tensor.ndim)) if ndmin else tensor


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """A tensor from any array that has `__dlpack__`. `copy` is as in `asarray`."""
    check_device(device)
    if isinstance(x, Tensor):
        return asarray(x, copy=copy)
    export = x.__dlpack__
    # Asked for a device, the producer moves the data there.
    place = {} if device is None else {"dl_device": DLPACK_CPU}
    try:
        capsule = export(max_version=(1, 0), copy=False if copy is False else None, **place)
    except TypeError:
        # The protocol before its version 1, which never copies.
        capsule = export()
    return _core.from_dlpack(capsule, copy is False)
