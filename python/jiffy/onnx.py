"""Models in ONNX's format, as modules."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from jiffy import _core
from jiffy._dtypes import DType
from jiffy._files import encoded
from jiffy._random import Rng
from jiffy._record import Frozen, Layer, Wrapper
from jiffy._tensor import Tensor
from jiffy.nn import Module

__all__ = ["Model", "Port", "load"]


class Port(NamedTuple):
    """What a file declares of an input or an output. A symbolic extent is its name, or None."""

    name: str
    dtype: DType | None
    shape: tuple[int | str | None, ...] | None


class _Source(NamedTuple):
    """A path or a file's contents, and the options that it was loaded with."""

    path: bytes | None
    contents: bytes
    train: tuple[str, ...]
    freeze: tuple[str, ...]


class _Graph:
    """All of a model but its tree. To a tree it is a setting, which equals that of another load."""

    def __init__(self, source: _Source, held: object, *described: Any) -> None:
        inputs, outputs, self.opset, self.fingerprint = described
        self.source, self.held = source, held
        self.inputs = tuple(Port(*fields) for fields in inputs)
        self.outputs = tuple(Port(*fields) for fields in outputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Graph) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __deepcopy__(self, memo: object) -> _Graph:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _read_again, (self.source, self.fingerprint)


def _read(source: _Source) -> tuple[_Graph, dict[str, Tensor], dict[str, Tensor]]:
    held, weights, frozen, *described = _core.load_onnx(*source)
    return _Graph(source, held, *described), weights, frozen


def _read_again(source: _Source, fingerprint: int) -> _Graph:
    graph = _read(source)[0]
    if graph.fingerprint != fingerprint:
        raise ValueError(f"the graph in {source.path!r} has changed since this model was pickled")
    return graph


def _holding(tensors: dict[str, Tensor]) -> Layer:
    layer = Layer()
    vars(layer).update(tensors)
    return layer


class Model(Module, Wrapper):
    """A graph and its weights, from `load`. A tensor's path in the tree is its ONNX name."""

    # It is a wrapper only so that its fields add nothing to those paths.
    __getattr__ = Layer.__getattribute__
    __setattr__ = Layer.__setattr__

    def __init__(self, source: _Source) -> None:
        self._graph, weights, frozen = _read(source)
        self._weights = _holding(weights)
        self._frozen = Frozen(_holding(frozen))

    @property
    def weights(self) -> dict[str, Tensor]:
        """The tensors that are trained, by name. Assigning to an item changes the model."""
        return vars(self._weights)

    @property
    def frozen(self) -> dict[str, Tensor]:
        """Those that are in the tree, but are not trained: a batch norm's statistics, say."""
        return vars(self._frozen.value)

    @property
    def inputs(self) -> tuple[Port, ...]:
        """In the order of a call. One that has a value in the file is not among them."""
        return self._graph.inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        """In the order that a call returns them."""
        return self._graph.outputs

    @property
    def opset(self) -> int:
        """The version of the standard operators that the file uses."""
        return int(self._graph.opset)

    def __call__(self, /, *inputs: Any, **named: Any) -> Any:
        """The output, or a tuple if there are several. Inputs go by position or by name.

        A graph that draws random numbers also takes `rng=`.
        """
        rng = named.pop("rng") if isinstance(named.get("rng"), Rng) else None
        if named:
            rest = [port.name for port in self.inputs[len(inputs) :]]
            if set(named) != set(rest):
                raise TypeError(f"the inputs left to name are {rest}, not {list(named)}")
            inputs += tuple(named[name] for name in rest)
        outputs = _core.run_onnx(self._graph.held, self.weights, self.frozen, inputs, rng)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def __repr__(self) -> str:
        inputs, outputs = ([port.name for port in ports] for ports in (self.inputs, self.outputs))
        return f"onnx.Model(inputs={inputs}, outputs={outputs}, {len(self.weights)} weights)"


def load(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview,
    /,
    *,
    train: Iterable[str] = (),
    freeze: Iterable[str] = (),
) -> Model:
    """Reads a model from a path, or from a file's contents.

    External data must lie within the model's folder. A model with operators that Jiffy lacks is an
    error, which names them all. A file does not say which of its tensors are weights, so this goes
    by how each is used; `train` and `freeze` name the exceptions.
    """
    names = [(each,) if isinstance(each, str) else tuple(each) for each in (train, freeze)]
    if isinstance(source, bytes | bytearray | memoryview):
        return Model(_Source(None, bytes(source), *names))
    # A pickle holds the path, and may be opened from another folder.
    return Model(_Source(os.path.abspath(encoded(source)), b"", *names))
