#!/usr/bin/env python3
"""Compare what `warmstone advise` predicts from one run without flash with runs on real flash.

Built-in works are measured once warm. A trace, one id a line and compressed by zstd, is measured
from cold, with 2,000-byte rows, DRAM for 1% of them and flash for 5%, 10% and 20%. The exit status
is 1 if a prediction is off by more than 0.05 disk reads per Get.
"""

import argparse
import json
import random
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from admission_bench import SHAPE, ZIPF, Store, reads_per_op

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


def warmed_reads(name: str, shape: list[str], gets: int, mibs: list[int], *flags: str) -> Work:
    steps = ",".join(["readrandom"] * 5)
    return Work(name, shape, steps, [*flags, f"--reads={gets // 5}"], [mib * MIB for mib in mibs])


ZIPF_SHAPE = [*SHAPE, "--num=2000000", "--cache_size=4M"]
WORKS = [
    warmed_reads("zipf", ZIPF_SHAPE, 3_750_000, [8, 32, 64], ZIPF),
    warmed_reads("blocks", SHAPE, 750_000, [4, 12, 32], ZIPF, "--flash_mode=blocks"),
    warmed_reads("latest", SHAPE, 750_000, [4, 8, 16], "--key_dist=latest"),
    Work(
        "updates",
        SHAPE,
        ",".join(["readrandomwriterandom"] * 5),
        [ZIPF, "--reads=200000", "--readwritepercent=90", "--write_buffer_size=2M"],
        [4 * MIB, 8 * MIB, 16 * MIB],
        get_share=0.9,
    ),
]


def trace_work(file: Path, scratch: Path) -> Work:
    name = file.name.split(".")[0]
    ids = [int(word) for word in subprocess.check_output(["zstd", "-dc", file]).split()]
    rows = max(ids) + 1
    shuffled = random.Random(1).sample(range(rows), rows)
    trace = scratch / f"{name}.txt"
    trace.write_text("".join(f"{shuffled[number]}\n" for number in ids))
    shape = [f"--num={rows}", "--value_size=2000", "--compression_type=none", "--bloom_bits=10"]
    shape += ["--compression_ratio=1", f"--cache_size={rows // 100 * TRACE_ROW_BYTES}"]
    sizes = [rows * percent // 100 * TRACE_ROW_BYTES for percent in (5, 10, 20)]
    return Work(name, shape, "replay", [f"--trace={trace}"], sizes)


def measure(loaded: Store, work: Work, size: int) -> float:
    store = loaded.copy()
    flash = [f"--flash_path={store.folder}/flash", f"--flash_size={size}"]
    result = store.run(work.steps, *work.flags, *flash, flash=False)[-1]
    shutil.rmtree(store.folder)
    return reads_per_op(result) / work.get_share


def predict(tool: str, store: Store, work: Work) -> list[float]:
    store.run(work.steps, *work.flags, flash=False)
    sizes = ",".join(str(size) for size in work.sizes)
    command = [tool, "advise", f"{store.folder}/db", f"--sizes={sizes}", "--json"]
    forecasts = json.loads(subprocess.check_output(command))["forecasts"]
    return [forecast["disk_reads_per_get"] for forecast in forecasts]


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
    print("| Work | Flash | Predicted | Measured | Error |\n|---|--:|--:|--:|--:|")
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
                worst = max(worst, abs(guess - truth))
                figures = f"{guess:.3f} | {truth:.3f} | {guess - truth:+.3f}"
                print(f"| {work.name} | {size / MIB:.3g} MiB | {figures} |", flush=True)
            shutil.rmtree(store.folder)
    raise SystemExit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
