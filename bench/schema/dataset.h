// Loading a workload's tables, and telling later whether that was done.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bench/run/workload.h"
#include "bench/schema/database.h"
#include "bench/schema/row.h"

namespace warmstone {

// The numbers that decide how large a dataset is, such as its warehouses and items.
using DatasetSize = std::array<int64_t, 2>;

struct Dataset {
  std::string_view name;
  int64_t version = 0;                       // Of the rows' layout.
  std::span<const std::string_view> tables;  // In the order of locking.
};

// Gathers rows, with their index entries, and writes them unlogged. One thread at a time.
class Loader {
 public:
  // `database` must outlive it.
  explicit Loader(const SchemaDatabase& database) : database_(database) {}

  template <typename Row>
  void Insert(const Row& row) {
    Put(Row::kTable.name, KeyOf(row), ValueOf(row));
    ForEachIndexEntry(row, [this](const auto& entry) { this->Insert(entry); });
  }

  bool full() const;
  // Writes what it has gathered, and returns an operation for each row.
  Result<Tally> Write();

 private:
  void Put(std::string_view table, const Key& key, std::string_view value);

  const SchemaDatabase& database_;
  Batch batch_;
  uint64_t bytes_ = 0;
};

// `insert` is called for each index in [0, count), in order, and makes about `rows_each` rows.
struct LoadPart {
  int64_t count = 0;
  int64_t rows_each = 1;
  std::function<void(int64_t index, Dice& dice, Loader& loader)> insert;
};

// Deletes the rows of an unfinished load. Any others are an error, kAlreadyExists.
Status MakeEmpty(const Table& table, bool rows_are_ours);

// One client that fills the tables, compacts them, and only then records the dataset as loaded. The
// rows depend on the size alone. It has nothing to do if the dataset is there at any size, starts
// again after an unfinished load, and fails with kAlreadyExists if a table holds other rows.
// `store` must outlive the workload.
Result<Workload> NewLoad(Store& store, const Dataset& dataset, const DatasetSize& size,
                         std::vector<LoadPart> parts);

// Runs such a workload on this thread, showing its progress, until it ends or is interrupted.
Status RunLoad(Workload& load, const Dataset& dataset);

struct LoadedDataset {
  std::shared_ptr<SchemaDatabase> database;
  DatasetSize size = {};
};

// Fails with kNotFound unless a load has finished.
Result<LoadedDataset> OpenDataset(Store& store, const Dataset& dataset,
                                  Durability commits = Durability::kDurable);

}  // namespace warmstone
