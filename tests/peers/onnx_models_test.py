"""Models from both of PyTorch's exporters give PyTorch's outputs and gradients."""

import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import jiffy as jf


class Net(nn.Module):
    def __init__(self, function, *layers, **tensors):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)
        for name, x in tensors.items():
            setattr(self, name, x)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def mlp():
    layers = nn.Linear(5, 9), nn.Tanh(), nn.Linear(9, 7), nn.GELU(), nn.Linear(7, 1)
    return nn.Sequential(*layers), [(3, 4, 5)]


def gru():
    layers = nn.GRU(4, 6, 2, batch_first=True, bidirectional=True), nn.Linear(12, 2)
    return Net(lambda m, x: m.layers[1](m.layers[0](x)[0][:, -1]), *layers), [(3, 7, 4)]


def streaming_lstm():
    def step(m, x, h, c):
        y, (h, c) = m.layers[0](x, (h, c))
        return m.layers[1](y), h, c

    return Net(step, nn.LSTM(3, 8), nn.Linear(8, 2)), [(1, 2, 3), (1, 2, 8), (1, 2, 8)]


def cnn_1d():
    model = nn.Sequential(
        *(nn.Conv1d(2, 6, 4, padding="same"), nn.PReLU(6), nn.BatchNorm1d(6), nn.MaxPool1d(2)),
        *(nn.Conv1d(6, 4, 3, dilation=2, groups=2), nn.SiLU(), nn.AdaptiveAvgPool1d(1)),
    )
    return model, [(3, 2, 21)]


def cnn_2d():
    model = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 2, 1, ceil_mode=True)),
        *(nn.GroupNorm(2, 4), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Hardswish()),
        *(nn.ConvTranspose2d(4, 3, 3, 2, 1, 1), nn.AvgPool2d(8), nn.Flatten(), nn.Linear(27, 5)),
    )
    return model, [(2, 2, 10, 10)]


def transformer():
    def encode(m, x):
        mask = nn.Transformer.generate_square_subsequent_mask(6)
        y = m.layers[0]((x - m.centre) + m.positions[:6], mask, is_causal=True)
        return functional.normalize(y.mean(1)) * m.temperature

    layer = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True, activation="gelu")
    tensors = {
        "centre": nn.Buffer(torch.randn(8)),
        "positions": nn.Parameter(torch.randn(9, 8)),
        "temperature": nn.Parameter(torch.tensor(0.7)),
    }
    return Net(encode, nn.TransformerEncoder(layer, 2, None, False), **tensors), [(2, 6, 8)]


def as_tuple(outputs):
    return outputs if isinstance(outputs, tuple) else (outputs,)


def loss_of(outputs):
    return sum((y * (y + 1)).sum() for y in as_tuple(outputs))


def exported(model, inputs, path, **options):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model.eval(), tuple(inputs), path, **options)
    return path


@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("make", [mlp, gru, streaming_lstm, cnn_1d, cnn_2d, transformer])
def test_outputs_and_gradients_are_pytorchs(make, dynamo, tmp_path):
    torch.manual_seed(0)
    theirs, shapes = make()
    with torch.no_grad():
        for x in [*theirs.parameters(), *theirs.buffers()]:
            x += (0.2 * torch.rand(x.shape)).to(x.dtype)
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    # The older exporter does not say which tensors are buffers.
    freeze = ["centre"] if make is transformer and not dynamo else []
    ours = jf.onnx.load(exported(theirs, inputs, tmp_path / "m.onnx", dynamo=dynamo), freeze=freeze)
    arrays = [jf.asarray(x.detach().numpy()) for x in inputs]
    expected = theirs(*inputs)
    for actual, wanted in zip(as_tuple(jf.jit(ours)(*arrays)), as_tuple(expected), strict=True):
        np.testing.assert_allclose(actual, wanted.detach(), rtol=1e-4, atol=1e-5)
    jf.eval(ours(*arrays))
    with jf.record_compiles() as reports:
        jf.eval(ours(*arrays))
    assert not reports

    loss_of(expected).backward()
    slopes = jf.grad(lambda model, given: loss_of(model(*given)), argnums=(0, 1))
    for_weights, for_inputs = jf.jit(slopes)(ours, arrays)
    for actual, x in zip(for_inputs, inputs, strict=True):
        np.testing.assert_allclose(actual, x.grad, rtol=1e-3, atol=1e-4)
    # Exporters rename, transpose, slice and reorder weights, but keep their values. So each
    # gradient is found by its weight's value, and nothing else may have one.
    wanted = {}
    for x in theirs.parameters():
        for value, slope in zip(x.flatten().tolist(), x.grad.flatten().tolist(), strict=True):
            wanted.setdefault(value, []).append(slope)
    for name, x in ours.weights.items():
        pairs = zip(np.ravel(x).tolist(), np.ravel(for_weights.weights[name]), strict=True)
        for value, slope in pairs:
            assert slope == pytest.approx(wanted[value][0], rel=1e-3, abs=1e-4), name
            wanted[value].pop(0)
    assert not any(slope for rest in wanted.values() for slope in rest)


def test_equal_weights_that_the_older_exporter_merges_train_apart(tmp_path):
    theirs = nn.Sequential(nn.LayerNorm(4), nn.Softplus(), nn.LayerNorm(4), nn.BatchNorm1d(4))
    ours = jf.onnx.load(exported(theirs, [torch.ones(2, 4)], tmp_path / "m.onnx", dynamo=False))
    assert sorted(ours.weights) == sorted(dict(theirs.named_parameters()))
    assert sorted(ours.frozen) == ["3.running_mean", "3.running_var"]


@pytest.mark.parametrize("opset", [9, 11, 13, 17])
def test_a_symbolic_batch_and_length_take_their_sizes_from_the_call(opset, tmp_path):
    def tag(m, tokens):
        y = m.layers[1](m.layers[0](tokens))[0]
        return m.layers[2](y.reshape(y.shape[0] * y.shape[1], -1)).softmax(1)

    theirs = Net(tag, nn.Embedding(9, 4), nn.LSTM(4, 5, batch_first=True), nn.LayerNorm(5))
    options = {"input_names": ["tokens"], "dynamic_axes": {"tokens": {0: "batch", 1: "length"}}}
    example = torch.zeros(1, 3, dtype=torch.long)
    path = tmp_path / "m.onnx"
    ours = jf.onnx.load(
        exported(theirs, [example], path, dynamo=False, opset_version=opset, **options)
    )
    for shape in (4, 6), (2, 1):
        tokens = torch.randint(9, shape)
        np.testing.assert_allclose(jf.jit(ours)(tokens.numpy()), theirs(tokens).detach(), atol=1e-5)


class Learned(nn.Module):
    """Each parameter also decides something, or is a bound or an exponent."""

    def __init__(self):
        super().__init__()
        self.codes = nn.Parameter(torch.eye(2))
        self.threshold = nn.Parameter(torch.tensor([1.5, 1.25]))
        self.bound, self.power = nn.Parameter(torch.tensor(0.5)), nn.Parameter(torch.tensor(3.0))
        self._gain = nn.Parameter(torch.tensor([1.7]))

    def forward(self, x):
        code = self.codes[(x[:, None] * self.codes).sum(-1).argmax(1)]
        excess = torch.where(x > self.threshold, x - self.threshold, 0)
        return code + excess + x.clamp(max=self.bound) / self.bound + self._gain * x**self.power


def test_every_use_of_a_weight_follows_its_new_value(tmp_path):
    theirs, x = nn.Sequential(Learned()), torch.tensor([[2.0, 4.0], [3.5, 0.75]])
    # Folding would store the bound twice.
    path = exported(theirs, [x], tmp_path / "m.onnx", dynamo=False, do_constant_folding=False)
    ours = jf.onnx.load(path)
    assert sorted(ours.weights) == sorted(dict(theirs.named_parameters()))
    with torch.no_grad():
        for name, weight in theirs.named_parameters():
            weight.copy_(2 * (weight.flip(0) if weight.ndim else weight))
            ours.weights[name] = jf.asarray(weight.numpy())
    np.testing.assert_allclose(ours(x.numpy()), theirs(x).detach(), rtol=1e-5)
    theirs(x).sum().backward()
    slopes = jf.grad(lambda model: model(x.numpy()).sum())(ours).weights
    for name, weight in theirs.named_parameters():
        np.testing.assert_allclose(slopes[name], weight.grad, rtol=1e-4, atol=1e-5)
