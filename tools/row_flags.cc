#include "tools/row_flags.h"

#include <algorithm>
#include <utility>

#include "util/errors.h"

namespace warmstone {
namespace {

// The first key after all that start with `prefix`, if there is one.
std::optional<std::string> EndOfPrefix(std::string prefix) {
  while (prefix.ends_with('\xff')) prefix.pop_back();
  if (prefix.empty()) return std::nullopt;
  ++prefix.back();
  return prefix;
}

}  // namespace

void RowFlags::AddTo(FlagSet& flags) {
  flags_ = &flags;
  flags.Text("table", table_, "NAME", "The table");
  flags.Bool("hex", hex_, "Keys and values are in hexadecimal, such as 0x00FF");
  flags.Bool("key_hex", key_hex_, "Only keys are");
  flags.Bool("value_hex", value_hex_, "Only values are");
}

void RowFlags::AddRangeTo(FlagSet& flags) {
  flags.Text("from", from_, "KEY", "The keys from this one on");
  flags.Text("to", to_, "KEY", "The keys before this one");
  flags.Text("prefix", prefix_, "KEY", "The keys that start so");
}

bool RowFlags::hex_given() const {
  return flags_->given("hex") || flags_->given("key_hex") || flags_->given("value_hex");
}

Result<CursorOptions> RowFlags::Range() const {
  const auto from = Bound("from", from_);
  const auto to = Bound("to", to_);
  const auto prefix = Bound("prefix", prefix_);
  for (const auto* bound : {&from, &to, &prefix}) WARMSTONE_RETURN_IF_ERROR(bound->status());
  CursorOptions range{.lower_bound = *from, .upper_bound = *to};
  if (range.upper_bound && range.lower_bound > range.upper_bound) {
    return InvalidArgument("--from comes after --to");
  }
  if (const std::optional<std::string>& start = *prefix) {
    range.lower_bound = std::max(range.lower_bound, start);
    const std::optional<std::string> end = EndOfPrefix(*start);
    if (end && (!range.upper_bound || end < range.upper_bound)) range.upper_bound = end;
    if (range.upper_bound) range.upper_bound = std::max(range.upper_bound, range.lower_bound);
  }
  return range;
}

Result<std::optional<std::string>> RowFlags::Bound(const char* flag,
                                                   const std::string& text) const {
  if (!flags_->given(flag)) return std::optional<std::string>();
  Result<std::string> key = DecodeField(text, hex().key);
  if (!key.ok()) return InvalidArgument(std::string("--") + flag + ": " + key.status().message());
  return std::optional(*std::move(key));
}

}  // namespace warmstone
