"""Connections by redis-py. They never retry after an error, so a failed request is seen."""

from typing import Any

# Only run.sh's environment has redis-py.
import redis  # type: ignore[import-not-found, unused-ignore]

from .checks import PATIENCE_SECONDS

HOST = "127.0.0.1"
Client = Any
RequestError = (redis.RedisError, redis.exceptions.RedisClusterException)


def _options(port: int) -> dict[str, Any]:
    return {
        "host": HOST,
        "port": port,
        "protocol": 2,
        "socket_timeout": PATIENCE_SECONDS,
        "retry": redis.retry.Retry(redis.backoff.NoBackoff(), 0),
    }


def connect_to_node(port: int) -> Client:
    return redis.Redis(**_options(port))


def connect_to_cluster(port: int) -> Client:
    """Learns the other nodes from this one, and follows slots when they move."""
    return redis.RedisCluster(**_options(port))


def slot_of(key: bytes) -> int:
    return int(redis.crc.key_slot(key))
