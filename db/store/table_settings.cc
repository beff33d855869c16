#include "db/store/table_settings.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "util/text.h"

namespace warmstone {
namespace {

constexpr uint64_t kVersion = 1;
constexpr std::string_view kTitle = "warmstone ";

constexpr std::array<std::pair<CachePolicy, std::string_view>, 3> kPolicyAttributes = {{
    {CachePolicy::kDefault, "policy=default"},
    {CachePolicy::kKeep, "policy=keep"},
    {CachePolicy::kNone, "policy=none"},
}};

std::string_view AttributeOf(CachePolicy policy) {
  for (const auto& [candidate, attribute] : kPolicyAttributes) {
    if (candidate == policy) return attribute;
  }
  return {};
}

std::string EscapeName(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte > ' ' && byte <= '~' && byte != '%') {
      text += c;
    } else {
      text += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return text;
}

std::optional<std::string> UnescapeName(std::string_view text) {
  std::string name;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
      i += 2;
    }
    name += static_cast<char>(byte);
  }
  // Each name has one spelling, so this refuses every bad escape.
  if (EscapeName(name) != text) return std::nullopt;
  return name;
}

bool ParseTableLine(std::string_view line, TableSettings& settings) {
  const std::vector<std::string_view> words = Split(line, ' ');
  if (words.size() != 3 || words[0] != "table") return false;
  const std::optional<std::string> name = UnescapeName(words[1]);
  if (!name) return false;
  for (const auto& [policy, attribute] : kPolicyAttributes) {
    if (attribute == words[2]) return settings.emplace(*name, TableOptions{policy}).second;
  }
  return false;
}

Status BadLine(size_t index) {
  return {StatusCode::kCorruption, "line " + std::to_string(index + 1) + " is damaged or missing"};
}

}  // namespace

bool IsValid(CachePolicy policy) { return !AttributeOf(policy).empty(); }

std::string FormatTableSettings(const TableSettings& settings) {
  std::string text = std::string(kTitle) + std::to_string(kVersion) + "\n";
  for (const auto& [name, options] : settings) {
    if (options.policy == CachePolicy::kDefault) continue;
    text.append("table ").append(EscapeName(name)).append(" ");
    text.append(AttributeOf(options.policy)).append("\n");
  }
  return text + "end\n";
}

Result<TableSettings> ParseTableSettings(std::string_view text) {
  if (!text.starts_with(kTitle)) return BadLine(0);
  const std::vector<std::string_view> lines = Split(text, '\n');
  const uint64_t version = ParseUnsigned(lines[0].substr(kTitle.size())).value_or(0);
  if (version == 0) return BadLine(0);
  if (version > kVersion) {
    return Status(StatusCode::kNotSupported,
                  "version " + std::to_string(version) + " needs a newer Warmstone");
  }
  TableSettings settings;
  size_t index = 1;
  while (index < lines.size() && ParseTableLine(lines[index], settings)) ++index;
  if (index + 2 != lines.size() || lines[index] != "end" || !lines.back().empty()) {
    return BadLine(index);
  }
  return settings;
}

}  // namespace warmstone
