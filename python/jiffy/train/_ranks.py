"""The processes that `mpirun` started together. Without a launcher there is one."""

from __future__ import annotations

from jiffy import _core

__all__ = ["broadcast", "rank", "world_size"]


def rank() -> int:
    """This process's number, from 0. Rank 0 alone should print and save."""
    return _core.rank()


def world_size() -> int:
    """The number of ranks."""
    return _core.world_size()


def broadcast(data: bytes) -> bytes:
    """Rank 0's `data`, on every rank. Every rank must call it."""
    if not isinstance(data, bytes):
        raise TypeError(
            f"broadcast: expected bytes, not {type(data).__name__}; encode or pickle it"
        )
    shared: bytes = _core.broadcast_bytes(data)
    return shared
