// What a MANIFEST says of a database's files. Each of its records is an edit: a row of tags, each
// with its fields. RocksDB reads one only by opening the database, and as a secondary it then
// passes over the files that it misses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

struct ManifestFile {
  uint64_t number = 0;
  uint64_t level = 0;
  uint64_t bytes = 0;
  // Each is a row's key, and then eight bytes of RocksDB's.
  std::string smallest_key;
  std::string largest_key;
  uint64_t smallest_sequence = 0;
  uint64_t largest_sequence = 0;
  std::optional<uint64_t> oldest_blob_file;  // That its rows refer to.
  bool in_later_path = false;                // Of db_paths or cf_paths.
  std::string unique_id;  // Random, and shared only with copies. Empty from RocksDB before 7.3.
};

inline std::string RowKeyOf(const std::string& key) {
  return key.substr(0, key.size() - sizeof(uint64_t));
}

struct ManifestTable {
  struct BlobFile {
    uint64_t bytes = 0;
    uint64_t live_blobs = 0;
    bool has_garbage = false;
  };

  std::string name;
  std::string comparator;
  uint64_t first_unflushed_log = 0;
  std::map<uint64_t, ManifestFile> files;   // By number.
  std::map<uint64_t, BlobFile> blob_files;  // Likewise.
};

struct Manifest {
  // Older logs hold nothing that is not in a table file, prepared transactions apart.
  uint64_t FirstNeededLog() const;

  std::map<uint64_t, ManifestTable> tables = {{0, {.name = "default"}}};  // By id.
  uint64_t first_kept_log = 0;  // RocksDB deletes older ones.
  uint64_t next_file_number = 0;
  uint64_t last_sequence = 0;
  uint64_t highest_table_id = 0;
  int levels = 0;  // As many as any table has used.
  bool has_had_blobs = false;
  uint64_t edits = 0;                 // That have taken effect.
  std::vector<uint64_t> added_files;  // By those, in order.
};

// Builds a Manifest from its records, in order. One thread at a time.
class ManifestReader {
 public:
  void Add(std::string_view record);
  // kCorruption after a record that made no sense, and kNotSupported after one with a tag that is
  // unknown and may not be passed over. Later records are then ignored.
  const Status& status() const { return status_; }
  Manifest& manifest() { return manifest_; }
  // The last records, if they wait for others.
  size_t unfinished_edits() const { return unfinished_group_.size(); }

 private:
  Manifest manifest_;
  std::vector<std::string> unfinished_group_;  // Of edits that count only together.
  Status status_;
};

// The record that takes `file` out of a table.
std::string FileDeletionEdit(uint64_t table_id, const ManifestFile& file);
// `edit`, which is sound, without any trace of the files that are not `kept`, nor any other key.
std::string EditWithOnly(std::string_view edit, const std::set<uint64_t>& kept);
// Lengthens an edit by what RocksDB passes over. Nothing shorter than three bytes can be added.
void PadEdit(std::string& edit, size_t bytes);
// A whole MANIFEST, in which no blob is garbage.
std::string FormatManifest(const Manifest& manifest);

}  // namespace warmstone
