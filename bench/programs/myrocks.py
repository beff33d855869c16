"""MariaDB with its RocksDB engine: a private server that listens only on a socket."""

import getpass
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pymysql  # type: ignore[import-untyped, unused-ignore]
from launcher import Failure
from measured_program import BLOCK_CACHE_BYTES, Server


class MyRocks(Server):
    def start(self) -> None:
        launcher = self.launcher
        flags = ["--no-defaults", f"--datadir={launcher.data}", f"--user={getpass.getuser()}"]
        if not launcher.data.exists():
            # No password: only its owner can enter the folder that has the socket.
            launcher.run(["mariadb-install-db", *flags, "--auth-root-authentication-method=normal"])
        flags += [
            "--skip-networking",
            f"--socket={launcher.folder}/socket",
            f"--plugin-dir={launcher.tools}/myrocks/usr/lib/mysql/plugin",
            "--plugin-load-add=ha_rocksdb",
            f"--rocksdb-block-cache-size={BLOCK_CACHE_BYTES}",
            # Or its indexes would need a block cache that is large beside so few rows.
            "--rocksdb-cache-index-and-filter-blocks=OFF",
        ]
        server = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
        self.process = launcher.start(launcher.command([server, *flags]))
        self._cursor = self._connect()

    def load(self) -> None:
        self._cursor.execute("CREATE DATABASE bench")
        self._cursor.execute(
            f"CREATE TABLE bench.t (k BIGINT PRIMARY KEY, v VARBINARY({self.value_bytes}))"
            " ENGINE=ROCKSDB"
        )
        super().load()

    def put(self, rows: list[tuple[int, str]]) -> None:
        values = ",".join(f"({key},x'{value}')" for key, value in rows)
        self._cursor.execute(f"REPLACE INTO bench.t VALUES {values}")

    def get(self, keys: list[int]) -> list[str]:
        return select(self._cursor, keys)

    def compact(self) -> None:
        self._cursor.execute("SET GLOBAL rocksdb_force_flush_memtable_now = ON")
        self._cursor.execute("SET GLOBAL rocksdb_compact_cf = 'default'")

    def requests_a_second(self, clients: int, requests_each: int) -> float:
        cursors = [self._connect() for _ in range(clients)]
        draws = [self.rows.draw(requests_each) for _ in range(clients)]
        started = time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            answers = list(pool.map(select, cursors, draws))
        seconds = time.monotonic() - started
        for keys, values in zip(draws, answers, strict=True):
            self.check(keys, values)
        return clients * requests_each / seconds

    def _connect(self) -> Any:
        socket = f"{self.launcher.folder}/socket"
        deadline = time.monotonic() + 60
        while True:
            try:
                return pymysql.connect(unix_socket=socket, user="root", autocommit=True).cursor()
            except pymysql.OperationalError as error:
                if not self.process or self.process.poll() is not None:
                    raise Failure("the server ended") from error
                if time.monotonic() > deadline:
                    raise Failure("the server does not answer") from error
                time.sleep(0.05)


def select(cursor: Any, keys: list[int]) -> list[str]:
    values = []
    for key in keys:
        found = cursor.execute(f"SELECT v FROM bench.t WHERE k = {key}")
        values.append(cursor.fetchone()[0].hex() if found else "-")
    return values
