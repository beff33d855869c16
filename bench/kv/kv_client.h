// What the key-value steps are built on.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "bench/kv/many_tables.h"
#include "bench/kv/records.h"
#include "bench/run/pacer.h"
#include "bench/run/step.h"
#include "bench/run/testbed.h"

namespace warmstone {

// The flags that shape the key-value benchmarks, with db_bench's names and defaults.
struct KvFlags {
  int64_t num = 1'000'000;
  int64_t writes = -1;   // For each thread. Negative means `num`.
  int64_t deletes = -1;  // The same.

  int64_t num_column_families = 1;
  uint64_t key_size = 16;
  uint64_t value_size = 100;
  int64_t batch_size = 1;
  double compression_ratio = 0.5;
  int64_t readwritepercent = 90;
  int64_t seek_nexts = 0;
  int64_t transaction_sets = 2;
  uint64_t benchmark_write_rate_limit = 0;
  bool sync = false;
  bool disable_wal = false;

  KeyChoice key_choice;
  std::string trace;
  int64_t trace_limit = 0;
  bool trace_scatter = false;

  // Nothing that only loads or warms up is made durable.
  WriteOptions WriteOptionsFor(const StepContext& context) const {
    if (disable_wal) return {Durability::kUnlogged};
    return {sync && !context.warming_up ? Durability::kDurable : Durability::kBuffered};
  }
};

// What the clients of one step have in common.
struct KvShared {
  KvShared(const StepContext& context, KvFlags given)
      : flags(std::move(given)),
        engine(context.testbed.engine()),
        write_options(flags.WriteOptionsFor(context)) {}

  const KvFlags flags;  // A copy, since some steps change them for themselves.
  KvEngine& engine;
  const WriteOptions write_options;
  const KeyChooser chooser{static_cast<uint64_t>(flags.num), flags.key_choice};
  const ValueSource values{flags.value_size, flags.compression_ratio};
  Pacer write_pacer{Pacer::Steady(static_cast<double>(flags.benchmark_write_rate_limit))};
};

// Its requests go to the tables that the flags say, and add themselves to the outcome.
class KvClient : public Client {
 public:
  KvClient(std::shared_ptr<KvShared> shared, uint64_t seed)
      : shared_(std::move(shared)), dice_(seed) {}

  void EndWarmUp() override { table_->RestartWalk(); }

  const KvFlags& flags() const { return shared_->flags; }
  uint64_t key_count() const { return static_cast<uint64_t>(flags().num); }
  KvConnection& table() const { return *table_; }
  Dice& dice() { return dice_; }

  // These last until the next key, or value, is asked for.
  std::string_view Key(uint64_t index) { return key_.Of(index); }
  std::string_view ChosenKey() { return Key(shared_->chooser.Draw(dice_)); }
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

  const std::shared_ptr<KvShared> shared_;
  const std::unique_ptr<KvConnection> table_ =
      ConnectToTables(shared_->engine, flags().num_column_families, shared_->write_options);
  Dice dice_;
  KeyBuffer key_{flags().key_size};
  ValueSource values_ = shared_->values;
};

// A KvClient whose Issue() is `request`, which is given the client first.
template <typename Request>
std::unique_ptr<Client> NewKvClient(std::shared_ptr<KvShared> shared, uint64_t seed,
                                    Request request) {
  struct Requester final : KvClient {
    Requester(std::shared_ptr<KvShared> common, uint64_t own_seed, Request given)
        : KvClient(std::move(common), own_seed), function(std::move(given)) {}
    Status Issue(uint64_t most_ops, Outcome& out) override {
      return function(*this, most_ops, out);
    }
    Request function;
  };
  return std::make_unique<Requester>(std::move(shared), seed, std::move(request));
}

}  // namespace warmstone
