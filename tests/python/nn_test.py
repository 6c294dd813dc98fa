"""Each layer's wiring, against NumPy. The C++ tests hold the layers themselves to PyTorch."""

import copy
import math
import pickle

import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import nn

X = randn(4, 6)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def weights(module):
    return {name: np.asarray(x) for name, x in jf.tree.named_leaves(module).items()}


def standardised(x, axis, epsilon):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + epsilon)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (nn.relu, np.maximum(X, 0)),
        (lambda x: nn.relu6(5 * x), np.clip(5 * X, 0, 6)),
        (nn.sigmoid, sigmoid(X)),
        (nn.silu, X * sigmoid(X)),
        (nn.log_sigmoid, np.log(sigmoid(X))),
        (nn.softplus, np.logaddexp(X, 0)),
        (nn.mish, X * np.tanh(np.logaddexp(X, 0))),
        (nn.gelu, X * (1 + np.vectorize(math.erf)(X / 2**0.5)) / 2),
        (nn.gelu_tanh, X * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + 0.044715 * X**3))) / 2),
        (nn.selu, 1.05070098 * np.where(X > 0, X, 1.67326324 * np.expm1(X))),
        (lambda x: nn.elu(x, 2.0), np.where(X > 0, X, 2 * np.expm1(X))),
        (lambda x: nn.leaky_relu(x, 0.2), np.where(X > 0, X, 0.2 * X)),
        (lambda x: nn.softmax(x, axis=0), softmax(X.T).T),
        (nn.log_softmax, np.log(softmax(X))),
        (nn.logsumexp, np.log(np.exp(X).sum())),
        (lambda x: nn.mse_loss(x, 0 * x), (X**2).mean()),
        (lambda x: nn.l1_loss(x, 0 * x, reduction="sum"), abs(X).sum()),
        (lambda x: nn.huber_loss(x, 0 * x, delta=9, reduction="none"), X**2 / 2),
        (lambda x: nn.hinge_loss(x, 0 * x + 1), np.maximum(1 - X, 0).mean()),
        (lambda x: nn.binary_cross_entropy_with_logits(x, 0 * x), np.logaddexp(X, 0).mean()),
        (lambda x: nn.cross_entropy(x, [2] * 4), -np.log(softmax(X))[:, 2].mean()),
        (lambda x: nn.one_hot(x.argmax(1), 6), np.eye(6)[X.argmax(1)]),
        (lambda x: nn.scaled_dot_product_attention(x, x, x, scale=0.5), softmax(X @ X.T / 2) @ X),
        (nn.MaxPool1d(2), X.reshape(4, 3, 2).max(2)),
        (nn.AvgPool1d(2, stride=4), X.reshape(4, 3, 2).mean(2)[:, ::2]),
        (lambda x: nn.MaxPool2d((2, 3))(x[None])[0], X.reshape(2, 2, 2, 3).max((1, 3))),
        (lambda x: nn.AvgPool2d((2, 3))(x[None])[0], X.reshape(2, 2, 2, 3).mean((1, 3))),
        (lambda x: nn.MaxPool3d((1, 2, 3))(x[None, None])[0, 0], X.reshape(2, 2, 2, 3).max((1, 3))),
        (lambda x: nn.AvgPool3d((1, 4, 1))(x[None, None])[0, 0, 0], X.mean(0)),
        (nn.AdaptiveMaxPool1d(2), X.reshape(4, 2, 3).max(2)),
        (lambda x: nn.AdaptiveAvgPool2d((None, 1))(x[None])[0], X.mean(1, keepdims=True)),
        (lambda x: nn.Upsample(scale_factor=2)(x[None])[0], X.repeat(2, 1)),
        (
            lambda x: nn.interpolate(x[None], 11, mode="linear", align_corners=True)[0],
            [np.interp(np.arange(11) / 2, range(6), row) for row in X],
        ),
        (lambda x: nn.nll_loss(x, [0, 1, 9, 9], ignore_index=9), -(X[0, 0] + X[1, 1]) / 2),
        (
            lambda x: nn.cross_entropy(x, [0] * 4, weight=[2.0] * 6, label_smoothing=1),
            -np.log(softmax(X)).mean(),
        ),
        (
            lambda x: nn.binary_cross_entropy_with_logits(x, 0 * x + 1, weight=2, pos_weight=3),
            6 * np.logaddexp(-X, 0).mean(),
        ),
        (nn.ReLU(inplace=True), np.maximum(X, 0)),
        (nn.LeakyReLU(0.2), np.where(X > 0, X, 0.2 * X)),
        (nn.Softmax(0), softmax(X.T).T),
        (nn.activation_named("silu"), X * sigmoid(X)),
        (nn.GroupNorm(2, 6, epsilon=0.1), standardised(X.reshape(8, 3), 1, 0.1).reshape(4, 6)),
        (nn.Flatten(0), X.ravel()),
        (nn.LayerNorm(6, epsilon=0.1), standardised(X, 1, 0.1)),
        (nn.RMSNorm(6, epsilon=0.1), X / np.sqrt((X**2).mean(1, keepdims=True) + 0.1)),
    ],
)
def test_functions_follow_their_formulas(function, expected):
    assert_close(function(jf.asarray(X)), expected, atol=1e-5)


def test_dense_layers_and_embeddings():
    mlp = nn.MLP([6, 5, 2], jf.Rng(0), activation=jf.sin)
    w = weights(mlp)
    hidden = np.sin(X @ w["layers.0.weight"].T + w["layers.0.bias"])
    assert_close(mlp(X), hidden @ w["layers.1.weight"].T + w["layers.1.bias"])
    assert list(weights(nn.Linear(2, 2, jf.Rng(0), bias=False))) == ["weight"]
    table = nn.Embedding(5, 3, jf.Rng(0), padding_idx=1)
    assert_close(table([4, 1]), [weights(table)["weight"][4], [0, 0, 0]])


def test_convolutions_and_their_transposes():
    conv = nn.Conv1d(4, 2, 2, jf.Rng(0), stride=2, padding=1, dilation=3)
    w, padded = weights(conv), np.pad(X, ((0, 0), (1, 1)))
    columns = [(w["weight"] * padded[:, [at, at + 3]]).sum((1, 2)) for at in (0, 2, 4)]
    assert_close(conv(X), np.stack(columns, 1) + w["bias"][:, None])

    # A transpose is the adjoint: <conv(x), y> = <x, transpose(y)>.
    options = {"stride": (2, 1), "padding": (1, 0), "groups": 2, "bias": False}
    forward = nn.Conv2d(4, 2, 3, jf.Rng(0), **options)
    adjoint = nn.ConvTranspose2d(2, 4, 3, jf.Rng(1), output_padding=(1, 0), **options)
    adjoint.weight = forward.weight
    x, y = randn(4, 6, 5), randn(2, 3, 3, seed=1)
    assert_close((forward(x) * y).sum(), np.vdot(x, adjoint(y)), rtol=1e-4)


def test_padding_and_activations_by_name():
    same = nn.Conv3d(1, 1, 3, jf.Rng(0), padding="same")
    by_number = nn.Conv3d(1, 1, 3, jf.Rng(0), padding=1)
    assert same.padding == "same"
    assert same(X[None, None]).tolist() == by_number(X[None, None]).tolist()
    assert nn.MLP([6, 5, 2], jf.Rng(0), activation="gelu").activation is nn.gelu
    assert nn.TransformerEncoderLayer(2, 1, jf.Rng(0), activation="tanh").activation is nn.tanh
    with pytest.raises(ValueError, match=r"'swish'.*silu"):
        nn.MLP([6, 5, 2], jf.Rng(0), activation="swish")


def test_batch_norm_without_momentum_averages_all_batches():
    norm = nn.BatchNorm1d(6, momentum=None)
    step = jf.jit(lambda norm, x: norm(x))
    for shift in (0, 1, 5):
        step(norm, X + shift)
    assert_close(norm.running_mean, X.mean(0) + 2)


def test_a_model_is_cast_in_place():
    model = nn.Sequential(jf.Frozen(nn.Linear(6, 2, jf.Rng(0))), nn.BatchNorm1d(2)).eval()
    run = jf.jit(lambda x: model(x))
    before = np.asarray(run(X))
    assert model.to(jf.float64) is model
    assert [x.dtype for x in jf.tree.leaves(model)] == [jf.float64] * 6 + [jf.int64]
    assert run(X).dtype == jf.float64
    assert_close(run(X), before)
    with pytest.raises(TypeError, match="floating-point"):
        model.to(jf.int32)


def test_recurrent_layers_run_their_cells():
    lstm, cell = nn.LSTM(6, 3, jf.Rng(0)), nn.LSTMCell(6, 3, jf.Rng(0))
    gru, gru_cell = nn.GRU(6, 3, jf.Rng(0)), nn.GRUCell(6, 3, jf.Rng(0))
    for name in weights(cell):
        setattr(cell, name, getattr(lstm, name + "_l0"))
        setattr(gru_cell, name, getattr(gru, name + "_l0"))
    w, h, c, state, gru_state = weights(cell), np.zeros(3), np.zeros(3), None, None
    for x in X:
        i, f, g, o = np.split(
            w["weight_ih"] @ x + w["bias_ih"] + w["weight_hh"] @ h + w["bias_hh"], 4
        )
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        state, gru_state = cell(x, state), gru_cell(x, gru_state)
    outputs, last = lstm(X)
    for actual, expected in [(outputs[-1], h), (last.cell[0], c), (state.hidden, h)]:
        assert_close(actual, expected)
    assert_close(gru(X)[1][0], np.asarray(gru_state))
    both_ways = nn.GRU(6, 3, jf.Rng(0), num_layers=2, bidirectional=True, batch_first=True)
    assert [each.shape for each in both_ways(X[None])] == [(1, 4, 6), (4, 1, 3)]


def test_a_transformer_block_with_an_activation_of_ones_own():
    block = nn.TransformerEncoderLayer(
        6, 1, jf.Rng(0), dim_feedforward=5, activation=lambda x: x * x
    ).eval()
    w = weights(block)

    def dense(name, x):
        return x @ w[name + "weight"].T + w[name + "bias"]

    q, k, v = np.split(dense("self_attn.in_proj_", X), 3, axis=1)
    scores = np.where(np.tri(4), q @ k.T / 6**0.5, -np.inf)
    attended = dense("self_attn.out_proj.", softmax(scores) @ v)
    assert_close(block.self_attn(X, X, X, attn_mask=np.tri(4) == 0), attended)
    x = standardised(X + attended, 1, 1e-5)
    expected = standardised(x + dense("linear2.", dense("linear1.", x) ** 2), 1, 1e-5)
    assert_close(block(X, is_causal=True), expected, atol=1e-5)
    assert not np.allclose(block.train()(X, jf.Rng(0), is_causal=True), expected, atol=1e-2)


@pytest.mark.parametrize("wrap", [lambda f: f, jf.jit, jf.checkpoint])
def test_batch_norm_updates_its_statistics_under_grad(wrap):
    norm = nn.BatchNorm1d(6, momentum=0.25)
    slopes = wrap(jf.grad(lambda norm, x: norm(x).sum()))(norm, X)
    assert_close(norm.running_mean, X.mean(0) / 4)
    assert_close(slopes.bias, np.full(6, 4))
    jf.optim.SGD(norm, 0.1, weight_decay=0.5).update(norm, slopes)
    norm.eval()(X)
    assert_close(norm.running_mean, X.mean(0) / 4)


def test_sequential_passes_the_rng_and_follows_the_mode():
    model = nn.Sequential(jf.abs, nn.Sequential(nn.Dropout(0.75)))
    dropped = np.asarray(model(np.full(4000, -1.0), jf.Rng(0)))
    assert set(dropped) == {0, 4}
    assert abs(dropped.mean() - 1) < 0.1
    with pytest.raises(ValueError, match=r"(?s)Rng.*layer 1"):
        model(X)
    before = jf.tree.structure(model)
    assert_close(model.eval()(X), abs(X))
    assert jf.tree.structure(model.train()) == before


def test_a_frozen_layer_keeps_its_names_and_its_values():
    rng = jf.Rng(0)
    model = nn.Sequential(jf.Frozen(nn.Linear(6, 2, rng)), nn.Linear(2, 1, rng))
    before = weights(model)
    jf.optim.AdamW(model, 0.1).update(model, jf.grad(lambda m: m(X).sum())(model))
    changed = [name for name, x in weights(model).items() if (x != before[name]).any()]
    assert list(before) == ["0.weight", "0.bias", "1.weight", "1.bias"]
    assert changed == ["1.weight", "1.bias"]


def test_modules_are_pickled_copied_and_shown():
    model = nn.MLP([6, 3, 2], jf.Rng(0))
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert other(X).tolist() == model(X).tolist()
        other.layers[0].weight[0, 0] = 100
        assert model.layers[0].weight[0, 0] < 1
    assert repr(model.layers[1]) == "Linear(weight=float32[2, 3], bias=float32[2])"


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (lambda rng, shape: rng.uniform(shape, 1, 4), 2.5, 0.75),
        (lambda rng, shape: rng.normal(shape, 3, 2), 3, 4),
        (lambda rng, shape: rng.truncated_normal(shape, 0, jf.inf), 0.7979, 0.3634),
        (lambda rng, shape: rng.integers(shape, 2, 5), 3, 2 / 3),
        (lambda rng, shape: rng.bernoulli(shape, 0.2), 0.2, 0.16),
        (lambda rng, shape: rng.categorical(np.log([1, 3]), shape=shape), 0.75, 0.1875),
        (lambda rng, shape: rng.bits(shape) >> 63, 0.5, 0.25),
        (lambda rng, shape: nn.init.xavier_uniform(shape, rng, gain=3), 0, 18 / 300),
        (lambda rng, shape: nn.init.xavier_normal(shape, rng), 0, 2 / 300),
        (lambda rng, shape: nn.init.kaiming_uniform(shape, rng), 0, 2 / 200),
        (lambda rng, shape: nn.init.kaiming_normal(shape, rng, fan="out"), 0, 2 / 100),
        (lambda rng, shape: nn.init.orthogonal(shape, rng), 0, 1 / 200),
    ],
)
def test_random_values_have_their_distributions_moments(draw, mean, variance):
    values = np.asarray(draw(jf.Rng(1), (100, 200)), float)
    assert values.mean() == pytest.approx(mean, abs=0.03 * variance**0.5)
    assert values.var() == pytest.approx(variance, rel=0.05)


def test_permutations():
    for shuffled in (jf.Rng(0).permutation(20), jf.Rng(0).permutation(np.arange(20))):
        assert sorted(shuffled.tolist()) == list(range(20)) != shuffled.tolist()
