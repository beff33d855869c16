"""An embedded key-value store for slow disks, with a persistent flash cache.

    with warmstone.open("data", flash="path=flash;size=64M") as store:
        store[b"planet/3"] = b"Earth"
        for key, value in store.items(prefix=b"planet/"):
            print(key, value)

Keys and values are bytes. Every object is safe from many threads, and belongs to the process that
made it: after a fork, open the store anew.
"""

from ._batch import Batch, BatchTable
from ._bulk_load import BulkLoad
from ._errors import (
    AlreadyExistsError,
    BusyError,
    ClosedError,
    ConflictError,
    CorruptionError,
    DiskError,
    Error,
    InvalidArgumentError,
    NoSpaceError,
    NotFoundError,
    NotSupportedError,
)
from ._native import version as __version__
from ._opening import destroy, open, restore
from ._reads import TableView
from ._rows import Rows
from ._snapshot import Snapshot
from ._store import Store
from ._table import Table
from ._transaction import ManualTransaction, Transaction, TransactionTable

__all__ = [
    "AlreadyExistsError",
    "Batch",
    "BatchTable",
    "BulkLoad",
    "BusyError",
    "ClosedError",
    "ConflictError",
    "CorruptionError",
    "DiskError",
    "Error",
    "InvalidArgumentError",
    "ManualTransaction",
    "NoSpaceError",
    "NotFoundError",
    "NotSupportedError",
    "Rows",
    "Snapshot",
    "Store",
    "Table",
    "TableView",
    "Transaction",
    "TransactionTable",
    "__version__",
    "destroy",
    "open",
    "restore",
]
