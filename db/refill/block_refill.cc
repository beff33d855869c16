#include "db/refill/block_refill.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "db/blocks/warming/neighbours.h"
#include "db/refill/record_files.h"
#include "device/device.h"

namespace warmstone {
namespace {

constexpr uint64_t kMostUsualBlocks = 4;
// Scattered blocks cost a seek each, which the disks of an array can make together.
constexpr size_t kFetchesAtOnce = 8;

struct WantedPiece {
  uint64_t offset = 0;
  uint64_t bytes = 0;  // To be read.
  uint64_t listed_bytes = 0;
  Piece piece = Piece::kBlock;
  Priority priority = Priority::kNormal;
  bool is_unchecked = false;  // No checksum covers it.
};

struct WantedFile {
  std::string path;
  std::span<const ListedBlock> blocks;
  double density = 0;
};

std::shared_ptr<TableFile> OpenToRefill(const RefillHost& host, const std::string& path) {
  return host.blocks.cache->FindOrOpen(*host.blocks.disk, path, host.direct_reads);
}

// `blocks` are sorted by group.
std::vector<WantedFile> FindWantedFiles(const RefillHost& host, std::span<const ListedBlock> blocks,
                                        RefillRun& run) {
  std::vector<WantedFile> files;
  // Table files first: only they tell whose a blob file is.
  std::vector<std::string> names = ListNamesEndingIn(host.directory, ".sst");
  std::ranges::move(ListNamesEndingIn(host.directory, ".blob"), std::back_inserter(names));
  for (const std::string& name : names) {
    if (!run.going()) break;
    const std::string path = host.table_prefix + name;
    std::shared_ptr<FileRecord> record = host.blocks.cache->registry().Find(path);
    if (record == nullptr) {
      run.ReadDisk([&] {
        if (const auto file = OpenToRefill(host, path)) record = file->record();
      });
    }
    if (record == nullptr || record->policy == CachePolicy::kNone) continue;
    const uint32_t group = GroupOf(record->layout.identity);
    const std::span own(std::ranges::lower_bound(blocks, group, {}, &ListedBlock::group),
                        std::ranges::upper_bound(blocks, group, {}, &ListedBlock::group));
    double bytes = 0;
    for (const ListedBlock& block : own) bytes += block.most_value_bytes;
    if (!own.empty())
      files.push_back({path, own, bytes / static_cast<double>(record->layout.file_bytes)});
  }
  std::ranges::sort(files, std::greater(), &WantedFile::density);
  return files;
}

// See FileRecord::rounding_bytes. The host may not have opened the file yet, so the offsets must
// tell. A block that only happens to be aligned is served from its window just as well.
uint64_t RoundingOf(const TableFile& file, std::span<const ListedBlock> blocks) {
  constexpr uint64_t kSectorBytes = 512;
  if (!file.disk_file().disk().host().is_interposed) return 1;
  uint64_t unit = 0;  // Stays so for the first block alone, which tells nothing.
  for (const ListedBlock& block : blocks) {
    const uint64_t offset = PieceKey::PlaceOf(file.layout().identity, block.hash).second;
    if (offset < file.layout().file_bytes) unit = std::gcd(unit, offset);
  }
  return unit > 0 && unit % kSectorBytes == 0 ? std::gcd(unit, kPageBytes) : 1;
}

// A size that is not round, but for the index's padding, is that of a window that flash compressed.
uint64_t RoundedBytes(uint64_t listed_bytes, uint64_t unit, const TableLayout& layout) {
  if (listed_bytes % unit <= listed_bytes / 256) return AlignDown(listed_bytes, unit);
  return AlignUp(std::max(listed_bytes, layout.mean_block_bytes + unit / 2), unit);
}

// By offset.
std::vector<WantedPiece> FindMissingPieces(const TableFile& file,
                                           std::span<const ListedBlock> blocks) {
  const TableLayout& layout = file.layout();
  const FlashCache& flash = file.cache().flash();
  const uint64_t unit = RoundingOf(file, blocks);
  std::vector<WantedPiece> pieces;
  for (const ListedBlock& block : blocks) {
    const auto [piece, offset] = PieceKey::PlaceOf(layout.identity, block.hash);
    const bool is_extent = piece == Piece::kExtent;
    const uint64_t bytes = is_extent ? kExtentBytes : block.most_value_bytes;
    // Data is kept only while its table's policy says so.
    const Priority priority =
        block.is_kept && offset + bytes > layout.data_bytes ? Priority::kKeep : Priority::kNormal;
    if (offset >= layout.file_bytes || (is_extent && offset % kExtentBytes != 0) ||
        bytes + sizeof(PieceKey) > flash.max_entry_bytes() ||
        flash.HasBlock(file.Key(piece, offset).entry(), priority)) {
      continue;
    }
    if (!is_extent && unit > 1) {
      const uint64_t rounded_bytes = RoundedBytes(bytes, unit, layout);
      if (rounded_bytes + sizeof(PieceKey) <= flash.max_entry_bytes())
        pieces.push_back({offset, rounded_bytes, bytes, piece, priority, /*is_unchecked=*/true});
      continue;
    }
    // Flash may have had a data block compressed, and then its size in the file is not known.
    const bool is_data_block = !is_extent && offset < layout.data_bytes;
    const uint64_t most_bytes = is_data_block
                                    ? std::min<uint64_t>(kMostUsualBlocks * layout.mean_block_bytes,
                                                         flash.max_entry_bytes() - sizeof(PieceKey))
                                    : 0;
    pieces.push_back({offset, std::max(bytes, most_bytes), bytes, piece, priority, is_extent});
  }
  std::ranges::sort(pieces, {}, &WantedPiece::offset);
  return pieces;
}

// The index pads an entry's size, so only the checksum tells where a block ends. Empty for none.
std::string_view SoundBlock(const BlockChecker& checker, const WantedPiece& wanted,
                            std::string_view bytes) {
  const size_t most_bytes = std::min<size_t>(wanted.listed_bytes, bytes.size());
  for (size_t size = most_bytes; size > 0 && size >= most_bytes - most_bytes / 256; --size) {
    if (checker.IsBlock(wanted.offset, bytes.substr(0, size))) return bytes.substr(0, size);
  }
  return bytes.substr(0, checker.FirstBlockBytes(wanted.offset, bytes));
}

// One read of the disk.
struct Fetch {
  void Read(const TableFile& file) {
    const bool was_read = file.ReadDisk(near.begin, near.end, kBackgroundRead, window).ok();
    trusts_unchecked = was_read && std::ranges::any_of(near.parts, &WantedPiece::is_unchecked) &&
                       file.CanTrustUnchecked(window.offset, window.bytes);
  }

  Neighbours<WantedPiece> near;
  FileWindow window{};  // Empty unless it was read.
  bool trusts_unchecked = false;
};

void RefillFile(const TableFile& file, std::span<const WantedPiece> rest, RefillRun& run) {
  using enum RefillRun::Outcome;
  const auto is_wanted = [&] {
    return !file.record()->gone && file.policy() != CachePolicy::kNone;
  };
  while (!rest.empty() && run.going() && is_wanted()) {
    std::vector<Fetch> fetches;
    while (!rest.empty() && fetches.size() < kFetchesAtOnce) fetches.push_back({Neighbours(rest)});
    run.ReadDisk([&] {
      file.cache().pool().RunAll(fetches.size(), [&](size_t i) { fetches[i].Read(file); });
    });
    for (const Fetch& fetch : fetches) {
      if (fetch.window.bytes.empty()) return;
      for (const WantedPiece& wanted : fetch.near.parts) {
        std::string_view bytes = fetch.window.View(wanted.offset, wanted.bytes);
        if (!wanted.is_unchecked) bytes = SoundBlock(file.layout().checker, wanted, bytes);
        if (bytes.empty() || (wanted.is_unchecked && !fetch.trusts_unchecked)) continue;
        run.Offer(wanted.listed_bytes, [&] {
          const OfferOptions options{
              .priority = wanted.priority, .skip_admission = true, .warming = true};
          if (file.Offer(wanted.piece, wanted.offset, bytes, options)) return kTaken;
          return is_wanted() ? kNoRoomYet : kUnwanted;
        });
      }
    }
  }
}

}  // namespace

void RefillBlocks(const RefillHost& host, std::vector<ListedBlock> blocks, RefillRun& run) {
  if (blocks.empty()) return;
  std::ranges::sort(blocks, {}, &ListedBlock::group);
  for (const WantedFile& wanted : FindWantedFiles(host, blocks, run)) {
    if (!run.going()) return;
    if (const std::shared_ptr<TableFile> file = OpenToRefill(host, wanted.path))
      RefillFile(*file, FindMissingPieces(*file, wanted.blocks), run);
  }
}

}  // namespace warmstone
