"""A jitted function sees what it captures as it is at each call."""

import collections
import configparser
import contextvars
import dataclasses
import fractions
import functools
import gc
import os
import sys
import threading
import types
import weakref

import numpy as np
import pytest
from support import assert_close

import jiffy as jf
from jiffy import nn

X = np.array([[1.0, 2.0]], np.float32)
SCALE = 2


def scaled(x):
    return x * SCALE


def by_numpy(net):
    return X @ np.asarray(net.weight).T + np.asarray(net.bias)


def train(net):
    jf.optim.SGD(net, rate=0.1).update(net, jf.grad(lambda net: net(X).sum())(net))


@pytest.mark.parametrize("step", [train, jf.jit(train)])
def test_it_follows_a_captured_model_without_a_compile_for_each_step(step):
    net = nn.Linear(2, 1, jf.Rng(0))
    predict, seen = jf.jit(lambda x: net(x)), set()
    for _ in range(6):
        assert_close(predict(X), by_numpy(net))
        seen.add(predict(X).item())
        step(net)
    assert (len(seen), predict.compile_count()) == (6, 2)


def test_it_follows_a_captured_models_mode_and_keeps_a_program_for_each():
    net = nn.Sequential(nn.Dropout(1.0))
    predict = jf.jit(lambda x, rng: net(x, rng))
    for mode in (True, False, True, False):
        net.train(mode)
        assert predict(X, jf.Rng(0)).tolist() == [[0, 0] if mode else [1, 2]]
    assert predict.compile_count() == 2


def test_a_new_tree_with_new_tensors_fits_the_same_program():
    parameters = {"w": jf.ones(2), "parts": [jf.zeros(()), "text"]}
    f = jf.jit(lambda x: x * parameters["w"] + parameters["parts"][0])
    for step in range(5):
        assert f(2.0).tolist() == [2 * (1 + step) + step] * 2
        parameters = jf.tree.map(lambda leaf: leaf + 1, parameters)
    assert f.compile_count() == 2
    parameters["w"] = jf.ones(3, jf.int8)
    assert f(2.0).tolist() == [7, 7, 7]


def test_tensors_that_change_one_after_another_soon_stop_compiling():
    weights = [jf.ones(()) for _ in range(10)]
    f = jf.jit(lambda: sum(weights))
    for at in range(10):
        assert f().item() == 10 + at
        weights[at] += 1
    assert f.compile_count() == 3


def test_work_on_captured_tensors_is_done_only_when_they_change():
    # Jiffy cannot see a write to memory that it shares, so that shows whether it reads it again.
    memory = {value: np.full(2, value) for value in (0.0, 1.0, 2.0)}
    table = None
    f = jf.jit(lambda x: x + jf.exp(table).sum())
    for value, array in memory.items():
        table = jf.asarray(array, copy=False)
        assert_close(f(1.0), 1 + 2 * np.exp(value))
        array[:] = 9
        assert_close(f(2.0), 2 + 2 * np.exp(value))
    assert f.compile_count() == 2


def test_a_captured_tensor_whose_value_the_trace_reads_traces_again():
    count, weight = jf.asarray(1), jf.ones(())
    f = jf.jit(lambda x: jf.stack([x * weight] * int(count)))
    for count, weight in (
        (jf.asarray(n), jf.asarray(w)) for n, w in [(1, 1.0), (1, 2.0), (3, 5.0)]
    ):
        assert f(2.0).tolist() == [2 * weight.item()] * count.item()


def test_globals_of_the_functions_that_it_calls(monkeypatch):
    f = jf.jit(lambda x: scaled(x) + 1)
    assert f(5).item() == 11
    monkeypatch.setitem(globals(), "SCALE", 3.5)
    assert f(5).item() == 18.5
    monkeypatch.setitem(globals(), "scaled", lambda x: -x)
    assert f(5).item() == -4


class Plain:
    shared = 1

    def __init__(self):
        self.k = 1
        self.steps = 0

    @property
    def twice(self):
        return 2 * self.k

    def get(self):
        return self.k


class Slotted:
    __slots__ = ("k",)


@dataclasses.dataclass
class Fields:
    k: int = 1


def holders():
    """Each reads 1, and then 5 once it has been changed."""
    plain, slotted, fields, space = Plain(), Slotted(), Fields(), types.SimpleNamespace(k=1)
    slotted.k = 1
    module, items, table, members = types.ModuleType("settings"), [1], {"k": 1}, {1}
    module.k = 1
    array, columns, queue = np.ones(2), np.ones((2, 2))[:, 0], collections.deque([1])
    user_dict, method, tensor = collections.UserDict(k=1), plain.get, jf.ones(2)
    partial = functools.partial(lambda items: items[0], items)

    class Local(Plain):
        shared = 1

    local = Local()

    def set_k(owner, name="k"):
        return lambda: setattr(owner, name, 5)

    def set_item(owner, key=0):
        return lambda: owner.__setitem__(key, 5)

    @functools.cache
    def cached():
        return tensor

    @functools.cache
    def cached_table():
        return {"k": 1}

    class Derived(Local):
        pass

    parser, derived, values = configparser.ConfigParser(), Derived(), table.values()
    parser.read_dict({"main": {"k": "1"}})
    nested = {"inner": table, "other": 0}
    cached()
    cached_table()
    context, own = contextvars.ContextVar("k", default=1), threading.local()
    own.k, data = 1, bytearray([1])
    context.set(1)
    return {
        "attribute": (lambda: plain.k, set_k(plain)),
        "getattr": (lambda name="k": getattr(plain, name), set_k(plain)),
        "property": (lambda: plain.twice / 2, set_k(plain)),
        "method": (lambda: method(), set_k(plain)),
        "class": (lambda: local.shared, set_k(Local, "shared")),
        "shadow": (lambda: local.shared, set_k(local, "shared")),
        "slot": (lambda: slotted.k, set_k(slotted)),
        "dataclass": (lambda: dataclasses.asdict(fields)["k"], set_k(fields)),
        "namespace": (lambda: space.k, set_k(space)),
        "module": (lambda: module.k, set_k(module)),
        "list": (lambda: items[0], set_item(items)),
        "append": (lambda: sum(items), lambda: items.append(4)),
        "dict": (lambda: table["k"], set_item(table, "k")),
        "new key": (lambda: table.get("new", 1), set_item(table, "new")),
        "user dict": (lambda: user_dict["k"], set_item(user_dict, "k")),
        "set": (lambda: sum(members), lambda: members.add(4)),
        "deque": (lambda: queue[0], set_item(queue)),
        "array": (lambda: array[0], set_item(array)),
        "strided": (lambda: columns[0], set_item(columns)),
        "default": (lambda items=items: items[0], set_item(items)),
        "partial": (partial, set_item(items)),
        "tensor": (lambda: tensor[0], set_item(tensor)),
        "cache": (lambda: cached()[0], set_item(tensor)),
        "context": (lambda: context.get(), lambda: context.set(5)),
        "thread": (lambda: own.k, set_k(own)),
        "weak": (lambda ref=weakref.ref(plain): ref().k, set_k(plain)),  # noqa: B008
        "proxy": (lambda view=types.MappingProxyType(table): view["k"], set_item(table, "k")),
        "bytes": (lambda: data[0], set_item(data)),
        "cached dict": (lambda: cached_table()["k"], set_item(cached_table(), "k")),
        "subclass": (lambda: derived.shared, set_k(Derived, "shared")),
        "parser": (lambda: parser.getint("main", "k"), lambda: parser.set("main", "k", "5")),
        "view": (lambda: sum(values), set_item(table, "k")),
        "member": (lambda held={plain}: next(iter(held)).k, set_k(plain)),
        "key": (lambda held={plain: 0}: next(iter(held)).k, set_k(plain)),
        "nested": (lambda: nested["inner"]["k"], set_item(table, "k")),
        "either": (lambda: (nested if plain.k else table)["inner"]["k"], set_item(table, "k")),
        "whole": (lambda: jf.tree.leaves(fields)[0], set_k(fields)),
        "grad": (lambda g=jf.grad(lambda x: x * plain.k): g(1.0), set_k(plain)),  # noqa: B008
        "jit": (jf.jit(lambda: plain.k), set_k(plain)),
    }


@pytest.mark.parametrize("kind", holders())
def test_a_change_is_seen_wherever_the_value_is_held(kind):
    read, change = holders()[kind]
    f = jf.jit(lambda x: x * read())
    assert [f(2.0).item(), f(2.0).item(), f.compile_count()] == [2, 2, 1]
    change()
    assert f(2.0).item() == 10


def test_what_the_trace_did_not_read_may_change_freely():
    plain, unused, state, buffer = Plain(), jf.ones(2), {"k": 2, "step": 0}, np.zeros(5)
    pair = dataclasses.make_dataclass("Pair", ["k", "step"])(7, 0)

    def f(x):
        return x * plain.k * state["k"] * buffer.shape[0] * pair.k if x.ndim == 0 else unused

    f = jf.jit(f)
    for step in range(4):
        plain.steps = state["step"] = pair.step = buffer[0] = step
        unused = unused + 1
        assert f(3).item() == 210
    assert f.compile_count() == 1


def test_the_environment_and_a_custom_rule_are_seen(monkeypatch):
    monkeypatch.setenv("JIFFY_TEST_FACTOR", "2")
    custom = jf.custom_vjp(lambda x: x)
    custom.defvjp(lambda x: (x, None), lambda _, t: (t * int(os.environ["JIFFY_TEST_FACTOR"]),))
    slope = jf.jit(jf.grad(custom))
    assert slope(1.0).item() == 2
    monkeypatch.setenv("JIFFY_TEST_FACTOR", "3")
    assert slope(1.0).item() == 3
    custom.defvjp(lambda x: (x, None), lambda _, t: (t * 7,))
    assert slope(1.0).item() == 7


def test_a_tensor_that_another_thread_assigns_during_the_trace_is_seen_next_time():
    weight = jf.ones(1)

    def f(x):
        y = x * weight
        if not writer.ident:
            writer.start()
            writer.join()
        return y

    writer, f = threading.Thread(target=weight.__setitem__, args=(0, 5)), jf.jit(f)
    assert [f(1.0).item(), f(1.0).item()] == [1, 5]


def test_a_lambda_in_an_argument_is_followed_too():
    factor = [2]
    net, call = nn.Sequential(lambda x: x * factor[0]), jf.jit(lambda net: net(1))
    assert call(net).item() == 2
    factor[0] = 3
    assert call(net).item() == 3


def test_replacing_a_captured_tensor_is_an_error():
    weight, table = jf.ones(2), {"w": jf.ones(2)}
    kept = table["w"]

    def rebind(x):
        nonlocal weight
        weight = weight - x

    for change in (rebind, lambda x: table.update(w=table["w"] - x)):
        with pytest.raises(ValueError, match="replaced a tensor that it captured"):
            jf.jit(change)(1.0)
    assert kept.tolist() == [1, 1]


def test_state_that_is_also_read_as_a_capture_is_an_error():
    module = nn.Module()
    module.count = jf.zeros(())

    def step(given):
        given.count += 1
        return module.count

    with pytest.raises(ValueError, match="also captures it"):
        jf.jit(step)(module)
    assert module.count.item() == 0


@dataclasses.dataclass(unsafe_hash=True)
class Hashed:
    k: object


@pytest.mark.parametrize("make", [Plain, lambda: Hashed(1)])
def test_a_static_value_that_changes_finds_no_old_program(make):
    f, c = jf.jit(lambda v, c: v + c.k, static_argnums=1), make()
    for c.k in (10, 20, 10):
        assert f(1, c).item() == 1 + c.k
    assert f(1, Hashed(20)).item() == 21


def test_equal_static_values_share_a_program():
    f = jf.jit(lambda v, c: v + c.k[0], static_argnums=1)
    assert [f(1, Hashed((2, "a"))).item() for _ in range(3)] == [3, 3, 3]
    assert f.compile_count() == 1


def test_static_values_keep_their_types_all_the_way_down():
    f = jf.jit(lambda x, k: x * k[0], static_argnums=1)
    assert [f(jf.asarray([100], jf.int8), k).item() for k in ((2,), (2.0,))] == [-56, 200]
    text = jf.jit(lambda k: repr(k), static_argnums=0)
    for wrap in (lambda x: ((x,),), Hashed, lambda x: frozenset([x])):
        for value in (0, 0.0, -0.0, False, np.float32(0), np.float32(-0.0), fractions.Fraction(0)):
            assert text(wrap(value)) == repr(wrap(value))


def test_a_profiler_goes_on_through_a_trace():
    called = []
    sys.setprofile(lambda frame, event, _: called.append(frame.f_code.co_name))
    try:
        jf.jit(scaled)(1)
        train(nn.Linear(2, 1, jf.Rng(0)))
    finally:
        sys.setprofile(None)
    assert {"scaled", "train"} <= set(called)


def test_a_function_that_captures_itself_is_collected():
    def make():
        holder = Plain()
        holder.f = jf.jit(lambda x: x * holder.k)
        holder.f(1)
        return weakref.ref(holder)

    alive = make()
    gc.collect()
    assert alive() is None
