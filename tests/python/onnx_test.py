"""An ONNX model as a module. tests/peers compares its values with PyTorch's and ONNX Runtime's."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import jiffy as jf

PATH = Path(__file__).parents[2] / "examples" / "pendulum.onnx"
NAMES = ["hidden.bias", "hidden.weight", "output.bias", "output.weight"]
STATE = np.float32([[0.3, -1.0], [2.0, 0.5], [-1.0, 0.0]])
TORQUE = np.float32([[1.0], [-4.0], [0.0]])


def by_numpy(weights, state=STATE):
    w = {name: np.asarray(x, np.float64) for name, x in weights.items()}
    features = np.hstack([np.sin(state[:, :1]), state[:, 1:] / 4, TORQUE / 8])
    hidden = np.tanh(features @ w["hidden.weight"].T + w["hidden.bias"])
    speed = state[:, 1:] + 0.5 * (hidden @ w["output.weight"].T + w["output.bias"])
    return np.hstack([state[:, :1] + 0.05 * speed, speed])


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.fixture
def model():
    return jf.onnx.load(PATH)


def test_it_describes_its_file(model):
    assert model.inputs == (
        ("state", jf.float32, ("batch", 2)),
        ("torque", jf.float32, ("batch", 1)),
    )
    assert [port.name for port in model.outputs] == ["next_state"]
    assert list(jf.tree.named_leaves(model)) == list(model.weights) == NAMES
    assert isinstance(model, jf.nn.Module) and not model.eval().training


def test_every_way_to_call_it_agrees_with_numpy(model):
    expected = by_numpy(model.weights)
    assert_close(model(STATE, TORQUE), expected)
    assert_close(model(torque=TORQUE, state=STATE.astype(np.float64)), expected)
    assert_close(jf.jit(model)(STATE, torque=TORQUE), expected)
    assert_close(jf.vmap(model)(STATE[:, None], TORQUE[:, None])[:, 0], expected)
    assert_close(jf.onnx.load(PATH.read_bytes())(STATE, TORQUE), expected)


def test_its_jacobian_matches_differences(model):
    slopes = jf.jacobian(model)(jf.asarray(STATE), TORQUE)
    step = np.array([1e-5, 0])
    ahead, behind = (by_numpy(model.weights, STATE + move) for move in (step, -step))
    assert_close(np.einsum("iki->ik", slopes[..., 0]), (ahead - behind) / 2e-5)


def test_every_caller_sees_a_weight_that_is_trained_assigned_or_loaded(model, tmp_path):
    captured, jitted = jf.jit(lambda *inputs: model(*inputs)), jf.jit(model)

    def check():
        for call in model, captured, jitted:
            assert_close(call(STATE, TORQUE), by_numpy(model.weights))
        return by_numpy(model.weights)

    @jf.jit
    def step(model, optimizer):
        optimizer.update(model, jf.grad(lambda m: m(STATE, TORQUE).sum())(model))

    first = check()
    jf.save(tmp_path / "first.safetensors", model)
    assert list(jf.load(tmp_path / "first.safetensors")) == NAMES
    step(model, jf.optim.Adam(model, 0.01))
    assert check().sum() < first.sum() - 0.01
    model.weights["output.bias"] = jf.full((1,), 9.0)
    assert check().sum() > first.sum() + 1
    jf.load(tmp_path / "first.safetensors", model)
    assert_close(check(), first)


def test_a_frozen_weight_has_no_gradient():
    model = jf.onnx.load(PATH, freeze=["hidden.weight"])
    gradients = jf.grad(lambda m: m(STATE, TORQUE).sum())(model)
    assert not gradients.frozen["hidden.weight"].any()
    assert_close(gradients.weights["output.bias"], [3 * 0.5 * 1.05])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_weights_of_its_own(model, duplicate):
    model.weights["output.bias"] += 1
    other = duplicate(model)
    expected = by_numpy(model.weights)
    model.weights["output.bias"] += 1
    assert_close(other(STATE, TORQUE), expected)
    assert jf.tree.structure(other) == jf.tree.structure(model)


def test_mistakes_are_named(model, tmp_path):
    with pytest.raises(FileNotFoundError):
        jf.onnx.load(tmp_path / "none.onnx")
    with pytest.raises(ValueError, match="cut short"):
        jf.onnx.load(PATH.read_bytes()[:1000])
    with pytest.raises(ValueError, match=r"'torque' must be float32\[batch, 1\], not float32\[3\]"):
        model(STATE, TORQUE[:, 0])
    with pytest.raises(TypeError, match=r"left to name are \['torque'\], not \['force'\]"):
        model(STATE, force=TORQUE)


def test_a_pickle_opens_from_another_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(PATH.parent)
    pickled = pickle.dumps(jf.onnx.load(PATH.name))
    monkeypatch.chdir(tmp_path)
    model = pickle.loads(pickled)
    assert_close(model(STATE, TORQUE), by_numpy(model.weights))
