"""Times one program in one contender, in this process, and prints a line of JSON.

Usage: contender.py jiffy|jax|numpy|BY_HAND.so MODULE PROGRAM
"""

import ctypes
import importlib
import json
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from program import Library


def load_jiffy() -> Library:
    import jiffy as jf

    return Library(
        *(jf, jf.jit, jf.grad, jf.vmap, jf.scan, jf.while_loop, jf.cond, jf.top_k),
        solve_triangular=lambda a, b, lower: jf.linalg.solve_triangular(a, b, lower=lower),
        gammaln=lambda x: jf.special.gammaln(x),
    )


def load_jax() -> Library:
    import jax
    from jax import lax, scipy

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    return Library(
        *(jax.numpy, jax.jit, jax.grad, jax.vmap, lax.scan, lax.while_loop, lax.cond, lax.top_k),
        solve_triangular=scipy.linalg.solve_triangular,
        gammaln=scipy.special.gammaln,
    )


def load_numpy() -> Library:
    """Enough for the programs that have no transform or loop."""
    import scipy.fft

    def top_k(x: NDArray[Any], k: int) -> tuple[NDArray[Any]]:
        return (np.sort(np.partition(x, -k)[..., -k:])[..., ::-1],)

    def unchanged(f: Any) -> Any:
        return f

    xp = SimpleNamespace(**vars(np) | {"fft": scipy.fft})  # SciPy's is the faster of the two.
    return Library(xp, unchanged, unchanged, unchanged, None, None, None, top_k, None, None)


def prepare(contender: str, name: str, module: str) -> tuple[Callable[[], NDArray[Any]], int]:
    lib = {"jiffy": load_jiffy, "jax": load_jax}.get(contender, load_numpy)()
    function, arrays, steps = getattr(importlib.import_module(module), name)(lib)
    if contender.endswith(".so"):
        out, loops = np.zeros(10_000), ctypes.CDLL(contender)[name]
        pointers = [ctypes.c_void_p(a.ctypes.data) for a in (*arrays, out)]
        return lambda: (loops(*pointers), out, arrays)[1], steps
    compiled, arguments = lib.jit(function), [lib.xp.asarray(a) for a in arrays]
    return lambda: np.asarray(compiled(*arguments)), steps


def main(contender: str, module: str, name: str) -> None:
    call, steps = prepare(contender, name, module)
    seconds: list[float] = []
    while len(seconds) < 6 or sum(seconds[1:]) < 0.3:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    figures = {"compile_s": seconds[0] - min(seconds), "step_us": min(seconds) / steps * 1e6}
    print(json.dumps(figures | {"checksum": float(np.sum(np.abs(result), dtype="f8"))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
