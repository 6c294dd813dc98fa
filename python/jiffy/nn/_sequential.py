"""Layers in a row."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from jiffy._random import Rng
from jiffy._record import Wrapper
from jiffy.nn._module import Module

__all__ = ["Sequential"]


def _takes_rng(layer: Any) -> bool:
    import inspect

    while isinstance(layer, Wrapper):
        layer = layer.value
    if type(layer).__call__ is Module.__call__:
        layer = getattr(layer, "forward", layer)
    try:
        return "rng" in inspect.signature(layer).parameters
    except ValueError:
        return False


class Sequential(Module):
    """Layers or functions that run one after another. Tensors are named by position: "0.weight".

    A call passes its `Rng` to each layer that has a parameter named `rng`.
    """

    def __init__(self, *layers: Callable[..., Any]) -> None:
        for at, layer in enumerate(layers):
            if not callable(layer):
                raise TypeError(
                    f"Sequential: layer {at} is a {type(layer).__name__}, which cannot be called"
                )
            setattr(self, str(at), layer)

    def __iter__(self) -> Iterator[Any]:
        return (layer for name, layer in vars(self).items() if name.isdigit())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, at: int) -> Any:
        return list(self)[at]

    def __setitem__(self, at: int, layer: Callable[..., Any]) -> None:
        setattr(self, str(range(len(self))[at]), layer)

    def __call__(self, x: Any, rng: Rng | None = None) -> Any:
        for at, layer in enumerate(self):
            try:
                x = layer(x, rng=rng) if rng is not None and _takes_rng(layer) else layer(x)
            except Exception as error:
                error.add_note(f"in layer {at} of a Sequential")
                raise
        return x
