"""Reading one table, which is the same for a store, a snapshot and a transaction."""

import math
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import TypeVar, overload

from . import _native
from ._arguments import FOREVER, Bytes, key_range, name_text
from ._errors import InvalidArgumentError
from ._rows import Keys, Rows

T = TypeVar("T")


class TableView(Mapping[bytes, bytes]):
    """A table's rows, as a mapping of bytes that is sorted by key.

    `keys()`, `values()` and `items()` take a range: from `start`, up to but without `stop`, and
    within `prefix`. They return iterators. With `fill_cache=False`, a long scan pushes nothing out
    of DRAM. `len()` reads every key.
    """

    def __init__(
        self,
        store: _native.Store,
        table: _native.Table,
        reader: _native.Reader | _native.Transaction,
    ) -> None:
        self._store = store
        self._table = table
        self._reader = reader

    @property
    def name(self) -> str:
        """The table's name."""
        return name_text(self._table.name())

    def __getitem__(self, key: Bytes) -> bytes:
        value = self._reader.get(self._table, key)
        if value is None:
            raise KeyError(key)
        return value

    @overload
    def get(self, key: Bytes, default: None = None) -> bytes | None: ...
    @overload
    def get(self, key: Bytes, default: bytes | T) -> bytes | T: ...
    def get(self, key: Bytes, default: object = None) -> object:
        """The key's value, or `default` if it is absent."""
        value = self._reader.get(self._table, key)
        return default if value is None else value

    def get_many(self, keys: Iterable[Bytes]) -> list[bytes | None]:
        """The values in order, all from one moment, and None for an absent key.

        Their reads of flash and of the disks overlap.
        """
        return self._reader.multi_get(self._table, tuple(keys))

    def counter(self, key: Bytes) -> int:
        """In a table of counters, the key's count, which is 0 if it is absent."""
        return self._reader.counter(self._table, key)

    def expires_at(self, key: Bytes) -> float:
        """When the row expires, as `time.time()` has it, or `math.inf`. Raises KeyError."""
        nanoseconds = self._reader.expiry_nanoseconds(self._table, key)
        if nanoseconds is None:
            raise KeyError(key)
        return math.inf if nanoseconds == FOREVER else nanoseconds / 1e9

    def keys(  # type: ignore[override]
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
        fill_cache: bool = True,
    ) -> Rows[bytes]:
        """The keys of a range, in order. With `reverse`, those of the same range from its end."""
        lowest, end = bounds = key_range(start, stop, prefix)

        def contains(key: Bytes) -> bool:
            return key in self and lowest <= bytes(key) and (end is None or bytes(key) < end)

        return Keys(self._store, self._scan(bounds, reverse, fill_cache, values=False), contains)

    def values(  # type: ignore[override]
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
        fill_cache: bool = True,
    ) -> Rows[bytes]:
        """The values that go with `keys()`."""
        scan = self._scan(key_range(start, stop, prefix), reverse, fill_cache)
        return Rows(self._store, scan, itemgetter(1))

    def items(  # type: ignore[override]
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
        fill_cache: bool = True,
    ) -> Rows[tuple[bytes, bytes]]:
        """As `keys()`, in pairs of a key and its value."""
        scan = self._scan(key_range(start, stop, prefix), reverse, fill_cache)
        return Rows(self._store, scan, itemgetter(0, 1))

    def counters(
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
        fill_cache: bool = True,
    ) -> Rows[tuple[bytes, int]]:
        """As `items()` for a table of counters, with each value as its count."""
        if not self._table.has_counters():
            raise InvalidArgumentError(f"table {self.name!r} was not made for counters")
        scan = self._scan(key_range(start, stop, prefix), reverse, fill_cache)
        return Rows(self._store, scan, _with_count)

    def __iter__(self) -> Iterator[bytes]:
        return self.keys()

    def __reversed__(self) -> Iterator[bytes]:
        return self.keys(reverse=True)

    def __len__(self) -> int:
        return sum(1 for _ in self.keys(fill_cache=False))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        rows = 0
        for key, value in self.items(fill_cache=False):  # Mapping's own would load both.
            if other.get(key) != value:
                return False
            rows += 1
        return rows == len(other)

    def __bool__(self) -> bool:
        return next(self.keys(), None) is not None

    def __repr__(self) -> str:
        return f"<warmstone.{type(self).__name__} {self.name!r}>"

    def _scan(
        self,
        bounds: tuple[bytes, bytes | None],
        reverse: bool,
        fill_cache: bool,
        values: bool = True,
    ) -> _native.Scan | _native.TransactionScan:
        return self._reader.scan(self._table, *bounds, bool(reverse), values, bool(fill_cache))


def _with_count(row: tuple[bytes, bytes]) -> tuple[bytes, int]:
    return row[0], int.from_bytes(row[1], "little", signed=True)
