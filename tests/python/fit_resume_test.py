"""However a run of `fit` ends, it can go on, to the bits of an unbroken run."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from fit_support import Net, Run, at_step, fail, squared_error
from support import assert_same

import jiffy as jf
from jiffy import train


@pytest.fixture(scope="module")
def unbroken():
    return Run().outcome()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A job in the background starts with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def steps_in(path):
    return jf.load(path)["history.batch_losses"].size


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_from_any_checkpoint_that_a_callback_kept(unbroken):
    kept = []
    Run().fit(checkpoint=train.CheckpointOptions(save=kept.append, every_seconds=0))
    assert len(kept) == 12
    for checkpoint in kept[::5]:
        assert Run().outcome(checkpoint=train.CheckpointOptions(resume=checkpoint)) == unbroken


@pytest.mark.parametrize(("name", "step"), [("on_batch", 5), ("on_batch", 6), ("on_epoch", 9)])
def test_after_a_callback_raises(unbroken, path, name, step):
    run = Run()
    with pytest.raises(LookupError, match="out of tea"):
        run.fit(checkpoint=path, **{name: at_step(step, fail)})
    assert steps_in(path) == run.adam.step.item() == step
    assert Run().outcome(checkpoint=path) == unbroken


def test_after_validation_raises(unbroken, path):
    run = Run()
    with pytest.raises(LookupError):
        run.fit(checkpoint=path, validate=fail)
    assert steps_in(path) == 3
    assert all(module.training for module in run.net.modules())
    assert Run().outcome(checkpoint=path) == unbroken


def test_after_the_loss_raises(unbroken, path):
    broken = []

    def loss(net, x, y, rng):
        return fail() if broken else squared_error(net, x, y, rng)

    with pytest.raises(LookupError):
        Run(loss=loss).fit(checkpoint=path, on_batch=at_step(4, lambda: broken.append(True)))
    assert steps_in(path) == 4
    assert Run().outcome(checkpoint=path) == unbroken


def test_a_run_that_fails_at_once_leaves_no_file_and_the_model_as_it_was(path):
    run = Run(loss=lambda net, x, y: fail())
    with pytest.raises(LookupError):
        run.fit(checkpoint=path)
    assert not path.exists()
    assert_same(run.net.first.weight, Net(True).first.weight)


@pytest.mark.parametrize("presses", [1, 2])
def test_after_ctrl_c_in_a_callback(unbroken, path, presses):
    def press():
        for _ in range(presses):
            press_ctrl_c()

    with pytest.raises(KeyboardInterrupt) as raised:
        Run().fit(checkpoint=path, on_batch=at_step(6, press))
    assert isinstance(raised.value, train.Interrupted) == (presses == 1)
    assert steps_in(path) == 6
    assert Run().outcome(checkpoint=path) == unbroken


@pytest.mark.parametrize("by_signal", [True, False])
def test_another_thread_runs_and_can_stop_a_loop_without_callbacks(path, by_signal):
    run, stop, began = Run(noisy=False), threading.Event(), threading.Event()

    def loss(net, x, y):
        began.set()
        return squared_error(net, x, y)

    def end_it():
        began.wait()
        os.kill(os.getpid(), signal.SIGINT) if by_signal else stop.set()

    run.loss = loss
    threading.Thread(target=end_it).start()
    try:
        result = run.fit(epochs=10**12, validate=None, stop=stop, checkpoint=path)
        assert not by_signal
    except train.Interrupted as interrupted:
        result = interrupted.result
        assert by_signal
    assert result.stopped
    assert 0 < len(result.rates) == steps_in(path) == run.adam.step.item()


def test_after_sigterm(unbroken, path):
    program = (
        "import signal, sys; from fit_support import *\n"
        "end = at_step(4, lambda: signal.raise_signal(signal.SIGTERM))\n"
        "Run().fit(checkpoint=sys.argv[1], on_batch=end)"
    )
    folders = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = {**os.environ, "PYTHONPATH": folders}
    ended = subprocess.run([sys.executable, "-c", program, path], env=environment)
    assert (ended.returncode, steps_in(path)) == (-signal.SIGTERM, 4)
    assert Run().outcome(checkpoint=path) == unbroken


def test_other_settings_are_refused_by_name(path):
    Run().fit(checkpoint=path, epochs=1)
    for change, cause in [
        (lambda run: setattr(run.adam, "beta1", 0.5), r"`optimizer.beta1` is 0.5 here, but 0.9"),
        (lambda run: setattr(run.net.middle[0], "momentum", 0.5), r"`model.middle.*0.momentum`"),
        (lambda run: setattr(run, "y", run.y + 1), "`examples`"),
        (lambda run: setattr(run, "loss", lambda net, x, y, rng: net(x, rng).sum()), "the loss"),
    ]:
        run = Run()
        change(run)
        with pytest.raises(ValueError, match=cause):
            run.fit(checkpoint=path)
    assert steps_in(path) == 3


def test_load_best(path):
    run, scores, weights = Run(), iter([3, 1, 2, 2]), []
    run.fit(
        checkpoint=path,
        validate=lambda: next(scores),
        on_epoch=lambda _: weights.append(run.net.first.weight.copy()),
    )
    assert_same(train.load_best(path, Net(True)).first.weight, weights[1])
    assert_same(run.net.first.weight, weights[1])
    with pytest.raises(ValueError, match="does not fit the model"):
        train.load_best(jf.load(path), {"other": jf.ones(1)})


def test_a_checkpoint_that_the_first_release_wrote_from_cpp():
    """Its run took one step of SGD at a rate of 0.25, from 1 to -1, towards -3."""
    stored = jf.load(Path(__file__).parents[1] / "fixtures" / "checkpoint-1-scalar.safetensors")
    w = jf.asarray(1.0, jf.float64)
    result = train.fit(
        w,
        jf.optim.SGD(w, 0.25),
        lambda w, x: ((w - x) ** 2).mean(),
        jf.full(1, -3.0, jf.float64),
        epochs=2,
        checkpoint=train.CheckpointOptions(resume=stored, exact=False),
    )
    assert (result.batch_losses, w.item()) == ([16, 4], -2)


@pytest.mark.parametrize("spoil", ["mode", "shape"])
def test_a_failing_callback_leaves_no_checkpoint_that_cannot_be_resumed(unbroken, path, spoil):
    run = Run()

    def spoil_and_fail():
        if spoil == "mode":
            run.net.eval()
        else:
            run.net.last.weight = jf.zeros((3, 3))
        fail()

    with pytest.raises(LookupError):
        Run().fit(checkpoint=path, on_batch=at_step(2, fail))
    with pytest.raises(LookupError):
        run.fit(checkpoint=path, on_batch=at_step(5, spoil_and_fail))
    assert Run().outcome(checkpoint=path) == unbroken
