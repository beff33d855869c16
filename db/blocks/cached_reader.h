#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "db/blocks/block_cache.h"
#include "db/blocks/read_paths.h"
#include "db/blocks/read_sampler.h"

namespace warmstone {

// The handle that RocksDB reads a cached table file through: it sends each read to flash or the
// disk by what the read is for. Reads need no alignment. Safe from many threads.
class CachedReader {
 public:
  // `tail` answers the reads with which this thread goes on to open the file. `sampler` may be
  // null.
  CachedReader(std::shared_ptr<BlockCache> cache, const std::shared_ptr<TableFile>& file,
               FileWindow tail, std::shared_ptr<Sampler> sampler);
  ~CachedReader();

  // Narrows `read` to what the file has of it, and fills that.
  Status Read(FileRead& read);
  // The same for each, overlapping those that it can.
  void ReadBatch(std::span<BatchedRead> reads);
  // OK makes RocksDB go on reading block by block; kNotSupported makes it issue large reads.
  Status Prefetch(uint64_t offset, size_t size, const ReadIntent& intent);
  // Whoever opens a table file, a backup too, fetches its end first, and may take in data blocks.
  bool IsTailAtOpen(uint64_t end) const {
    return end == file_->layout().file_bytes && !open_.load(std::memory_order_relaxed);
  }

 private:
  bool IsVerifying() const;
  ReadPurpose Classify(const ReadIntent& intent) const;
  Status ReadData(const FileRead& read);
  Status ReadMetadata(const FileRead& read);
  bool FitsOneEntry(const FileRead& read) const {
    return read.out.size() + sizeof(PieceKey) <= cache_->flash().max_entry_bytes();
  }
  void NoteOpeningOver();
  void ForgetCopies(const FileRead& read) const;

  const std::shared_ptr<BlockCache> cache_;
  const std::shared_ptr<TableFile> file_;
  const ReadStream::File streamed_{
      .serial = file_->disk_file().serial(),
      .layout = file_->layout(),
      .padding_bytes = file_->rounding_bytes() > 1 ? file_->rounding_bytes() : 0,
      .takes_all_hints = file_->disk_file().disk().host().is_interposed};
  ReadSampler sampler_;
  std::weak_ptr<TableFile> first_handle_;
  bool often_reopened_ = false;
  std::atomic<bool> open_ = false;  // Data has been read, so RocksDB has finished opening it.
  std::atomic<int64_t> metadata_reads_ = 0;
};

}  // namespace warmstone
