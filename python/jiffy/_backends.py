"""Options, back ends and their memory."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple, TypedDict, Unpack, cast

from jiffy import _core

__all__ = [
    "BackendInfo",
    "BackendState",
    "MemoryStats",
    "Options",
    "backends",
    "cpu_features",
    "describe_backend",
    "memory_stats",
    "options",
    "reset_peak_memory",
    "selected_options",
    "synchronize",
    "usable_isas",
]


class Options(TypedDict, total=False):
    """How to compile and run. One that is missing or None comes from the environment."""

    backend: str | None
    threads: int | None
    isa: str | None
    optimize: bool | None
    inline_cutoff: int | None
    check_nan: bool | None
    cache: bool | None


class BackendInfo(NamedTuple):
    """A back end, and why it is or is not usable on this machine."""

    name: str
    usable: bool
    reason: str


class MemoryStats(NamedTuple):
    """Bytes that tensors and programs hold, the most since the last reset, and a total copied."""

    bytes_in_use: int
    peak_bytes: int
    copied_bytes: int


class BackendState(NamedTuple):
    """What a back end runs on, and what it holds."""

    name: str
    device: str
    streams: int
    threads_started: int
    cached_programs: int
    memory: MemoryStats


@contextlib.contextmanager
def options(**chosen: Unpack[Options]) -> Iterator[None]:
    """Makes some options this thread's defaults inside a `with` block.

    They reach work outside `jit` when its value is read, and a jitted function when it compiles.

    backend: "native", "cc", "reference", "cuda" or "opencl"; or a device, as in "cuda:1".
    threads: the most that a program may use. It never changes a result.
    isa: "avx512", "avx2" or "neon".
    optimize: if False, no operation is shared or fused.
    inline_cutoff: the most times that a value may be computed where it is used, and not stored.
    check_nan: if True, a program that makes a NaN raises an error that names the operation.
    cache: if False, every call and every read compiles afresh.
    """
    scope = _core.options(chosen)
    try:
        yield
    finally:
        del scope


def selected_options(**chosen: Unpack[Options]) -> Options:
    """These options, filled in from this thread's and from the environment."""
    return cast(Options, _core.selected_options(chosen))


def backends(*, trial: bool = False) -> list[BackendInfo]:
    """Every back end, the preferred one first. `trial` builds a program with the C compiler."""
    return [BackendInfo(*fields) for fields in _core.backends(trial)]


def describe_backend(backend: str = "") -> BackendState:
    """The state of a back end, or of the default one."""
    name, device, streams, threads, programs, memory = _core.describe_backend(backend)
    return BackendState(name, device, streams, threads, programs, MemoryStats(*memory))


def memory_stats(backend: str = "") -> MemoryStats:
    """The memory of a back end, or of the default one."""
    return MemoryStats(*_core.memory_stats(backend))


def synchronize(backend: str = "") -> None:
    """Waits for what has been queued on a GPU. Reading a value waits by itself."""
    _core.synchronize(backend)


def reset_peak_memory(backend: str = "") -> None:
    """Lowers the peak to what is in use."""
    _core.reset_peak_memory(backend)


def usable_isas() -> list[str]:
    """The values of the option `isa` that this CPU can run, the preferred one first."""
    return _core.usable_isas()


def cpu_features() -> list[str]:
    """Those of this CPU's features that matter to a back end."""
    return _core.cpu_features()
