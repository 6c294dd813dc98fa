"""An endless loop here ends only if another thread runs and a signal is handled meanwhile."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import nn


def count_to(limit):
    return jf.while_loop(lambda n: n != limit, lambda n: n + 1, 0)


def assert_interrupted(function):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            function()
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize("warm_calls", [0, 20])
def test_ctrl_c_stops_a_compiled_loop_and_leaves_state_unchanged(backend, warm_calls):
    if not next(each.usable for each in jf.backends() if each.name == backend):
        pytest.skip(f"this CPU cannot run {backend}")

    @jf.jit(backend=backend)
    def step(module, limit):
        module.calls += 1
        return count_to(limit)

    module = nn.Module()
    module.calls = jf.asarray(0)
    for _ in range(warm_calls):
        step(module, 1)
    assert_interrupted(lambda: step(module, -1))
    assert module.calls.item() == warm_calls
    assert step(module, 5).item() == 5


@pytest.mark.parametrize("read", [int, str, np.asarray, lambda n: jf.repeat(1, n)])
def test_ctrl_c_stops_a_loop_outside_jit(read):
    assert_interrupted(lambda: read(count_to(-1)))


def test_threads_share_a_function_and_a_model():
    model = nn.Linear(32, 32, jf.Rng(0))
    weight, bias = np.asarray(model.weight), np.asarray(model.bias)
    predict = jf.jit(lambda model, x: model(x))
    batches = [randn(1 + seed % 7 * 40, 32, seed=seed) for seed in range(100)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: predict(model, jf.asarray(x, copy=False)), batches))
    for x, y in zip(batches, results, strict=True):
        assert_close(y, x @ weight.T + bias, atol=1e-5)


def test_python_exits_cleanly_while_a_daemon_thread_computes():
    script = """
import threading, time, jiffy as jf, numpy as np
shared = jf.asarray(np.ones((99, 99)), copy=False)
def for_ever(f):
    while True: f(shared)
endless = jf.jit(lambda x: jf.while_loop(lambda n: n >= 0, lambda n: n + x[0, 0], 0.0))
for f in (endless, jf.jit(lambda x: x @ x)):
    threading.Thread(target=for_ever, args=[f], daemon=True).start()
time.sleep(0.1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
