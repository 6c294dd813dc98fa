"""Functions over trees: lists, tuples, dicts, dataclasses, modules, optimisers and `Rng`s.

Tensors and arrays are the leaves, and so are numbers outside a module. Anything else, such as a
string, a function or None, is a static part of the structure. A dict keeps its order, but its
leaves are sorted by key, so two dicts pair up however they were filled.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from jiffy import _core
from jiffy._structure import Structure, flatten, leaves_like
from jiffy._tensor import Tensor

__all__ = ["Structure", "flatten", "leaves", "map", "named_leaves", "structure", "unflatten"]


def leaves(tree: object, is_leaf: Callable[[Any], bool] | None = None) -> list[Any]:
    """The leaves, in order."""
    return flatten(tree, is_leaf)[0]


def named_leaves(tree: object) -> dict[str, Any]:
    """The leaves by their dotted paths, which are their names in a file: "layers.0.weight"."""
    values, found = flatten(tree)
    named: dict[str, Any] = {}
    for place, value in zip(found.places, values, strict=True):
        if place.path in named:
            raise ValueError(f"two leaves of the tree have the path {place.path!r}")
        named[place.path] = value
    return named


def structure(tree: object, is_leaf: Callable[[Any], bool] | None = None) -> Structure:
    """The tree without its leaves."""
    return flatten(tree, is_leaf)[1]


def unflatten(structure: Structure, leaves: Iterable[Any]) -> Any:
    """A new tree of a structure, with these leaves."""
    return structure.unflatten(leaves)


def map(f: Callable[..., Any], tree: Any, *rest: Any) -> Any:
    """A tree like the first, which holds `f` of the trees' corresponding leaves."""
    first, found = flatten(tree)
    others = [leaves_like("tree.map: the trees", found, other) for other in rest]
    results = [f(*group) for group in zip(first, *others, strict=True)]
    # A handle that `f` passed through would be updated along with the old tree.
    return found.unflatten(_core.tensor(x) if isinstance(x, Tensor) else x for x in results)
