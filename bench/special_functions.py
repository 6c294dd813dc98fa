"""Times the special functions and the distributions, in nanoseconds for each float64 element.

Usage: taskset -c 0 python3 bench/special_functions.py jiffy|scipy|jax
"""

import importlib
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

SIZE = 100_000
# The range of each argument, which is drawn uniformly.
WIDE, SCORE, UNIT = (0, 30), (-8, 8), (0, 1)
FUNCTIONS = {
    "gammaln": [WIDE],
    "digamma": [WIDE],
    "polygamma": [WIDE],
    "betaln": [WIDE, WIDE],
    "gammainc": [WIDE, WIDE],
    "gammaincc": [WIDE, WIDE],
    "betainc": [WIDE, WIDE, UNIT],
    "xlogy": [WIDE, WIDE],
    "xlog1py": [WIDE, WIDE],
    "expit": [SCORE],
    "logit": [UNIT],
    "ndtr": [SCORE],
    "log_ndtr": [SCORE],
    "ndtri": [UNIT],
    "i0e": [WIDE],
    "i1e": [WIDE],
}
DISTRIBUTIONS = {
    "exponential": (),
    "gamma": (2.5,),
    "beta": (2.5, 4.0),
    "standard_t": (5.0,),
    "poisson": (30.0,),
    "binomial": (100, 0.3),
}


def report(name: str, function: Callable[..., Any], *arguments: Any) -> None:
    seconds = timeit.repeat(
        lambda: np.asarray(function(*arguments)), number=1, timer=time.process_time, repeat=8
    )
    print(f"{name:12}{min(seconds) / SIZE * 1e9:8.1f} ns{seconds[0] * 1e3:8.1f} ms the first time")


def main(contender: str) -> None:
    library = importlib.import_module(contender)
    special = importlib.import_module(contender.replace("jax", "jax.scipy") + ".special")
    if contender == "jax":
        library.config.update("jax_enable_x64", True)
    jit = getattr(library, "jit", lambda function: function)
    xp = {"scipy": np, "jiffy": library}.get(contender) or library.numpy
    rng = np.random.default_rng(0)
    for name, ranges in FUNCTIONS.items():
        function, order = getattr(special, name), (1,) if name == "polygamma" else ()
        arguments = [xp.asarray(rng.uniform(*each, SIZE)) for each in ranges]
        report(name, jit(lambda *x, f=function, n=order: f(*n, *x)), *arguments)

    def draw(source: Any, name: str) -> Any:
        parameters = DISTRIBUTIONS[name]
        if contender == "scipy":
            return getattr(source, name)(*parameters, size=SIZE)
        if contender == "jax":
            sampler = getattr(library.random, name.removeprefix("standard_"))
            return sampler(source, *parameters, shape=(SIZE,))
        options = {} if name in ("poisson", "binomial") else {"dtype": "float64"}
        return getattr(source, name)((SIZE,), *parameters, **options)

    source = rng
    if contender != "scipy":
        source = (library.Rng if contender == "jiffy" else library.random.key)(0)
    for name in DISTRIBUTIONS:
        report(name, jit(lambda source, name=name: draw(source, name)), source)


if __name__ == "__main__":
    main(*sys.argv[1:])
