"""Files of tensors. `.npy` holds one tensor, `.npz` any tree, and any other name is safetensors."""

from __future__ import annotations

import os
from typing import Any, TypeAlias

from jiffy import _core
from jiffy._hidden import check_nothing_is_hidden
from jiffy._structure import flatten
from jiffy._tensor import Tensor
from jiffy.tree import named_leaves

__all__ = ["load", "load_metadata", "save"]

Path: TypeAlias = str | bytes | os.PathLike[str]


def encoded(path: Path) -> bytes:
    """A path as the system takes it."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the path {path!r} holds a null byte")
    return name


def _named_weights(operation: str, tree: object) -> dict[str, Any]:
    leaves, structure = flatten(tree)
    check_nothing_is_hidden(operation, structure, leaves)
    return named_leaves(tree)


def save(
    path: Path, tree: object, *, metadata: dict[str, str] | None = None, compress: bool = False
) -> None:
    """Writes a tree's leaves under their dotted paths, and replaces the file atomically.

    `metadata` is for safetensors, and `compress` for `.npz`.
    """
    named = _named_weights("save", tree)
    _core.save(encoded(path), named.keys(), named.values(), metadata or {}, compress)


def load(path: Path, tree: Any = None, *, ignore_extra: bool = False, prefix: str = "") -> Any:
    """Every tensor in a file, as a dict by name; or the tensor, if that is all that was saved.

    Given a tree, it instead replaces each of the tree's tensors in place by the file's of the same
    name, shape and dtype, and returns the tree. The file's names are then `prefix` and the tree's
    paths, and others are an error unless `ignore_extra`.
    """
    if tree is None:
        if ignore_extra or prefix:
            raise TypeError("load: ignore_extra and prefix need a tree to load into")
        tensors = _core.load(encoded(path))
        return tensors[""] if list(tensors) == [""] else tensors
    named = _named_weights("load", tree)
    for name, leaf in named.items():
        if not isinstance(leaf, Tensor):
            raise TypeError(f"load: {name!r} is a {type(leaf).__name__}, not a Tensor to replace")
    loaded = _core.load_into(encoded(path), named, ignore_extra, prefix)
    _core.assign_state("load", named.values(), [loaded[name] for name in named])
    return tree


def load_metadata(path: Path) -> dict[str, str]:
    """The text that a safetensors file keeps beside its tensors."""
    return _core.load_metadata(encoded(path))
