#include "db/store/metadata/record_text.h"

#include <charconv>
#include <optional>
#include <utility>

#include "util/hash.h"
#include "util/text.h"

namespace warmstone {
namespace {

std::string EscapeWord(std::string_view word) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const char c : word) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte > ' ' && byte <= '~' && byte != '%') {
      text += c;
    } else {
      text += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

std::optional<std::string> UnescapeWord(std::string_view text) {
  std::string word;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
      i += 2;
    }
    word += static_cast<char>(byte);
  }
  // Each word has one spelling, so this refuses every bad escape.
  if (EscapeWord(word) != text) return std::nullopt;
  return word;
}

std::optional<Record> ParseRecord(std::string_view line) {
  Record record;
  for (const std::string_view text : Split(line, ' ')) {
    std::optional<std::string> word = UnescapeWord(text);
    if (!word) return std::nullopt;
    record.push_back(*std::move(word));
  }
  return record;
}

Status BadLine(size_t index) {
  return {StatusCode::kCorruption, "line " + std::to_string(index + 1) + " is damaged or missing"};
}

}  // namespace

std::string FormatRecords(const RecordFormat& format, const std::vector<Record>& records) {
  std::string text = std::string(format.title) + " " + std::to_string(format.version) + "\n";
  for (const Record& record : records) {
    for (const std::string& word : record) text.append(EscapeWord(word)).append(" ");
    text.back() = '\n';
  }
  return text + "end\n";
}

Record SealOf(const RecordFormat& format, const std::vector<Record>& records) {
  return {"checksum", std::to_string(Hash64(FormatRecords(format, records)))};
}

Status ParseRecords(const RecordFormat& format, std::string_view text,
                    const std::function<bool(const Record&)>& accept) {
  const std::string title = std::string(format.title) + " ";
  if (!text.starts_with(title)) return BadLine(0);
  const std::vector<std::string_view> lines = Split(text, '\n');
  const uint64_t version = ParseUnsigned(lines[0].substr(title.size())).value_or(0);
  if (version == 0) return BadLine(0);
  if (version > format.version) {
    return {StatusCode::kNotSupported,
            "version " + std::to_string(version) + " needs a newer Warmstone"};
  }
  size_t index = 1;
  for (; index < lines.size() && lines[index] != "end"; ++index) {
    const std::optional<Record> record = ParseRecord(lines[index]);
    if (!record || !accept(*record)) return BadLine(index);
  }
  return index + 2 == lines.size() && lines.back().empty() ? Status() : BadLine(index);
}

bool ParseNumberInto(std::string_view word, uint64_t& number) {
  const std::optional<uint64_t> parsed = ParseUnsigned(word);
  number = parsed.value_or(0);
  return parsed.has_value();
}

}  // namespace warmstone
