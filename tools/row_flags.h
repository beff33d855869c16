// The flags that say which rows a command is about, and how they are spelled.
#pragma once

#include <optional>
#include <string>

#include "cli/flags.h"
#include "tools/rows/row_text.h"
#include "warmstone/table.h"

namespace warmstone {

// It must outlive the FlagSet that it is added to.
class RowFlags {
 public:
  // --table, --hex, --key_hex and --value_hex.
  void AddTo(FlagSet& flags);
  // --from, --to and --prefix.
  void AddRangeTo(FlagSet& flags);

  const std::string& table() const { return table_; }
  HexFields hex() const { return {hex_ || key_hex_, hex_ || value_hex_}; }
  bool hex_given() const;
  // The keys that all of the range's flags allow. Every error is the user's.
  Result<CursorOptions> Range() const;

 private:
  Result<std::optional<std::string>> Bound(const char* flag, const std::string& text) const;

  const FlagSet* flags_ = nullptr;
  std::string table_ = "default";
  bool hex_ = false;
  bool key_hex_ = false;
  bool value_hex_ = false;
  std::string from_;
  std::string to_;
  std::string prefix_;
};

}  // namespace warmstone
