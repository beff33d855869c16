#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "db/blocks/block_cache.h"
#include "db/blocks/read_paths.h"
#include "util/errors.h"

namespace warmstone {
namespace {

std::optional<RowOfBlock> SoughtRow(const TableFile& file) {
  const std::optional<uint64_t>& hash = ThisThreadReads().caller.row_hash;
  if (!hash) return std::nullopt;
  return RowOfBlock{*hash, file.layout().rows_per_block};
}

void NoteWhetherOnFlash(bool on_flash) {
  ReadContext& reads = ThisThreadReads();
  ++(on_flash ? reads.blocks_on_flash : reads.blocks_off_flash);
}

// `rest` is the part of a read that is still to be filled. It starts at a block if the read did.
void TakeBlock(const TableFile& file, FileRead& rest, std::string_view block) {
  file.NoteFlashHit(Piece::kBlock, rest.offset, block);
  if (rest.offset < file.layout().data_bytes) NoteWhetherOnFlash(true);
  rest.Take(block);
}

bool LookupBlock(const TableFile& file, FileRead& rest) {
  std::string block;
  const PieceKey key = file.Key(Piece::kBlock, rest.offset);
  if (!file.cache().flash().Lookup(key.entry(), block, SoughtRow(file)) || block.empty())
    return false;
  TakeBlock(file, rest, block);
  return true;
}

Status TimedDiskRead(const TableFile& file, const FileRead& read) {
  const TimePoint start = SystemClock().Now();
  WARMSTONE_RETURN_IF_ERROR(file.ReadDisk(read));
  const Duration latency = SystemClock().Now() - start;
  file.cache().flash().NoteDiskRead(latency, read.out.size(), file.alignment() > 1);
  file.cache().pool().NoteLatency(latency);
  return {};
}

// Nothing tells where blocks lie in a read that the host has rounded out, so it is cached whole. No
// checksum covers it, and it is worth a second look only if flash wants it.
bool OfferRounded(const TableFile& file, const FileRead& read, OfferOptions options = {}) {
  const std::function is_sound = [&] { return file.CanTrustUnchecked(read.offset, read.bytes()); };
  options.confirm = &is_sound;
  return file.Offer(Piece::kBlock, read.offset, read.bytes(), options);
}

// Offers the sound blocks that a filled read begins with, the first of which has just missed.
// Returns whether they are exactly one.
bool OfferBlocks(const TableFile& file, const FileRead& read) {
  const BlockChecker& checker = file.layout().checker;
  ThisThreadReads().rows_of_last_block = file.layout().rows_per_block;
  if (file.rounding_bytes() > 1) {
    NoteWhetherOnFlash(OfferRounded(file, read));
    return read.out.size() <= 2 * (file.layout().mean_block_bytes + file.rounding_bytes());
  }
  if (checker.IsBlock(read.offset, read.bytes())) {
    NoteWhetherOnFlash(
        file.Offer(Piece::kBlock, read.offset, read.bytes(), {.row = SoughtRow(file)}));
    return true;
  }
  for (uint64_t offset = read.offset; offset < file.layout().data_bytes;) {
    const std::string_view rest = read.bytes().substr(offset - read.offset);
    const size_t size = checker.FirstBlockBytes(offset, rest);
    if (size == 0) break;
    const PieceKey key = file.Key(Piece::kBlock, offset);
    FlashCache& flash = file.cache().flash();
    NoteWhetherOnFlash((flash.MayContain(key.entry()) && flash.Touch(key.entry())) ||
                       file.Offer(Piece::kBlock, offset, rest.substr(0, size)));
    offset += size;
  }
  return false;
}

// A block is a smaller read than its extent, but a second copy. That saves no disk read, so it must
// not push out what does, nor hold a kept table's place twice.
bool WantsBlockBesideExtent(const TableFile& file) {
  return file.policy() != CachePolicy::kKeep && file.cache().flash().HasRoomForSecondCopies();
}

// Reads on to where RocksDB has said it is going, in the same request.
Status ReadUpToHint(const TableFile& file, ReadStream& stream, FileRead read) {
  stream.TakeSpare(read);
  if (read.out.empty()) return {};
  const uint64_t ahead = std::min(stream.hint_end(), file.layout().data_bytes);
  if (ahead <= read.end() || stream.backward() || stream.IsLong()) return TimedDiskRead(file, read);
  FileWindow window;
  WARMSTONE_RETURN_IF_ERROR(
      file.ReadDisk(read.offset, AlignUp(ahead, file.alignment()), read.intent, window));
  stream.FillAndKeepSpare(window, read);
  return {};
}

}  // namespace

Status ReadDataBlocks(const TableFile& file, ReadStream& stream, FileRead read) {
  if (file.policy() == CachePolicy::kNone) return ReadUpToHint(file, stream, read);

  ThisThreadReads().last_block = {file.layout().identity, read.offset,
                                  static_cast<uint32_t>(read.out.size())};
  while (LookupBlock(file, read)) {
    if (read.out.empty()) return {};
    stream.NoteReadahead();
  }
  if (!file.ReadNow(read).ok()) {
    WARMSTONE_RETURN_IF_ERROR(ReadUpToHint(file, stream, read));
  } else if (!WantsBlockBesideExtent(file)) {
    NoteWhetherOnFlash(true);
    return {};
  }
  if (!OfferBlocks(file, read)) stream.NoteReadahead();
  return {};
}

FileRead TakeCachedBlock(const TableFile& file, FileRead read) {
  if (file.cache().flash().MayContain(file.Key(Piece::kBlock, read.offset).entry())) {
    LookupBlock(file, read);
  }
  return read;
}

void ReadDataBlockBatch(const TableFile& file, std::span<BatchedRead* const> reads) {
  struct Unsettled {
    FileRead rest;
    Status* status;
  };
  const bool cached = file.policy() != CachePolicy::kNone;
  std::vector<Unsettled> sought;
  std::vector<Unsettled> missed;
  for (BatchedRead* one : reads) (cached ? sought : missed).push_back({one->read, &one->status});

  // RocksDB merges adjacent blocks into one read, which then takes a round for each.
  while (!sought.empty()) {
    std::vector<PieceKey> keys;
    keys.reserve(sought.size());
    std::vector<LookupRequest> lookups;
    for (const Unsettled& one : sought) {
      keys.push_back(file.Key(Piece::kBlock, one.rest.offset));
      lookups.push_back({.key = keys.back().entry()});
    }
    file.cache().flash().LookupBatch(lookups);
    std::vector<Unsettled> longer;
    for (size_t i = 0; i < lookups.size(); ++i) {
      FileRead& rest = sought[i].rest;
      if (lookups[i].found && !lookups[i].value.empty()) {
        TakeBlock(file, rest, lookups[i].value);
        if (!rest.out.empty()) longer.push_back(sought[i]);
      } else if (file.ReadNow(rest).ok()) {
        if (WantsBlockBesideExtent(file)) {
          OfferBlocks(file, rest);
        } else {
          NoteWhetherOnFlash(true);
        }
      } else {
        missed.push_back(sought[i]);
      }
    }
    sought = std::move(longer);
  }

  file.cache().pool().RunAll(
      missed.size(), [&](size_t i) { *missed[i].status = TimedDiskRead(file, missed[i].rest); });
  for (const auto& [rest, status] : missed) {
    if (cached && status->ok()) OfferBlocks(file, rest);
  }
}

Status ReadMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand) {
  FileRead rest = read;
  const bool worth_looking =
      on_demand || file.cache().flash().MayContain(file.Key(Piece::kBlock, read.offset).entry());
  if (worth_looking && LookupBlock(file, rest) && rest.out.empty()) return {};

  if (!file.ReadNow(rest).ok()) WARMSTONE_RETURN_IF_ERROR(file.ReadDisk(rest));
  if (on_demand && file.rounding_bytes() > 1) {
    OfferRounded(file, rest, {.priority = Priority::kKeep});
  } else if (on_demand && file.layout().checker.IsBlock(read.offset, read.bytes())) {
    file.Offer(Piece::kBlock, read.offset, read.bytes(), {.priority = Priority::kKeep});
  }
  return {};
}

}  // namespace warmstone
