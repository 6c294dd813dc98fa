"""Dense layers and embeddings."""

from __future__ import annotations

from collections.abc import Sequence

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._random import Rng
from jiffy._tensor import Tensor, TensorLike
from jiffy.nn._activation_layers import Activation, activation_named
from jiffy.nn._activations import relu
from jiffy.nn._module import Module

__all__ = ["MLP", "Embedding", "Linear"]


class Linear(Module):
    """A dense layer over the last axis. `weight` is [out_features, in_features]."""

    weight: Tensor
    bias: Tensor | None

    def __init__(
        self,
        in_features: int,
        out_features: int,
        rng: Rng,
        *,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(_core.Linear(in_features, out_features, rng, bias, dtype))

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.call_linear(self, x)


class MLP(Module):
    """Dense layers with an activation between them, and none after the last.

    The widths are the input's, each hidden layer's and the output's.
    """

    def __init__(
        self,
        widths: Sequence[int],
        rng: Rng,
        *,
        activation: Activation | str | None = relu,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self.layers = [Linear._from_fields(each) for each in _core.MLP(widths, rng, bias, dtype)]
        self.activation = (
            activation_named(activation) if isinstance(activation, str) else activation
        )

    def __call__(self, x: TensorLike) -> Tensor:
        y = self.layers[0](x)
        for layer in self.layers[1:]:
            y = layer(y if self.activation is None else self.activation(y))
        return y


class Embedding(Module):
    """A table of vectors, looked up by integers. Row `padding_idx` starts at zero and stays so."""

    weight: Tensor
    padding_idx: int | None

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        rng: Rng,
        *,
        padding_idx: int | None = None,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(_core.Embedding(num_embeddings, embedding_dim, rng, padding_idx, dtype))

    def __call__(self, indices: TensorLike) -> Tensor:
        return _core.call_embedding(self, indices)
