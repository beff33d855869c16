#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "db/blocks/table_file.h"
#include "db/rocks/compat.h"

namespace warmstone {

// Reads of one file by one thread that follow on from each other. RocksDB does not say which
// iterator a read belongs to, so this is how a scan is told from a Get. A wrong guess costs speed,
// never an answer.
class ReadStream {
 public:
  // The calling thread's stream that this read continues, or else a new one. The reference lasts
  // until the thread's next call.
  static ReadStream& ForRead(const TableFile& file, uint64_t offset, size_t size, bool maintenance);
  // The same for RocksDB's announcement that it is about to read this range.
  static ReadStream& ForHint(const TableFile& file, uint64_t offset, size_t size);
  // Drops the calling thread's streams on `file`, and the bytes they hold.
  static void ForgetAll(const TableFile& file);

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

  // Fills the front or the back of `out` from the spare bytes, and narrows both to the rest.
  void TakeSpare(uint64_t& offset, std::span<char>& out) const;
  // Keeps for the next read what `window` holds beyond [begin, end).
  void KeepSpare(const FileWindow& window, uint64_t begin, uint64_t end);

 private:
  static constexpr uint64_t kForgivenExtents = 8;

  struct Table;
  static Table& ThisThread();
  static ReadStream& Start(const TableFile& file, uint64_t offset, bool maintenance);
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
  bool maintenance_ = false;
  bool backward_ = false;
  bool announced_ = false;  // The latest read came straight after a hint that covers it.
  bool scanned_to_end_ = false;
  FileWindow spare_;
};

}  // namespace warmstone
