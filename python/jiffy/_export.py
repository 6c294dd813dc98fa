"""Export to C."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from jiffy import _core
from jiffy._call import Call
from jiffy._files import Path, encoded
from jiffy._structure import flatten
from jiffy._tensor import Tensor

__all__ = ["CCode", "export_c"]


class CCode(NamedTuple):
    """One C99 file and its header."""

    header: str
    source: str

    def save(self, path: Path) -> None:
        """Writes the source to `path`, which must end in ".c", and the header beside it."""
        _core.save_c(self.header, self.source, encoded(path))


def export_c(
    fun: Callable[..., Any],
    /,
    *examples: Any,
    name: str = "model",
    arguments: Sequence[str] = (),
    results: Sequence[str] = (),
    description: str = "",
) -> CCode:
    """A function as C99 that allocates nothing and needs only libm.

    The examples fix the shapes and dtypes, and stay as they are. Modules, optimisers and `Rng`s
    among them become a struct of state, and captured tensors become constants. `name` starts every
    name in the header, `arguments` and `results` name the parameters, and `description` heads it.
    """
    call = Call("export_c", lambda *given: fun(*given), examples, {}, apart=True)
    call.keep_state_to_records()
    leaves = []
    for at, example in enumerate(examples):
        values, structure = flatten(example)
        pairs = zip(values, structure.places, strict=True)
        leaves += [(value, place.path, at, place.is_state) for value, place in pairs]
    paths: list[str] = []

    def body(inputs: list[Tensor]) -> list[Any]:
        outputs = call.body(inputs)
        paths[:] = [place.path for place in call.result_structure.places]
        return outputs

    return CCode(
        *_core.export_c(body, leaves, paths, len(examples), name, arguments, results, description)
    )
