"""Starts programs with or without flash, and counts their disk reads from outside."""

import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A wrong answer, or a program that did not do what it was asked."""


@dataclass
class Launcher:
    warmstone: Path
    tools: Path  # What run.sh has installed and built.
    folder: Path  # For the data, the flash, the counts and the log.
    flash_bytes: int = 0  # With 0 the program runs without Warmstone.
    delay_us: int = 0  # For each disk read.

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def flash(self) -> Path:
        return self.folder / "flash"

    @property
    def log(self) -> Path:
        return self.folder / "log"

    def with_flash(self, command: list[str]) -> list[str]:
        if self.flash_bytes == 0:
            return command
        flags = [f"--flash_path={self.flash}", f"--flash_size={self.flash_bytes}"]
        return [str(self.warmstone), "run", *flags, "--", *command]

    def counted(self, command: list[str], in_front: str = "") -> list[str]:
        return [
            "env",
            f"LD_PRELOAD={in_front} {self.tools / 'libtable_reads.so'}",
            f"TABLE_READS_FILE={self.folder / 'table_reads'}",
            f"TABLE_READS_DELAY_US={self.delay_us}",
            *command,
        ]

    def command(self, command: list[str]) -> list[str]:
        return self.counted(self.with_flash(command))

    def start(self, command: list[str]) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        with self.log.open("a") as log:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True)

    def run(self, command: list[str], text: str = "") -> str:
        """Gives `text` to the command, and returns its output."""
        with self.start(command) as process:
            output = process.communicate(text)[0]
        if process.returncode != 0:
            raise Failure(f"status {process.returncode} from {' '.join(command)}\n{output}")
        return output

    def disk_reads(self) -> int:
        reads: int = struct.unpack("QQ", (self.folder / "table_reads").read_bytes())[0]
        return reads

    def data_bytes(self) -> int:
        files = [*self.data.rglob("*.sst"), *self.data.rglob("*.blob")]
        return sum(file.stat().st_size for file in files)
