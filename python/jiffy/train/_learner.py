"""A model, an optimiser, a loss and examples as the C++ loop sees them: as lists of tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._call import check_callable
from jiffy._dtypes import DType
from jiffy._exchange import asarray
from jiffy._random import Rng
from jiffy._structure import Place, flatten, leaves_like
from jiffy._tensor import Tensor
from jiffy.optim import LBFGS
from jiffy.optim._parameters import Parameters

_NUMBERS = (int, float, complex, np.generic)


def _is_field(part: object) -> bool:
    return part is None or isinstance(part, (*_NUMBERS, str, bytes, DType))


def _stored(field: object) -> int | float | str:
    """A field as a checkpoint describes it."""
    value = field.item() if isinstance(field, np.generic) else field
    if isinstance(value, float | str) or (isinstance(value, int) and value.bit_length() < 64):
        return value
    return repr(value)


class _Part:
    """The model or the optimiser. Its tensors are the state, and any numbers are static."""

    def __init__(self, name: str, tree: object) -> None:
        self._name = name
        leaves, self._structure = flatten(tree)
        self._numbers = {at: x for at, x in enumerate(leaves) if not isinstance(x, Tensor)}
        for at, x in self._numbers.items():
            if not isinstance(x, _NUMBERS):
                raise self._no_tensor(at, f"is a {type(x).__name__}")
        places = self._structure.places
        self.tensors = [each for at, each in enumerate(places) if at not in self._numbers]
        parts, outline = flatten(tree, _is_field)
        self.fields = [
            (place.path, _stored(part))
            for place, part in zip(outline.places, parts, strict=True)
            if _is_field(part)
        ]

    def holding(self, tensors: list[Tensor]) -> Any:
        """A copy, with these tensors."""
        given = iter(tensors)
        return self._structure.unflatten(
            self._numbers[at] if at in self._numbers else next(given)
            for at in range(self._structure.num_leaves)
        )

    def tensors_of(self, copy: object) -> list[Any]:
        """Those of a copy that a step may have changed."""
        what = f"fit: the {self._name} before and after a step"
        leaves = leaves_like(what, self._structure, copy)
        for at, number in self._numbers.items():
            if leaves[at] is not number:
                raise self._no_tensor(at, "is a number that the step changes")
        return [x for at, x in enumerate(leaves) if at not in self._numbers]

    def _no_tensor(self, at: int, problem: str) -> TypeError:
        return TypeError(
            f"fit: the {self._name}'s {self._structure.places[at].path!r} {problem}, so it cannot "
            "be updated in place; convert it with jiffy.asarray"
        )


def _is_array(part: object) -> bool:
    """Whether it is any library's array or table, or nested lists of numbers."""
    if not isinstance(part, list | range):
        return hasattr(type(part), "__array__")
    while isinstance(part, list | tuple | range) and part:
        part = part[0]
    return isinstance(part, _NUMBERS)


class _Signature:
    """Where a loss takes its `rng`, and whether it takes a batch as one argument."""

    def __init__(self, loss: Callable[..., Any]) -> None:
        import inspect

        try:
            parameters = list(inspect.signature(loss).parameters.values())
        except (TypeError, ValueError):
            parameters = []
        positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        names = [each.name for each in positional]
        self.needs_rng = any(each.name == "rng" for each in parameters)
        self._rng_position = names.index("rng") if "rng" in names else None
        needed = [x for x in positional[1:] if x.default is x.empty and x.name != "rng"]
        takes_any = any(each.kind == each.VAR_POSITIONAL for each in parameters)
        self._takes_one = len(needed) == 1 and not takes_any

    def call(self, loss: Callable[..., Any], model: object, rng: Rng | None, batch: object) -> Any:
        args = [model, batch]
        if isinstance(batch, tuple | list):
            is_plain_single = len(batch) == 1 and not hasattr(batch, "_fields")
            if is_plain_single or not self._takes_one:
                args[1:] = batch
        if rng is None:
            return loss(*args)
        if self._rng_position is None or self._rng_position > len(args):
            return loss(*args, rng=rng)
        args.insert(self._rng_position, rng)
        return loss(*args)


class Learner:
    """`learner.cpp` reads its attributes and calls its methods."""

    def __init__(
        self, model: object, optimizer: object, loss: Callable[..., Any], examples: object
    ) -> None:
        check_callable("fit", loss)
        if isinstance(optimizer, LBFGS):
            raise TypeError(
                "fit: LBFGS needs the loss itself, not gradients; call update(model, loss) in a "
                "loop of your own"
            )
        if isinstance(optimizer, type | dict) or not hasattr(optimizer, "update"):
            raise TypeError(
                "fit: expected an optimiser with update(model, gradients), such as "
                f"jiffy.optim.Adam(model), not {type(optimizer).__name__}"
            )
        self.trees = model, optimizer
        self._places: list[list[Place]] | None = None
        self.function = loss
        self._signature = _Signature(loss)
        self.needs_rng = self._signature.needs_rng
        arrays, self._batch = flatten(examples, _is_array)
        self.examples = [
            (asarray(x), place.is_frozen)
            for x, place in zip(arrays, self._batch.places, strict=True)
        ]

    def survey(self) -> list[object]:
        """The tensors' places and the other fields of each tree, whenever those have changed."""
        model, optimizer = self.trees
        Parameters(model).check_assignable("fit")
        parts = _Part("model", model), _Part("optimiser", optimizer)
        places = [part.tensors for part in parts]
        if self._places not in (None, places):
            raise ValueError(
                "fit: a callback added, removed, renamed, froze or unfroze a tensor of the model "
                "or the optimiser; end this run, and start another with the new one"
            )
        self._places = places
        self._model, self._optimizer = parts
        return [(part.tensors, part.fields) for part in parts]

    def loss(
        self, leaves: list[Tensor], fields: dict[str, Any] | None, batch: list[Tensor]
    ) -> list[Any]:
        """The model's tensors after the loss, and then its value. `fields` are an `Rng`'s."""
        rng = None
        if fields is not None:
            rng = Rng.__new__(Rng)
            rng._set_fields(fields)
        model = self._model.holding(leaves)
        try:
            value = self._signature.call(self.function, model, rng, self._batch.unflatten(batch))
        except ValueError as error:
            if "has no value" in str(error):
                error.add_note(
                    "While fit runs, the model and the optimiser hold no values outside its "
                    "callbacks, so a loss must use the model that is its first argument."
                )
            raise
        if not isinstance(value, Tensor):
            raise TypeError(
                f"fit: the loss must return a scalar tensor, not {type(value).__name__}"
            )
        return [*self._model.tensors_of(model), value]

    def update(
        self, leaves: list[Tensor], state: list[Tensor], gradients: list[Tensor]
    ) -> list[Any]:
        """The model's tensors after a step, and then the optimiser's."""
        before = [_core.tensor(leaf) for leaf in leaves]
        model, optimizer = self._model.holding(leaves), self._optimizer.holding(state)
        optimizer.update(model, self._model.holding(gradients))
        after = self._model.tensors_of(model)
        if all(map(_core.is_same, before, after)):
            raise TypeError(
                f"fit: {type(optimizer).__name__}.update left the model as it was; it must assign "
                "to the model's tensors, as in `weight[...] = new`"
            )
        return [*after, *self._optimizer.tensors_of(optimizer)]
