#pragma once

#include <algorithm>
#include <optional>

#include "bench/flags/command_line.h"

namespace warmstone {

// One run: a combination of the swept values, and one of its repeats.
struct Point {
  std::shared_ptr<const Command> command;
  std::vector<SweptValue> swept;
  int64_t repeat = 0;
};

// Flags that each have one value, or several if they are swept. Every error is the user's.
class FlagList {
 public:
  struct Entry {
    std::string name;
    std::vector<SweptValue> values;
    bool swept = false;
  };

  // Each flag, and each --sweep of one, replaces what that flag was before.
  Status Add(const GivenFlags& flags);
  void Add(const FlagList& later);
  void Set(const std::string& name, const std::string& value);
  // Returns what Find() would have.
  std::optional<std::string> Remove(std::string_view name);

  // None unless the flag has a value that is not swept.
  std::optional<std::string> Find(std::string_view name) const;
  bool Has(std::string_view name) const {
    return std::ranges::count(entries_, name, &Entry::name) > 0;
  }
  bool Sweeps(std::string_view name) const { return Has(name) && !Find(name); }
  const std::vector<Entry>& entries() const { return entries_; }

  // Multiplies the flag's values, if it has any. A count or a size stays whole, and at least
  // `least` unless it was 0.
  Status Scale(std::string_view name, double factor, uint64_t least);

  // Every combination, with the last flag changing fastest.
  Result<std::vector<Point>> Points(bool one_of_many) const;
  // As a shell would take it, without the flags that name reports.
  std::string CommandLine() const;

 private:
  void Replace(Entry entry);
  Status AddSweep(std::string_view text);

  std::vector<Entry> entries_;
};

}  // namespace warmstone
