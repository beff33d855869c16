"""The store's failures. An absent key is a KeyError, and a key that is not bytes a TypeError."""


class Error(Exception):
    """Any failure of the store. The message names the cause."""


class InvalidArgumentError(Error, ValueError):
    """Bad input, or input past a limit."""


class NotFoundError(Error, LookupError):
    """There is no such table, store or backup."""


class AlreadyExistsError(Error):
    """The name or the path belongs to something else."""


class NotSupportedError(Error):
    """Valid, but not for this store: a follower cannot write, for one."""


class BusyError(Error):
    """Another process has the store or its flash, or a reader is in the way of an erase."""


class ClosedError(Error):
    """The store, snapshot or transaction has ended, or belongs to the process before a fork."""


class ConflictError(Error):
    """A write has changed what a transaction read. Nothing was written: run it again."""


class CorruptionError(Error):
    """Stored data failed a check. The message names the file."""


class DiskError(Error, OSError):
    """The data disk failed, or memory ran out. Flash never causes this."""


class NoSpaceError(DiskError):
    """The data disk is full. The store works again once there is room."""


# So that a traceback shows the name by which to catch it.
for _error in (Error, NoSpaceError, *Error.__subclasses__()):
    _error.__module__ = "warmstone"
