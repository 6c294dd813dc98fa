"""XLA's CPU back end says what a program means."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np


def run_on(platform: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    device = jax.devices(platform)[0]
    with jax.default_device(device):
        results = jax.tree.leaves(jax.jit(function)(*jax.device_put(arguments, device)))
    assert all(x.devices() == {device} for x in results)
    return [np.asarray(x) for x in results]


def assert_agrees(
    function: Callable[..., Any], *arguments: Any, rtol: float = 0, atol: float = 0
) -> None:
    results = (run_on(platform, function, *arguments) for platform in ("jiffy", "cpu"))
    for at, (ours, xlas) in enumerate(zip(*results, strict=True)):
        assert (ours.shape, ours.dtype) == (xlas.shape, xlas.dtype)
        if ours.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, xlas, f"result {at}")
        else:
            wide = complex if ours.dtype.kind == "c" else float
            np.testing.assert_allclose(
                ours.astype(wide), xlas.astype(wide), rtol, atol, err_msg=f"result {at}"
            )


def normal(*shape: int, dtype: Any = float) -> Any:
    parts = np.random.default_rng(shape).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
