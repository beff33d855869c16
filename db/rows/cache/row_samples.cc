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
  if (bytes_ >= most_bytes_) return false;
  Gathered& table = tables_[row.table_id];
  // A row that came twice would seem to compress far better than the others do.
  if (table.ready || std::ranges::count(table.row_hashes, row.hash) > 0) return false;
  table.row_hashes.push_back(row.hash);
  const size_t bytes =
      table.values.emplace_back(value.substr(0, kMaxSampleBytes)).size() + kBytesBesideSample;
  table.bytes += bytes;
  bytes_ += bytes;
  table.ready = table.values.size() == kBatchRows || table.bytes >= kMaxBatchBytes;
  return table.ready || bytes_ >= most_bytes_;
}

std::optional<RowSamples::Batch> RowSamples::TakeReady() {
  const MutexLock lock(mutex_);
  auto table = std::ranges::find_if(tables_, [](const auto& one) { return one.second.ready; });
  if (table == tables_.end() && bytes_ >= most_bytes_) {
    table = std::ranges::max_element(tables_, {}, [](const auto& one) { return one.second.bytes; });
  }
  if (table == tables_.end()) return std::nullopt;
  Batch batch{table->first, std::move(table->second.values)};
  bytes_ -= table->second.bytes;
  tables_.erase(table);
  return batch;
}

void RowSamples::Forget(const std::function<bool(uint32_t table_id)>& is_unwanted) {
  const MutexLock lock(mutex_);
  std::erase_if(tables_, [&](const auto& table) { return is_unwanted(table.first); });
  bytes_ = 0;
  for (const auto& [table_id, table] : tables_) bytes_ += table.bytes;
}

size_t RowSamples::bytes() const {
  const MutexLock lock(mutex_);
  return bytes_;
}

}  // namespace warmstone
