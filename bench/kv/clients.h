// The clients of the key-value benchmarks.
#pragma once

#include <cstdint>
#include <memory>

#include "bench/engines/kv_engine.h"
#include "bench/kv/key_chooser.h"
#include "bench/kv/kv_flags.h"
#include "bench/kv/records.h"
#include "bench/run/pacer.h"
#include "bench/run/workload.h"

namespace warmstone {

// Nothing that only loads or warms up is made durable.
WriteOptions WriteOptionsFor(const KvFlags& flags, bool warming_up);

// What the clients of one step have in common. The engine outlives it.
struct KvShared {
  KvShared(KvEngine& engine_to_use, KvFlags kv_flags, bool only_warming_up);

  KvEngine& engine;
  const KvFlags flags;  // A copy, since some steps change them for themselves.
  const bool warming_up;
  const KeyChooser chooser;
  const ValueSource values;
  const WriteOptions write_options;
  Pacer write_pacer;
};

struct ClientSetup {
  std::shared_ptr<KvShared> shared;
  uint64_t seed = 0;
};

enum class WriteOrder {
  kSequential,
  kShuffled,  // Every key once.
  kUniform,
  kChosen,  // As the key distribution says.
};

// Writes batches of up to `batch_size` keys.
std::unique_ptr<Client> NewWriter(const ClientSetup& setup, WriteOrder order, uint64_t batch_size);
std::unique_ptr<Client> NewDeleter(const ClientSetup& setup, WriteOrder order);
std::unique_ptr<Client> NewReader(const ClientSetup& setup);
std::unique_ptr<Client> NewMultiReader(const ClientSetup& setup);
// Walks the table from one end, a row for each request.
std::unique_ptr<Client> NewScanner(const ClientSetup& setup, WalkDirection direction);
std::unique_ptr<Client> NewSeeker(const ClientSetup& setup);
// Its reads are requests of kind 0, and its writes of kind 1.
std::unique_ptr<Client> NewReaderWriter(const ClientSetup& setup);
// Reads a key and writes it back.
std::unique_ptr<Client> NewUpdater(const ClientSetup& setup);

}  // namespace warmstone
