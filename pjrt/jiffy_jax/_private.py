"""Every use of a name that is private to JAX."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from jax._src import callback, checkify, core, debugging, xla_bridge
from jax._src.interpreters import mlir
from jax._src.lax import linalg
from jax._src.lib import xla_client
from jax._src.random import prng

PLATFORM = "jiffy"

geqrf_p = linalg.geqrf_p
iota_2x32_shape_p = prng.iota_2x32_shape_p
ormqr_p = linalg.ormqr_p


def make_client(api: object) -> Any:
    if not xla_client.pjrt_plugin_loaded(PLATFORM):
        xla_client.load_pjrt_plugin_with_c_api(PLATFORM, api)
        xla_client.initialize_pjrt_plugin(PLATFORM)
        mlir._platforms_with_donation.append(PLATFORM)
    return xla_client.make_c_api_client(PLATFORM)


def start_cpu() -> None:
    """A callback's arguments are arrays on JAX's own CPU device, which must therefore exist."""
    xla_bridge._backends["cpu"] = xla_bridge._init_backend("cpu")


def enable_callbacks(emit: Callable[..., Any]) -> None:
    """Puts `emit` in the place of `emit_python_callback`, for this platform."""
    original = getattr(callback.emit_python_callback, "__wrapped__", callback.emit_python_callback)

    @functools.wraps(original)
    def emit_python_callback(ctx: Any, *arguments: Any, **options: Any) -> Any:
        is_ours = tuple(ctx.module_context.platforms) == (PLATFORM,)
        return (emit if is_ours else original)(ctx, *arguments, **options)

    callback.emit_python_callback = emit_python_callback
    for primitive in (debugging.debug_callback_p, debugging.debug_print_p, checkify.check_p):
        rule = mlir._platform_specific_lowerings["cpu"][primitive].rule
        mlir.register_lowering(primitive, rule, platform=PLATFORM)


def default_rule(primitive: Any) -> Any:
    return mlir._lowerings[primitive].rule


def cpu_only_primitives() -> list[Any]:
    """Those that have a rule for JAX's own CPU back end, and none that other platforms can use."""
    return [
        each for each in mlir._platform_specific_lowerings["cpu"] if each not in mlir._lowerings
    ]


def result_types(ctx: Any) -> list[Any]:
    return [mlir.aval_to_ir_type(ctx.module_context, aval) for aval in ctx.avals_out]


def stored_avals(avals: Sequence[Any]) -> list[Any]:
    """How they lie in memory: a random key is its words."""
    return [core.physical_aval(aval) for aval in avals]
