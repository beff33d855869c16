// Shorthands for calling the C API.
#pragma once

#include <warmstone/c.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

#define CHECK_DONE(...) CHECK(::warmstone::Outcome(__VA_ARGS__) == "OK")
#define REQUIRE_DONE(...) REQUIRE(::warmstone::Outcome(__VA_ARGS__) == "OK")
// Checks the code, and that the message holds `part`.
#define CHECK_FAILS(code, part, ...) CHECK(::warmstone::Mismatch(__VA_ARGS__, code, part) == "")
#define CHECK_INVALID(part, ...) CHECK_FAILS(WARMSTONE_INVALID_ARGUMENT, part, __VA_ARGS__)

namespace warmstone {

struct FreeHandle {
  void operator()(warmstone_error* error) const { warmstone_error_free(error); }
  void operator()(warmstone_store* store) const { warmstone_store_free(store); }
  void operator()(warmstone_table* table) const { warmstone_table_free(table); }
  void operator()(warmstone_snapshot* snapshot) const { warmstone_snapshot_free(snapshot); }
  void operator()(warmstone_cursor* cursor) const { warmstone_cursor_free(cursor); }
  void operator()(warmstone_batch* batch) const { warmstone_batch_free(batch); }
  void operator()(warmstone_transaction* handle) const { warmstone_transaction_free(handle); }
  void operator()(warmstone_bulk_load* load) const { warmstone_bulk_load_free(load); }
  void operator()(warmstone_advice* advice) const { warmstone_advice_free(advice); }
  void operator()(void* memory) const { warmstone_free(memory); }
};

// Passes for the pointer that it owns.
template <typename T>
class Owned {
 public:
  explicit Owned(T* pointer) : pointer_(pointer) {}
  operator T*() const { return pointer_.get(); }
  void Free() { pointer_.reset(); }

 private:
  std::unique_ptr<T, FreeHandle> pointer_;
};

// These two free the error.
inline std::string Outcome(warmstone_error* error) { return warmstone_error_message(Owned(error)); }

inline std::string Mismatch(warmstone_error* error, int code, std::string_view part) {
  const bool has_code = warmstone_error_code(error) == code;
  const std::string message = Outcome(error);
  return has_code && message.find(part) != std::string::npos ? "" : message;
}

// What `function` gives through its last argument.
template <typename T, typename Function, typename... Arguments>
Owned<T> Made(Function function, const Arguments&... arguments) {
  T* made = nullptr;
  REQUIRE_DONE(function(arguments..., &made));
  REQUIRE(static_cast<void*>(made) != nullptr);
  return Owned(made);
}

// Passes for a list of options.
class OptionList {
 public:
  OptionList(std::initializer_list<std::string> options) : options_(options) {
    for (const std::string& option : options_) list_.push_back(option.c_str());
    list_.push_back(nullptr);
  }
  OptionList(const OptionList&) = delete;
  operator const char* const*() const { return list_.data(); }

 private:
  std::vector<std::string> options_;
  std::vector<const char*> list_;
};

inline Owned<warmstone_store> OpenC(const std::string& directory, const OptionList& options = {}) {
  return Made<warmstone_store>(warmstone_open, directory.c_str(), options);
}

inline Owned<warmstone_table> TableOf(warmstone_store* store, const char* name = "default") {
  return Made<warmstone_table>(warmstone_table_open, store, name);
}

inline Owned<warmstone_table> NewTableOf(warmstone_store* store, const char* name,
                                         const OptionList& options = {}) {
  return Made<warmstone_table>(warmstone_table_create, store, name, options);
}

inline Owned<warmstone_cursor> CursorOn(warmstone_table* table,
                                        const warmstone_snapshot* snapshot = nullptr) {
  return Made<warmstone_cursor>(warmstone_cursor_new, table, snapshot, nullptr, 0, nullptr, 0,
                                nullptr);
}

inline void PutRow(warmstone_table* table, std::string_view key, std::string_view value) {
  REQUIRE_DONE(
      warmstone_put(table, key.data(), key.size(), value.data(), value.size(), WARMSTONE_BUFFERED));
}

// Frees the value.
inline std::string Taken(char* value, size_t size) {
  const Owned owned(value);
  if (value == nullptr) return size == 0 ? "absent" : "absent, with a size";
  CHECK(value[size] == '\0');
  return {value, size};
}

inline std::string ValueOf(warmstone_table* table, std::string_view key,
                           const warmstone_snapshot* snapshot = nullptr) {
  char* value = nullptr;
  size_t size = 1;
  REQUIRE_DONE(warmstone_get(table, snapshot, key.data(), key.size(), &value, &size));
  return Taken(value, size);
}

inline int64_t CounterOf(warmstone_table* table, std::string_view key) {
  int64_t count = -1;
  REQUIRE_DONE(warmstone_get_counter(table, nullptr, key.data(), key.size(), &count));
  return count;
}

inline uint64_t FigureOf(warmstone_store* store, const char* table_name, const char* name) {
  uint64_t figure = 0;
  REQUIRE_DONE(warmstone_statistic(store, table_name, name, &figure));
  return figure;
}

// Such as "a=1", or "none".
inline std::string RowAt(const warmstone_cursor* cursor) {
  const char* key = nullptr;
  const char* value = nullptr;
  size_t key_size = 0;
  size_t value_size = 0;
  if (!warmstone_cursor_row(cursor, &key, &key_size, &value, &value_size)) return "none";
  return std::string(key, key_size) + "=" + std::string(value, value_size);
}

// Such as "a=1 b=2 ".
inline std::string RowsAt(warmstone_cursor* cursor) {
  std::string rows;
  warmstone_error* error = warmstone_cursor_first(cursor);
  for (; RowAt(cursor) != "none"; error = warmstone_cursor_next(cursor))
    rows += RowAt(cursor) + " ";
  CHECK_DONE(error);
  return rows;
}

struct CStore {
  Owned<warmstone_batch> NewBatch() const { return Made<warmstone_batch>(warmstone_batch_new); }
  Owned<warmstone_snapshot> NewSnapshot() const {
    return Made<warmstone_snapshot>(warmstone_snapshot_new, store);
  }
  Owned<warmstone_transaction> Begin() const {
    return Made<warmstone_transaction>(warmstone_transaction_begin, store);
  }
  Owned<warmstone_bulk_load> NewLoad() const {
    return Made<warmstone_bulk_load>(warmstone_bulk_load_new, table);
  }
  std::string Rows() const { return RowsAt(CursorOn(table)); }

  const ScratchDirectory scratch;
  const std::string directory = scratch / "data";
  Owned<warmstone_store> store = OpenC(directory);
  Owned<warmstone_table> table = TableOf(store);
};

inline constexpr int64_t kYear2100Ms = 4'102'444'800'000;

}  // namespace warmstone
