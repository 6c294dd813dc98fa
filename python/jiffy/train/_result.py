"""How a run ends."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from jiffy import _core, tree
from jiffy._backends import Options
from jiffy._dtypes import DTypeLike, bfloat16, float16, float32
from jiffy._jit import jit
from jiffy._programs import Profile
from jiffy._tensor import Tensor
from jiffy.optim._parameters import Parameters
from jiffy.train._modes import Whole

__all__ = ["Diverged", "FitResult", "Interrupted"]


def _cast(given: object, dtype: DTypeLike | None) -> Any:
    """A copy of a tree, with its floating-point tensors in this dtype, but for frozen ones."""
    parameters = Parameters(given)
    values = parameters.values
    return parameters.replaced(
        map(_core.tensor, values) if dtype is None else _core.cast_floats(values, dtype)
    )


def _widened(x: Any) -> Any:
    return x.astype(float32) if isinstance(x, Tensor) and x.dtype in (float16, bfloat16) else x


class FitResult:
    """How a run went. The lists cover it from its start, also after it has been resumed.

    batch_losses, rates: for each step.
    epoch_losses, scores: for each whole epoch.
    best_epoch: the one with the least score, from 1.
    skipped_steps: those that changed nothing, because their scaled gradients overflowed.
    stopped: whether a callback or `stop` cut the run short.
    compile_seconds, train_seconds, first_step_seconds: of this call alone.
    memory_bytes: of the model, the optimiser and the step's temporaries.
    profile: the step's, if one was asked for.
    """

    batch_losses: list[float]
    rates: list[float]
    epoch_losses: list[float]
    scores: list[float]
    best_epoch: int | None
    skipped_steps: int
    stopped: bool
    compile_seconds: float
    train_seconds: float
    first_step_seconds: float
    memory_bytes: int
    profile: Profile | None

    def __init__(
        self, fields: dict[str, Any], model: object, dtype: DTypeLike | None, options: Options
    ) -> None:
        vars(self).update(fields, profile=fields["profile"] and Profile(fields["profile"]))
        self._model, self._dtype, self._options = _cast(model, dtype), dtype, options

    def predict(self, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a copy of the final model: compiled, in evaluation mode and the values' dtype."""
        return self._forward(*args, **kwargs)

    @functools.cached_property
    def _forward(self) -> Callable[..., Any]:
        model, dtype = self._model, self._dtype
        if not callable(model):
            raise TypeError(
                f"predict: the model is a {type(model).__name__}, which cannot be called; jit a "
                "function that applies it"
            )
        Whole(model).eval()

        def forward(*args: Any, **kwargs: Any) -> Any:
            if dtype is None:
                return model(*args, **kwargs)
            args, kwargs = _cast((args, kwargs), dtype)
            return tree.map(_widened, model(*args, **kwargs))

        return jit(forward, **self._options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_forward"}

    def __repr__(self) -> str:
        words = [f"{len(self.batch_losses)} steps", f"{len(self.epoch_losses)} epochs"]
        words += [f"loss {loss:.4g}" for loss in self.epoch_losses[-1:]]
        if self.best_epoch:
            words.append(f"best score {self.scores[self.best_epoch - 1]:.4g}")
        return f"<FitResult: {', '.join(words)}{', stopped' if self.stopped else ''}>"


class Diverged(ValueError):
    """What `fit` raises when the loss or a weight is no longer finite, or the loss has soared."""

    def __init__(self, message: str, epoch: int, loss: float) -> None:
        super().__init__(message, epoch, loss)
        self.epoch, self.loss = epoch, loss

    def __str__(self) -> str:
        return str(self.args[0])


class Interrupted(KeyboardInterrupt):
    """What `fit` raises after Ctrl-C has stopped it. `result` is the run so far."""

    def __init__(self, result: FitResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"fit stopped after step {len(self.result.batch_losses)}"
