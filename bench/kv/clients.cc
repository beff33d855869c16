#include "bench/kv/clients.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/kv/kv_client.h"
#include "util/errors.h"

namespace warmstone {
namespace {

class OrderedClient : public KvClient {
 public:
  OrderedClient(const ClientSetup& setup, WriteOrder order)
      : KvClient(setup), order_(order), shuffle_(key_count(), setup.seed) {}

 protected:
  std::string_view NextKey() {
    switch (order_) {
      case WriteOrder::kSequential: return Key(written_++);
      case WriteOrder::kShuffled: return Key(shuffle_(written_++ % key_count()));
      case WriteOrder::kUniform: return Key(random().Below(key_count()));
      case WriteOrder::kChosen: break;
    }
    return ChosenKey();
  }

 private:
  const WriteOrder order_;
  const Permutation shuffle_;
  uint64_t written_ = 0;
};

class Writer final : public OrderedClient {
 public:
  Writer(const ClientSetup& setup, WriteOrder order, uint64_t batch_size)
      : OrderedClient(setup, order), batch_size_(batch_size) {}

  Status Issue(uint64_t most_ops, Outcome& outcome) override {
    outcome.tally.ops = std::min(most_ops, batch_size_);
    if (outcome.tally.ops == 1) return Put(NextKey(), outcome);
    const auto next_key = [this] { return NextKey(); };
    return PutBatch(outcome.tally.ops, next_key, outcome);
  }

 private:
  const uint64_t batch_size_;
};

class Deleter final : public OrderedClient {
 public:
  using OrderedClient::OrderedClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    Status status = Delete(NextKey(), outcome);
    outcome.tally.bytes = 0;  // db_bench gives deletes no MB/s.
    return status;
  }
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
    return table().MultiGet(views_, outcome.tally);
  }

 private:
  std::vector<std::string> keys_;
  std::vector<std::string_view> views_;
};

class Scanner final : public KvClient {
 public:
  Scanner(const ClientSetup& setup, WalkDirection direction)
      : KvClient(setup), direction_(direction) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const Result<bool> found = table().Walk(direction_, outcome.tally);
    if (!found.value_or(false)) outcome.tally.ops = 0;
    return found.status();
  }

  void EndWarmUp() override { table().RestartWalk(); }

 private:
  const WalkDirection direction_;
};

class Seeker final : public KvClient {
 public:
  using KvClient::KvClient;

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    return table().Seek(ChosenKey(), flags().seek_nexts, outcome.tally).status();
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

}  // namespace

WriteOptions WriteOptionsFor(const KvFlags& flags, bool warming_up) {
  if (flags.disable_wal) return {Durability::kUnlogged};
  return {flags.sync && !warming_up ? Durability::kDurable : Durability::kBuffered};
}

KvShared::KvShared(KvEngine& engine_to_use, KvFlags kv_flags, bool only_warming_up)
    : engine(engine_to_use),
      flags(std::move(kv_flags)),
      warming_up(only_warming_up),
      chooser(static_cast<uint64_t>(flags.num), flags.key_choice),
      values(flags.value_size, flags.compression_ratio),
      write_options(WriteOptionsFor(flags, warming_up)),
      write_pacer(flags.benchmark_write_rate_limit) {}

std::unique_ptr<Client> NewWriter(const ClientSetup& setup, WriteOrder order, uint64_t batch_size) {
  return std::make_unique<Writer>(setup, order, batch_size);
}

std::unique_ptr<Client> NewDeleter(const ClientSetup& setup, WriteOrder order) {
  return std::make_unique<Deleter>(setup, order);
}

std::unique_ptr<Client> NewReader(const ClientSetup& setup) {
  return std::make_unique<Reader>(setup);
}

std::unique_ptr<Client> NewMultiReader(const ClientSetup& setup) {
  return std::make_unique<MultiReader>(setup);
}

std::unique_ptr<Client> NewScanner(const ClientSetup& setup, WalkDirection direction) {
  return std::make_unique<Scanner>(setup, direction);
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

}  // namespace warmstone
