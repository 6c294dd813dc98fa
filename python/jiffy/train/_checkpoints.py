"""Keeping a run, taking it up again, and deploying from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from jiffy import _core
from jiffy._files import Path, load
from jiffy._tensor import Tensor, TensorLike
from jiffy.optim._parameters import Parameters
from jiffy.tree import named_leaves

__all__ = ["CheckpointOptions", "load_best"]

_Model = TypeVar("_Model")


class CheckpointOptions(NamedTuple):
    """How a run is kept. A resumed run ends with the same bits as an unbroken one.

    path: a safetensors file that each checkpoint replaces. If it exists, the run resumes from it.
    save: is given each checkpoint as a dict of tensors, on rank 0 alone, to store as it likes.
    resume: what `save` was last given, to resume from.
    every_seconds: the time between checkpoints. There is also one when a run ends, stops or fails.
    exact: if False, a run may resume with other streams, ranks or compile options.
    """

    path: Path | None = None
    save: Callable[[dict[str, Tensor]], object] | None = None
    resume: Mapping[str, TensorLike] | None = None
    every_seconds: float = 60.0
    exact: bool = True


def load_best(checkpoint: Path | Mapping[str, TensorLike], model: _Model) -> _Model:
    """Gives a model the weights to deploy, in place: the best epoch's, or else the latest."""
    stored = dict(checkpoint) if isinstance(checkpoint, Mapping) else load(checkpoint)
    Parameters(model).check_assignable("load_best")
    named = named_leaves(model)
    best = _core.load_best(stored if isinstance(stored, dict) else {"": stored}, named)
    _core.assign_state("load_best", named.values(), [best[name] for name in named])
    return model
