"""Walking from what a trace could name to every value that it could have read.

The walk goes through the globals that the code names, the closures of the functions that ran, whole
modules and containers, and those attributes of any other object that the code names. Each value on
the way becomes a step of a list, which `watchlist.cpp` repeats. A tree is matched by its structure,
so a new one with new tensors fits the same program.
"""

from __future__ import annotations

import array
import collections
import contextvars
import enum
import functools
import gc
import operator
import os
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jiffy._code import Access, is_library
from jiffy._record import Record
from jiffy._tensor import Tensor

if TYPE_CHECKING:
    from jiffy._captures import Reads

MISSING = object()

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice})
# With one of these, code can read any attribute.
REFLECTION = frozenset({"getattr", "vars", "__dict__", "attrgetter", "eval", "asdict", "astuple"})
_LAYOUT = frozenset({"dtype", "ndim", "shape", "size"})
_CACHE = type(functools.cache(len))
_PARTS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    BuiltinMethodType: ("__self__",),
    property: ("fget",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
}
# How to see what these hold.
_VIEWS: dict[type, Callable[[Any], object]] = {
    array.array: bytes,
    bytearray: bytes,
    contextvars.ContextVar: operator.methodcaller("get", MISSING),
    MappingProxyType: dict,
    threading.local: vars,
    weakref.ref: operator.call,
    weakref.ProxyType: operator.attrgetter("__repr__.__self__"),
    weakref.CallableProxyType: operator.attrgetter("__repr__.__self__"),
    **dict.fromkeys(map(type, ({}.keys(), {}.values(), {}.items())), tuple),
}


class _Fetch(enum.IntEnum):
    SOURCE = 0
    SETTING = 1
    ITEM = 2
    CELL = 3
    ATTRIBUTE = 4
    CALL = 5
    CODE = 6


class _Check(enum.IntEnum):
    NOTHING = 0
    IDENTICAL = 1
    SAME = 2
    TYPE = 3
    TENSOR = 4
    ALIAS = 5
    ARRAY = 6


class _Known(NamedTuple):
    """A source that is one object for good, and so needs no step of its own."""

    value: object


def _contents(given: Any) -> object:
    """Of any library's array or table, to compare."""
    values = np.asarray(given.detach() if hasattr(given, "detach") else given)
    elements = tuple(values.flat) if values.dtype.hasobject else values.tobytes()
    labels = [_contents(axis) for axis in getattr(given, "axes", ())]
    return values.shape, values.dtype.str, elements, *labels


class Walk:
    """Its `steps` are the list."""

    def __init__(self, reads: Reads, tensors: list[Tensor]) -> None:
        self.steps: list[tuple[_Fetch, int | _Known, object, _Check, object]] = []
        self.unread: list[Tensor] = []
        self._reads = reads
        self._is_reflective = not REFLECTION.isdisjoint(reads.attributes)
        self._places = {id(x): at for at, x in enumerate(tensors)}
        # Each object that has been met, and its step if it has one.
        self._met: dict[int, tuple[object, int | None]] = {}
        self._narrowed: set[tuple[int, Access]] = set()
        self._pending: collections.deque[Callable[[], None]] = collections.deque()

        self._enter(reads.function)
        for (_, name), scope in reads.globals.items():
            self._item(_Known(scope), scope, name, Access("variable", name))
        if not reads.attributes.isdisjoint({"environ", "getenv"}):
            self._enter(os.environ)
        for name in reads.imports:
            self._enter(sys.modules.get(name))
            self._enter(sys.modules.get(name.partition(".")[0]))
        for at, value in reads.settings:
            self._setting(at, value)
        while self._pending:
            self._pending.popleft()()
        self.unreached = [x for x in tensors if id(x) not in self._met]
        for x in self.unreached:
            self._watch(_Fetch.SOURCE, _Known(x), None, x)

    def _add(
        self, fetch: _Fetch, source: int | _Known, key: object, check: _Check, expected: object
    ) -> int:
        self.steps.append((fetch, source, key, check, expected))
        return len(self.steps) - 1

    def _expect(self, source: int | _Known, function: Callable[[Any], object], of: object) -> None:
        self._add(_Fetch.CALL, source, function, _Check.SAME, function(of))

    def _item(
        self, source: int | _Known, items: Mapping[Any, Any], key: object, way: Access | None = None
    ) -> None:
        """`way` is how the code gets the item, if it can get it in no other."""
        value = items.get(key, MISSING)
        if way is None or not self._watch_parts(_Fetch.ITEM, source, key, value, way):
            self._watch(_Fetch.ITEM, source, key, value)

    def _watch_parts(
        self, fetch: _Fetch, source: int | _Known, key: object, value: Any, way: Access
    ) -> bool:
        """Watches less than the whole, where code takes only `d["key"]`, or an array's shape."""
        uses = self._reads.uses.get(way, {None})
        parts = [use for use in uses if use is not None]
        if len(parts) < len(uses) or self._is_reflective or (id(value), way) in self._narrowed:
            return False
        is_dict = type(value) is dict and all(use.kind == "item" for use in parts)
        is_array = isinstance(value, np.ndarray) and all(
            use.kind == "attribute" and use.name in _LAYOUT for use in parts
        )
        if not is_dict and not is_array:
            return False
        self._narrowed.add((id(value), way))
        step = self._add(fetch, source, key, _Check.TYPE, type(value))
        for use in parts:
            if is_dict:
                self._item(step, value, use.name, use)
            else:
                self._attribute(step, value, str(use.name))
        return True

    def _attribute(self, source: int | _Known, owner: object, name: str) -> None:
        self._watch(_Fetch.ATTRIBUTE, source, name, getattr(owner, name, MISSING))

    def _watch(self, fetch: _Fetch, source: int | _Known, key: object, value: Any) -> None:
        """Adds the step that fetches a value, and later those for what is in it."""
        add = functools.partial(self._add, fetch, source, key)
        kind = type(value)
        if kind in _ATOMS or isinstance(value, np.generic):
            add(_Check.SAME, value)
        elif isinstance(value, Tensor) and id(value) not in self._places:
            self.unread.append(value)
            add(_Check.TYPE, kind)
        elif (first := self._met.get(id(value), (None, None))[1]) is not None:
            add(_Check.ALIAS, first)
        elif isinstance(value, Tensor):
            self._met[id(value)] = value, add(_Check.TENSOR, self._places[id(value)])
        elif _is_container(value) or isinstance(value, np.ndarray | MethodType):
            self._open(add(_Check.TYPE, kind), value)
        elif _is_hashed_by_value(value) and not isinstance(value, enum.Enum):
            self._open(add(_Check.SAME, value), value)
        else:
            add(_Check.IDENTICAL, value)
            self._enter(value)

    def _setting(self, at: int, value: object) -> None:
        """A static part of the arguments, which each call has already found to be equal."""
        if type(value) in _ATOMS:
            return
        if not _is_hashed_by_value(value):
            self._enter(value)
        elif not type(value).__module__.startswith("jiffy."):
            self._open(self._add(_Fetch.SETTING, at, None, _Check.NOTHING, None), value)

    def _open(self, step: int, value: object) -> None:
        """For a value that another like it may replace."""
        self._met[id(value)] = value, step
        self._pending.append(lambda: self._inside(step, value))

    def _enter(self, value: object) -> None:
        """For a value that must stay this very object."""
        if id(value) not in self._met and type(value) not in _ATOMS:
            self._met[id(value)] = value, None
            self._pending.append(lambda: self._inside(_Known(value), value))

    def _inside(self, source: int | _Known, value: Any) -> None:
        kind = type(value)
        if isinstance(value, type):
            self._class(value)
        elif isinstance(value, ModuleType):
            if not is_library(value.__name__):
                self._namespace(vars(value))
        elif kind is _CACHE:
            for part in gc.get_referents(value):
                if not isinstance(part, dict) or "__wrapped__" not in part:
                    self._enter(part)
        elif kind is FunctionType:
            self._function(value)
        elif kind in _VIEWS:
            self._watch(_Fetch.CALL, source, _VIEWS[kind], _VIEWS[kind](value))
        elif kind in _PARTS:
            self._parts(source, value)
        elif hasattr(kind, "__array__") and is_library(kind.__module__):
            self._array(source, value)
        else:
            self._elements(source, value)
            self._attributes(source, value)
            self._enter(kind)

    def _parts(self, source: int | _Known, value: object) -> None:
        for name in _PARTS[type(value)]:
            part = getattr(value, name)
            if isinstance(source, int) or _is_container(part):
                self._attribute(source, value, name)
            else:
                self._enter(part)

    def _elements(self, source: int | _Known, value: Any) -> None:
        if isinstance(value, dict):
            self._expect(source, tuple, value)
            for key, item in dict.items(value):
                self._enter(key)
                self._watch(_Fetch.ITEM, source, key, item)
        elif not isinstance(value, list | tuple | set | frozenset | collections.deque):
            return
        elif set(map(type, value)) <= _ATOMS:
            self._expect(source, tuple, value)
        elif isinstance(value, set | frozenset):
            self._watch(_Fetch.CALL, source, tuple, tuple(value))
        else:
            self._expect(source, len, value)
            for at, item in enumerate(value):
                self._watch(_Fetch.ITEM, source, at, item)

    def _array(self, source: int | _Known, value: Any) -> None:
        if type(value) is np.ndarray and value.flags.c_contiguous and value.dtype.kind in "biuf":
            self._add(_Fetch.SOURCE, source, None, _Check.ARRAY, value.copy())
        elif isinstance(value, np.ndarray) and value.dtype.hasobject:
            self._watch(_Fetch.CALL, source, np.ndarray.tolist, value.tolist())
        else:
            try:
                self._expect(source, _contents, value)
            except (TypeError, ValueError, RuntimeError):
                # Nor can the trace have converted it.
                self._add(_Fetch.SOURCE, source, None, _Check.IDENTICAL, value)

    def _is_named(self, name: str) -> bool:
        return name in self._reads.attributes or (self._is_reflective and name[:2] != "__")

    def _attributes(self, source: int | _Known, value: object) -> None:
        kind = type(value)
        is_whole = isinstance(value, Record) or kind in self._reads.tree_classes
        is_ours = not is_whole and kind.__module__.startswith("jiffy.")
        is_foreign = not is_whole and not is_ours and any(map(_has_library_code, kind.__mro__))

        def is_read(name: str) -> bool:
            named = self._reads.library_attributes if is_foreign else ()
            is_hidden = name in named or ("__dict__" in named and name[:2] != "__")
            return is_whole or is_hidden or name == "__wrapped__" or self._is_named(name)

        for base in kind.__mro__:
            if "__slots__" in vars(base):
                for name, slot in vars(base).items():
                    if type(slot) is MemberDescriptorType and is_read(name):
                        self._attribute(source, value, name)
        if not kind.__dictoffset__:
            return
        own = vars(value)
        if is_ours:
            # A transformed function, which holds the user's. Only a custom rule can be replaced.
            for name, part in own.items():
                if name == "_rule":
                    self._item(_Known(own), own, name)
                self._enter(part)
            return
        table = self._add(_Fetch.CALL, source, vars, _Check.NOTHING, None)
        self._expect(table, tuple, own)
        for name in filter(is_read, own):
            self._item(
                table, own, name, None if is_whole or is_foreign else Access("attribute", name)
            )

    def _namespace(self, items: Mapping[str, Any]) -> None:
        """Of a module or a class. A new name could hide another, or answer `hasattr`."""
        self._expect(_Known(items), len, items)
        self._named_items(items)

    def _named_items(self, items: Mapping[str, Any]) -> None:
        """A function that did not run does not matter."""
        for name, value in list(items.items()):
            is_function = type(value) is FunctionType
            if id(value.__code__) in self._reads.codes if is_function else self._is_named(name):
                self._item(_Known(items), items, name)

    def _class(self, cls: type) -> None:
        if not is_library(cls.__module__):
            self._namespace(vars(cls))
            for base in (*cls.__bases__, type(cls)):
                self._enter(base)

    def _function(self, function: FunctionType) -> None:
        is_users = not is_library(function.__globals__.get("__name__"))
        if is_users:
            self._named_items(vars(function))
        if id(function.__code__) not in self._reads.codes:
            return
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            step = _Fetch.CELL, _Known(cell), None, _contents_of(cell)
            if is_users and self._watch_parts(*step, Access("variable", name)):
                continue
            if is_users or _is_container(step[-1]):
                self._watch(*step)
            else:
                self._enter(step[-1])
        if is_users:
            # A notebook that reloads a module gives its functions new code.
            self._add(_Fetch.CODE, _Known(function), None, _Check.IDENTICAL, function.__code__)
            for name in ("__defaults__", "__kwdefaults__"):
                if getattr(function, name):
                    self._attribute(_Known(function), function, name)


def _has_library_code(cls: type) -> bool:
    """Python's own base classes keep nothing in an object's attributes."""
    return is_library(cls.__module__) and cls.__module__ not in ("abc", "builtins", "typing")


def _is_container(value: object) -> bool:
    containers = (Record, dict, list, tuple, set, collections.deque)
    return isinstance(value, containers) or hasattr(type(value), "__dataclass_fields__")


def _is_hashed_by_value(value: object) -> bool:
    hash_of: object = type(value).__hash__
    return hash_of not in (None, object.__hash__) and type(value) not in _VIEWS


def _contents_of(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING
