// Reading JSON Lines.

#include <nlohmann/json.hpp>

#include "tools/rows/row_input.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// The member `name`, or else its hexadecimal twin.
Result<std::string_view> FindMember(const nlohmann::json& row, const std::string& name, bool& hex) {
  hex = !row.contains(name);
  const auto member = row.find(hex ? name + "_hex" : name);
  if (member == row.end()) return InvalidArgument("the object has no \"" + name + "\"");
  if (member->is_string()) return std::string_view(member->get_ref<const std::string&>());
  return InvalidArgument("\"" + member.key() + "\" must be a string, and not of the type " +
                         member->type_name());
}

Status TakeJsonRow(RowInput& input) {
  const TextFile& file = input.file();
  // The parser keeps only the last of two members with one name.
  int members = 0;
  const auto count_members = [&members](int /*depth*/, nlohmann::json::parse_event_t event,
                                        const nlohmann::json& /*parsed*/) {
    if (event == nlohmann::json::parse_event_t::key) ++members;
    return true;
  };
  const auto row = nlohmann::json::parse(file.line(), count_members, /*allow_exceptions=*/false);
  // The parser would stop at a NUL.
  if (!row.is_object() || file.line().find('\0') != std::string_view::npos) {
    return file.Error("expected one JSON object in UTF-8, not " + QuoteStart(file.line()) +
                      (file.has_line_end() ? "" : "; the file may have been cut short"));
  }
  HexFields hex;
  const Result<std::string_view> key = FindMember(row, "key", hex.key);
  if (!key.ok()) return file.Error(key.status().message());
  const Result<std::string_view> value = FindMember(row, "value", hex.value);
  if (!value.ok()) return file.Error(value.status().message());
  const auto expiry = row.find(kExpiryField);
  const bool has_expiry = expiry != row.end();
  if (members != (has_expiry ? 3 : 2))
    return file.Error("the object holds more than a key and a value, and expires_at");
  std::string time;
  if (has_expiry && !expiry->is_null())
    time = expiry->is_string() ? expiry->get<std::string>() : expiry->dump();
  return input.Take(file.line_number(), *key, *value, time, hex);
}

}  // namespace

bool IsJsonRow(std::string_view line) {
  line = Trim(line);
  return line.starts_with('{') && line.ends_with('}') && nlohmann::json::accept(line);
}

Status ReadJsonRows(RowInput& input) {
  do {
    WARMSTONE_RETURN_IF_ERROR(TakeJsonRow(input));
  } while (input.NextLine());
  return input.file().status();
}

}  // namespace warmstone
