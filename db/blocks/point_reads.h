// Reads of single blocks, or a few adjacent ones: from flash if they are there, and otherwise from
// disk and offered to flash. Ranges must lie inside the file.
#pragma once

#include <span>

#include "db/blocks/read_stream.h"
#include "db/blocks/table_file.h"

namespace warmstone {

rocksdb::IOStatus ReadDataBlocks(const TableFile& file, ReadStream& stream, uint64_t offset,
                                 std::span<char> out, const rocksdb::IOOptions& options);

// Sets each request's status and result. Its flash reads overlap, and so do its disk reads.
void ReadDataBlockBatch(const TableFile& file, std::span<rocksdb::FSReadRequest* const> requests,
                        const rocksdb::IOOptions& options);

// An index, filter or dictionary block. It is offered only if `on_demand`: what is read just to
// open a table stays in DRAM.
rocksdb::IOStatus ReadMetadataBlock(const TableFile& file, uint64_t offset, std::span<char> out,
                                    const rocksdb::IOOptions& options, bool on_demand);

// Reads a block that only DRAM has been serving, and offers it.
void CopyBlockToFlash(const TableFile& file, uint64_t offset, size_t size);

}  // namespace warmstone
