#include "db/store/core/multi_getter.h"

#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "db/metrics/read_context.h"
#include "db/rocks/compat.h"
#include "db/rocks/status.h"

namespace warmstone::internal {
namespace {

constexpr size_t kMostParts = 16;

// Divides sorted keys where RocksDB's indexes put a block boundary between them. Two threads would
// each read a block that their keys shared.
std::vector<std::span<const size_t>> DivideAtBlocks(const ReadSource& source,
                                                    std::span<const std::string_view> keys,
                                                    std::span<const size_t> sorted) {
  const size_t least_keys = (sorted.size() + kMostParts - 1) / kMostParts;
  std::vector<std::span<const size_t>> parts;
  size_t begin = 0;
  for (size_t end = least_keys; end < sorted.size(); ++end) {
    if (end - begin < least_keys) continue;
    const rocksdb::Range gap(ToSlice(keys[sorted[end - 1]]), ToSlice(keys[sorted[end]]));
    uint64_t gap_bytes = 0;
    const rocksdb::Status status = source.db->GetApproximateSizes(
        rocksdb::SizeApproximationOptions(), source.family->get(), &gap, 1, &gap_bytes);
    if (!status.ok() || gap_bytes == 0) continue;
    parts.push_back(sorted.subspan(begin, end - begin));
    begin = end;
  }
  parts.push_back(sorted.subspan(begin));
  return parts;
}

}  // namespace

void MultiGetter::Read(ReadSource source, bool has_snapshots,
                       std::span<const std::string_view> keys, std::span<const size_t> wanted,
                       std::span<Result<std::string>> results) {
  if (source.family == nullptr || wanted.empty()) return;
  if (wanted.size() == 1 || !has_snapshots || !pool_.overlaps_reads()) {
    ReadOnThisThread(source, keys, wanted, results);
    return;
  }
  std::vector<size_t> sorted(wanted.begin(), wanted.end());
  const rocksdb::Comparator& order = *source.family->get()->GetComparator();
  std::sort(sorted.begin(), sorted.end(), [&](size_t a, size_t b) {
    return order.Compare(ToSlice(keys[a]), ToSlice(keys[b])) < 0;
  });
  const std::vector<std::span<const size_t>> parts = DivideAtBlocks(source, keys, sorted);
  std::optional<rocksdb::ManagedSnapshot> moment;
  if (source.snapshot == nullptr) source.snapshot = moment.emplace(source.db).snapshot();
  // A load hides its files only from the snapshots that were there when it began.
  if (load_gate_.paused()) return ReadOnThisThread(source, keys, wanted, results);
  pool_.RunAll(parts.size(), [&](size_t part) {
    // The guard must trip before this thread takes another caller's part into RocksDB.
    const Status status = guard_.Run([&] {
      ReadOnThisThread(source, keys, parts[part], results);
      return Status();
    });
    if (status.ok()) return;
    for (const size_t index : parts[part]) results[index] = status;
  });
}

void MultiGetter::ReadOnThisThread(const ReadSource& source, std::span<const std::string_view> keys,
                                   std::span<const size_t> wanted,
                                   std::span<Result<std::string>> results) {
  // Each key once: before 9.0, a read error can give a repeated one an old value.
  std::vector<size_t> sorted(wanted.begin(), wanted.end());
  std::ranges::sort(sorted, {}, [&](size_t index) { return keys[index]; });
  std::vector<rocksdb::Slice> slices;
  slices.reserve(sorted.size());
  for (const size_t index : sorted) {
    const rocksdb::Slice key = ToSlice(keys[index]);
    if (slices.empty() || slices.back() != key) slices.push_back(key);
  }
  std::vector<rocksdb::PinnableSlice> values(slices.size());
  std::vector<rocksdb::Status> statuses(slices.size());

  const uint64_t reads_before = ThisThreadReads().disk_reads;
  const TimePoint start = SystemClock().Now();
  source.db->MultiGet(source.ToReadOptions(), source.family->get(), slices.size(), slices.data(),
                      values.data(), statuses.data(), /*sorted_input=*/true);
  const auto reads = static_cast<Duration::rep>(ThisThreadReads().disk_reads - reads_before);
  pool_.NoteLatency(reads == 0 ? Duration::zero() : (SystemClock().Now() - start) / reads);

  const bool may_be_wrong =
      kMultiGetErrorsSpread && std::ranges::any_of(statuses, [](const auto& status) {
        return !status.ok() && !status.IsNotFound();
      });
  std::vector<size_t> doubtful;
  size_t i = 0;
  for (const size_t index : sorted) {
    if (slices[i] != ToSlice(keys[index])) ++i;
    if (may_be_wrong && (statuses[i].ok() || statuses[i].IsNotFound())) {
      doubtful.push_back(index);
    } else if (statuses[i].ok()) {
      results[index] = values[i].ToString();
    } else {
      results[index] = FromFailedGet(statuses[i]);
    }
  }
  if (!doubtful.empty()) ReadOnThisThread(source, keys, doubtful, results);
}

}  // namespace warmstone::internal
