// What the clients of the key-value benchmarks are built on.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "bench/kv/clients.h"

namespace warmstone {

// An absent key is an answer; anything else that is not a value is a failure.
inline Status CountLookup(std::string_view key, const Result<std::string>& value, Tally& tally) {
  ++tally.lookups;
  if (!value.ok()) return value.status().not_found() ? Status() : value.status();
  ++tally.found;
  tally.bytes += key.size() + value->size();
  return {};
}

// Its requests go to the default table, and add themselves to the outcome.
class KvClient : public Client {
 public:
  explicit KvClient(const ClientSetup& setup)
      : shared_(setup.shared),
        random_(setup.seed),
        key_(flags().key_size),
        values_(shared_->values) {}

 protected:
  const KvFlags& flags() const { return shared_->flags; }
  uint64_t key_count() const { return static_cast<uint64_t>(flags().num); }
  Store& store() const { return shared_->store; }
  RandomStream& random() { return random_; }

  // These last until the next key, or value, is asked for.
  std::string_view Key(uint64_t index) { return key_.Of(index); }
  std::string_view ChosenKey() { return Key(shared_->chooser.Draw(random_)); }
  std::string_view Value(uint64_t bytes) { return values_.Next(bytes); }

  Status Get(std::string_view key, Outcome& outcome) const {
    return CountLookup(key, store().Get(key), outcome.tally);
  }

  // Returns how many rows it read.
  Result<uint64_t> Seek(std::string_view key, uint64_t most_rows, Outcome& outcome) const {
    Cursor cursor = store().NewCursor();
    cursor.Seek(key);
    outcome.tally.lookups = 1;
    outcome.tally.found = cursor.valid() && cursor.key() == key ? 1 : 0;
    uint64_t rows = 0;
    for (; rows < most_rows && cursor.valid(); ++rows) {
      outcome.tally.bytes += cursor.key().size() + cursor.value().size();
      cursor.Next();
    }
    return cursor.status().ok() ? Result<uint64_t>(rows) : cursor.status();
  }

  Status Put(std::string_view key, Outcome& outcome) { return Put(key, values_.Next(), outcome); }

  Status Put(std::string_view key, std::string_view value, Outcome& outcome) {
    CountWritten(key.size() + value.size(), outcome);
    return store().Put(key, value, shared_->write_options);
  }

  template <typename NextKey>
  Status PutBatch(uint64_t count, const NextKey& next_key, Outcome& outcome) {
    batch_.Clear();
    for (uint64_t i = 0; i < count; ++i) batch_.Put(next_key(), values_.Next());
    CountWritten(count * (flags().key_size + flags().value_size), outcome);
    return store().Write(batch_, shared_->write_options);
  }

  Status Delete(std::string_view key, Outcome& outcome) {
    CountWritten(key.size(), outcome);
    return store().Delete(key, shared_->write_options);
  }

 private:
  void CountWritten(uint64_t bytes, Outcome& outcome) {
    outcome.tally.bytes += bytes;
    outcome.pause = shared_->write_pacer.PauseAfter(bytes);
  }

  std::shared_ptr<KvShared> shared_;
  RandomStream random_;
  KeyBuffer key_;
  ValueSource values_;
  Batch batch_;
};

}  // namespace warmstone
