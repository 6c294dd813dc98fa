import jax
import pytest

jax.config.update("jax_enable_x64", True)


@pytest.fixture(autouse=True)
def on_jiffy() -> None:
    assert jax.default_backend() == "jiffy", "set JAX_PLATFORMS=jiffy"
