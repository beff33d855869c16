// Long reads, which are cached as extents or not at all. Ranges must lie inside the file.
#pragma once

#include <span>

#include "db/blocks/read_stream.h"
#include "db/blocks/table_file.h"

namespace warmstone {

// Part of a user's scan. It is no evidence for or against any block.
rocksdb::IOStatus ReadScan(const TableFile& file, ReadStream& stream, uint64_t offset,
                           std::span<char> out, const rocksdb::IOOptions& options);

// Fills `out` if scans have put all of it on flash, and returns whether they have.
bool ReadFromExtents(const TableFile& file, uint64_t offset, std::span<char> out);

// As ReadMetadataBlock(), for one that is too large for a single entry.
rocksdb::IOStatus ReadLargeMetadataBlock(const TableFile& file, uint64_t offset,
                                         std::span<char> out, const rocksdb::IOOptions& options,
                                         bool on_demand);

// From the disk alone. Successive reads stay sequential even where they have to be aligned.
rocksdb::IOStatus ReadPastFlash(const TableFile& file, ReadStream& stream, uint64_t offset,
                                std::span<char> out, const rocksdb::IOOptions& options);

}  // namespace warmstone
