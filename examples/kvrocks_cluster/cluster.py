"""The nodes and who has which slots. Kvrocks has no gossip: each node is told the whole layout."""

from pathlib import Path

from .checks import wait_until
from .client import HOST, Client, connect_to_cluster
from .node import Node, Programs

SLOTS = 16384
MASTERS = 3


class Cluster:
    def __init__(self, directory: Path, programs: Programs) -> None:
        self.nodes: list[Node] = []
        self.slots: dict[Node, range] = {}
        self.client: Client = None
        self._master_of: dict[Node, Node] = {}
        self._version = 0
        self._directory = directory
        self._programs = programs

    def start(self) -> None:
        """Starts the masters, empty and without flash."""
        for i in range(MASTERS):
            node = self._add_node()
            node.start(flash=False)
            self.slots[node] = range(SLOTS * i // MASTERS, SLOTS * (i + 1) // MASTERS)
        self._publish_layout()
        self.reconnect()

    def restart(self, *, flash: bool, disk_delay_us: int = 0) -> None:
        for node in self.nodes:
            node.stop()
            node.start(flash=flash, disk_delay_us=disk_delay_us)
        self.reconnect()

    def reconnect(self) -> None:
        if self.client:
            self.client.close()
        self.client = connect_to_cluster(self.nodes[0].port)

    def migrate(self, source: Node, target: Node, count: int) -> None:
        """Moves the last slots of a master to the master whose slots follow them."""
        moved = self.slots[source][-count:]
        assert moved.stop == self.slots[target].start
        source.command("CLUSTERX", "MIGRATE", f"{moved[0]}-{moved[-1]}", target.id, "SYNC", 0)
        self.slots[source] = range(self.slots[source].start, moved.start)
        self.slots[target] = range(moved.start, self.slots[target].stop)
        # The target learns first, or it would send clients back to the source.
        self._publish_layout(first=target)

    def add_replica(self, master: Node) -> Node:
        """Starts a node with flash. It copies the master in the background."""
        replica = self._add_node()
        replica.flash_bytes = master.flash_bytes
        replica.start(flash=True)
        self._master_of[replica] = master
        self._publish_layout()
        return replica

    def wait_for_replica(self, replica: Node) -> None:
        """Waits until it has all that was written before the call."""
        written = self._master_of[replica].client.info("replication")["master_repl_offset"]

        def caught_up() -> bool:
            state = replica.client.info("replication")
            linked = state.get("master_link_status") == "up"
            return bool(linked and state["slave_repl_offset"] >= written)

        wait_until(caught_up, f"{replica.name} to catch up")

    def close(self) -> None:
        for node in self.nodes:
            node.close()

    def _add_node(self) -> Node:
        number = len(self.nodes) + 1
        self.nodes.append(Node(f"node {number}", self._directory / str(number), self._programs))
        return self.nodes[-1]

    def _publish_layout(self, first: Node | None = None) -> None:
        roles = {node: f"master - {slots[0]}-{slots[-1]}" for node, slots in self.slots.items()}
        roles |= {node: f"slave {master.id}" for node, master in self._master_of.items()}
        layout = "\n".join(f"{node.id} {HOST} {node.port} {role}" for node, role in roles.items())
        self._version += 1
        for node in sorted(self.nodes, key=lambda node: node is not first):
            node.command("CLUSTERX", "SETNODEID", node.id)
            node.command("CLUSTERX", "SETNODES", layout, self._version)
