"""The writes of a batch or a transaction, which take effect with its commit."""

from . import _native
from ._arguments import Bytes, Time, doomed_range, unix_nanoseconds

LAST_KEY = b"\xff" * 65536


def delete_between(
    writer: _native.Writer | _native.Batch | _native.Transaction,
    table: _native.Table,
    start: bytes,
    stop: bytes | None,
) -> None:
    writer.delete_range(table, start, LAST_KEY if stop is None else stop)
    if stop is None:  # Nothing lies above a prefix of 0xff bytes.
        writer.delete(table, LAST_KEY)


class PendingWrites:
    """The calls are those of `Table`. A key or a value past its limit fails the commit."""

    _table: _native.Table
    _writer: _native.Batch | _native.Transaction

    def __setitem__(self, key: Bytes, value: Bytes) -> None:
        self._writer.put(self._table, key, value)

    def put(self, key: Bytes, value: Bytes, *, expires_at: Time | None = None) -> None:
        """Sets a value. `expires_at` is for a table with expiry."""
        if expires_at is None:
            self._writer.put(self._table, key, value)
        else:
            self._writer.put_until(self._table, key, value, unix_nanoseconds(expires_at))

    def add(self, key: Bytes, amount: int = 1) -> None:
        """In a table of counters, adds to one without reading it."""
        self._writer.add(self._table, key, amount)

    def delete(self, key: Bytes) -> None:
        """Deletes a key, whether or not it is there."""
        self._writer.delete(self._table, key)

    def delete_range(
        self, start: Bytes | None = None, stop: Bytes | None = None, *, prefix: Bytes | None = None
    ) -> None:
        """Deletes a range, which needs a `stop` or a `prefix`."""
        delete_between(self._writer, self._table, *doomed_range(start, stop, prefix))
