#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "test/c/fixture.h"
#include "test/db/host/allocation_faults.h"

// Calls the function once for each pointer among the arguments, with NULL in its place. Give
// `nullptr` for those that may be NULL.
#define CHECK_REFUSES_NULLS(function, ...)             \
  do {                                                 \
    INFO(#function);                                   \
    CHECK(AcceptedNulls(function, __VA_ARGS__) == ""); \
  } while (false)

namespace warmstone {
namespace {

template <typename... Parameters>
std::string AcceptedNulls(warmstone_error* (*function)(Parameters...),
                          std::type_identity_t<Parameters>... arguments) {
  std::string accepted;
  for (size_t chosen = 0; chosen < sizeof...(Parameters); ++chosen) {
    size_t place = 0;
    bool has_changed = false;
    const auto pass = [&]<typename T>(T argument) {
      if constexpr (std::is_pointer_v<T>) {
        if (place == chosen) has_changed = std::exchange(argument, nullptr) != nullptr;
      }
      ++place;
      return argument;
    };
    const std::tuple<Parameters...> changed{pass(arguments)...};  // Braces keep the order.
    if (!has_changed) continue;
    accepted += Mismatch(std::apply(function, changed), WARMSTONE_INVALID_ARGUMENT, " is NULL");
  }
  return accepted;
}

TEST_CASE_METHOD(CStore, "a NULL argument is an error") {
  const std::string path = scratch / "unused";
  const auto function = [](void*, warmstone_transaction*) -> warmstone_error* { return nullptr; };
  const Owned advice = Made<warmstone_advice>(warmstone_advise, store, nullptr);
  const char* const key = "a";
  const size_t key_size = 1;
  struct {
    warmstone_store* store;
    warmstone_table* table;
    warmstone_snapshot* snapshot;
    warmstone_cursor* cursor;
    warmstone_batch* batch;
    warmstone_transaction* transaction;
    warmstone_bulk_load* load;
    warmstone_advice* advice;
    char** names;
    char* text;
    size_t size;
    int64_t count;
    uint64_t figure;
    double number;
  } out{};

  CHECK_REFUSES_NULLS(warmstone_open, path.c_str(), nullptr, &out.store);
  for (const auto call : {warmstone_close, warmstone_flush, warmstone_catch_up}) {
    CHECK_REFUSES_NULLS(call, store);
  }
  CHECK_REFUSES_NULLS(warmstone_destroy, path.c_str());
  CHECK_REFUSES_NULLS(warmstone_backup, store, path.c_str(), nullptr, nullptr, nullptr);
  CHECK_REFUSES_NULLS(warmstone_restore, path.c_str(), path.c_str(), nullptr, nullptr, nullptr);
  CHECK_REFUSES_NULLS(warmstone_table_open, store, "default", &out.table);
  CHECK_REFUSES_NULLS(warmstone_table_create, store, "new", nullptr, &out.table);
  CHECK_REFUSES_NULLS(warmstone_table_drop, store, "new");
  CHECK_REFUSES_NULLS(warmstone_table_names, store, &out.names);
  CHECK_REFUSES_NULLS(warmstone_snapshot_new, store, &out.snapshot);
  CHECK_REFUSES_NULLS(warmstone_get, table, nullptr, "a", 1, &out.text, &out.size);
  CHECK_REFUSES_NULLS(warmstone_multi_get, table, nullptr, 1, &key, &key_size, &out.text,
                      &out.size);
  CHECK_REFUSES_NULLS(warmstone_get_counter, table, nullptr, "a", 1, &out.count);
  CHECK_REFUSES_NULLS(warmstone_cursor_new, table, nullptr, "a", 1, "b", 1, nullptr, &out.cursor);
  for (const auto move : {warmstone_cursor_first, warmstone_cursor_last, warmstone_cursor_next,
                          warmstone_cursor_prev}) {
    CHECK_REFUSES_NULLS(move, CursorOn(table));
  }
  CHECK_REFUSES_NULLS(warmstone_cursor_seek, CursorOn(table), "a", 1);
  CHECK_REFUSES_NULLS(warmstone_cursor_seek_for_prev, CursorOn(table), "a", 1);
  CHECK_REFUSES_NULLS(warmstone_put, table, "a", 1, "1", 1, 0);
  CHECK_REFUSES_NULLS(warmstone_put_until, table, "a", 1, "1", 1, 0, 0);
  CHECK_REFUSES_NULLS(warmstone_add, table, "a", 1, 1, 0);
  CHECK_REFUSES_NULLS(warmstone_delete, table, "a", 1, 0);
  CHECK_REFUSES_NULLS(warmstone_delete_range, table, "a", 1, "", 0, 0);
  CHECK_REFUSES_NULLS(warmstone_compact, table, "a", 1, "b", 1);
  CHECK_REFUSES_NULLS(warmstone_erase, table, "a", 1, "b", 1);
  CHECK_REFUSES_NULLS(warmstone_batch_new, &out.batch);
  CHECK_REFUSES_NULLS(warmstone_write, store, NewBatch(), 0);
  CHECK_REFUSES_NULLS(warmstone_transact, store, function, nullptr, 0);
  CHECK_REFUSES_NULLS(warmstone_transaction_begin, store, &out.transaction);
  CHECK_REFUSES_NULLS(warmstone_transaction_commit, Begin(), 0);
  CHECK_REFUSES_NULLS(warmstone_transaction_get, Begin(), table, "a", 1, &out.text, &out.size);
  CHECK_REFUSES_NULLS(warmstone_transaction_multi_get, Begin(), table, 1, &key, &key_size,
                      &out.text, &out.size);
  CHECK_REFUSES_NULLS(warmstone_transaction_get_counter, Begin(), table, "a", 1, &out.count);
  CHECK_REFUSES_NULLS(warmstone_transaction_cursor_new, Begin(), table, "a", 1, "b", 1, nullptr,
                      &out.cursor);
  CHECK_REFUSES_NULLS(warmstone_bulk_load_new, table, &out.load);
  CHECK_REFUSES_NULLS(warmstone_bulk_load_add, NewLoad(), "a", 1, "1", 1);
  CHECK_REFUSES_NULLS(warmstone_bulk_load_commit, NewLoad());
  CHECK_REFUSES_NULLS(warmstone_statistic, store, nullptr, "gets", &out.figure);
  CHECK_REFUSES_NULLS(warmstone_prometheus, store, nullptr, &out.text);
  CHECK_REFUSES_NULLS(warmstone_advise, store, nullptr, &out.advice);
  CHECK_REFUSES_NULLS(warmstone_advice_number, advice, "gets", &out.number);
  CHECK_REFUSES_NULLS(warmstone_advice_text, advice, "notes.0", &out.text);
  CHECK_REFUSES_NULLS(warmstone_error_new, WARMSTONE_BUSY, "busy");
  CHECK(Rows().empty());
}

TEST_CASE_METHOD(CStore, "what returns no error takes NULL for nothing") {
  const auto free_null = [](auto... frees) { (frees(nullptr), ...); };
  free_null(warmstone_free, warmstone_error_free, warmstone_store_free, warmstone_table_free,
            warmstone_snapshot_free, warmstone_cursor_free, warmstone_batch_free,
            warmstone_transaction_free, warmstone_bulk_load_free, warmstone_advice_free);
  warmstone_batch_put(nullptr, table, "a", 1, "1", 1);
  warmstone_transaction_put(nullptr, table, "a", 1, "1", 1);
  CHECK(Rows().empty());
  CHECK(warmstone_error_code(nullptr) == WARMSTONE_OK);
  CHECK(RowAt(nullptr) == "none");
  CHECK(warmstone_cursor_expires_at_ms(nullptr) == INT64_MAX);
}

TEST_CASE_METHOD(CStore, "bad input spoils a whole batch, transaction or bulk load") {
  const Owned batch = NewBatch();
  warmstone_batch_put(batch, table, "a", 1, "1", 1);
  warmstone_batch_delete(batch, nullptr, "b", 1);
  CHECK_INVALID("table is NULL", warmstone_write(store, batch, WARMSTONE_BUFFERED));

  const Owned transaction = Begin();
  warmstone_transaction_put(transaction, table, "a", 1, "1", 1);
  warmstone_transaction_put(transaction, table, "b", 1, nullptr, 1);
  CHECK_INVALID("value is NULL", warmstone_transaction_commit(transaction, WARMSTONE_BUFFERED));

  const Owned load = NewLoad();
  CHECK_DONE(warmstone_bulk_load_add(load, "a", 1, "1", 1));
  CHECK_INVALID("key is NULL", warmstone_bulk_load_add(load, nullptr, 1, "2", 1));
  CHECK_INVALID("key is NULL", warmstone_bulk_load_commit(load));
  CHECK(Rows().empty());
}

TEST_CASE_METHOD(CStore, "a number that is out of range is an error") {
  const auto function = [](void*, warmstone_transaction*) -> warmstone_error* { return nullptr; };
  for (const int durability : {-1, 3}) {
    CHECK_INVALID("durability", warmstone_put(table, "a", 1, "1", 1, durability));
    CHECK_INVALID("durability", warmstone_write(store, NewBatch(), durability));
    CHECK_INVALID("durability", warmstone_transaction_commit(Begin(), durability));
    CHECK_INVALID("durability", warmstone_transact(store, function, nullptr, durability));
  }
  for (const int code : {-1, 0, 13}) CHECK_INVALID("why", warmstone_error_new(code, "why"));
  for (const int64_t time : {INT64_MIN, INT64_MAX - 1}) {
    CHECK_INVALID("expires_at_ms", warmstone_put_until(table, "a", 1, "1", 1, time, 0));
  }
  CHECK(Rows().empty());
}

TEST_CASE_METHOD(CStore, "a failure leaves the outputs empty") {
  PutRow(table, "a", "1");
  const std::string long_key(64 * 1024 + 1, 'k');
  char stale = 0;
  const char* keys[] = {"a", long_key.data()};
  const size_t key_sizes[] = {1, long_key.size()};
  char* values[] = {&stale, &stale};
  size_t sizes[] = {1, 1};
  CHECK_INVALID("key", warmstone_multi_get(table, nullptr, 2, keys, key_sizes, values, sizes));
  CHECK((values[0] == nullptr && values[1] == nullptr && sizes[0] == 0 && sizes[1] == 0));
  keys[1] = nullptr;
  CHECK_INVALID("keys[1]", warmstone_multi_get(table, nullptr, 2, keys, key_sizes, values, sizes));

  warmstone_table* other = table;
  CHECK_FAILS(WARMSTONE_NOT_FOUND, "absent", warmstone_table_open(store, "absent", &other));
  CHECK(other == nullptr);

  const Owned cursor = CursorOn(table);
  CHECK_DONE(warmstone_cursor_first(cursor));
  CHECK_INVALID("key is NULL", warmstone_cursor_seek(cursor, nullptr, 1));
  CHECK(RowAt(cursor) == "none");
}

TEST_CASE("a bad option is named") {
  const ScratchDirectory scratch;
  const auto open = [&](const char* option) {
    warmstone_store* store = nullptr;
    return warmstone_open((scratch / "data").c_str(), OptionList{option}, &store);
  };
  CHECK_INVALID("did you mean 'read_only'", open("readonly=true"));
  CHECK_INVALID("'read_only' is not of the form name=value", open("read_only"));
  CHECK_INVALID("option read_only: unknown value 'yes'", open("read_only=yes"));
  CHECK_INVALID("option compression", open("compression=zip"));
  CHECK_INVALID("option memory_bytes", open("memory_bytes=-1"));
  CHECK_INVALID("option bloom_bits_per_key", open("bloom_bits_per_key=99999999999"));
  CHECK_INVALID("option bloom_bits_per_key", open("bloom_bits_per_key="));
  CHECK_INVALID("did you mean 'size'", open("flash=path=flash;sise=8M"));
}

TEST_CASE("without any memory there is still an error") {
  warmstone_batch* batch = nullptr;
  warmstone_error* errors[2];
  {
    const FailingAllocations all(0);
    errors[0] = warmstone_batch_new(&batch);
    errors[1] = warmstone_flush(nullptr);
  }
  for (warmstone_error* error : errors) CHECK_FAILS(WARMSTONE_IO_ERROR, "out of memory", error);
  CHECK(batch == nullptr);
}

TEST_CASE_METHOD(CStore, "the store goes on after there was no memory for an argument") {
  const std::string large(8 << 20, 'v');
  warmstone_cursor* cursor = nullptr;
  warmstone_error* error = nullptr;
  {
    const FailingAllocations as_large(large.size());
    error = warmstone_cursor_new(table, nullptr, large.data(), large.size(), nullptr, 0, nullptr,
                                 &cursor);
  }
  CHECK_FAILS(WARMSTONE_IO_ERROR, "out of memory", error);
  PutRow(table, "a", "1");
  CHECK(Rows() == "a=1 ");
}

}  // namespace
}  // namespace warmstone
