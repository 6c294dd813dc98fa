import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import nn

BRANCHES = [jf.sqrt, lambda x: x**3, lambda x: 7.0]


@pytest.mark.parametrize(("index", "value", "slope"), [(-3, 2, 0.25), (1, 64, 48), (9, 7, 0)])
def test_switch_clamps_its_index_and_has_derivatives(index, value, slope):
    both = jf.value_and_grad(lambda x, at: jf.switch(at, BRANCHES, x))
    for function in both, jf.jit(both):
        assert [each.item() for each in function(jf.asarray(4.0), index)] == [value, slope]


def test_switch_runs_a_branch_for_each_lane():
    slopes = jf.vmap(jf.grad(lambda x, at: jf.switch(at, BRANCHES, x)))
    assert slopes(jf.asarray([4.0, -2.0, -1.0]), jf.arange(3)).tolist() == [0.25, 12, 0]


def test_switch_writes_back_what_its_branch_changes():
    rng = jf.Rng(0)
    branches = [lambda rng: 2.0, lambda rng: rng.uniform()]
    assert (jf.switch(0, branches, rng).item(), rng.counter.item()) == (2, 0)
    assert jf.switch(1, branches, rng).item() == jf.Rng(0).uniform().item()
    assert rng.counter.item() > 0


def test_switch_chooses_among_layers():
    rng, x = jf.Rng(0), jf.asarray(randn(2))
    experts = [nn.Linear(2, 3, rng) for _ in range(3)]
    assert_close(jf.switch(1, experts, x), np.asarray(experts[1](x)))


@pytest.mark.parametrize(
    ("index", "branches", "message"),
    [
        (0.5, BRANCHES, "integer scalar"),
        (0, [], "at least one"),
        (0, [jf.sqrt, 3], "expected a function"),
        (0, [jf.sqrt, jf.sqrt, lambda x: (x, x)], "branches' results"),
    ],
)
def test_switch_explains_misuse(index, branches, message):
    with pytest.raises((TypeError, ValueError), match=message):
        jf.switch(index, branches, 1.0)


def test_an_adaptive_solver_has_the_gradient_of_its_solution():
    def decayed(rate):
        def attempt(state):
            t, h, y = state
            h = jf.minimum(h, 2 - t)
            euler = y - h * rate * y
            heun = y - h * rate * (y + euler) / 2
            error = jf.stop_gradient(abs(heun - euler)) / 1e-7
            next_h = h * jf.clip(0.9 / jf.sqrt(error), 0.2, 5.0)
            return jf.where(error <= 1, t + h, t), next_h, jf.where(error <= 1, heun, y)

        zero = jf.zeros((), dtype=jf.float64)
        return jf.while_loop(lambda state: state[0] < 2, attempt, (zero, zero + 1, zero + 1))[2]

    rates = np.array([0.5, 1.5])
    assert_close(jf.jit(jf.vmap(jf.grad(decayed)))(rates), -2 * np.exp(-2 * rates))
    assert_close(jf.jit(jf.grad(jf.grad(decayed)))(jf.asarray(rates)[1]), 4 * np.exp(-3))
