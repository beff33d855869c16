// Point reads, of a table and in a transaction.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bindings/c/calls.h"
#include "bindings/table_calls.h"

namespace warmstone::c {
namespace {

template <typename Reader>
Status GetBy(Reader&& reader, const warmstone_table* table, const char* key, size_t key_size,
             char** value, size_t* value_size) {
  WARMSTONE_REQUIRE(table);
  WARMSTONE_REQUIRE_BYTES(key);
  WARMSTONE_REQUIRE(value);
  WARMSTONE_REQUIRE(value_size);
  const Result<std::string> found = reader.Get(table->table, {key, key_size});
  if (found.not_found()) return {};
  if (!found.ok()) return found.status();
  *value = NewText(*found);
  *value_size = found->size();
  return {};
}

Status HandOverValues(const std::vector<Result<std::string>>& found, char** values,
                      size_t* value_sizes) {
  std::vector<std::unique_ptr<char, decltype(&warmstone_free)>> copies;
  copies.reserve(found.size());
  for (const Result<std::string>& value : found) {
    if (!value.ok() && !value.not_found()) return value.status();
    copies.emplace_back(value.ok() ? NewText(*value) : nullptr, &warmstone_free);
  }
  for (size_t i = 0; i < found.size(); ++i) {
    values[i] = copies[i].release();
    value_sizes[i] = found[i].ok() ? found[i]->size() : 0;
  }
  return {};
}

template <typename Reader>
Status MultiGetBy(Reader&& reader, const warmstone_table* table, size_t count,
                  const char* const* keys, const size_t* key_sizes, char** values,
                  size_t* value_sizes) {
  WARMSTONE_REQUIRE(table);
  if (count == 0) return {};
  WARMSTONE_REQUIRE(keys);
  WARMSTONE_REQUIRE(key_sizes);
  WARMSTONE_REQUIRE(values);
  WARMSTONE_REQUIRE(value_sizes);
  std::vector<std::string_view> views(count);
  for (size_t i = 0; i < count; ++i) {
    if (keys[i] == nullptr && key_sizes[i] != 0) {
      return InvalidArgument("keys[" + std::to_string(i) + "] is NULL");
    }
    views[i] = {keys[i], key_sizes[i]};
  }
  const std::vector<Result<std::string>> found = reader.MultiGet(table->table, views);
  return found.size() == count ? HandOverValues(found, values, value_sizes) : OutOfMemory();
}

template <typename Reader>
Status GetCounterBy(Reader&& reader, const warmstone_table* table, const char* key, size_t key_size,
                    int64_t* count) {
  WARMSTONE_REQUIRE(table);
  WARMSTONE_REQUIRE_BYTES(key);
  WARMSTONE_REQUIRE(count);
  WARMSTONE_ASSIGN_OR_RETURN(*count, reader.GetCounter(table->table, {key, key_size}));
  return {};
}

void ClearValues(size_t count, char** values, size_t* value_sizes) {
  if (values != nullptr) std::fill_n(values, count, nullptr);
  if (value_sizes != nullptr) std::fill_n(value_sizes, count, 0);
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_get(warmstone_table* table, const warmstone_snapshot* snapshot,
                               const char* key, size_t key_size, char** value, size_t* value_size) {
  Clear(value, value_size);
  return Call([&] {
    return GetBy(TableReader{ReadOptionsOf(snapshot)}, table, key, key_size, value, value_size);
  });
}

warmstone_error* warmstone_multi_get(warmstone_table* table, const warmstone_snapshot* snapshot,
                                     size_t count, const char* const* keys, const size_t* key_sizes,
                                     char** values, size_t* value_sizes) {
  ClearValues(count, values, value_sizes);
  return Call([&] {
    return MultiGetBy(TableReader{ReadOptionsOf(snapshot)}, table, count, keys, key_sizes, values,
                      value_sizes);
  });
}

warmstone_error* warmstone_get_counter(warmstone_table* table, const warmstone_snapshot* snapshot,
                                       const char* key, size_t key_size, int64_t* count) {
  Clear(count);
  return Call([&] {
    return GetCounterBy(TableReader{ReadOptionsOf(snapshot)}, table, key, key_size, count);
  });
}

warmstone_error* warmstone_transaction_get(warmstone_transaction* transaction,
                                           warmstone_table* table, const char* key, size_t key_size,
                                           char** value, size_t* value_size) {
  Clear(value, value_size);
  return CallStep(transaction, "transaction", [&] {
    return GetBy(transaction->transaction(), table, key, key_size, value, value_size);
  });
}

warmstone_error* warmstone_transaction_multi_get(warmstone_transaction* transaction,
                                                 warmstone_table* table, size_t count,
                                                 const char* const* keys, const size_t* key_sizes,
                                                 char** values, size_t* value_sizes) {
  ClearValues(count, values, value_sizes);
  return CallStep(transaction, "transaction", [&] {
    return MultiGetBy(transaction->transaction(), table, count, keys, key_sizes, values,
                      value_sizes);
  });
}

warmstone_error* warmstone_transaction_get_counter(warmstone_transaction* transaction,
                                                   warmstone_table* table, const char* key,
                                                   size_t key_size, int64_t* count) {
  Clear(count);
  return CallStep(transaction, "transaction", [&] {
    return GetCounterBy(transaction->transaction(), table, key, key_size, count);
  });
}

}  // extern "C"
