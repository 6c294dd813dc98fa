import collections
import dataclasses
import pickle

import numpy as np
import pytest
from fit_support import Net, Run, at_step, squared_error
from support import assert_close, assert_same, randn

import jiffy as jf
from jiffy import nn, optim, train

ZEROS = np.zeros(1)


def distance(w, x):
    return ((w - x) ** 2).mean()


def halving():
    """A weight of 1, which a step on `distance` takes halfway to the example."""
    w = jf.asarray(1.0, jf.float64)
    return w, optim.SGD(w, 0.25)


@pytest.mark.parametrize("streams", [1, 3])
def test_it_matches_gradient_descent_in_numpy(streams):
    x, y = randn(10, 3, dtype=float), randn(10, seed=1, dtype=float)
    w, losses = np.zeros(3), []
    for step in range(6):
        rows = slice(step % 3 * 4, step % 3 * 4 + 4)
        errors = x[rows] @ w - y[rows]
        slope = 2 * errors @ x[rows] / len(errors)
        w = w - (0.2 - 0.02 * step) * slope / max(1, np.linalg.norm(slope))
        losses.append(np.mean(errors**2))

    for schedule in (optim.linear_schedule(0.2, 0, 10), lambda step: 0.2 - 0.02 * step):
        model = {"w": jf.zeros(3, jf.float64)}
        result = train.fit(
            model,
            optim.SGD(model),
            lambda model, x, y: ((x @ model["w"] - y) ** 2).mean(),
            (x, y),
            epochs=2,
            batch=4,
            shuffle=False,
            schedule=schedule,
            clip_norm=1,
            streams=streams,
        )
        assert_close(model["w"], w, rtol=1e-10)
        assert result.batch_losses == pytest.approx(losses)
        assert result.epoch_losses[0] == pytest.approx(np.average(losses[:3], weights=[4, 4, 2]))
        assert result.rates[-1] == pytest.approx(0.1)


Pair = collections.namedtuple("Pair", "x y")


@pytest.mark.parametrize(
    ("examples", "loss"),
    [
        ((np.array([1, 2]), [3, 5]), lambda w, x, y: (w * x + y).mean()),
        ([jf.asarray([1, 2]), np.array([3, 5])], lambda w, batch: (w * batch[0] + batch[1]).mean()),
        ({"y": [3, 5], "x": range(1, 3)}, lambda w, batch: (w * batch["x"] + batch["y"]).mean()),
        (Pair([1, 2], [3, 5]), lambda w, rng, batch: (w * batch.x + batch.y).mean()),
        (([[1, 3], [2, 5]],), lambda w, x, *, rng, k=1: (w * x[:, 0] + k * x[:, 1]).mean()),
        (([1, 2], [3, 5]), jf.jit(lambda w, x, y, rng: (w * x + y).mean())),
    ],
)
def test_the_ways_to_give_and_take_examples(examples, loss):
    w, sgd = halving()
    assert train.fit(w, sgd, loss, examples).batch_losses == [5.5]
    assert w.item() == 1 - 0.25 * 1.5


def test_the_seed_decides_the_order_and_the_random_numbers():
    def losses(loss, **options):
        return train.fit(*halving(), loss, np.arange(8.0), batch=1, **options).batch_losses

    order = losses(lambda w, x: 0 * w + x[0], seed=1)
    assert order != sorted(order) == list(range(8))
    assert order == losses(lambda w, x: 0 * w + x[0], seed=1) != losses(lambda w, x: 0 * w + x[0])
    assert len(set(losses(lambda w, x, rng: 0 * w + rng.uniform()))) == 8


def test_state_modes_and_predict():
    run, modes = Run(), []
    run.net.middle[1].eval()
    before = [module.training for module in run.net.modules()]

    def validate():
        modes.extend(module.training for module in run.net.modules())
        return -len(modes)

    result = run.fit(validate=validate, profile=2)
    assert modes
    assert not any(modes)
    assert [module.training for module in run.net.modules()] == before
    assert run.net.middle[0].running_mean.any()
    expected = np.asarray(run.net.eval()(run.x))
    run.net.last.bias += 1
    assert_close(result.predict(run.x), expected)
    assert (result.best_epoch, result.profile.samples, result.stopped) == (4, 2, False)


def test_a_result_can_be_pickled():
    result = Run().fit(epochs=1)
    expected = result.predict(np.ones((1, 2), np.float32))
    assert_same(pickle.loads(pickle.dumps(result)).predict(np.ones((1, 2), np.float32)), expected)


def test_patience_ends_the_run_with_the_best_model():
    w, sgd = halving()
    result = train.fit(
        w, sgd, distance, ZEROS, epochs=9, validate=lambda: abs(w - 0.13), patience=2
    )
    assert (result.best_epoch, len(result.scores), w.item()) == (3, 5, 0.125)


def test_a_callback_sees_the_run_and_can_stop_it():
    (w, sgd), seen = halving(), []

    def watch(at):
        seen.append((at.epoch, at.epochs, at.step, at.steps, at.loss, at.rate, at.score, w.item()))
        at.stop = at.step == 2

    assert train.fit(w, sgd, distance, ZEROS, epochs=5, on_batch=watch).stopped
    assert seen == [(1, 5, 1, 5, 1, 0.25, None, 0.5), (2, 5, 2, 5, 0.25, 0.25, None, 0.25)]


def test_a_callback_changes_the_model_and_the_optimiser():
    model = {"w": jf.ones((), jf.float64), "f": jf.positive}
    sgd = optim.SGD(model, 0.25)

    def meddle():
        model.update(w=jf.asarray(4.0, jf.float64), f=lambda w: 2 * w)
        sgd.rate, sgd.weight_decay = 0.0625, 2

    def loss(model, x):
        return distance(model["f"](model["w"]), x)

    train.fit(model, sgd, loss, ZEROS, epochs=2, on_epoch=at_step(1, meddle))
    assert model["w"].item() == 4 - 0.0625 * (32 + 8)


@pytest.mark.parametrize("kind", [float, np.array, jf.asarray])
def test_the_loss_sees_what_a_callback_does_to_its_captures(kind):
    values, traces = [kind(1.0), kind(2.0)], []
    weight = values[0]

    def loss(w, x):
        traces.append(x.shape)
        return 0 * w + weight

    def anneal(at):
        nonlocal weight
        weight = values[at.epoch >= 2]

    result = train.fit(*halving(), loss, np.zeros(3), batch=2, epochs=4, on_epoch=anneal)
    assert result.epoch_losses == [1, 1, 2, 2]
    assert traces == [(2,), (1,)] * 2


@dataclasses.dataclass
class Signs:
    size: float
    count: object

    def update(self, model, gradients):
        self.count += 1
        model[...] = model - self.size * jf.sign(gradients)


def test_an_optimiser_of_ones_own():
    w, signs = jf.ones(()), Signs(0.25, jf.asarray(0))
    shrink = at_step(2, lambda: setattr(signs, "size", 0.125))
    train.fit(w, signs, distance, ZEROS, epochs=3, on_batch=shrink)
    assert (w.item(), signs.count.item()) == (0.375, 3)
    with pytest.raises(TypeError, match="'count' is a number that the step changes"):
        train.fit(w, Signs(0.25, 0), distance, ZEROS)


def test_frozen_parts_stay_and_a_shared_layer_is_trained_once():
    layer = nn.Linear(1, 1, jf.Rng(0), bias=False)
    layer.weight = jf.full((1, 1), 2.0)
    net = nn.Sequential(layer, layer, jf.Frozen(jf.tree.map(jf.ones_like, layer)))
    train.fit(net, optim.SGD(net, 0.25), lambda net, x: net(x).sum(), [[1.0]])
    assert (layer.weight.item(), net[2].weight.item()) == (1, 1)


def test_mixed_precision():
    run, dtypes = Run(noisy=False), set()

    def loss(net, x, y):
        dtypes.update([net.first.weight.dtype, x.dtype])
        return squared_error(net, x, y)

    run.loss = loss
    result = run.fit(precision="float16", loss_scale=train.LossScaleOptions(2**18))
    assert dtypes == {jf.float16}
    assert 0 < result.skipped_steps == 12 - run.adam.step.item()
    assert run.net.first.weight.dtype == result.predict(run.x).dtype == jf.float32
    assert_close(result.predict(run.x), np.asarray(run.net(run.x)), atol=1e-2)


def test_divergence():
    w, sgd = halving()
    sgd.rate = 1e200
    with pytest.raises(train.Diverged, match=r"^training diverged at step 2") as raised:
        train.fit(w, sgd, distance, ZEROS, epochs=3)
    assert (raised.value.epoch, raised.value.loss) == (2, np.inf)


def test_the_progress_bar_is_drawn_when_asked_for_and_then_erased(capsys):
    train.fit(*halving(), distance, ZEROS, epochs=4)
    assert capsys.readouterr().err == ""
    train.fit(*halving(), distance, ZEROS, epochs=4, progress_bar=True)
    _, first, *_, blank, rest = capsys.readouterr().err.split("\r")
    assert first.endswith(" 25%  epoch 1/4  loss 1.000")
    assert (blank.strip(), rest) == ("", "")
    assert len(blank) >= len(first)


class Functional(optim.SGD):
    def update(self, model, gradients):
        return model - gradients


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"epochs": 1.5}, TypeError, "fit: `epochs`: expected an integer"),
        ({"batch": 0}, ValueError, "`batch` must be 1 or more"),
        ({"precision": "int8"}, ValueError, "`precision` must be"),
        ({"compile": {"speed": 1}}, TypeError, "no option is named 'speed'"),
        ({"on_epoch": 3}, TypeError, "`on_epoch`: expected a function"),
        ({"validate": lambda: None}, TypeError, "`validate` must return a number"),
        ({"schedule": lambda step: -1}, ValueError, r"`schedule\(0\)` is -1"),
        ({"checkpoint": "absent/run"}, OSError, "absent"),
        ({"checkpoint": True}, TypeError, "a path or CheckpointOptions"),
        ({"examples": (ZEROS, np.zeros(2))}, ValueError, "disagree on the first axis"),
        ({"loss": lambda w, x: w - x}, ValueError, "take its mean"),
        ({"loss": lambda w, x: (w, x)}, TypeError, "scalar tensor, not tuple"),
        ({"model": {"w": np.ones(1)}}, TypeError, "cannot be updated in place"),
        ({"optimizer": optim.Adam}, TypeError, "expected an optimiser"),
        ({"optimizer": optim.LBFGS([])}, TypeError, "LBFGS needs the loss itself"),
        ({"optimizer": Functional([])}, TypeError, "left the model as it was"),
    ],
)
def test_mistakes_are_named_and_leave_the_model_whole(change, kind, message):
    w, sgd = halving()
    with pytest.raises(kind, match=message):
        train.fit(**{"model": w, "optimizer": sgd, "loss": distance, "examples": ZEROS, **change})
    assert w.item() == (0.5 if "validate" in change else 1)


def test_a_loss_that_captures_the_model_is_told_why_not():
    net = Net(False)
    with pytest.raises(ValueError, match="must use the model that is its first argument"):
        train.fit(net, optim.SGD(net), lambda _, x: net(x).sum(), randn(2, 2))


def test_a_callback_cannot_unfreeze_a_part_that_would_get_no_gradient():
    model = [jf.ones(1), jf.Frozen(jf.ones(1))]

    def unfreeze(_):
        model[1] = model[1].value

    with pytest.raises(ValueError, match="froze or unfroze"):
        train.fit(model, optim.SGD(model, 1), lambda m, x: m[0].sum(), ZEROS, on_epoch=unfreeze)
    assert [x.item() for x in model] == [0, 1]


def test_a_tensor_that_is_held_twice_is_refused_and_kept():
    model = {"a": jf.ones(1), "b": jf.zeros(1)}
    with pytest.raises(ValueError, match="'a' and 'b' are one tensor"):
        train.fit(
            model,
            optim.SGD(model, 0),
            lambda model, x: model["a"].sum(),
            ZEROS,
            on_batch=lambda _: model.update(b=model["a"]),
        )
    assert model["b"].tolist() == [1]
