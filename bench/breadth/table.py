"""The rows of the tests' table of operations, which `jiffy-rows` times from C++.

A row's NumPy expression is its peer. With Jiffy or JAX in NumPy's place, it is also the row from
Python and the peer of its gradient, wherever it still runs. A row that needs one of the tests' own
slow functions has no peer, and is left out.
"""

import functools
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from case import Case
from contenders import leaves

import jiffy as jf


def as_function(row: dict[str, Any], library: Any, count: int) -> Callable[..., Any]:
    names = {"np": library, "dtype": np.dtype(row["dtype"]), "dtype_name": row["dtype"]}
    expression = row["numpy"]
    if library is np and count > 2:
        # Otherwise NumPy takes all the operands in one nest of loops.
        names["einsum"] = functools.partial(np.einsum, optimize=True)
        expression = expression.replace("np.einsum", "einsum")
    function: Callable[..., Any] = eval(f"lambda {','.join('abcd'[:count])}: ({expression})", names)
    return function


def if_it_runs(function: Callable[..., Any], attempt: Callable[..., Any]) -> Any:
    try:
        attempt(function)
    except (AttributeError, LookupError, NameError, NotImplementedError, TypeError, ValueError):
        return None
    return function


def case_of(row: dict[str, Any]) -> Case | None:
    arrays = [x for _, x in sorted(np.load(row["file"]).items())]
    is_jitted = "jit" in row["seconds"]

    def in_numpy(f: Callable[..., Any]) -> None:
        for x in leaves(f(*arrays)):
            np.isfinite(x)

    def in_jiffy(f: Callable[..., Any]) -> None:
        for each in (f, jf.jit(f)) if is_jitted else (f,):
            if not all(isinstance(x, jf.Tensor) for x in leaves(each(*map(jf.asarray, arrays)))):
                raise TypeError("NumPy has done the work")

    def in_jax(f: Callable[..., Any]) -> None:
        jax.eval_shape(jax.grad(lambda *xs: leaves(f(*xs))[0].sum()), *arrays)

    if (theirs := if_it_runs(as_function(row, np, len(arrays)), in_numpy)) is None:
        return None
    return Case(
        "table",
        row["name"],
        row["size"],
        arrays,
        if_it_runs(as_function(row, jf, len(arrays)), in_jiffy),
        "numpy",
        theirs,
        if_it_runs(as_function(row, jax.numpy, len(arrays)), in_jax),
        has_gradient="jit-grad" in row["seconds"],
        needs_values=not is_jitted,
        seconds_in_cpp=row["seconds"],
    )


def cases(program: Path, seed: int, seconds: float, pattern: str) -> Iterator[Case]:
    np.seterr(all="ignore")
    with tempfile.TemporaryDirectory() as folder:
        command = [str(word) for word in (program, folder, seed, seconds / 2, pattern)]
        for line in subprocess.check_output(command, text=True).splitlines():
            if case := case_of(json.loads(line)):
                yield case
