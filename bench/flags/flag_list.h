#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/report/results.h"
#include "cli/flags.h"
#include "warmstone/status.h"

namespace warmstone {

// A command line for one combination of the swept values.
struct SweepPoint {
  std::vector<std::string> words;
  std::vector<SweptValue> swept;
};

// Flags that each have one value, or several if they are swept. Every error is the user's.
class FlagList {
 public:
  // Each flag, and each --sweep of one, replaces what that flag was before.
  Status Add(const GivenFlags& flags);
  void Add(const FlagList& later);
  void Set(const std::string& name, const std::string& value);
  // Returns what Find() would have.
  std::optional<std::string> Remove(std::string_view name);

  // None unless the flag has a value that is not swept.
  std::optional<std::string> Find(std::string_view name) const;
  std::vector<std::string> Names() const;
  std::vector<std::string> SweptFlags() const;

  // Multiplies the flag's values, if it has any. A count or a size stays whole, and at least
  // `least` unless it was 0.
  Status Scale(std::string_view name, double factor, uint64_t least = 1);

  // Every combination, with the last flag changing fastest.
  Result<std::vector<SweepPoint>> Points() const;
  // As a shell would take it, without the flags that name reports.
  std::string CommandLine() const;

 private:
  struct Entry {
    std::string name;
    std::vector<SweptValue> values;
    bool swept = false;
  };

  void Replace(Entry entry);
  Status AddSweep(std::string_view text);

  std::vector<Entry> entries_;
};

}  // namespace warmstone
