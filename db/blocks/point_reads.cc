#include "db/blocks/point_reads.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "db/blocks/block_context.h"
#include "db/blocks/scan_reads.h"
#include "db/metrics/read_context.h"
#include "db/rocks/adapter/metered_file_system.h"
#include "util/per_thread.h"

namespace warmstone {
namespace {

using rocksdb::IOOptions;
using rocksdb::IOStatus;

std::string_view View(std::span<char> bytes) { return {bytes.data(), bytes.size()}; }

// The part of a read that is still to be filled. It starts at a block if the read did.
struct Remainder {
  void Fill(const TableFile& file, std::string_view block) {
    file.NoteFlashHit(Piece::kBlock, offset, block);
    const size_t filled = block.copy(out.data(), out.size());
    offset += filled;
    out = out.subspan(filled);
  }

  uint64_t offset;
  std::span<char> out;
};

bool LookupBlock(const TableFile& file, Remainder& rest) {
  struct Scratch {
    std::string block;
  };
  std::string& block = OfThisThread<Scratch>().block;
  if (!file.context().flash->Lookup(file.Key(Piece::kBlock, rest.offset).entry(), block) ||
      block.empty()) {
    return false;
  }
  rest.Fill(file, block);
  return true;
}

IOStatus TimedDiskRead(const TableFile& file, uint64_t offset, std::span<char> out,
                       const IOOptions& options) {
  const TimePoint start = SystemClock().Now();
  IOStatus status = file.ReadDisk(offset, out, options);
  if (!status.ok()) return status;
  const Duration latency = SystemClock().Now() - start;
  file.context().flash->NoteDiskRead(latency, out.size(), file.alignment() > 1);
  file.context().pool.NoteLatency(latency);
  return status;
}

// Offers the sound blocks that `bytes` begin with, the first of which has just missed. Returns
// whether they are exactly one.
bool OfferBlocks(const TableFile& file, uint64_t offset, std::string_view bytes) {
  const BlockChecker& checker = file.layout().checker;
  if (checker.IsBlock(offset, bytes)) {
    file.Offer(Piece::kBlock, offset, bytes, {});
    return true;
  }
  for (size_t done = 0; offset + done < file.layout().data_bytes;) {
    const size_t size = checker.FirstBlockBytes(offset + done, bytes.substr(done));
    if (size == 0) break;
    if (done == 0 || !file.context().flash->Touch(file.Key(Piece::kBlock, offset + done).entry())) {
      file.Offer(Piece::kBlock, offset + done, bytes.substr(done, size), {});
    }
    done += size;
  }
  return false;
}

// A block is a smaller read than its extent, but a second copy. That saves no disk read, so it must
// not push out what does, nor hold a kept table's place twice.
bool WantsBlockBesideExtent(const TableFile& file) {
  const FlashCache& flash = *file.context().flash;
  return file.policy() != CachePolicy::kKeep && flash.used_bytes() < flash.capacity_bytes() / 2;
}

// Reads on to where RocksDB has said it is going, in the same request.
IOStatus ReadWithReadahead(const TableFile& file, ReadStream& stream, Remainder rest,
                           const IOOptions& options) {
  stream.TakeSpare(rest.offset, rest.out);
  if (rest.out.empty()) return IOStatus::OK();
  const uint64_t end = rest.offset + rest.out.size();
  const uint64_t ahead = std::min(stream.hint_end(), file.layout().data_bytes);
  if (ahead <= end || stream.backward() || stream.IsLong()) {
    return TimedDiskRead(file, rest.offset, rest.out, options);
  }
  FileWindow window;
  IOStatus status = file.ReadDisk(rest.offset, AlignUp(ahead, file.alignment()), options, window);
  if (!status.ok()) return status;
  window.bytes.copy(rest.out.data(), rest.out.size());
  stream.KeepSpare(window, rest.offset, end);
  return status;
}

}  // namespace

IOStatus ReadDataBlocks(const TableFile& file, ReadStream& stream, uint64_t offset,
                        std::span<char> out, const IOOptions& options) {
  Remainder rest{offset, out};
  if (file.policy() == CachePolicy::kNone) return ReadWithReadahead(file, stream, rest, options);

  ThisThreadReads().last_block = {file.layout().identity, offset,
                                  static_cast<uint32_t>(out.size())};
  while (LookupBlock(file, rest)) {
    if (rest.out.empty()) return IOStatus::OK();
    stream.NoteReadahead();
  }
  const bool in_extents = ReadFromExtents(file, rest.offset, rest.out);
  if (in_extents && !WantsBlockBesideExtent(file)) return IOStatus::OK();
  IOStatus status = in_extents ? IOStatus::OK() : ReadWithReadahead(file, stream, rest, options);
  if (status.ok() && !OfferBlocks(file, rest.offset, View(rest.out))) stream.NoteReadahead();
  return status;
}

void ReadDataBlockBatch(const TableFile& file, std::span<rocksdb::FSReadRequest* const> requests,
                        const IOOptions& options) {
  std::vector<Remainder> rests;
  std::vector<size_t> unsettled;
  for (rocksdb::FSReadRequest* request : requests) {
    unsettled.push_back(rests.size());
    rests.push_back({request->offset, {request->scratch, request->len}});
    request->status = IOStatus::OK();
    request->result = {request->scratch, request->len};
  }
  const bool cached = file.policy() != CachePolicy::kNone;
  std::vector<size_t> missed;
  if (!cached) missed.swap(unsettled);

  // RocksDB merges adjacent blocks into one request, which then takes a round for each.
  while (!unsettled.empty()) {
    std::vector<PieceKey> keys;
    keys.reserve(unsettled.size());
    std::vector<LookupRequest> lookups;
    for (const size_t index : unsettled) {
      keys.push_back(file.Key(Piece::kBlock, rests[index].offset));
      lookups.push_back({.key = keys.back().entry()});
    }
    file.context().flash->LookupBatch(lookups);
    std::vector<size_t> longer;
    for (size_t i = 0; i < lookups.size(); ++i) {
      const size_t index = unsettled[i];
      Remainder& rest = rests[index];
      if (lookups[i].found && !lookups[i].value.empty()) {
        rest.Fill(file, lookups[i].value);
        if (!rest.out.empty()) longer.push_back(index);
      } else if (ReadFromExtents(file, rest.offset, rest.out)) {
        if (WantsBlockBesideExtent(file)) OfferBlocks(file, rest.offset, View(rest.out));
      } else {
        missed.push_back(index);
      }
    }
    unsettled = std::move(longer);
  }

  file.context().pool.RunAll(missed.size(), [&](size_t i) {
    const Remainder& rest = rests[missed[i]];
    requests[missed[i]]->status = TimedDiskRead(file, rest.offset, rest.out, options);
  });
  for (const size_t index : missed) {
    if (!requests[index]->status.ok()) {
      requests[index]->result.clear();
    } else if (cached) {
      OfferBlocks(file, rests[index].offset, View(rests[index].out));
    }
  }
}

IOStatus ReadMetadataBlock(const TableFile& file, uint64_t offset, std::span<char> out,
                           const IOOptions& options, bool on_demand) {
  Remainder rest{offset, out};
  const bool worth_looking =
      on_demand || file.context().flash->MayContain(file.Key(Piece::kBlock, offset).entry());
  if (worth_looking && LookupBlock(file, rest) && rest.out.empty()) return IOStatus::OK();

  IOStatus status = ReadFromExtents(file, rest.offset, rest.out)
                        ? IOStatus::OK()
                        : file.ReadDisk(rest.offset, rest.out, options);
  if (status.ok() && on_demand && file.layout().checker.IsBlock(offset, View(out))) {
    file.Offer(Piece::kBlock, offset, View(out), {.priority = Priority::kKeep});
  }
  return status;
}

void CopyBlockToFlash(const TableFile& file, uint64_t offset, size_t size) {
  FileWindow block;
  if (file.ReadDisk(offset, offset + size, BackgroundRead(), block).ok() &&
      file.layout().checker.IsBlock(offset, block.bytes)) {
    file.Offer(Piece::kBlock, offset, block.bytes, {});
  }
}

}  // namespace warmstone
