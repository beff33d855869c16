"""What happens to a cluster in service. A wrong answer or a failed request ends any drill."""

import os
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .checks import require
from .cluster import Cluster
from .measure import SHORT_GETS, STEADY_GETS, reads_per_get
from .node import Node
from .workload import PIPELINE_DEPTH, Workload

AFTER_KILL_BOUND = 1.10
AFTER_COMPACTION_BOUND = 1.25
REWRITTEN_KEYS = 500
MIGRATED_SLOTS = 1_000
PAGE_BYTES = 4096


def scribble(file: Path, seed: int) -> None:
    """Overwrites a few bytes in half of the pages."""
    chance = random.Random(seed)
    with file.open("r+b", buffering=0) as device:
        for page in range(0, file.stat().st_size, PAGE_BYTES):
            if chance.random() < 0.5:
                os.pwrite(device.fileno(), chance.randbytes(8), page + chance.randrange(4088))


def wipe(file: Path) -> None:
    with file.open("r+b") as device:
        device.write(bytes(file.stat().st_size))


class Drills:
    def __init__(self, cluster: Cluster, workload: Workload, seed: int) -> None:
        self._cluster = cluster
        self._workload = workload
        self._seed = seed

    def run(self) -> None:
        """The flash must be warm."""
        first, second, third = self._cluster.nodes
        print(f"\n{'Disk reads per Get':>64}\n{'steady':>48}{'after':>8}{'ratio':>8}{'bound':>8}")
        self.kill(first)
        self.compact(second)
        self.ruin_flash(third)
        print()
        self.migrate(first, second)
        self.add_replica(second)

    def kill(self, node: Node) -> None:
        steady = self._measure(node, STEADY_GETS)
        node.kill()
        node.start(flash=True)
        self._cluster.reconnect()
        self._report(node, "killed with -9 and restarted", steady, AFTER_KILL_BOUND)

    def compact(self, node: Node) -> None:
        steady = self._measure(node, STEADY_GETS)
        # Values of new lengths, so that the new files are not copies of the old.
        rows = self._workload.uniform(REWRITTEN_KEYS, self._cluster.slots[node])
        self._workload.write(self._cluster.client, rows)
        node.compact()
        self._report(node, "fully compacted", steady, AFTER_COMPACTION_BOUND)
        self._workload.read(self._cluster.client, rows)

    def ruin_flash(self, node: Node) -> None:
        steady = self._measure(node, STEADY_GETS)
        file = node.flash / "warmstone.flash"
        slots = self._cluster.slots[node]
        self._under_load(lambda: scribble(file, self._seed), slots)
        self._report(node, "flash damaged under load", steady)
        self._under_load(lambda: wipe(file), slots)
        self._report(node, "flash wiped under load", steady)
        self._workload.read(self._cluster.client, self._workload.rows(slots))

    def migrate(self, source: Node, target: Node) -> None:
        slots = self._cluster.slots[source]
        rows = self._workload.rows(slots[-MIGRATED_SLOTS:])
        self._under_load(lambda: self._cluster.migrate(source, target, MIGRATED_SLOTS), slots)
        target.compact()  # Or the rows would be read from its memtable.
        self._workload.read(target.client, rows)
        self._workload.read(self._cluster.client, rows)
        print(
            f"{MIGRATED_SLOTS:,} slots moved from {source.name} to {target.name} under load,"
            f" which has all {len(rows):,} of their keys."
        )

    def add_replica(self, master: Node) -> None:
        slots = self._cluster.slots[master]
        replica = self._cluster.add_replica(master)
        self._under_load(lambda: self._cluster.wait_for_replica(replica), slots)
        self._workload.write(self._cluster.client, self._workload.uniform(REWRITTEN_KEYS, slots))
        self._cluster.wait_for_replica(replica)

        replica.command("READONLY")
        self._workload.read(replica.client, self._workload.skewed(STEADY_GETS, slots))
        before = replica.disk_reads()
        self._workload.read(replica.client, self._workload.skewed(SHORT_GETS, slots))
        reads = (replica.disk_reads() - before) / SHORT_GETS
        rows = self._workload.rows(slots)
        self._workload.read(replica.client, rows)
        print(
            f"{replica.name} joined as a replica of {master.name} under load, has all {len(rows):,}"
            f" keys, and warms to {reads:.3f}."
        )

    def _measure(self, node: Node, gets: int) -> float:
        return reads_per_get(self._cluster, self._workload, node, gets)

    def _report(self, node: Node, event: str, steady: float, bound: float | None = None) -> None:
        after = self._measure(node, SHORT_GETS)
        figures = f"{steady:8.3f}{after:8.3f}{after / steady:8.2f}"
        print(f"{node.name}: {event:32}{figures}" + (f"{bound:8.2f}" if bound else ""))
        require(not bound or after <= steady * bound, f"{node.name} is not warm once {event}")

    def _under_load(self, action: Callable[[], None], slots: range) -> None:
        """Sends Gets from before the action starts until it has ended."""

        def soon() -> None:
            time.sleep(0.05)
            action()

        # Not joined on failure: the action may wait for a node, until that is stopped.
        executor = ThreadPoolExecutor(1)
        outcome = executor.submit(soon)
        # Drawn in advance, so that timing does not change the requests of later drills.
        rows = self._workload.skewed(20 * PIPELINE_DEPTH, slots)
        start = 0
        while not outcome.done():
            self._workload.read(self._cluster.client, rows[start : start + PIPELINE_DEPTH])
            start = (start + PIPELINE_DEPTH) % len(rows)
        executor.shutdown()
        outcome.result()
