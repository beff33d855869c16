#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
struct IOOptions;
}  // namespace rocksdb

namespace warmstone {

class Meter;

// Who tells the meter whose a table file is.
enum class TableFiles {
  kIdentifiedAbove,
  kIdentifiedHere,  // At the cost of one read, the first time that the file is opened.
};

// Counts and times the random reads of `base`, its appends and its logs' syncs, and changes nothing
// else. Reads also count in ThisThreadReads(). Safe from many threads.
std::shared_ptr<rocksdb::FileSystem> NewMeteredFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Meter> meter,
    TableFiles table_files);

// For a read that no Get or cursor waits for.
rocksdb::IOOptions BackgroundRead();

}  // namespace warmstone
