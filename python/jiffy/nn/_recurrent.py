"""Recurrent layers, with PyTorch's names and order of gates. A state that is not given is zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._random import Rng
from jiffy._tensor import Tensor, TensorLike
from jiffy.nn._module import Module

__all__ = ["GRU", "LSTM", "GRUCell", "LSTMCell", "LSTMState"]


class LSTMState(NamedTuple):
    """The state of an `LSTM` or an `LSTMCell`."""

    hidden: Tensor
    cell: Tensor


class _Cell(Module):
    _make: ClassVar[Callable[..., dict[str, Tensor]]]

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None
    bias_hh: Tensor | None

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        rng: Rng,
        *,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(type(self)._make(input_size, hidden_size, rng, bias, dtype))


class GRUCell(_Cell):
    """One step of a gated recurrent unit. A call returns the next state."""

    _make = _core.GRUCell

    def __call__(self, x: TensorLike, state: TensorLike | None = None) -> Tensor:
        return _core.call_gru_cell(self, x, state)


class LSTMCell(_Cell):
    """One step of a long short-term memory. A call returns the next state."""

    _make = _core.LSTMCell

    def __call__(
        self, x: TensorLike, state: tuple[TensorLike, TensorLike] | None = None
    ) -> LSTMState:
        return LSTMState(*_core.call_lstm_cell(self, x, state))


class _Recurrent(Module):
    _make: ClassVar[Callable[..., dict[str, Tensor]]]

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        rng: Rng,
        *,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        bidirectional: bool = False,
        dtype: DTypeLike = float32,
    ) -> None:
        settings = num_layers, bias, bidirectional, dtype
        self._set_fields(type(self)._make(input_size, hidden_size, rng, *settings))
        self.num_layers = num_layers
        self.batch_first = batch_first
        self.bidirectional = bidirectional

    def _fields(self) -> tuple[object, object, object, object]:
        tensors = {key: x for key, x in vars(self).items() if key.startswith(("weight_", "bias_"))}
        return tensors, self.num_layers, self.batch_first, self.bidirectional


class GRU(_Recurrent):
    """`GRUCell`s over [length, batch, features], as one compiled loop each.

    A call returns the last layer's output at each position, and the last state, which is
    [layers * directions, batch, hidden]. Tensors have names such as `weight_ih_l0`.
    """

    _make = _core.GRU

    def __call__(self, x: TensorLike, state: TensorLike | None = None) -> tuple[Tensor, Tensor]:
        outputs, last = _core.call_gru(*self._fields(), x, state)
        return outputs, last


class LSTM(_Recurrent):
    """As `GRU`, with `LSTMCell`s."""

    _make = _core.LSTM

    def __call__(
        self, x: TensorLike, state: tuple[TensorLike, TensorLike] | None = None
    ) -> tuple[Tensor, LSTMState]:
        outputs, hidden, cell = _core.call_lstm(*self._fields(), x, state)
        return outputs, LSTMState(hidden, cell)
