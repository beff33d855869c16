#pragma once

#include <rocksdb/options.h>

#include <functional>
#include <string>
#include <string_view>

#include "db/sst/blob_format.h"
#include "warmstone/operations.h"

namespace warmstone {

// Returns whether to go on.
using BlobVisitor = std::function<bool(std::string_view key, const BlobReference& reference)>;

// Reads that range of one table file, and visits each key whose newest value there may lie in a
// blob file. `options` give the Env and the comparator.
Status VisitBlobReferences(const rocksdb::Options& options, const std::string& path,
                           const KeyRange& range, const BlobVisitor& visit);

}  // namespace warmstone
