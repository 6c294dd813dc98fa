"""Taking a tree apart into its leaves and its structure."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from jiffy import _core


class Place(NamedTuple):
    """Where a leaf lies. State is whatever is inside a module, an optimiser or an `Rng`."""

    path: str
    is_frozen: bool
    is_state: bool


class _Mark:
    def __repr__(self) -> str:
        return "*"


class Structure:
    """A tree without its leaves: its containers and its static values."""

    def __init__(self, held: object) -> None:
        self.held = held

    @functools.cached_property
    def places(self) -> list[Place]:
        """One for each leaf."""
        return [Place(*fields) for fields in _core.places(self.held)]

    @property
    def num_leaves(self) -> int:
        """How many leaves the tree had."""
        return len(self.places)

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """A new tree of this structure, with these leaves."""
        return _core.unflatten(self.held, leaves)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Structure) and _core.is_same_structure(self.held, other.held)

    def __hash__(self) -> int:
        return hash(tuple(self.places))

    def __repr__(self) -> str:
        return repr(self.unflatten([_Mark()] * self.num_leaves))


def flatten(
    tree: object, is_leaf: Callable[[Any], bool] | None = None
) -> tuple[list[Any], Structure]:
    """A tree's leaves, in order, and its structure. `is_leaf` can make anything a leaf."""
    leaves, held = _core.flatten_tree(tree, is_leaf)
    return leaves, Structure(held)


def leaves_like(what: str, structure: Structure, tree: object) -> list[Any]:
    """The leaves of a tree that must have this structure. `what` names the two."""
    leaves, found = flatten(tree)
    if found != structure:
        raise TypeError(
            f"{what} differ in a container or in a field that is not a tensor: {structure} and "
            f"{found}; hold whatever varies in a tensor"
        )
    return leaves


def spread(what: str, prefix: object, structure: Structure) -> list[Any]:
    """For each leaf of a structure, the value above it in `prefix`, where None is a leaf."""
    values, outline = flatten(prefix, lambda value: value is None)
    counts = _core.leaves_under(outline.held, structure.held)
    if counts is None:
        raise ValueError(f"{what}, {prefix!r}, is not an outline of {structure}")
    return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


def stray_attributes(container: object) -> tuple[list[str], list[str]]:
    """For the extension: a container's attributes that are no field, item or cached property.

    The first list has a dataclass's plain settings, which a tree keeps. It loses the others.
    """
    kind = type(container)
    fields = getattr(kind, "__dataclass_fields__", container if isinstance(container, dict) else ())
    kept: list[str] = []
    lost: list[str] = []
    for name, value in vars(container).items():
        is_cached = isinstance(getattr(kind, name, None), functools.cached_property)
        if name not in fields and name != "__orig_class__" and not is_cached:
            is_setting = value is None or isinstance(value, int | float | complex | str)
            (kept if is_setting and hasattr(kind, "__dataclass_fields__") else lost).append(name)
    return kept, lost


@functools.lru_cache(maxsize=256)
def fields_of(cls: type) -> tuple[tuple[str, bool], ...]:
    """For the extension: the name of each of a dataclass's fields, and whether it is static."""
    import dataclasses

    return tuple(
        (each.name, each.metadata.get("static", False)) for each in dataclasses.fields(cls)
    )
