#include <algorithm>
#include <functional>
#include <random>
#include <vector>

#include "test/c/fixture.h"
#include "test/support/seed.h"

#define CHECK_CLOSED(...) CHECK_FAILS(WARMSTONE_CLOSED, "closed", __VA_ARGS__)

namespace warmstone {
namespace {

TEST_CASE_METHOD(CStore, "a closed store says so") {
  CHECK_DONE(warmstone_close(store));
  CHECK_DONE(warmstone_close(store));
  char** names = nullptr;
  warmstone_table* other = nullptr;
  warmstone_snapshot* snapshot = nullptr;
  warmstone_transaction* transaction = nullptr;
  warmstone_advice* advice = nullptr;
  CHECK_CLOSED(warmstone_table_names(store, &names));
  CHECK_CLOSED(warmstone_table_open(store, "default", &other));
  CHECK_CLOSED(warmstone_snapshot_new(store, &snapshot));
  CHECK_CLOSED(warmstone_transaction_begin(store, &transaction));
  CHECK_CLOSED(warmstone_advise(store, nullptr, &advice));
  CHECK_CLOSED(warmstone_write(store, NewBatch(), WARMSTONE_BUFFERED));
  CHECK_CLOSED(warmstone_flush(store));
}

TEST_CASE_METHOD(CStore, "handles outlive their store") {
  PutRow(table, "a", "1");
  PutRow(table, "b", "2");
  CHECK_DONE(warmstone_flush(store));
  const Owned snapshot = NewSnapshot();
  const Owned load = NewLoad();
  const Owned transaction = Begin();
  const Owned cursor = CursorOn(table);
  const Owned own_cursor = Made<warmstone_cursor>(warmstone_transaction_cursor_new, transaction,
                                                  table, nullptr, 0, nullptr, 0, nullptr);
  CHECK_DONE(warmstone_cursor_first(cursor));
  CHECK_DONE(warmstone_cursor_first(own_cursor));
  store.Free();

  // The loop over a cursor ends with the error, and not as if there were no more rows.
  for (const auto* open : {&cursor, &own_cursor}) {
    CHECK(RowAt(*open) == "a=1");
    CHECK_CLOSED(warmstone_cursor_next(*open));
    CHECK(RowAt(*open) == "none");
    CHECK_CLOSED(warmstone_cursor_next(*open));
  }
  char* value = nullptr;
  size_t size = 0;
  warmstone_cursor* another = nullptr;
  CHECK_CLOSED(warmstone_get(table, snapshot, "a", 1, &value, &size));
  CHECK_CLOSED(warmstone_put(table, "a", 1, "3", 1, WARMSTONE_BUFFERED));
  CHECK_CLOSED(warmstone_cursor_new(table, nullptr, nullptr, 0, nullptr, 0, nullptr, &another));
  CHECK_CLOSED(warmstone_bulk_load_add(load, "c", 1, "3", 1));
  CHECK_CLOSED(warmstone_transaction_commit(transaction, WARMSTONE_BUFFERED));
  CHECK(RowsAt(CursorOn(TableOf(OpenC(directory)))) == "a=1 b=2 ");
}

TEST_CASE("handles are freed in any order") {
  std::mt19937_64 random(TestSeed());
  for (int round = 0; round < 12; ++round) {
    CStore open;
    PutRow(open.table, "a", "1");
    Owned snapshot = open.NewSnapshot();
    Owned cursor = CursorOn(open.table, snapshot);
    Owned batch = open.NewBatch();
    Owned load = open.NewLoad();
    Owned transaction = open.Begin();
    Owned own_cursor = Made<warmstone_cursor>(warmstone_transaction_cursor_new, transaction,
                                              open.table, nullptr, 0, nullptr, 0, nullptr);
    warmstone_batch_put(batch, open.table, "b", 1, "2", 1);
    warmstone_transaction_put(transaction, open.table, "c", 1, "3", 1);
    CHECK_DONE(warmstone_bulk_load_add(load, "d", 1, "4", 1));
    CHECK_DONE(warmstone_cursor_first(cursor));
    CHECK_DONE(warmstone_cursor_last(own_cursor));

    std::vector<std::function<void()>> frees;
    const auto add = [&](auto&... handles) { (frees.emplace_back([&] { handles.Free(); }), ...); };
    add(open.store, open.table, snapshot, cursor, batch, load, transaction, own_cursor);
    std::ranges::shuffle(frees, random);
    for (const auto& free_one : frees) {
      free_one();
      if (cursor != nullptr) CHECK(RowAt(cursor) == "a=1");
      if (own_cursor != nullptr) CHECK(RowAt(own_cursor) == "c=3");
    }
    CHECK(RowsAt(CursorOn(TableOf(OpenC(open.directory)))) == "a=1 ");
  }
}

}  // namespace
}  // namespace warmstone
