#include "bench/schema/dataset.h"

#include <algorithm>
#include <string>
#include <utility>

#include "bench/engines/kv_engine.h"
#include "bench/run/step.h"
#include "bench/schema/sql.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr uint64_t kLoadBatchBytes = 256 * kKiB;

struct DatasetRecord {
  static constexpr TableSchema kTable = {.name = "bench_datasets", .key_columns = 1};
  std::string name;
  int64_t version = 0;
  int64_t finished = 0;
  DatasetSize size = {};
};

// kNotFound if no load has begun.
Result<DatasetRecord> ReadRecord(Store& store, const Dataset& dataset) {
  WARMSTONE_ASSIGN_OR_RETURN(const Table table, store.OpenTable(DatasetRecord::kTable.name));
  const Key key(dataset.name);
  WARMSTONE_ASSIGN_OR_RETURN(const std::string value, table.Get(key.bytes()));
  DatasetRecord record;
  if (DecodeRow(key.bytes(), value, record) && record.version == dataset.version) return record;
  return Status(StatusCode::kNotSupported, "the " + std::string(dataset.name) +
                                               " tables are of another version; load them anew");
}

Status WriteRecord(Store& store, const DatasetRecord& record) {
  WARMSTONE_ASSIGN_OR_RETURN(auto records, SchemaDatabase::Open(store, kTablesOf<DatasetRecord>));
  Sql sql(*records);
  sql.Insert(record);
  return sql.Commit();
}

class LoadClient final : public Client {
 public:
  LoadClient(std::shared_ptr<SchemaDatabase> database, DatasetRecord record,
             std::vector<LoadPart> parts)
      : database_(std::move(database)), record_(std::move(record)), parts_(std::move(parts)) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    while (part_ < parts_.size() && !loader_.full()) {
      if (index_ < parts_[part_].count) {
        parts_[part_].insert(index_++, dice_, loader_);
      } else {
        ++part_;
        index_ = 0;
      }
    }
    WARMSTONE_ASSIGN_OR_RETURN(outcome.tally, loader_.Write());
    return outcome.tally.ops > 0 ? Status() : Finish();
  }

 private:
  Status Finish() {
    if (record_.finished != 0) return {};
    Store& store = database_->store();
    WARMSTONE_RETURN_IF_ERROR(store.Flush());
    WARMSTONE_RETURN_IF_ERROR(NewStoreEngine(store)->CompactUntilInterrupted());
    record_.finished = 1;
    WARMSTONE_RETURN_IF_ERROR(WriteRecord(store, record_));
    return store.Flush();
  }

  const std::shared_ptr<SchemaDatabase> database_;
  DatasetRecord record_;
  const std::vector<LoadPart> parts_;
  Loader loader_{*database_};
  Dice dice_{0};
  size_t part_ = 0;
  int64_t index_ = 0;
};

}  // namespace

// Tables are emptied rather than dropped, which keeps their policies and places.
Status MakeEmpty(const Table& table, bool rows_are_ours) {
  Cursor cursor = table.NewCursor();
  cursor.SeekToLast();
  if (!cursor.valid()) return cursor.status();
  if (rows_are_ours) return table.DeleteRange("", std::string(cursor.key()) + '\0');
  return {StatusCode::kAlreadyExists,
          "table " + std::string(table.name()) + " holds rows that this benchmark did not load"};
}

void Loader::Put(std::string_view table, const Key& key, std::string_view value) {
  batch_.Put(database_.table(table), key.bytes(), value);
  bytes_ += key.bytes().size() + value.size();
}

bool Loader::full() const { return bytes_ >= kLoadBatchBytes; }

Result<Tally> Loader::Write() {
  const Tally tally = {.ops = batch_.count(), .bytes = std::exchange(bytes_, 0)};
  if (tally.ops == 0) return tally;
  WARMSTONE_RETURN_IF_ERROR(database_.store().Write(batch_, {Durability::kUnlogged}));
  batch_.Clear();
  return tally;
}

Result<Workload> NewLoad(Store& store, const Dataset& dataset, const DatasetSize& size,
                         std::vector<LoadPart> parts) {
  const Result<DatasetRecord> earlier = ReadRecord(store, dataset);
  if (!earlier.ok() && !earlier.not_found()) return earlier.status();
  WARMSTONE_ASSIGN_OR_RETURN(auto database, SchemaDatabase::Open(store, dataset.tables));

  DatasetRecord record = {std::string(dataset.name), dataset.version, 0, size};
  if (earlier.ok() && earlier->finished != 0) {
    record = *earlier;
    parts.clear();
  } else {
    for (const std::string_view name : dataset.tables) {
      WARMSTONE_RETURN_IF_ERROR(MakeEmpty(database->table(name), earlier.ok()));
    }
    WARMSTONE_RETURN_IF_ERROR(WriteRecord(store, record));
  }

  uint64_t rows = 0;
  for (const LoadPart& part : parts) rows += part.count * part.rows_each;
  Workload workload = OneClient(
      "load",
      std::make_unique<LoadClient>(std::move(database), std::move(record), std::move(parts)));
  workload.expected_ops = rows;
  return workload;
}

Status RunLoad(Workload& load, const Dataset& dataset) {
  const uint64_t expected = std::max<uint64_t>(load.expected_ops, 1);
  uint64_t rows = 0;
  while (true) {
    Outcome outcome;
    WARMSTONE_RETURN_IF_ERROR(load.clients[0]->Issue(kUnlimitedOps, outcome));
    if (outcome.tally.ops == 0) return {};
    rows += outcome.tally.ops;
    WARMSTONE_RETURN_IF_ERROR(ContinueLoading(dataset.name, std::min(Share(rows, expected), 1.0)));
  }
}

Result<LoadedDataset> OpenDataset(Store& store, const Dataset& dataset, Durability commits) {
  const Result<DatasetRecord> record = ReadRecord(store, dataset);
  if (!record.ok() && !record.not_found()) return record.status();
  if (!record.ok() || record->finished == 0) {
    return Status(StatusCode::kNotFound,
                  "the database lacks the " + std::string(dataset.name) + " tables");
  }
  WARMSTONE_ASSIGN_OR_RETURN(auto database, SchemaDatabase::Open(store, dataset.tables, commits));
  return LoadedDataset{std::move(database), record->size};
}

}  // namespace warmstone
