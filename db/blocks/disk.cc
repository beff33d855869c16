#include "db/blocks/disk.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "db/blocks/blob_name.h"
#include "db/blocks/readahead.h"
#include "device/device.h"
#include "util/path.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr uint64_t kMaxFileBytes = 128 * kTiB;  // What a PieceKey can address.

constinit std::atomic<uint64_t> last_file_serial = 0;

bool IsBackground(ReadPurpose purpose) {
  return purpose == ReadPurpose::kMaintenance || purpose == ReadPurpose::kDatabaseOpen ||
         ThisThreadReads().caller.bypasses_flash;
}

}  // namespace

DiskFile::DiskFile(Disk& disk, std::string path, size_t alignment)
    : disk_(disk.shared_from_this()),
      path_(std::move(path)),
      alignment_(alignment),
      serial_(++last_file_serial),
      blob_file_number_(
          path_.ends_with(".blob") ? ParseUnsigned(Split(LeafOf(path_), '.')[0]).value_or(0) : 0),
      metered_(disk.meter().File(path_)) {}

Result<std::string_view> DiskFile::Read(const FileRead& read) const {
  Readahead* const cursor = ThisThreadReads().readahead;
  const uint64_t data_bytes = layout() != nullptr ? layout()->data_bytes : 0;
  if (read.offset >= data_bytes) return ReadNow(read);
  const bool for_cursor = cursor != nullptr && alignment_ <= kPageBytes;
  Result<std::string_view> bytes = for_cursor ? cursor->Read(*this, read) : ReadNow(read);
  if (bytes.ok()) compressibility_.Learn(bytes->substr(0, data_bytes - read.offset));
  return bytes;
}

Result<std::string_view> DiskFile::ReadNow(const FileRead& read) const {
  const ReadTimer timer(*this, read.intent.purpose);
  Result<std::string_view> bytes = ReadFromHost(read);
  CountRead(read.intent.purpose, bytes.ok(), bytes.value_or({}).size());
  return bytes;
}

Status DiskFile::ReadExactly(const FileRead& read) const {
  const uint64_t begin = AlignDown(read.offset, alignment_);
  std::optional<ReadBuffer> bounce;
  if (alignment_ > 1) bounce.emplace(AlignUp(read.end(), alignment_) - begin, alignment_);
  const auto bytes = Read({begin, bounce ? bounce->span() : read.out, read.intent});
  if (!bytes.ok()) return bytes.status();
  if (begin + bytes->size() < read.end()) {
    return {StatusCode::kCorruption, "table file has become shorter: " + path_};
  }
  const char* wanted = bytes->data() + (read.offset - begin);
  if (wanted != read.out.data()) std::memmove(read.out.data(), wanted, read.out.size());
  return {};
}

std::optional<TableLayout> DiskFile::Identify(FileWindow& tail, TableSecret secret) const {
  const uint64_t file_bytes = disk_->FileBytes(path_);
  if (file_bytes >= kMaxFileBytes) return std::nullopt;
  std::optional<TableLayout> layout =
      path_.ends_with(".blob")
          ? IdentifyBlobFile(file_bytes, tail, secret)
          : ReadTableLayout(file_bytes, secret, tail.bytes, [&](uint64_t offset) {
              tail.offset = offset;
              return ReadExactly({offset, tail.bytes, kBackgroundRead}).ok();
            });
  if (layout) disk_->meter().Identify(path_, *layout);
  return layout;
}

std::optional<TableLayout> DiskFile::IdentifyBlobFile(uint64_t file_bytes, FileWindow& head,
                                                      TableSecret secret) const {
  head = {0, std::string(kBlobFileHeadBytes, '\0')};
  if (!ReadExactly({0, head.bytes, kBackgroundRead}).ok()) return std::nullopt;
  const bool needs_name = secret == TableSecret::kDerive && !disk_->host().is_read_only;
  std::optional<TableLayout> layout =
      ParseBlobFileHead(head.bytes, file_bytes, NameOfBlobFile(path_, needs_name), secret);
  // Without its table, its policy is not known either.
  auto table =
      layout ? disk_->meter().NameOfTable(ParentOf(path_), layout->column_family_id) : std::nullopt;
  if (!layout || !table) return std::nullopt;
  layout->column_family = *std::move(table);
  return layout;
}

TableMeter& DiskFile::counts() const {
  TableMeter* const known = metered_->table();
  return known != nullptr ? *known : disk_->meter().no_table;
}

void DiskFile::CountRead(ReadPurpose purpose, bool ok, size_t bytes) const {
  TableMeter& table = counts();
  const bool background = IsBackground(purpose);
  TableMeter::Add(background ? table.background_reads : table.slot().disk_reads);
  if (ok) {
    TableMeter::Add(background ? table.background_bytes_read : table.slot().disk_bytes_read, bytes);
  } else {
    TableMeter::Add(table.disk_errors);
  }
  ReadContext& reads = ThisThreadReads();
  ++reads.disk_reads;
  if (blob_file_number_ != 0) reads.last_blob_file = blob_file_number_;
}

DiskFile::ReadTimer::ReadTimer(const DiskFile& file, ReadPurpose purpose)
    : file_(file), background_(IsBackground(purpose)) {
  const Meter& meter = file.disk().meter();
  if (meter.records_workload()) weight_ = background_ ? 1 : meter.read_timing.NextWeight();
  if (weight_ > 0) start_ = SystemClock().Now();
}

DiskFile::ReadTimer::~ReadTimer() {
  if (weight_ == 0) return;
  const Duration time = SystemClock().Now() - start_;
  if (background_) {
    TableMeter::Add(file_.counts().background_read_nanoseconds, NanosecondsOf(time));
    return;
  }
  TableMeter::Add(file_.counts().slot().disk_read_nanoseconds, NanosecondsOf(time) * weight_);
  file_.disk().meter().disk_read_latencies.Note(time, weight_);
  file_.disk().meter().read_timing.Note(time);
}

}  // namespace warmstone
