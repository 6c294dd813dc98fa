import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from support import assert_close, randn

import jiffy as jf
from jiffy import nn


class Counter(nn.Module):
    def __init__(self):
        self.count = jf.zeros((), jf.int64)
        self.table = jf.arange(3)
        self.step = 1

    def __call__(self, index=0):
        self.count += self.step
        return self.table[index]


@jf.jit
def doubled(x):
    """Twice x."""
    return 2 * x


def test_it_traces_once_for_each_shape_and_never_for_a_new_number():
    traces = []
    scaled = jf.jit(lambda x, scale: traces.append(x.shape) or {"y": x * scale, "tag": "same"})
    for size, scale in [(2, 0.5), (2, 4.0), (3, 4.0), (2, 8.0)]:
        result = scaled(np.ones(size, np.float16), scale=scale)
        assert (result["y"].tolist(), result["tag"]) == ([scale] * size, "same")
        assert result["y"].dtype == jf.float16
    assert traces == [(2,), (3,)]
    assert scaled.compile_count() == 2


def test_static_arguments_by_position_and_by_name():
    @jf.jit(static_argnums=1)
    def filled(x, shape):
        return jf.full(shape, x)

    assert filled(1.0, (2,)).shape == filled(2.0, (2,)).shape == (2,)
    assert filled.compile_count() == 1
    assert filled(1.0, shape=(1, 3)).shape == (1, 3)
    with pytest.raises(TypeError, match="must be hashable, and this list"):
        filled(1.0, [2])
    with pytest.raises(ValueError, match="'size' is not one of"):
        jf.jit(lambda x: x, static_argnames="size")


def test_settings_that_compare_equal_but_trace_differently_are_kept_apart():
    named = jf.jit(lambda value: repr(value), static_argnums=0)
    held = jf.jit(lambda module: repr(module.value))
    module = nn.Module()
    for module.value in (1, 1.0, True, 0.0, -0.0):
        assert named(module.value) == held(module) == repr(module.value)


def test_more_static_values_than_the_cache_holds():
    plus = jf.jit(lambda x, n: x + n, static_argnums=1)
    assert [plus(1, n % 150).item() for n in range(300)] == [1 + n % 150 for n in range(300)]


def test_a_module_is_updated_in_place_and_a_copy_is_not():
    counter, step = Counter(), jf.jit(lambda counter: counter())
    before, pending = copy.deepcopy(counter), counter.count + 10
    for _ in range(3):
        step(counter)
    assert (counter.count.item(), before.count.item(), pending.item()) == (3, 0, 10)
    assert step.compile_count() == 1
    counter.step = 5
    step(counter)
    assert counter.count.item() == 8


def test_warm_calls_copy_neither_state_nor_a_model_that_is_only_read():
    model, x = nn.Linear(64, 64, jf.Rng(0)), jf.asarray(randn(64))
    shared = copy.deepcopy(model)
    read = jf.jit(lambda a, b, x: a(x) + b(x))

    @jf.jit
    def decay(model):
        model.weight *= 0.5

    def copied_by_a_second_call(function, *args):
        function(*args)
        before = jf.memory_stats().copied_bytes
        function(*args)
        return jf.memory_stats().copied_bytes - before

    assert copied_by_a_second_call(read, model, shared, x) == 0
    assert copied_by_a_second_call(decay, model) == 0
    assert_close(model.weight, np.asarray(shared.weight) / 4)


@pytest.mark.parametrize("key", [0, "rows"])
def test_a_small_write_to_an_argument_copies_none_of_it(key):
    @jf.jit
    def write(plain, held, i):
        plain[i] = 1
        held[key] = held[key].at[i].add(2)

    plain, held = jf.zeros((10_000, 4)), [None] if key == 0 else {}
    held[key] = jf.zeros((10_000, 4))
    write(plain, held, 3)
    before = jf.memory_stats().copied_bytes
    write(plain, held, 4)
    assert jf.memory_stats().copied_bytes - before < 1000
    old, view = held[key], plain[2:7]
    write(plain, held, 5)
    with pytest.raises(IndexError):
        write(plain, held, 10_000)
    assert plain[2:7, 0].tolist() == [0, 1, 1, 1, 0]
    assert held[key][2:7, 0].tolist() == [0, 2, 2, 2, 0]
    assert (old[5, 0].item(), view[3, 0].item()) == (0, 0)


def test_replacing_an_item_leaves_the_array_that_it_was_alone():
    def double(items):
        items[0] = items[0] * 2

    array = np.ones(5000, np.float32)
    for items in ([array], [jf.from_dlpack(array)]):
        jf.jit(double)(items)
        assert (float(items[0].sum()), array.sum()) == (10_000, 5000)


def test_a_module_that_is_passed_twice_is_one_module():
    counter = Counter()
    assert jf.jit(lambda a, b: a() + b.count + 7)(counter, counter).item() == 8
    jf.jit(lambda a, b: a() + b())(counter, counter)
    assert counter.count.item() == 3


def test_state_is_unchanged_after_an_error():
    counter, step = Counter(), jf.jit(lambda counter, index: counter(index))
    step(counter, 0)
    with pytest.raises(IndexError, match="index 3 is out of range"):
        step(counter, 3)
    assert counter.count.item() == 1


def test_state_must_keep_its_structure_and_shapes():
    with pytest.raises(TypeError, match="state before and after"):
        jf.jit(lambda counter: setattr(counter, "step", 2))(Counter())
    with pytest.raises(TypeError, match="must keep its shape"):
        jf.jit(lambda counter: setattr(counter, "table", jf.arange(4)))(Counter())


def test_changing_what_was_captured_is_an_error():
    counter, rng, x = Counter(), jf.Rng(0), jf.ones(2)
    for change in (lambda: counter(), lambda: rng.normal(), lambda: x.__setitem__(0, 5)):
        with pytest.raises(ValueError, match="pass it as an argument"):
            jf.jit(change)()
    assert (counter.count.item(), rng.counter.item(), x.tolist()) == (0, 0, [1, 1])


def test_a_tensor_that_is_freed_while_tracing_is_no_change():
    held = [jf.ones(3)]
    assert jf.jit(lambda x: held.clear() or x + 1)(1).item() == 2


def test_an_rng_moves_on_as_it_does_outside():
    inside, outside, draw = jf.Rng(3), jf.Rng(3), jf.jit(lambda rng: rng.uniform(2))
    drawn = [draw(inside).tolist() for _ in range(3)]
    assert drawn == [outside.uniform(2).tolist() for _ in range(3)]
    assert drawn[0] != drawn[1]


def test_an_optimiser_updates_a_plain_tree_as_it_does_outside():
    parameters = {"w": jf.asarray(1.0)}
    sgd = jf.optim.SGD(parameters)
    step = jf.jit(lambda p, sgd: sgd.update(p, jf.grad(lambda p: p["w"] ** 2)(p)))
    values = []
    for sgd.rate in (0.25, 0.125, 0.5):
        step(parameters, sgd)
        values.append(parameters["w"].item())
    assert values == [0.5, 0.375, 0]
    assert step.compile_count() == 1


def test_a_nested_jit_is_inlined_with_its_state():
    counter, inner = Counter(), jf.jit(lambda counter: counter())
    jf.jit(lambda counter: inner(counter) + inner(counter))(counter)
    assert (counter.count.item(), inner.compile_count()) == (2, 0)


def test_a_jitted_module_or_method_follows_the_modules_tensors():
    class Scale(nn.Module):
        def __init__(self):
            self.factor = jf.ones(())

        def forward(self, x):
            return self.factor * x

        compiled = jf.jit(forward)

    scale = Scale()
    functions = [jf.jit(scale), jf.jit(scale.forward), scale.compiled]
    for scale.factor in (jf.asarray(2.0), jf.asarray(5.0)):
        assert [f(3.0).item() for f in functions] == [3 * scale.factor.item()] * 3


def test_static_arguments_of_a_method_when_inlined_and_when_lowered():
    counter = Counter()
    count = jf.jit(counter, static_argnums=0)
    assert [count(2).item(), jf.jit(lambda counter: jf.jit(counter)(1))(counter).item()] == [2, 1]
    assert count.lower(2).report().nodes > 0
    assert counter.count.item() == 2
    repeated = jf.jit(lambda x, n: jf.stack([x] * n), static_argnames="n")
    assert jf.grad(lambda x: repeated(x, 3).sum())(1.0).item() == 3


def test_a_traced_value_cannot_be_read_or_used_later():
    with pytest.raises(TypeError, match="cannot read a traced"):
        jf.jit(lambda x: x if x > 0 else -x)(1.0)
    leaked = []
    jf.jit(leaked.append)(jf.ones(2))
    with pytest.raises(ValueError, match="used outside"):
        leaked[0] + 1


def test_the_functions_own_exception_passes_through():
    failing = jf.jit(lambda x: {}["missing"] if x.ndim else x)
    with pytest.raises(KeyError, match="missing"):
        failing(jf.ones(1))
    assert failing(2).item() == 2


def test_it_keeps_the_name_and_is_pickled_by_it():
    assert (doubled.__name__, doubled.__doc__) == ("doubled", "Twice x.")
    assert pickle.loads(pickle.dumps(doubled))(4).item() == 8


def test_a_cycle_through_the_cache_is_collected():
    def make():
        class Local(nn.Module):
            function = jf.jit(lambda module: module)

        Local.function(Local())
        return weakref.ref(Local)

    alive = make()
    gc.collect()
    assert alive() is None
