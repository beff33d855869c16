#include "db/rows/cache/dram_rows.h"

#include <algorithm>
#include <atomic>
#include <new>
#include <utility>

#include "util/counter.h"
#include "util/mutex.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

constexpr uint64_t kLeastShardBytes = 256 * kKiB;
constexpr uint64_t kMostShards = 64;
constexpr uint64_t kLargestRowBytes = 16 * kMiB;
constexpr size_t kAllocatorOverheadBytes = 16;
constexpr uint8_t kLongestReminderGap = 128;
constexpr std::memory_order kRelaxed = std::memory_order_relaxed;

// One allocation: this header, the key, the value.
struct Row {
  using Pointer = std::unique_ptr<Row, RetiredMemory::Free>;

  static Pointer Make(const RowKey& name, std::string_view value) {
    Pointer row(new (::operator new(sizeof(Row) + name.key.size() + value.size())) Row);
    row->hash = static_cast<uint32_t>(name.hash);
    row->table_id = name.table_id;
    row->key_bytes = static_cast<uint32_t>(name.key.size());
    row->value_bytes = static_cast<uint32_t>(value.size());
    char* const bytes = reinterpret_cast<char*>(row.get() + 1);
    std::copy(value.begin(), value.end(), std::copy(name.key.begin(), name.key.end(), bytes));
    return row;
  }

  static uint64_t Charge(size_t key_bytes, size_t value_bytes) {
    return sizeof(Row) + kAllocatorOverheadBytes + key_bytes + value_bytes;
  }

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_bytes}; }
  std::string_view value() const { return {key().data() + key_bytes, value_bytes}; }

  // Readers race here. At worst flash is reminded twice, or a hit later.
  bool ReminderIsDue(uint32_t flash_turnover) {
    uint8_t hits_left = hits_to_reminder.load(kRelaxed);
    const bool counted_down = hits_left == 1;
    if (counted_down) {
      hits_left = std::min<uint8_t>(reminder_gap.load(kRelaxed), kLongestReminderGap / 2) * 2;
      reminder_gap.store(hits_left, kRelaxed);
      hits_to_reminder.store(hits_left, kRelaxed);
    } else if (hits_left > 1) {
      hits_to_reminder.store(hits_left - 1, kRelaxed);
      return false;
    }
    if (!counted_down && static_cast<int32_t>(flash_turnover - reminded_at.load(kRelaxed)) < 2) {
      return false;
    }
    reminded_at.store(flash_turnover, kRelaxed);
    return true;
  }

  // The shard owns its rows through the list from `oldest_` along `newer`. Readers use neither.
  Row* older = nullptr;
  Row* newer = nullptr;
  std::atomic<Row*> next_in_bucket = nullptr;
  std::atomic<uint64_t> epoch = 0;
  uint32_t hash = 0;
  uint32_t table_id = 0;
  uint32_t key_bytes = 0;
  uint32_t value_bytes = 0;
  std::atomic<uint32_t> reminded_at = 0;
  std::atomic<uint8_t> hits_to_reminder = 0;
  std::atomic<uint8_t> reminder_gap = 0;
  std::atomic<bool> visited = false;
  bool block_is_on_flash = false;
};

// One allocation: this header, and the first row of each bucket.
struct Buckets {
  using Head = std::atomic<Row*>;

  static Buckets* Make(size_t count) {
    auto* const buckets = new (::operator new(Bytes(count))) Buckets{count};
    std::uninitialized_value_construct_n(&buckets->HeadOf(0), count);
    return buckets;
  }
  static size_t Bytes(size_t count) { return sizeof(Buckets) + count * sizeof(Head); }

  static Head* HeadAt(Buckets* buckets, size_t index) {
    return reinterpret_cast<Head*>(buckets + 1) + index;
  }
  Head& HeadOf(uint64_t hash) { return *HeadAt(this, hash & (count - 1)); }

  size_t count;  // A power of two.
};

}  // namespace

// Find() needs only a GracePeriods::Reading: an unlinked row keeps its bytes and its link until the
// readers have left it.
class DramRows::Shard {
 public:
  explicit Shard(GracePeriods& readers) : retired_(readers) {}
  ~Shard() {
    while (oldest_ != nullptr) ::operator delete(std::exchange(oldest_, oldest_->newer));
    ::operator delete(buckets_.load());
  }

  Mutex& mutex() RETURN_CAPABILITY(mutex_) { return mutex_; }
  uint64_t used_bytes() const { return used_bytes_.load(kRelaxed); }

  // Reads nothing through `buckets_`, which may be on its way to being freed.
  void Prefetch(uint64_t hash) const {
    __builtin_prefetch(&mutex_, /*rw=*/1);
    __builtin_prefetch(Buckets::HeadAt(buckets_.load(kRelaxed), hash & mask_hint_.load(kRelaxed)));
  }

  // Without the mutex, it may miss a row while the buckets are being resized.
  Row* Find(const RowKey& name) const {
    for (Row* row = buckets_.load()->HeadOf(name.hash); row != nullptr; row = row->next_in_bucket) {
      // A typical row spans three cache lines, which then arrive together.
      __builtin_prefetch(reinterpret_cast<const char*>(row) + kCacheLineBytes);
      __builtin_prefetch(reinterpret_cast<const char*>(row) + 2 * kCacheLineBytes);
      if (row->hash == static_cast<uint32_t>(name.hash) && row->table_id == name.table_id &&
          row->key() == name.key) {
        return row;
      }
    }
    return nullptr;
  }

  // A larger row would push out too many others. And while a stalled reader keeps rows from being
  // freed, there is no room for more.
  bool Takes(uint64_t charge) const REQUIRES(mutex_) {
    return charge <= std::min(capacity_bytes_ / 4, kLargestRowBytes) &&
           retired_.bytes() <= capacity_bytes_ / 16;
  }

  void Add(Row::Pointer owned) REQUIRES(mutex_) {
    if (count_ >= bucket_count()) Rehash(bucket_count() * 2);
    Charge(static_cast<int64_t>(Row::Charge(owned->key_bytes, owned->value_bytes)));
    EvictToFit();
    Row* const row = owned.release();
    row->older = newest_;
    (newest_ != nullptr ? newest_->newer : oldest_) = row;
    newest_ = row;
    Link(*row, *buckets_.load());
    ++count_;
  }

  void Remove(Row* row) REQUIRES(mutex_) {
    Buckets::Head* link = &buckets_.load()->HeadOf(row->hash);
    while (*link != row) link = &link->load()->next_in_bucket;
    *link = row->next_in_bucket.load();
    (row->older != nullptr ? row->older->newer : oldest_) = row->newer;
    (row->newer != nullptr ? row->newer->older : newest_) = row->older;
    if (hand_ == row) hand_ = row->newer;
    const uint64_t charge = Row::Charge(row->key_bytes, row->value_bytes);
    Charge(-static_cast<int64_t>(charge));
    --count_;
    retired_.Add(row, charge);
    FreeRetired();
  }

  void FreeRetired() REQUIRES(mutex_) {
    if (retired_.bytes() > retired_batch_bytes()) retired_.Collect();
  }

  void SetCapacity(uint64_t capacity_bytes) REQUIRES(mutex_) {
    capacity_bytes_ = capacity_bytes;
    EvictToFit();
    FreeRetired();
  }

 private:
  static constexpr size_t kLeastBuckets = 16;

  static void Link(Row& row, Buckets& buckets) {
    Buckets::Head& head = buckets.HeadOf(row.hash);
    row.next_in_bucket.store(head.load(), std::memory_order_release);
    head.store(&row, std::memory_order_release);
  }

  size_t bucket_count() const { return buckets_.load()->count; }
  uint64_t retired_batch_bytes() const REQUIRES(mutex_) {
    return std::min(capacity_bytes_ / 128, 16 * kKiB);
  }
  void Charge(int64_t bytes) REQUIRES(mutex_) {
    used_bytes_.store(used_bytes() + static_cast<uint64_t>(bytes), kRelaxed);
  }

  // The hand moves from old to new, clearing flags, and evicts the first row that has none. Readers
  // may set them again behind it, so it gives up on flags after one round.
  void EvictToFit() REQUIRES(mutex_) {
    size_t spared = 0;
    while (used_bytes() > capacity_bytes_ - retired_batch_bytes() && oldest_ != nullptr) {
      if (hand_ == nullptr) hand_ = oldest_;
      if (hand_->visited.load(kRelaxed) && spared++ < count_) {
        hand_->visited.store(false, kRelaxed);
        hand_ = hand_->newer;
        continue;
      }
      Remove(hand_);
      spared = 0;
      if (bucket_count() > kLeastBuckets && count_ < bucket_count() / 8) Rehash(bucket_count() / 2);
    }
  }

  // A row that has been relinked leads only to such rows, so a reader meets no cycle.
  void Rehash(size_t count) REQUIRES(mutex_) {
    Buckets* const fresh = Buckets::Make(count);
    for (Row* row = oldest_; row != nullptr; row = row->newer) Link(*row, *fresh);
    Buckets* const old = buckets_.exchange(fresh);
    mask_hint_.store(count - 1, kRelaxed);
    const size_t old_bytes = Buckets::Bytes(old->count);
    Charge(static_cast<int64_t>(Buckets::Bytes(count)) - static_cast<int64_t>(old_bytes));
    retired_.Add(old, old_bytes);
  }

  // All that a reader touches, apart from what writers change.
  alignas(kCacheLineBytes) std::atomic<Buckets*> buckets_ = Buckets::Make(kLeastBuckets);
  std::atomic<size_t> mask_hint_ = kLeastBuckets - 1;

  alignas(kCacheLineBytes) Mutex mutex_;
  Row* oldest_ GUARDED_BY(mutex_) = nullptr;
  Row* newest_ GUARDED_BY(mutex_) = nullptr;
  Row* hand_ GUARDED_BY(mutex_) = nullptr;
  size_t count_ GUARDED_BY(mutex_) = 0;
  uint64_t capacity_bytes_ GUARDED_BY(mutex_) = 0;
  std::atomic<uint64_t> used_bytes_ = 0;
  RetiredMemory retired_ GUARDED_BY(mutex_);
};

DramRows::DramRows(uint64_t max_capacity_bytes)
    : shards_(std::clamp<uint64_t>(max_capacity_bytes / kLeastShardBytes, 1, kMostShards)) {
  for (auto& shard : shards_) shard = std::make_unique<Shard>(readers_);
}

DramRows::~DramRows() = default;

std::optional<DramRows::Hit> DramRows::Find(const RowKey& row, uint32_t flash_turnover,
                                            std::string& value) {
  const GracePeriods::Reading reading(readers_);
  Row* const found = ShardOf(row).Find(row);
  if (found == nullptr) return std::nullopt;
  // A needless store would take the cache line from the other readers.
  if (!found->visited.load(kRelaxed)) found->visited.store(true, kRelaxed);
  value = found->value();
  return Hit{found->epoch, found->ReminderIsDue(flash_turnover)};
}

void DramRows::Insert(const RowKey& row, std::string_view value, uint64_t epoch,
                      Reminders reminders) {
  Shard& shard = ShardOf(row);
  const MutexLock lock(shard.mutex());
  if (Row* const old = shard.Find(row)) shard.Remove(old);
  shard.FreeRetired();
  if (!shard.Takes(Row::Charge(row.key.size(), value.size()))) return;
  Row::Pointer made = Row::Make(row, value);
  made->epoch.store(epoch, kRelaxed);
  made->reminded_at.store(reminders.flash_turnover, kRelaxed);
  made->hits_to_reminder.store(reminders.first_at_hit, kRelaxed);
  made->reminder_gap.store(reminders.first_at_hit, kRelaxed);
  made->block_is_on_flash = reminders.block_is_on_flash;
  shard.Add(std::move(made));
}

void DramRows::Prefetch(const RowKey& row) const { ShardOf(row).Prefetch(row.hash); }

bool DramRows::Erase(const RowKey& row) {
  Shard& shard = ShardOf(row);
  const MutexLock lock(shard.mutex());
  Row* const found = shard.Find(row);
  if (found == nullptr) return false;
  const bool was_hot = found->visited || found->block_is_on_flash;
  shard.Remove(found);
  return was_hot;
}

void DramRows::RaiseEpoch(const RowKey& row, uint64_t old_epoch, uint64_t new_epoch) {
  Shard& shard = ShardOf(row);
  const MutexLock lock(shard.mutex());
  Row* const found = shard.Find(row);
  if (found != nullptr && found->epoch == old_epoch) found->epoch = new_epoch;
}

void DramRows::StopCountingHits(const RowKey& row) {
  const GracePeriods::Reading reading(readers_);
  if (Row* const found = ShardOf(row).Find(row)) found->hits_to_reminder.store(0, kRelaxed);
}

void DramRows::SetCapacity(uint64_t capacity_bytes) {
  for (const auto& shard : shards_) {
    const MutexLock lock(shard->mutex());
    shard->SetCapacity(capacity_bytes / shards_.size());
  }
}

uint64_t DramRows::used_bytes() const {
  uint64_t bytes = 0;
  for (const auto& shard : shards_) bytes += shard->used_bytes();
  return bytes;
}

DramRows::Shard& DramRows::ShardOf(const RowKey& row) const {
  return *shards_[HashToRange(row.hash, shards_.size())];
}

}  // namespace warmstone
