"""Loads the cluster, and measures it without and with flash."""

import time

from .checks import require
from .cluster import Cluster
from .node import Node
from .workload import KEYS, ZIPF_EXPONENT, Workload

MIB = 1 << 20
DATA_PER_FLASH = 6

# For each node. The short count is over before an empty flash has filled.
SHORT_GETS = 5_000
WARM_UP_GETS = 25_000
STEADY_GETS = 20_000

EMULATED_READ_MS = 4
TIMED_GETS = 12_000


def reads_per_get(cluster: Cluster, workload: Workload, node: Node, gets: int) -> float:
    """Sends new skewed Gets for the keys of one master."""
    before = node.disk_reads()
    workload.read(cluster.client, workload.skewed(gets, cluster.slots[node]))
    return (node.disk_reads() - before) / gets


def load(cluster: Cluster, workload: Workload) -> None:
    workload.write(cluster.client, workload.rows())
    for node in cluster.nodes:
        node.compact()
        node.flash_bytes = node.data_bytes() // DATA_PER_FLASH


def compare(cluster: Cluster, workload: Workload) -> None:
    """Prints each node's disk reads, and leaves the nodes with warm flash."""

    def each_node(gets: int) -> list[float]:
        return [reads_per_get(cluster, workload, node, gets) for node in cluster.nodes]

    each_node(SHORT_GETS)
    without = each_node(STEADY_GETS)
    cluster.restart(flash=True)
    empty = each_node(SHORT_GETS)
    each_node(WARM_UP_GETS)
    warm = each_node(STEADY_GETS)

    print(f"\nZipf {ZIPF_EXPONENT} Gets of {KEYS:,} keys, with 1 MiB of block cache on each node\n")
    print(f"{'MiB':>20}{'Disk reads per Get':>38}")
    print(f"{'data':>13}{'flash':>7}{'no flash':>12}{'empty flash':>13}{'warm flash':>13}")
    for i, node in enumerate(cluster.nodes):
        sizes = f"{node.data_bytes() / MIB:7.1f}{node.flash_bytes / MIB:7.1f}"
        print(f"{node.name}{sizes}{without[i]:12.3f}{empty[i]:13.3f}{warm[i]:13.3f}")
    for i, node in enumerate(cluster.nodes):
        require(0 < warm[i] < without[i], f"flash saved {node.name} no disk reads")


def compare_on_slow_disks(cluster: Cluster, workload: Workload) -> None:
    """Prints the Gets a second. The flash must be warm."""

    def gets_per_second(*, flash: bool) -> float:
        cluster.restart(flash=flash, disk_delay_us=EMULATED_READ_MS * 1000)
        workload.read(cluster.client, workload.skewed(TIMED_GETS // 4))  # Fills the DRAM.
        rows = workload.skewed(TIMED_GETS)
        start = time.monotonic()
        workload.read(cluster.client, rows)
        return TIMED_GETS / (time.monotonic() - start)

    print(f"\nEach node on an emulated disk: {EMULATED_READ_MS} ms a read, one Get at a time\n")
    without = gets_per_second(flash=False)
    print(f"emulated disk alone       {without:6.0f} Gets/s")
    warm = gets_per_second(flash=True)
    print(f"emulated disk with flash  {warm:6.0f} Gets/s, {warm / without:.2f} times as many")
