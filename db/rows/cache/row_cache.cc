#include "db/rows/cache/row_cache.h"

#include <algorithm>
#include <array>
#include <functional>

#include "db/metrics/read_context.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

// Reads in a row, with no write between, after which a freshly written row goes to flash.
constexpr uint8_t kHitsBeforeWrittenRowSettles = 4;
// A row that DRAM serves this often leaves its block looking cold, and so needs a copy of its own.
constexpr uint8_t kHitsBeforeRowLeavesBlock = 8;

// As FlatKey(), but every write makes one, so the usual key is not allocated.
class FlashKey {
 public:
  FlashKey(uint32_t table_id, std::string_view key) {
    AppendVarint(spilled_, table_id);
    size_ = spilled_.size() + key.size();
    if (size_ > kept_.size()) {
      spilled_.append(key);
    } else {
      key.copy(kept_.data() + spilled_.copy(kept_.data(), spilled_.size()), key.size());
    }
  }
  explicit FlashKey(const RowKey& row) : FlashKey(row.table_id, row.key) {}

  EntryKey entry(const Secret& secret) const {
    return {
        EntryKind::kRow, {size_ > kept_.size() ? spilled_.data() : kept_.data(), size_}, &secret};
  }

 private:
  std::array<char, 64> kept_{};
  std::string spilled_;
  size_t size_;
};

}  // namespace

RowCache::Write::~Write() {
  if (first_hash_) cache_.EndWrite(*first_hash_);
  for (const uint64_t hash : later_hashes_) cache_.EndWrite(hash);
  for (const uint64_t epoch : range_epochs_) cache_.deleted_ranges_.End(epoch);
}

void RowCache::Write::Change(uint32_t table_id, std::string_view key) {
  const RowKey row(table_id, key);
  // Each step below starts with a miss in the processor's cache, and so they overlap.
  cache_.stripes_.Prefetch(row.hash);
  cache_.dram_.Prefetch(row);
  if (first_hash_) {
    later_hashes_.push_back(row.hash);
  } else {
    first_hash_ = row.hash;
  }
  cache_.stripes_.BeginWrite(row.hash);
  cache_.Erase(row);
}

uint64_t RowCache::Write::ChangeRange(uint32_t table_id, std::string_view begin,
                                      std::string_view end, DeletedRanges::Listing listing) {
  return range_epochs_.emplace_back(cache_.deleted_ranges_.Begin(table_id, begin, end, listing));
}

RowCache::Past::Past(RowCache& cache, const std::function<void()>& take_snapshot)
    : eras_(cache.eras_),
      era_(eras_.Begin()),
      settled_epoch_(cache.deleted_ranges_.settled_epoch()) {
  take_snapshot();
  newest_epoch_ = cache.deleted_ranges_.newest_epoch();
}

RowCache::~RowCache() {
  if (flash_ != nullptr) flash_->FinishOffers();  // They use the codec.
}

RowCache::Read RowCache::Begin(const RowKey& row, CachePolicy policy) const {
  return {row, policy, stripes_.Take(row.hash), deleted_ranges_.settled_epoch(),
          deleted_ranges_.newest_epoch()};
}

// The ticket comes first: a write that it does not show has left its era by then, and so has the
// sweep of a range that has left the list.
std::optional<RowCache::Read> RowCache::BeginAt(const Past& past, const RowKey& row,
                                                CachePolicy policy) const {
  const Read read{row,
                  policy,
                  stripes_.Take(row.hash),
                  past.settled_epoch_,
                  past.newest_epoch_,
                  /*is_of_past=*/true};
  if (eras_.MayHaveEnded(row.hash, past.era_) ||
      deleted_ranges_.IsStale(row, past.settled_epoch_) || !MayCache(read)) {
    return std::nullopt;
  }
  return read;
}

void RowCache::Lookup(Read& read) {
  if (LookupInDram(read) || !UsesFlash(read)) return;
  if (flash_->Lookup(FlashKey(read.row).entry(secret()), read.value)) AcceptFromFlash(read);
}

void RowCache::Lookup(std::span<Read> reads) {
  std::vector<Read*> waiting;
  std::vector<FlashKey> keys;
  for (Read& read : reads) {
    if (LookupInDram(read) || !UsesFlash(read)) continue;
    waiting.push_back(&read);
    keys.emplace_back(read.row);
  }
  if (waiting.empty()) return;
  std::vector<LookupRequest> requests(waiting.size());
  for (size_t i = 0; i < requests.size(); ++i) requests[i].key = keys[i].entry(secret());
  flash_->LookupBatch(requests);
  for (size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].found) continue;
    waiting[i]->value = std::move(requests[i].value);
    AcceptFromFlash(*waiting[i]);
  }
}

bool RowCache::StillCurrent(const Read& read) const {
  // In this order: a range leaves the list only after its sweep has disturbed the ticket.
  return !deleted_ranges_.IsStale(read.row,
                                  read.is_of_past ? read.settled_epoch : read.row_epoch) &&
         stripes_.Undisturbed(read.row.hash, read.ticket);
}

void RowCache::Fill(const Read& read, std::string_view value, Origin origin) {
  if (UsesFlash(read)) {
    flash_misses_.Add();
    codec_.Sample(read.row, value);
  }
  const MutexLock lock(stripes_.MutexOf(read.row.hash));
  if (!MayCache(read)) return;
  DramRows::Reminders reminders{.block_is_on_flash = origin == Origin::kBlockOnFlash};
  if (UsesFlash(read)) reminders.first_at_hit = OfferByOrigin(read, value, origin);
  reminders.flash_turnover = RefreshTurnover();
  dram_.Insert(read.row, value, read.settled_epoch, reminders);
}

// Returns the hit in DRAM at which to offer the row again.
uint8_t RowCache::OfferByOrigin(const Read& read, std::string_view value, Origin origin) {
  if (origin == Origin::kWriteBuffer) return kHitsBeforeWrittenRowSettles;
  constexpr uint8_t kNever = 0;
  constexpr uint8_t kAtFirstHit = 1;
  ReadContext& reads = ThisThreadReads();
  RowNeighbours& neighbours = reads.neighbours[read.row.table_id % reads.neighbours.size()];
  if (origin == Origin::kBlockInDram && neighbours.rows_left > 0 &&
      neighbours.table_id == read.row.table_id) {
    --neighbours.rows_left;
    const OfferOptions options{.inherited_heat = neighbours.heat, .neighbour = true};
    return OfferToFlash(read, value, options) > 0 ? kNever : kAtFirstHit;
  }
  neighbours = {};
  if (origin != Origin::kDisk && flash_->options().admission != Admission::kAll &&
      !flash_->HasRoomForSecondCopies()) {
    return kHitsBeforeRowLeavesBlock;
  }
  const int heat = OfferToFlash(read, value, {.leads = origin == Origin::kDisk});
  if (heat == 0) return kAtFirstHit;
  if (origin == Origin::kDisk) neighbours = {read.row.table_id, reads.rows_of_last_block, heat};
  return kNever;
}

int RowCache::HeatOffFlash(uint32_t table_id, std::string_view key) const {
  const FlashKey flash_key(table_id, key);
  const EntryKey entry = flash_key.entry(secret());
  const int heat = flash_->Heat(entry);
  return heat == 0 || flash_->MayContain(entry) ? 0 : heat;
}

void RowCache::FillFlash(const Read& read, std::string_view value) {
  const MutexLock lock(stripes_.MutexOf(read.row.hash));
  if (UsesFlash(read) && MayCache(read))
    OfferToFlash(read, value, {.inherited_heat = kHeatOfProvenRow});
}

RowCache::Scan RowCache::BeginScan() {
  watch_.Restart(stripes_);
  return {deleted_ranges_.settled_epoch(), deleted_ranges_.newest_epoch()};
}

bool RowCache::IsOnFlash(const RowKey& row) const {
  return flash_->HoldsRow(FlashKey(row).entry(secret()));
}

// A write that the iterator has not seen is still running, or has ended since the scan began, or
// has yet to begin and will erase the row.
std::optional<bool> RowCache::RefillFlash(const Scan& scan, const RowKey& row,
                                          std::string_view value) {
  const FlashKey key(row);
  const EntryKey entry = key.entry(secret());
  const std::string stored = codec_.Encode(row.table_id, scan.settled_epoch, value);
  if (entry.bytes.size() + stored.size() > flash_->max_entry_bytes() ||
      deleted_ranges_.IsStale(row, scan.settled_epoch)) {
    return std::nullopt;
  }
  const MutexLock lock(stripes_.MutexOf(row.hash));
  const Read read{row, CachePolicy::kDefault, stripes_.Take(row.hash), scan.settled_epoch,
                  scan.newest_epoch};
  if (!MayCache(read) || watch_.MayHaveEnded(row.hash)) return std::nullopt;
  return flash_->Offer(entry, stored, {.skip_admission = true, .warming = true});
}

void RowCache::Forget(uint32_t table_id, const Secret& secret) {
  // This also takes the place of the table's deleted ranges, whose bounds checkpoints save.
  Write(*this).ChangeRange(table_id, "", std::string(kMaxKeyBytes + 1, '\xff'));
  if (flash_ == nullptr) return;
  codec_.Forget(table_id, secret);
  secret_ = &secrets_.emplace_back(secret);
  flash_->EraseAllRows();
}

// A kept table is on flash as blocks, which serve cursors too. Its rows would be a second copy.
bool RowCache::UsesFlash(const Read& read) const {
  return flash_ != nullptr && read.policy == CachePolicy::kDefault;
}

// A read that began during a range delete may have found a key too new for that range's sweep.
bool RowCache::MayCache(const Read& read) const {
  if (!stripes_.Undisturbed(read.row.hash, read.ticket)) return false;
  return read.newest_epoch == read.settled_epoch ||
         (!deleted_ranges_.IsStale(read.row, read.settled_epoch) &&
          deleted_ranges_.retired_epoch() <= read.settled_epoch);
}

// For a row that no listed range covers: its range may have left the list since it was found.
bool RowCache::MayHaveBeenSwept(const Read& read, uint64_t row_epoch) const {
  return row_epoch < deleted_ranges_.retired_epoch() &&
         !stripes_.Undisturbed(read.row.hash, read.ticket);
}

bool RowCache::LookupInDram(Read& read) {
  const std::optional<DramRows::Hit> hit =
      dram_.Find(read.row, flash_turnover_.load(std::memory_order_relaxed), read.value);
  if (!hit) return false;
  if (deleted_ranges_.IsStale(read.row, hit->epoch)) {
    Erase(read.row);
    return false;
  }
  if (MayHaveBeenSwept(read, hit->epoch)) return false;
  read.found = read.in_dram = true;
  read.row_epoch = std::max(hit->epoch, read.settled_epoch);
  dram_hits_.Add();
  if (read.row_epoch != hit->epoch) dram_.RaiseEpoch(read.row, hit->epoch, read.row_epoch);
  if (hit->remind_flash) RemindFlash(read);
  return true;
}

void RowCache::RemindFlash(const Read& read) {
  if (UsesFlash(read) && !flash_->Touch(FlashKey(read.row).entry(secret()))) {
    FillFlash(read, read.value);
  } else {
    dram_.StopCountingHits(read.row);
  }
}

void RowCache::AcceptFromFlash(Read& read) {
  const std::optional<uint64_t> epoch = codec_.Decode(read.row.table_id, read.value);
  if (!epoch || deleted_ranges_.IsStale(read.row, *epoch)) {
    Erase(read.row);
    return;
  }
  if (MayHaveBeenSwept(read, *epoch)) return;
  read.found = true;
  ++ThisThreadReads().flash_row_hits;
  read.row_epoch = std::max(*epoch, read.settled_epoch);
  const MutexLock lock(stripes_.MutexOf(read.row.hash));
  if (!stripes_.Undisturbed(read.row.hash, read.ticket)) return;
  dram_.Insert(read.row, read.value, read.row_epoch, {.flash_turnover = RefreshTurnover()});
}

// The caller has seen the row's ticket undisturbed. Returns what FlashCache::OfferMiss() does.
int RowCache::OfferToFlash(const Read& read, std::string_view value, OfferOptions options) {
  if (value.size() > flash_->max_entry_bytes()) return 0;
  options.account = ThisThreadReads().caller.row_account;
  const uint32_t table_id = read.row.table_id;
  return flash_->OfferMiss(
      FlashKey(read.row).entry(secret()), value, options,
      {codec_.ExpectedBytes(table_id, value.size()),
       std::bind_front(&RowCodec::Encode, &codec_, table_id, read.settled_epoch)});
}

void RowCache::Erase(const RowKey& row) {
  const MutexLock lock(stripes_.MutexOf(row.hash));
  const bool was_hot = dram_.Erase(row);
  if (flash_ != nullptr) flash_->Erase(FlashKey(row).entry(secret()), was_hot);
}

void RowCache::EndWrite(uint64_t hash) {
  watch_.NoteEnd(hash);
  eras_.NoteEnd(hash);
  stripes_.EndWrite(hash);
}

uint32_t RowCache::RefreshTurnover() {
  const uint32_t turnover = flash_ != nullptr ? flash_->turnover() : 0;
  if (turnover != flash_turnover_.load(std::memory_order_relaxed)) flash_turnover_ = turnover;
  return turnover;
}

}  // namespace warmstone
