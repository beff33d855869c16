"""The data and the requests. It knows what every key must hold, and checks each answer."""

import itertools
import random
from collections.abc import Iterator, Sequence

from .checks import Failure
from .client import Client, slot_of
from .cluster import SLOTS

KEYS = 96_000
VALUE_BYTES = range(500, 1500)
ZIPF_EXPONENT = 0.99
PIPELINE_DEPTH = 500
ALL_SLOTS = range(SLOTS)


def _batches(rows: Sequence[int]) -> Iterator[Sequence[int]]:
    return (rows[i : i + PIPELINE_DEPTH] for i in range(0, len(rows), PIPELINE_DEPTH))


class Workload:
    """Rows are numbered by popularity. Kvrocks sorts keys by slot, which scatters the hot ones."""

    def __init__(self, seed: int) -> None:
        self.checked = 0
        self._random = random.Random(seed)
        self._noise = self._random.randbytes(1 << 24)
        self._keys = [b"item:%d" % row for row in range(KEYS)]
        self._slots = [slot_of(key) for key in self._keys]
        self._values: dict[int, slice] = {}  # The part of the noise that each row holds now.
        self._popularity: dict[range, tuple[list[int], list[float]]] = {}

    def rows(self, slots: range = ALL_SLOTS) -> list[int]:
        return [row for row, slot in enumerate(self._slots) if slot in slots]

    def skewed(self, count: int, slots: range = ALL_SLOTS) -> list[int]:
        if slots not in self._popularity:
            rows = self.rows(slots)
            weights = itertools.accumulate((row + 1) ** -ZIPF_EXPONENT for row in rows)
            self._popularity[slots] = rows, list(weights)
        rows, cumulative = self._popularity[slots]
        return self._random.choices(rows, cum_weights=cumulative, k=count)

    def uniform(self, count: int, slots: range = ALL_SLOTS) -> list[int]:
        return self._random.sample(self.rows(slots), count)

    def write(self, client: Client, rows: Sequence[int]) -> None:
        """Gives each row a new value."""
        for batch in _batches(rows):
            pipeline = client.pipeline(transaction=False)
            for row in batch:
                start = self._random.randrange(len(self._noise) - VALUE_BYTES.stop)
                self._values[row] = slice(start, start + self._random.choice(VALUE_BYTES))
                pipeline.set(self._keys[row], self._noise[self._values[row]])
            pipeline.execute()

    def read(self, client: Client, rows: Sequence[int]) -> None:
        for batch in _batches(rows):
            pipeline = client.pipeline(transaction=False)
            for row in batch:
                pipeline.get(self._keys[row])
            for row, answer in zip(batch, pipeline.execute(), strict=True):
                if answer != self._noise[self._values[row]]:
                    raise Failure(f"wrong answer for {self._keys[row]!r}: {answer!r:.60}")
            self.checked += len(batch)
