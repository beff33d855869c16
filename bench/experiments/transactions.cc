#include "bench/experiments/experiment.h"

namespace warmstone::experiments {
namespace {

Part BesideBothLayers(const char* title, const char* flags) {
  return {.title = title,
          .flags = flags,
          .sides = {{"hdd+transaction_db", "--compare=hdd:12+transaction_db"},
                    {"hdd+optimistic_transaction_db", "--compare=hdd:12+optimistic_transaction_db"},
                    {"hdd", "--compare=hdd:12"}},
          .charts = {Bars("Throughput", metric::kOpsPerSecond, "randomtransaction")},
          .findings = {{"Warmstone commits more than TransactionDB",
                        Rate("hdd").Over("hdd+transaction_db"), AtLeast(1)},
                       {"And more than OptimisticTransactionDB",
                        Rate("hdd").Over("hdd+optimistic_transaction_db"), AtLeast(1)}}};
}

}  // namespace

Experiment Transactions() {
  return {
      .name = "transactions",
      .title = "Transactions beside RocksDB's TransactionDB and OptimisticTransactionDB",
      .flags =
          "--benchmarks=fillseq,compact,randomtransaction --num=200000 --bloom_bits=10 --fast_load "
          "--cache_size=64M --threads=32 --duration=4 --warmup_reads=50000 --sync",
      .quick = "--num=2000 --warmup_reads=100 --threads=8 --duration=0.1",
      .parts = {BesideBothLayers("Low contention, data in DRAM", ""),
                BesideBothLayers("Low contention, data on disk",
                                 "--cache_size=1M --warmup_reads=0"),
                BesideBothLayers("High contention", "--key_dist=zipf --zipf_theta=1.5"),
                BesideBothLayers("Low contention, buffered commits", "--sync=false"),
                BesideBothLayers("High contention, buffered commits",
                                 "--key_dist=zipf --zipf_theta=1.5 --sync=false")},
      .notes = {("A transaction reads two rows and writes both. RocksDB's read them with "
                 "GetForUpdate in the order of their keys, and are run again at once after a "
                 "conflict. No side has flash.")},
  };
}

}  // namespace warmstone::experiments
