"""How many of the functions that NumPy and `jax.numpy` share Jiffy has, and that they agree."""

import jax.numpy as jnp
import numpy as np
import pytest

import jiffy as jf


def test_jiffy_has_nearly_all_that_numpy_and_jax_share():
    shared = [
        name
        for name, value in vars(jnp).items()
        if callable(value) and not isinstance(value, type) and name[0] != "_" and hasattr(np, name)
    ]
    missing = [name for name in shared if not callable(getattr(jf, name, None))]
    assert len(shared) >= 340
    assert len(missing) <= 0.05 * len(shared), missing


@pytest.mark.parametrize("size", [2, 9])
def test_a_size_cuts_and_pads_as_in_jax(size):
    x = np.array([[5, 2, 0], [2, 0, 7]])
    for call in (
        lambda xp: xp.nonzero(x, size=size, fill_value=(-1, -2)),
        lambda xp: xp.argwhere(x, size=size),
        lambda xp: xp.unique(x + 1, return_index=True, return_counts=True, size=size),
        lambda xp: xp.union1d(x[0], x[1] + 1, size=size, fill_value=9),
        lambda xp: xp.bincount(x[1], length=size),
        lambda xp: xp.repeat(x, np.array([2, 0, 1]), 1, total_repeat_length=size),
    ):
        ours, theirs = (jf.tree.leaves(call(xp)) for xp in (jf, jnp))
        assert [each.tolist() for each in ours] == [each.tolist() for each in theirs]
