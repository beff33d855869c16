#include "db/store/core/counter_folder.h"

#include <chrono>

#include "db/metrics/read_context.h"
#include "db/rocks/status.h"
#include "db/store/core/writer.h"
#include "util/errors.h"
#include "util/headroom.h"

namespace warmstone::internal {

// One that finds no room is noted again at its next read.
void CounterFolder::Note(uint32_t table_id, std::string_view key) {
  constexpr size_t kMostQueued = 64;
  const MutexLock lock(mutex_);
  if (stopped_ || queue_.size() == kMostQueued || !queue_.emplace(table_id, key).second) return;
  const auto work = [this] { return store_.guard->Run([this] { return Work(); }).value_or(false); };
  if (!has_thread_)
    has_thread_ = background_.Start("warmstone:sums", std::chrono::minutes(1), work).ok();
  background_.Wake();
}

void CounterFolder::Stop() {
  {
    const MutexLock lock(mutex_);
    stopped_ = true;
  }
  background_.Stop();
}

// A disk that fails is reported to the next writer.
Result<bool> CounterFolder::Work() {
  MutexLock lock(mutex_);
  const auto counters = std::exchange(queue_, {});
  lock.unlock();
  for (const auto& [table_id, key] : counters) WARMSTONE_RETURN_IF_ERROR(Fold(table_id, key));
  return false;
}

// A transaction with precedence, or the additions to a busy counter would always overtake it.
Status CounterFolder::Fold(uint32_t table_id, const std::string& key) {
  WARMSTONE_RETURN_IF_ERROR(CheckHeadroom());
  const TablePointer table = store_.catalog.FindById(table_id);
  const Gate::Pass pass = table != nullptr ? table->gate.Enter() : Gate::Pass();
  if (!pass) return {};
  store_.ExpectTransactions();
  ReadSet reads(*store_.arbiter);
  reads.Claim({.rank = store_.arbiter->NewRank(), .length = std::chrono::seconds(1)});
  reads.Watch(FlatKey(table_id, key));
  // It has just been read, so its blocks are at hand.
  rocksdb::ReadOptions in_memory;
  in_memory.read_tier = rocksdb::kBlockCacheTier;
  std::string sum;
  ThisThreadReads().longest_merge = 0;
  if (!table->db->Get(in_memory, table->family.get(), key, &sum).ok() ||
      ThisThreadReads().longest_merge < kLongMerge) {
    return {};
  }
  rocksdb::WriteBatch batch;
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(batch.Put(table->family.get(), key, sum)));
  const Status folded = store_.Restate(batch, reads);
  return folded.code() == StatusCode::kConflict ? Status() : folded;
}

}  // namespace warmstone::internal
