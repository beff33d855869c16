"""RocksDB as a library of Python and of Java, each in a small program that knows no Warmstone.

They take a line and answer with one. Keys are numbers, values are in hex, and "-" is none.

    put KEY VALUE KEY VALUE...    An empty line.
    get KEY KEY...                VALUE VALUE...
    compact                       An empty line.
"""

import sys
from abc import abstractmethod
from pathlib import Path

from launcher import Failure
from measured_program import BLOCK_CACHE_BYTES, Server

HERE = Path(__file__).parent


class Embedded(Server):
    @abstractmethod
    def command(self) -> list[str]:
        """The data directory and the size of the block cache are appended."""

    def start(self) -> None:
        command = [*self.command(), str(self.launcher.data), str(BLOCK_CACHE_BYTES)]
        self.process = self.launcher.start(self.launcher.command(command))
        self.get([])

    def put(self, rows: list[tuple[int, str]]) -> None:
        self._ask("put", *(f"{key} {value}" for key, value in rows))

    def get(self, keys: list[int]) -> list[str]:
        return self._ask("get", *map(str, keys))

    def compact(self) -> None:
        self._ask("compact")

    def _ask(self, *words: str) -> list[str]:
        assert self.process and self.process.stdin and self.process.stdout
        print(" ".join(words), file=self.process.stdin, flush=True)
        answer: str = self.process.stdout.readline()
        if not answer.endswith("\n"):
            raise Failure(f"the program ended with status {self.process.wait()} in {words[0]}")
        return answer.split()


class Rocksdict(Embedded):
    variant = "buffered"

    def command(self) -> list[str]:
        return [sys.executable, str(HERE / "rocksdict_rows.py"), self.variant]


class RocksdictDirect(Rocksdict):
    variant = "direct"


class RocksdictBlobs(Rocksdict):
    variant = "blobs"
    row_count = 80_000  # So that the keys, too, do not fit the block cache.
    value_bytes = 1000


class RocksJava(Embedded):
    def command(self) -> list[str]:
        return [
            "java",
            f"--class-path={self.launcher.tools}/java/*",
            f"-Djava.io.tmpdir={self.launcher.folder}",  # A killed JVM leaves its library there.
            str(HERE / "RocksJavaRows.java"),
        ]
