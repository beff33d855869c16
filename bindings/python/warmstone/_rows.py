from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TypeVar

from . import _native
from ._arguments import Bytes

T = TypeVar("T", covariant=True)


class Rows(Iterator[T]):
    """An iterator over a range of a table, as that was when the iterator was made.

    That of a transaction also sees the transaction's later writes. It holds on to old files until
    it is closed or dropped. Once a read has failed, so does every later step.
    """

    def __init__(
        self,
        store: _native.Store,
        scan: _native.Scan | _native.TransactionScan,
        pick: Callable[[tuple[bytes, bytes]], T],
    ) -> None:
        self._scan = scan
        self._store = store  # It stays open for as long.
        self._pick = pick

    def __next__(self) -> T:
        row = self._scan.next()
        if row is None:
            raise StopIteration
        return self._pick(row)

    def seek(self, key: Bytes) -> None:
        """Goes on from the key, or from the nearest beyond it in the iterator's direction."""
        self._scan.seek(key)

    def close(self) -> None:
        """Lets go of the table. The end of a `with` block does the same."""
        self._scan.end()

    def __enter__(self) -> "Rows[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Keys(Rows[bytes]):
    """Answers `key in table.keys()` by one read of the table, and does not move."""

    def __init__(
        self,
        store: _native.Store,
        scan: _native.Scan | _native.TransactionScan,
        contains: Callable[[Bytes], bool],
    ) -> None:
        super().__init__(store, scan, itemgetter(0))
        self._contains = contains

    def __contains__(self, key: Bytes) -> bool:
        return self._contains(key)
