#include "db/store/integrity/log_format.h"

#include <algorithm>
#include <utility>

#include "db/rocks/status.h"
#include "db/sst/crc32c.h"
#include "util/coding.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

constexpr size_t kLogBlockBytes = 32768;
constexpr size_t kLengthOffset = 4;
constexpr size_t kTypeOffset = 6;  // The checksum covers all from here on.
constexpr size_t kPlainHeaderBytes = 7;
constexpr size_t kRecycledHeaderBytes = 11;

// A recycled log has these plus four. Higher types are notes for RocksDB's own reader.
enum FragmentType : uint8_t { kWhole = 1, kFirst, kMiddle, kLast, kSetsCompression = 9 };

// These three take bytes that start with a header.
bool IsRecycled(std::string_view bytes) {
  const auto type = static_cast<uint8_t>(bytes[kTypeOffset]);
  return (type > kLast && type <= 2 * kLast) || (type >= 10 && type % 2 == 1);
}
size_t HeaderBytes(std::string_view bytes) {
  return IsRecycled(bytes) ? kRecycledHeaderBytes : kPlainHeaderBytes;
}
size_t FragmentBytes(std::string_view bytes) {
  return HeaderBytes(bytes) + LoadFixed<uint16_t>(&bytes[kLengthOffset]);
}

bool HasRightChecksum(std::string_view fragment) {
  return LoadFixed<uint32_t>(fragment.data()) == MaskedCrc32c(fragment.substr(kTypeOffset));
}

size_t RoomInBlock(uint64_t offset) { return kLogBlockBytes - offset % kLogBlockBytes; }

bool IsAllZeros(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

}  // namespace

LogScan::LogScan(std::string name, size_t wanted_bytes)
    : name_(std::move(name)),
      number_(static_cast<uint32_t>(FileNumberOf(name_))),
      wanted_bytes_(wanted_bytes) {}

Status LogScan::Continue(const Directory& directory, const RecordHandler& handle) {
  std::unique_ptr<rocksdb::FSSequentialFile> file;
  const rocksdb::Status opened =
      directory.file_system().NewSequentialFile(directory / name_, {}, &file, nullptr);
  if (opened.IsPathNotFound()) return {StatusCode::kNotFound, "the file is missing"};
  WARMSTONE_RETURN_IF_ERROR(FromRocksDb(opened));
  if (sound_bytes_ > 0) WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Skip(sound_bytes_)));

  std::string buffer(kLogBlockBytes, '\0');
  ending_ = Ending::kClean;
  for (size_t wanted = RoomInBlock(sound_bytes_);; wanted = kLogBlockBytes) {
    rocksdb::Slice read;
    WARMSTONE_RETURN_IF_ERROR(FromRocksDb(file->Read(wanted, {}, &read, buffer.data(), nullptr)));
    const std::string_view block = read.ToStringView();
    if (const uint64_t start = sound_bytes_; ending_ == Ending::kTorn) {
      if (!IsAllZeros(block)) ending_ = Ending::kDamaged;
    } else if (!TakeBlock(block, handle)) {
      ending_ = LooksTorn(block.substr(sound_bytes_ - start)) ? Ending::kTorn : Ending::kDamaged;
    }
    if (block.size() < wanted || ending_ == Ending::kDamaged) break;
  }
  if (ending_ == Ending::kClean && unfinished_record_) ending_ = Ending::kTorn;
  return {};
}

std::optional<std::string_view> LogScan::SoundFragment(std::string_view bytes) const {
  if (bytes.size() < kPlainHeaderBytes || bytes[kTypeOffset] == 0) return std::nullopt;
  if (FragmentBytes(bytes) > bytes.size()) return std::nullopt;
  const std::string_view fragment = bytes.substr(0, FragmentBytes(bytes));
  return HasRightChecksum(fragment) ? std::optional(fragment) : std::nullopt;
}

// Fails if it does not belong after the one before, or is left from an older log.
bool LogScan::TakeFragment(std::string_view fragment, const RecordHandler& handle) {
  if (IsRecycled(fragment)) {
    recycled_ = true;
    if (LoadFixed<uint32_t>(&fragment[kPlainHeaderBytes]) != number_) return false;
  }
  auto type = static_cast<uint8_t>(fragment[kTypeOffset]);
  if (type <= 2 * kLast) {
    if (type > kLast) type -= kLast;
    if (unfinished_record_.has_value() != (type == kMiddle || type == kLast)) return false;
    std::string& record = unfinished_record_ ? *unfinished_record_ : unfinished_record_.emplace();
    record += fragment.substr(HeaderBytes(fragment), wanted_bytes_ - record.size());
    if (type == kWhole || type == kLast) {
      handle(record);
      unfinished_record_.reset();
    }
  }
  compressed_ = compressed_ || type == kSetsCompression;
  sound_bytes_ += fragment.size();
  if (!unfinished_record_) whole_bytes_ = sound_bytes_;
  return true;
}

// Takes what there is of one block, from sound_bytes_ on. Returns false at a flaw.
bool LogScan::TakeBlock(std::string_view block, const RecordHandler& handle) {
  while (!block.empty()) {
    const size_t room = RoomInBlock(sound_bytes_);
    if (room < (recycled_ ? kRecycledHeaderBytes : kPlainHeaderBytes)) {
      if (block.size() == room) sound_bytes_ += room;  // Padding.
      return true;
    }
    const std::optional<std::string_view> fragment = SoundFragment(block);
    if (!fragment || !TakeFragment(*fragment, handle)) return false;
    block.remove_prefix(fragment->size());
  }
  return true;
}

bool LogScan::HasSoundFragment(std::string_view bytes) const {
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    if (SoundFragment(bytes)) return true;
  }
  return false;
}

bool LogScan::LooksTorn(std::string_view rest_of_block) const {
  const std::string_view written =
      rest_of_block.substr(0, rest_of_block.find_last_not_of('\0') + 1);
  if (written.size() < kPlainHeaderBytes) return true;
  if (IsRecycled(written) != recycled_ && sound_bytes_ > 0) return false;
  const size_t bytes = FragmentBytes(written);
  if (bytes <= written.size() || bytes > RoomInBlock(sound_bytes_)) return false;
  // A damaged length can also point past the end.
  return !HasRightChecksum(rest_of_block) && !HasSoundFragment(rest_of_block);
}

void FragmentCounter::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t taken = 0;
    if (bytes_ < fragment_end_) {
      taken = std::min<uint64_t>(bytes.size(), fragment_end_ - bytes_);
    } else if (header_.empty() && RoomInBlock(bytes_) < kPlainHeaderBytes) {
      fragment_end_ = bytes_ + RoomInBlock(bytes_);  // Padding.
    } else {
      taken = std::min(bytes.size(), kPlainHeaderBytes - header_.size());
      header_ += bytes.substr(0, taken);
    }
    bytes.remove_prefix(taken);
    bytes_ += taken;
    if (header_.size() == kPlainHeaderBytes) {
      fragment_end_ += FragmentBytes(header_);
      header_.clear();
    }
    if (bytes_ == fragment_end_) whole_bytes_ = bytes_;
  }
}

void AppendLogRecord(std::string& file, std::string_view record) {
  for (bool first = true; first || !record.empty(); first = false) {
    if (RoomInBlock(file.size()) < kPlainHeaderBytes) file.append(RoomInBlock(file.size()), '\0');
    const std::string_view part = record.substr(0, RoomInBlock(file.size()) - kPlainHeaderBytes);
    record.remove_prefix(part.size());
    const FragmentType type =
        record.empty() ? (first ? kWhole : kLast) : (first ? kFirst : kMiddle);
    const std::string checked = static_cast<char>(type) + std::string(part);
    AppendFixed(file, MaskedCrc32c(checked));
    AppendFixed(file, static_cast<uint16_t>(part.size()));
    file += checked;
  }
}

uint64_t FileNumberOf(std::string_view name) {
  name.remove_prefix(name.find('-') + 1);
  return ParseUnsigned(name.substr(0, name.find('.'))).value_or(0);
}

std::string NumberedFileName(std::string_view prefix, uint64_t number, std::string_view suffix) {
  constexpr size_t kLeastDigits = 6;
  const std::string digits = std::to_string(number);
  const std::string zeros(kLeastDigits - std::min(kLeastDigits, digits.size()), '0');
  return std::string(prefix) + zeros + digits + std::string(suffix);
}

}  // namespace warmstone
