"""What the first release stored opens whole, and training goes on as it would have there."""

import pickle
from pathlib import Path

import numpy as np
from stored_trees import Net, step, untrained
from support import assert_close, assert_same

import jiffy as jf

FOLDER = Path(__file__).parents[1] / "fixtures" / "trees_v1"


def assert_goes_on(run):
    assert [x.tolist() for x in jf.tree.leaves(run["others"])] == [[0, 1, 2], [1, 1], 0.5]
    assert_close(step(run), np.load(FOLDER / "next_step.npy"), rtol=1e-4, atol=1e-5)


def test_a_saved_tree():
    assert_goes_on(jf.load(FOLDER / "run.safetensors", untrained(1)))


def test_a_pickle():
    run, schedule = pickle.loads((FOLDER / "run.pickle").read_bytes())
    assert_goes_on(run)
    assert schedule(2) == 0.5


def test_an_archive():
    net = jf.load(FOLDER / "net.npz", Net(jf.Rng(1)))
    with np.load(FOLDER / "net.npz") as arrays:
        assert sorted(jf.tree.named_leaves(net)) == sorted(arrays)
        for name, leaf in jf.tree.named_leaves(net).items():
            assert_same(leaf, arrays[name])
