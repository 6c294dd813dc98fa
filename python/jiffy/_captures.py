"""What one trace read from around its function.

The extension notes the code that ran, the tensors that it read and the dataclasses that it took
apart. `_watching` turns those into a list of checks for a warm call.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable
from types import CodeType
from typing import Any

from jiffy import _core
from jiffy._code import Access, is_library, names_in
from jiffy._tensor import Tensor
from jiffy._watching import REFLECTION, Walk


class Reads:
    """The code that one trace ran, and where it started from."""

    def __init__(
        self,
        function: object,
        frames: Iterable[tuple[CodeType, dict[str, Any]]],
        tree_classes: set[type],
        settings: list[tuple[int, object]],
    ) -> None:
        self.function = function
        self.tree_classes = tree_classes
        self.settings = settings
        self.codes: set[int] = set()
        self.attributes: set[str] = set()
        self.imports: set[str] = set()
        self.globals: dict[tuple[int, str], dict[str, Any]] = {}
        self.uses: dict[Access, set[Access | None]] = collections.defaultdict(set)
        self._frames = list(frames)
        for code, scope in self._frames:
            self.codes.add(id(code))
            if is_library(scope.get("__name__")):
                continue
            names = names_in(code)
            self.attributes |= names.attributes | (names.globals & REFLECTION)
            self.imports |= names.imports
            read = scope if "globals" in names.globals else names.globals
            self.globals.update({(id(scope), name): scope for name in read})
            for first, then in names.uses:
                self.uses[first].add(then)

    @functools.cached_property
    def library_attributes(self) -> set[str]:
        """Those that other libraries' code has named, which matter for their own objects."""
        return {
            name
            for code, scope in self._frames
            if is_library(module := scope.get("__name__")) and not str(module).startswith("jiffy")
            for name in names_in(code).attributes
        }

    def steps(self, tensors: list[Tensor]) -> tuple[Any, ...]:
        """The list for things as they now are. The trace read `tensors`."""
        return tuple(Walk(self, tensors).steps)

    def first_steps(self, tensors: list[Tensor], dropped: list[Tensor]) -> tuple[Any, ...]:
        """The same, at the end of the trace. Nothing else holds those that are `dropped`."""
        walk = Walk(self, tensors)
        new = {x.shape for x in walk.unread if _core.is_from_this_trace(x)}
        if dropped or any(x.shape in new for x in walk.unreached):
            raise ValueError(
                "a traced function replaced a tensor that it captured, which would happen only "
                "once; pass it as an argument instead, or the dict or the module that holds it"
            )
        return tuple(walk.steps)
