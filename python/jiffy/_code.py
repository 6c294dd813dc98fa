"""What a piece of Python code names, and whose code it is."""

from __future__ import annotations

import functools
import os
import sys
from types import CodeType
from typing import Literal, NamedTuple

_ARRAY_LIBRARIES = frozenset({"jax", "jiffy", "numpy", "pandas", "scipy", "torch"})


@functools.cache
def is_library(module: str | None) -> bool:
    """Whether the module of this name is Python's or an array library's, and not the user's."""
    package = str(module).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _ARRAY_LIBRARIES
    # A user's file may have such a name too.
    path = getattr(sys.modules.get(package), "__file__", None)
    return path is None or path.startswith(os.path.dirname(os.__file__))


class Access(NamedTuple):
    """A way in which code gets a value: `name`, `x.name` or `x[name]`, with a constant."""

    kind: Literal["variable", "attribute", "item"]
    name: object


class Names(NamedTuple):
    """What one function's own instructions read, without the functions inside it."""

    globals: frozenset[str]
    attributes: frozenset[str]
    imports: frozenset[str]
    # Each access, and the one that is made at once to its value, or None for any other use.
    uses: frozenset[tuple[Access, Access | None]]


_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_CELLS = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """From its instructions."""
    import dis

    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    # One for each instruction, but a constant and its subscript make one.
    accesses: list[Access | None] = []
    for before, each in zip(instructions[-1:] + instructions, instructions, strict=False):
        is_subscript = each.opname == "BINARY_SUBSCR" or each.argrepr == "[]"
        is_constant = before.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and not each.is_jump_target
        if is_subscript and is_constant and type(before.argval) in (str, int):
            accesses[-1] = Access("item", before.argval)
        elif each.opname in _GLOBALS or each.opname in _CELLS:
            accesses.append(Access("variable", each.argval))
        else:
            is_attribute = each.opname in _ATTRIBUTES
            accesses.append(Access("attribute", each.argval) if is_attribute else None)

    def named_by(*kinds: str) -> frozenset[str]:
        return frozenset(each.argval for each in instructions if each.opname in kinds)

    # A pattern takes attributes that no instruction names.
    patterns = {"__dict__"} if named_by("MATCH_CLASS") else set()
    uses = frozenset(
        (first, None if then is None or then.kind == "variable" else then)
        for first, then in zip(accesses, [*accesses[1:], None], strict=True)
        if first is not None
    )
    return Names(
        named_by(*_GLOBALS), named_by(*_ATTRIBUTES) | patterns, named_by("IMPORT_NAME"), uses
    )
