import warnings
from contextlib import suppress

from . import _native
from ._arguments import Bytes
from ._errors import ClosedError
from ._table import Table, native_table
from ._writes import PendingWrites


class BatchTable(PendingWrites):
    """A batch's writes to one table. Nothing can be read from it, and `del` raises no KeyError."""

    _writer: _native.Batch

    def __init__(self, batch: _native.Batch, table: _native.Table) -> None:
        self._writer = batch
        self._table = table

    def __delitem__(self, key: Bytes) -> None:
        self.delete(key)


class Batch(BatchTable):
    """Writes to any tables, which the end of the block applies in order, all or none.

        with store.batch() as batch:
            batch[b"dog"] = b"Spike"
            batch.table(owners)[b"Spike"] = b"Ann"

    An exception discards them.
    """

    def __init__(self, store: _native.Store, table: _native.Table, durable: bool) -> None:
        self._store = store
        self._durable = bool(durable)
        super().__init__(_native.Batch(), table)

    def table(self, table: Table | str) -> BatchTable:
        """For writes to another table than the default one."""
        return BatchTable(self._writer, native_table(self._store, table))

    def commit(self) -> None:
        """Applies the writes so far, and empties the batch for more."""
        self._store.write(self._writer, self._durable)

    def __len__(self) -> int:
        return self._writer.count()

    def __del__(self) -> None:
        with suppress(ClosedError):
            if self._writer.count() > 0:
                warnings.warn("a batch was never committed", ResourceWarning, stacklevel=2)

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        try:
            if exception_type is None:
                self.commit()
        finally:
            self._writer.end()
