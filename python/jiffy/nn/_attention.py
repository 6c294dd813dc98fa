"""Attention, and the transformer block."""

from __future__ import annotations

from typing import Any

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._random import Rng
from jiffy._tensor import Tensor, TensorLike
from jiffy.nn._activation_layers import Activation, activation_named
from jiffy.nn._activations import relu
from jiffy.nn._dense import Linear
from jiffy.nn._dropout import Dropout
from jiffy.nn._module import Module
from jiffy.nn._normalization import LayerNorm

__all__ = ["MultiheadAttention", "TransformerEncoderLayer", "scaled_dot_product_attention"]


def scaled_dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    mask: TensorLike | None = None,
    *,
    is_causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """`softmax(scale * query @ key.mT) @ value`. The scale is by default 1 / sqrt(features).

    A bool mask is true where a query may attend to a key, and floats are added to the scores.
    """
    return _core.scaled_dot_product_attention(query, key, value, mask, is_causal, scale)


def _with_parts(fields: dict[str, Any], **parts: type[Module]) -> dict[str, Any]:
    return fields | {name: part._from_fields(fields[name]) for name, part in parts.items()}


class MultiheadAttention(Module):
    """Attention by several heads, over [length, batch, features]. A call returns the result alone.

    As in PyTorch's layers, a bool in a mask is true for what is left out. Dropout in training
    needs an `Rng`.
    """

    in_proj_weight: Tensor
    in_proj_bias: Tensor | None
    out_proj: Linear
    dropout: Dropout
    num_heads: int
    batch_first: bool

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        rng: Rng,
        *,
        dropout: float = 0.0,
        bias: bool = True,
        batch_first: bool = False,
        dtype: DTypeLike = float32,
    ) -> None:
        settings = dropout, bias, batch_first, dtype
        self._set_fields(_core.MultiheadAttention(embed_dim, num_heads, rng, *settings))

    def _set_fields(self, fields: dict[str, Any]) -> None:
        super()._set_fields(_with_parts(fields, out_proj=Linear, dropout=Dropout))

    def __call__(
        self,
        query: TensorLike,
        key: TensorLike,
        value: TensorLike,
        rng: Rng | None = None,
        *,
        attn_mask: TensorLike | None = None,
        key_padding_mask: TensorLike | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return _core.call_attention(self, query, key, value, rng, *masks)


class TransformerEncoderLayer(Module):
    """Self-attention and then two dense layers, each a residual branch.

    The masks are those of `MultiheadAttention`. With `is_causal` it is the block of a decoder-only
    language model. It reads its parts' tensors and settings, and does not call the parts.
    """

    self_attn: MultiheadAttention
    linear1: Linear
    linear2: Linear
    norm1: LayerNorm
    norm2: LayerNorm
    dropout: Dropout
    norm_first: bool

    def __init__(
        self,
        d_model: int,
        nhead: int,
        rng: Rng,
        *,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation | str = relu,
        layer_norm_epsilon: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        settings = dropout, layer_norm_epsilon, batch_first, norm_first, bias, dtype
        fields = _core.TransformerEncoderLayer(d_model, nhead, rng, dim_feedforward, *settings)
        fields = _with_parts(fields, self_attn=MultiheadAttention, dropout=Dropout)
        fields = _with_parts(fields, linear1=Linear, linear2=Linear)
        self._set_fields(_with_parts(fields, norm1=LayerNorm, norm2=LayerNorm))
        self.activation = (
            activation_named(activation) if isinstance(activation, str) else activation
        )

    def __call__(
        self,
        x: TensorLike,
        rng: Rng | None = None,
        *,
        attn_mask: TensorLike | None = None,
        key_padding_mask: TensorLike | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return _core.call_transformer(self, self.activation, x, rng, *masks)
