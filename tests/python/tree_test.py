import collections
import dataclasses

import numpy as np
import pytest

import jiffy as jf
from jiffy import nn

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: object
    degree: int = dataclasses.field(default=2, metadata={"static": True})


def test_every_kind_of_container_comes_back_as_it_was():
    ordered = collections.OrderedDict(z=5, y=6)
    tree = {"b": [1, (2.0, None, "text")], "a": Pair(3, Point(4)), "c": ordered}
    leaves, structure = jf.tree.flatten(tree)
    assert leaves == [3, 4, 1, 2.0, 5, 6]
    rebuilt = structure.unflatten(leaves)
    assert rebuilt == tree
    assert (type(rebuilt["a"]), type(rebuilt["c"])) == (Pair, collections.OrderedDict)
    assert list(jf.tree.named_leaves(tree)) == ["a.0", "a.1.x", "b.0", "b.1.0", "c.z", "c.y"]


def test_map_pairs_leaves_by_key_and_refuses_other_structures():
    assert jf.tree.map(lambda a, b: a - b, {"x": 5, "y": 7}, {"y": 1, "x": 2}) == {"x": 3, "y": 6}
    with pytest.raises(TypeError, match=r"\[\*, \*\] and \(\*, \*\)"):
        jf.tree.map(max, [1, 2], (1, 2))
    with pytest.raises(ValueError, match="2 leaves, not 1"):
        jf.tree.structure([1, 2]).unflatten([1])


def test_a_modules_numbers_are_settings_and_its_arrays_tensors():
    module = nn.Module()
    module.size, module.weight, module.parts = 3, np.ones(2), {"fixed": jf.Frozen(jf.ones(1))}
    assert list(jf.tree.named_leaves(module)) == ["weight", "parts.fixed"]
    assert isinstance(module.weight, jf.Tensor)


def test_a_dataclass_passes_through_jit_and_grad():
    slope = jf.jit(jf.grad(lambda point: point.x**point.degree))
    assert [slope(Point(3.0, degree)).x.item() for degree in (2, 3)] == [6, 27]


def test_what_cannot_be_a_tree_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="contain itself"):
        jf.tree.leaves(loop)
    for value in ({1}, object()):
        with pytest.raises(TypeError, match=f"cannot hold a {type(value).__name__}"):
            jf.tree.leaves([value])
