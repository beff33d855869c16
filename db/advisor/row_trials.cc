#include "db/advisor/row_trials.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "cache/format/compression.h"

namespace warmstone {
namespace {

constexpr size_t kMemoryBesideTrialRowBytes = 80;
constexpr size_t kLeastRowsForDictionary = 16;

// A dictionary is judged on rows that it has not seen.
double CompressedShare(const std::map<uint64_t, std::string>& values) {
  const bool trains = values.size() >= kLeastRowsForDictionary;
  std::vector<std::string> lessons;
  std::vector<std::string_view> tests;
  for (const auto& [hash, value] : values) {
    if (trains && lessons.size() < values.size() / 4 * 3) {
      lessons.push_back(value);
    } else {
      tests.emplace_back(value);
    }
  }
  const auto dictionary = trains ? CompressionDictionary::Load(
                                       CompressionDictionary::Train(lessons), /*compresses=*/true)
                                 : nullptr;
  size_t bytes = 1;
  size_t compressed_bytes = 1;
  std::string compressed;
  for (const std::string_view value : tests) {
    size_t least = CompressValue(value, compressed) ? compressed.size() : value.size();
    if (dictionary != nullptr && dictionary->Compress(value, compressed)) {
      least = std::min(least, compressed.size());
    }
    bytes += value.size();
    compressed_bytes += least;
  }
  return static_cast<double>(compressed_bytes) / static_cast<double>(bytes);
}

}  // namespace

size_t RowTrials::Batch::memory_bytes() const {
  return value_bytes + values.size() * kMemoryBesideTrialRowBytes;
}

void RowTrials::Add(const std::string& table, const RowKey& row, std::string_view value) {
  const MutexLock lock(mutex_);
  if (memory_bytes_ >= kMaxBytes) return;
  Batch& batch = batches_[table];
  value = value.substr(0, CompressionDictionary::kMaxValueBytes);
  if (batch.full() || !batch.values.try_emplace(row.hash, value).second) return;
  batch.value_bytes += value.size();
  batch.key_bytes += row.key.size();
  batch.has_grown = true;
  memory_bytes_ += value.size() + kMemoryBesideTrialRowBytes;
}

std::vector<RowTrials::Result> RowTrials::Run() {
  std::map<std::string, Batch> grown;
  {
    const MutexLock lock(mutex_);
    for (auto& [table, batch] : batches_) {
      if (std::exchange(batch.has_grown, false)) grown.emplace(table, batch);
    }
    const bool crowded = memory_bytes_ >= kMaxBytes;
    std::erase_if(batches_,
                  [crowded](const auto& named) { return crowded || named.second.full(); });
    memory_bytes_ = 0;
    for (const auto& [table, batch] : batches_) memory_bytes_ += batch.memory_bytes();
  }
  std::vector<Result> results;
  results.reserve(grown.size());
  for (const auto& [table, batch] : grown) {
    const double compressed_bytes =
        CompressedShare(batch.values) * static_cast<double>(batch.value_bytes);
    results.push_back(
        {table, batch.values.size(), batch.bytes(), static_cast<uint64_t>(compressed_bytes)});
  }
  return results;
}

}  // namespace warmstone
