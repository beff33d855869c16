"""Random calls on a store and on a dict must give the same answers."""

import warmstone

STEPS = 2500
TABLES = ["default", "other"]


class Model:
    def __init__(self, chance):
        self.chance = chance
        self.rows = {name: {} for name in TABLES}
        self.snapshots = []
        self.open()

    def open(self):
        self.store = warmstone.open("data", flash="path=flash;size=8M", dram_cache_bytes=64 << 10)
        self.store.create_table("other", exist_ok=True)

    def key(self):
        return bytes(self.chance.choices(b"\0ab\xff", k=self.chance.randrange(5)))

    def value(self):
        return self.chance.randbytes(self.chance.choice([0, 1, 100, 100, 20_000]))

    def read(self, view, rows):
        key = self.key()
        assert view.get(key) == rows.get(key)
        assert (key in view) == (key in rows)
        keys = [self.key() for _ in range(self.chance.randrange(5))]
        assert view.get_many(keys) == [rows.get(each) for each in keys]

        start, stop, prefix = (self.chance.choice([None, self.key()]) for _ in range(3))
        reverse = self.chance.random() < 0.5
        expected = [
            (key, value)
            for key, value in sorted(rows.items(), reverse=reverse)
            if key >= (start or b"") and (stop is None or key < stop)
            if key.startswith(prefix or b"")
        ]
        limits = {"start": start, "stop": stop, "prefix": prefix, "reverse": reverse}
        assert list(view.items(**limits)) == expected
        assert list(zip(view.keys(**limits), view.values(**limits), strict=True)) == expected
        assert (key in view.keys(**limits)) == (key in dict(expected))
        with view.items(**limits) as items:
            next(items, None)
            items.seek(key)
            rest = [row for row in expected if (row[0] <= key if reverse else row[0] >= key)]
            assert list(items) == rest

    def write(self, view, rows):
        kind, key = self.chance.random(), self.key()
        if kind < 0.75:
            view[key] = rows[key] = self.value()
            return
        if kind < 0.96:
            view.delete(key)
            doomed = [key]
        elif kind < 0.98 and key:
            view.delete_range(prefix=key)
            doomed = [each for each in rows if each.startswith(key)]
        else:
            start, stop = sorted([key, self.key()])
            view.delete_range(start, stop)
            doomed = [each for each in rows if start <= each < stop]
        for each in doomed:
            rows.pop(each, None)

    def copy(self):
        return {name: dict(rows) for name, rows in self.rows.items()}

    def use_table(self):
        name = self.chance.choice(TABLES)
        self.write(self.store.table(name), self.rows[name])
        self.read(self.store.table(name), self.rows[name])

    def use_group(self):
        begin = self.chance.choice([self.store.batch, self.store.transaction])
        changed = self.copy()
        try:
            with begin() as group:
                for name in self.chance.choices(TABLES, k=self.chance.randrange(6)):
                    self.write(group.table(name), changed[name])
                    if isinstance(group, warmstone.Transaction):
                        self.read(group.table(name), changed[name])
                if self.chance.random() < 0.2:
                    raise InterruptedError
            self.rows = changed
        except InterruptedError:
            pass

    def use_snapshot(self):
        if self.chance.random() < 0.2:
            self.snapshots = [*self.snapshots[-2:], (self.store.snapshot(), self.copy())]
        for snapshot, rows in self.snapshots:
            name = self.chance.choice(TABLES)
            self.read(snapshot.table(name), rows[name])

    def bulk_load(self):
        rows = {self.key(): self.value() for _ in range(10)}
        with self.store.bulk_load() as load:
            for key in sorted(rows):
                load[key] = rows[key]
        self.rows["default"] |= rows

    def clear(self):
        self.store.table("other").clear()
        self.rows["other"].clear()

    def reopen(self):
        self.store.close()
        self.snapshots = []
        self.open()
        for name, rows in self.rows.items():
            assert self.store.table(name) == rows
            assert len(self.store.table(name)) == len(rows)


def test_a_store_answers_as_a_dict_does(chance):
    model = Model(chance)
    weights = {
        model.use_table: 600,
        model.use_group: 200,
        model.use_snapshot: 100,
        lambda: model.store.flush(): 5,
        lambda: model.store.compact(): 2,
        model.bulk_load: 2,
        model.clear: 2,
        model.reopen: 2,
    }
    for step in chance.choices(list(weights), list(weights.values()), k=STEPS):
        step()
    model.reopen()
    model.store.close()
