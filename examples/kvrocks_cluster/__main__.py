"""Starts the cluster, runs what was asked for, and stops it whatever happens."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from . import measure
from .checks import Failure
from .client import RequestError
from .cluster import Cluster
from .drills import Drills
from .node import Programs
from .workload import Workload

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LOG_LINES = 10


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="See run.sh --help.")
    for name in ("kvrocks", "warmstone", "counter", "scratch"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--drills", action="store_true")
    parser.add_argument("--slow-disk", action="store_true")
    return parser.parse_args()


def run(cluster: Cluster, arguments: argparse.Namespace) -> None:
    cluster.start()
    ports = ", ".join(str(node.port) for node in cluster.nodes)
    print(f"Kvrocks is on ports {ports}. The seed is {arguments.seed}.")
    workload = Workload(arguments.seed)
    measure.load(cluster, workload)
    measure.compare(cluster, workload)
    if arguments.drills:
        Drills(cluster, workload, arguments.seed).run()
    if arguments.slow_disk:
        measure.compare_on_slow_disks(cluster, workload)
    for node in cluster.nodes:
        node.stop()
    print(f"\nAll {workload.checked:,} answers were right, and no request failed.")


def print_logs(cluster: Cluster) -> None:
    for node in cluster.nodes:
        lines = node.log.read_text(errors="replace").splitlines()
        ours = [line for line in lines[:-LOG_LINES] if line.startswith("warmstone: ")]
        for line in ours + lines[-LOG_LINES:]:
            print(f"{node.name}: {line}", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    programs = Programs(arguments.kvrocks, arguments.warmstone, arguments.counter)
    # Not in /tmp, which often lacks direct I/O.
    with tempfile.TemporaryDirectory(prefix="nodes.", dir=arguments.scratch) as directory:
        cluster = Cluster(Path(directory), programs)
        try:
            run(cluster, arguments)
        except (Failure, *RequestError) as error:
            print_logs(cluster)
            sys.exit(f"kvrocks_cluster: failed with seed {arguments.seed}: {error}")
        finally:
            for number in STOP_SIGNALS:  # A second Ctrl-C must not cut this short.
                signal.signal(number, signal.SIG_IGN)
            cluster.close()


main()
