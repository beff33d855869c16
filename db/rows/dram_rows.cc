#include "db/rows/dram_rows.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>
#include <utility>

#include "util/counter.h"
#include "warmstone/flash_options.h"

namespace warmstone {
namespace {

constexpr uint64_t kLeastShardBytes = 256 * kKiB;
constexpr uint64_t kMostShards = 64;
constexpr uint64_t kLargestRowBytes = 16 * kMiB;
constexpr size_t kAllocatorOverheadBytes = 16;
constexpr uint8_t kLongestReminderGap = 128;

// One allocation: this header, the key, the value.
struct Row {
  struct Free {
    void operator()(Row* row) const { ::operator delete(row); }
  };
  using Pointer = std::unique_ptr<Row, Free>;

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

  bool ReminderIsDue(uint32_t flash_turnover) {
    if (hits_to_reminder != 0 && --hits_to_reminder == 0) {
      reminder_gap = std::min<uint8_t>(reminder_gap, kLongestReminderGap / 2) * 2;
      hits_to_reminder = reminder_gap;
    } else if (static_cast<int32_t>(flash_turnover - reminded_at) < 2) {
      return false;
    }
    reminded_at = flash_turnover;
    return true;
  }

  // The shard owns its rows through the list from `oldest_` along `newer`.
  Row* next_in_bucket = nullptr;
  Row* older = nullptr;
  Row* newer = nullptr;
  uint64_t epoch = 0;
  uint32_t hash = 0;
  uint32_t table_id = 0;
  uint32_t key_bytes = 0;
  uint32_t value_bytes = 0;
  uint32_t reminded_at = 0;
  uint8_t hits_to_reminder = 0;
  uint8_t reminder_gap = 0;
  bool visited = false;
};

}  // namespace

class alignas(kCacheLineBytes) DramRows::Shard {
 public:
  Shard() = default;
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard() {
    while (oldest_ != nullptr) Remove(oldest_);
  }

  std::mutex mutex;  // For all below, except used_bytes().

  uint64_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }
  // A larger row would push out too many others.
  bool Suits(uint64_t charge) const {
    return charge <= std::min(capacity_bytes_ / 4, kLargestRowBytes);
  }

  Row* Find(const RowKey& name) const {
    if (buckets_.empty()) return nullptr;
    Row* row = buckets_[name.hash & (buckets_.size() - 1)];
    while (row != nullptr && (row->hash != static_cast<uint32_t>(name.hash) ||
                              row->table_id != name.table_id || row->key() != name.key)) {
      row = row->next_in_bucket;
    }
    return row;
  }

  void Add(Row::Pointer owned) {
    if (count_ >= buckets_.size()) Rehash(std::max<size_t>(buckets_.size() * 2, 16));
    Charge(static_cast<int64_t>(Row::Charge(owned->key_bytes, owned->value_bytes)));
    EvictToFit();
    Row* const row = owned.release();
    row->older = newest_;
    (newest_ != nullptr ? newest_->newer : oldest_) = row;
    newest_ = row;
    row->next_in_bucket = std::exchange(BucketOf(*row), row);
    ++count_;
  }

  void Remove(Row* row) {
    const Row::Pointer owned(row);
    Row** link = &BucketOf(*row);
    while (*link != row) link = &(*link)->next_in_bucket;
    *link = row->next_in_bucket;
    (row->older != nullptr ? row->older->newer : oldest_) = row->newer;
    (row->newer != nullptr ? row->newer->older : newest_) = row->older;
    if (hand_ == row) hand_ = row->newer;
    Charge(-static_cast<int64_t>(Row::Charge(row->key_bytes, row->value_bytes)));
    --count_;
  }

  void SetCapacity(uint64_t capacity_bytes) {
    capacity_bytes_ = capacity_bytes;
    EvictToFit();
  }

 private:
  Row*& BucketOf(const Row& row) { return buckets_[row.hash & (buckets_.size() - 1)]; }
  void Charge(int64_t bytes) {
    used_bytes_.store(used_bytes() + static_cast<uint64_t>(bytes), std::memory_order_relaxed);
  }

  // The hand moves from old to new, clearing flags, and evicts the first row that has none.
  void EvictToFit() {
    while (used_bytes() > capacity_bytes_ && oldest_ != nullptr) {
      if (hand_ == nullptr) hand_ = oldest_;
      if (std::exchange(hand_->visited, false)) {
        hand_ = hand_->newer;
        continue;
      }
      Remove(hand_);
      if (buckets_.size() > 16 && count_ < buckets_.size() / 8) Rehash(buckets_.size() / 2);
    }
  }

  void Rehash(size_t bucket_count) {
    Charge((static_cast<int64_t>(bucket_count) - std::ssize(buckets_)) * int64_t{sizeof(void*)});
    buckets_ = std::vector<Row*>(bucket_count);
    for (Row* row = oldest_; row != nullptr; row = row->newer) {
      row->next_in_bucket = std::exchange(BucketOf(*row), row);
    }
  }

  std::vector<Row*> buckets_;
  Row* oldest_ = nullptr;
  Row* newest_ = nullptr;
  Row* hand_ = nullptr;
  size_t count_ = 0;
  uint64_t capacity_bytes_ = 0;
  std::atomic<uint64_t> used_bytes_ = 0;
};

DramRows::DramRows(uint64_t max_capacity_bytes)
    : shards_(std::clamp<uint64_t>(max_capacity_bytes / kLeastShardBytes, 1, kMostShards)) {
  for (auto& shard : shards_) shard = std::make_unique<Shard>();
}

DramRows::~DramRows() = default;

std::optional<DramRows::Hit> DramRows::Find(const RowKey& row, uint32_t flash_turnover,
                                            std::string& value) {
  Shard& shard = ShardOf(row);
  const std::lock_guard lock(shard.mutex);
  Row* const found = shard.Find(row);
  if (found == nullptr) return std::nullopt;
  if (!found->visited) found->visited = true;  // A needless store would take the line from others.
  value = found->value();
  return Hit{found->epoch, found->ReminderIsDue(flash_turnover)};
}

void DramRows::Insert(const RowKey& row, std::string_view value, uint64_t epoch,
                      Reminders reminders) {
  Shard& shard = ShardOf(row);
  const std::lock_guard lock(shard.mutex);
  if (Row* const old = shard.Find(row)) shard.Remove(old);
  if (!shard.Suits(Row::Charge(row.key.size(), value.size()))) return;
  Row::Pointer made = Row::Make(row, value);
  made->epoch = epoch;
  made->reminded_at = reminders.flash_turnover;
  made->hits_to_reminder = made->reminder_gap = reminders.first_at_hit;
  shard.Add(std::move(made));
}

bool DramRows::Erase(const RowKey& row) {
  Shard& shard = ShardOf(row);
  const std::lock_guard lock(shard.mutex);
  Row* const found = shard.Find(row);
  if (found == nullptr) return false;
  const bool visited = found->visited;
  shard.Remove(found);
  return visited;
}

void DramRows::RaiseEpoch(const RowKey& row, uint64_t old_epoch, uint64_t new_epoch) {
  Shard& shard = ShardOf(row);
  const std::lock_guard lock(shard.mutex);
  Row* const found = shard.Find(row);
  if (found != nullptr && found->epoch == old_epoch) found->epoch = new_epoch;
}

void DramRows::SetCapacity(uint64_t capacity_bytes) {
  for (const auto& shard : shards_) {
    const std::lock_guard lock(shard->mutex);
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
