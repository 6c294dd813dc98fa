"""The models that `speedups.py` times. Each function gives a PyTorch module and its inputs."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

Case = tuple[nn.Module, tuple[Tensor, ...]]


class Wrapped(nn.Module):  # type: ignore[misc]
    """Some layers, and a function of them and the inputs."""

    def __init__(self, function: Callable[..., Any], *layers: nn.Module) -> None:
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*self.layers, *inputs)


def dense(widths: list[int], activation: type[nn.Module]) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), activation()]
    return nn.Sequential(*layers[:-1])


def last_step(layer: nn.Module, head: nn.Module, x: Tensor) -> Any:
    return head(layer(x)[0][:, -1])


def one_step(layer: nn.Module, head: nn.Module, x: Tensor, h: Tensor, c: Tensor) -> Any:
    y, (h, c) = layer(x, (h, c))
    return head(y), h, c


def encoder(width: int, heads: int, hidden: int, depth: int, **options: Any) -> nn.Module:
    layer = nn.TransformerEncoderLayer(width, heads, hidden, batch_first=True, **options)
    return Wrapped(lambda f, x: f(x), nn.TransformerEncoder(layer, depth, None, False))


def mlp() -> Case:
    return dense([16, 64, 64, 4], nn.Tanh), (torch.randn(1, 16),)


def gru() -> Case:
    layers = nn.GRU(8, 32, batch_first=True), nn.Linear(32, 2)
    return Wrapped(last_step, *layers), (torch.randn(1, 50, 8),)


def streaming_lstm() -> Case:
    state = torch.randn(1, 1, 64), torch.randn(1, 1, 64)
    return Wrapped(one_step, nn.LSTM(16, 64), nn.Linear(64, 1)), (torch.randn(1, 1, 16), *state)


def cnn_1d() -> Case:
    model = nn.Sequential(
        *(nn.Conv1d(6, 16, 5, padding=2), nn.BatchNorm1d(16), nn.ReLU(), nn.MaxPool1d(2)),
        *(nn.Conv1d(16, 32, 5, padding=2), nn.ReLU(), nn.AdaptiveAvgPool1d(1)),
        *(nn.Flatten(), nn.Linear(32, 6)),
    )
    return model, (torch.randn(1, 6, 128),)


def cnn_2d() -> Case:
    model = nn.Sequential(
        *(nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(16 * 7 * 7, 10)),
    )
    return model, (torch.randn(1, 1, 28, 28),)


def transformer() -> Case:
    return encoder(64, 4, 128, 2), (torch.randn(1, 16, 64),)


def wide_mlp() -> Case:
    return dense([48, 256, 256, 128, 12], nn.ELU), (torch.randn(1, 48),)


def two_way_lstm() -> Case:
    layer = nn.LSTM(13, 48, num_layers=2, batch_first=True, bidirectional=True)
    return Wrapped(last_step, layer, nn.Linear(96, 5)), (torch.randn(1, 30, 13),)


def dilated_1d() -> Case:
    layers: list[nn.Module] = [nn.Conv1d(2, 24, 1)]
    for dilation in (1, 2, 4, 8):
        layers += [nn.Conv1d(24, 24, 3, padding=dilation, dilation=dilation), nn.GELU()]
    return nn.Sequential(*layers, nn.Conv1d(24, 1, 1)), (torch.randn(1, 2, 200),)


def lenet() -> Case:
    model = nn.Sequential(
        *(nn.Conv2d(3, 6, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), dense([400, 120, 84, 10], nn.ReLU), nn.LogSoftmax(1)),
    )
    return model, (torch.randn(1, 3, 32, 32),)


def separable_2d() -> Case:
    layers: list[nn.Module] = [nn.Conv2d(1, 64, (10, 4), 2, (5, 1)), nn.ReLU()]
    for _ in range(3):
        layers += [nn.Conv2d(64, 64, 3, padding=1, groups=64), nn.BatchNorm2d(64), nn.ReLU()]
        layers += [nn.Conv2d(64, 64, 1), nn.BatchNorm2d(64), nn.ReLU()]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12), nn.Softmax(1)
    return nn.Sequential(*layers, *head), (torch.randn(1, 1, 49, 10),)


def deep_2d() -> Case:
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 16), (16, 32), (32, 64)):
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 10)), (torch.randn(1, 3, 32, 32),)


def pre_norm_transformer() -> Case:
    return encoder(96, 6, 384, 3, activation="gelu", norm_first=True), (torch.randn(1, 40, 96),)


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else ()))

    def forward(self, x: Tensor) -> Any:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (y + self.downsample(x)).relu()


class ResNet18(nn.Module):  # type: ignore[misc]
    """Its tensors have the names that timm's have."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Residual(width // stride, width, stride), Residual(width, width, 1))
            for width, stride in ((64, 1), (128, 2), (256, 2), (512, 2))
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, x: Tensor) -> Any:
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))


SMALL = [mlp, gru, streaming_lstm, cnn_1d, cnn_2d, transformer]
OTHERS = [wide_mlp, two_way_lstm, dilated_1d, lenet, separable_2d, deep_2d, pre_norm_transformer]
