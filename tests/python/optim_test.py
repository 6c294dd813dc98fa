import pickle

import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import optim

START = randn(5, dtype=float)


def sgd(w, g, state, t):
    g = g + 0.01 * w
    state["v"] = 0.8 * state.get("v", 0) + g
    return w - 0.1 * (g + 0.8 * state["v"])


def adamw(w, g, state, t):
    state["m"] = 0.7 * state.get("m", 0) + 0.3 * g
    state["v"] = 0.9 * state.get("v", 0) + 0.1 * g * g
    direction = state["m"] / (1 - 0.7**t) / (np.sqrt(state["v"] / (1 - 0.9**t)) + 1e-3)
    return w * (1 - 0.1 * 0.2) - 0.1 * direction


def rmsprop(w, g, state, t):
    state["v"] = 0.6 * state.get("v", 0) + 0.4 * g * g
    state["b"] = 0.5 * state.get("b", 0) + g / (np.sqrt(state["v"]) + 1e-3)
    return w - 0.1 * state["b"]


@pytest.mark.parametrize("wrap", [lambda f: f, jf.jit])
@pytest.mark.parametrize(
    ("make", "rule"),
    [
        (lambda w: optim.SGD(w, 0.1, momentum=0.8, weight_decay=0.01, nesterov=True), sgd),
        (
            lambda w: optim.AdamW(w, 0.1, beta1=0.7, beta2=0.9, epsilon=1e-3, weight_decay=0.2),
            adamw,
        ),
        (lambda w: optim.RMSprop(w, 0.1, alpha=0.6, epsilon=1e-3, momentum=0.5), rmsprop),
    ],
)
def test_steps_follow_the_published_rule_across_a_pickle(make, rule, wrap):
    w, expected, state = [jf.asarray(START)], START, {}
    optimizer = make(w)
    step = wrap(lambda w, optimizer: optimizer.update(w, [w[0] ** 3]))
    for t in range(1, 5):
        step(w, optimizer)
        expected = rule(expected, expected**3, state, t)
        optimizer = pickle.loads(pickle.dumps(optimizer))
    assert_close(w[0], expected, rtol=1e-10)


@pytest.mark.parametrize("wrap", [lambda f: f, jf.jit])
def test_lbfgs_finds_the_bottom_of_rosenbrocks_valley(wrap):
    point = {"x": jf.asarray(-1.2, jf.float64), "y": jf.asarray(1.0, jf.float64)}
    lbfgs = optim.LBFGS(point, max_iterations=100, history_size=5)

    def rosenbrock(p):
        return (1 - p["x"]) ** 2 + 100 * (p["y"] - p["x"] ** 2) ** 2

    assert wrap(lambda point, lbfgs: lbfgs.update(point, rosenbrock))(point, lbfgs) < 1e-8
    assert_close(jf.stack(list(point.values())), [1, 1], atol=1e-3)


def test_an_update_that_would_be_lost_is_refused_and_changes_nothing():
    w = jf.ones(2)
    adam = optim.Adam([w, w])
    with pytest.raises(ValueError, match="'0' and '1' are one tensor"):
        adam.update([w, w], [w, w])
    with pytest.raises(TypeError, match="cannot be updated in place"):
        adam.update([w, np.ones(2)], [w, w])
    with pytest.raises(ValueError, match="the gradient has"):
        adam.update([w, w.copy()], {"a": w, "b": w})
    assert (adam.step.item(), w.tolist()) == (0, [1, 1])


def test_clipping():
    slopes = {"a": jf.asarray([3.0]), "b": jf.asarray([-4.0])}
    assert optim.global_norm(slopes).item() == 5
    assert_close(optim.clip_by_global_norm(slopes, 1)["b"], [-0.8])
    assert optim.clip_by_value(slopes, 3.5)["b"].tolist() == [-3.5]


def test_schedules_give_the_same_rates_inside_jit():
    schedule = pickle.loads(pickle.dumps(optim.warmup_schedule(2, optim.cosine_schedule(1, 0, 2))))
    expected = pytest.approx([0, 0.5, 1, 0.5, 0, 0])
    assert [schedule(step) for step in range(6)] == expected
    assert [jf.jit(schedule)(step).item() for step in range(6)] == expected
    assert optim.linear_schedule(4, 0, 4)(1) == 3
