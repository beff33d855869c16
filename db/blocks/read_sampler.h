#pragma once

#include <atomic>
#include <memory>

#include "db/advisor/sampler.h"
#include "db/blocks/read_stream.h"

namespace warmstone {

// Tells the advisor's Sampler what RocksDB asks of one open table file. It stands before flash, so
// that it sees the same reads whatever flash there is. Safe from many threads.
class ReadSampler {
 public:
  // Does nothing without a `sampler`. `file` must outlive it.
  ReadSampler(std::shared_ptr<Sampler> sampler, const DiskFile& file)
      : sampler_(std::move(sampler)), file_(file) {}
  ~ReadSampler();

  // For a cached file. `scan` is the read's stream if that is a scan, and otherwise null.
  void Note(const FileRead& read, ReadPurpose purpose, ReadStream* scan = nullptr);
  // For any other file, whose streams nobody else follows.
  void NoteUncached(uint64_t offset, size_t size, ReadPurpose purpose);
  void NoteUncachedHint(uint64_t offset, size_t size);

 private:
  // Whether it is a user's read. A compaction's is counted.
  bool IsUsersRead(uint64_t offset, size_t size, ReadPurpose purpose);
  void Sample(uint64_t offset, size_t size, size_t padding_bytes, ReadPurpose purpose,
              ReadStream* scan);
  ReadStream::File Uncached() const;

  const std::shared_ptr<Sampler> sampler_;
  const DiskFile& file_;
  std::atomic<bool> open_ = false;  // Data has been read, so RocksDB has finished opening it.
  std::atomic<uint64_t> compacted_bytes_ = 0;
};

}  // namespace warmstone
