from collections.abc import MutableMapping

from . import _native
from ._arguments import Bytes
from ._reads import TableView
from ._table import Table, native_table
from ._writes import PendingWrites


class TransactionTable(TableView, PendingWrites, MutableMapping[bytes, bytes]):
    """One table as a transaction sees it: at one moment, with its own writes on top."""

    _writer: _native.Transaction

    def __init__(
        self, store: _native.Store, table: _native.Table, transaction: _native.Transaction
    ) -> None:
        super().__init__(store, table, transaction)
        self._writer = transaction

    def __delitem__(self, key: Bytes) -> None:
        self[key]
        self.delete(key)

    def clear(self) -> None:
        """Deletes every row."""
        last = next(reversed(self), None)
        if last is not None:
            self.delete_range(b"", last)
            self.delete(last)


class Transaction(TransactionTable):
    """Reads and writes of any tables, which take effect as if at one instant, or not at all.

    As a mapping, it is the default table. Any write to a key that it has read is a conflict, even
    if the key was absent or lay between two rows of an iterator. It is limited to 64 MiB.
    """

    def table(self, table: Table | str) -> TransactionTable:
        """For reads and writes of another table than the default one."""
        return TransactionTable(self._store, native_table(self._store, table), self._writer)


class ManualTransaction(Transaction):
    """One that the end of its `with` block commits, or else `commit()`."""

    def __init__(self, store: _native.Store, table: _native.Table, durable: bool) -> None:
        super().__init__(store, table, store.transaction())
        self._durable = bool(durable)
        self._has_ended = False

    def commit(self) -> None:
        """Applies its writes, or raises ConflictError. Either way it has ended."""
        try:
            self._writer.commit(self._durable)
        finally:
            self.abort()

    def abort(self) -> None:
        """Ends it without its writes."""
        self._has_ended = True
        self._writer.end()

    def __enter__(self) -> "ManualTransaction":
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if exception_type is None and not self._has_ended:
            self.commit()
        else:
            self.abort()
