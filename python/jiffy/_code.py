"""What a piece of Python code names, and whose code it is."""

from __future__ import annotations

import functools
import sys
from types import CodeType
from typing import NamedTuple

# Their globals and classes are taken never to change. `collections` keeps its users' data in
# attributes of its own.
_LIBRARIES = (sys.stdlib_module_names - {"collections"}) | {
    "jax",
    "jiffy",
    "numpy",
    "pandas",
    "scipy",
    "torch",
}


def is_library(module: object) -> bool:
    """Whether the module of this name is one of those, and not the user's."""
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


class Names(NamedTuple):
    """What one function's own instructions read, without the functions inside it."""

    globals: frozenset[str]
    attributes: frozenset[str]
    imports: frozenset[str]
    # Each use of a variable, with the attribute that is taken of it at once, if any.
    uses: frozenset[tuple[str, str | None]]


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """From its instructions."""
    import dis

    variables: set[str] = set()
    attributes: set[str] = set()
    imports: set[str] = set()
    uses: list[tuple[str, str | None]] = []
    follows_variable = False
    for each in dis.get_instructions(code):
        kind, name = each.opname, each.argval
        is_global = kind in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
        if is_global:
            variables.add(name)
        elif kind in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"):
            attributes.add(name)
            if follows_variable:
                uses[-1] = uses[-1][0], name
        elif kind == "IMPORT_NAME":
            imports.add(name)
        elif kind == "MATCH_CLASS":
            attributes.add("__dict__")
        if follows_variable := is_global or kind == "LOAD_DEREF":
            uses.append((name, None))
    return Names(frozenset(variables), frozenset(attributes), frozenset(imports), frozenset(uses))
