"""How the example fails."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 120


class Failure(Exception):
    """A wrong answer, a missed bound, or a node that does not do as it is told."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.02)
