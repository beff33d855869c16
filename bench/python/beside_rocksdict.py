"""Measures the Python package beside rocksdict. run.sh installs that, and starts this."""

import argparse
import itertools
import multiprocessing
import os
import random
import statistics
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import rocksdict  # type: ignore[import-not-found]
import warmstone

T = TypeVar("T")

MIB = 1 << 20
VALUE_BYTES = 200
HOT_ROWS = 50_000
ROWS = 500_000
SMALL_CACHE_BYTES = 1 * MIB
FLASH_BYTES = ROWS * VALUE_BYTES // 6
EMULATED_READ_MS = 8
SIDES = ("rocksdict", "warmstone")


def key_of(row: int) -> bytes:
    return b"%016d" % row


def value_of(row: int) -> bytes:
    return random.Random(row).randbytes(VALUE_BYTES)


@contextmanager
def opened(side: str, name: str, cache_bytes: int) -> Iterator[Any]:
    """Both are mappings of bytes, with the same DRAM and filters. All else is as it comes."""
    if side == "warmstone":
        flash = f"path={name}.flash;size={FLASH_BYTES}"
        store = warmstone.open(f"{name}.{side}", flash, dram_cache_bytes=cache_bytes)
    else:
        blocks = rocksdict.BlockBasedOptions()
        blocks.set_block_cache(rocksdict.Cache(cache_bytes))
        blocks.set_bloom_filter(10, False)
        options = rocksdict.Options(raw_mode=True)
        options.set_block_based_table_factory(blocks)
        store = rocksdict.Rdict(f"{name}.{side}", options)
    try:
        yield store
    finally:
        store.close()


def load(store: Any, rows: int) -> None:
    for row in range(rows):
        store[key_of(row)] = value_of(row)
    store.flush()
    store.compact() if isinstance(store, warmstone.Store) else store.compact_range(None, None)


def check(store: Any, rows: list[int]) -> None:
    for row in rows:
        if store[key_of(row)] != value_of(row):
            raise SystemExit(f"row {row} is wrong")


def median_rates(turn: Callable[[Any], int], stores: list[Any], rounds: int) -> list[float]:
    """The sides take short turns, so that whatever else the machine does falls on both."""
    rates: list[list[float]] = [[] for _ in stores]
    for _, (store, own) in itertools.product(range(rounds), zip(stores, rates, strict=True)):
        start = time.perf_counter()
        own.append(turn(store) / (time.perf_counter() - start))
    return [statistics.median(own) for own in rates]


def gets_from_dram(seed: int) -> list[float]:
    rows = random.Random(seed).sample(range(HOT_ROWS), HOT_ROWS)
    keys = [key_of(row) for row in rows]

    def turn(store: Any) -> int:
        for key in keys:
            store[key]
        return len(keys)

    with opened(SIDES[0], "hot", 64 * MIB) as theirs, opened(SIDES[1], "hot", 64 * MIB) as ours:
        for store in (theirs, ours):
            load(store, HOT_ROWS)
            check(store, rows)
        return median_rates(turn, [theirs, ours], rounds=21)


def puts(seed: int) -> list[float]:
    chance, value, rounds = random.Random(seed), value_of(seed), 101
    turns = [[key_of(chance.randrange(10**9)) for _ in range(10_000)] for _ in range(rounds)]
    each_twice = (keys for keys in turns for _ in SIDES)

    def turn(store: Any) -> int:
        keys = next(each_twice)
        for key in keys:
            store[key] = value
        return len(keys)

    with opened(SIDES[0], "puts", 64 * MIB) as theirs, opened(SIDES[1], "puts", 64 * MIB) as ours:
        rates = median_rates(turn, [theirs, ours], rounds)
        if any(store[keys[0]] != value for store in (theirs, ours) for keys in turns):
            raise SystemExit("a put was lost")
        return rates


def disk_reads_per_get(side: str, seed: int) -> float:
    def disk_reads() -> int:
        return int(struct.unpack_from("Q", Path(os.environ["TABLE_READS_FILE"]).read_bytes())[0])

    chance = random.Random(seed)
    ranked = chance.sample(range(ROWS), ROWS)
    weights = list(itertools.accumulate(rank**-0.99 for rank in range(1, ROWS + 1)))
    with opened(side, "large", SMALL_CACHE_BYTES) as store:
        load(store, ROWS)
        check(store, chance.choices(ranked, cum_weights=weights, k=1_000_000))
        before, gets = disk_reads(), 100_000
        check(store, chance.choices(ranked, cum_weights=weights, k=gets))
        return (disk_reads() - before) / gets


def gets_by_threads(seed: int) -> list[float]:
    chance, rates = random.Random(seed), []
    with warmstone.open("large.warmstone", dram_cache_bytes=SMALL_CACHE_BYTES) as store:
        for threads in (1, 8):
            shares = [chance.sample(range(ROWS), 300) for _ in range(threads)]
            start = time.perf_counter()
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(check, itertools.repeat(store), shares))
            rates.append(sum(map(len, shares)) / (time.perf_counter() - start))
    return rates


def counted(counter: str, delay_ms: int, function: Callable[..., T], *arguments: object) -> T:
    """Calls it in a new process, whose reads of table files are counted and delayed."""
    os.environ["LD_PRELOAD"] = counter
    os.environ["TABLE_READS_FILE"] = os.path.abspath("table_reads")
    os.environ["TABLE_READS_DELAY_US"] = str(delay_ms * 1000)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def report(what: str, figures: list[float], least: float = 0, most: float = float("inf")) -> bool:
    ratio = figures[1] / figures[0]
    cells = "".join(f"{figure:12,.{0 if figure > 10 else 3}f}" for figure in figures)
    target = f"at least {least}" if least else f"at most {most}"
    is_met = least <= ratio <= most
    print(f"{what:44}{cells}{ratio:8.2f}x  {target}{'' if is_met else ': MISSED'}", flush=True)
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counter", required=True)
    parser.add_argument("--scratch", required=True)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    seed, counter = arguments.seed, arguments.counter

    with tempfile.TemporaryDirectory(dir=arguments.scratch) as directory:
        os.chdir(directory)
        print(f"{f'Seed {seed}':44}{SIDES[0]:>12}{SIDES[1]:>12}")
        met = [
            report("Gets a second, from DRAM", gets_from_dram(seed), least=1.5),
            report("Puts a second", puts(seed), least=0.9),
        ]
        reads = [counted(counter, 0, disk_reads_per_get, side, seed) for side in SIDES]
        met.append(report("Disk reads per Get, Zipf 0.99", reads, most=0.5))
        print(f"\n{f'Emulated disks, {EMULATED_READ_MS} ms a read':44}{'1 thread':>12}{'8':>12}")
        rates = counted(counter, EMULATED_READ_MS, gets_by_threads, seed)
        met.append(report("Gets a second, uniform and without flash", rates, least=5))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
