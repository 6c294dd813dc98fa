import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import nn

X, W = randn(3), randn(2, 3, seed=1)


@pytest.fixture(params=["eager", "jit"])
def run(request):
    """Calls a function, compiled or not."""
    return lambda f, *args: (jf.jit(f) if request.param == "jit" else f)(*args)


def test_gradients_of_several_arguments_with_aux(run):
    def loss(p, scale, x):
        y = p["w"] @ x
        return scale * (y * y).sum(), {"y": y}

    (value, aux), (of_p, of_x) = run(
        jf.value_and_grad(loss, (0, 2), has_aux=True), {"w": W}, 0.5, jf.asarray(X)
    )
    assert_close(value, 0.5 * (W @ X) @ (W @ X))
    assert_close(aux["y"], W @ X)
    assert_close(of_p["w"], np.outer(W @ X, X))
    assert_close(of_x, W.T @ W @ X)


def test_higher_derivatives(run):
    assert_close(run(jf.grad(jf.grad(jf.sin)), 0.5), -np.sin(0.5))
    assert_close(run(jf.hessian(lambda x: jf.sum((W @ x) ** 2)), X), 2 * W.T @ W)
    blocks = run(jf.jacobian(lambda a, b: {"y": W @ a * b}, argnums=(0, 1)), X, 2.0)["y"]
    assert_close(blocks[0], 2 * W)
    assert_close(blocks[1], W @ X)


def test_forward_and_reverse_mode(run):
    t, c = randn(3, seed=2), randn(2, seed=3)
    y, pushed = run(lambda x, t: jf.jvp(lambda x: jf.tanh(W @ x), (x,), (t,)), X, t)
    slopes = 1 - np.tanh(W @ X) ** 2
    assert_close(y, np.tanh(W @ X))
    assert_close(pushed, slopes * (W @ t))
    _, pullback = run(lambda x: jf.vjp(lambda x: jf.tanh(W @ x), x), X)
    (pulled,) = run(lambda pullback, c: pullback(c), pullback, c)
    assert_close(pulled, W.T @ (slopes * c))


def test_outside_jit_a_differentiated_function_may_branch():
    slope = jf.grad(lambda x: x * x if x > 0 else -3 * x)
    assert [slope(x).item() for x in (2.0, -2.0)] == [4, -3]


def test_stopped_and_frozen_leaves_get_zeros():
    assert jf.grad(lambda x: x * jf.stop_gradient(x))(3.0).item() == 3
    slopes = jf.grad(lambda p: p[0] * p[1].value)([2.0, jf.Frozen(jf.asarray(5.0))])
    assert (slopes[0].item(), slopes[1].value.item()) == (5, 0)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: jf.grad(jf.sin)(X), "floating-point scalar"),
        (lambda: jf.grad(lambda x: (x, x))(1.0), "has_aux=True"),
        (lambda: jf.grad(jf.sin, has_aux=True)(1.0), "must return \\(result, aux\\)"),
        (lambda: jf.grad(jf.square)(3), "write 3.0"),
        (lambda: jf.grad(jf.sin, 1)(1.0), "argnums holds 1"),
        (lambda: jf.jvp(jf.sin, (1.0,), (1.0, 2.0)), "their tangents"),
        (lambda: jf.grad(3), "expected a function"),
        (lambda: jf.scan(lambda c, x: c, 0.0, X), "must return a pair"),
        (lambda: jf.fori_loop(0, 2, lambda i, c: [c], 0.0), "carry before and after"),
        (lambda: jf.cond(True, lambda: 1.0, lambda: (1.0,)), "branches' results"),
    ],
)
def test_misuse_is_a_type_error_that_names_the_cause(attempt, message):
    with pytest.raises(TypeError, match=message):
        attempt()


def test_a_custom_rule_replaces_the_derivative(run):
    scaled = jf.custom_vjp(lambda factor, x, y=1.0: x * y, nondiff_argnums=(0,))
    scaled.defvjp(lambda factor, x, y: (x * y, y), lambda factor, y, c: (factor * y * c, None))
    assert run(lambda x: scaled(10, x), jf.asarray(3.0)).item() == 3
    slopes = run(jf.grad(lambda x, y: scaled(10, x, y=y), (0, 1)), 3.0, 2.0)
    assert [each.item() for each in slopes] == [20, 0]
    scaled.defvjp(lambda factor, x, y: (x * y, None), lambda factor, _, c: c)
    with pytest.raises(TypeError, match="bwd must return a tuple"):
        jf.grad(lambda x: scaled(10, x))(3.0)


def test_checkpoint_keeps_the_gradient(run):
    power = jf.checkpoint(lambda x, n: jf.sum(jf.stack([x] * n).prod(0)), static_argnums=1)
    assert_close(run(jf.grad(lambda x: power(x, 3)), X), 3 * X**2)


def test_vmap_takes_outlines_of_axes(run):
    mapped = jf.vmap(
        lambda p, x: (p["row"] * x + p["shift"], x.sum() * 2, x[0]),
        in_axes=({"row": 0, "shift": None}, None),
        out_axes=(1, None, 0),
    )
    columns, shared, repeated = run(mapped, {"row": W, "shift": 1.0}, jf.asarray(X))
    assert_close(columns, (W * X + 1).T)
    assert_close(shared, X.sum() * 2)
    assert_close(repeated, [X[0]] * 2)
    assert_close(jf.vmap(lambda a, *, b: a * b, 1)(W, b=X), (W * X).T)


def test_vmap_refuses_axes_that_do_not_fit():
    for options, message in [
        ({"in_axes": (0, 0)}, "2 entries"),
        ({"in_axes": ([0],)}, "not an outline"),
        ({"in_axes": None}, "axis_size=n"),
        ({"out_axes": None}, "differs between calls"),
    ]:
        with pytest.raises(ValueError, match=message):
            jf.vmap(jf.sin, **options)(X)


def test_per_example_gradients(run):
    model = nn.Linear(3, 1, jf.Rng(0))
    slopes = run(jf.vmap(jf.grad(lambda m, x: m(x)[0]), (None, 0)), model, W)
    assert_close(slopes.weight, W[:, None])


def test_mapped_state_is_written_back(run):
    streams = jf.Rng(0).split(3)
    first, second = (run(jf.vmap(lambda rng: rng.uniform()), streams).tolist() for _ in range(2))
    assert len({*first, *second}) == 6


def test_data_parallel_gives_the_whole_batchs_gradient(run):
    batch = randn(7, 3)
    slope = jf.data_parallel(jf.grad(lambda w, x: ((x @ w) ** 2).mean()), streams=3)
    assert_close(run(slope, X, jf.asarray(batch)), 2 * batch.T @ batch @ X / 7)


def test_scan(run):
    def totals(xs):
        return jf.scan(lambda c, x: (c + x["a"], [c]), 0.0, {"a": xs}, reverse=True)

    last, (before,) = run(totals, X)
    assert_close(last, X.sum())
    assert_close(before, [X[1] + X[2], X[2], 0])
    cube = jf.grad(lambda x: jf.scan(lambda c, _: (c * x, None), 1.0, length=3)[0])
    assert run(cube, 2.0).item() == 12


def test_loops_and_branches(run):
    def steps_to_one(n):
        def step(carry):
            n, count = carry
            return jf.cond(n % 2, lambda n: 3 * n + 1, lambda n: n // 2, n), count + 1

        return jf.while_loop(lambda carry: carry[0] != 1, step, (n, 0))[1]

    assert run(steps_to_one, 27).item() == 111
    assert run(lambda n: jf.fori_loop(1, n, lambda i, product: product * i, 1), 6).item() == 120


def test_a_loop_changes_its_own_copy_of_the_carry():
    def mark(i, carry):
        carry[0][i] = carry[1].uniform() + 1
        return carry

    start, rng = jf.zeros(3), jf.Rng(0)
    marked, moved = jf.fori_loop(0, 3, mark, (start, rng))
    assert len(set(marked.tolist())) == 3
    assert (start.tolist(), rng.counter.item()) == ([0, 0, 0], 0)
    assert moved.counter.item() > 0
