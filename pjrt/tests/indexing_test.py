"""Gathers, scatters and windows with random dimension numbers, and indices out of range."""

import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from agreement import assert_agrees, normal
from jax import lax

FIRST_SEED = int(os.environ.get("JIFFY_TEST_SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("JIFFY_JAX_CASES", "12")))


def random_windows(rng):
    """An array, its indices, and a gather's dimension numbers and sizes."""
    rank = rng.integers(1, 4)
    shape = rng.integers(1, 5, rank)
    sizes = [int(rng.choice([1, extent, rng.integers(1, extent + 1)])) for extent in shape]
    indexed = rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()
    collapsed = [axis for axis in range(rank) if sizes[axis] == 1 and rng.random() < 0.6]
    batch = rng.integers(1, 4, rng.integers(0, 3)).tolist()
    list_rank = len(batch) + rank - len(collapsed)
    window = sorted(rng.permutation(list_rank)[len(batch) :].tolist())
    indices = rng.integers(-1, 4, (2, *batch, len(indexed))).astype(rng.choice(["i4", "i8", "u1"]))
    array = rng.integers(-9, 9, (2, *shape)).astype(float)
    return array, indices, (tuple(window), tuple(collapsed), tuple(indexed)), sizes


@pytest.mark.parametrize("seed", SEEDS)
def test_gathers_clamp_and_scatters_drop(seed):
    array, indices, numbers, sizes = random_windows(np.random.default_rng(seed))

    def all_of(x, at):
        gathers = [
            lax.gather(x, at, lax.GatherDimensionNumbers(*numbers), sizes, mode=mode)
            for mode in ("promise_in_bounds", "fill")
        ]
        updates = 1.0 + jnp.arange(gathers[0].size).reshape(gathers[0].shape) % 7
        scatters = lax.scatter, lax.scatter_add, lax.scatter_sub, lax.scatter_mul, lax.scatter_max
        where = lax.ScatterDimensionNumbers(*numbers)
        return gathers, [scatter(x, at, updates, where) for scatter in scatters]

    # Mapping adds batching axes.
    assert_agrees(lambda x, at: (all_of(x[0], at[0]), jax.vmap(all_of)(x, at)), array, indices)


def test_a_scatter_with_nothing_in_range_changes_nothing():
    assert_agrees(lambda x, at: x.at[at].set(7), normal(4, 2), np.array([9, -9, 4]))


@pytest.mark.parametrize("start", [-9, -1, 2, 2**40])
def test_dynamic_slices_clamp(start):
    def all_of(x, at):
        starts = [(at, at), (1, at), (start, 0)]
        reads = [lax.dynamic_slice(x, each, (2, 1)) for each in starts]
        return reads, [lax.dynamic_update_slice(x, -x[:2, :3], each) for each in starts]

    assert_agrees(all_of, normal(5, 4), np.int64(start))


@pytest.mark.parametrize("seed", SEEDS)
def test_pads_and_windows(seed):
    rng = np.random.default_rng(seed)

    def pair(low, high):
        return tuple(rng.integers(low, high, 2).tolist())

    edges = [(*pair(-2, 3), int(rng.integers(3))) for _ in range(2)]
    window = pair(1, 4), pair(1, 3), [pair(0, 3), pair(0, 3)]
    dilations = pair(1, 3), pair(1, 3)

    def all_of(x):
        def pooled(x):
            return lax.reduce_window(x, -np.inf, lax.max, *window)

        sums = lax.reduce_window(x, 0.0, lax.add, *window, *dilations)
        general = lax.reduce_window(x, 0.0, lambda a, b: jnp.maximum(abs(a), abs(b)), *window)
        slopes = jax.grad(lambda x: jnp.exp(pooled(x) / 9).sum())(x)
        return lax.pad(x, 5.0, edges), sums, general, pooled(x), slopes

    assert_agrees(all_of, rng.integers(-9, 9, (5, 6)).astype(float), rtol=1e-13)


@pytest.mark.parametrize("seed", SEEDS)
def test_convolutions_and_their_gradients(seed):
    rng = np.random.default_rng(seed)
    count, groups = int(rng.integers(1, 3)), int(rng.integers(1, 3))
    strides, input_dilation, kernel_dilation = rng.integers(1, 3, (3, count)).tolist()
    padding = [tuple(each) for each in rng.integers(-1, 3, (count, 2)).tolist()]
    layout = ("NWC", "WIO", "NWC") if count == 1 else ("NHWC", "HWIO", "CWNH")

    def loss(x, w):
        y = lax.conv_general_dilated(
            x, w, strides, padding, input_dilation, kernel_dilation, layout, groups
        )
        return jnp.sin(y).sum(), y

    x, w = normal(2, *[7] * count, 2 * groups), normal(*rng.integers(1, 4, count), 2, 3 * groups)
    assert_agrees(jax.grad(loss, (0, 1), has_aux=True), x, w, atol=1e-11)
