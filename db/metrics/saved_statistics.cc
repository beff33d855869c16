#include "db/metrics/saved_statistics.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <vector>

#include "db/metrics/fields.h"
#include "device/file_io.h"
#include "device/permissions.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/hash.h"

namespace warmstone {
namespace {

constexpr std::string_view kStatisticsMagic = "WSTNSTAT";
constexpr uint32_t kStatisticsVersion = 1;
// With the longest names, the most tables take 64 MiB.
constexpr uint64_t kMostSavedBytes = uint64_t{128} << 20;
constexpr uint64_t kMostSavedRecords = 65536;

enum SavedFlag : uint64_t { kWasClosed = 1, kWasAttached = 2, kWasTimed = 4, kWasByTable = 8 };

std::string SavedPath(const std::string& directory) { return directory + "/" + kStatisticsFile; }

Status DamagedStatistics(const std::string& why) {
  return {StatusCode::kCorruption, "damaged: " + why};
}

void AppendValue(std::string& out, uint64_t number) { AppendVarint(out, number); }

void AppendValue(std::string& out, const Latencies& latencies) {
  AppendVarint(out, latencies.sum_nanoseconds);
  for (const uint64_t count : latencies.buckets) AppendVarint(out, count);
}

void ReadValue(ByteReader& in, uint64_t& number) { number = in.Varint(); }

void ReadValue(ByteReader& in, Latencies& latencies) {
  latencies.sum_nanoseconds = in.Varint();
  for (uint64_t& count : latencies.buckets) count = in.Varint();
}

// A column is a field's name and its value in each record. Readers skip the names they do not know,
// so a new field needs no new version.
template <typename Record, typename Value>
void AppendColumns(std::string& out, std::span<const Field<Record, Value>> fields,
                   std::span<const Record> records) {
  AppendVarint(out, fields.size());
  for (const Field<Record, Value>& field : fields) {
    std::string values;
    for (const Record& record : records) AppendValue(values, field.In(record));
    AppendSized(out, field.name);
    AppendSized(out, values);
  }
}

template <typename Record, typename Value>
bool ReadColumns(ByteReader& in, std::span<const Field<Record, Value>> fields,
                 std::span<Record> records) {
  for (uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
    const auto field = std::ranges::find(fields, in.Sized(), &Field<Record, Value>::name);
    ByteReader values(in.Sized());
    if (field == fields.end()) continue;
    for (Record& record : records) ReadValue(values, field->In(record));
    if (!values.ok() || !values.rest().empty()) return false;
  }
  return in.ok();
}

template <typename Record>
void AppendRecords(std::string& out, const Fields<Record>& fields,
                   std::span<const Record> records) {
  AppendColumns(out, fields.numbers, records);
  AppendColumns(out, fields.histograms, records);
}

template <typename Record>
bool ReadRecords(ByteReader& in, const Fields<Record>& fields, std::span<Record> records) {
  return ReadColumns(in, fields.numbers, records) && ReadColumns(in, fields.histograms, records);
}

template <typename Record>
void AppendNamed(std::string& out, const Fields<Record>& fields, std::string Record::*name,
                 const std::vector<Record>& records) {
  AppendVarint(out, records.size());
  for (const Record& record : records) AppendSized(out, record.*name);
  AppendRecords<Record>(out, fields, records);
}

template <typename Record>
bool ReadNamed(ByteReader& in, const Fields<Record>& fields, std::string Record::*name,
               std::vector<Record>& records) {
  const uint64_t count = in.Varint();
  if (count > std::min<uint64_t>(kMostSavedRecords, in.rest().size())) return false;
  records.resize(count);
  for (Record& record : records) record.*name = in.Sized();
  return ReadRecords<Record>(in, fields, records);
}

// Exclusive, so that nothing is written through a link that somebody has left under that name.
Status WriteDraft(const std::string& path, const Permissions& permissions, std::string_view bytes) {
  WARMSTONE_RETURN_IF_ERROR(CheckFileSizeLimit(path, bytes.size()));
  ::unlink(path.c_str());
  const Result<Descriptor> file = CreateFileWith(path, permissions);
  return file.ok() ? WriteFully(*file, path, 0, bytes) : file.status();
}

}  // namespace

uint64_t UnixMilliseconds() {
  using std::chrono::milliseconds;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<uint64_t>(std::chrono::duration_cast<milliseconds>(now).count());
}

std::string EncodeSavedStatistics(const SavedStatistics& saved) {
  const Statistics& all = saved.statistics;
  const auto flag = [](bool set, uint64_t bit) { return set ? bit : 0; };
  std::string out(kStatisticsMagic);
  AppendFixed(out, kStatisticsVersion);
  AppendVarint(out, saved.saved_unix_milliseconds);
  AppendVarint(out, flag(saved.closed, kWasClosed) | flag(all.attached, kWasAttached) |
                        flag(all.timed, kWasTimed) | flag(all.flash_by_table, kWasByTable));
  AppendVarint(out, saved.databases);
  AppendSized(out, all.flash.last_error);
  AppendRecords<Statistics>(out, StoreFields(), {&all, 1});
  AppendNamed(out, DeviceFields(), &FlashDeviceStatistics::path, all.flash.by_device);
  AppendNamed(out, TableFields(), &TableStatistics::name, all.tables);
  constexpr size_t kLengthAndChecksumBytes = 18;
  out.reserve(out.size() + saved.advisor_state.size() + kLengthAndChecksumBytes);
  AppendSized(out, saved.advisor_state);
  AppendFixed(out, Hash64(out));
  return out;
}

Result<SavedStatistics> DecodeSavedStatistics(std::string_view bytes) {
  if (bytes.size() < kStatisticsMagic.size() + sizeof(uint32_t) + sizeof(uint64_t)) {
    return DamagedStatistics("it is too short");
  }
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  ByteReader in(body);
  if (in.Bytes(kStatisticsMagic.size()) != kStatisticsMagic) {
    return DamagedStatistics("it does not hold statistics");
  }
  if (LoadFixed<uint64_t>(&bytes[body.size()]) != Hash64(body)) {
    return DamagedStatistics("its checksum is wrong");
  }
  if (const auto version = in.Fixed<uint32_t>(); version != kStatisticsVersion) {
    return Status(StatusCode::kNotSupported,
                  "its version is " + std::to_string(version) + ", which needs a newer Warmstone");
  }
  SavedStatistics saved;
  Statistics& all = saved.statistics;
  saved.saved_unix_milliseconds = in.Varint();
  const uint64_t flags = in.Varint();
  saved.closed = (flags & kWasClosed) != 0;
  all.attached = (flags & kWasAttached) != 0;
  all.timed = (flags & kWasTimed) != 0;
  all.flash_by_table = (flags & kWasByTable) != 0;
  saved.databases = in.Varint();
  all.flash.last_error = in.Sized();
  const bool whole =
      ReadRecords<Statistics>(in, StoreFields(), {&all, 1}) &&
      ReadNamed(in, DeviceFields(), &FlashDeviceStatistics::path, all.flash.by_device) &&
      ReadNamed(in, TableFields(), &TableStatistics::name, all.tables);
  saved.advisor_state = in.Sized();
  if (!whole || !in.ok() || !in.rest().empty()) return DamagedStatistics("it is malformed");
  return saved;
}

Result<SavedStatistics> ReadSavedStatistics(const std::string& directory) {
  namespace fs = std::filesystem;
  const std::string path = SavedPath(directory);
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (type == fs::file_type::not_found) {
    return Status(StatusCode::kNotFound, "no statistics have been saved in " + directory);
  }
  if (error) return ErrnoStatus(path, error.value());
  if (type != fs::file_type::regular) {
    return Status(StatusCode::kCorruption, path + " is not a regular file");
  }
  // The size is that of the open file: the writer may replace it at any moment.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return ErrnoStatus(path, errno);
  const auto size = static_cast<uint64_t>(file.tellg());
  if (size > kMostSavedBytes) return Status(StatusCode::kCorruption, path + " is too large");
  std::string bytes(size, '\0');
  if (!file.seekg(0).read(bytes.data(), std::ssize(bytes))) return ErrnoStatus(path, EIO);
  Result<SavedStatistics> saved = DecodeSavedStatistics(bytes);
  if (saved.ok()) return saved;
  return Status(saved.status().code(), path + ": " + saved.status().message());
}

Status WriteSavedStatistics(const std::string& directory, const SavedStatistics& saved) {
  const std::string path = SavedPath(directory);
  const std::string draft = path + ".new";
  WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions permissions, ReadPermissions(directory));
  Status status = WriteDraft(draft, permissions.inside, EncodeSavedStatistics(saved));
  if (status.ok() && ::rename(draft.c_str(), path.c_str()) != 0) status = ErrnoStatus(path, errno);
  if (!status.ok()) ::unlink(draft.c_str());
  return status;
}

bool HasSavedStatistics(const std::string& directory) {
  return ::access(SavedPath(directory).c_str(), F_OK) == 0;
}

bool HoldsLocalDatabase(const std::string& directory) {
  constexpr std::string_view kStart = "MANIFEST-";
  std::string start(kStart.size(), '\0');
  std::ifstream(directory + "/CURRENT", std::ios::binary).read(start.data(), std::ssize(start));
  return start == kStart;
}

void RemoveOrphanedStatistics(const std::string& directory) {
  if (::access((directory + "/CURRENT").c_str(), F_OK) == 0 || errno != ENOENT) return;
  ::unlink(SavedPath(directory).c_str());
  ::unlink((SavedPath(directory) + ".new").c_str());
}

}  // namespace warmstone
