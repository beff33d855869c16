// Long reads, which are cached as extents or not at all. Ranges must lie inside the file.
#pragma once

#include "db/blocks/read_stream.h"
#include "db/blocks/table_file.h"

namespace warmstone {

// Part of a user's scan. It is no evidence for or against any block.
Status ReadScan(const TableFile& file, ReadStream& stream, FileRead read);

// Fills `read` if scans have put all of it on flash, and returns whether they have.
bool ReadFromExtents(const TableFile& file, const FileRead& read);

// As ReadMetadataBlock(), for one that is too large for a single entry.
Status ReadLargeMetadataBlock(const TableFile& file, const FileRead& read, bool on_demand);

// From the disk alone. Successive reads stay sequential even where they have to be aligned.
Status ReadPastFlash(const TableFile& file, ReadStream& stream, FileRead read);

}  // namespace warmstone
