// Reads of single blocks, or a few adjacent ones: from flash if they are there, and otherwise from
// disk and offered to flash. Ranges must lie inside the file.
#pragma once

#include <span>

#include "db/blocks/read_stream.h"
#include "db/blocks/table_file.h"

namespace warmstone {

Status ReadDataBlocks(const TableFile& file, ReadStream& stream, FileRead read);

struct BatchedRead {
  FileRead read;
  Status status{};
};

// Sets the status of each that fails. Its flash reads overlap, and so do its disk reads.
void ReadDataBlockBatch(const TableFile& file, std::span<BatchedRead* const> reads);

// An index, filter or dictionary block. It is offered only if `on_demand`: what is read just to
// open a table file stays in DRAM.
Status ReadMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand);

}  // namespace warmstone
