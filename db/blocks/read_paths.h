// The ways between which a CachedReader chooses. Ranges must lie inside the file.
#pragma once

#include <span>

#include "db/blocks/read_stream.h"
#include "db/blocks/table_file.h"

namespace warmstone {

// Reads of single blocks, or a few adjacent ones: from flash if they are there, and otherwise from
// disk and offered to flash. In block_reads.cc.

Status ReadDataBlocks(const TableFile& file, ReadStream& stream, FileRead read);

// Offers nothing. Returns the part of `read` that is still to be filled.
FileRead TakeCachedBlock(const TableFile& file, FileRead read);

struct BatchedRead {
  FileRead read;
  Status status{};
};

// Sets the status of each that fails. Its flash reads overlap, and so do its disk reads.
void ReadDataBlockBatch(const TableFile& file, std::span<BatchedRead* const> reads);

// An index, filter or dictionary block. It is offered only if `on_demand`: what is read just to
// open a table file stays in DRAM.
Status ReadMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand);

// Long reads, which are cached as extents or not at all. In scan_reads.cc.

// Part of a user's scan. It is no evidence for or against any block.
Status ReadScan(const TableFile& file, ReadStream& stream, FileRead read);

// As ReadMetadataBlock(), for one that is too large for a single entry.
Status ReadLargeMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand);

// From the disk alone. Successive reads stay sequential even where they have to be aligned.
Status ReadPastFlash(const TableFile& file, ReadStream& stream, FileRead read);

}  // namespace warmstone
