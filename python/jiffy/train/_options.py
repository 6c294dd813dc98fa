"""The parts of `fit`'s options, and what its callbacks are told."""

from __future__ import annotations

from typing import NamedTuple

from jiffy._dtypes import DTypeLike

__all__ = ["LossScaleOptions", "Precision", "Progress"]


class Precision(NamedTuple):
    """The dtypes of training: each is float16, bfloat16, float32 or float64.

    values: the loss is computed from copies of the weights and the examples in this dtype.
    gradients: each weight's gradient is rounded to this dtype, by default that of the values.
    """

    values: DTypeLike | None = None
    gradients: DTypeLike | None = None


class LossScaleOptions(NamedTuple):
    """The factor that keeps small gradients from vanishing in a half type.

    It halves when they overflow, and doubles after `growth_interval` finite steps in a row.
    """

    initial: float = 32768.0
    growth_interval: int = 2000


class Progress:
    """What a callback is told. Setting `stop` stops the run on every rank; it can be resumed.

    epoch, epochs: the epoch under way or just ended, from 1, and how many there are.
    step, steps: the steps taken since the run began, and how many there are in all.
    loss: the mean over the batch's or the epoch's examples.
    rate: the last step's.
    score: after an epoch, what `validate` gave.
    """

    __slots__ = ("epoch", "epochs", "loss", "rate", "score", "step", "steps", "stop")

    def __init__(
        self,
        epoch: int,
        epochs: int,
        step: int,
        steps: int,
        loss: float,
        rate: float,
        score: float | None,
    ) -> None:
        self.epoch, self.epochs = epoch, epochs
        self.step, self.steps = step, steps
        self.loss, self.rate, self.score = loss, rate, score
        self.stop = False

    def __repr__(self) -> str:
        score = "" if self.score is None else f", score {self.score:.4g}"
        return (
            f"epoch {self.epoch}/{self.epochs}, step {self.step}/{self.steps}, "
            f"loss {self.loss:.4g}{score}"
        )
