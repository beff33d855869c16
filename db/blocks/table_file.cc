#include "db/blocks/table_file.h"

#include <algorithm>
#include <cstring>

#include "db/blocks/block_cache.h"
#include "util/hash.h"

namespace warmstone {

static_assert(Unmix64(Mix64(0x0123456789abcdef)) == 0x0123456789abcdef);

PieceKey::PieceKey(const FileIdentity& file, Piece piece, uint64_t offset, const Secret* secret)
    : group_(GroupOf(file)), secret_(secret) {
  const uint64_t place = offset * 2 + static_cast<uint64_t>(piece);
  std::memcpy(bytes_.data(), file.data(), sizeof file);
  std::memcpy(&bytes_[sizeof file], &place, bytes_.size() - sizeof file);
  hash_ = Mix64(place + file[1]);
}

std::pair<Piece, uint64_t> PieceKey::PlaceOf(const FileIdentity& file, uint64_t hash) {
  const uint64_t place = Unmix64(hash) - file[1];
  return {static_cast<Piece>(place % 2), place / 2};
}

Status TableFile::ReadDisk(uint64_t offset, uint64_t end, const ReadIntent& intent,
                           FileWindow& window) const {
  window.offset = offset;
  window.bytes.resize(std::min(end, layout().file_bytes) - offset);
  Status status = ReadDisk({offset, window.bytes, intent});
  if (!status.ok()) window.bytes.clear();
  return status;
}

bool TableFile::CanTrustUnchecked(uint64_t offset, std::string_view bytes) const {
  FileWindow again;
  return file_->disk().host().retries_corrupt_reads ||
         (ReadDisk(offset, offset + bytes.size(), {}, again).ok() && again.bytes == bytes);
}

bool TableFile::Offer(Piece piece, uint64_t offset, std::string_view bytes,
                      OfferOptions options) const {
  const auto unwanted = [&] { return record_->gone || record_->policy == CachePolicy::kNone; };
  if (unwanted()) return false;
  if (policy() == CachePolicy::kKeep) options.priority = Priority::kKeep;
  options.account = meter_->offers.get();
  const Compressibility& data = file_->compressibility();
  options.compress = IsDataBlock(piece, offset) && data.pays();
  const Encoding as_stored{options.compress ? data.Shrunk(bytes.size()) : bytes.size(), nullptr};
  const PieceKey key = Key(piece, offset);
  FlashCache& flash = cache_.flash();
  // A scan or a warming sets its pace by what is taken.
  const bool is_miss = !options.skip_admission && !options.may_wait && !options.warming;
  if (is_miss ? flash.OfferMiss(key.entry(), bytes, options, as_stored) == 0
              : !flash.Offer(key.entry(), bytes, options)) {
    return false;
  }
  if (!record_->may_be_on_flash) record_->may_be_on_flash = true;
  if (!unwanted()) return true;
  flash.Erase(key.entry());  // The file's entries were freed meanwhile.
  return false;
}

void TableFile::NoteFlashHit(Piece piece, uint64_t offset, std::string_view bytes) const {
  if (IsDataBlock(piece, offset)) file_->compressibility().Learn(bytes);
  if (policy() == CachePolicy::kKeep) Offer(piece, offset, bytes);
  ++ThisThreadReads().flash_block_hits;
  TableMeter::Add(meter_->slot().flash_hits);
  if (!record_->may_be_on_flash) record_->may_be_on_flash = true;
}

}  // namespace warmstone
