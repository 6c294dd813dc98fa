"""Loops, branches and callbacks."""

import gc
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from agreement import assert_agrees, normal, run_on
from jax import lax
from jax.experimental import checkify, io_callback


@pytest.mark.parametrize("length", [0, 1, 2, 30])
@pytest.mark.parametrize("reverse", [False, True])
def test_scans_and_their_gradients(length, reverse):
    def loss(w, xs):
        def step(h, x):
            h = lax.cond(x[0] > 0, lambda: jnp.tanh(w @ h + x), lambda: h / 2)
            return h, (h, x)

        h, (hs, same) = lax.scan(step, jnp.ones(3), xs, reverse=reverse)
        return h.sum() + (hs * same).sum(), hs

    assert_agrees(jax.grad(loss, (0, 1), has_aux=True), normal(3, 3), normal(length, 3), atol=1e-12)


def test_loops_that_fill_an_array_in_part_or_read_it_back():
    def all_of(x):
        def written(lower, upper, place, value):
            def body(i, y):
                return lax.dynamic_update_index_in_dim(y, value(i, y), place(i), 0)

            return lax.fori_loop(lower, upper, body, -x)

        return [
            written(0, 6, lambda i: i, lambda i, y: x[i] * 2),
            written(0, 6, lambda i: 5 - i, lambda i, y: x[i] * 2),
            written(1, 5, lambda i: i, lambda i, y: x[i + 1] + x[5 - i]),
            written(0, 9, lambda i: i, lambda i, y: x[i] + i),
            written(0, 6, lambda i: i, lambda i, y: y[i - 1] + x[i]),
            written(5, 2, lambda i: i, lambda i, y: x[i]),
        ]

    assert_agrees(all_of, normal(6, 2))


def test_lanes_of_a_while_loop_stop_by_themselves():
    def collatz(n):
        def step(carry):
            n, count = carry
            return lax.switch(n % 2, [lambda: n // 2, lambda: 3 * n + 1, lambda: n]), count + 1

        return lax.while_loop(lambda carry: carry[0] != 1, step, (n, 0))[1]

    assert_agrees(lambda n: (jax.vmap(collatz)(n), collatz(n[26])), np.arange(1, 40))


def test_an_exported_program_runs_as_plain_stablehlo():
    def all_of(x):
        bits = jax.random.bits(jax.random.key(1), 3)
        return jnp.sort(x), x.cumsum(), x.argmax(), lax.top_k(x, 2), lax.lgamma(x), lax.erf(x), bits

    x = normal(9)
    exported = jax.export.export(jax.jit(all_of), platforms=["jiffy"])(x)
    for ours, xlas in zip(run_on("jiffy", exported.call, x), run_on("cpu", all_of, x), strict=True):
        np.testing.assert_allclose(ours, xlas, 1e-13)


def test_sharding_and_collectives_on_one_device():
    mesh = jax.make_mesh((1,), ("i",), (jax.sharding.AxisType.Auto,))

    def local(x):
        return lax.psum(x, "i") + lax.all_gather(x, "i")[0] + lax.axis_index("i")

    def whole(x):
        x = lax.with_sharding_constraint(x, jax.NamedSharding(mesh, jax.P("i")))
        return jax.shard_map(local, mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P("i"))(x)

    np.testing.assert_array_equal(jax.jit(whole)(np.arange(3.0)), [0, 2, 4])
    np.testing.assert_array_equal(jax.pmap(local, "i")(np.ones((1, 2))), [[2, 2]])


@pytest.mark.parametrize("ordered", [False, True])
def test_a_callback_runs_each_time_that_it_is_reached(ordered):
    calls = []

    def count():
        calls.append(None)
        return np.int64(len(calls))

    def tick():
        return io_callback(count, jax.ShapeDtypeStruct((), jnp.int64), ordered=ordered)

    @jax.jit
    def run():
        tick()
        return lax.scan(lambda _, __: (None, tick() + tick()), None, length=3)[1]

    assert (run().sum(), len(calls)) == (27, 7)
    assert (run().sum(), len(calls)) == (27 + 42, 14)


def test_prints_come_in_order_and_only_from_the_branch_that_is_taken(capsys):
    def step(i, total):
        lax.cond(i != 1, lambda: jax.debug.print("{}", i, ordered=True), lambda: None)
        jax.debug.print("total {}", total, ordered=True)
        return total + i

    jax.jit(lambda: lax.fori_loop(0, 3, step, 10))()
    jax.effects_barrier()
    assert capsys.readouterr().out == "0\ntotal 10\ntotal 10\n2\ntotal 11\n"


def test_a_callback_takes_many_arrays_of_any_kind_in_a_loop():
    arrays = [normal(2, 3).T, np.zeros((0, 2)), normal(3, dtype=complex), np.array([True, False])]
    arrays += [np.ones(2, jnp.bfloat16), *np.arange(70)]

    def step(_, xs):
        return jax.pure_callback(lambda xs: [x + x for x in xs], xs, xs)

    assert_agrees(lambda xs: lax.fori_loop(0, 3, step, xs), arrays)


def test_a_callback_that_fails_gives_its_traceback():
    def refuse(x):
        raise ValueError("no good")

    with pytest.raises(jax.errors.JaxRuntimeError, match="ValueError: no good"):
        jax.jit(lambda x: jax.pure_callback(refuse, x, x))(1.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="Incorrect output shape"):
        jax.jit(lambda x: jax.pure_callback(lambda x: np.ones(2), x, x))(1.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="Incorrect output dtype"):
        jax.jit(lambda x: jax.pure_callback(lambda x: np.int8(2), x, x))(1.0)
    error, _ = jax.jit(checkify.checkify(jnp.log, checkify.nan_checks))(-1.0)
    assert "nan" in error.get()


def test_a_callback_lives_as_long_as_its_program():
    def compiled():
        def double(x):
            return 2 * np.asarray(x)

        function = jax.jit(lambda x: jax.pure_callback(double, x, x))
        return function.lower(1.0).compile(), weakref.ref(double)

    program, callback = compiled()
    jax.clear_caches()
    gc.collect()
    assert program(2.0) == 4
    del program
    gc.collect()
    compiled()
    gc.collect()
    assert callback() is None
