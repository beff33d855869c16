// What the clients of the key-value benchmarks are built on.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "bench/kv/clients.h"

namespace warmstone {

// Its requests go to the default table, and add themselves to the outcome.
class KvClient : public Client {
 public:
  explicit KvClient(const ClientSetup& setup)
      : shared_(setup.shared),
        table_(shared_->engine.Connect(kDefaultKvTable, shared_->write_options)),
        random_(setup.seed),
        key_(flags().key_size),
        values_(shared_->values) {}

 protected:
  const KvFlags& flags() const { return shared_->flags; }
  uint64_t key_count() const { return static_cast<uint64_t>(flags().num); }
  KvConnection& table() const { return *table_; }
  RandomStream& random() { return random_; }

  // These last until the next key, or value, is asked for.
  std::string_view Key(uint64_t index) { return key_.Of(index); }
  std::string_view ChosenKey() { return Key(shared_->chooser.Draw(random_)); }
  std::string_view Value(uint64_t bytes) { return values_.Next(bytes); }

  Status Get(std::string_view key, Outcome& outcome) const {
    return table_->Get(key, outcome.tally);
  }

  Status Put(std::string_view key, Outcome& outcome) { return Put(key, values_.Next(), outcome); }

  Status Put(std::string_view key, std::string_view value, Outcome& outcome) {
    CountWritten(key.size() + value.size(), outcome);
    return table_->Put(key, value);
  }

  template <typename NextKey>
  Status PutBatch(uint64_t count, const NextKey& next_key, Outcome& outcome) {
    for (uint64_t i = 0; i < count; ++i) table_->AddToBatch(next_key(), values_.Next());
    CountWritten(count * (flags().key_size + flags().value_size), outcome);
    return table_->WriteBatch();
  }

  Status Delete(std::string_view key, Outcome& outcome) {
    CountWritten(key.size(), outcome);
    return table_->Delete(key);
  }

 private:
  void CountWritten(uint64_t bytes, Outcome& outcome) {
    outcome.tally.bytes += bytes;
    outcome.pause = shared_->write_pacer.PauseAfter(bytes);
  }

  std::shared_ptr<KvShared> shared_;
  std::unique_ptr<KvConnection> table_;
  RandomStream random_;
  KeyBuffer key_;
  ValueSource values_;
};

}  // namespace warmstone
