"""Stores PyTorch's values for the tests of layers and optimisers. It needs torch and safetensors.

Usage: python3 scripts/pytorch_cases.py tests/fixtures/pytorch

A layer's file holds its state dict under PyTorch's names, and under "case." its inputs, its
outputs, the gradients of `weighted_total` of those, and the buffers that the call left.
"""

import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn, optim
from torch.nn import functional

Call = Callable[..., Any]


def tensors_in(result: Any) -> Iterator[Tensor]:
    if isinstance(result, tuple):
        for part in result:
            yield from tensors_in(part)
    elif result is not None:
        yield result


def weighted_total(outputs: list[Tensor]) -> Tensor:
    """Unequal weights, since a plain sum of a normalised output has no gradient."""
    flat = torch.cat([output.flatten() for output in outputs])
    return (flat * torch.arange(len(flat)).double().cos()).sum()


def store(path: Path, tensors: dict[str, Tensor]) -> None:
    copies = {name: tensor.detach().contiguous().clone() for name, tensor in tensors.items()}
    save_file(copies, path.with_suffix(".safetensors"))


def store_layer(path: Path, layer: Any, inputs: list[Any], call: Call | None = None) -> None:
    """An input is a tensor, or the shape of a random one."""
    # Ones and zeros would hide a weight or a bias that is ignored.
    for name, tensor in layer.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5 if name.endswith("running_var") else -1, 1)
    tensors = {name: tensor.clone() for name, tensor in layer.state_dict().items()}
    inputs = [torch.randn(x).requires_grad_() if isinstance(x, tuple) else x for x in inputs]
    outputs = list(tensors_in(call(layer, *inputs) if call else layer(*inputs)))
    weighted_total(outputs).backward()
    for at, x in enumerate(inputs):
        tensors[f"case.input.{at}"] = x
        if x.grad is not None:
            tensors[f"case.input_gradient.{at}"] = x.grad
    tensors |= {f"case.output.{at}": output for at, output in enumerate(outputs)}
    tensors |= {f"case.gradient.{name}": tensor.grad for name, tensor in layer.named_parameters()}
    tensors |= {f"case.after.{name}": tensor for name, tensor in layer.named_buffers()}
    store(path, tensors)


def activations(_: Any, x: Tensor) -> Tensor:
    x = 5 * x
    tanh_form = functional.gelu(x, approximate="tanh")
    return torch.stack([tanh_form, functional.relu6(x), functional.selu(x), functional.mish(x)])


def losses(_: Any, scores: Tensor, targets: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
    return (
        functional.mse_loss(scores, targets),
        functional.l1_loss(scores, targets),
        functional.huber_loss(scores, targets, delta=0.5),
        functional.binary_cross_entropy_with_logits(scores, targets.sigmoid()),
        functional.cross_entropy(scores, targets.softmax(-1)),
        functional.cross_entropy(scores, labels),
    )


def losses_along_axis_1(_: Any, scores: Tensor, targets: Tensor, labels: Tensor) -> Any:
    return (
        functional.cross_entropy(scores, targets.softmax(1), reduction="none"),
        functional.cross_entropy(scores, labels, reduction="none"),
    )


def weighted_losses(_: Any, scores: Tensor, targets: Tensor, labels: Tensor) -> Any:
    weight = torch.tensor([0.5, 2, 1, 3])
    entropy, binary = functional.cross_entropy, functional.binary_cross_entropy_with_logits
    return (
        entropy(scores, labels, ignore_index=1),
        entropy(scores, labels, label_smoothing=0.25),
        entropy(scores, labels, weight),
        entropy(scores, labels, weight, ignore_index=1, label_smoothing=0.25),
        entropy(scores, labels, weight, ignore_index=1, label_smoothing=0.25, reduction="none"),
        entropy(scores, targets.softmax(1), weight, label_smoothing=0.25),
        functional.nll_loss(scores, labels, weight, ignore_index=1),
        binary(scores, targets.sigmoid(), weight[:, None], pos_weight=weight[:2] + 1),
    )


def adaptive_pools(_: Any, x: Tensor) -> Any:
    return (
        functional.adaptive_avg_pool1d(x[0, 0], 3),
        functional.adaptive_avg_pool2d(x[0], (2, 9)),
        functional.adaptive_avg_pool3d(x, (1, 3, 4)),
        functional.adaptive_max_pool1d(x[0, 0], 1),
        functional.adaptive_max_pool2d(x[0], (5, 3)),
        functional.adaptive_max_pool3d(x, 2),
    )


def interpolations(_: Any, x: Tensor) -> Any:
    resize = functional.interpolate
    return (
        resize(x, scale_factor=2),
        resize(x, (7, 3)),
        resize(x, scale_factor=(1.7, 0.7), mode="nearest-exact"),
        resize(x[0], scale_factor=2.5, mode="linear"),
        resize(x, scale_factor=2, mode="bilinear"),
        resize(x, (1, 8), mode="bilinear", align_corners=True),
        resize(x[None], (3, 2, 6), mode="trilinear"),
        resize(x, scale_factor=1.5, mode="bicubic"),
        resize(x, (4, 3), mode="bicubic", align_corners=True),
        resize(x, (2, 3), mode="area"),
    )


def attend_with_masks(layer: Any, query: Tensor, key: Tensor, value: Tensor, *masks: Tensor) -> Any:
    left_out, padding = masks
    return layer(query, key, value, padding, need_weights=False, attn_mask=left_out)


def store_layers(folder: Path) -> None:
    def case(name: str, layer: Any, *inputs: Any, call: Call | None = None) -> None:
        torch.manual_seed(0)
        store_layer(folder / name, layer, list(inputs), call)

    case("activations", nn.Identity(), (24,), call=activations)
    case("losses", nn.Identity(), (3, 4), (3, 4), torch.tensor([3, 0, 1]), call=losses)
    pixels = torch.tensor([[2, 0, 1], [1, 1, 0]])
    case("class_axis", nn.Identity(), (2, 3, 3), (2, 3, 3), pixels, call=losses_along_axis_1)
    labels = torch.tensor([[3, 1], [0, 2], [1, 3]])
    case("weighted_losses", nn.Identity(), (3, 4, 2), (3, 4, 2), labels, call=weighted_losses)
    case("linear", nn.Linear(3, 2), (2, 2, 3))
    mlp = nn.ModuleDict({"layers": nn.ModuleList([nn.Linear(3, 4), nn.Linear(4, 2)])})
    case("mlp", mlp, (2, 3), call=lambda m, x: m.layers[1](m.layers[0](x).tanh()))
    case("embedding", nn.Embedding(4, 3, padding_idx=-2), torch.tensor([[0, 2, 3], [3, 3, 2]]))

    case("conv1d", nn.Conv1d(2, 3, 3, stride=2, padding=1, dilation=2), (2, 2, 8))
    case("conv2d", nn.Conv2d(2, 4, (2, 3), (1, 2), (1, 0), groups=2, bias=False), (2, 2, 3, 5))
    case("conv_transpose1d", nn.ConvTranspose1d(2, 3, 3, 2, 1, 1, dilation=2), (2, 4))
    case("conv_transpose2d", nn.ConvTranspose2d(2, 4, 2, stride=2, groups=2), (1, 2, 2, 3))
    pools = [nn.MaxPool1d(3, 2, 1, ceil_mode=True), nn.AvgPool1d(2, 1, 1, count_include_pad=False)]
    case("pool1d", nn.Sequential(*pools), (2, 2, 8))

    same = nn.Conv3d(2, 2, (2, 3, 4), padding="same", dilation=(1, 2, 1))
    spread = nn.ConvTranspose3d(2, 2, (2, 3, 1), (1, 2, 2), (0, 1, 0), (0, 1, 1))
    volume = [same, nn.BatchNorm3d(2), spread, nn.MaxPool3d(2), nn.AvgPool3d((1, 2, 3), 1)]
    case("conv3d", nn.Sequential(*volume), (1, 2, 3, 3, 4))
    case("conv_transpose_wide", nn.ConvTranspose2d(5, 2, (3, 4), (1, 3), 1), (2, 5, 3, 4))
    case("adaptive_pools", nn.Identity(), (1, 2, 3, 4, 7), call=adaptive_pools)
    case("interpolate", nn.Identity(), (1, 2, 3, 5), call=interpolations)

    case("group_norm", nn.GroupNorm(2, 4, eps=0.01), (2, 4, 3))
    average = nn.BatchNorm1d(3, momentum=None)
    case("batch_norm_average", average, (4, 3), call=lambda m, x: (m(x), m(x * x), m(x[1:])))
    case("layer_norm", nn.LayerNorm((2, 3), eps=0.01), (2, 2, 3))
    case("rms_norm", nn.RMSNorm(4), (3, 4))
    case("batch_norm1d", nn.BatchNorm1d(3, eps=0.01, momentum=0.3), (4, 3))
    case("batch_norm2d", nn.BatchNorm2d(2), (2, 2, 2, 3))
    case("batch_norm_eval", nn.BatchNorm1d(2).eval(), (2, 2, 3))

    features = [nn.Conv2d(1, 2, 3, padding=1), nn.BatchNorm2d(2), nn.Tanh(), nn.AvgPool2d(2)]
    head = [nn.MaxPool2d((1, 2)), nn.Flatten(), nn.Linear(4, 3), nn.LayerNorm(3)]
    case("sequential", nn.Sequential(*features, *head), (2, 1, 4, 4))

    case("gru_cell", nn.GRUCell(2, 3), (2, 2), (2, 3))
    case("lstm_cell", nn.LSTMCell(2, 3), (2,), (3,), (3,), call=lambda m, x, *state: m(x, state))
    case("gru", nn.GRU(3, 2, 2, bidirectional=True), (4, 2, 3), (4, 2, 2))
    case("gru_unbatched", nn.GRU(2, 3, bias=False, batch_first=True), (4, 2))
    lstm = nn.LSTM(3, 2, 2, batch_first=True, bidirectional=True)
    case("lstm", lstm, (2, 3, 3), (4, 2, 2), (4, 2, 2), call=lambda m, x, *state: m(x, state))

    def dot_product(_: Any, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Any:
        attend = functional.scaled_dot_product_attention
        return attend(query, key, value, bias, scale=0.3), attend(query, key, value, is_causal=True)

    case("dot_product", nn.Identity(), (2, 3, 2), (2, 4, 2), (2, 4, 3), (3, 4), call=dot_product)
    left_out = torch.tensor([[False, True, False], [False, False, False]])
    padding = torch.tensor([[False, False, True], [False, False, False]])
    sequences = (2, 2, 4), (3, 2, 4), (3, 2, 4)
    attention = nn.MultiheadAttention(4, 2)
    case("attention", attention, *sequences, left_out, padding, call=attend_with_masks)
    biases = (4, 2, 3), (2, 3)
    case(
        "attention_biases", nn.MultiheadAttention(4, 2), *sequences, *biases, call=attend_with_masks
    )

    later = torch.ones(3, 3).triu(1).bool()
    block = nn.TransformerEncoderLayer(4, 2, 5, 0, "gelu", batch_first=True, norm_first=True)
    case("transformer", block, (2, 3, 4), call=lambda m, x: m(x, later))
    case("transformer_unbatched", nn.TransformerEncoderLayer(4, 2, 5, bias=False).eval(), (3, 4))


def valley(a: Tensor, b: Tensor) -> Tensor:
    """Rosenbrock's function, of a vector and a matrix joined."""
    x = torch.cat([a, b.flatten()])
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def descend(make: Call, clip: Call | None = None, schedule: Call | None = None) -> Tensor:
    """The parameters after each of six steps down the valley."""
    a = torch.tensor([-1.2, 1.0], requires_grad=True)
    b = torch.tensor([[0.5, -0.3], [0.8, 1.5]], requires_grad=True)
    optimizer = make([a, b])
    scheduler = schedule(optimizer) if schedule else None

    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = valley(a, b)
        loss.backward()
        if clip:
            clip([a, b])
        return loss

    path = []
    for _ in range(6):
        optimizer.step(closure)
        if scheduler:
            scheduler.step()
        path.append(torch.cat([a, b.flatten()]).detach())
    return torch.stack(path)


def warm_cosine(optimizer: Any) -> Any:
    rise = optim.lr_scheduler.LambdaLR(optimizer, lambda step: step / 2)
    fall = optim.lr_scheduler.CosineAnnealingLR(optimizer, 4, eta_min=0.01)
    return optim.lr_scheduler.SequentialLR(optimizer, [rise, fall], [2])


def store_optimizers(folder: Path) -> None:
    def lbfgs(rate: float, history: int) -> Call:
        settings = {"max_eval": math.inf, "history_size": history, "line_search_fn": "strong_wolfe"}
        return lambda p: optim.LBFGS(p, rate, 3, **settings)

    paths = {
        "sgd": descend(lambda p: optim.SGD(p, 5e-4)),
        "momentum": descend(lambda p: optim.SGD(p, 5e-4, 0.9, weight_decay=0.1)),
        "nesterov": descend(lambda p: optim.SGD(p, 2e-4, 0.9, weight_decay=0.1, nesterov=True)),
        "adam": descend(optim.Adam),
        "adam_decay": descend(lambda p: optim.Adam(p, 0.1, (0.8, 0.9), 1e-3, 5)),
        "adamw": descend(optim.AdamW),
        "adamw_decay": descend(lambda p: optim.AdamW(p, 0.1, (0.8, 0.9), 1e-3, 0.5)),
        "rmsprop": descend(optim.RMSprop),
        "rmsprop_centered": descend(lambda p: optim.RMSprop(p, 0.02, 0.9, 1e-3, 2, 0.5, True)),
        "lbfgs": descend(lbfgs(1, 100)),
        "lbfgs_short_steps": descend(lbfgs(0.003, 2)),
        "lbfgs_long_steps": descend(lbfgs(30, 4)),
        "clip_norm": descend(
            lambda p: optim.SGD(p, 1e-3), lambda p: nn.utils.clip_grad_norm_(p, 400)
        ),
        "clip_value": descend(
            lambda p: optim.SGD(p, 1e-3), lambda p: nn.utils.clip_grad_value_(p, 150)
        ),
        "warm_cosine": descend(lambda p: optim.Adam(p, 0.1), schedule=warm_cosine),
        "linear": descend(
            lambda p: optim.Adam(p, 0.1),
            schedule=lambda o: optim.lr_scheduler.LinearLR(o, 1, 0.2, 4),
        ),
    }
    store(folder / "optimizers", paths)


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    # A state dict alone, as a user would save it.
    torch.manual_seed(0)
    dense = nn.Linear(3, 2)
    store(folder / "dense_state", dense.state_dict())
    store(folder / "dense_output", {"y": dense(torch.tensor([1.0, -2.0, 0.5]))})

    torch.set_default_dtype(torch.float64)
    store_layers(folder)
    store_optimizers(folder)


if __name__ == "__main__":
    main()
