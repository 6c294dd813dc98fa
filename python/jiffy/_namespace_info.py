"""The array API's inspection namespace."""

from __future__ import annotations

from jiffy import _dtypes
from jiffy._device import CPU, check_device
from jiffy._dtypes import DType

__array_api_version__ = "2024.12"


class NamespaceInfo:
    """What this namespace offers, as the array API asks it."""

    def capabilities(self) -> dict[str, bool | int]:
        """Shapes that depend on the data work outside `jit`, `vmap` and loops."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> str:
        """The CPU."""
        return CPU

    def devices(self) -> list[str]:
        """The CPU alone."""
        return [CPU]

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        """The dtypes that Python's numbers, and indices, take."""
        check_device(device)
        integer = _dtypes.int64
        return {
            "real floating": _dtypes.float32,
            "complex floating": _dtypes.complex64,
            "integral": integer,
            "indexing": integer,
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes, of a kind or of all. It leaves out the half types."""
        check_device(device)
        return {
            dtype.name: dtype
            for dtype in _dtypes.ALL
            if dtype not in (_dtypes.float16, _dtypes.bfloat16)
            and (kind is None or _dtypes.isdtype(dtype, kind))
        }


def __array_namespace_info__() -> NamespaceInfo:
    """An object that tells this namespace's capabilities, devices and dtypes."""
    return NamespaceInfo()
