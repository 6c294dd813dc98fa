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


def after_three_steps(make, **settings):
    def step(state, _):
        w, optimizer = state
        optimizer.update(w, [jf.sin(w[0])])
        return (w, optimizer), None

    w = [jf.asarray(START)]
    return jf.scan(step, (w, make(w, **settings)), length=3)[0][0][0].sum()


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (optim.SGD, "rate momentum weight_decay"),
        (optim.Adam, "rate beta1 beta2 epsilon weight_decay"),
        (optim.AdamW, "rate beta1 beta2 epsilon weight_decay"),
        (optim.RMSprop, "rate alpha epsilon weight_decay momentum"),
    ],
)
def test_traced_settings_act_as_plain_numbers(make, names):
    def run(values):
        return after_three_steps(make, **dict(zip(names.split(), values, strict=True)))

    rows = np.random.default_rng(0).uniform(0.1, 0.9, (2, len(names.split())))
    values, slopes = jf.jit(jf.vmap(jf.value_and_grad(run)))(rows)
    assert_close(values, [run(row).item() for row in rows], rtol=1e-12)
    nudges = 1e-6 * np.eye(rows.shape[1])
    differences = [(run(rows[0] + h) - run(rows[0] - h)).item() / 2e-6 for h in nudges]
    assert_close(slopes[0], differences)
    assert_close(jf.grad(run)(rows[0]), differences)


def test_vmap_sweeps_rates_and_returns_optimisers_that_go_on():
    def start(rng, peak, beta1):
        net = jf.nn.Linear(2, 1, rng)
        return net, optim.Adam(net, peak, beta1=beta1)

    def train(net, adam, peak):
        schedule = optim.warmup_schedule(1, optim.cosine_schedule(peak, 0, 4))
        for step in range(4):
            adam.rate = schedule(step)
            slopes = jf.grad(lambda net: (net(jf.ones(2)) ** 2).sum())(net)
            adam.update(net, optim.clip_by_global_norm(slopes, 10 * peak))
        return net.weight

    peaks, betas = [0.125, 0.25], [0.5, 0.75]
    rngs = jf.Rng(0).split(2)
    alone = [jf.tree.map(lambda x: x[at], rngs) for at in range(2)]  # noqa: B023
    expected = [train(*start(*each), each[1]) for each in zip(alone, peaks, betas, strict=True)]
    nets, adams = jf.vmap(start)(rngs, jf.asarray(peaks), jf.asarray(betas))
    assert_close(jf.vmap(train)(nets, adams, jf.asarray(peaks)), np.asarray(jf.stack(expected)))
    assert adams.step.tolist() == [4, 4]


def test_a_tensor_setting_takes_new_values_without_a_compile_and_is_saved(tmp_path):
    w = [jf.zeros(1)]
    sgd = optim.SGD(w, 1, momentum=jf.asarray(0.0))
    step = jf.jit(lambda w, sgd: sgd.update(w, [jf.ones(1)]))
    for sgd.momentum in (0.0, 0.5, 0.25):
        step(w, sgd)
    assert (w[0].item(), step.compile_count()) == (-(1 + 1.5 + 1.375), 1)
    jf.save(tmp_path / "sgd.npz", sgd)
    assert jf.load(tmp_path / "sgd.npz", optim.SGD(w, momentum=jf.asarray(0.9))).momentum == 0.25


def test_numbers_that_are_not_tensors_stay_static():
    adam = optim.Adam([], np.float32(0.5), beta1=np.array(0.5), beta2=0)
    assert list(jf.tree.named_leaves(adam)) == ["rate", "step"]
    assert type(optim.cosine_schedule(jf.asarray(0.5), 0, jf.asarray(4))(2)) is float


def test_a_bad_setting_is_refused_traced_or_not():
    def stepped(beta):
        w = [jf.ones(1)]
        optim.Adam(w, beta2=beta).update(w, [jf.ones(1)])
        return w[0]

    for call in (stepped, jf.jit(stepped), lambda x: jf.vmap(stepped)(jf.asarray([0.5, x]))):
        with pytest.raises(ValueError, match="Adam: beta2 must be at least 0 and below 1"):
            jf.eval(call(1.0))
    with pytest.raises(ValueError, match=r"real scalar, not float32\[2\]; to try many, use vmap"):
        stepped(jf.zeros(2))
    with pytest.raises(TypeError, match="expected a number, not str"):
        stepped("0.5")
