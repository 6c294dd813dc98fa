"""The base class of models and layers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

from jiffy import _core, tree
from jiffy._dtypes import DTypeLike, isdtype
from jiffy._hidden import check_nothing_is_hidden
from jiffy._record import Layer
from jiffy._tensor import Tensor

__all__ = ["Module"]


class Module(Layer):
    """A model, or a part of one. Define `__call__`, or `forward`.

    It is a tree of its attributes. Tensors in them, in lists, dicts and other modules too, are its
    parameters, and `jiffy.Frozen` marks those that are not trained. Numbers and strings are
    settings, which `jit` compiles in. Its gradient is another module of the same class. A layer
    that it holds twice is one layer.
    """

    # An instance has its own only while it is False, so `train()` restores the structure.
    training = True

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        forward = getattr(self, "forward", None)
        if forward is None:
            raise TypeError(f"{type(self).__name__} defines neither __call__ nor forward")
        return forward(*args, **kwargs)

    def modules(self) -> Iterator[Module]:
        """This module, and all that are inside it."""
        found: dict[int, Module] = {}

        def note(part: object) -> bool:
            if isinstance(part, Module):
                found[id(part)] = part
            return False

        tree.flatten(self, note)
        return iter(found.values())

    def train(self, mode: bool = True) -> Self:
        """Sets `training` here and in every module inside, for dropout and batch norm."""
        leaves, structure = tree.flatten(self)
        check_nothing_is_hidden("train" if mode else "eval", structure, leaves)
        for module in self.modules():
            vars(module).pop("training", None)
            if not mode:
                module.training = False
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def to(self, dtype: DTypeLike) -> Self:
        """Converts every floating-point tensor inside, in place. Make the optimiser afterwards."""
        if not isdtype(dtype, "real floating"):
            raise TypeError(f"to: the dtype must be floating-point, not {dtype}")
        leaves, structure = tree.flatten(self)
        check_nothing_is_hidden("to", structure, leaves)
        floats = [x for x in leaves if isinstance(x, Tensor) and isdtype(x.dtype, "real floating")]
        _core.assign_state("to", floats, [x.astype(dtype) for x in floats])
        return self

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> Self:
        """A layer that C++ has made as a part of another."""
        layer = cls.__new__(cls)
        layer._set_fields(fields)
        return layer
