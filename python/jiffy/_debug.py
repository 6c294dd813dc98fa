"""Looking at values, inside compiled code too."""

from __future__ import annotations

from typing import Any, TextIO, Unpack

from jiffy import _core
from jiffy._backends import Options
from jiffy._structure import flatten
from jiffy._tensor import Tensor, TensorLike

__all__ = ["check", "clear_kept", "debug_print", "kept", "label", "print_tree"]


def check(x: TensorLike, condition: TensorLike, message: str, /) -> Tensor:
    """`x`, but computing it raises `ValueError(message)` unless the condition holds everywhere."""
    return _core.check(x, condition, message)


def debug_print(format: str, /, *values: TensorLike) -> None:
    """Prints a line with a value for each `{}`, each time that compiled code gets there."""
    _core.debug_print(format, values)


def label(x: Any, name: str, *, keep: bool = False) -> Any:
    """A tensor with a name for listings, profiles and NaN checks; or a tree, named by its paths.

    With `keep`, `kept` can read the value after the program has run.
    """
    leaves, structure = flatten(x)
    return structure.unflatten(
        _core.label(leaf, ".".join(filter(None, (name, place.path))), keep)
        for leaf, place in zip(leaves, structure.places, strict=True)
    )


def kept(name: str) -> Tensor:
    """The value that was last kept under this label, by a call made on this thread."""
    return _core.kept(name)


def clear_kept() -> None:
    """Frees all the values that this thread has kept."""
    _core.clear_kept()


def print_tree(
    x: Tensor,
    /,
    *,
    depth: int = 8,
    gradients: bool = True,
    file: TextIO | None = None,
    **options: Unpack[Options],
) -> None:
    """Prints the pending operations that make `x`, with their values and gradients."""
    print(_core.print_tree(x, depth, gradients, options), end="", file=file)
