"""Calls from a compiled program back to Python."""

import ctypes
import itertools
import math
import secrets
import traceback
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.interpreters import mlir

from jiffy_jax import _private
from jiffy_jax._calls import custom_call


class Callback:
    """What the plugin calls, with the addresses of two lists of pointers to row-major arrays."""

    def __init__(
        self, function: Callable[..., Any], arguments: Sequence[Any], results: Sequence[Any]
    ) -> None:
        self._function = function
        self._arguments = [_layout(aval) for aval in _private.stored_avals(arguments)]
        self._results = [_layout(aval) for aval in _private.stored_avals(results)]

    def __call__(self, arguments: int, results: int) -> bytes | None:
        """Returns the traceback, if it fails."""
        try:
            # The program reuses its memory, and the function may keep what it is given.
            values = self._function(*(x.copy() for x in _arrays_at(arguments, self._arguments)))
            if len(values) != len(self._results):
                raise RuntimeError(
                    "Mismatched number of outputs from callback. "
                    f"Expected: {len(self._results)}, Actual: {len(values)}"
                )
            for at, result in enumerate(_arrays_at(results, self._results)):
                result[...] = _checked(at, values[at], result)
        except Exception:
            return f"error calling callback: {traceback.format_exc()}".encode(errors="replace")
        return None


Layout = tuple[tuple[int, ...], np.dtype[Any]]


def _layout(aval: Any) -> Layout:
    return aval.shape, np.dtype(bool) if aval.dtype == jax.dtypes.float0 else aval.dtype


def _arrays_at(address: int, layouts: Sequence[Layout]) -> list[Any]:
    pointers = (ctypes.c_size_t * len(layouts)).from_address(address)
    arrays = []
    for pointer, (shape, dtype) in zip(pointers, layouts, strict=True):
        memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(pointer)
        arrays.append(
            np.frombuffer(memoryview(memory), dtype).reshape(shape)
            if pointer
            else np.empty(shape, dtype)
        )
    return arrays


def _checked(position: int, value: Any, wanted: Any) -> Any:
    """The messages are JAX's own, which programs may look for."""
    array = np.asarray(value)
    if array.dtype == jax.dtypes.float0:
        array = np.zeros(array.shape, bool)
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    for what, got, expected in ("shape", array.shape, wanted.shape), ("dtype", dtype, wanted.dtype):
        if got != expected:
            raise RuntimeError(
                f"Incorrect output {what} for return value #{position}: "
                f"Expected: {expected}, Actual: {got}"
            )
    return array


# A lowered program keeps its callbacks alive, and so does a compiled one.
known: weakref.WeakValueDictionary[int, Callback] = weakref.WeakValueDictionary()
# From a random start, so that a program from another process calls nothing here.
_numbers = itertools.count(secrets.randbits(62))


def emit(
    ctx: Any,
    callback: Callable[..., Any],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    *,
    has_side_effect: bool,
    **_for_several_devices: Any,
) -> tuple[Sequence[Any], Any, Any]:
    """As JAX's `emit_python_callback`. A token goes last, where `Callback` does not look."""
    number = next(_numbers)
    known[number] = held = Callback(callback, operand_avals, result_avals)
    ctx.module_context.add_keepalive(held)
    tokens = [token] if token else []
    types = _private.result_types(ctx.replace(avals_out=result_avals))
    types += [mlir.token_type() for _ in tokens]
    settings = {"number": number, "has_effects": has_side_effect}
    results = custom_call("callback", types, [*operands, *tokens], settings, has_side_effect)
    return results[: len(result_avals)], results[-1] if token else None, None
