// RocksDB's format for write-ahead logs and the MANIFEST. A file is blocks of 32 KiB, and a record
// is cut into fragments so that none crosses a block. Each fragment starts with a checksum (4
// bytes), its length (2) and its type (1). In a recycled log the log's number (4) follows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "db/store/metadata/directory.h"

namespace warmstone {

// Reads such a file up to its first flaw. One thread at a time.
class LogScan {
 public:
  enum class Ending {
    kClean,
    kTorn,     // As a crash can leave it: the last fragment is cut short, or runs out in zeros.
    kDamaged,  // As no crash does, on a disk that writes in order.
  };
  using RecordHandler = std::function<void(std::string_view record)>;

  // Of each record, the handler gets the first `wanted_bytes`.
  LogScan(std::string name, size_t wanted_bytes);

  // Goes on from where the last call ended, for the file may have grown. Fails with kNotFound if
  // there is no such file.
  Status Continue(const Directory& directory, const RecordHandler& handle);

  const std::string& name() const { return name_; }
  Ending ending() const { return ending_; }
  // Up to the end of the last sound fragment.
  uint64_t sound_bytes() const { return sound_bytes_; }
  // Up to the end of the last whole record.
  uint64_t whole_bytes() const { return whole_bytes_; }
  // Whether anything follows the whole records, other than what a recycled file held before.
  bool has_flaw() const { return ending_ != Ending::kClean && !recycled_; }
  // The handler then gets the records as they are stored.
  bool compressed() const { return compressed_; }

 private:
  std::optional<std::string_view> SoundFragment(std::string_view bytes) const;
  bool TakeFragment(std::string_view fragment, const RecordHandler& handle);
  bool TakeBlock(std::string_view block, const RecordHandler& handle);
  bool HasSoundFragment(std::string_view bytes) const;
  bool LooksTorn(std::string_view rest_of_block) const;

  std::string name_;
  uint32_t number_;
  size_t wanted_bytes_;
  Ending ending_ = Ending::kClean;
  uint64_t sound_bytes_ = 0;
  uint64_t whole_bytes_ = 0;
  bool recycled_ = false;
  bool compressed_ = false;
  std::optional<std::string> unfinished_record_;
};

// Follows the appends to such a file, which may end anywhere. One thread at a time.
class FragmentCounter {
 public:
  void Append(std::string_view bytes);
  // Up to the end of the last whole fragment.
  uint64_t whole_bytes() const { return whole_bytes_; }

 private:
  uint64_t bytes_ = 0;
  uint64_t whole_bytes_ = 0;
  uint64_t fragment_end_ = 0;  // Of the last one whose header has come.
  std::string header_;         // What has come of the next.
};

// `file` is all that comes before.
void AppendLogRecord(std::string& file, std::string_view record);

// The number in the name of a log, a MANIFEST or a table file.
uint64_t FileNumberOf(std::string_view name);
std::string NumberedFileName(std::string_view prefix, uint64_t number, std::string_view suffix);

}  // namespace warmstone
