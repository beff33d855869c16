// Stores, their backups and their tables.

#include <string>
#include <utility>
#include <vector>

#include "bindings/c/calls.h"
#include "bindings/c/options.h"

namespace warmstone::c {
namespace {

ProgressFunction ProgressOf(warmstone_progress_function progress, void* context) {
  if (progress == nullptr) return {};
  return [=](uint64_t done_bytes, uint64_t total_bytes) {
    return progress(context, done_bytes, total_bytes);
  };
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_open(const char* directory, const char* const* options,
                                warmstone_store** store) {
  Clear(store);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(directory);
    WARMSTONE_REQUIRE(store);
    WARMSTONE_ASSIGN_OR_RETURN(const Options parsed, ParseStoreOptions(options));
    WARMSTONE_ASSIGN_OR_RETURN(Store opened, Store::Open(directory, parsed));
    *store = new warmstone_store{std::move(opened)};
    return {};
  });
}

warmstone_error* warmstone_close(warmstone_store* store) {
  return Call([&] {
    WARMSTONE_REQUIRE(store);
    return store->store.Close();
  });
}

void warmstone_store_free(warmstone_store* store) { delete store; }

warmstone_error* warmstone_flush(warmstone_store* store) {
  return Call([&] {
    WARMSTONE_REQUIRE(store);
    return store->store.Flush();
  });
}

warmstone_error* warmstone_catch_up(warmstone_store* store) {
  return Call([&] {
    WARMSTONE_REQUIRE(store);
    return store->store.CatchUp();
  });
}

warmstone_error* warmstone_destroy(const char* directory) {
  return Call([&] {
    WARMSTONE_REQUIRE(directory);
    return Store::Destroy(directory);
  });
}

warmstone_error* warmstone_backup(warmstone_store* store, const char* directory,
                                  const char* const* options, warmstone_progress_function progress,
                                  void* context) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(directory);
    WARMSTONE_ASSIGN_OR_RETURN(BackupOptions parsed, ParseBackupOptions(options));
    parsed.progress = ProgressOf(progress, context);
    return store->store.Backup(directory, parsed);
  });
}

warmstone_error* warmstone_restore(const char* backup, const char* directory,
                                   const char* const* options, warmstone_progress_function progress,
                                   void* context) {
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(backup);
    WARMSTONE_REQUIRE(directory);
    WARMSTONE_ASSIGN_OR_RETURN(RestoreOptions parsed, ParseRestoreOptions(options));
    parsed.progress = ProgressOf(progress, context);
    return Store::Restore(backup, directory, parsed);
  });
}

warmstone_error* warmstone_table_open(warmstone_store* store, const char* name,
                                      warmstone_table** table) {
  Clear(table);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(name);
    WARMSTONE_REQUIRE(table);
    WARMSTONE_ASSIGN_OR_RETURN(Table opened, store->store.OpenTable(name));
    *table = new warmstone_table{std::move(opened)};
    return {};
  });
}

warmstone_error* warmstone_table_create(warmstone_store* store, const char* name,
                                        const char* const* options, warmstone_table** table) {
  Clear(table);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(name);
    WARMSTONE_REQUIRE(table);
    WARMSTONE_ASSIGN_OR_RETURN(const TableOptions parsed, ParseTableOptions(options));
    WARMSTONE_ASSIGN_OR_RETURN(Table created, store->store.CreateTable(name, parsed));
    *table = new warmstone_table{std::move(created)};
    return {};
  });
}

warmstone_error* warmstone_table_drop(warmstone_store* store, const char* name) {
  return Call([&] {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(name);
    return store->store.DropTable(name);
  });
}

warmstone_error* warmstone_table_names(warmstone_store* store, char*** names) {
  Clear(names);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(names);
    std::vector<std::string> all = store->store.TableNames();
    if (all.empty()) return WhyNoAnswer(store->store);
    // Cut at its zero, such a name could be taken for another table's.
    std::erase_if(all, [](const std::string& name) { return name.find('\0') != name.npos; });
    *names = NewTextList(all);
    return {};
  });
}

void warmstone_table_free(warmstone_table* table) { delete table; }

warmstone_error* warmstone_snapshot_new(warmstone_store* store, warmstone_snapshot** snapshot) {
  Clear(snapshot);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(store);
    WARMSTONE_REQUIRE(snapshot);
    WARMSTONE_ASSIGN_OR_RETURN(const Snapshot taken, store->store.NewSnapshot());
    *snapshot = new warmstone_snapshot{taken};
    return {};
  });
}

void warmstone_snapshot_free(warmstone_snapshot* snapshot) { delete snapshot; }

}  // extern "C"
