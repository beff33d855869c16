#!/usr/bin/env python3
"""Compare what `warmstone advise` predicts from one run without flash with runs on real flash.

Built-in works are measured once warm. A trace, one id a line and compressed by zstd, is measured
in its second half, with 2,000-byte rows, DRAM for 1% of them and flash for 5%, 10% and 20%. The
exit status is 1 if a prediction is off by more than 0.05 disk reads per Get.
"""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from admission_bench import SHAPE, ZIPF, Result, Store, reads_per_op

MIB = 1 << 20
TOLERANCE = 0.05
TRACE_ROW_BYTES = 16 + 2000


@dataclass
class Work:
    name: str
    shape: list[str]
    steps: str  # The last one is measured.
    flags: list[str]
    sizes: list[int]
    get_share: float = 1  # Of the operations.
    warm_up_flags: list[str] | None = None  # For a run of its own, before the measured one.


def warmed_reads(name: str, shape: list[str], gets: int, mibs: list[int], *flags: str) -> Work:
    steps = ",".join(["readrandom"] * 5)
    return Work(name, shape, steps, [*flags, f"--reads={gets // 5}"], [mib * MIB for mib in mibs])


WORKS = [
    warmed_reads("zipf", SHAPE, 1_000_000, [4, 8, 16], ZIPF),
    warmed_reads("blocks", SHAPE, 500_000, [4, 16], ZIPF, "--flash_mode=blocks"),
    warmed_reads("latest", SHAPE, 750_000, [4, 8], "--key_dist=latest"),
    Work(
        "updates",
        SHAPE,
        ",".join(["readrandomwriterandom"] * 5),
        [ZIPF, "--reads=150000", "--readwritepercent=90", "--write_buffer_size=2M"],
        [4 * MIB, 8 * MIB],
        get_share=0.9,
    ),
]


def trace_work(file: Path, scratch: Path) -> Work:
    name = file.name.split(".")[0]
    ids = [int(word) for word in subprocess.check_output(["zstd", "-dc", file]).split()]
    rows = max(ids) + 1
    shuffled = random.Random(1).sample(range(rows), rows)
    first, second = scratch / f"{name}-1.txt", scratch / f"{name}-2.txt"
    for trace, half in ((first, ids[: len(ids) // 2]), (second, ids[len(ids) // 2 :])):
        trace.write_text("".join(f"{shuffled[number]}\n" for number in half))
    shape = [f"--num={rows}", "--value_size=2000", "--compression_type=none", "--bloom_bits=10"]
    shape += ["--compression_ratio=1", f"--cache_size={rows // 100 * TRACE_ROW_BYTES}"]
    sizes = [rows * percent // 100 * TRACE_ROW_BYTES for percent in (5, 10, 20)]
    return Work(name, shape, "replay", [f"--trace={second}"], sizes, 1, [f"--trace={first}"])


def run(store: Store, work: Work, *flash_flags: str) -> Result:
    if work.warm_up_flags:
        store.run(work.steps, *work.warm_up_flags, *flash_flags, flash=False)
    return store.run(work.steps, *work.flags, *flash_flags, flash=False)[-1]


def measure(loaded: Store, work: Work, size: int) -> tuple[float, float]:
    """Disk reads and flash bytes written, for one Get."""
    store = loaded.copy()
    flash = [f"--flash_path={store.folder}/flash", f"--flash_size={size}"]
    result = run(store, work, *flash)
    shutil.rmtree(store.folder)
    written = result["flash"]["bytes_written"] / result["ops"]
    return reads_per_op(result) / work.get_share, written / work.get_share


def predict(tool: str, store: Store, work: Work) -> list[tuple[float, float]]:
    run(store, work)
    sizes = ",".join(str(size) for size in work.sizes)
    command = [tool, "advise", f"{store.folder}/db", f"--sizes={sizes}", "--json"]
    forecasts = json.loads(subprocess.check_output(command))["forecasts"]
    return [(one["disk_reads_per_get"], one["flash_bytes_written_per_get"]) for one in forecasts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of warmstone and warmstone_bench")
    parser.add_argument("traces", nargs="*", type=Path)
    parser.add_argument("--only", action="append", metavar="NAME", help="a work or a trace")
    parser.add_argument("--scratch", default=".")
    parser.add_argument("--measured", type=Path, help="a file that keeps the runs on flash")
    arguments = parser.parse_intermixed_args()
    kept = arguments.measured
    measured = json.loads(kept.read_text()) if kept and kept.exists() else {}
    worst = 0.0
    print("| Work | Flash | Predicted | Measured | Error | Bytes written, predicted | Measured |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        scratch = Path(folder).resolve()
        for work in WORKS + [trace_work(file, scratch) for file in arguments.traces]:
            if arguments.only and work.name not in arguments.only:
                continue
            store = Store(f"{arguments.programs}/warmstone_bench", scratch / work.name, work.shape)
            store.folder.mkdir()
            store.run("fillseq,compact", flash=False)
            if work.name not in measured:
                measured[work.name] = [measure(store, work, size) for size in work.sizes]
                if kept:
                    kept.write_text(json.dumps(measured))
            predicted = predict(f"{arguments.programs}/warmstone", store, work)
            for size, guess, truth in zip(work.sizes, predicted, measured[work.name], strict=True):
                worst = max(worst, abs(guess[0] - truth[0]))
                figures = f"{guess[0]:.3f} | {truth[0]:.3f} | {guess[0] - truth[0]:+.3f}"
                figures += f" | {guess[1]:.0f} | {truth[1]:.0f}"
                print(f"| {work.name} | {size / MIB:.3g} MiB | {figures} |", flush=True)
            shutil.rmtree(store.folder)
    raise SystemExit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
