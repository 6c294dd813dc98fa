"""One thing to time, in Jiffy and in a peer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

Size = Literal["small", "large"]


@dataclass(frozen=True)
class Case:
    """`ours` and `theirs` take the arrays, as their own library's, and give one or a tuple.

    Both may be modules, with weights of their own; their results are then not compared. A gradient
    is taken for those weights and for every floating-point array.
    """

    group: Literal["operations", "loops", "windows", "layers", "table"]
    name: str
    size: Size
    arrays: Sequence[NDArray[Any]]
    ours: Callable[..., Any] | None
    peer: Literal["numpy", "torch"]
    theirs: Callable[..., Any]
    # NumPy has no derivatives, so this stands in for it there. Without it, none is timed.
    in_jax: Callable[..., Any] | None = None
    has_gradient: bool = True
    # The result's shape depends on the data.
    needs_values: bool = False
    # For each mode. A case that has these need not have `ours`.
    seconds_in_cpp: Mapping[str, float] = field(default_factory=dict)
