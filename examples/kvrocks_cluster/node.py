"""One Kvrocks process, with its directory, its flash and its count of disk reads."""

import ctypes
import hashlib
import os
import signal
import socket
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .checks import PATIENCE_SECONDS, require, wait_until
from .client import HOST, RequestError, connect_to_node

PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Programs:
    kvrocks: str
    warmstone: str
    counter: str  # A library that counts the reads of table files, and can delay them.


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Node:
    def __init__(self, name: str, directory: Path, programs: Programs) -> None:
        self.name = name
        self.id = hashlib.sha1(name.encode()).hexdigest()
        self.directory = directory
        self.flash = directory / "flash"
        self.flash_bytes = 0
        self.log = directory / "log"
        self._programs = programs
        self._process: subprocess.Popen[bytes] | None = None
        directory.mkdir()
        # Bound but not listening: Kvrocks can share the port, and nobody else is given it.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind((HOST, 0))
        self.port: int = self._reservation.getsockname()[1]
        self.client = connect_to_node(self.port)

    def start(self, *, flash: bool, disk_delay_us: int = 0) -> None:
        command = [self._programs.kvrocks, "-c", str(Path(__file__).with_name("kvrocks.conf"))]
        command += ["--port", str(self.port), "--dir", str(self.directory)]
        if flash:
            # This is all that it takes to give a node flash.
            settings = [f"--flash_path={self.flash}", f"--flash_size={self.flash_bytes}"]
            command = [self._programs.warmstone, "run", *settings, "--", *command]
        # Warmstone goes in front of the counter, which so sees only what reaches the disk.
        environment = os.environ | {
            "LD_PRELOAD": self._programs.counter,
            "TABLE_READS_FILE": str(self.directory / "table_reads"),
            "TABLE_READS_DELAY_US": str(disk_delay_us),
        }
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                command, env=environment, stdout=log, stderr=log, preexec_fn=_die_with_parent
            )
        wait_until(self._answers, f"{self.name} to start")

    def stop(self) -> None:
        assert self._process
        self._process.terminate()
        status = self._process.wait(PATIENCE_SECONDS)
        require(status == 0, f"{self.name} stopped with status {status}")
        self.client.connection_pool.disconnect()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self.client.connection_pool.disconnect()

    def close(self) -> None:
        self.kill()
        self._reservation.close()

    def command(self, *words: str | int) -> Any:
        return self.client.execute_command(*words)

    def compact(self) -> None:
        """Rewrites every table file."""
        old = self.table_files()
        self.command("COMPACT")
        wait_until(
            lambda: self.client.info("rocksdb")["is_compacting"] == "no"
            and old.isdisjoint(self.table_files()),
            f"{self.name} to compact",
        )

    def table_files(self) -> set[Path]:
        return set(self.directory.glob("db/*.sst"))

    def data_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.table_files())

    def disk_reads(self) -> int:
        reads, _bytes = struct.unpack_from("QQ", (self.directory / "table_reads").read_bytes())
        return int(reads)

    def _answers(self) -> bool:
        assert self._process
        status = self._process.poll()
        require(status is None, f"{self.name} ended with status {status}")
        try:
            return bool(self.client.ping())
        except RequestError:
            return False
