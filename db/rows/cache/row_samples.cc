#include "db/rows/cache/row_samples.h"

#include <algorithm>

namespace warmstone {
namespace {

constexpr size_t kMaxSampleBytes = 4096;
constexpr size_t kMaxBatchBytes = size_t{256} << 10;
constexpr size_t kBytesBesideSample = 96;

}  // namespace

bool RowSamples::Add(const RowKey& row, std::string_view value) {
  if (!mutex_.try_lock()) return false;  // No sample is worth a reader's wait.
  const MutexLock lock(mutex_, std::adopt_lock);
  if (bytes_ >= kMaxBytes) return false;
  Gathered& table = tables_[row.table_id];
  // A row that came twice would seem to compress far better than the others do.
  if (table.ready || std::ranges::count(table.row_hashes, row.hash) > 0) return false;
  table.row_hashes.push_back(row.hash);
  const size_t bytes =
      table.values.emplace_back(value.substr(0, kMaxSampleBytes)).size() + kBytesBesideSample;
  table.bytes += bytes;
  bytes_ += bytes;
  table.ready = table.values.size() == kBatchRows || table.bytes >= kMaxBatchBytes;
  return table.ready || bytes_ >= kMaxBytes;
}

std::optional<RowSamples::Batch> RowSamples::TakeReady() {
  const MutexLock lock(mutex_);
  auto table = std::ranges::find_if(tables_, [](const auto& one) { return one.second.ready; });
  if (table == tables_.end() && bytes_ >= kMaxBytes) {
    table = std::ranges::max_element(tables_, {}, [](const auto& one) { return one.second.bytes; });
  }
  if (table == tables_.end()) return std::nullopt;
  Batch batch{table->first, std::move(table->second.values)};
  bytes_ -= table->second.bytes;
  tables_.erase(table);
  return batch;
}

void RowSamples::KeepOnly(const std::vector<uint32_t>& table_ids) {
  const MutexLock lock(mutex_);
  std::erase_if(tables_,
                [&](const auto& table) { return std::ranges::count(table_ids, table.first) == 0; });
  bytes_ = 0;
  for (const auto& [table_id, table] : tables_) bytes_ += table.bytes;
}

size_t RowSamples::bytes() const {
  const MutexLock lock(mutex_);
  return bytes_;
}

}  // namespace warmstone
