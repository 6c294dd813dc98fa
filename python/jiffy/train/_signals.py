"""Making a signal wait until the run has stopped between two steps."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def deferred_signals(*, also_termination: bool) -> Iterator[list[int]]:
    """Gives a list to which Ctrl-C adds its signal, in place of raising. A second one raises.

    SIGTERM, if it is deferred too, ends the process after the block. A handler of the program's own
    is left in place.
    """
    import signal

    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    wanted = [signal.SIGINT, signal.SIGTERM] if also_termination else [signal.SIGINT]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in wanted if is_main and signal.getsignal(each) is defaults[each]]
    received: list[int] = []

    def defer(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    try:
        for each in taken:
            signal.signal(each, defer)
        yield received
    finally:
        for each in taken:
            if signal.getsignal(each) is defer:
                signal.signal(each, defaults[each])  # type: ignore[arg-type]
        if signal.SIGTERM in received:
            signal.raise_signal(signal.SIGTERM)
