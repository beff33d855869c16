#include "bindings/c/calls.h"

#include <chrono>
#include <new>
#include <string>

namespace warmstone::c {
namespace {

using Milliseconds = std::chrono::duration<int64_t, std::milli>;

// The byte after the copy's zero.
char* CopyText(std::string_view text, char* place) {
  place[text.copy(place, text.size())] = '\0';
  return place + text.size() + 1;
}

}  // namespace

Result<WriteOptions> WriteOptionsOf(int durability) {
  switch (durability) {
    case WARMSTONE_BUFFERED: return WriteOptions{Durability::kBuffered};
    case WARMSTONE_DURABLE: return WriteOptions{Durability::kDurable};
    case WARMSTONE_UNLOGGED: return WriteOptions{Durability::kUnlogged};
    default: return InvalidArgument("there is no durability " + std::to_string(durability));
  }
}

ReadOptions ReadOptionsOf(const warmstone_snapshot* snapshot) {
  return snapshot != nullptr ? ReadOptions{snapshot->snapshot} : ReadOptions{};
}

Result<KeyRange> RangeOf(const char* lower, size_t lower_size, const char* upper,
                         size_t upper_size) {
  WARMSTONE_REQUIRE_BYTES(lower);
  WARMSTONE_REQUIRE_BYTES(upper);
  KeyRange range;
  if (lower != nullptr) range.lower_bound.emplace(lower, lower_size);
  if (upper != nullptr) range.upper_bound.emplace(upper, upper_size);
  return range;
}

Result<ExpiryTime> ExpiryOf(int64_t expires_at_ms) {
  if (expires_at_ms == INT64_MAX) return kNeverExpires;
  constexpr auto kLatest = std::chrono::floor<Milliseconds>(kNeverExpires.time_since_epoch());
  if (expires_at_ms < 0 || expires_at_ms > kLatest.count()) {
    return InvalidArgument("expires_at_ms is not between the years 1970 and 2262: " +
                           std::to_string(expires_at_ms));
  }
  return ExpiryTime(Milliseconds(expires_at_ms));
}

int64_t MillisecondsOf(ExpiryTime expires_at) {
  if (expires_at == kNeverExpires) return INT64_MAX;
  return std::chrono::floor<Milliseconds>(expires_at.time_since_epoch()).count();
}

Status WhyNoAnswer(const Store& store) {
  const Result<Table> table = store.OpenTable("default");
  return table.ok() ? OutOfMemory() : table.status();
}

char* NewText(std::string_view bytes) {
  auto* const text = static_cast<char*>(::operator new(bytes.size() + 1));
  CopyText(bytes, text);
  return text;
}

char** NewTextList(std::span<const std::string> texts) {
  size_t bytes = (texts.size() + 1) * sizeof(char*);
  for (const std::string& text : texts) bytes += text.size() + 1;
  auto** const list = static_cast<char**>(::operator new(bytes));
  auto* place = reinterpret_cast<char*>(list + texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) {
    list[i] = place;
    place = CopyText(texts[i], place);
  }
  list[texts.size()] = nullptr;
  return list;
}

}  // namespace warmstone::c

void warmstone_free(void* memory) { ::operator delete(memory); }
