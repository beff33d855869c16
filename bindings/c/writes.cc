// Changes to rows: at once, in a batch and in a transaction.

#include <string_view>
#include <utility>

#include "bindings/c/calls.h"
#include "bindings/table_calls.h"

namespace warmstone::c {
namespace {

// Each of these gives a change: a function that checks the arguments and passes them to a writer.

auto PutChange(const char* key, size_t key_size, const char* value, size_t value_size) {
  return [=](auto& writer, const Table& table) -> Status {
    WARMSTONE_REQUIRE_BYTES(key);
    WARMSTONE_REQUIRE_BYTES(value);
    writer.Put(table, {key, key_size}, {value, value_size});
    return {};
  };
}

auto PutUntilChange(const char* key, size_t key_size, const char* value, size_t value_size,
                    int64_t expires_at_ms) {
  return [=](auto& writer, const Table& table) -> Status {
    WARMSTONE_REQUIRE_BYTES(key);
    WARMSTONE_REQUIRE_BYTES(value);
    WARMSTONE_ASSIGN_OR_RETURN(const ExpiryTime expires_at, ExpiryOf(expires_at_ms));
    writer.PutUntil(table, {key, key_size}, {value, value_size}, expires_at);
    return {};
  };
}

auto AddChange(const char* key, size_t key_size, int64_t amount) {
  return [=](auto& writer, const Table& table) -> Status {
    WARMSTONE_REQUIRE_BYTES(key);
    writer.Add(table, {key, key_size}, amount);
    return {};
  };
}

auto DeleteChange(const char* key, size_t key_size) {
  return [=](auto& writer, const Table& table) -> Status {
    WARMSTONE_REQUIRE_BYTES(key);
    writer.Delete(table, {key, key_size});
    return {};
  };
}

auto DeleteRangeChange(const char* begin, size_t begin_size, const char* end, size_t end_size) {
  return [=](auto& writer, const Table& table) -> Status {
    WARMSTONE_REQUIRE_BYTES(begin);
    // Whoever means "no bound" by it must not get an empty range in silence.
    WARMSTONE_REQUIRE(end);
    writer.DeleteRange(table, {begin, begin_size}, {end, end_size});
    return {};
  };
}

template <typename Change>
warmstone_error* WriteNow(const warmstone_table* table, int durability, const Change& change) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_ASSIGN_OR_RETURN(const WriteOptions options, WriteOptionsOf(durability));
    TableWriter writer{options};
    WARMSTONE_RETURN_IF_ERROR(change(writer, table->table));
    return std::move(writer.outcome);
  });
}

Batch& WriterOf(warmstone_batch& handle) { return handle.batch; }
Transaction& WriterOf(warmstone_transaction& handle) { return handle.transaction(); }

template <typename Handle, typename Change>
void WriteLater(Handle* handle, const warmstone_table* table, const Change& change) {
  if (handle == nullptr) return;
  static_cast<void>(UnlessFailed(handle->failure, [&] {
    WARMSTONE_REQUIRE(table);
    return change(WriterOf(*handle), table->table);
  }));
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_put(warmstone_table* table, const char* key, size_t key_size,
                               const char* value, size_t value_size, int durability) {
  return WriteNow(table, durability, PutChange(key, key_size, value, value_size));
}

warmstone_error* warmstone_put_until(warmstone_table* table, const char* key, size_t key_size,
                                     const char* value, size_t value_size, int64_t expires_at_ms,
                                     int durability) {
  return WriteNow(table, durability,
                  PutUntilChange(key, key_size, value, value_size, expires_at_ms));
}

warmstone_error* warmstone_add(warmstone_table* table, const char* key, size_t key_size,
                               int64_t amount, int durability) {
  return WriteNow(table, durability, AddChange(key, key_size, amount));
}

warmstone_error* warmstone_delete(warmstone_table* table, const char* key, size_t key_size,
                                  int durability) {
  return WriteNow(table, durability, DeleteChange(key, key_size));
}

warmstone_error* warmstone_delete_range(warmstone_table* table, const char* begin,
                                        size_t begin_size, const char* end, size_t end_size,
                                        int durability) {
  return WriteNow(table, durability, DeleteRangeChange(begin, begin_size, end, end_size));
}

void warmstone_batch_put(warmstone_batch* batch, warmstone_table* table, const char* key,
                         size_t key_size, const char* value, size_t value_size) {
  WriteLater(batch, table, PutChange(key, key_size, value, value_size));
}

void warmstone_batch_put_until(warmstone_batch* batch, warmstone_table* table, const char* key,
                               size_t key_size, const char* value, size_t value_size,
                               int64_t expires_at_ms) {
  WriteLater(batch, table, PutUntilChange(key, key_size, value, value_size, expires_at_ms));
}

void warmstone_batch_add(warmstone_batch* batch, warmstone_table* table, const char* key,
                         size_t key_size, int64_t amount) {
  WriteLater(batch, table, AddChange(key, key_size, amount));
}

void warmstone_batch_delete(warmstone_batch* batch, warmstone_table* table, const char* key,
                            size_t key_size) {
  WriteLater(batch, table, DeleteChange(key, key_size));
}

void warmstone_batch_delete_range(warmstone_batch* batch, warmstone_table* table, const char* begin,
                                  size_t begin_size, const char* end, size_t end_size) {
  WriteLater(batch, table, DeleteRangeChange(begin, begin_size, end, end_size));
}

void warmstone_transaction_put(warmstone_transaction* transaction, warmstone_table* table,
                               const char* key, size_t key_size, const char* value,
                               size_t value_size) {
  WriteLater(transaction, table, PutChange(key, key_size, value, value_size));
}

void warmstone_transaction_put_until(warmstone_transaction* transaction, warmstone_table* table,
                                     const char* key, size_t key_size, const char* value,
                                     size_t value_size, int64_t expires_at_ms) {
  WriteLater(transaction, table, PutUntilChange(key, key_size, value, value_size, expires_at_ms));
}

void warmstone_transaction_add(warmstone_transaction* transaction, warmstone_table* table,
                               const char* key, size_t key_size, int64_t amount) {
  WriteLater(transaction, table, AddChange(key, key_size, amount));
}

void warmstone_transaction_delete(warmstone_transaction* transaction, warmstone_table* table,
                                  const char* key, size_t key_size) {
  WriteLater(transaction, table, DeleteChange(key, key_size));
}

void warmstone_transaction_delete_range(warmstone_transaction* transaction, warmstone_table* table,
                                        const char* begin, size_t begin_size, const char* end,
                                        size_t end_size) {
  WriteLater(transaction, table, DeleteRangeChange(begin, begin_size, end, end_size));
}

warmstone_error* warmstone_batch_new(warmstone_batch** batch) {
  Clear(batch);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(batch);
    *batch = new warmstone_batch;
    return {};
  });
}

warmstone_error* warmstone_write(warmstone_store* store, warmstone_batch* batch, int durability) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(batch);
    WARMSTONE_RETURN_IF_ERROR(batch->failure);
    WARMSTONE_ASSIGN_OR_RETURN(const WriteOptions options, WriteOptionsOf(durability));
    return store->store.Write(batch->batch, options);
  });
}

void warmstone_batch_free(warmstone_batch* batch) { delete batch; }

}  // extern "C"
