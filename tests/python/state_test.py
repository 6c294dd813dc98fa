"""What a transformed function does to its arguments is done to the caller's, or is an error."""

import copy
import dataclasses
import functools
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support import assert_close

import jiffy as jf
from jiffy import nn

X = np.array([[1.0, 2.0]], np.float32)


def branch(f):
    return lambda *args: jf.cond(True, f, f, *args)


def differentiated(f):
    return lambda *args: jf.value_and_grad(f)(*args)[0]


def with_rule(f):
    def call(*args):
        custom = jf.custom_vjp(f)
        custom.defvjp(lambda *given: (f(*given), None), lambda *_: (None,) * len(args))
        return jf.value_and_grad(lambda one: one * custom(*args))(1.0)[0]

    return call


def shared_by_a_batch(f):
    return lambda *args: jf.vmap(f, None, None, axis_size=1)(*args)


def inlined(f):
    return jf.jit(jf.jit(f))


TRANSFORMS = [jf.jit, inlined, jf.checkpoint, branch, differentiated, with_rule, shared_by_a_batch]
each_transform = pytest.mark.parametrize("transform", TRANSFORMS)


@dataclasses.dataclass
class State:
    a: object
    count: object = 0


@each_transform
def test_a_dict_keeps_its_order(transform):
    class Chain(nn.Module):
        def __init__(self):
            self.start = jf.ones(())
            self.steps = {"inner": lambda v: v + 1, "final": lambda v: v * 10}

        def __call__(self):
            return functools.reduce(lambda v, step: step(v), self.steps.values(), self.start)

    assert transform(lambda chain: chain())(Chain()).item() == 20
    first = transform(lambda items: next(iter(items.values())) * 1)
    assert [first(items).item() for items in ({"b": 1.0, "a": 2.0}, {"a": 2.0, "b": 1.0})] == [1, 2]


def test_results_gradients_and_keywords_keep_their_order():
    given = {"b": 1.0, "a": 2.0}
    assert list(jf.jit(lambda p: p)(given)) == ["b", "a"]
    assert list(jf.grad(lambda p: p["a"] * p["b"])(given)) == ["b", "a"]
    assert jf.jit(lambda **named: "".join(named))(**given) == "ba"


def test_an_optimiser_pairs_dicts_by_key():
    weights = {"b": jf.ones(()), "a": jf.ones(())}
    jf.optim.SGD(weights, rate=1.0).update(weights, {"a": 0.25, "b": 0.5})
    assert (weights["a"].item(), weights["b"].item()) == (0.75, 0.5)


@each_transform
def test_every_kind_of_change_reaches_the_caller(transform):
    def change(state, items, table):
        state.count += 1
        state.a[0] = 7
        items[0], items[1] = items[1], items[0]
        table["pair"] = (table["pair"][0] + 1, table["pair"][1])
        return state.a.sum()

    def first(arguments):
        return change(*arguments)

    state, items = State(jf.zeros(2)), [jf.asarray(1.0), jf.asarray(2.0)]
    table, array, old = {"pair": (jf.zeros(()), "text")}, state.a, items[0]
    f = transform(first)
    for _ in range(3):
        assert f((state, items, table)).item() == 7
    assert (state.count, state.a is array, array.tolist()) == (3, True, [7, 0])
    assert ([x.item() for x in items], old.item()) == ([2, 1], 1)
    assert (table["pair"][0].item(), table["pair"][1]) == (3, "text")


def with_aux(f):
    return lambda argument: jf.grad(lambda a: (jf.zeros(()), f(a)), has_aux=True)(argument)[1]


@pytest.mark.parametrize("transform", [jf.jit, inlined, jf.checkpoint, branch, with_aux])
def test_an_argument_that_is_returned_is_the_callers_own(transform):
    def step(state):
        state["net"].bias += 1
        return {"net": state["net"], "both": (state, 2.0)}

    net = nn.Linear(1, 1, jf.Rng(0))
    state, first, f = {"net": net}, net.bias.item(), transform(step)
    for _ in range(3):
        result = f(state)
        assert (result["net"] is net, result["both"][0] is state) == (True, True)
    assert_close(net.bias, [first + 3])
    assert jf.cond(False, lambda a, b: a, lambda a, b: b, [1.0], [2.0])[0].item() == 2


@each_transform
def test_an_operator_changes_a_numpy_array_in_place_and_a_tensor_not(transform):
    def change(x):
        x -= 0.5 * np.ones(2)
        x **= 2
        return x.sum()

    f, array, tensor = transform(change), np.full(2, 2, np.float32), jf.full(2, 2.0)
    assert [f(tensor).item(), f(array).item(), f(tensor).item()] == [4.5] * 3
    assert (array.tolist(), tensor.tolist()) == ([2.25] * 2, [2, 2])


def test_a_number_stays_a_number_and_an_array_is_written():
    @jf.jit
    def change(state):
        state.count += 1
        state.a[1] = 7

    state = State(np.zeros(2))
    change(state)
    change(state)
    assert (type(state.count), state.count, change.compile_count()) == (int, 2, 1)
    assert (type(state.a), state.a.tolist()) == (np.ndarray, [0, 7])


def test_a_replaced_weight_keeps_its_value_for_whoever_holds_it():
    module, history = nn.Module(), []
    module.count = jf.zeros(())

    @jf.jit
    def step(module):
        module.count += 1

    for _ in range(3):
        history.append(module.count)
        step(module)
    assert [x.item() for x in [*history, module.count]] == [0, 1, 2, 3]


def test_vmap_writes_each_row_back():
    def change(table):
        table["x"] = table["x"] * 2

    table = {"x": jf.arange(3.0)}
    jf.vmap(change)(table)
    assert table["x"].tolist() == [0, 2, 4]


@each_transform
@pytest.mark.parametrize(
    "change",
    [
        lambda state: state.a.append(1.0),
        lambda state: setattr(state, "extra", 1.0),
        lambda state: setattr(state, "count", "text"),
    ],
)
def test_a_change_of_structure_is_an_error(transform, change):
    state = State([1.0])
    with pytest.raises(TypeError, match="state before and after"):
        transform(lambda state: change(state) or state.a[0] * 1)(state)
    assert vars(state) == {"a": [1.0], "count": 0}


@each_transform
def test_a_change_that_a_second_name_would_see_is_an_error(transform):
    def change(pair):
        pair[0][0] = 5
        return pair[1][0]

    x = jf.zeros(1)
    with pytest.raises(ValueError, match="passed as state twice"):
        transform(change)((x, x))


@each_transform
def test_a_change_through_both_an_argument_and_a_closure_is_an_error(transform):
    x = jf.zeros(1)

    def change(given):
        given[0] += 1
        x[0] += 1
        return given[0]

    with pytest.raises(ValueError, match="capture"):
        transform(change)(x)


def test_an_attribute_that_is_no_field_is_kept_or_is_an_error():
    @dataclasses.dataclass
    class Scaled:
        x: float
        scale = 1

    given, f = Scaled(2.0), jf.jit(lambda s: s.x * s.scale)
    given.scale = 3
    assert f(given).item() == 6
    given.scale = jf.ones(())
    with pytest.raises(TypeError, match="'scale', which is no field"):
        f(given)


@each_transform
def test_a_dict_may_show_its_items_as_attributes(transform):
    class Attributes(dict):
        def __init__(self, **items):
            super().__init__(items)
            self.__dict__ = self

    assert transform(lambda given: given.k * 2)(Attributes(k=1.5)).item() == 3


def test_changes_that_cannot_be_written_back_are_errors():
    def change(table, x):
        table["w"] = table["w"] + x.sum()
        return x.sum()

    with pytest.raises(TypeError, match=r"changes its argument '0\.w'"):
        jf.data_parallel(change, 2)({"w": jf.ones(())}, jf.ones(4))
    with pytest.raises(TypeError, match="the condition changes the carry"):
        jf.while_loop(lambda rng: rng.uniform() < 0.5, lambda rng: rng, jf.Rng(0))


@pytest.mark.parametrize("outer", [lambda f: f, jf.jit])
@pytest.mark.parametrize("taken", [True, False])
def test_cond_writes_back_the_branch_that_ran(outer, taken):
    net = nn.Linear(2, 1, jf.Rng(0))
    sgd, before = jf.optim.SGD(net, rate=0.5), np.array(net.weight)
    grads = jf.grad(lambda net: net(X).sum())(net)

    def step(taken, net, sgd):
        jf.cond(taken, lambda n, o: o.update(n, grads), lambda n, o: None, net, sgd)

    outer(step)(taken, net, sgd)
    assert_close(net.weight, before - 0.5 * X * taken)


WRAPPERS = [jf.checkpoint, jf.jit, jf.vmap, lambda net: jf.checkpoint(jf.jit(net.__call__))]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_wrapped_layer_is_trained_saved_and_evaluated_as_it_is_without(wrap, tmp_path):
    def make(seed):
        return nn.Sequential(wrap(nn.Sequential(nn.Linear(2, 1, jf.Rng(seed)))), nn.relu)

    model = make(0)
    assert list(jf.tree.named_leaves(model)) == ["0.0.weight", "0.0.bias"]
    weight, bias = (np.array(x) for x in jf.tree.leaves(model))
    step = jf.jit(lambda m, sgd: sgd.update(m, jf.grad(lambda m: m[0](X).sum())(m)))
    step(model, jf.optim.SGD(model, rate=1.0))
    jf.save(tmp_path / "model.safetensors", model)
    loaded = jf.load(tmp_path / "model.safetensors", make(1)).eval()
    assert_close(loaded[0](X), X @ (weight - X).T + bias - 1)
    assert [each.training for each in loaded.modules()] == [False] * 3


def test_a_wrapped_layer_changes_its_statistics_and_gets_the_rng():
    norm = nn.BatchNorm1d(1, momentum=1.0)
    model = nn.Sequential(jf.checkpoint(norm), jf.checkpoint(nn.Dropout(1.0)))
    assert model(jf.asarray([[1.0], [3.0]]), jf.Rng(0)).tolist() == [[0], [0]]
    assert norm.running_mean.tolist() == [2]
    assert pickle.loads(pickle.dumps(model))[0].running_mean.tolist() == [2]
    frozen = jf.Frozen(norm)
    assert (frozen.eval() is frozen, norm.training) == (True, False)


class Holder:
    def __init__(self, layer):
        self.layer = layer

    def __call__(self, v):
        return self.layer(v)


class SlottedHolder:
    __slots__ = ("layer",)
    __init__, __call__ = Holder.__init__, Holder.__call__


class Outer(nn.Module):
    def __init__(self, make_body):
        self.layer = nn.Linear(2, 1, jf.Rng(0))
        self.scale = 3
        self.body = make_body(self)

    def through(self, v):
        return self.layer(v)

    def __call__(self, v):
        return self.body(v).sum()


@pytest.mark.parametrize(
    "make_body",
    [
        lambda self: self.layer,
        lambda self: self.through,
        lambda self: jf.checkpoint(self.layer),
        lambda self: jf.checkpoint(self.through),
    ],
)
@pytest.mark.parametrize("outer", [lambda f: f, jf.jit])
def test_a_layer_that_is_held_twice_is_one_layer(make_body, outer):
    model = Outer(make_body)
    before = np.array(model.layer.weight)

    def step(model, sgd):
        sgd.update(model, jf.grad(lambda m: m(X) + m.layer(X).sum())(model))

    outer(step)(model, jf.optim.SGD(model, rate=1.0))
    assert list(jf.tree.named_leaves(model)) == ["layer.weight", "layer.bias"]
    assert_close(model.layer.weight, before - 2 * X)
    assert_close(copy.deepcopy(model)(X), np.asarray(model.layer(X)).sum())


@pytest.mark.parametrize(
    "make_body",
    [
        lambda self: lambda v: self.layer(v),
        lambda self: lambda v, w=self.layer.weight: v @ w.T,
        lambda self: functools.partial(Outer.through, self),
        lambda self: jf.checkpoint(lambda v: self.through(v)),
        lambda self: Holder(self.layer),
        lambda self: SlottedHolder(self.layer),
        lambda self: lambda v, ref=weakref.ref(self.layer): ref()(v),  # noqa: B008
        lambda self: Holder(nn.Linear(2, 1, jf.Rng(1))),
    ],
)
def test_a_callable_that_hides_a_layer_is_refused(make_body, tmp_path):
    model, slope = Outer(make_body), jf.grad(lambda m: m(X))
    for use in (slope, jf.jit(slope), nn.Module.eval, lambda m: jf.save(tmp_path / "m.npz", m)):
        with pytest.raises(TypeError, match=r"'body' is a .* would not be trained"):
            use(model)
    assert_close(jf.jit(lambda m: m(X))(model), np.asarray(model(X)))


def test_a_callable_may_use_settings_constants_and_frozen_layers():
    teacher, mask = nn.Linear(2, 1, jf.Rng(1)), jf.ones(2)
    for make_body in (
        lambda self: lambda v: v * self.scale * mask,
        lambda self: jf.Frozen(lambda v: teacher(v)),
    ):
        slope = jf.grad(lambda m: m(X) + m.layer(X).sum())(Outer(make_body))
        assert_close(slope.layer.weight, X)


def test_weights_that_were_assigned_one_tensor_do_not_train_apart():
    model = nn.Sequential(nn.Embedding(3, 2, jf.Rng(0)), nn.Linear(2, 3, jf.Rng(1)))
    slope = jf.jit(jf.grad(lambda m: m([0]).sum()))
    slope(model)
    model[1].weight = model[0].weight
    table = np.asarray(model[0].weight)
    assert_close(jf.jit(model)(jf.asarray(0)), table @ table[0] + np.asarray(model[1].bias))
    for use in (
        slope,
        slope.__wrapped__,
        lambda m: jf.optim.SGD(m).update(m, m),
        lambda m: slope(copy.deepcopy(m)),
    ):
        with pytest.raises(ValueError, match=r"'0\.weight' and '1\.weight' were assigned the same"):
            use(model)
    model[1].weight = model[0].weight.copy()
    assert slope(model)[1].bias.tolist() == [1, 1, 1]
    model.extra = [jf.ones(1)] * 2
    with pytest.raises(ValueError, match=r"'extra\.0' and 'extra\.1'"):
        slope(model)
    layers = nn.Sequential(*(copy.deepcopy(model[1]) for _ in range(2)))
    assert jf.grad(lambda m: m[0](X).sum())(layers)[1].bias.tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "body",
    ["jf.cond(x > 0, f, f, x)", "jf.grad(f)(x)", "jf.jit(f)(x)", "jf.fori_loop(0, 2, g, x)"],
)
def test_endless_recursion_is_an_error(body):
    script = f"""
import sys, jiffy as jf
sys.setrecursionlimit(100_000)
f, g = lambda x: {body}, lambda i, x: f(x)
try:
    f(jf.ones(()))
except ValueError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"nested over 500 deep" in done.stdout
