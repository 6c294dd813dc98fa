"""Runs JAX's own test cases on Jiffy and on XLA's CPU back end, and compares them.

Each must agree, or be refused by an error that says so. JAX_ENABLE_X64=1 adds the 64-bit cases.
"""

import argparse
import collections
import hashlib
import pickle
import random
import sys
import warnings
import zlib
from pathlib import Path
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.internal_test_util import test_harnesses

# Relative to the element and to a typical one, by the bytes in a real part.
TOLERANCES = {2: 2e-2, 4: 2e-5, 8: 1e-11}
# Their errors grow with a matrix's condition, or XLA's formulas lose digits.
LOOSE_GROUPS = (
    *("cholesky", "custom_linear_solve", "eig", "lu", "qr", "svd", "triangular_solve"),
    *("igamma", "regularized_incomplete_beta", "random_gamma", "tridiagonal_solve"),
)


def tolerance_of(dtype: Any) -> float:
    is_inexact = dtype is not None and jnp.issubdtype(dtype, jnp.inexact)
    return TOLERANCES[jnp.finfo(dtype).bits // 8] if is_inexact else 0


def plain(x: Any) -> Any:
    is_key = jnp.issubdtype(x.dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(x) if is_key else x)


def arguments_of(harness: Any) -> Any:
    return harness.dyn_args_maker(np.random.RandomState(zlib.crc32(harness.fullname.encode())))


def run(harness: Any, platform: str) -> list[Any]:
    device = jax.devices(platform)[0]
    with jax.default_device(device):
        arguments = jax.device_put(arguments_of(harness), device)
        results = jax.tree.leaves(jax.jit(harness.dyn_fun)(*arguments))
    assert all(x.devices() == {device} for x in results)
    return [plain(x) for x in results]


def on_xla(harness: Any, cache: Path | None) -> list[Any] | None:
    """None, if XLA fails."""
    key = hashlib.sha256(f"{harness.fullname} {jax.__version__}".encode())
    # A few cases draw other arguments in each process.
    for x in jax.tree.leaves(arguments_of(harness)) if cache else ():
        key.update(plain(x if hasattr(x, "dtype") else np.asarray(x)).tobytes())
    file = cache / f"{key.hexdigest()}-{jax.config.jax_enable_x64}" if cache else None
    if file and file.exists():
        return cast(list[Any] | None, pickle.loads(file.read_bytes()))
    try:
        results = run(harness, "cpu")
    except Exception:
        results = None
    if file:
        file.write_bytes(pickle.dumps(results))
    return results


def determined(harness: Any, results: list[Any]) -> list[Any]:
    """What JAX promises of the results, which is not a vector's sign, or every order."""
    group = harness.group_name
    if group == "approx_top_k":
        return results[:1]
    if group == "cholesky":
        return [np.tril(results[0])]
    if group == "sort" and not harness.params["is_stable"] and len(results) > 1:
        order = np.lexsort(results[::-1])
        return results[: harness.params["num_keys"]] + [x[order] for x in results]
    if group == "eigh":
        vectors, values = results
        return [values, vectors * values[..., None, :] @ vectors.conj().mT]
    if group == "svd" and len(results) == 3:
        s, u, vh = results
        count = s.shape[-1]
        product = u[..., :count] * s[..., None, :] @ vh[..., :count, :]
        return [s, product, u.conj().mT @ u, vh @ vh.conj().mT]
    if group == "eig":
        values, *vectors = results
        ordered = [np.sort(values.real), np.sort(values.imag)]
        if not harness.params["compute_right_eigenvectors"]:
            return ordered
        return [*ordered, vectors[-1] * values[..., None, :] @ np.linalg.inv(vectors[-1])]
    return results


def difference(harness: Any, ours: list[Any], xlas: list[Any]) -> str | None:
    if [(x.shape, x.dtype) for x in ours] != [(x.shape, x.dtype) for x in xlas]:
        return "other shapes or dtypes"
    for got, wanted in zip(determined(harness, ours), determined(harness, xlas), strict=True):
        if jnp.issubdtype(wanted.dtype, jnp.inexact):
            tolerance = max(map(tolerance_of, (wanted.dtype, harness.dtype)))
            if harness.group_name.startswith(LOOSE_GROUPS):
                tolerance = min(50 * tolerance, 0.05)
            is_factor = harness.group_name.startswith(("cholesky", "eig", "qr", "svd"))
            got, wanted = got.astype(complex), wanted.astype(complex)
            finite = abs(wanted[np.isfinite(wanted)])
            scale = finite.mean() if finite.size and is_factor else np.median([*finite, 0])
            agrees = np.isclose(got, wanted, tolerance, tolerance * scale, equal_nan=True)
        else:
            agrees = np.asarray(got == wanted)
        if not agrees.all():
            return f"{got[~agrees][:3]} in place of {wanted[~agrees][:3]}"
    return None


def judge(harness: Any, cache: Path | None) -> tuple[str, str]:
    xlas = on_xla(harness, cache) if harness.filter("cpu") else None
    if xlas is None:
        return "fail on XLA", ""
    try:
        fault = difference(harness, run(harness, "jiffy"), xlas)
    except Exception as error:
        is_refusal = str(error).startswith("UNIMPLEMENTED: jiffy: ")
        return "refused" if is_refusal else "wrong", str(error)[:300]
    return ("wrong", fault) if fault else ("agree", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases whose names hold one of these")
    parser.add_argument("--sample", type=int, help="only so many, chosen at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="a folder to keep XLA's results in")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)
    chosen = [
        each
        for each in test_harnesses.all_harnesses
        if any(word in each.fullname for word in options.words or [""])
    ]
    if options.sample:
        chosen = random.Random(options.seed).sample(chosen, min(options.sample, len(chosen)))
    counts: collections.Counter[str] = collections.Counter()
    for harness in chosen:
        verdict, reason = judge(harness, options.cache)
        counts[verdict] += 1
        if reason:
            print(f"{verdict}: {harness.fullname}: {reason}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    sys.exit(counts["wrong"] > 0 or counts["agree"] <= 32 * counts["refused"])


if __name__ == "__main__":
    main()
