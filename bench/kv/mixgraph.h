// db_bench's mixgraph: the model of Facebook's social-graph workload by Cao and others (FAST 2020).
#pragma once

#include <cstdint>
#include <vector>

#include "bench/kv/kv_client.h"

namespace warmstone {

// A generalised Pareto distribution.
struct Pareto {
  double theta = 0;
  double k = 0;
  double sigma = 0;

  // Rounded up, and kept within [0, 2^62].
  uint64_t Draw(Dice& dice) const;
};

// With db_bench's names and defaults.
struct MixgraphFlags {
  double mix_get_ratio = 1;
  double mix_put_ratio = 0;
  double mix_seek_ratio = 0;
  int64_t mix_max_scan_len = 10'000;
  uint64_t mix_max_value_size = 1024;
  Pareto value = {.k = 0.2615, .sigma = 25.45};
  Pareto iter = {.k = 2.517, .sigma = 14.236};

  double key_dist_a = 0;
  double key_dist_b = 0;
  double keyrange_dist_a = 0;
  double keyrange_dist_b = 0;
  double keyrange_dist_c = 0;
  double keyrange_dist_d = 0;
  int64_t keyrange_num = 1;

  bool sine_mix_rate = false;
  int64_t sine_mix_rate_interval_milliseconds = 10'000;
  double sine_mix_rate_noise = 0;
  double sine_a = 1;
  double sine_b = 1;
  double sine_c = 0;
  double sine_d = 1;

  void AddTo(FlagSet& flags);
  // Fails if the flags describe no workload over `key_count` keys.
  Status Check(uint64_t key_count) const;

  bool models_keys() const { return key_dist_a != 0 && key_dist_b != 0; }
  bool models_ranges() const;
  // Of each range of keys, hottest first with the paper's figures.
  std::vector<double> RangeWeights() const;
};

// Draws a range of keys by its weight, and a key in it by a power law. Safe from many threads.
class MixgraphKeys {
 public:
  // `flags` have passed Check(), and model keys. `hot_set` alone decides which are hot.
  MixgraphKeys(const MixgraphFlags& flags, uint64_t key_count, uint64_t hot_set);

  uint64_t Draw(Dice& dice) const;

 private:
  double a_;
  double b_;
  uint64_t hot_set_;
  WeightedChoice ranges_;
  uint64_t range_keys_;
  Permutation range_places_;
};

// `flags` outlive the workload.
Workload NewMixgraphWorkload(const StepContext& context, const KvFlags& kv,
                             const MixgraphFlags& flags, ClientGroup clients);

}  // namespace warmstone
