"""Calls that can take hours, and so must hear Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeAlias, TypeVar

from . import _native

T = TypeVar("T")
Progress: TypeAlias = Callable[[int, int], object]

POLL_SECONDS = 0.05


def long_call(
    call: Callable[[_native.Progress], T],
    progress: Progress | None = None,
    interrupt: Callable[[], None] = lambda: None,
) -> T:
    """Runs `call` on a thread of its own, which leaves this one free for signals and `progress`.

    An exception from either cancels the call, and is raised once that has cleaned up.
    """
    state = _native.Progress()
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(call(state))
        except BaseException as error:
            outcome.set_exception(error)

    def has_ended() -> bool:
        return bool(wait([outcome], POLL_SECONDS).done) or not worker.is_alive()

    worker = Thread(target=work, name="warmstone")
    try:
        try:
            worker.start()
        except RuntimeError:  # Python 3.12 starts none for an atexit function.
            work()
        ended = False
        while not ended:
            ended = has_ended()
            if progress is not None and state.total_bytes > 0:
                progress(state.done_bytes, state.total_bytes)
    except BaseException:
        state.cancel()
        while not (outcome.cancel() or has_ended()):
            interrupt()
        raise
    return outcome.result(timeout=0)
