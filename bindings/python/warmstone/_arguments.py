"""Python's ways to give ranges, times and paths, in the store's terms."""

import math
import os
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from ._errors import InvalidArgumentError

Bytes: TypeAlias = bytes | bytearray | memoryview
Path: TypeAlias = str | os.PathLike[str]
Time: TypeAlias = datetime | float
# Unions, because stubtest takes a Literal of several values for one.
Policy: TypeAlias = Literal["default"] | Literal["keep", "none"]
Compression: TypeAlias = Literal["none"] | Literal["snappy", "lz4", "zstd"]

FOREVER = 2**63 - 1  # In seconds or in nanoseconds.


def key_range(
    start: Bytes | None, stop: Bytes | None, prefix: Bytes | None
) -> tuple[bytes, bytes | None]:
    """The keys that meet all three. None means no end."""
    lowest, common = _bound(start), _bound(prefix)
    ends = [] if stop is None else [_bound(stop)]
    if stem := common.rstrip(b"\xff"):
        ends.append(stem[:-1] + bytes([stem[-1] + 1]))
    lowest = max(lowest, common)
    return lowest, max(lowest, min(ends)) if ends else None


def doomed_range(
    start: Bytes | None, stop: Bytes | None, prefix: Bytes | None
) -> tuple[bytes, bytes | None]:
    """The same for a range to delete, where a forgotten or a swapped end must not pass."""
    if stop is None and not _bound(prefix):
        raise InvalidArgumentError(
            "the range has no end: give a stop, or a prefix of a byte or more"
        )
    if stop is not None and _bound(stop) < _bound(start):
        raise InvalidArgumentError("the range's stop lies before its start")
    return key_range(start, stop, prefix)


def _bound(key: Bytes | None) -> bytes:
    if key is not None and not isinstance(key, Bytes):
        raise TypeError(f"start, stop and prefix are bytes, not {type(key).__name__}")
    return bytes(key or b"")


def unix_nanoseconds(time: Time) -> int:
    seconds = time.timestamp() if isinstance(time, datetime) else time
    if seconds == math.inf:
        return FOREVER
    # A duration would drop the row at once, and milliseconds would keep it for good.
    if isinstance(seconds, timedelta) or not 1e9 <= seconds < FOREVER // 10**9:
        raise InvalidArgumentError(
            f"expires_at is a time from 2001 to 2262, such as time.time() + 60, not {time!r}"
        )
    return round(seconds * 1e9)


def expiry_seconds(expire_after: float | timedelta | None) -> int:
    """0 means no expiry."""
    if expire_after is None:
        return 0
    seconds = expire_after.total_seconds() if isinstance(expire_after, timedelta) else expire_after
    if not seconds > 0:
        raise InvalidArgumentError(f"expire_after must be above 0, not {expire_after!r}")
    return math.ceil(min(seconds, FOREVER))


def size(name: str, value: int) -> int:
    if not isinstance(value, int):
        raise TypeError(f"{name} is an int, not {type(value).__name__}")
    if not 0 <= value <= FOREVER:
        raise InvalidArgumentError(f"{name} cannot be {value}")
    return value


def path_bytes(path: Path | None) -> bytes:
    encoded = b"" if path is None else os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidArgumentError(f"the path {path!r} has a zero byte")
    return encoded


def name_bytes(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a table's name is a str, not {type(name).__name__}")
    return name.encode(errors="surrogateescape")


def name_text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")
