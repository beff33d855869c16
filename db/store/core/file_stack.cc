#include "db/store/core/file_stack.h"

#include "db/rocks/adapter/install.h"
#include "db/store/core/writer.h"

namespace warmstone::internal {

// From the disk upwards. A follower has only layers 1, 3 and 6.
std::shared_ptr<SurveyedFiles> StackFileSystems(StoreState& store) {
  rocksdb::Options& options = store.rocks.options;
  Writer* const writer = store.writer();

  // 1. Lowest, so that no layer can change a file past the fence, or one that is not the store's.
  std::shared_ptr<rocksdb::FileSystem> top = store.files;

  // 2. Turns the names that RocksDB knows into real paths. Every layer above sees one directory.
  if (writer != nullptr) {
    top = writer->placed_files = std::make_shared<PlacedFileSystem>(top, store.placement, options);
  }

  // 3. Hides what the survey has not found sound. It goes by RocksDB's names for the logs.
  const auto surveyed = std::make_shared<SurveyedFiles>(
      top, writer != nullptr ? SurveyedFiles::Reader::kWriter : SurveyedFiles::Reader::kFollower);
  top = surveyed;

  if (writer != nullptr) {
    // 4. Marks how much of each log has been synced. It must see the true outcome of every sync,
    //    and the syncs that the next layer adds.
    top = writer->sync_marks->Watch(top);
    // 5. Shows RocksDB the failures of all that is beneath in a form that it survives.
    top = writer->disk_faults.Install(options, top);
  }

  // 6. Counts the reads of table files, and serves them from flash. Highest, so that a hit passes
  //    no other layer. A program that attaches flash to its own database gets this one alone.
  InstallInDatabase(*store.caches, options, top);
  InstallInColumnFamily(*store.caches, options);
  return surveyed;
}

}  // namespace warmstone::internal
