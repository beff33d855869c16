// The text in which a store keeps its own small files: a title with a version, a line of words for
// each record, and "end". In a word, every byte but printable ASCII is written as %XX, as are space
// and %.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

struct RecordFormat {
  std::string_view title;
  uint64_t version = 0;
};

using Record = std::vector<std::string>;

std::string FormatRecords(const RecordFormat& format, const std::vector<Record>& records);
// A record to follow `records`, with the checksum of their text.
Record SealOf(const RecordFormat& format, const std::vector<Record>& records);

// Reads any version up to the format's, and fails with kNotSupported for a newer one. Fails with
// kCorruption, naming the line, if that is malformed or `accept` returns false. No record is empty.
Status ParseRecords(const RecordFormat& format, std::string_view text,
                    const std::function<bool(const Record&)>& accept);
// For `accept`. Returns whether `word` is a number.
bool ParseNumberInto(std::string_view word, uint64_t& number);

}  // namespace warmstone
