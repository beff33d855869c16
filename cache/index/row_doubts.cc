// An erase takes every row with its key's fingerprint. These bring back the rows of other keys.
#include <algorithm>

#include "cache/index/row_shard.h"

namespace warmstone {
namespace {

constexpr size_t kMostDoubtsOfShard = 1024;
constexpr uint64_t kMostDoubtsOfDevice = 1 << 16;
constexpr size_t kMostAbsentHashes = 32;

bool ShareFingerprint(uint64_t hash, uint64_t other, uint32_t group_count) {
  return FingerprintTable::FingerprintOf(ShortHash(hash), group_count) ==
         FingerprintTable::FingerprintOf(ShortHash(other), group_count);
}

}  // namespace

bool RowShard::HasDoubtAbout(const EntryName& name) const {
  const MutexLock lock(mutex_);
  return std::ranges::count(doubts_, name.hash, &Doubt::erased_hash) > 0;
}

void RowShard::AddInquiries(std::vector<Inquiry>& inquiries) {
  const MutexLock lock(mutex_);
  has_doubts_ = false;
  for (const Doubt& doubt : doubts_) {
    const Location page = pages_[doubt.page];
    inquiries.push_back({this, doubt.serial, {page, regions_.Of(page).stamp}, {}});
  }
}

std::optional<uint64_t> RowShard::Settle(const Inquiry& inquiry) {
  const std::optional<Item> page = regions_.Decode(inquiry.page, inquiry.bytes);
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(doubts_, inquiry.serial, &Doubt::serial);
  if (found == doubts_.end()) return std::nullopt;
  const Doubt doubt = *found;
  doubts_.erase(found);
  if (doubts_.empty()) doubts_ = std::vector<Doubt>();

  const EntryFate fate{regions_.Of(pages_[doubt.page]).queue, doubt.state};
  std::optional<uint64_t> was_cached;
  ByteReader rows(page ? page->body : std::string_view());
  while (const std::optional<PageRow> row = TakeRow(rows)) {
    if (row->hash == ShortHash(doubt.erased_hash)) {
      was_cached = doubt.erased_hash;
    } else if (ShareFingerprint(row->hash, doubt.erased_hash, doubt.group_count)) {
      Append(*row, fate, WriteBuffers::Origin::kNew);
    }
  }
  Book();
  return was_cached;
}

bool RowShard::AddDoubt(uint64_t erased_hash, uint32_t value, uint32_t group_count) {
  const uint64_t of_device = commons_.usage[static_cast<size_t>(kind())].doubts;
  if (doubts_.size() == kMostDoubtsOfShard || of_device >= kMostDoubtsOfDevice) return false;
  commons_.with_doubts.AddOnce(*this, has_doubts_);
  doubts_.push_back({erased_hash, PageOf(value), group_count, StateOf(value), ++doubts_so_far_});
  return true;
}

// The row that one would bring back may be the very one that is being erased.
void RowShard::CancelDoubtsAround(uint64_t erased_hash) {
  std::erase_if(doubts_, [erased_hash](const Doubt& doubt) {
    return ShortHash(doubt.erased_hash) != ShortHash(erased_hash) &&
           ShareFingerprint(doubt.erased_hash, erased_hash, doubt.group_count);
  });
}

void RowShard::NoteAbsent(uint32_t hash) {
  if (absent_.size() == kMostAbsentHashes) absent_.erase(absent_.begin());
  absent_.push_back(hash);
}

}  // namespace warmstone
