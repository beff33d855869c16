#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "db/blocks/disk.h"
#include "util/per_thread.h"

namespace warmstone {

// Reads of one file by one thread that follow on from each other. RocksDB does not say which
// iterator a read belongs to, so this is how a scan is told from a Get. A wrong guess costs speed,
// never an answer.
class ReadStream {
 public:
  struct File {
    uint64_t serial;
    const TableLayout& layout;
    // These two are for a file that is not cached, or whose host is interposed.
    // Direct reads that RocksDB makes itself are rounded out to pages, which adds one on average.
    size_t padding_bytes = 0;
    // If so, a scan goes on block by block, where a refused hint would have led to large reads.
    bool takes_all_hints = false;
  };

  // The calling thread's stream that this read continues, or else a new one. The reference lasts
  // until the thread's next call.
  static ReadStream& ForRead(const File& file, uint64_t offset, size_t size, bool maintenance);
  // The same for RocksDB's announcement that it is about to read this range.
  static ReadStream& ForHint(const File& file, uint64_t offset, size_t size);
  // Drops the calling thread's streams on `file`, and the bytes they hold.
  static void ForgetAll(const File& file);

  // Whether it has come further than a short range read would.
  bool IsLong() const { return passed_bytes_ > short_bytes_; }
  // Whether the latest read is part of a scan.
  bool IsScan(ReadPurpose purpose) const;
  uint64_t passed_bytes() const { return passed_bytes_; }
  bool backward() const { return backward_; }
  uint64_t hint_end() const { return hint_end_; }
  // The latest read was not one block, so it came from RocksDB's own readahead.
  void NoteReadahead() { readahead_bytes_ = last_read_bytes_; }

  // Of its extents: those that came round again soon enough to be cached, and the others.
  void NoteRepeated(uint64_t extents) { repeated_ += extents; }
  void NoteUnrepeated() { ++unrepeated_; }
  bool MostlyRepeats() const { return unrepeated_ <= repeated_ / 4 + kForgivenExtents; }

  // So that the extent which two reads share is sampled once.
  uint64_t ExchangeSampledExtent(uint64_t extent) { return std::exchange(sampled_extent_, extent); }

  // Fills the front or the back of `read` from the spare bytes, and narrows it to the rest.
  void TakeSpare(FileRead& read) const;
  // Fills `read` from `window`, and keeps what lies beyond it for the next.
  void FillAndKeepSpare(const FileWindow& window, const FileRead& read);

 private:
  static constexpr uint64_t kForgivenExtents = 8;

  // The most recently used stream of this thread that matches, or null.
  template <typename Matches>
  static ReadStream* Find(const Matches& matches);
  static ReadStream& Start(const File& file, uint64_t offset, bool maintenance);
  void Reach(uint64_t end);

  uint64_t file_serial_ = 0;
  uint64_t last_used_ = 0;
  uint64_t data_bytes_ = 0;
  uint64_t short_bytes_ = 0;
  uint64_t passed_bytes_ = 0;
  uint64_t repeated_ = 0;
  uint64_t unrepeated_ = 0;
  // The next read begins in [next_read_, end_], and the next hint in [next_hint_, end_].
  uint64_t next_read_ = 0;
  uint64_t next_hint_ = 0;
  uint64_t end_ = 0;
  uint64_t hint_end_ = 0;
  uint64_t last_read_ = 0;
  size_t last_read_bytes_ = 0;
  size_t readahead_bytes_ = 0;
  uint64_t sampled_extent_ = UINT64_MAX;
  bool maintenance_ = false;
  bool backward_ = false;
  bool announced_ = false;  // The latest read is one that a hint foretold.
  bool scanned_to_end_ = false;
  FileWindow spare_;
};

// The memory that a thread keeps between reads, so that thousands of idle files keep none.
struct ThreadBuffers {
  // The end of the table file that it opened last.
  struct Opening {
    uint64_t file_serial = 0;
    FileWindow tail;
  };

  void DropTail(uint64_t file_serial) {
    if (opening.file_serial == file_serial) opening = {};
  }

  std::array<ReadStream, 32> streams;
  uint64_t stream_clock = 0;  // Counts their reads and hints.
  Opening opening;
};

inline ThreadBuffers& ThisThreadBuffers() { return OfThisThread<ThreadBuffers>(); }

}  // namespace warmstone
