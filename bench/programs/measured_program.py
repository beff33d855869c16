"""What the driver needs of a program."""

import subprocess
from abc import ABC, abstractmethod

from launcher import Failure, Launcher
from skewed_rows import SkewedRows

BLOCK_CACHE_BYTES = 512 * 1024


class Program(ABC):
    row_count = 400_000
    value_bytes = 200

    def __init__(self, launcher: Launcher, seed: int) -> None:
        self.launcher = launcher
        self.seed = seed
        self.process: subprocess.Popen[str] | None = None

    @abstractmethod
    def start(self) -> None:
        """Returns once the database is open."""

    @abstractmethod
    def load(self) -> None:
        """Writes the rows, and compacts them."""

    @abstractmethod
    def look_up(self, count: int) -> None:
        """Reads skewed keys, and raises Failure at a wrong answer."""

    @abstractmethod
    def change_and_compact(self) -> None:
        """Overwrites and inserts some rows, and rewrites every table file."""

    @abstractmethod
    def check_changes(self) -> None:
        """Raises Failure unless the changes can be read."""

    def crash(self) -> None:
        """Ends the program by kill -9 while its database is open."""
        self.kill()

    def kill(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.communicate()
            self.process = None


class Server(Program):
    """A program that is told which rows to put and get. Values are in hex."""

    def __init__(self, launcher: Launcher, seed: int) -> None:
        super().__init__(launcher, seed)
        self.rows = SkewedRows(seed, self.row_count, self.value_bytes)
        self._changed: list[int] = []

    @abstractmethod
    def put(self, rows: list[tuple[int, str]]) -> None: ...

    @abstractmethod
    def get(self, keys: list[int]) -> list[str]:
        """Makes one lookup for each key, in order."""

    @abstractmethod
    def compact(self) -> None: ...

    def load(self) -> None:
        self._write(list(self.rows.keys))
        self.compact()

    def look_up(self, count: int) -> None:
        keys = self.rows.draw(count)
        self.check(keys, self.get(keys))

    def change_and_compact(self) -> None:
        self._changed = self.rows.change()
        self._write(self._changed)
        self.compact()

    def check_changes(self) -> None:
        self.check(self._changed, self.get(self._changed))

    def check(self, keys: list[int], values: list[str]) -> None:
        for key, value in zip(keys, values, strict=True):
            if value != self.rows.value(key):
                raise Failure(f"a wrong value for key {key}: {value[:40]}")

    def _write(self, keys: list[int]) -> None:
        batch = 1000
        for first in range(0, len(keys), batch):
            self.put([(key, self.rows.value(key)) for key in keys[first : first + batch]])
