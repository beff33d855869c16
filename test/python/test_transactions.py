from concurrent.futures import ThreadPoolExecutor

import pytest
import warmstone


def test_threads_lose_no_update(store):
    def increment(transaction):
        count = int(transaction.get(b"count", b"0")) + 1
        transaction.put(b"count", b"%d" % count)
        return count

    with ThreadPoolExecutor(8) as threads:
        counts = list(threads.map(lambda _: store.transact(increment), range(2000)))
    assert sorted(counts) == list(range(1, 2001))
    assert store[b"count"] == b"2000"


def test_a_conflict_runs_the_function_again(store):
    seen = []

    def copy(transaction):
        seen.append(transaction.get(b"source"))
        if len(seen) == 1:
            store[b"source"] = b"new"
        transaction[b"copy"] = seen[-1] or b""

    store.transact(copy, durable=True)
    assert (seen, store[b"copy"]) == ([None, b"new"], b"new")


def test_a_block_raises_a_conflict_even_for_a_phantom(store):
    with pytest.raises(warmstone.ConflictError), store.transaction() as transaction:
        assert list(transaction.keys(prefix=b"seat/")) == []
        store[b"seat/1"] = b""
        transaction[b"empty"] = b"yes"
    assert b"empty" not in store


def test_an_iterator_reads_no_further_than_it_is_asked_and_sees_new_writes(store):
    store.update({b"a": b"", b"b": b"", b"c": b"", b"e": b""})
    with store.transaction() as transaction:
        keys = iter(transaction)
        assert (next(keys), next(keys)) == (b"a", b"b")
        transaction[b"bb"] = b""
        assert next(keys) == b"bb"
        store[b"e"] = b"no conflict"
    assert b"bb" in store


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt])
def test_an_exception_writes_nothing_and_is_passed_on(store, kind):
    def fail(transaction):
        transaction[b"key"] = b""
        raise kind("mine")

    with pytest.raises(kind, match="mine"):
        store.transact(fail)
    assert not store


@pytest.mark.filterwarnings("ignore:coroutine")
def test_a_function_that_would_run_later_is_refused(store):
    async def coroutine(transaction):
        transaction[b"key"] = b""

    def generator(transaction):
        yield transaction.put(b"key", b"")

    for function in (coroutine, generator):
        with pytest.raises(TypeError, match="at once"):
            store.transact(function)


def test_a_transaction_is_a_mutable_mapping(store):
    store.update({b"a": b"1", b"b": b"2"})
    with store.transaction() as transaction:
        assert transaction.pop(b"a") == b"1"
        with pytest.raises(KeyError):
            del transaction[b"a"]
        transaction.clear()
        transaction.setdefault(b"c", b"3")
        assert len(store) == 2
    assert store == {b"c": b"3"}


def test_what_is_kept_past_the_end_is_closed(store):
    store.update({b"a": b"", b"b": b""})
    kept = [store.transact(lambda transaction: (transaction, iter(transaction)))]
    with store.transaction() as transaction:
        kept.append((transaction, iter(transaction)))
    for transaction, keys in kept:
        with pytest.raises(warmstone.ClosedError):
            transaction[b"late"] = b""
        with pytest.raises(warmstone.ClosedError):
            next(keys)
    with store.batch() as batch:
        writes = batch.table("default")
    with pytest.raises(warmstone.ClosedError):
        writes[b"late"] = b""
    with store.snapshot() as snapshot:
        view = snapshot.table("default")
    with pytest.raises(warmstone.ClosedError):
        view.get(b"a")


def test_without_a_block_only_a_commit_writes(store):
    with pytest.warns(ResourceWarning, match="never committed"):
        store.batch().put(b"batch", b"")
    store.transaction().put(b"dropped", b"")
    with store.transaction() as transaction:
        transaction[b"aborted"] = b""
        transaction.abort()
    transaction = store.transaction()
    transaction[b"committed"] = b""
    transaction.commit()
    assert list(store) == [b"committed"]


def test_a_batch_commits_in_parts_and_checks_limits_then(store):
    with pytest.raises(warmstone.InvalidArgumentError), store.batch(durable=True) as batch:
        batch[b"first"] = b""
        del batch[b"absent"]
        assert len(batch) == 2
        batch.commit()
        assert len(batch) == 0
        batch[b"second"] = b""
        batch[bytes(70_000)] = b""
    assert list(store) == [b"first"]
