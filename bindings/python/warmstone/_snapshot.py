from . import _native
from ._reads import TableView
from ._table import Table, native_table


class Snapshot(TableView):
    """The whole store as it was at one moment. As a mapping, it is the default table.

    It keeps old data on the disk until it is closed or dropped.
    """

    def __init__(self, store: _native.Store, table: _native.Table) -> None:
        self._moment = store.snapshot()
        super().__init__(store, table, self._moment)

    def table(self, table: Table | str) -> TableView:
        """Another table at the same moment."""
        return TableView(self._store, native_table(self._store, table), self._moment)

    def close(self) -> None:
        """Lets go of the moment. Iterators that have been made go on."""
        self._moment.close()

    def __enter__(self) -> "Snapshot":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
