"""The base of the objects that a transformed function changes in place."""

from __future__ import annotations

import reprlib
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from jiffy import _core
from jiffy._tensor import Tensor

__all__ = ["Frozen"]

_T = TypeVar("_T")


def _summary(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype}{list(value.shape)}"
    if isinstance(value, list):
        return f"[{', '.join(map(_summary, value))}]"
    name = None if isinstance(value, Record) else getattr(value, "__name__", None)
    return name or repr(value)


class Record:
    """A tree whose children are its attributes. Its numbers are static, as in a C++ struct."""

    _frozen_fields: ClassVar[tuple[str, ...]] = ()

    def __setattr__(self, name: str, value: Any) -> None:
        old = self.__dict__.get(name)
        was_tensor = isinstance(old, Tensor)
        if was_tensor:
            _core.check_assignable(old)
        # A handle of its own, so that an update changes nothing that the caller holds.
        if isinstance(value, Tensor | np.ndarray) or (
            was_tensor and isinstance(value, int | float | complex | np.generic)
        ):
            value = self._handle_to(value)
        object.__setattr__(self, name, value)

    @staticmethod
    def _handle_to(value: object) -> Tensor:
        return _core.tensor(value)

    def _set_fields(self, fields: dict[str, Any]) -> None:
        """Takes the fields of a C++ struct."""
        for name, value in fields.items():
            if name != "training":
                setattr(self, name, value)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_summary(value)}" for name, value in self.__dict__.items())
        return f"{type(self).__name__}({fields})"


class Layer(Record):
    """What `nn.Module` is to the rest of the package: a record whose tensors are weights."""

    @staticmethod
    def _handle_to(value: object) -> Tensor:
        handle = _core.tensor(value)
        _core.inherit(handle, value)
        return handle


class Wrapper(Record):
    """Holds a part as `value`, passes attributes on to that, and adds nothing to tensors' names."""

    value: Any

    def train(self, mode: bool = True) -> Self:
        """As `Module.train`, for what it holds."""
        getattr(self.value, "__self__", self.value).train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def __getattr__(self, name: str) -> Any:
        if name == "value" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.value, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "value":
            super().__setattr__(name, value)
        elif name != "__orig_class__":
            setattr(self.value, name, value)


class Frozen(Wrapper, Generic[_T]):
    """A part of a tree that is not trained: its gradient is zero, and optimisers leave it alone.

    It holds the part as `value`, passes calls and other attributes on to that, and adds nothing to
    its tensors' names.
    """

    _frozen_fields = ("value",)

    value: _T

    def __init__(self, value: _T) -> None:
        self.value = value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.value(*args, **kwargs)  # type: ignore[operator]
