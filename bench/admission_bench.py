#!/usr/bin/env python3
"""Measure how admission copes with scans, updates, uniform keys, a moving hot set and crashes.

Each comparison runs warmstone_bench on both sides with the same data, requests and DRAM:
500,000 rows of 200 bytes, 1 MiB of DRAM cache, 8 MiB of flash, and Zipf 0.99 unless it says
otherwise. All together take about ten minutes.
"""

import argparse
import collections
import itertools
import json
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROWS = 500_000
WARMUP_GETS = 750_000
SHAPE = [
    f"--num={ROWS}",
    "--value_size=200",
    "--compression_type=zstd",
    "--bloom_bits=10",
    "--cache_size=1M",
]
ZIPF = "--key_dist=zipf"

Result = dict[str, Any]


class Store:
    """A database and its flash, in a folder of their own."""

    def __init__(self, bench: str, folder: Path, shape: list[str] = SHAPE) -> None:
        self.bench = bench
        self.folder = folder
        self.shape = shape

    def copy(self) -> "Store":
        folder = Path(tempfile.mkdtemp(dir=self.folder.parent))
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Store(self.bench, folder, self.shape)

    def command(self, steps: str, *flags: str, flash: bool = True) -> list[str]:
        command = [self.bench, f"--db={self.folder}/db", *self.shape, f"--benchmarks={steps}"]
        command += flags
        if not steps.startswith("fill"):
            command.append("--use_existing_db")
        if flash:
            command += [f"--flash_path={self.folder}/flash", "--flash_size=8M"]
        return command

    def run(self, steps: str, *flags: str, flash: bool = True) -> list[Result]:
        report = self.folder / "report.json"
        command = self.command(steps, *flags, f"--json={report}", flash=flash)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        results: list[Result] = json.loads(report.read_text())["results"]
        return results


class Stores:
    """The starting points that the comparisons copy."""

    def __init__(self, bench: str, scratch: Path) -> None:
        self.loaded = Store(bench, scratch / "loaded")
        self.loaded.folder.mkdir()
        self.loaded.run("fillseq,compact", flash=False)
        self.warmed: Store | None = None

    def cold(self) -> Store:
        return self.loaded.copy()

    def warm(self) -> Store:
        if self.warmed is None:
            self.warmed = self.cold()
            self.warmed.run("readrandom", ZIPF, f"--reads={WARMUP_GETS}", "--seed=1")
        return self.warmed.copy()


def reads_per_op(result: Result) -> float:
    """Without the reads of a compaction that happens to run meanwhile."""
    return float((result["disk"]["reads"] - result["disk"]["background_reads"]) / result["ops"])


def scan(stores: Stores) -> None:
    after = {}
    for scans in ("no scan", "auto", "always"):
        store = stores.warm()
        if scans != "no scan":
            store.run("readseq", f"--flash_scans={scans}")
        after[scans] = reads_per_op(store.run("readrandom", ZIPF, "--reads=20000", "--seed=2")[0])
    print(f"Disk reads per Get with no scan before: {after['no scan']:.3f}")
    for scans in ("auto", "always"):
        change = after[scans] / after["no scan"] - 1
        print(f"  after a full scan with scans={scans}: {after[scans]:.3f} ({change:+.1%})")


def updates(stores: Stores) -> None:
    # Small write buffers and files, so that the work goes through many flushes and compactions.
    tree = ["--write_buffer_size=2M", "--target_file_size_base=4M", "--max_bytes_for_level_base=8M"]
    for percent in (5, 50):
        print(f"Disk reads per operation with {percent}% updates, compaction's included:")
        for mode in ("auto", "blocks"):
            warming, warm = stores.cold().run(
                "readrandomwriterandom,readrandomwriterandom",
                *(ZIPF, "--reads=1000000", "--seed=1", *tree),
                *(f"--readwritepercent={100 - percent}", f"--flash_mode={mode}"),
            )
            print(f"  {mode}: {reads_per_op(warm):.3f} warm, {reads_per_op(warming):.3f} from cold")


def uniform(stores: Stores) -> None:
    devices = {
        "an emulated hdd:12 with an emulated ssd": [
            "--data_device=hdd:12",
            "--threads=16",
        ],
        "the one real device, read directly": ["--use_direct_reads"],
    }
    for name, flags in devices.items():
        store = stores.cold()
        store.run("readrandom", "--reads=150000")
        flash_flags = ["--flash_device=ssd"] if "emulated" in name else []
        ratios = []
        for _ in range(5):
            both = ["readrandom", "--duration=2", "--warmup_reads=5000", *flags]
            without = store.run(*both, flash=False)[0]["ops_per_sec"]
            ratios.append(store.run(*both, *flash_flags)[0]["ops_per_sec"] / without)
        ratios.sort()
        print(
            f"Uniform keys on {name}: {ratios[2]:.2f} of the throughput without flash "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f} in five pairs)"
        )


def lru_miss_ratios(windows: list[list[int]], capacity: int) -> list[float]:
    cached: collections.OrderedDict[int, None] = collections.OrderedDict()
    ratios = []
    for window in windows:
        misses = 0
        for key in window:
            misses += key not in cached
            cached[key] = None
            cached.move_to_end(key)
            if len(cached) > capacity:
                cached.popitem(last=False)
        ratios.append(misses / len(window))
    return ratios


def moving(stores: Stores) -> None:
    window_gets, windows_before, windows_after = 25_000, 30, 40

    def gets_until(ratios: list[float], level: float) -> str:
        reached = [i for i, ratio in enumerate(ratios) if ratio <= level]
        if not reached:
            return f"more than {len(ratios) * window_gets:,}"
        return f"{(reached[0] + 1) * window_gets:,}"

    zipf = list(itertools.accumulate((rank + 1) ** -0.99 for rank in range(ROWS)))
    hot = ROWS * 8 // 100
    hotspot = list(
        itertools.accumulate(0.9 / hot if rank < hot else 0.1 / ROWS for rank in range(ROWS))
    )
    works = {
        "Zipf": (zipf, [ZIPF]),
        "90% of Gets on 8% of the rows": (
            hotspot,
            ["--key_dist=hotspot", "--hotspot_data_fraction=0.08", "--hotspot_op_fraction=0.9"],
        ),
    }
    for name, (weights, flags) in works.items():
        store = stores.cold()
        ours: list[Result] = []
        requests: list[list[int]] = []
        chance = random.Random(1)
        for hot_set, count in enumerate((windows_before, windows_after)):
            steps = ",".join(["readrandom"] * count)
            ours += store.run(steps, *flags, f"--reads={window_gets}", f"--hot_set={hot_set}")
            by_rank = chance.sample(range(ROWS), ROWS)
            for _ in range(count):
                requests.append(chance.choices(by_rank, cum_weights=weights, k=window_gets))
        capacity = ours[windows_before - 1]["flash"]["entries"]
        sides = {
            "Warmstone": [reads_per_op(result) for result in ours],
            "LRU": lru_miss_ratios(requests, capacity),
        }
        steady = {
            side: sum(ratios[windows_before - 4 : windows_before]) / 4
            for side, ratios in sides.items()
        }
        print(f"After the hot set moves ({name}), beside an exact LRU of {capacity:,} rows:")
        for side, ratios in sides.items():
            after = ratios[windows_before:]
            print(
                f"  {side}: steady at {steady[side]:.3f} disk reads per Get; back within 10% of "
                f"that after {gets_until(after, steady[side] * 1.1)} Gets, and of the LRU's after "
                f"{gets_until(after, steady['LRU'] * 1.1)}"
            )


def kills(stores: Stores) -> None:
    rounds, kept = 20, 0
    store = stores.warm()
    work = [ZIPF, "--readwritepercent=50", "--write_buffer_size=1M", "--duration=600"]
    for _ in range(rounds):
        command = store.command("readrandomwriterandom", *work)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            time.sleep(random.uniform(0.5, 2))
            if process.poll() is not None:
                raise SystemExit("warmstone_bench ended before it was killed")
            process.kill()
        rows = store.run("readrandom", "--reads=1")[0]["flash"]["rows"]
        if rows > 1:
            kept += 1
        else:
            store = stores.warm()
    print(f"Rows were kept after {kept} of {rounds} kills under 50% updates, with 1 MiB buffers")


COMPARISONS: dict[str, Callable[[Stores], None]] = {
    comparison.__name__: comparison for comparison in (scan, updates, uniform, moving, kills)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the path of warmstone_bench")
    parser.add_argument("--only", action="append", choices=list(COMPARISONS))
    parser.add_argument("--scratch", default=".", help="a directory that allows direct I/O")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        stores = Stores(arguments.bench, Path(scratch).resolve())
        for name in arguments.only or COMPARISONS:
            COMPARISONS[name](stores)


if __name__ == "__main__":
    main()
