// A write erases its row, and while the new value is in the write buffer, reading it is cheap. When
// a flush moves it to disk, this puts it back on flash if the row was hot.
#pragma once

#include <rocksdb/table_properties.h>

#include <memory>

#include "db/rows/cache/row_cache.h"
#include "db/rows/row_host.h"

namespace warmstone {

// Adds nothing to the table files. `rows` and `host` outlive the database.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewFlushWarming(RowCache& rows,
                                                                          RowHost& host);

}  // namespace warmstone
