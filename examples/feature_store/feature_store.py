"""A feature store for a recommender: profiles, sessions that expire, and counts of clicks."""

import argparse
import itertools
import json
import random
import struct
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import warmstone

PROFILE = struct.Struct("<64f")
ITEMS = [f"item {number}" for number in range(50)]
REMEMBERED_CLICKS = 5
CLIENTS = 8


def key_of(user: int) -> bytes:
    return user.to_bytes(8, "big")  # So that keys sort as the numbers do.


class FeatureStore:
    def __init__(self, store: warmstone.Store) -> None:
        self._store = store
        self._profiles = store.create_table("profiles", exist_ok=True, compression="none")
        self._sessions = store.create_table(
            "sessions", exist_ok=True, expire_after=timedelta(minutes=30)
        )
        self._clicks = store.create_table("clicks", exist_ok=True, counters=True)

    def has_profile(self, user: int) -> bool:
        return key_of(user) in self._profiles

    def publish(self, profiles: Iterable[tuple[int, list[float]]]) -> None:
        """Takes a batch job's output, in order of users. Readers see all of it or none."""
        with self._profiles.bulk_load() as load:
            for user, profile in profiles:
                load[key_of(user)] = PROFILE.pack(*profile)

    def features(self, user: int) -> tuple[tuple[float, ...], list[str]]:
        """The user's profile, and what they clicked on in this session."""
        key = key_of(user)
        return PROFILE.unpack(self._profiles[key]), json.loads(self._sessions.get(key, b"[]"))

    def record_click(self, user: int, item: str) -> None:
        """Extends the session, and counts the click. Both happen, or neither."""

        def record(transaction: warmstone.Transaction) -> None:
            sessions = transaction.table(self._sessions)
            recent = [*json.loads(sessions.get(key_of(user), b"[]")), item]
            sessions[key_of(user)] = json.dumps(recent[-REMEMBERED_CLICKS:]).encode()
            # Adding reads nothing, so clicks on a popular item do not conflict.
            transaction.table(self._clicks).add(item.encode())

        self._store.transact(record)

    def clicks(self) -> dict[str, int]:
        return {item.decode(): count for item, count in self._clicks.counters()}

    def live_sessions(self) -> int:
        return len(self._sessions)


def generated_profile(user: int) -> tuple[int, list[float]]:
    chance = random.Random(user)
    return user, [chance.random() for _ in range(64)]


def skewed_users(users: int, requests: int) -> list[int]:
    """A few users are very active, and they lie all over the table."""
    ranked = random.Random(0).sample(range(users), users)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, users + 1)))
    return random.choices(ranked, cum_weights=weights, k=requests)


def serve(features: FeatureStore, user: int) -> None:
    profile, recent = features.features(user)
    scores = {
        item: score for item, score in zip(ITEMS, profile, strict=False) if item not in recent
    }
    features.record_click(user, max(scores, key=scores.__getitem__))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a directory on the slow disk")
    parser.add_argument("flash", help="a directory on the fast one")
    parser.add_argument("--users", type=int, default=200_000)
    parser.add_argument("--requests", type=int, default=50_000)
    arguments = parser.parse_args()

    flash = f"path={arguments.flash};size=16M"
    # Far less DRAM than data, as a real one would have.
    with warmstone.open(arguments.data, flash, dram_cache_bytes=1 << 20) as store:
        features = FeatureStore(store)
        if not features.has_profile(arguments.users - 1):
            features.publish(map(generated_profile, range(arguments.users)))
            print(f"Published {arguments.users:,} profiles.")

        clicks_before = sum(features.clicks().values())
        users = skewed_users(arguments.users, arguments.requests)
        start = time.monotonic()
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(serve, itertools.repeat(features), users))
        seconds = time.monotonic() - start

        counted = sum(features.clicks().values()) - clicks_before
        if counted != len(users):
            raise SystemExit(f"{len(users):,} requests made {counted:,} clicks")
        print(f"All {counted:,} requests are accounted for, after {seconds:.1f} s.")
        print(f"{features.live_sessions():,} sessions are live.")
        served = store.statistics()["served"]
        print(
            "Gets served by DRAM {by_dram:,}, flash {by_flash:,}, disk {by_disk:,}".format(**served)
        )


if __name__ == "__main__":
    main()
