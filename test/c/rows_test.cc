#include <array>
#include <string>

#include "test/c/fixture.h"

namespace warmstone {
namespace {

TEST_CASE_METHOD(CStore, "an absent key differs from an empty value, and any bytes will do") {
  CHECK(ValueOf(table, "a") == "absent");
  CHECK_DONE(warmstone_put(table, "a", 1, nullptr, 0, WARMSTONE_DURABLE));
  CHECK(ValueOf(table, "a").empty());
  CHECK_DONE(warmstone_put(table, nullptr, 0, "1", 1, WARMSTONE_UNLOGGED));
  CHECK(ValueOf(table, "") == "1");
  const std::string binary("a\0\xff", 3);
  PutRow(table, binary, binary);
  CHECK(ValueOf(table, binary) == binary);
  CHECK_DONE(warmstone_delete(table, "a", 1, WARMSTONE_BUFFERED));
  CHECK(ValueOf(table, "a") == "absent");
  CHECK_DONE(warmstone_delete_range(table, nullptr, 0, "a", 1, WARMSTONE_BUFFERED));
  CHECK(Rows() == binary + "=" + binary + " ");
}

TEST_CASE_METHOD(CStore, "a multi-get answers for each key, and a snapshot for its moment") {
  PutRow(table, "a", "1");
  PutRow(table, "c", "");
  const Owned snapshot = NewSnapshot();
  PutRow(table, "a", "2");
  PutRow(table, "b", "3");

  const auto get_all = [&](const warmstone_snapshot* moment) {
    const std::array<const char*, 3> keys = {"a", "b", "c"};
    const std::array<size_t, 3> key_sizes = {1, 1, 1};
    std::array<char*, 3> values{};
    std::array<size_t, 3> sizes{};
    CHECK_DONE(warmstone_multi_get(table, moment, 3, keys.data(), key_sizes.data(), values.data(),
                                   sizes.data()));
    std::string all;
    for (size_t i = 0; i < 3; ++i) all += Taken(values[i], sizes[i]) + ",";
    return all;
  };
  CHECK(get_all(nullptr) == "2,3,,");
  CHECK(get_all(snapshot) == "1,absent,,");
  CHECK_DONE(warmstone_multi_get(table, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  CHECK(ValueOf(table, "a", snapshot) == "1");
  CHECK(RowsAt(CursorOn(table, snapshot)) == "a=1 c= ");
}

TEST_CASE_METHOD(CStore, "a cursor moves both ways within its bounds") {
  for (const char* key : {"a", "b", "d", "f", "g"}) PutRow(table, key, key);
  const Owned cursor =
      Made<warmstone_cursor>(warmstone_cursor_new, table, nullptr, "b", 1, "g", 1,
                             OptionList{"readahead_bytes=1M", "fill_dram_cache=false"});
  const auto after = [&](warmstone_error* error) {
    CHECK_DONE(error);
    return RowAt(cursor);
  };
  CHECK(after(warmstone_cursor_next(cursor)) == "none");
  CHECK(RowsAt(cursor) == "b=b d=d f=f ");
  CHECK(after(warmstone_cursor_last(cursor)) == "f=f");
  CHECK(after(warmstone_cursor_prev(cursor)) == "d=d");
  CHECK(after(warmstone_cursor_seek(cursor, "e", 1)) == "f=f");
  CHECK(after(warmstone_cursor_seek_for_prev(cursor, "c", 1)) == "b=b");
  CHECK(warmstone_cursor_row(cursor, nullptr, nullptr, nullptr, nullptr));
  CHECK(after(warmstone_cursor_prev(cursor)) == "none");

  // An empty bound is a bound.
  CHECK(RowsAt(Made<warmstone_cursor>(warmstone_cursor_new, table, nullptr, nullptr, 0, "", 0,
                                      nullptr))
            .empty());
}

TEST_CASE_METHOD(CStore, "counters add up") {
  const Owned views = NewTableOf(store, "views", {"counters=true"});
  CHECK(CounterOf(views, "a") == 0);
  CHECK_DONE(warmstone_add(views, "a", 1, 5, WARMSTONE_BUFFERED));
  const Owned snapshot = NewSnapshot();
  CHECK_DONE(warmstone_add(views, "a", 1, -7, WARMSTONE_BUFFERED));
  CHECK(CounterOf(views, "a") == -2);
  int64_t count = 0;
  CHECK_DONE(warmstone_get_counter(views, snapshot, "a", 1, &count));
  CHECK(count == 5);
  CHECK(ValueOf(views, "a", snapshot) == std::string("\5\0\0\0\0\0\0\0", 8));
  CHECK_INVALID("counters", warmstone_add(table, "a", 1, 1, WARMSTONE_BUFFERED));
}

TEST_CASE_METHOD(CStore, "rows expire") {
  const Owned sessions = NewTableOf(store, "sessions", {"expire_after_seconds=3600"});
  CHECK_DONE(warmstone_put_until(sessions, "a", 1, "1", 1, 1000, WARMSTONE_BUFFERED));
  CHECK_DONE(warmstone_put_until(sessions, "b", 1, "2", 1, kYear2100Ms, WARMSTONE_BUFFERED));
  CHECK_DONE(warmstone_put_until(sessions, "c", 1, "3", 1, INT64_MAX, WARMSTONE_BUFFERED));
  PutRow(sessions, "d", "4");
  CHECK(ValueOf(sessions, "a") == "absent");

  const Owned cursor = CursorOn(sessions);
  CHECK(RowsAt(cursor) == "b=2 c=3 d=4 ");
  CHECK_DONE(warmstone_cursor_first(cursor));
  CHECK(warmstone_cursor_expires_at_ms(cursor) == kYear2100Ms);
  CHECK_DONE(warmstone_cursor_next(cursor));
  CHECK(warmstone_cursor_expires_at_ms(cursor) == INT64_MAX);
  CHECK_DONE(warmstone_cursor_next(cursor));
  CHECK(warmstone_cursor_expires_at_ms(cursor) < kYear2100Ms);
}

TEST_CASE_METHOD(CStore, "a batch changes several tables at once") {
  const Owned views = NewTableOf(store, "views", {"counters=true"});
  const Owned sessions = NewTableOf(store, "sessions", {"expire_after_seconds=never"});
  const Owned batch = NewBatch();
  for (const char* key : {"a", "b", "c", "d"}) warmstone_batch_put(batch, table, key, 1, "1", 1);
  warmstone_batch_delete(batch, table, "a", 1);
  warmstone_batch_delete_range(batch, table, "b", 1, "d", 1);
  warmstone_batch_add(batch, views, "a", 1, 3);
  warmstone_batch_put_until(batch, sessions, "a", 1, "1", 1, 1000);
  warmstone_batch_put_until(batch, sessions, "b", 1, "2", 1, kYear2100Ms);
  CHECK(Rows().empty());
  CHECK_DONE(warmstone_write(store, batch, WARMSTONE_DURABLE));
  CHECK(Rows() == "d=1 ");
  CHECK(RowsAt(CursorOn(sessions)) == "b=2 ");
  CHECK_DONE(warmstone_write(store, batch, WARMSTONE_BUFFERED));
  CHECK(CounterOf(views, "a") == 6);
}

TEST_CASE_METHOD(CStore, "a bulk load shows only once it is committed") {
  const Owned load = NewLoad();
  CHECK_DONE(warmstone_bulk_load_add(load, "a", 1, "1", 1));
  CHECK_DONE(warmstone_bulk_load_add(load, "b", 1, nullptr, 0));
  CHECK_DONE(warmstone_bulk_load_add(NewLoad(), "c", 1, "3", 1));
  CHECK(Rows().empty());
  CHECK_DONE(warmstone_bulk_load_commit(load));
  CHECK(Rows() == "a=1 b= ");
}

TEST_CASE_METHOD(CStore, "flushing, compacting and erasing act on the files") {
  for (const char* value : {"1", "2"}) {
    for (const char* key : {"a", "b", "c"}) PutRow(table, key, value);
    CHECK_DONE(warmstone_flush(store));
  }
  CHECK(FigureOf(store, "default", "table_files") == 2);
  CHECK_DONE(warmstone_compact(table, nullptr, 0, nullptr, 0));
  CHECK(FigureOf(store, "default", "table_files") == 1);

  Owned snapshot = NewSnapshot();
  CHECK_FAILS(WARMSTONE_BUSY, "snapshot", warmstone_erase(table, "b", 1, "c", 1));
  snapshot.Free();
  CHECK_FAILS(WARMSTONE_INVALID_ARGUMENT, "upper", warmstone_erase(table, nullptr, 0, nullptr, 0));
  CHECK_DONE(warmstone_erase(table, "b", 1, "c", 1));
  CHECK(Rows() == "a=2 c=2 ");
}

}  // namespace
}  // namespace warmstone
