"""RocksDB's own db_bench. It draws its own keys, and each step is a new process.

It shows no values. So it must find as many keys as it does without flash, and at the end ldb must
get the same values with the flash as without.
"""

import random
import re
import time

from launcher import Failure, Launcher
from measured_program import BLOCK_CACHE_BYTES, Program


class DbBench(Program):
    row_count = 600_000  # Drawn with repeats, which leaves gaps for later inserts.

    def __init__(self, launcher: Launcher, seed: int) -> None:
        super().__init__(launcher, seed)
        self._random = random.Random(seed)

    def wrapped(self, command: list[str]) -> list[str]:
        return self.launcher.command(command)

    def start(self) -> None:
        pass

    def load(self) -> None:
        self._run(self._command("fillrandom,compact"))

    def look_up(self, count: int) -> None:
        command = self._on_existing("readrandom", f"--reads={count}")
        outputs = self._run(command), self.launcher.run(command)
        found, expected = (re.findall(r"\(\d+ of \d+ found\)", output) for output in outputs)
        if not found or found != expected:
            raise Failure(f"{found} with flash, and {expected} without")

    def change_and_compact(self) -> None:
        # It reads first, as a server would have: a new process does not know what is hot.
        flags = ["--reads=100000", f"--writes={self.row_count // 75}"]
        self._run(self._on_existing("readrandom,overwrite,compact", *flags))

    def check_changes(self) -> None:
        ldb = ["ldb", f"--db={self.launcher.data}", "--hex"]
        keys = self.launcher.run([*ldb, "scan", "--no_value"]).split()
        gets = "".join(f"get {key}\n" for key in self._random.sample(keys, 50_000))
        command = [*ldb, "query"]
        expected = self.launcher.run(command, gets)
        if "==>" not in expected or self.launcher.run(self.wrapped(command), gets) != expected:
            raise Failure("ldb gets other values with the flash")

    def crash(self) -> None:
        enough = self.launcher.disk_reads() + 20_000
        command = self._on_existing("readrandom", "--duration=600")
        self.process = self.launcher.start(self.wrapped(command))
        while self.launcher.disk_reads() < enough:
            if self.process.poll() is not None:
                raise Failure("db_bench ended before it was killed")
            time.sleep(0.01)
        self.kill()

    def _command(self, benchmarks: str) -> list[str]:
        return [
            "db_bench",
            f"--db={self.launcher.data}",
            f"--benchmarks={benchmarks}",
            f"--seed={self._random.randrange(1, 2**31)}",
            f"--num={self.row_count}",
            f"--value_size={self.value_bytes}",
            "--compression_ratio=1",
            f"--cache_size={BLOCK_CACHE_BYTES}",
            "--read_random_exp_range=13",  # About ln(rows), which makes it Zipf 1.
        ]

    def _on_existing(self, benchmarks: str, *flags: str) -> list[str]:
        return [*self._command(benchmarks), "--use_existing_db", *flags]

    def _run(self, command: list[str]) -> str:
        return self.launcher.run(self.wrapped(command))


class DbBenchByUri(DbBench):
    """The same with libwarmstone.so and --fs_uri, since db_bench cannot attach."""

    def wrapped(self, command: list[str]) -> list[str]:
        launcher = self.launcher
        if launcher.flash_bytes == 0:
            return launcher.counted(command)
        uri = f"--fs_uri=id=warmstone;path={launcher.flash};size={launcher.flash_bytes}"
        library = launcher.warmstone.parent.parent / "libwarmstone.so"
        return launcher.counted([*command, uri], in_front=str(library))
