#include "db/rows/cache/commit_note.h"

namespace warmstone {

std::string CommitNote::MarkerText(Marker marker) const {
  std::string text = "warmstone";
  AppendFixed(text, kRowFormatVersion);
  text.push_back(static_cast<char>(marker));
  AppendFixed(text, token_high);
  AppendFixed(text, token_low);
  return text;
}

std::string EncodeCommitNote(const CommitNote& note, const DeletedRanges& ranges) {
  std::string bytes;
  AppendFixed(bytes, kRowFormatVersion);
  AppendFixed(bytes, note.token_high);
  AppendFixed(bytes, note.token_low);
  AppendSized(bytes, note.opening_mark);
  ranges.EncodeTo(bytes);
  return bytes;
}

std::optional<CommitNote> DecodeCommitNote(std::string_view bytes, DeletedRanges& ranges) {
  ByteReader reader(bytes);
  if (reader.Fixed<uint8_t>() != kRowFormatVersion) return std::nullopt;
  CommitNote note;
  note.token_high = reader.Fixed<uint64_t>();
  note.token_low = reader.Fixed<uint64_t>();
  note.opening_mark = reader.Sized();
  if (!ranges.DecodeFrom(reader) || !reader.rest().empty()) return std::nullopt;
  return note;
}

}  // namespace warmstone
