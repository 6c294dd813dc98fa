import ctypes
import os
import subprocess

import numpy as np
import pytest
from support import assert_close, assert_same, randn

import jiffy as jf
from jiffy import nn


class Net(nn.Module):
    """The same as in load_model.cpp."""

    def __init__(self, rng):
        self.features = nn.Sequential(
            nn.Conv1d(1, 4, 3, rng), nn.BatchNorm1d(4), nn.relu, nn.Flatten()
        )
        self.head = nn.MLP([24, 16, 1], rng, activation=nn.tanh)

    def __call__(self, x):
        return self.head(self.features(x))


def test_a_model_trained_in_python_gives_the_same_outputs_in_cpp(tmp_path):
    program = os.environ["JIFFY_LOAD_MODEL"]
    x = randn(64, 1, 8)
    y = np.sin(x.sum(2))
    net = Net(jf.Rng(0))
    adam = jf.optim.Adam(net, 1e-2)

    @jf.jit
    def step(net, adam):
        loss, slopes = jf.value_and_grad(lambda net: nn.mse_loss(net(x), y))(net)
        adam.update(net, slopes)
        return loss

    losses = [step(net, adam).item() for _ in range(200)]
    assert losses[-1] < losses[0] / 20
    paths = [tmp_path / name for name in ("net.safetensors", "x.npy", "y.npy")]
    jf.save(paths[0], net)
    np.save(paths[1], x)
    subprocess.run([program, *paths], check=True)
    assert_same(net.eval()(x), np.load(paths[2]))


def test_numpy_reads_and_writes_our_files(tmp_path):
    a = np.asfortranarray(randn(2, 3))
    np.save(tmp_path / "theirs.npy", a)
    assert_same(jf.load(tmp_path / "theirs.npy"), a)
    np.savez(tmp_path / "theirs.npz", only=a)
    assert_same(jf.load(tmp_path / "theirs.npz")["only"], a)
    jf.save(str(tmp_path / "ours.npz"), {"layers": [a, jf.arange(2)], "name": "x"}, compress=True)
    with np.load(tmp_path / "ours.npz") as loaded:
        assert {key: loaded[key].tolist() for key in loaded} == {
            "layers.0": a.tolist(),
            "layers.1": [0, 1],
        }


def test_loading_into_a_tree_is_all_or_nothing(tmp_path):
    path, saved = tmp_path / "état.safetensors", nn.Linear(2, 3, jf.Rng(0))
    jf.save(path, {"model": saved, "rng": jf.Rng(0)}, metadata={"note": "é"})
    assert jf.load_metadata(path) == {"note": "é"}
    layer = nn.Linear(2, 3, jf.Rng(1))
    before = layer.weight.tolist()
    with pytest.raises(ValueError, match="ignore_extra=True"):
        jf.load(path, {"model": layer})
    assert layer.weight.tolist() == before
    assert jf.load(path, layer, prefix="model.") is layer
    assert layer.weight.tolist() == saved.weight.tolist()


def test_bad_files_raise_what_python_would(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.npy"):
        jf.load(tmp_path / "absent.npy")
    (tmp_path / "short.safetensors").write_bytes(b"abc")
    with pytest.raises(ValueError, match=r"short\.safetensors"):
        jf.load(tmp_path / "short.safetensors")
    with pytest.raises(ValueError, match="null byte"):
        jf.save(f"{tmp_path}/a\0b", jf.ones(1))


def test_exported_c_computes_the_function(tmp_path):
    w, x, y = randn(2, 3), randn(3, seed=1), np.zeros(2, np.float32)
    code = jf.export_c(lambda x: jf.tanh(w @ x), x, name="layer", arguments=["x"], results=["y"])
    code.save(tmp_path / "layer.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "layer.c", "-lm", "-o", "layer.so"], cwd=tmp_path, check=True
    )
    run = ctypes.CDLL(str(tmp_path / "layer.so")).layer_run
    assert run(x.ctypes, y.ctypes, np.zeros(4096).ctypes) == 0
    assert_close(jf.asarray(y), np.tanh(w @ x))
    assert "model_state" in jf.export_c(lambda rng: rng.uniform(), jf.Rng(0)).header
