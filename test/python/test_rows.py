"""Tables as mappings, counters, expiry, and what bad input gives."""

import array
import math
import pickle
import time
from collections.abc import MutableMapping
from datetime import datetime, timedelta, timezone

import pytest
import warmstone


def test_a_store_is_a_mutable_mapping(store):
    assert isinstance(store, MutableMapping)
    assert not store
    store.update({b"b": b"2", b"": b"", b"a": b"1"})
    assert store
    assert store[b""] == b""
    assert store.get(b"c", 7) == 7
    assert store.setdefault(b"c", b"3") == b"3"
    assert store.pop(b"b") == b"2"
    assert list(reversed(store)) == [b"c", b"a", b""]
    del store[b""]
    assert dict(store) == {b"a": b"1", b"c": b"3"}
    for call in (store.__getitem__, store.__delitem__, store.expires_at):
        with pytest.raises(KeyError):
            call(b"b")


def test_any_buffer_is_taken_as_bytes(store):
    store[bytearray(b"key")] = array.array("B", b"value")
    assert store[memoryview(b"k-e-y")[::2]] == b"value"
    assert list(store.keys(prefix=bytearray(b"k"))) == [b"key"]


@pytest.mark.parametrize("bad", ["text", 5, None, [1, 2]])
def test_nothing_else_is(store, bad):
    calls = [
        lambda: store[bad],
        lambda: store.put(b"key", bad),
        lambda: store.get_many([b"key", bad]),
        lambda: store.batch().delete(bad),
    ]
    for call in calls:
        with pytest.raises(TypeError, match=f"are bytes, not {type(bad).__name__}"):
            call()
    assert not store


def test_a_value_is_never_unpickled_nor_a_store_pickled(store):
    store[b"key"] = pickle.dumps([1])
    assert store[b"key"] == pickle.dumps([1])
    with pytest.raises(TypeError):
        pickle.dumps(store)


def test_the_longest_key_works_and_a_longer_is_refused(store):
    longest = b"\xff" * 65536
    store[longest] = b"value"
    assert store.expires_at(longest) == math.inf
    assert list(store.keys(prefix=longest)) == [longest]
    with pytest.raises(warmstone.InvalidArgumentError, match="key"):
        store[longest + b"x"] = b""
    store.clear()
    assert not store


@pytest.mark.parametrize(
    "limits", [{}, {"start": b"a"}, {"prefix": b""}, {"start": b"b", "stop": b"a"}]
)
def test_a_range_to_delete_needs_an_end_after_its_start(store, limits):
    store[b"a"] = b""
    for call in (store.delete_range, store.erase, store.batch().delete_range):
        with pytest.raises(ValueError, match="range"):
            call(**limits)
    assert b"a" in store


def test_an_iterator_shows_the_moment_of_the_call(store):
    store.update({b"%04d" % i: b"old" for i in range(1000)})
    values = store.values()
    store.clear()
    assert list(values) == [b"old"] * 1000


def test_tables_are_made_found_and_dropped(store):
    name = "caf\N{LATIN SMALL LETTER E WITH ACUTE}\udcff"
    table = store.create_table(name, policy="keep", compression="none", prefix_bytes=2)
    assert (table.name, table.policy, table.expire_after) == (name, "keep", None)
    table.policy = "none"
    assert store.create_table(name, exist_ok=True).policy == "none"
    assert store.table_names() == [name, "default"]
    with pytest.raises(warmstone.AlreadyExistsError):
        store.create_table(name)
    with pytest.raises(warmstone.AlreadyExistsError, match="other counters"):
        store.create_table(name, exist_ok=True, counters=True)
    store.drop_table(name)
    with pytest.raises(warmstone.NotFoundError):
        store.table(name)
    with pytest.raises(warmstone.InvalidArgumentError):
        table.get(b"key")


@pytest.mark.parametrize(
    "options",
    [{"policy": "kep"}, {"compression": "gzip"}, {"block_bytes": -1}]
    + [{"expire_after": time} for time in (0, -1, math.nan)],
)
def test_a_bad_option_of_a_table_is_named(store, options):
    with pytest.raises(warmstone.InvalidArgumentError, match=next(iter(options))):
        store.create_table("table", **options)
    assert store.table_names() == ["default"]


def test_counters_add_up(store):
    views = store.create_table("views", counters=True)
    views.add(b"home")
    views.add(b"debt", -(2**63), durable=True)
    with store.batch() as batch:
        batch.table(views).add(b"home", 10)
    store.transact(lambda transaction: transaction.table("views").add(b"home", 100))
    assert (views.counter(b"home"), views.counter(b"absent")) == (111, 0)
    assert list(views.counters(reverse=True)) == [(b"home", 111), (b"debt", -(2**63))]
    with pytest.raises(warmstone.InvalidArgumentError, match="64 bits"):
        views.add(b"home", 2**63)
    views[b"home"] = (-7).to_bytes(8, "little", signed=True)
    assert views.counter(b"home") == -7
    for call in (lambda: store.add(b"key"), store.counters):
        with pytest.raises(warmstone.InvalidArgumentError, match="counters"):
            call()


def test_rows_expire(store):
    sessions = store.create_table("sessions", expire_after=timedelta(hours=1))
    far = datetime(2100, 1, 1, tzinfo=timezone.utc)
    before = time.time()
    sessions[b"usual"] = b""
    assert before + 3599 <= sessions.expires_at(b"usual") <= time.time() + 3601
    sessions.put(b"far", b"", expires_at=far)
    sessions.put(b"never", b"", expires_at=math.inf)
    with store.batch() as batch:
        batch.table(sessions).put(b"past", b"", expires_at=before - 60)
    assert (sessions.expires_at(b"far"), sessions.expires_at(b"never")) == (
        far.timestamp(),
        math.inf,
    )
    assert list(sessions) == [b"far", b"never", b"usual"]
    assert sessions.expire_after == 3600
    with pytest.raises(warmstone.InvalidArgumentError):
        store.put(b"key", b"", expires_at=far)
    for mistake in (60, timedelta(minutes=1), before * 1000, math.nan):
        with pytest.raises(warmstone.InvalidArgumentError, match="expires_at"):
            sessions.put(b"key", b"", expires_at=mistake)


def test_an_iterator_returns_no_row_that_expired_while_it_waited(store):
    sessions = store.create_table("sessions", expire_after=math.inf)
    sessions.update({b"a": b"", b"b": b""})
    deadline = time.time() + 0.3
    sessions.put(b"c", b"", expires_at=deadline)
    keys = iter(sessions)
    assert (next(keys), next(keys)) == (b"a", b"b")
    time.sleep(max(0, deadline + 0.05 - time.time()))
    assert list(keys) == []


def test_a_bulk_load_is_all_or_nothing(store):
    with pytest.raises(warmstone.InvalidArgumentError), store.bulk_load() as load:
        load[b"b"] = b""
        load[b"a"] = b""
    with pytest.raises(ZeroDivisionError), store.bulk_load() as load:
        load.put(b"a", b"")
        raise ZeroDivisionError
    with pytest.raises(warmstone.Error):
        load.commit()
    assert not store
    with store.bulk_load() as load:
        load[b"a"] = b""
        load.commit()
    assert store == {b"a": b""} != {b"a": b"", b"b": b""} != store != {b"a": b"other"}
