"""`fit`, which hands its arguments to the C++ loop."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from typing import Any, SupportsFloat

from jiffy import _core
from jiffy._backends import Options
from jiffy._call import check_callable
from jiffy._dtypes import DTypeLike
from jiffy._files import Path, encoded
from jiffy._tensor import TensorLike
from jiffy.optim import Schedule
from jiffy.train._checkpoints import CheckpointOptions
from jiffy.train._learner import Learner
from jiffy.train._modes import evaluating
from jiffy.train._options import LossScaleOptions, Precision, Progress
from jiffy.train._result import Diverged, FitResult, Interrupted
from jiffy.train._signals import deferred_signals

__all__ = ["fit"]


def _reporter(callback: Callable[[Progress], object]) -> Callable[..., object]:
    def report(*fields: Any) -> object:
        progress = Progress(*fields)
        callback(progress)
        return progress.stop

    return report


def _scorer(validate: Callable[[], SupportsFloat], model: object) -> Callable[[], float]:
    def score() -> float:
        with evaluating(model):
            value = validate()
        if not isinstance(value, SupportsFloat):
            raise TypeError(f"fit: `validate` must return a number, not {type(value).__name__}")
        return float(value)

    return score


def _can_show_a_bar() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    if type(sys.stderr).__module__.startswith("ipykernel"):
        return True
    return sys.stderr is sys.__stderr__ and _core.is_terminal(2)


def _draw(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def fit(
    model: object,
    optimizer: object,
    loss: Callable[..., TensorLike],
    examples: object,
    *,
    epochs: int = 1,
    batch: int = 32,
    shuffle: bool = True,
    drop_last: bool = False,
    seed: int = 0,
    schedule: Callable[[int], SupportsFloat] | None = None,
    clip_norm: float | None = None,
    streams: int = 1,
    precision: Precision | DTypeLike | None = None,
    loss_scale: LossScaleOptions = LossScaleOptions(),  # noqa: B008
    compile: Options | None = None,
    on_batch: Callable[[Progress], object] | None = None,
    on_epoch: Callable[[Progress], object] | None = None,
    validate: Callable[[], SupportsFloat] | None = None,
    patience: int | None = None,
    checkpoint: CheckpointOptions | Path | None = None,
    stop: threading.Event | None = None,
    profile: bool | int = False,
    progress_bar: bool | None = None,
) -> FitResult:
    """Trains `model` in place. The whole step is compiled, and the loop runs without the GIL.

    `examples` is a tree of arrays, with one example at each position of their first axis. `loss`
    takes the model and then a batch, as `loss(model, x, y)` for a tuple or `loss(model, batch)`,
    and returns the mean over it. A parameter named `rng` gets an `Rng`. `optimizer` is a tree with
    `update(model, gradients)`. Under `mpirun`, every rank takes a share of each batch.

    batch: the examples in one step, over all streams and ranks.
    drop_last: leaves out an epoch's last batch if it is short, as batch norm may need.
    seed: decides each epoch's order, and the random numbers that the loss draws.
    schedule: the rate for each step, counted from 0, which is assigned to `optimizer.rate`.
    clip_norm: scales the gradients down, where needed, so that their joint norm is at most this.
    streams: each rank splits its share among this many, as `data_parallel` does.
    precision: a dtype in which to compute the loss, or a `Precision`.
    compile: the options of `jiffy.options`, for the step and for `predict`.
    on_batch, on_epoch: get a `Progress`. They may read and change the model and the optimiser.
    validate: scores the model after each epoch, in evaluation mode; lower is better. The run ends
        with the best epoch's model.
    patience: ends the run once this many epochs in a row have not bettered the best score.
    checkpoint: a file to keep the run in, and to resume from if it exists; or `CheckpointOptions`.
    stop: once it is set, the run stops, and can be resumed.
    profile: profiles the step when the run is over. A number says with how many samples.
    progress_bar: by default it is shown in a terminal or a notebook.

    Ctrl-C stops the run after a whole step, makes a checkpoint, and raises `Interrupted`.
    """
    if not isinstance(precision, Precision):
        precision = Precision(precision)
    if checkpoint is None or isinstance(checkpoint, str | bytes | os.PathLike):
        checkpoint = CheckpointOptions(checkpoint)
    if not isinstance(checkpoint, CheckpointOptions):
        raise TypeError(
            f"fit: `checkpoint` must be a path or CheckpointOptions, not {checkpoint!r}"
        )
    if not isinstance(loss_scale, LossScaleOptions):
        raise TypeError(f"fit: `loss_scale` must be LossScaleOptions, not {loss_scale!r}")
    if stop is not None and not hasattr(stop, "is_set"):
        raise TypeError(f"fit: `stop` must be a threading.Event, not {type(stop).__name__}")
    callbacks = {
        "schedule": schedule,
        "on_batch": on_batch,
        "on_epoch": on_epoch,
        "validate": validate,
        "checkpoint.save": checkpoint.save,
    }
    for name, callback in callbacks.items():
        if callback is not None:
            check_callable(f"fit: `{name}`", callback)
    compile = Options(**compile or {})
    learner = Learner(model, optimizer, loss, examples)
    shows_bar = _can_show_a_bar() if progress_bar is None else progress_bar
    options = {
        "epochs": epochs,
        "batch": batch,
        "shuffle": shuffle,
        "drop_last": drop_last,
        "seed": seed,
        "schedule": schedule._held if type(schedule) is Schedule else schedule,
        "clip_norm": clip_norm,
        "streams": streams,
        "precision.values": precision.values,
        "precision.gradients": precision.gradients,
        "loss_scale.initial": loss_scale.initial,
        "loss_scale.growth_interval": loss_scale.growth_interval,
        "compile": compile,
        "on_batch": None if on_batch is None else _reporter(on_batch),
        "on_epoch": None if on_epoch is None else _reporter(on_epoch),
        "validate": None if validate is None else _scorer(validate, model),
        "patience": patience,
        "checkpoint.path": b"" if checkpoint.path is None else encoded(checkpoint.path),
        "checkpoint.save": checkpoint.save,
        "checkpoint.resume": dict(checkpoint.resume or {}),
        "checkpoint.every_seconds": checkpoint.every_seconds,
        "checkpoint.exact": checkpoint.exact,
        "profile": 100 if profile is True else profile or None,
        "draw": _draw if shows_bar else None,
        "diverged": Diverged,
    }
    is_kept = checkpoint.path is not None or checkpoint.save is not None
    with deferred_signals(also_termination=is_kept) as received:
        options["should_stop"] = lambda: received or (stop is not None and stop.is_set())
        result = FitResult(_core.fit(learner, options), model, precision.values, compile)
    if received:
        raise Interrupted(result)
    return result
