"""Refusing a tree that has weights where training, saving and `eval()` would not find them."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from jiffy import _core
from jiffy._code import Access, is_library, names_in
from jiffy._record import Frozen, Layer
from jiffy._structure import Structure
from jiffy._tensor import Tensor


def check_nothing_is_hidden(operation: str, structure: Structure, leaves: list[Any]) -> None:
    """Raises if a static part of the tree, such as a lambda, uses a layer or one of the leaves."""
    for path, value in _core.objects_in(structure.held):
        for found in _reached_from(value):
            if isinstance(found, Layer) or _is_among(found, leaves):
                raise TypeError(
                    f"{operation}: {path!r} is a {type(value).__name__} that uses a "
                    f"{type(found).__name__} from outside itself, which would not be trained, "
                    "saved or put in eval mode; write it as a method or a Module, or wrap it in "
                    "jiffy.Frozen if that is what you mean"
                )


def check_no_twins(operation: str, structure: Structure) -> None:
    """Raises if two weights of one module were assigned from one tensor."""
    twins = [structure.places[at] for at in _core.twins(structure.held)]
    if twins and not any(place.is_frozen for place in twins):
        first, second = (place.path for place in twins)
        raise ValueError(
            f"{operation}: {first!r} and {second!r} were assigned the same tensor, but would train "
            "apart; to tie them, hold the weight or its layer once and use it twice, and to start "
            "them equal, assign a .copy()"
        )


def _is_among(found: object, leaves: list[Any]) -> bool:
    """Inside another transform, the leaves are copies of the tensors that a function holds."""
    return isinstance(found, Tensor) and (
        _core.is_copied(found)
        or any(isinstance(leaf, Tensor) and _core.is_same(leaf, found) for leaf in leaves)
    )


def _reached_from(start: object) -> Iterator[object]:
    met: dict[int, object] = {}
    pending = [start]
    while pending:
        value = pending.pop()
        if id(value) not in met:
            met[id(value)] = value
            yield value
            pending += _parts_of(value)


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, FunctionType):
        return _used_by(value)
    if isinstance(value, weakref.ref):
        return (value(),)
    if isinstance(value, type):
        return () if is_library(value.__module__) else (*vars(value).values(), *value.__bases__)
    if isinstance(value, Frozen | ModuleType | Structure):
        return ()
    # Another library's object, such as a logger, leads to much else.
    module = type(value).__module__
    is_foreign = is_library(module) and module not in ("builtins", "collections", "types")
    return () if is_foreign and not callable(value) else gc.get_referents(value)


def _uses_in(code: CodeType) -> Iterator[tuple[Access, Access | None]]:
    yield from names_in(code).uses
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _uses_in(inner)


def _used_by(function: FunctionType) -> Iterator[object]:
    """A function that takes only a setting from a layer, as in `self.scale`, uses only that."""
    cells: dict[str, object] = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            cells[name] = cell.cell_contents
        except ValueError:
            continue
    if is_library(function.__globals__.get("__name__")):
        yield from cells.values()
        return
    yield function.__defaults__, function.__kwdefaults__
    for (kind, used), then in _uses_in(function.__code__):
        if kind == "variable":
            value = cells.get(str(used), function.__globals__.get(str(used)))
            attribute = str(then.name) if then is not None and then.kind == "attribute" else ""
            yield vars(value).get(attribute, value) if isinstance(value, Layer) else value
