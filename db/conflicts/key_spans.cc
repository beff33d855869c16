#include "db/conflicts/key_spans.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "cache/common/row_key.h"

namespace warmstone {

KeySpan KeySpan::Of(uint32_t table_id, const std::optional<std::string>& lower_bound,
                    const std::optional<std::string>& upper_bound) {
  KeySpan span{FlatKey(table_id, lower_bound.value_or("")),
               FlatKey(table_id, upper_bound.value_or(""))};
  if (!upper_bound) ++span.end.back();  // The last byte of a varint is below 128.
  return span;
}

void Footprint::AppendWithin(const KeySpan& bounds, std::vector<KeySpan>& out) const {
  constexpr ptrdiff_t kMostSingleKeys = 8;
  const auto first = std::ranges::lower_bound(keys, bounds.begin);
  const auto end = std::lower_bound(first, keys.end(), bounds.end);
  if (end - first > kMostSingleKeys) {
    out.push_back({*first, KeyAfter(*std::prev(end))});
  } else {
    for (auto key = first; key != end; ++key) out.push_back({*key, KeyAfter(*key)});
  }
  std::ranges::copy_if(spans, std::back_inserter(out),
                       [&](const KeySpan& span) { return span.Overlaps(bounds); });
}

bool Footprint::Contains(std::string_view key) const {
  return std::binary_search(keys.begin(), keys.end(), key) ||
         std::ranges::any_of(spans, [&](const KeySpan& span) { return span.Contains(key); });
}

void KeySpans::Add(KeySpan span) {
  if (span.begin >= span.end) return;
  auto next = spans_.upper_bound(span.begin);
  if (next != spans_.begin() && std::prev(next)->second >= span.begin) --next;
  while (next != spans_.end() && next->first <= span.end) {
    auto merged = spans_.extract(next++);
    key_bytes_ -= merged.key().size() + merged.mapped().size();
    if (merged.key() < span.begin) span.begin = std::move(merged.key());
    if (merged.mapped() > span.end) span.end = std::move(merged.mapped());
  }
  key_bytes_ += span.begin.size() + span.end.size();
  spans_.emplace_hint(next, std::move(span.begin), std::move(span.end));
}

const KeySpans::Map::value_type* KeySpans::Find(std::string_view key) const {
  const auto span = FirstEndingAfter(key);
  return span != spans_.end() && span->first <= key ? &*span : nullptr;
}

// Either side may be the large one, so each skips ahead in turn.
bool KeySpans::Overlaps(const Footprint& footprint) const {
  const std::vector<std::string>& keys = footprint.keys;
  for (auto key = keys.begin(); key != keys.end();) {
    const auto span = FirstEndingAfter(*key);
    if (span == spans_.end()) break;
    if (span->first <= *key) return true;
    key = std::lower_bound(key, keys.end(), span->first);
  }
  return std::ranges::any_of(footprint.spans, [this](const KeySpan& changed) {
    const auto span = FirstEndingAfter(changed.begin);
    return span != spans_.end() && span->first < changed.end;
  });
}

KeySpans::Map::const_iterator KeySpans::FirstEndingAfter(std::string_view key) const {
  const auto next = spans_.upper_bound(key);
  return next != spans_.begin() && std::prev(next)->second > key ? std::prev(next) : next;
}

}  // namespace warmstone
