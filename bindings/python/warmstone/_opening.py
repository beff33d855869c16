"""What is done to a store by its path."""

import warnings

from . import _native
from ._arguments import Compression, Path, path_bytes, size
from ._long_call import Progress, long_call
from ._store import Store


def open(
    path: Path,
    flash: str | None = None,
    *,
    read_only: bool = False,
    create_if_missing: bool = True,
    memory_bytes: int | None = None,
    dram_cache_bytes: int | None = None,
    write_buffer_bytes: int | None = None,
    block_bytes: int | None = None,
    compression: Compression | None = None,
    bloom_bits_per_key: int | None = None,
    direct_reads: bool = False,
    wal_directory: Path | None = None,
    record_workload: bool = True,
    rocksdb_options: str = "",
) -> Store:
    """Opens the store in a directory, whose parent must exist.

    flash: Where to cache, as in "path=/mnt/nvme/cache;size=64G". An unusable device gives a
        warning, or with "required=true" an exception.
    read_only: Open a follower, which reads beside the one process that writes. It sees new writes
        after `catch_up()`, and needs a flash path of its own.
    memory_bytes: All the DRAM of the store. The budgets that are not given follow from it.

    The defaults of the others suit a hard disk; docs/settings.md has them. Raises BusyError if
    another store is writing the directory or using the flash.
    """
    options = _native.Options()
    options.read_only = bool(read_only)
    options.create_if_missing = bool(create_if_missing)
    options.direct_reads = bool(direct_reads)
    options.record_workload = bool(record_workload)
    options.rocksdb_options = rocksdb_options
    numbers = {
        "memory_bytes": memory_bytes,
        "dram_cache_bytes": dram_cache_bytes,
        "write_buffer_bytes": write_buffer_bytes,
        "block_bytes": block_bytes,
        "bloom_bits_per_key": bloom_bits_per_key,
    }
    for name, number in numbers.items():
        if number is not None:
            setattr(options, name, size(name, number))
    if not isinstance(flash, str | None):
        raise TypeError(f'flash is a str such as "path=DIRECTORY;size=64G", not {flash!r}')

    opened = _native.open(
        path_bytes(path), options, path_bytes(flash), path_bytes(wal_directory), compression
    )
    store = Store(opened, path)
    if flash and (state := store.statistics()["flash"])["devices_working"] < state["devices"]:
        warnings.warn(f"flash is unusable: {state['last_error']}", RuntimeWarning, stacklevel=2)
    return store


def restore(
    backup: Path, path: Path, *, keep_placement: bool = True, progress: Progress | None = None
) -> None:
    """Makes a new store from what `Store.backup()` wrote. A failure leaves nothing.

    keep_placement: Put placed tables and the log in the directories that they were in.
    progress: As for `Store.backup()`.
    """
    arguments = path_bytes(backup), path_bytes(path), bool(keep_placement)
    long_call(lambda state: _native.restore(*arguments, state), progress)


def destroy(path: Path) -> None:
    """Deletes a closed store or a backup. A directory that holds neither is refused."""
    _native.destroy(path_bytes(path))
