#include "bench/kv/clients.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/trace/id_trace.h"
#include "util/errors.h"

namespace warmstone {
namespace {

WriteOptions WriteOptionsFor(const KvFlags& flags) {
  if (flags.disable_wal) return {Durability::kUnlogged};
  return {flags.sync ? Durability::kDurable : Durability::kBuffered};
}

// An absent key is an answer; anything else that is not a value is a failure.
Status CountLookup(std::string_view key, const Result<std::string>& value, Tally& tally) {
  ++tally.lookups;
  if (!value.ok()) return value.status().not_found() ? Status() : value.status();
  ++tally.found;
  tally.bytes += key.size() + value->size();
  return {};
}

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

  // These last until the next key is asked for.
  std::string_view Key(uint64_t index) { return key_.Of(index); }
  std::string_view ChosenKey() { return Key(shared_->chooser.Draw(random_)); }

  Status Get(std::string_view key, Outcome& outcome) const {
    return CountLookup(key, store().Get(key), outcome.tally);
  }

  Status Put(std::string_view key, Outcome& outcome) {
    CountWrites(1, outcome);
    return store().Put(key, values_.Next(), shared_->write_options);
  }

  template <typename NextKey>
  Status PutBatch(uint64_t count, const NextKey& next_key, Outcome& outcome) {
    batch_.Clear();
    for (uint64_t i = 0; i < count; ++i) batch_.Put(next_key(), values_.Next());
    CountWrites(count, outcome);
    return store().Write(batch_, shared_->write_options);
  }

 private:
  void CountWrites(uint64_t count, Outcome& outcome) {
    const uint64_t bytes = count * (flags().key_size + flags().value_size);
    outcome.tally.bytes += bytes;
    outcome.pause = shared_->write_pacer.PauseAfter(bytes);
  }

  std::shared_ptr<KvShared> shared_;
  RandomStream random_;
  KeyBuffer key_;
  ValueSource values_;
  Batch batch_;
};

class Writer final : public KvClient {
 public:
  Writer(const ClientSetup& setup, WriteOrder order, uint64_t batch_size)
      : KvClient(setup),
        order_(order),
        batch_size_(batch_size),
        shuffle_(key_count(), setup.seed) {}

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    outcome.tally.ops = std::min(most_ops, batch_size_);
    if (outcome.tally.ops == 1) return Put(NextKey(), outcome);
    const auto next_key = [this] { return NextKey(); };
    return PutBatch(outcome.tally.ops, next_key, outcome);
  }

 private:
  std::string_view NextKey() {
    switch (order_) {
      case WriteOrder::kSequential: return Key(written_++);
      case WriteOrder::kShuffled: return Key(shuffle_(written_++ % key_count()));
      case WriteOrder::kUniform: return Key(random().Below(key_count()));
      case WriteOrder::kChosen: break;
    }
    return ChosenKey();
  }

  const WriteOrder order_;
  const uint64_t batch_size_;
  const Permutation shuffle_;
  uint64_t written_ = 0;
};

class Reader final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    return Get(ChosenKey(), outcome);
  }
};

class MultiReader final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    outcome.tally.ops = std::min(most_ops, static_cast<uint64_t>(flags().batch_size));
    keys_.resize(outcome.tally.ops);
    for (std::string& key : keys_) key = ChosenKey();
    views_.assign(keys_.begin(), keys_.end());
    const std::vector<Result<std::string>> values = store().MultiGet(views_);
    for (size_t i = 0; i < values.size(); ++i) {
      WARMSTONE_RETURN_IF_ERROR(CountLookup(views_[i], values[i], outcome.tally));
    }
    return {};
  }

 private:
  std::vector<std::string> keys_;
  std::vector<std::string_view> views_;
};

class Scanner final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    if (cursor_) {
      cursor_->Next();
    } else {
      cursor_.emplace(store().NewCursor()).SeekToFirst();
    }
    if (!cursor_->valid()) {
      outcome.tally.ops = 0;
      return cursor_->status();
    }
    outcome.tally.bytes = cursor_->key().size() + cursor_->value().size();
    return {};
  }

  void EndWarmUp() override { cursor_.reset(); }

 private:
  std::optional<Cursor> cursor_;
};

class Seeker final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const std::string_view key = ChosenKey();
    Cursor cursor = store().NewCursor();
    cursor.Seek(key);
    outcome.tally.lookups = 1;
    outcome.tally.found = cursor.valid() && cursor.key() == key ? 1 : 0;
    for (int64_t i = 0; i < flags().seek_nexts && cursor.valid(); ++i) {
      outcome.tally.bytes += cursor.key().size() + cursor.value().size();
      cursor.Next();
    }
    return cursor.status();
  }
};

class ReaderWriter final : public KvClient {
 public:
  using KvClient::KvClient;

  // Of each hundred requests, the reads come first.
  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const bool reads = requests_++ % 100 < flags().readwritepercent;
    outcome.kind = reads ? 0 : 1;
    Status status = reads ? Get(ChosenKey(), outcome) : Put(ChosenKey(), outcome);
    outcome.tally.bytes = 0;  // db_bench gives this step no MB/s, and scripts count fields.
    return status;
  }

 private:
  int64_t requests_ = 0;
};

class Updater final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const std::string_view key = ChosenKey();
    WARMSTONE_RETURN_IF_ERROR(Get(key, outcome));
    return Put(key, outcome);
  }
};

class Replayer final : public KvClient {
 public:
  Replayer(const ClientSetup& setup, std::shared_ptr<IdTrace> trace)
      : KvClient(setup),
        trace_(std::move(trace)),
        scatter_(key_count(), flags().key_choice.hot_set) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const std::optional<uint64_t> id = trace_->Next();
    if (!id) {
      outcome.tally.ops = 0;
      return trace_->status();
    }
    return Get(Key(flags().trace_scatter && *id < key_count() ? scatter_(*id) : *id), outcome);
  }

 private:
  std::shared_ptr<IdTrace> trace_;
  const Permutation scatter_;
};

}  // namespace

KvShared::KvShared(Store& store_to_use, const KvFlags& kv_flags)
    : store(store_to_use),
      flags(kv_flags),
      chooser(static_cast<uint64_t>(flags.num), flags.key_choice),
      values(flags.value_size, flags.compression_ratio),
      write_options(WriteOptionsFor(flags)),
      write_pacer(flags.benchmark_write_rate_limit) {}

std::unique_ptr<Client> NewWriter(const ClientSetup& setup, WriteOrder order, uint64_t batch_size) {
  return std::make_unique<Writer>(setup, order, batch_size);
}

std::unique_ptr<Client> NewReader(const ClientSetup& setup) {
  return std::make_unique<Reader>(setup);
}

std::unique_ptr<Client> NewMultiReader(const ClientSetup& setup) {
  return std::make_unique<MultiReader>(setup);
}

std::unique_ptr<Client> NewScanner(const ClientSetup& setup) {
  return std::make_unique<Scanner>(setup);
}

std::unique_ptr<Client> NewSeeker(const ClientSetup& setup) {
  return std::make_unique<Seeker>(setup);
}

std::unique_ptr<Client> NewReaderWriter(const ClientSetup& setup) {
  return std::make_unique<ReaderWriter>(setup);
}

std::unique_ptr<Client> NewUpdater(const ClientSetup& setup) {
  return std::make_unique<Updater>(setup);
}

std::unique_ptr<Client> NewReplayer(const ClientSetup& setup, std::shared_ptr<IdTrace> trace) {
  return std::make_unique<Replayer>(setup, std::move(trace));
}

}  // namespace warmstone
