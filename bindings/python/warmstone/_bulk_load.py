from . import _native
from ._arguments import Bytes


class BulkLoad:
    """Rows in ascending order of their keys, which are written once and in little memory.

        with table.bulk_load() as load:
            for key, value in sorted_rows:
                load[key] = value

    The end of the block puts them all at once, durably. An exception leaves nothing.
    """

    def __init__(self, store: _native.Store, load: _native.BulkLoad) -> None:
        self._store = store
        self._load = load
        self._is_committed = False

    def __setitem__(self, key: Bytes, value: Bytes) -> None:
        self._load.add(key, value)

    def put(self, key: Bytes, value: Bytes) -> None:
        """Adds a row. InvalidArgumentError ends the load, unless the key is above the last."""
        self._load.add(key, value)

    def commit(self) -> None:
        """Puts the rows and ends the load."""
        self._load.commit()
        self._is_committed = True

    def __enter__(self) -> "BulkLoad":
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        try:
            if exception_type is None and not self._is_committed:
                self.commit()
        finally:
            self._load.end()
