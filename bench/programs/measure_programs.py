"""Measures unmodified programs under `warmstone run`. run.sh installs them, and starts this."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

from db_bench import DbBench, DbBenchByUri
from embedded import Rocksdict, RocksdictBlobs, RocksdictDirect, RocksJava
from launcher import Failure, Launcher
from measured_program import Program
from myrocks import MyRocks

DATA_PER_FLASH = 6
WARMUP_LOOKUPS = 100_000
STEADY_LOOKUPS = 20_000
# About as many as the flash has blocks. Over many more, even an empty flash would look warm.
FIRST_LOOKUPS = 4000


@dataclass
class Warmth:
    """Disk reads per lookup."""

    no_flash: float
    empty_flash: float
    warm: float
    after_kill: float
    after_compaction: float


class Driver:
    def __init__(self, launcher: Launcher, seed: int) -> None:
        self._launcher = launcher
        self._seed = seed
        self._has_heading = False
        self.misses: list[str] = []

    def warmth(self, name: str, kind: type[Program]) -> Warmth:
        with self._scratch() as launcher, loaded(kind(launcher, self._seed)) as program:
            result = measure_warmth(program)
        if not self._has_heading:
            print_row("Disk reads per lookup", "no flash", "empty", "warm", "kill -9", "compaction")
            self._has_heading = True
        print_row(name, *(f"{figure:.3f}" for figure in astuple(result)))
        # Without this, a flash that does nothing would meet the other bounds.
        self._bound(f"{name}: warm, against no flash", result.warm / result.no_flash, 0.75)
        self._bound(f"{name}: after kill -9, against warm", result.after_kill / result.warm, 1.1)
        self._bound(
            f"{name}: after compaction, against warm", result.after_compaction / result.warm, 1.25
        )
        return result

    def rocksdict(self) -> None:
        self.warmth("rocksdict", Rocksdict)
        self.warmth("rocksdict, direct reads", RocksdictDirect)
        self.warmth("rocksdict, blob files", RocksdictBlobs)

    def db_bench(self) -> None:
        under_run = self.warmth("db_bench", DbBench)
        by_uri = self.warmth("db_bench --fs_uri", DbBenchByUri)
        self._bound("db_bench: warm, against --fs_uri", under_run.warm / by_uri.warm, 1.1)

    def slow_disk(self) -> None:
        delay_ms, clients = 8, 8

        def speed(server: MyRocks) -> float:
            server.launcher.delay_us = delay_ms * 1000
            restart(server)
            server.requests_a_second(clients, 100)  # Fills the block cache.
            return server.requests_a_second(clients, 1000)

        with self._scratch() as launcher, loaded(server := MyRocks(launcher, self._seed)):
            without = speed(server)
            launcher.delay_us = 0
            add_flash(server)
            server.look_up(WARMUP_LOOKUPS)
            with_flash = speed(server)
        print(
            f"MyRocks, {clients} clients, emulated disk of {delay_ms} ms: {without:,.0f} requests"
            f" a second without flash, {with_flash:,.0f} with it ({with_flash / without:.2f}x)"
        )

    def pass_through(self) -> None:
        with self._scratch() as launcher:
            file = launcher.folder / "no_table"
            file.write_bytes(bytes(4096))
            launcher.flash_bytes = 16 * 2**20
            command = launcher.with_flash([str(launcher.tools / "pass_through"), str(file)])
            without, with_library, ratio = map(float, launcher.run(command).split())
        print(
            f"A read that passes through: {without:.0f} ns without the library,"
            f" {with_library:.0f} ns with it ({ratio - 1:+.1%})"
        )
        self._bound("a read that passes through, against a plain one", ratio, 1.02)

    def _bound(self, what: str, ratio: float, most: float) -> None:
        if ratio > most:
            self.misses.append(f"{what}: {ratio:.3f} times, and the bound is {most}")

    @contextmanager
    def _scratch(self) -> Iterator[Launcher]:
        with tempfile.TemporaryDirectory(dir=self._launcher.folder) as folder:
            launcher = replace(self._launcher, folder=Path(folder))
            launcher.log.touch()
            try:
                yield launcher
            except Exception:
                print(launcher.log.read_text()[-4000:], file=sys.stderr)
                raise
            lines = launcher.log.read_text().splitlines()
            for message in dict.fromkeys(line for line in lines if line.startswith("warmstone: ")):
                print(message, file=sys.stderr)


@contextmanager
def loaded(program: Program) -> Iterator[Program]:
    try:
        program.start()
        program.load()
        yield program
    finally:
        program.kill()


def restart(program: Program) -> None:
    program.kill()
    program.start()


def add_flash(program: Program) -> None:
    program.launcher.flash_bytes = program.launcher.data_bytes() // DATA_PER_FLASH
    restart(program)


def measure_warmth(program: Program) -> Warmth:
    launcher = program.launcher

    def reads_per_lookup(lookups: int) -> float:
        before = launcher.disk_reads()
        program.look_up(lookups)
        return (launcher.disk_reads() - before) / lookups

    no_flash = reads_per_lookup(STEADY_LOOKUPS)
    add_flash(program)
    empty_flash = reads_per_lookup(FIRST_LOOKUPS)
    program.look_up(WARMUP_LOOKUPS)
    warm = reads_per_lookup(STEADY_LOOKUPS)

    program.crash()
    program.start()
    after_kill = reads_per_lookup(FIRST_LOOKUPS)

    program.look_up(WARMUP_LOOKUPS // 2)
    old_tables = set(launcher.data.rglob("*.sst"))
    program.change_and_compact()
    after_compaction = reads_per_lookup(FIRST_LOOKUPS)
    if sum(table.stat().st_size for table in old_tables if table.exists()) > 64 * 1024:
        raise Failure("the compaction did not rewrite the tables")  # MyRocks' catalogue may stay.
    program.check_changes()
    return Warmth(no_flash, empty_flash, warm, after_kill, after_compaction)


def print_row(name: str, *cells: str) -> None:
    print(f"{name:24}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


MEASUREMENTS: dict[str, Callable[[Driver], object]] = {
    "rocksdict": Driver.rocksdict,
    "java": partial(Driver.warmth, name="RocksJava", kind=RocksJava),
    "myrocks": partial(Driver.warmth, name="MyRocks", kind=MyRocks),
    "db_bench": Driver.db_bench,
    "slow_disk": Driver.slow_disk,
    "pass_through": Driver.pass_through,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warmstone", type=Path, required=True)
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("names", nargs="+", choices=MEASUREMENTS)
    arguments = parser.parse_args()

    print(f"Seed {arguments.seed}", flush=True)
    # Not in /tmp, which often lacks direct I/O.
    launcher = Launcher(arguments.warmstone.resolve(), arguments.tools.resolve(), Path("/var/tmp"))
    driver = Driver(launcher, arguments.seed)
    try:
        for name in arguments.names:
            MEASUREMENTS[name](driver)
    except Failure as failure:
        driver.misses.append(str(failure))
    if driver.misses:
        sys.exit("\n".join(f"FAILED: {miss}" for miss in driver.misses))


if __name__ == "__main__":
    main()
