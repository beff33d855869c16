// Sets of keys. The keys of all tables are in one order here, as FlatKey() makes them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warmstone {

struct KeySpan {
  // Without a bound, to that end of the table.
  static KeySpan Of(uint32_t table_id, const std::optional<std::string>& lower_bound,
                    const std::optional<std::string>& upper_bound);

  bool Contains(std::string_view key) const { return begin <= key && key < end; }
  bool Overlaps(const KeySpan& other) const { return begin < other.end && other.begin < end; }

  std::string begin;  // Inclusive.
  std::string end;    // Exclusive.
};

inline std::string KeyAfter(std::string key) { return std::move(key += '\0'); }

// What one write changes.
struct Footprint {
  // Appends spans that cover its changes within `bounds`. Many keys become one span.
  void AppendWithin(const KeySpan& bounds, std::vector<KeySpan>& out) const;
  bool Contains(std::string_view key) const;

  std::vector<std::string> keys;  // Sorted.
  std::vector<KeySpan> spans;     // None is empty.
};

// A union of spans. One thread at a time.
class KeySpans {
 public:
  using Map = std::map<std::string, std::string, std::less<>>;  // From begin to end.

  void Add(KeySpan span);
  // Null if none contains the key.
  const Map::value_type* Find(std::string_view key) const;
  bool Overlaps(const Footprint& footprint) const;

  const Map& spans() const { return spans_; }
  uint64_t key_bytes() const { return key_bytes_; }

 private:
  Map::const_iterator FirstEndingAfter(std::string_view key) const;

  Map spans_;  // They neither overlap nor touch.
  uint64_t key_bytes_ = 0;
};

}  // namespace warmstone
