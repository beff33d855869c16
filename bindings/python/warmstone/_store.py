import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Iterable
from datetime import timedelta
from typing import Any, TypeVar

from . import _native
from ._arguments import (
    Bytes,
    Compression,
    Path,
    Policy,
    expiry_seconds,
    name_bytes,
    name_text,
    path_bytes,
    size,
)
from ._batch import Batch
from ._errors import AlreadyExistsError
from ._long_call import Progress, long_call
from ._snapshot import Snapshot
from ._table import Table
from ._transaction import ManualTransaction, Transaction

T = TypeVar("T")


class Store(Table):
    """An open store, from `warmstone.open()`. As a mapping, it is the table named "default".

    It closes at the end of a `with` block, or once nothing refers to it or to its tables.
    """

    def __init__(self, store: _native.Store, path: Path) -> None:
        super().__init__(store, store.open_table(b"default"))
        self._path = path

    def close(self) -> None:
        """Waits for running calls, flushes, and saves the flash cache. It may be called again."""
        self._store.close()

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<warmstone.Store {str(self._path)!r}>"

    def create_table(
        self,
        name: str,
        *,
        exist_ok: bool = False,
        counters: bool = False,
        expire_after: float | timedelta | None = None,
        policy: Policy = "default",
        directory: Path | None = None,
        block_bytes: int = 0,
        compression: Compression | None = None,
        prefix_bytes: int = 0,
    ) -> Table:
        """Makes a table. It has counters, expiry or neither, and keeps that for life.

        exist_ok: Return the table of that name as it is, if it has the same counters and expiry.
            Otherwise a name that is taken raises AlreadyExistsError.
        counters: Its values are counts, which `add()` changes without reading them.
        expire_after: A row vanishes this long after it was put, rounded up to seconds. With
            `math.inf`, only those that are put with `expires_at` do.
        policy: "keep" puts it on flash at the first read, and "none" never.
        directory: Keep its files there, on another device.
        block_bytes, compression: In place of the store's.
        prefix_bytes: An iterator over a prefix of this length skips the files that lack it.
        """
        kind = bool(counters), expiry_seconds(expire_after)
        try:
            table = self._store.create_table(
                name_bytes(name),
                policy,
                path_bytes(directory),
                size("block_bytes", block_bytes),
                compression,
                size("prefix_bytes", prefix_bytes),
                *kind,
            )
        except AlreadyExistsError:
            if not exist_ok or name not in self.table_names():
                raise
            table = self._store.open_table(name_bytes(name))
            if (table.has_counters(), table.expiry_seconds()) != kind:
                message = f"table {name!r} exists, but with other counters or expire_after"
                raise AlreadyExistsError(message) from None
        return Table(self._store, table)

    def table(self, name: str) -> Table:
        """The table of that name. Raises NotFoundError if there is none."""
        return Table(self._store, self._store.open_table(name_bytes(name)))

    def table_names(self) -> list[str]:
        """In order, with "default"."""
        return [name_text(name) for name in self._store.table_names()]

    def drop_table(self, name: str) -> None:
        """Deletes a table and its rows. Raises NotFoundError if there is none."""
        self._store.drop_table(name_bytes(name))

    def batch(self, *, durable: bool = False) -> Batch:
        """Begins writes that are applied together."""
        return Batch(self._store, self._table, durable)

    def snapshot(self) -> Snapshot:
        """Holds this moment of all tables."""
        return Snapshot(self._store, self._table)

    def transact(self, function: Callable[[Transaction], T], *, durable: bool = False) -> T:
        """Runs `function` in a transaction, commits that, and returns the function's result.

            def buy(transaction):
                if b"seat/14C" in transaction:
                    raise ValueError("the seat is taken")
                transaction[b"seat/14C"] = b"Ann"

            store.transact(buy, durable=True)

        An exception writes nothing. After a conflict the function is run again, and cannot starve.
        So it should change nothing but the transaction.
        """
        results: dict[str, T] = {}

        def run(transaction: _native.Transaction) -> None:
            result = results["last"] = function(Transaction(self._store, self._table, transaction))
            if isinstance(result, Awaitable | Generator | AsyncGenerator):
                raise TypeError("the function must do its work at once: no async, and no yield")

        self._store.transact(run, bool(durable))
        return results["last"]

    def transaction(self, *, durable: bool = False) -> ManualTransaction:
        """Begins a transaction for a `with` block, whose end commits it.

        An exception writes nothing. A block cannot be run again, so a conflict raises
        ConflictError. Prefer `transact()`.
        """
        return ManualTransaction(self._store, self._table, durable)

    def flush(self) -> None:
        """Writes out the write buffers, which makes all earlier writes durable."""
        self._store.flush()

    def compact(
        self, start: Bytes | None = None, stop: Bytes | None = None, *, prefix: Bytes | None = None
    ) -> None:
        """As `Table.compact()`. Without a range it takes every table."""
        if (start, stop, prefix) == (None, None, None):
            long_call(lambda _: self._store.compact(), None, self._store.interrupt_compactions)
        else:
            super().compact(start, stop, prefix=prefix)

    def catch_up(self) -> None:
        """On a follower, takes in what the writer has written since."""
        self._store.catch_up()

    def backup(
        self,
        path: Path,
        *,
        since: Path | None = None,
        bytes_per_second: int = 0,
        progress: Progress | None = None,
    ) -> None:
        """Copies one moment of the store into a new directory, while reads and writes go on.

        since: An earlier backup on the same file system, whose files are shared by hard links.
        bytes_per_second: The most that it reads; 0 means no limit.
        progress: Called now and then with the bytes done and the total. An exception from it, or
            Ctrl-C, cancels the backup, which then leaves nothing.
        """
        arguments = path_bytes(path), path_bytes(since), size("bytes_per_second", bytes_per_second)
        long_call(lambda state: self._store.backup(*arguments, state), progress)

    def check(self, *, progress: Progress | None = None) -> None:
        """Verifies all files, past the caches. CorruptionError names each that is damaged.

        `progress` is as for `backup()`.
        """
        long_call(self._store.check, progress)

    def statistics(self) -> dict[str, Any]:
        """The counts since opening, as `warmstone stats --json` has them: ["flash"]["hits"]."""
        figures: dict[str, Any] = json.loads(self._store.statistics_json())
        return figures

    def prometheus(self, database: str = "") -> str:
        """The statistics in Prometheus's text format, with that label if it is given."""
        return self._store.prometheus(database).decode(errors="replace")

    def advise(self, sizes_bytes: Iterable[int] = ()) -> dict[str, Any]:
        """Predicts what flash of these sizes would save, as `warmstone advise --json` has it.

        Start with ["reliable"] and ["recommended"]["flash_bytes"]. It works without flash too.
        """
        sizes = [size("a flash size", each) for each in sizes_bytes]
        advice: dict[str, Any] = json.loads(self._store.advice_json(sizes))
        return advice
