"""Evaluation mode, for a model that may be any tree."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from jiffy.nn import Module


class Whole(Module):
    """A tree as a module, whose methods reach the layers in it."""

    def __init__(self, model: object) -> None:
        vars(self).update(model=model)


@contextlib.contextmanager
def evaluating(model: object) -> Iterator[None]:
    """Puts every layer in evaluation mode for a block, and then back in its own."""
    training = [module for module in Whole(model).modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            vars(module).pop("training", None)
