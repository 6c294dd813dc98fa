"""The primitives that JAX is to leave whole, since Jiffy has them as they are.

JAX would spell most of them out in Python, which takes longer than Jiffy's whole compile.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.random import threefry2x32_p
from jax.interpreters import mlir

from jiffy_jax import _callbacks, _private
from jiffy_jax._calls import custom_call

Rule = Callable[..., Any]
# From a primitive's first operand, or else result, and its parameters, to the settings of its call.
# None is for a case that Jiffy lacks.
Settings = Callable[[Any, Mapping[str, Any]], Mapping[str, int] | None]


def _taking(*names: str) -> Settings:
    return lambda _, params: {name: params[name] for name in names}


def _if_real(*names: str) -> Settings:
    return lambda x, params: None if x.dtype.kind == "c" else _taking(*names)(x, params)


def _whole_spectrum(name: str) -> Settings:
    def settings(x: Any, params: Mapping[str, Any]) -> Mapping[str, int] | None:
        is_whole = params["subset_by_index"] in (None, (0, min(x.shape[-2:])))
        return {name: params[name]} if is_whole else None

    return settings


def _approximate_top_k(x: Any, params: Mapping[str, Any]) -> Mapping[str, int]:
    return {"axis": params["reduction_dimension"] % x.ndim, "largest": params["is_max_k"]}


_SETTINGS: dict[Any, Settings] = {
    **dict.fromkeys(
        [
            *(lax.acos_p, lax.acosh_p, lax.asin_p, lax.asinh_p, lax.atan_p, lax.atanh_p),
            *(lax.cosh_p, lax.sinh_p, lax.nextafter_p, lax.square_p),
            *(lax.erf_p, lax.erfc_p, lax.erf_inv_p, lax.lgamma_p, lax.digamma_p),
            *(lax.igamma_p, lax.igammac_p, lax.regularized_incomplete_beta_p),
            *(lax.bessel_i0e_p, lax.bessel_i1e_p, threefry2x32_p),
            *(lax.linalg.lu_p, lax.linalg.lu_pivots_to_permutation_p),
            *(_private.geqrf_p, lax.linalg.householder_product_p),
        ],
        _taking(),
    ),
    **dict.fromkeys([lax.cumsum_p, lax.cumprod_p], _taking("axis", "reverse")),
    **dict.fromkeys([lax.cummax_p, lax.cummin_p, lax.cumlogsumexp_p], _if_real("axis", "reverse")),
    **dict.fromkeys([lax.argmax_p, lax.argmin_p], lambda _, params: {"axis": params["axes"][0]}),
    _private.ormqr_p: _taking("left", "transpose"),
    _private.iota_2x32_shape_p: lambda x, _: {} if x.size < 2**32 else None,
    lax.sort_p: _taking("dimension", "num_keys"),
    lax.top_k_p: lambda _, params: {"axis": params["axis"], "largest": True},
    lax.approx_top_k_p: _approximate_top_k,
    lax.linalg.eigh_p: _whole_spectrum("lower"),
    lax.linalg.svd_p: _whole_spectrum("full_matrices"),
    lax.linalg.eig_p: lambda _, params: None if params["compute_left_eigenvectors"] else {},
    lax.linalg.qr_p: lambda _, params: (
        None if params["pivoting"] else {"full_matrices": params["full_matrices"]}
    ),
}

# JAX's own rules for these lead to code that only XLA has.
_XLAS_OWN = (
    lax.linalg.svd_p,
    lax.rng_bit_generator_p,
    lax.rng_uniform_p,
)


def _on_xla(primitive: Any) -> Rule:
    """A rule that calls back to JAX's own CPU back end."""

    def rule(ctx: Any, *operands: Any, **params: Any) -> Any:
        def run(*arrays: Any) -> list[Any]:
            with jax.default_device(jax.devices("cpu")[0]):
                results = primitive.bind(*arrays, **params)
            return [np.asarray(x) for x in (results if primitive.multiple_results else [results])]

        avals = ctx.avals_in, ctx.avals_out
        return _callbacks.emit(ctx, run, None, operands, *avals, has_side_effect=False)[0]

    return rule


def _lower(primitive: Any, otherwise: Rule, ctx: Any, *operands: Any, **params: Any) -> Any:
    """An exported program may hold only what StableHLO itself defines."""
    settings = _SETTINGS[primitive]((ctx.avals_in or ctx.avals_out)[0], params)
    if settings is None or ctx.module_context.lowering_parameters.for_export:
        return otherwise(ctx, *operands, **params)
    name = primitive.name.removeprefix("approx_")
    return custom_call(name, _private.result_types(ctx), operands, settings)


def register() -> None:
    rules = {each: _on_xla(each) for each in (*_private.cpu_only_primitives(), *_XLAS_OWN)}
    for primitive in _SETTINGS:
        otherwise = rules.get(primitive) or _private.default_rule(primitive)
        rules[primitive] = functools.partial(_lower, primitive, otherwise)
    for primitive, rule in rules.items():
        mlir.register_lowering(primitive, rule, platform=_private.PLATFORM)
