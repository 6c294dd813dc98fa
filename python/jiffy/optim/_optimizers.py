"""Optimisers. Each is a tree, and its `rate` a tensor, so that a new rate compiles nothing.

Any other number may be a scalar tensor too, which can be traced, batched and differentiated.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from jiffy import _core, tree
from jiffy._record import Record
from jiffy._tensor import Tensor, TensorLike
from jiffy.optim._parameters import Parameters

__all__ = ["LBFGS", "SGD", "Adam", "AdamW", "Optimizer", "RMSprop"]


class Optimizer(Record):
    """What the optimisers that take gradients share."""

    _step: ClassVar[Callable[..., list[Tensor]]]

    # A number that is assigned to it becomes a tensor.
    rate: Any

    def update(self, model: object, gradients: object) -> None:
        """Takes one step, in place, on the trainable tensors of a module or any other tree."""
        name = type(self).__name__
        parameters, given = Parameters(model), Parameters(gradients)
        parameters.check_assignable(name)
        if parameters.paths != given.paths:
            raise ValueError(
                f"{name}: the gradient has {given.paths}, but the model has {parameters.paths}"
            )
        stepped = type(self)._step(self, parameters.values, given.values)
        _core.assign_state(name, parameters.values, stepped)


class SGD(Optimizer):
    """Stochastic gradient descent, with PyTorch's form of momentum."""

    _step = _core.step_sgd

    def __init__(
        self,
        model: object,
        rate: float | Tensor = 1e-3,
        *,
        momentum: float | Tensor = 0.0,
        weight_decay: float | Tensor = 0.0,
        nesterov: bool = False,
    ) -> None:
        self._set_fields(
            _core.SGD(Parameters(model).values, rate, momentum, weight_decay, nesterov)
        )


class Adam(Optimizer):
    """Adam. The weight decay is added to the gradient, unless it is decoupled."""

    _step = _core.step_adam

    step: Tensor

    def __init__(
        self,
        model: object,
        rate: float | Tensor = 1e-3,
        *,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        weight_decay: float | Tensor = 0.0,
        decoupled_weight_decay: bool = False,
    ) -> None:
        settings = rate, beta1, beta2, epsilon, weight_decay, decoupled_weight_decay
        self._set_fields(_core.Adam(Parameters(model).values, *settings))


class AdamW(Adam):
    """Adam, where each step shrinks the parameters by the rate times the weight decay."""

    def __init__(
        self,
        model: object,
        rate: float | Tensor = 1e-3,
        *,
        beta1: float | Tensor = 0.9,
        beta2: float | Tensor = 0.999,
        epsilon: float | Tensor = 1e-8,
        weight_decay: float | Tensor = 1e-2,
    ) -> None:
        super().__init__(
            model,
            rate,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            weight_decay=weight_decay,
            decoupled_weight_decay=True,
        )


class RMSprop(Optimizer):
    """RMSprop, in PyTorch's form: epsilon is added after the square root."""

    _step = _core.step_rmsprop

    def __init__(
        self,
        model: object,
        rate: float | Tensor = 1e-2,
        *,
        alpha: float | Tensor = 0.99,
        epsilon: float | Tensor = 1e-8,
        weight_decay: float | Tensor = 0.0,
        momentum: float | Tensor = 0.0,
        centered: bool = False,
    ) -> None:
        settings = rate, alpha, epsilon, weight_decay, momentum, centered
        self._set_fields(_core.RMSprop(Parameters(model).values, *settings))


class LBFGS(Record):
    """Limited-memory BFGS with a line search. It suits a smooth loss over the whole of the data."""

    rate: Any

    def __init__(
        self,
        model: object,
        rate: float | Tensor = 1.0,
        *,
        max_iterations: int | Tensor = 20,
        tolerance_grad: float | Tensor = 1e-7,
        tolerance_change: float | Tensor = 1e-9,
        history_size: int = 100,
    ) -> None:
        settings = rate, max_iterations, tolerance_grad, tolerance_change, history_size
        self._set_fields(_core.LBFGS(Parameters(model).values, *settings))

    def update(self, model: Any, loss: Callable[[Any], TensorLike]) -> Tensor:
        """Lowers the scalar `loss(model)` in place, and returns its last value.

        The iterations are one compiled loop, so `loss` may not read a value.
        """
        if not callable(loss) or (isinstance(loss, Record) and type(loss) is type(model)):
            raise TypeError("LBFGS needs the loss itself, not gradients: update(model, loss)")
        parameters = Parameters(model)
        parameters.check_assignable("LBFGS")
        trials = [model]

        def loss_at(values: list[Tensor]) -> list[Tensor]:
            trials[0] = parameters.replaced(values)
            return [_core.tensor(loss(trials[0]))]

        value = _core.step_lbfgs(self, parameters.values, loss_at)
        _core.assign_state("LBFGS", parameters.all_leaves, tree.leaves(trials[0]))
        return value
