#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "util/coding.h"
#include "warmstone/status.h"

namespace warmstone::tpch {

template <typename Signature>
class FunctionRef;

// A parameter that refers to any callable, and is far cheaper to compile than std::function.
template <typename Returned, typename... Arguments>
class FunctionRef<Returned(Arguments...)> {
 public:
  template <typename Callable>
  FunctionRef(const Callable& callable) : callable_(&callable), call_(&Call<Callable>) {}

  Returned operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  template <typename Callable>
  static Returned Call(const void* callable, Arguments... arguments) {
    return (*static_cast<const Callable*>(callable))(arguments...);
  }

  const void* callable_;
  Returned (*call_)(const void*, Arguments...);
};

// What the operators work on. It owns neither part.
struct Record {
  std::string_view key;
  std::string_view value;

  size_t bytes() const { return key.size() + value.size(); }
  bool operator<(const Record& other) const {
    const int order = key.compare(other.key);
    return order != 0 ? order < 0 : value < other.value;
  }
};

// An error stops the operator that calls it. The bytes last until it returns.
using RecordSink = FunctionRef<Status(const Record& record)>;

// A record is stored, in memory and in a spill file, as these and then its bytes.
struct RecordLengths {
  uint16_t key_bytes;
  uint16_t value_bytes;
};

// Fails with kInvalidArgument if RecordLengths cannot describe it.
inline Status CheckLengths(const Record& record) {
  if (std::max(record.key.size(), record.value.size()) <= UINT16_MAX) return {};
  return {StatusCode::kInvalidArgument, "an operator's key or row is over 65535 bytes"};
}

inline RecordLengths LengthsOf(const Record& record) {
  return {static_cast<uint16_t>(record.key.size()), static_cast<uint16_t>(record.value.size())};
}

inline Record RecordAt(const char* stored) {
  const auto [key_bytes, value_bytes] = LoadFixed<RecordLengths>(stored);
  const char* key = stored + sizeof(RecordLengths);
  return {{key, key_bytes}, {key + key_bytes, value_bytes}};
}

// Records in memory, where they never move. One thread at a time.
class RecordBuffer {
 public:
  // The limit also covers `index_bytes` for each record, which the owner may spend on finding it.
  RecordBuffer(size_t limit_bytes, size_t index_bytes)
      : limit_bytes_(limit_bytes),
        index_bytes_(index_bytes),
        chunk_bytes_(std::min<size_t>(limit_bytes / 16, 256 << 10)) {}

  size_t count() const { return count_; }

  // An empty buffer has room for any record.
  bool HasRoomFor(const Record& record) const {
    return count_ == 0 || used_bytes_ + NewChunkBytes(record) + index_bytes_ <= limit_bytes_;
  }

  // Returns the place for RecordAt().
  char* Add(const Record& record) {
    if (const size_t bytes = NewChunkBytes(record); bytes > 0) {
      chunks_.emplace_back().reserve(bytes);
      used_bytes_ += bytes;
    }
    std::string& chunk = chunks_.back();
    char* stored = chunk.data() + chunk.size();
    AppendFixed(chunk, LengthsOf(record));
    chunk.append(record.key).append(record.value);
    used_bytes_ += index_bytes_;
    ++count_;
    return stored;
  }

  // In the order of adding.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const std::string& chunk : chunks_) {
      for (size_t at = 0; at < chunk.size();) {
        visit(&chunk[at]);
        at += sizeof(RecordLengths) + RecordAt(&chunk[at]).bytes();
      }
    }
  }

  Status Drain(RecordSink sink) const {
    Status status;
    ForEach([&](const char* stored) {
      if (status.ok()) status = sink(RecordAt(stored));
    });
    return status;
  }

  void Clear() {
    chunks_.clear();
    used_bytes_ = count_ = 0;
  }

 private:
  // 0 if the last chunk has room.
  size_t NewChunkBytes(const Record& record) const {
    const size_t bytes = sizeof(RecordLengths) + record.bytes();
    const bool fits =
        !chunks_.empty() && chunks_.back().size() + bytes <= chunks_.back().capacity();
    // Never so short that the bytes lie in the string itself, and move with it.
    return fits ? 0 : std::max({bytes, chunk_bytes_, sizeof(std::string)});
  }

  const size_t limit_bytes_;
  const size_t index_bytes_;
  const size_t chunk_bytes_;
  std::vector<std::string> chunks_;
  size_t used_bytes_ = 0;
  size_t count_ = 0;
};

}  // namespace warmstone::tpch
