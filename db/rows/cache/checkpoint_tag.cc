#include "db/rows/cache/checkpoint_tag.h"

namespace warmstone {
namespace {

// Empty, which no row's key on flash is: each begins with its table.
constexpr std::string_view kTagLabel;

}  // namespace

std::string CheckpointTag::MarkerText(Marker marker) const {
  std::string text = "warmstone";
  AppendFixed(text, kRowFormatVersion);
  text.push_back(static_cast<char>(marker));
  AppendFixed(text, token_high);
  AppendFixed(text, token_low);
  return text;
}

std::string EncodeCheckpointTag(const CheckpointTag& tag, const DeletedRanges& ranges) {
  std::string bytes;
  AppendFixed(bytes, kRowFormatVersion);
  AppendFixed(bytes, tag.token_high);
  AppendFixed(bytes, tag.token_low);
  AppendSized(bytes, tag.opening_mark);
  AppendFixed(bytes, tag.dictionaries_version);
  ranges.EncodeTo(bytes);
  AppendFixed<int64_t>(bytes, tag.expired_until.time_since_epoch().count());
  return bytes;
}

std::optional<CheckpointTag> DecodeCheckpointTag(std::string_view bytes, DeletedRanges& ranges) {
  ByteReader reader(bytes);
  if (reader.Fixed<uint8_t>() != kRowFormatVersion) return std::nullopt;
  CheckpointTag tag;
  tag.token_high = reader.Fixed<uint64_t>();
  tag.token_low = reader.Fixed<uint64_t>();
  tag.opening_mark = reader.Sized();
  tag.dictionaries_version = reader.Fixed<uint64_t>();
  if (!ranges.DecodeFrom(reader)) return std::nullopt;
  tag.expired_until = ExpiryTime(std::chrono::nanoseconds(reader.Fixed<int64_t>()));
  if (!reader.ok() || !reader.rest().empty()) return std::nullopt;
  return tag;
}

std::string SealCheckpointTag(std::string_view encoded, const Secret& secret) {
  std::string sealed = std::string(Secret::kSealBytes, '\0').append(encoded);
  secret.Seal(kTagLabel, sealed);
  return sealed;
}

std::string OpenCheckpointTag(std::string_view sealed, const Secret& secret) {
  std::string encoded;
  return secret.Open(kTagLabel, sealed, encoded) ? encoded : "";
}

}  // namespace warmstone
