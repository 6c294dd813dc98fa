"""Random models and functions. Under each transform they do what a plain call does, or raise.

A seed builds the same world twice. One is called plainly and the other through the transform, and
both get the same changes between calls. JIFFY_TEST_SEED chooses the seeds, and JIFFY_TEST_WORLDS
says how many there are.
"""

import collections
import dataclasses
import functools
import os
import random

import numpy as np
import pytest
from state_test import TRANSFORMS, differentiated

import jiffy as jf
from jiffy import nn

FIRST = int(os.environ.get("JIFFY_TEST_SEED", "1")) * 100_000
COUNT = int(os.environ.get("JIFFY_TEST_WORLDS", "150"))
Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass
class Box:
    second: object
    first: object


class Affine(nn.Module):
    def __init__(self, choose):
        self.weight = jf.asarray([choose.uniform(0.5, 1.5) for _ in range(2)], jf.float64)
        self.shift = choose.randrange(3)

    def __call__(self, x):
        return x * self.weight + (self.shift if self.training else -1)

    def halved(self, x):
        return self(x) / 2


class Counting(nn.Module):
    def __init__(self):
        self.calls = jf.Frozen(jf.zeros((), jf.float64))

    def __call__(self, x):
        self.calls.value += 1
        return x + self.calls.value


class Group(nn.Module):
    def __init__(self, parts):
        self.parts = parts

    def __call__(self, x):
        return run(self.parts, x)


class Foreign:
    def __init__(self, part):
        self.part = part

    def __call__(self, x):
        return run(self.part, x)


def run(part, x):
    """Applies the parts in order, which matters. A leaf's slot is changed as it is passed."""
    if callable(part):
        return jf.sin(part(x)) + x / 4
    if isinstance(part, Box):
        return run(part.first, run(part.second, x))
    if isinstance(part, Tally):
        return part.step(x)
    if isinstance(part, dict | list | tuple):
        parts = part.values() if isinstance(part, dict) else part
        return functools.reduce(lambda x, each: run(each, x), parts, x)
    return jf.cos(x) * part


@dataclasses.dataclass
class Tally:
    items: object
    how: str = dataclasses.field(metadata={"static": True})

    def step(self, x):
        key = "k" if isinstance(self.items, dict) else 0
        if self.how == "elements":
            self.items[key][0] = self.items[key][1] + 1
        elif self.how == "item":
            self.items[key] = self.items[key] * 0.5 + 1
        else:
            self.items = jf.tree.map(lambda leaf: leaf + 1, self.items)
        return x + self.items[key][0]


class World:
    def __init__(self, seed):
        self.choose = random.Random(seed)
        self.layers, self.tensors, self.changes, self.tallies, self.counters = [], [], [], [], []
        self.argument = [self.tensor(), self.part(3, is_captured=False)]
        captured = [self.part(2, is_captured=True)]
        self.changes.append(lambda: captured.__setitem__(0, self.part(1, is_captured=True)))
        self.function = lambda argument: run(captured[0], run(argument[1], argument[0])).sum()

    def tensor(self):
        x = jf.asarray([self.choose.uniform(-1, 1) for _ in range(2)], jf.float64)
        self.tensors.append(x)
        self.changes.append(lambda: x.__setitem__(1, self.choose.uniform(-1, 1)))
        return x

    def layer(self):
        if self.layers and self.choose.random() < 0.25:
            return self.choose.choice(self.layers)
        layer = Affine(self.choose)
        if self.layers and self.choose.random() < 0.1:
            layer.weight = self.choose.choice(self.layers).weight
        self.layers.append(layer)
        self.changes += [
            lambda: setattr(layer, "weight", layer.weight * 0.9),
            lambda: setattr(layer, "shift", layer.shift + 1),
            lambda: layer.train(not layer.training),
        ]
        return layer

    def closure(self):
        scale, table = self.choose.random(), np.ones(2)

        def rescale():
            nonlocal scale
            scale = self.choose.choice([1, 1.0, -0.0, 0.5])

        self.changes += [rescale, lambda: table.__setitem__(0, self.choose.random())]
        return lambda x: x * jf.copysign(1.0, scale) + scale * table

    def stateful(self):
        if self.counters and self.choose.random() < 0.2:
            return self.choose.choice(self.counters)
        if self.tallies and self.choose.random() < 0.1:
            return self.choose.choice(self.tallies)
        if self.choose.random() < 0.4:
            self.counters.append(Counting())
            return self.counters[-1]
        items = self.choose.choice([lambda x: [x], lambda x: {"z": 1.0, "k": x}])(self.tensor())
        self.tallies.append(Tally(items, self.choose.choice(["elements", "item", "whole"])))
        return self.tallies[-1]

    def part(self, depth, is_captured):
        choose = self.choose
        if depth == 0 or choose.random() < 0.15:
            leaves = [
                self.layer,
                self.layer,
                self.tensor,
                self.closure,
                lambda: self.layer().halved,
            ]
            return choose.choice(leaves + [self.stateful] * (0 if is_captured else 3))()
        a, b = self.part(depth - 1, is_captured), self.part(depth - 1, is_captured)
        keys = choose.sample("abc", 2)
        table = dict(zip(keys, (a, b), strict=True))
        self.changes.append(lambda: table.update({keys[0]: table.pop(keys[0])}))
        containers = [
            lambda: [a, b],
            lambda: (a, b),
            lambda: Pair(a, b),
            lambda: Box(a, b),
            lambda: table,
            lambda: collections.OrderedDict(table),
            lambda: Group(table),
            lambda: nn.Sequential(Group(a), Group(b)),
            lambda: jf.checkpoint(Group([a, b])),
            lambda: jf.jit(Group([a, b])),
        ]
        foreign = [lambda: Foreign([a, b]), lambda: lambda x: run(b, run(a, x))]
        return choose.choice(containers + (foreign if is_captured or depth == 1 else []))()

    def change(self):
        for _ in range(self.choose.randrange(3)):
            self.choose.choice(self.changes)()

    def state(self):
        """Through the argument, and through every name that the world has kept."""
        held = [self.argument, self.tensors, self.counters, [each.items for each in self.tallies]]
        return np.concatenate([np.ravel(np.asarray(x)) for x in jf.tree.leaves(held)])


def agrees(seed, transform):
    """False if a call raised. Fails if one gave anything else than the plain call did."""
    plain, other = World(seed), World(seed)
    transformed = transform(other.function)
    for _ in range(6):
        try:
            expected = plain.function(plain.argument).item()
            actual = transformed(other.argument).item()
            state = other.state()
        except (TypeError, ValueError):
            return False
        assert actual == pytest.approx(expected, rel=1e-9), f"seed {seed}"
        np.testing.assert_allclose(state, plain.state(), 1e-9, err_msg=f"seed {seed}")
        plain.change()
        other.change()
    return True


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transform_gives_the_plain_calls_result_and_changes_or_raises(transform):
    passed = sum(agrees(seed, transform) for seed in range(FIRST, FIRST + COUNT))
    # Raising every time would be no answer either.
    assert passed > COUNT * (0.4 if transform is differentiated else 0.55)


@pytest.mark.parametrize("outer", [lambda f: f, jf.jit], ids=["eager", "jit"])
def test_a_gradient_is_the_plain_calls_slope_or_raises(outer):
    def loss(model):
        return model(jf.ones(2, jf.float64)).sum()

    def plain_loss(seed, step):
        world = World(seed)
        model = Group(world.argument[1])
        for layer in world.layers:
            layer.weight[0] += step
        return loss(model).item()

    passed = 0
    for seed in range(FIRST, FIRST + COUNT):
        try:
            slopes = outer(jf.grad(loss))(Group(World(seed).argument[1]))
            expected = (plain_loss(seed, 1e-6) - plain_loss(seed, -1e-6)) / 2e-6
        except (TypeError, ValueError):
            continue
        actual = sum(each.weight[0].item() for each in slopes.modules() if type(each) is Affine)
        assert actual == pytest.approx(expected, rel=1e-4, abs=1e-6), f"seed {seed}"
        passed += 1
    assert passed > COUNT * 0.4
