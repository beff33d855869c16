#pragma once

#include <memory>

#include "db/blocks/table_file.h"

namespace warmstone {

// The handle that RocksDB reads `file` through: it sends each read to flash or the disk by what
// the read is for. `tail` answers the reads with which this thread goes on to open the table.
std::unique_ptr<rocksdb::FSRandomAccessFile> NewTableReader(std::shared_ptr<BlockContext> context,
                                                            std::shared_ptr<TableFile> file,
                                                            FileWindow tail);

}  // namespace warmstone
