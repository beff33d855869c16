#pragma once

#include <rocksdb/table_properties.h>

#include <memory>

namespace warmstone {

// Adds random bytes to the properties of each table file, from which the secret of its blocks on
// flash is made. The LOG prints all the others, and outlasts the file.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> NewTableSalt();

}  // namespace warmstone
