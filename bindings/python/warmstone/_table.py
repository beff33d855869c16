from collections.abc import MutableMapping

from . import _native
from ._arguments import (
    FOREVER,
    Bytes,
    Policy,
    Time,
    doomed_range,
    key_range,
    name_bytes,
    unix_nanoseconds,
)
from ._bulk_load import BulkLoad
from ._long_call import Progress, long_call
from ._reads import TableView
from ._writes import delete_between

_BUFFERED = _native.Writer(False)
_DURABLE = _native.Writer(True)


class Table(TableView, MutableMapping[bytes, bytes]):
    """One of a store's tables, from `Store.table()` or `Store.create_table()`.

    A write survives a crash of the process. With `durable`, it and all before it survive a power
    loss too. `del`, `pop()` and `setdefault()` read before they write, and another thread can come
    in between: use a transaction where that matters.
    """

    def __init__(self, store: _native.Store, table: _native.Table) -> None:
        super().__init__(store, table, _native.Reader())

    def __setitem__(self, key: Bytes, value: Bytes) -> None:
        _BUFFERED.put(self._table, key, value)

    def __delitem__(self, key: Bytes) -> None:
        self[key]
        self.delete(key)

    def put(
        self, key: Bytes, value: Bytes, *, expires_at: Time | None = None, durable: bool = False
    ) -> None:
        """Sets a value.

        In a table with expiry, `expires_at` gives the row a time of its own: a datetime, or seconds
        as `time.time()` has them.
        """
        writer = _DURABLE if durable else _BUFFERED
        if expires_at is None:
            writer.put(self._table, key, value)
        else:
            writer.put_until(self._table, key, value, unix_nanoseconds(expires_at))

    def add(self, key: Bytes, amount: int = 1, *, durable: bool = False) -> None:
        """In a table of counters, adds to one without reading it. It has 64 bits, and wraps."""
        (_DURABLE if durable else _BUFFERED).add(self._table, key, amount)

    def delete(self, key: Bytes, *, durable: bool = False) -> None:
        """Deletes a key, whether or not it is there. Unlike `del`, it reads nothing."""
        (_DURABLE if durable else _BUFFERED).delete(self._table, key)

    def delete_range(
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        durable: bool = False,
    ) -> None:
        """Deletes a range in one small write. It needs a `stop` or a `prefix`."""
        writer = _DURABLE if durable else _BUFFERED
        delete_between(writer, self._table, *doomed_range(start, stop, prefix))

    def clear(self) -> None:
        """Deletes every row."""
        last = next(reversed(self), None)
        if last is not None:
            batch = _native.Batch()
            batch.delete_range(self._table, b"", last)
            batch.delete(self._table, last)
            self._store.write(batch, False)

    def bulk_load(self) -> BulkLoad:
        """Begins to write many sorted rows straight into table files."""
        return BulkLoad(self._store, self._table.bulk_load())

    @property
    def has_counters(self) -> bool:
        """Whether it was created with `counters`."""
        return self._table.has_counters()

    @property
    def expire_after(self) -> float | None:
        """The seconds that it was created with, or None."""
        seconds = self._table.expiry_seconds()
        return float("inf") if seconds == FOREVER else seconds or None

    @property
    def policy(self) -> Policy:
        """Its claim on flash, which is stored with it: "default", "keep" or "none"."""
        return self._table.policy()

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._table.set_policy(policy)

    def estimate_bytes(
        self, start: Bytes | None = None, stop: Bytes | None = None, *, prefix: Bytes | None = None
    ) -> int:
        """Roughly the space that the table or a range of it takes. It reads no rows."""
        return self._table.estimate_bytes(*_open_range(start, stop, prefix))

    def compact(
        self, start: Bytes | None = None, stop: Bytes | None = None, *, prefix: Bytes | None = None
    ) -> None:
        """Rewrites the table or a range of it, without the rows that nobody can see any more."""
        bounds = _open_range(start, stop, prefix)
        long_call(lambda _: self._table.compact(*bounds), None, self._store.interrupt_compactions)

    def erase(
        self, start: Bytes | None = None, stop: Bytes | None = None, *, prefix: Bytes | None = None
    ) -> None:
        """Deletes a range so that no copy of it remains in the store's files or on its flash.

        Raises BusyError if an iterator, a snapshot, a follower or a backup is in the way. After any
        exception the range may be deleted, but is not erased until a later call returns.
        """
        bounds = doomed_range(start, stop, prefix)
        long_call(lambda _: self._table.erase(*bounds), None, self._store.interrupt_compactions)

    def warm(
        self,
        start: Bytes | None = None,
        stop: Bytes | None = None,
        *,
        prefix: Bytes | None = None,
        progress: Progress | None = None,
    ) -> bool:
        """Copies the table or a range of it to flash, and returns whether all of it found room.

        `progress` is as for `Store.backup()`.
        """
        bounds = _open_range(start, stop, prefix)
        return long_call(lambda state: self._table.warm(*bounds, state), progress)


def _open_range(
    start: Bytes | None, stop: Bytes | None, prefix: Bytes | None
) -> tuple[bytes | None, bytes | None]:
    """The store does more for a range that it sees to be the whole table."""
    lowest, end = key_range(start, stop, prefix)
    return lowest or None, end


def native_table(store: _native.Store, table: Table | str) -> _native.Table:
    return table._table if isinstance(table, Table) else store.open_table(name_bytes(table))
