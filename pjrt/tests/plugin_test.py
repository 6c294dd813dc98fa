"""Selecting the platform, arrays' memory, refusals, threads and Ctrl-C."""

import os
import re
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax


def python(code, platforms):
    environment = os.environ | {"JAX_PLATFORMS": platforms}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_nothing_changes_until_it_is_selected():
    code = "import jax, sys; print(jax.default_backend(), 'jiffy_jax._plugin' in sys.modules)"
    assert python(code, "").stdout == "cpu False\n"


def test_an_untested_jax_is_refused():
    run = python("import jax; jax.__version_info__ = (0, 13, 0); jax.devices()", "jiffy")
    assert "jiffy-jax does not work with JAX" in run.stderr


def test_the_manuals_program_prints_what_it_says():
    page = (Path(__file__).parents[2] / "docs/jax.md").read_text()
    code, printed = re.search(r"```py\n(.*?)```.*?```\n(.*?)```", page, re.DOTALL).groups()
    run = python(code, "jiffy")
    assert (run.stdout, run.stderr) == (printed, "")


def test_arrays_arrive_with_any_strides_and_are_copies():
    record = np.zeros(3, [("flag", "u1"), ("value", "f8")])
    record["value"] = 1, 2, 3
    cube = np.arange(24.0).reshape(2, 3, 4)
    for x in (
        record["value"],
        cube.T,
        cube[:, ::-1, 1],
        cube[:0],
        np.broadcast_to(cube[0, 0], (2, 4)),
    ):
        np.testing.assert_array_equal(jnp.asarray(x) + 0, x)
    there = jax.device_put(cube)
    cube[:] = 0
    back = jax.device_put(jax.device_put(there, jax.devices("cpu")[0]), jax.devices()[0])
    assert back.sum() == 276


def test_a_donated_array_is_reused_unless_numpy_looks_at_it():
    step = jax.jit(lambda x, y: x.at[0].add(y[1]), donate_argnums=0)
    x = jnp.arange(1000.0)
    address = x.unsafe_buffer_pointer()
    y = step(x, jnp.ones(2))
    assert x.is_deleted()
    assert y.unsafe_buffer_pointer() == address
    seen = np.asarray(y)
    assert (step(y, jnp.ones(2))[0], seen[0]) == (2, 1)


def test_donated_arrays_can_change_places():
    swap = jax.jit(lambda x, y: (y[::-1], x + y), donate_argnums=(0, 1))
    np.testing.assert_array_equal(swap(jnp.arange(3), jnp.arange(3, 6)), [[5, 4, 3], [3, 5, 7]])


def test_refusals_name_the_operation():
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"stablehlo\.convert: .* float8_e5m2"):
        jax.jit(lambda x: x.astype(jnp.float8_e5m2).astype(float))(1.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="custom_call @elsewhere: Jiffy does not"):
        jax.jit(lambda x: jax.ffi.ffi_call("elsewhere", x)(x))(1.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="device_put: Jiffy has no"):
        jax.device_put(np.ones(2, jnp.int4))
    with pytest.raises(jax.errors.JaxRuntimeError, match="RESOURCE_EXHAUSTED"):
        jnp.ones(2**45)


def test_threads_compile_and_call_at_once():
    shared = jax.jit(lambda x, n: lax.fori_loop(0, n, lambda i, x: x + i, x))

    def work(number):
        own = jax.jit(lambda x: jax.pure_callback(np.negative, x, x) * number, donate_argnums=0)
        return [float(own(shared(jnp.zeros(number), n)).sum()) for n in range(100)]

    with ThreadPoolExecutor(4) as pool:
        for number, totals in enumerate(pool.map(work, range(1, 9)), 1):
            assert totals == [-(number**2) * n * (n - 1) / 2 for n in range(100)]


@pytest.fixture
def ctrl_c_raises():
    """A job in the background starts with it ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c_raises")
@pytest.mark.parametrize("calls_back", [False, True])
def test_ctrl_c_ends_an_endless_loop(calls_back):
    def step(x):
        return jax.pure_callback(np.negative, x, x) if calls_back else -x

    spin = jax.jit(lambda x: lax.while_loop(lambda x: x != 0, step, x))
    assert spin(0.0) == 0
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spin(1.0)
    assert spin(0.0) == 0


def test_many_calls_leave_memory_flat():
    step = jax.jit(lambda x, y: (x + y, y))

    def resident_after(calls):
        x = y = jnp.ones(100)
        for at in range(calls):
            x, y = step(x, np.asarray(y) if at % 10 == 0 else y)
        assert x[0] == calls + 1
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = resident_after(10_000)
    assert resident_after(int(os.environ.get("JIFFY_JAX_CALLS", "100000"))) - before < 1 << 20
