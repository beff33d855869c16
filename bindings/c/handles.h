// What the handles of <warmstone/c.h> hold. Include this in place of that header.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "warmstone/store.h"

// Exports the functions, so that the header needs no macro for it.
#pragma GCC visibility push(default)
#include "warmstone/c.h"
#pragma GCC visibility pop

// One allocation, in which the message follows.
struct warmstone_error {
  warmstone::StatusCode code;
  const char* message;
};

struct warmstone_store {
  warmstone::Store store;
};

struct warmstone_table {
  warmstone::Table table;
};

struct warmstone_snapshot {
  warmstone::Snapshot snapshot;
};

struct warmstone_cursor {
  struct Row {
    std::string_view key;
    std::string_view value;
    warmstone::ExpiryTime expires_at;
  };

  warmstone::Cursor cursor;
  // Taken by the move, so that a store which closes after it cannot pass for the table's end.
  std::optional<Row> row{};
};

// In these three, `failure` is the first that the C++ object has not seen, such as a NULL key.

struct warmstone_batch {
  warmstone::Batch batch{};
  warmstone::Status failure{};
};

struct warmstone_transaction {
  warmstone::Transaction& transaction() { return owned ? *owned : *borrowed; }

  std::optional<warmstone::Transaction> owned{};
  warmstone::Transaction* borrowed = nullptr;  // From Store::Transact().
  warmstone::Status failure{};
};

struct warmstone_bulk_load {
  warmstone::BulkLoad load;
  warmstone::Status failure{};
};

// By the names of the members.
struct warmstone_advice {
  std::map<std::string, double, std::less<>> numbers{};
  std::map<std::string, std::string, std::less<>> texts{};
};
