"""A tree as the C++ optimisers see it: the list of its leaves that are not frozen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from jiffy import _core
from jiffy._hidden import check_no_twins, check_nothing_is_hidden
from jiffy._structure import flatten
from jiffy._tensor import Tensor


class Parameters:
    """The leaves of a tree that are not frozen, and their paths."""

    def __init__(self, tree: object) -> None:
        self.all_leaves, self._structure = flatten(tree)
        places = self._structure.places
        self._positions = [at for at, place in enumerate(places) if not place.is_frozen]
        self.paths = [places[at].path for at in self._positions]
        self.values = [self.all_leaves[at] for at in self._positions]

    def check_assignable(self, operation: str) -> None:
        """Raises, before anything has changed, if a new value would be lost."""
        check_nothing_is_hidden(operation, self._structure, self.all_leaves)
        seen: dict[int, str] = {}
        for path, value in zip(self.paths, self.values, strict=True):
            if not isinstance(value, Tensor):
                raise TypeError(
                    f"{operation}: the model's {path!r} is a {type(value).__name__}, which cannot "
                    "be updated in place; convert it with jiffy.asarray"
                )
            if seen.setdefault(id(value), path) != path:
                raise ValueError(
                    f"{operation}: the model's {seen[id(value)]!r} and {path!r} are one tensor; "
                    "hold a shared part once, and use it twice"
                )
        check_no_twins(operation, self._structure)

    def replaced(self, values: Iterable[Tensor]) -> Any:
        """A new tree, with these in their place."""
        leaves = [_core.tensor(leaf) for leaf in self.all_leaves]
        for at, value in zip(self._positions, values, strict=True):
            leaves[at] = value
        return self._structure.unflatten(leaves)
