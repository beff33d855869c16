"""The rows, the lookups and the changes, all drawn from one seed."""

import bisect
import hashlib
import itertools
import random

ZIPF = 0.99


class SkewedRows:
    """Loaded keys are even, so that inserts land between them and move the blocks' boundaries."""

    def __init__(self, seed: int, count: int, value_bytes: int) -> None:
        self.keys = range(0, 2 * count, 2)
        self._seed = seed
        self._value_bytes = value_bytes
        self._random = random.Random(seed)
        self._by_rank = self._random.sample(self.keys, count)
        self._weights = list(itertools.accumulate(rank**-ZIPF for rank in range(1, count + 1)))
        self._changed: set[int] = set()

    def value(self, key: int) -> str:
        """In hex. The bytes do not compress, so the flash holds no more than its share of them."""
        name = b"%d %d %d" % (self._seed, key, key in self._changed)
        return hashlib.shake_128(name).hexdigest(self._value_bytes)

    def draw(self, count: int) -> list[int]:
        """Takes a key from each of `count` equally likely ranges of ranks.

        Every draw then has the same share of hot keys, which makes short ones comparable.
        """
        step = self._weights[-1] / count
        points = ((i + self._random.random()) * step for i in range(count))
        keys = [self._by_rank[bisect.bisect_left(self._weights, point)] for point in points]
        self._random.shuffle(keys)
        return keys

    def change(self) -> list[int]:
        """Overwrites one row in a hundred, inserts as many, and returns their keys."""
        count = len(self.keys) // 100
        keys = self._random.sample(self.keys, count)
        keys += [key + 1 for key in self._random.sample(self.keys, count)]
        self._changed.update(keys)
        return keys
