#include "db/store/core/file_stack.h"

#include "db/rocks/adapter/install.h"
#include "db/store/core/writer.h"

namespace warmstone::internal {

// From the disk upwards. A follower has only layers 1, 2, 5 and 9.
std::shared_ptr<SurveyedFiles> StackFileSystems(StoreState& store) {
  rocksdb::Options& options = store.rocks.options;
  Writer* const writer = store.writer();

  // 1. `store.files` is lowest, so that no layer can change a file past the fence, or one that is
  //    not the store's.
  // 2. Closes table files and opens them again, unseen by the layers above.
  const auto pool = std::make_shared<DescriptorPool>(
      store.files,
      writer != nullptr ? DescriptorPool::Writer::kOurs : DescriptorPool::Writer::kAnother);
  std::shared_ptr<rocksdb::FileSystem> top = pool;

  if (writer != nullptr) {
    // 3. Turns the names that RocksDB knows into real paths. Every layer above sees one directory.
    writer->placed_files = std::make_shared<PlacedFileSystem>(pool, store.placement, options);
    // 4. Keeps the files that followers need, a placed one with its link.
    top = writer->pinned_files =
        std::make_shared<PinnedFileSystem>(writer->placed_files, store.directory.path());
  }

  // 5. Hides what the survey has not found sound. It goes by RocksDB's names for the logs.
  const auto surveyed = std::make_shared<SurveyedFiles>(
      top, writer != nullptr ? SurveyedFiles::Reader::kWriter : SurveyedFiles::Reader::kFollower);
  top = surveyed;

  if (writer != nullptr) {
    // 6. Lets an erase put a copy in the place of the MANIFEST, unseen by the layers above.
    top = writer->scrubber = std::make_shared<ManifestScrubber>(top, store.directory.path());
    // 7. Marks how much of each log has been synced. It must see the true outcome of every sync,
    //    and the syncs that the next layer adds.
    top = writer->sync_marks->Watch(top);
    // 8. Shows RocksDB the failures of all that is beneath in a form that it survives.
    top = writer->disk_faults.Install(options, top);
  }

  // 9. Counts the reads of table files, and serves them from flash. Highest, so that a hit passes
  //    no other layer. A program that attaches flash to its own database gets this one alone.
  InstallInDatabase(*store.caches, options, top, store.rocks.indexes.get());
  InstallInColumnFamily(*store.caches, options);
  return surveyed;
}

}  // namespace warmstone::internal
