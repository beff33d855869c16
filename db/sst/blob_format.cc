#include "db/sst/blob_format.h"

#include "db/sst/crc32c.h"
#include "util/coding.h"

namespace warmstone {
namespace {

constexpr uint32_t kBlobMagic = 0x00248f37;
constexpr uint32_t kBlobVersion = 1;
// The header and the footer have room for times of expiry, which only the stacked BlobDB sets.
constexpr size_t kExpiryBytes = 16;
constexpr size_t kCheckedHeadBytes = 24;
constexpr uint64_t kMostKeyOrValueBytes = uint64_t{1} << 40;

}  // namespace

std::optional<BlobHeader> BlobHeader::Parse(std::string_view bytes) {
  ByteReader reader(bytes);
  reader.Bytes(2 * sizeof(uint32_t));
  BlobHeader header{.table_id = reader.Fixed<uint32_t>()};
  reader.Fixed<uint8_t>();
  header.compression = reader.Fixed<uint8_t>();
  return bytes.starts_with(header.Format()) ? std::optional(header) : std::nullopt;
}

std::string BlobHeader::Format() const {
  std::string bytes;
  for (const uint32_t word : {kBlobMagic, kBlobVersion, table_id}) AppendFixed(bytes, word);
  AppendFixed<uint8_t>(bytes, 0);
  AppendFixed(bytes, compression);
  return bytes.append(kExpiryBytes, '\0');
}

std::optional<BlobHead> BlobHead::Parse(std::string_view bytes) {
  ByteReader reader(bytes);
  BlobHead head{.key_bytes = reader.Fixed<uint64_t>(), .value_bytes = reader.Fixed<uint64_t>()};
  head.is_filler = reader.Fixed<uint64_t>() == 1;
  const bool is_sound =
      reader.Fixed<uint32_t>() == MaskedCrc32c(bytes.substr(0, kCheckedHeadBytes));
  head.checksum = reader.Fixed<uint32_t>();
  const bool is_sensible = (head.key_bytes | head.value_bytes) < kMostKeyOrValueBytes;
  return reader.ok() && is_sound && is_sensible ? std::optional(head) : std::nullopt;
}

std::string BlobHead::Format() const {
  std::string bytes;
  for (const uint64_t word : {key_bytes, value_bytes, uint64_t{is_filler ? 1U : 0U}})
    AppendFixed(bytes, word);
  AppendFixed(bytes, MaskedCrc32c(bytes));
  AppendFixed(bytes, checksum);
  return bytes;
}

uint64_t SoundBlobRecordBytes(std::string_view bytes) {
  const std::optional<BlobHead> head = BlobHead::Parse(bytes);
  if (!head || head->record_bytes() > bytes.size()) return 0;
  const std::string_view body = bytes.substr(0, head->record_bytes()).substr(kBlobHeadBytes);
  return MaskedCrc32c(body) == head->checksum ? head->record_bytes() : 0;
}

bool IsBlobFooter(std::string_view bytes) {
  ByteReader reader(bytes);
  reader.Fixed<uint32_t>();
  return bytes == FormatBlobFooter(reader.Fixed<uint64_t>());
}

std::string FormatBlobFooter(uint64_t records) {
  std::string bytes;
  AppendFixed(bytes, kBlobMagic);
  AppendFixed(bytes, records);
  bytes.append(kExpiryBytes, '\0');
  AppendFixed(bytes, MaskedCrc32c(bytes));
  return bytes;
}

std::optional<BlobReference> BlobReference::Parse(std::string_view key, std::string_view value) {
  constexpr uint8_t kInBlobFile = 1;
  ByteReader reader(value);
  if (reader.Fixed<uint8_t>() != kInBlobFile) return std::nullopt;
  const uint64_t file_number = reader.Varint();
  const uint64_t value_offset = reader.Varint();
  const uint64_t value_bytes = reader.Varint();
  const auto compression = reader.Fixed<uint8_t>();
  const uint64_t front_bytes = kBlobHeadBytes + key.size();
  if (!reader.ok() || !reader.rest().empty() || value_offset < kBlobHeaderBytes + front_bytes ||
      (value_offset | value_bytes) >= kMostKeyOrValueBytes) {
    return std::nullopt;
  }
  return BlobReference{
      file_number, {value_offset - front_bytes, front_bytes + value_bytes}, compression};
}

}  // namespace warmstone
