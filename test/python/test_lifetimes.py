"""No order of closing, collecting, forking or exiting may crash the interpreter."""

import contextlib
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import warmstone


def handles_of(store):
    """Something of each kind, with a call that uses it."""
    table = store.create_table("table", exist_ok=True)
    table.update({b"%04d" % i: b"" for i in range(100)})
    block = store.transaction()
    transaction = block.table(table)
    transaction[b"own"] = b""
    batch = store.batch()
    batch[b"key"] = b""
    load = table.bulk_load()
    load[b""] = b""
    keys, own_keys, snapshot = iter(table), iter(transaction), store.snapshot().table(table)
    return [
        store.flush,
        lambda table=table: table.get(b"key"),
        lambda keys=keys: next(keys, None),
        lambda keys=own_keys: next(keys, None),
        lambda view=transaction: view.get(b"key"),
        lambda view=snapshot: view.get(b"key"),
        block.abort,
        batch.commit,
        load.commit,
        lambda store=store: store.drop_table("table"),
        store.close,
    ]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_handles_are_used_and_dropped_in_any_order(chance):
    for _ in range(25):
        handles = handles_of(warmstone.open("data", flash="path=flash;size=8M"))
        while handles:
            with contextlib.suppress(warmstone.Error):
                chance.choice(handles)()
            cycle = [handles.pop(chance.randrange(len(handles)))]
            if chance.random() < 0.3:
                cycle.append(cycle)
            del cycle
        gc.collect()
    with warmstone.open("data") as store:  # So each was closed.
        assert "default" in store.table_names()


def test_a_table_or_an_iterator_keeps_its_store_open():
    table = warmstone.open("data").create_table("table")
    table.update({b"a": b"", b"b": b""})
    keys = iter(table)
    del table
    assert list(keys) == [b"a", b"b"]
    del keys
    warmstone.open("data").close()


def test_a_closed_store_says_so(store):
    store[b"key"] = b""
    keys = iter(store)
    store.close()
    store.close()
    calls = [lambda: next(keys), lambda: len(store), store.snapshot, store.compact, store.check]
    calls += [store.table_names]
    for call in [*calls, lambda: store.get_many([b"key"]), lambda: store.transact(len)]:
        with pytest.raises(warmstone.ClosedError):
            call()


def test_closing_within_a_transaction_or_a_progress_function(store):
    store[b"key"] = bytes(100_000)
    with pytest.raises(warmstone.ClosedError):
        store.backup("backup", bytes_per_second=100, progress=lambda *_: store.close())
    with warmstone.open("data") as again, pytest.raises(warmstone.ClosedError):
        again.transact(lambda transaction: (transaction.put(b"a", b""), again.close()))


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_threads_share_every_kind_of_handle(store):
    store.update({b"%04d" % i: b"value" for i in range(300)})
    batch, loops, wrong = store.batch(), threading.Semaphore(0), []

    def work(transaction):
        with contextlib.suppress(warmstone.ClosedError):
            while True:
                batch[b"0001"] = transaction[b"0002"] = b"value"
                batch.commit()
                wrong.extend(value for value in transaction.values() if value != b"value")
                loops.release()

    with pytest.raises(warmstone.ClosedError), store.transaction() as transaction:
        threads = [threading.Thread(target=work, args=[transaction]) for _ in range(4)]
        for thread in threads:
            thread.start()
        for _ in range(40):
            assert loops.acquire(timeout=60)
        store.close()
    for thread in threads:
        thread.join()
    assert not wrong


BUSY_THREADS = """
    import os, sys, threading, time
    store = warmstone.open("data", flash="path=flash;size=8M")
    store.update({b"%04d" % i: b"value" for i in range(1000)})
    shared, batch = store.transaction(), store.batch()
    def repeat(call):
        try:
            while True:
                call()
        except warmstone.ClosedError:
            pass
    for call in (
        lambda: store.put(b"key", b"value"),
        lambda: (batch.put(b"key", b"value"), batch.commit()),
        lambda: list(store.items()),
        lambda: next(iter(shared)),
        lambda: store.transact(lambda own: (own.get(b"0001"), time.sleep(0.001))),
    ):
        threading.Thread(target=repeat, args=[call], daemon=True).start()
    time.sleep(0.05)
"""


def test_the_interpreter_exits_while_daemon_threads_are_in_calls(run_python):
    for _ in range(5):
        run_python(BUSY_THREADS)
    with warmstone.open("data") as store:
        assert len(store) == 1001


def test_a_forked_child_is_refused_and_opens_its_own(run_python):
    script = """
    keys = iter(store)
    for number in range(5):
        if (child := os.fork()) == 0:
            calls = [store.flush, store.compact, keys.__next__, batch.commit, shared.clear]
            for call in calls:
                try:
                    call()
                    sys.exit("an inherited handle worked")
                except warmstone.ClosedError:
                    pass
            store.close()
            with warmstone.open("data", read_only=True) as follower:
                assert follower[b"0001"] == b"value"
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    print(next(keys))
    """
    assert run_python(BUSY_THREADS + script) == "b'0000'\n"


def test_a_fork_within_a_transaction_commits_only_in_the_parent(run_python):
    script = """
        import os
        store = warmstone.open("data")
        counts = store.create_table("counts", counters=True)
        try:
            store.transact(lambda own: (own.table(counts).add(b"key"), os.fork()))
        except warmstone.ClosedError:
            raise SystemExit(0)
        assert os.wait()[1] == 0
        print(counts.counter(b"key"))
    """
    assert run_python(script) == "1\n"


def test_exit_saves_a_store_that_was_left_open(run_python):
    script = """
        import atexit
        store = warmstone.open("data")
        store.cycle = store
        atexit.register(store.backup, "backup")
        atexit.register(store.put, b"last", b"words")
    """
    run_python(script)
    warmstone.restore("backup", "restored")
    for path in ("data", "restored"):
        with warmstone.open(path) as store:
            assert store == {b"last": b"words"}


def test_threads_share_an_iterator(store):
    keys = [b"%05d" % i for i in range(20_000)]
    store.update(dict.fromkeys(keys, b""))
    with ThreadPoolExecutor(4) as threads:
        shares = threads.map(list, [store.keys()] * 4)
    assert sorted(key for share in shares for key in share) == keys
