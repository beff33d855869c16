#include "db/store/integrity/manifest.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "db/sst/blob_format.h"
#include "db/store/integrity/log_format.h"
#include "util/coding.h"

namespace warmstone {
namespace {

enum EditTag : uint64_t {
  kComparator = 1,
  kLogNumber = 2,
  kNextFileNumber = 3,
  kLastSequence = 4,
  kCompactCursor = 5,
  kDeletedFile = 6,
  kNewFile = 7,
  kPreviousLogNumber = 9,
  kFirstKeptLog = 10,
  kNewFileWithSequences = 100,
  kNewFileWithPath = 102,
  kNewFileWithFields = 103,
  kTableId = 200,
  kNewTable = 201,
  kDroppedTable = 202,
  kHighestTableId = 203,
  kEditsLeftInGroup = 300,
  kNewBlobFile = 400,
  kBlobGarbage = 401,
  kSkippable = 1 << 13,  // A tag with this bit has one field, which starts with its length.
};

// The fields of a kNewFileWithFields.
constexpr uint64_t kLastField = 1;
constexpr uint64_t kOldestBlobFileField = 4;
constexpr uint64_t kUniqueIdField = 12;
constexpr uint64_t kPathField = 65;

constexpr uint64_t kBlobFileFramingBytes = kBlobHeaderBytes + kBlobFooterBytes;

struct Edit {
  struct Blobs {
    uint64_t file_number = 0;
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  std::map<uint64_t, uint64_t> numbers;  // By tag.
  std::optional<std::string_view> comparator;
  std::optional<std::string_view> new_table;
  bool drops_table = false;
  std::vector<uint64_t> deleted_files;
  std::vector<ManifestFile> new_files;
  std::vector<Blobs> new_blobs;
  std::vector<Blobs> dead_blobs;
  // Each tag with its fields, and the file that it is about. That of a compaction's cursor is 0.
  std::vector<std::pair<std::string_view, std::optional<uint64_t>>> entries;
};

ManifestFile DecodeFile(ByteReader& in, uint64_t tag) {
  ManifestFile file;
  file.level = in.Varint();
  file.number = in.Varint();
  if (tag == kNewFileWithPath) file.in_later_path = in.Varint() > 0;
  file.bytes = in.Varint();
  file.smallest_key = in.Sized();
  file.largest_key = in.Sized();
  if (tag == kNewFile) return file;
  file.smallest_sequence = in.Varint();
  file.largest_sequence = in.Varint();
  if (tag != kNewFileWithFields) return file;
  for (uint64_t field = in.Varint(); field != kLastField && in.ok(); field = in.Varint()) {
    const std::string_view value = in.Sized();
    if (field == kOldestBlobFileField) file.oldest_blob_file = ByteReader(value).Varint();
    if (field == kUniqueIdField) file.unique_id = value;
    if (field == kPathField) file.in_later_path = true;
  }
  return file;
}

Edit::Blobs DecodeBlobs(ByteReader& in, uint64_t tag) {
  const Edit::Blobs blobs{in.Varint(), in.Varint(), in.Varint()};
  if (tag == kNewBlobFile) {
    in.Sized();  // The name of a checksum,
    in.Sized();  // and its value.
  }
  while (in.Varint() != 0) in.Sized();  // Further fields.
  return blobs;
}

Result<Edit> DecodeEdit(std::string_view record) {
  Edit edit;
  ByteReader in(record);
  while (!in.rest().empty()) {
    const std::string_view rest = in.rest();
    std::optional<uint64_t> file;
    switch (const uint64_t tag = in.Varint()) {
      case kLogNumber:
      case kNextFileNumber:
      case kLastSequence:
      case kPreviousLogNumber:
      case kFirstKeptLog:
      case kTableId:
      case kHighestTableId:
      case kEditsLeftInGroup: edit.numbers[tag] = in.Varint(); break;
      case kComparator: edit.comparator = in.Sized(); break;
      case kNewTable: edit.new_table = in.Sized(); break;
      case kDroppedTable: edit.drops_table = true; break;
      case kCompactCursor:
        in.Varint();
        in.Sized();
        file = 0;
        break;
      case kDeletedFile:
        in.Varint();
        file = edit.deleted_files.emplace_back(in.Varint());
        break;
      case kNewFile:
      case kNewFileWithSequences:
      case kNewFileWithPath:
      case kNewFileWithFields:
        file = edit.new_files.emplace_back(DecodeFile(in, tag)).number;
        break;
      case kNewBlobFile:
        file = edit.new_blobs.emplace_back(DecodeBlobs(in, tag)).file_number;
        break;
      case kBlobGarbage:
        file = edit.dead_blobs.emplace_back(DecodeBlobs(in, tag)).file_number;
        break;
      default:
        if ((tag & kSkippable) == 0) {
          return Status(StatusCode::kNotSupported,
                        "it has tag " + std::to_string(tag) + ", of an unknown RocksDB");
        }
        in.Sized();
    }
    edit.entries.emplace_back(rest.substr(0, rest.size() - in.rest().size()), file);
  }
  if (!in.ok()) return Status(StatusCode::kCorruption, "one of its edits is cut short");
  return edit;
}

Status ApplyEdit(Edit edit, Manifest& manifest) {
  const auto raise = [&](uint64_t& value, EditTag tag) {
    value = std::max(value, edit.numbers[tag]);
  };
  ++manifest.edits;
  raise(manifest.first_kept_log, kFirstKeptLog);
  raise(manifest.next_file_number, kNextFileNumber);
  raise(manifest.last_sequence, kLastSequence);
  raise(manifest.highest_table_id, kHighestTableId);
  raise(manifest.highest_table_id, kTableId);

  const uint64_t id = edit.numbers[kTableId];
  if (edit.new_table) manifest.tables[id].name = *edit.new_table;
  if (!manifest.tables.contains(id)) {
    return {StatusCode::kCorruption, "it changes a table that it has not made"};
  }
  ManifestTable& table = manifest.tables[id];
  raise(table.first_unflushed_log, kLogNumber);
  if (edit.comparator) table.comparator = *edit.comparator;
  // A file that moves to another level is in both lists.
  for (const uint64_t number : edit.deleted_files) table.files.erase(number);
  for (ManifestFile& file : edit.new_files) {
    manifest.levels = std::max(manifest.levels, static_cast<int>(file.level + 1));
    manifest.added_files.push_back(file.number);
    table.files[file.number] = std::move(file);
  }
  for (const Edit::Blobs& blobs : edit.new_blobs) {
    manifest.has_had_blobs = true;
    manifest.added_files.push_back(blobs.file_number);
    table.blob_files[blobs.file_number] = {blobs.bytes + kBlobFileFramingBytes, blobs.count};
  }
  for (const Edit::Blobs& blobs : edit.dead_blobs) {
    table.blob_files[blobs.file_number].has_garbage = true;
    uint64_t& live = table.blob_files[blobs.file_number].live_blobs;
    live -= std::min(live, blobs.count);
    if (live == 0) table.blob_files.erase(blobs.file_number);
  }
  if (edit.drops_table) manifest.tables.erase(id);
  return {};
}

void AppendVarints(std::string& edit, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) AppendVarint(edit, value);
}

}  // namespace

uint64_t Manifest::FirstNeededLog() const {
  uint64_t first = UINT64_MAX;
  for (const auto& [id, table] : tables) first = std::min(first, table.first_unflushed_log);
  return std::max(first, first_kept_log);
}

void ManifestReader::Add(std::string_view record) {
  if (!status_.ok()) return;
  Result<Edit> edit = DecodeEdit(record);
  status_ = edit.status();
  if (!edit.ok()) return;
  if (edit->numbers[kEditsLeftInGroup] > 0) {
    unfinished_group_.emplace_back(record);
    return;
  }
  for (const std::string& earlier : std::exchange(unfinished_group_, {})) {
    if (status_.ok()) status_ = ApplyEdit(*DecodeEdit(earlier), manifest_);
  }
  if (status_.ok()) status_ = ApplyEdit(*std::move(edit), manifest_);
}

std::string FileDeletionEdit(uint64_t table_id, const ManifestFile& file) {
  std::string edit;
  AppendVarints(edit, {kTableId, table_id, kDeletedFile, file.level, file.number});
  return edit;
}

std::string EditWithOnly(std::string_view edit, const std::set<uint64_t>& kept) {
  std::string rest;
  for (const auto& [bytes, file] : DecodeEdit(edit).value_or({}).entries) {
    if (!file || kept.contains(*file)) rest.append(bytes);
  }
  return rest;
}

void PadEdit(std::string& edit, size_t bytes) {
  constexpr uint64_t kPadding = kSkippable + 8000;  // In two bytes. Its length takes a third.
  while (edit.size() + 3 <= bytes) {
    const size_t lacking = bytes - edit.size() - 3;
    AppendVarint(edit, kPadding);
    AppendSized(edit, std::string(lacking < 128 ? lacking : 120, '\0'));
  }
}

std::string FormatManifest(const Manifest& manifest) {
  std::string text;
  for (const auto& [id, table] : manifest.tables) {
    std::string creation;
    AppendVarints(creation, {kTableId, id, kComparator});
    AppendSized(creation, table.comparator);
    if (id != 0) {
      AppendVarint(creation, kNewTable);
      AppendSized(creation, table.name);
    }
    AppendLogRecord(text, creation);

    std::string contents;
    AppendVarints(contents, {kTableId, id, kLogNumber, table.first_unflushed_log, kNextFileNumber,
                             manifest.next_file_number, kLastSequence, manifest.last_sequence,
                             kHighestTableId, manifest.highest_table_id});
    for (const auto& [number, file] : table.files) {
      AppendVarints(contents, {kNewFileWithFields, file.level, number, file.bytes});
      AppendSized(contents, file.smallest_key);
      AppendSized(contents, file.largest_key);
      AppendVarints(contents, {file.smallest_sequence, file.largest_sequence});
      if (file.oldest_blob_file) {
        std::string field;
        AppendVarint(field, *file.oldest_blob_file);
        AppendVarint(contents, kOldestBlobFileField);
        AppendSized(contents, field);
      }
      AppendVarint(contents, kLastField);
    }
    for (const auto& [number, file] : table.blob_files) {
      // No checksum, in two fields, and no further one.
      AppendVarints(contents, {kNewBlobFile, number, file.live_blobs,
                               file.bytes - kBlobFileFramingBytes, 0, 0, 0});
    }
    AppendLogRecord(text, contents);
  }
  return text;
}

}  // namespace warmstone
