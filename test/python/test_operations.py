"""Opening, followers, backups, upkeep, statistics and Ctrl-C."""

import os
import signal
import threading
from pathlib import Path

import pytest
import warmstone


def fill(store, chance, rows=20_000):
    expected = {b"%06d" % i: chance.randbytes(200) for i in range(rows)}
    with store.bulk_load() as load:
        for key, value in expected.items():
            load[key] = value
    return expected


def test_failures_to_open_name_their_cause(store):
    cases = [
        (warmstone.BusyError, "data", "data", {}),
        (warmstone.NotFoundError, "new", "new", {"create_if_missing": False}),
        (warmstone.InvalidArgumentError, "size", "new", {"flash": "path=f;sise=1G"}),
        (warmstone.InvalidArgumentError, "memory", "new", {"memory_bytes": 1}),
        (warmstone.InvalidArgumentError, "block_bytes", "new", {"block_bytes": -1}),
        (warmstone.InvalidArgumentError, "zero byte", "new\0", {}),
        (warmstone.Error, r"\\xff", "no\udcff/parent", {}),
        (TypeError, "memory_bytes", "new", {"memory_bytes": "1G"}),
        (TypeError, "path=", "new", {"flash": Path("flash")}),
    ]
    for kind, cause, path, options in cases:
        with pytest.raises(kind, match=cause):
            warmstone.open(path, **options)


def test_unusable_flash_is_a_warning():
    with pytest.warns(RuntimeWarning, match="unmounted"):
        store = warmstone.open(Path("data"), flash="path=unmounted/flash;size=8M")
    store[b"key"] = b"value"
    assert store[b"key"] == b"value"


def test_a_follower_reads_and_catches_up(store):
    store[b"key"] = b"old"
    with warmstone.open("data", read_only=True) as follower:
        store[b"key"] = b"new"
        assert follower[b"key"] == b"old"
        follower.catch_up()
        assert follower[b"key"] == b"new"
        with pytest.raises(warmstone.NotSupportedError):
            follower[b"key"] = b""


def test_an_incremental_backup_restores_whole(store, chance):
    rows = fill(store, chance)
    store.backup("monday")
    store[b"later"] = rows[b"later"] = b"row"
    store.backup("tuesday", since="monday")
    assert max(file.stat().st_nlink for file in Path("tuesday").glob("*.sst")) == 2
    warmstone.destroy("monday")
    reports = []
    warmstone.restore("tuesday", "restored", progress=lambda *report: reports.append(report))
    assert reports[-1][0] == reports[-1][1] > 4_000_000
    with warmstone.open("restored") as restored:
        assert restored == rows


def test_an_exception_from_progress_cancels_a_backup(store, chance):
    fill(store, chance)
    with pytest.raises(ZeroDivisionError):
        store.backup("backup", bytes_per_second=1000, progress=lambda *_: 1 / 0)
    assert not Path("backup").exists()


def test_ctrl_c_ends_a_backup(store, chance):
    fill(store, chance)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        store.backup("backup", bytes_per_second=1000)
    assert not Path("backup").exists()


def test_ctrl_c_ends_a_compaction_and_the_next_works(chance):
    slowly = "rate_limiter_bytes_per_sec=500000"  # It would take half a minute.
    with warmstone.open("data") as store:
        for _ in range(2):
            rows = fill(store, chance, 80_000)
        store.create_table("small")[b"key"] = b""
    files = set(Path("data").glob("*.sst"))
    with warmstone.open("data", rocksdb_options=f"{slowly};disable_auto_compactions=true") as store:
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            store.compact()
        assert files <= set(Path("data").glob("*.sst"))
        store.table("small").compact()
        assert store == rows


def test_a_check_names_the_damaged_file(store, chance):
    fill(store, chance)
    store.check()
    [file] = Path("data").glob("*.sst")
    with file.open("r+b") as damaged:
        damaged.seek(100_000)
        damaged.write(bytes(100))
    with pytest.raises(warmstone.CorruptionError, match=file.name):
        store.check()
    seen, keys = [], store.keys()
    for _ in range(2):  # It must not pass for the end later.
        with pytest.raises(warmstone.CorruptionError):
            seen.extend(keys)
    assert 300 < len(seen) < 500


def test_space_comes_back_and_an_erase_leaves_no_copy(store, chance):
    rows = fill(store, chance)
    assert store.estimate_bytes(prefix=b"00") == pytest.approx(2_100_000, rel=0.1)
    store.delete_range(prefix=b"00")
    store.compact(prefix=b"00")
    assert store.estimate_bytes() == pytest.approx(2_100_000, rel=0.1)

    def copies():
        files = [file for file in Path("data").iterdir() if file.suffix in (".sst", ".log")]
        return sum(rows[b"010000"][:50] in file.read_bytes() for file in files)

    assert copies() == 1
    store.erase(prefix=b"0100")
    assert (copies(), len(store)) == (0, 9900)
    store[b"\xff\xff"] = b""
    with store.keys() as closed:
        next(closed)
    store.erase(prefix=b"\xff")
    assert len(store) == 9900


def test_warm_flash_spares_the_disk_after_a_restart(chance):
    settings = {"flash": "path=flash;size=32M", "dram_cache_bytes": 64 << 10}
    with warmstone.open("data", **settings) as store:
        rows = fill(store, chance)
        assert store.warm()
    with warmstone.open("data", **settings) as store:
        while store.statistics()["flash"]["devices_loading"]:
            pass
        keys = chance.sample(list(rows), 1000)
        assert [store[key] for key in keys] == [rows[key] for key in keys]
        figures = store.statistics()
        assert figures["gets"] == figures["tables"][0]["gets"] == 1000
        assert figures["served"]["by_flash"] > 500
        assert 'warmstone_gets_total{database="shop"} 1000\n' in store.prometheus("shop")


def test_advice_comes_without_flash(chance):
    with warmstone.open("data", dram_cache_bytes=64 << 10) as store:
        keys = list(fill(store, chance))
        for key in chance.choices(keys, k=20_000):
            store[key]
        advice = store.advise([16 << 20])
        assert advice["gets"] > 0
        [forecast] = advice["forecasts"]
        assert forecast["flash_bytes"] == 16 << 20
        assert forecast["disk_reads_per_get"] < advice["without_flash"]["disk_reads_per_get"]
