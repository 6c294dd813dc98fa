"""What a compile did, and where a program's time goes. `print` shows each as a table."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from jiffy import _core

__all__ = ["CompileReport", "Profile", "Program", "record_compiles"]


class Phase(NamedTuple):
    """A stage of a compile, and the size of what it made."""

    name: str
    seconds: float
    nodes: int


class CompileReport:
    """What one compile did. `repeats` is not 0 if the graph repeats a step enough for `scan`."""

    backend: str
    nodes: int
    phases: list[Phase]
    rewrites: dict[str, int]
    planned_bytes: int
    repeats: int
    seconds: float

    def __init__(self, fields: tuple[Any, ...]) -> None:
        self.backend, self.nodes, phases, rewrites = fields[:4]
        self.planned_bytes, self.repeats, self.seconds, self._text = fields[4:]
        self.phases = [Phase(*phase) for phase in phases]
        self.rewrites = dict(rewrites)

    def __repr__(self) -> str:
        return str(self._text)


class Instruction(NamedTuple):
    """One step of a program. `flops` and `bytes` are for one call, and the rest for one sample."""

    kind: str
    direction: str
    operations: list[tuple[str, int]]
    shapes: list[tuple[int, ...]]
    reads: list[str]
    writes: list[str]
    stored_labels: list[str]
    inlined_labels: list[str]
    flops: int
    bytes: int
    calls: float
    seconds: float


class Profile:
    """Where a program's time goes. Each time is the median over the samples."""

    backend: str
    samples: int
    instructions: list[Instruction]
    buffer_count: int
    buffer_bytes: int
    seconds: float

    def __init__(self, held: object) -> None:
        self._held = held
        fields = _core.profile_fields(held)
        self.backend, self.samples, instructions = fields[:3]
        self.buffer_count, self.buffer_bytes, self.seconds, self._text = fields[3:]
        self.instructions = [Instruction(*each) for each in instructions]

    def to_chrome_trace(self) -> str:
        """Each call of each instruction, as JSON for `chrome://tracing` or Perfetto."""
        return _core.chrome_trace(self._held)

    def __repr__(self) -> str:
        return str(self._text)


class Program:
    """A jitted function as it is compiled for some arguments: `step.lower(*args)`."""

    def __init__(self, held: object) -> None:
        self._held = held

    def report(self) -> CompileReport:
        """What the compile did."""
        return CompileReport(_core.report(self._held))

    def listing(self, stage: Literal["traced", "optimized", "graphviz", "kernels", "code"]) -> str:
        """A stage of the compile, as text for people. Empty if the back end lacks that stage."""
        return _core.listing(self._held, stage)

    def profile(self, samples: int = 100) -> Profile:
        """Runs it on those arguments, on one thread. Each sample starts from the same state."""
        return Profile(_core.profile(self._held, samples))


@contextlib.contextmanager
def record_compiles() -> Iterator[list[CompileReport]]:
    """Gives a list that, after the `with` block, holds a report for each of its compiles."""
    reports: list[CompileReport] = []
    recorder = _core.record_compiles()
    try:
        yield reports
    finally:
        reports += map(CompileReport, _core.recorded_reports(recorder))
        del recorder
