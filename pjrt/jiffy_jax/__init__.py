"""Runs JAX programs on Jiffy. JAX finds this package itself; select it with JAX_PLATFORMS=jiffy."""

from typing import Any

# It reaches into JAX, so it works only with the versions that it is tested on.
_TESTED_JAX = "0.12"
_LEAST_PATCH = 2


def initialize() -> None:
    """Tells JAX of the platform. Nothing is loaded or changed until that is selected."""
    from jax.extend.backend import register_backend_factory

    register_backend_factory("jiffy", _make_client, priority=-100, fail_quietly=True)


def _make_client() -> Any:
    import jax

    platforms = (jax.config.jax_platforms or "").split(",")
    if "jiffy" not in platforms:
        raise RuntimeError("select it by setting JAX_PLATFORMS=jiffy")
    major, minor, patch = jax.__version_info__[:3]
    if f"{major}.{minor}" != _TESTED_JAX or patch < _LEAST_PATCH:
        raise RuntimeError(
            f"jiffy-jax does not work with JAX {jax.__version__}; "
            f"install 'jax~={_TESTED_JAX}.{_LEAST_PATCH}'"
        )

    import threading

    from jiffy_jax import _callbacks, _lowerings, _plugin, _private

    client = _private.make_client(_plugin.connect(_callbacks.known, threading.main_thread().ident))
    _lowerings.register()
    _private.enable_callbacks(_callbacks.emit)
    if "cpu" not in platforms:
        _private.start_cpu()
    return client
