"""Reading one table, which is the same for a store, a snapshot and a transaction."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar, overload

from . import _native
from ._arguments import FOREVER, Bytes, key_range, name_text
from ._errors import InvalidArgumentError

T = TypeVar("T")

MOST_ROWS_AT_ONCE = 256


class TableView(Mapping[bytes, bytes]):
    """A table's rows, as a mapping of bytes that is sorted by key.

    `keys()`, `values()` and `items()` take a range: from `start`, up to but without `stop`, and
    within `prefix`. They return iterators, which show the table as it was at the call, and so hold
    on to its files until they end or are dropped. `len()` reads every key.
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
    ) -> Iterator[bytes]:
        """The keys of a range, in order. With `reverse`, those of the same range from its end."""
        return self._scan(key_range(start, stop, prefix), reverse, keys=True, values=False)

    def values(  # type: ignore[override]
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
    ) -> Iterator[bytes]:
        """The values that go with `keys()`."""
        return self._scan(key_range(start, stop, prefix), reverse, keys=False, values=True)

    def items(  # type: ignore[override]
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
    ) -> Iterator[tuple[bytes, bytes]]:
        """As `keys()`, in pairs of a key and its value."""
        parts = self._scan(key_range(start, stop, prefix), reverse, keys=True, values=True)
        return ((key, next(parts)) for key in parts)

    def counters(
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        reverse: bool = False,
    ) -> Iterator[tuple[bytes, int]]:
        """As `items()` for a table of counters, with each value as its count."""
        if not self._table.has_counters():
            raise InvalidArgumentError(f"table {self.name!r} was not made for counters")
        rows = self.items(start, stop, prefix=prefix, reverse=reverse)
        return ((key, int.from_bytes(value, "little", signed=True)) for key, value in rows)

    def __iter__(self) -> Iterator[bytes]:
        return self.keys()

    def __reversed__(self) -> Iterator[bytes]:
        return self.keys(reverse=True)

    def __len__(self) -> int:
        return sum(1 for _ in self.keys())

    def __bool__(self) -> bool:
        return next(self.keys(), None) is not None

    def __repr__(self) -> str:
        return f"<warmstone.{type(self).__name__} {self.name!r}>"

    def _scan(
        self, bounds: tuple[bytes, bytes | None], reverse: bool, *, keys: bool, values: bool
    ) -> Iterator[bytes]:
        scan = self._reader.scan(self._table, *bounds, bool(reverse), keys, values)
        # A row that was read ahead could expire, or be changed by the transaction, before its turn.
        is_settled = isinstance(self._reader, _native.Reader) and not self._table.expiry_seconds()
        return self._pieces(scan, MOST_ROWS_AT_ONCE if is_settled else 1)

    # A method, so that the iterator keeps the store open.
    def _pieces(
        self, scan: _native.Scan | _native.TransactionScan, most_rows: int
    ) -> Iterator[bytes]:
        rows = 1
        while piece := scan.take(rows):
            yield from piece
            rows = min(2 * rows, most_rows)
