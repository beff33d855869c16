#include "bench/kv/mixgraph.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "bench/report/results.h"
#include "cli/flags.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr uint64_t kLeastMixValueBytes = 10;

enum MixOperation : size_t { kMixGet, kMixPut, kMixSeek };

// About a sin(b t + c) + d requests a second. It changes once an interval, and never stops the
// clients for good.
double SineRate(const MixgraphFlags& flags, uint64_t seed, double seconds) {
  const double period = static_cast<double>(flags.sine_mix_rate_interval_milliseconds) / 1e3;
  const double interval = std::floor(seconds / period);
  const double noise = Dice(seed + static_cast<uint64_t>(interval)).Fraction() - 0.5;
  const double wave = std::sin(flags.sine_b * interval * period + flags.sine_c);
  return std::max(1.0, flags.sine_a * (wave + noise * flags.sine_mix_rate_noise) + flags.sine_d);
}

struct MixShared {
  MixShared(const MixgraphFlags& model, const KvFlags& kv)
      : flags(model), operations({flags.mix_get_ratio, flags.mix_put_ratio, flags.mix_seek_ratio}) {
    if (flags.models_keys()) keys.emplace(flags, kv.num, kv.key_choice.hot_set);
  }

  const MixgraphFlags& flags;
  const WeightedChoice operations;
  std::optional<MixgraphKeys> keys;
  std::optional<Pacer> pacer;
};

class MixClient final : public KvClient {
 public:
  MixClient(std::shared_ptr<KvShared> shared, uint64_t seed, std::shared_ptr<MixShared> mix)
      : KvClient(std::move(shared), seed), mix_(std::move(mix)) {}

  Status Issue(uint64_t /*most_ops*/, Outcome& outcome) override {
    const std::string_view key = mix_->keys ? Key(mix_->keys->Draw(dice())) : ChosenKey();
    outcome.kind = mix_->operations.Draw(dice());
    Status status = Request(key, outcome);
    if (mix_->pacer) outcome.pause = std::max(outcome.pause, mix_->pacer->PauseAfter(1));
    return status;
  }

  // db_bench's words, which speak of one thread.
  std::string Summary(const Tally& tally) const {
    return fmt::format(
        "( Gets:{} Puts:{} Seek:{}, reads {} in {} found, avg size: {:.1f} value, {:.1f} scan)",
        tally.lookups - seeks_, puts_, seeks_, tally.found, tally.lookups, Share(put_bytes_, puts_),
        Share(scanned_rows_, seeks_));
  }

 private:
  Status Request(std::string_view key, Outcome& outcome) {
    const MixgraphFlags& model = mix_->flags;
    if (outcome.kind == kMixGet) return Get(key, outcome);
    // As in db_bench, a draw past its limit wraps round.
    if (outcome.kind == kMixSeek) {
      const Result<uint64_t> rows =
          table().Seek(key, model.iter.Draw(dice()) % model.mix_max_scan_len, outcome.tally);
      ++seeks_;
      scanned_rows_ += rows.value_or(0);
      return rows.status();
    }
    uint64_t bytes = std::max(model.value.Draw(dice()), kLeastMixValueBytes);
    if (bytes > model.mix_max_value_size) bytes %= model.mix_max_value_size;
    ++puts_;
    put_bytes_ += bytes;
    return Put(key, Value(bytes), outcome);
  }

  const std::shared_ptr<MixShared> mix_;
  uint64_t puts_ = 0;
  uint64_t put_bytes_ = 0;
  uint64_t seeks_ = 0;
  uint64_t scanned_rows_ = 0;
};

}  // namespace

uint64_t Pareto::Draw(Dice& dice) const {
  const double tail = 1 - dice.Fraction();
  const double value = theta + sigma * (k == 0 ? -std::log(tail) : (std::pow(tail, -k) - 1) / k);
  return value > 0 ? static_cast<uint64_t>(std::ceil(std::min(value, 0x1p62))) : 0;
}

void MixgraphFlags::AddTo(FlagSet& flags) {
  constexpr Range<double> kSigned = {-1e12, 1e12};
  constexpr Range<double> kUnsigned = {0, 1e12};
  flags.Group("mixgraph");
  flags.Real("mix_get_ratio", mix_get_ratio, kUnsigned, "The weight of Gets");
  flags.Real("mix_put_ratio", mix_put_ratio, kUnsigned, "The weight of Puts");
  flags.Real("mix_seek_ratio", mix_seek_ratio, kUnsigned, "The weight of scans");
  flags.Real("key_dist_a", key_dist_a, kUnsigned,
             "Keys follow the power law a * x^b; if a or b is 0, they follow --key_dist");
  flags.Real("key_dist_b", key_dist_b, kSigned, "See --key_dist_a");
  flags.Integer("keyrange_num", keyrange_num, {0, 1 << 20}, "Equal ranges of keys");
  flags.Real("keyrange_dist_a", keyrange_dist_a, kSigned,
             "Range x has the weight a * exp(b * x) + c * exp(d * x); needs --key_dist_a");
  flags.Real("keyrange_dist_b", keyrange_dist_b, kSigned, "See --keyrange_dist_a");
  flags.Real("keyrange_dist_c", keyrange_dist_c, kSigned, "See --keyrange_dist_a");
  flags.Real("keyrange_dist_d", keyrange_dist_d, kSigned, "See --keyrange_dist_a");
  flags.Real("value_k", value.k, kSigned, "Shape of the Pareto distribution of a Put's bytes");
  flags.Real("value_sigma", value.sigma, kUnsigned, "Its scale");
  flags.Real("value_theta", value.theta, kSigned, "Its location");
  flags.Size("mix_max_value_size", mix_max_value_size, {1, kMaxValueBytes}, "Its limit");
  flags.Real("iter_k", iter.k, kSigned, "Shape of the Pareto distribution of a scan's rows");
  flags.Real("iter_sigma", iter.sigma, kUnsigned, "Its scale");
  flags.Real("iter_theta", iter.theta, kSigned, "Its location");
  flags.Integer("mix_max_scan_len", mix_max_scan_len, {.least = 1}, "Its limit");
  flags.Bool("sine_mix_rate", sine_mix_rate,
             "Hold all threads together to a * sin(b * seconds + c) + d requests a second");
  flags.Real("sine_a", sine_a, kSigned, "See --sine_mix_rate");
  flags.Real("sine_b", sine_b, kSigned, "See --sine_mix_rate");
  flags.Real("sine_c", sine_c, kSigned, "See --sine_mix_rate");
  flags.Real("sine_d", sine_d, kSigned, "See --sine_mix_rate");
  flags.Integer("sine_mix_rate_interval_milliseconds", sine_mix_rate_interval_milliseconds,
                {.least = 1}, "How often that rate changes");
  flags.Real("sine_mix_rate_noise", sine_mix_rate_noise, {0, 1},
             "The width of the noise on that rate, as a share of --sine_a");
}

bool MixgraphFlags::models_ranges() const {
  return keyrange_dist_a != 0 || keyrange_dist_b != 0 || keyrange_dist_c != 0 ||
         keyrange_dist_d != 0;
}

std::vector<double> MixgraphFlags::RangeWeights() const {
  if (!models_ranges()) return {1};
  std::vector<double> weights(std::max<int64_t>(keyrange_num, 1));
  for (size_t i = 0; i < weights.size(); ++i) {
    const auto x = static_cast<double>(i + 1);
    weights[i] = std::max(keyrange_dist_a * std::exp(keyrange_dist_b * x) +
                              keyrange_dist_c * std::exp(keyrange_dist_d * x),
                          0.0);
  }
  return weights;
}

Status MixgraphFlags::Check(uint64_t key_count) const {
  if (mix_get_ratio + mix_put_ratio + mix_seek_ratio <= 0) {
    return InvalidArgument("--mix_get_ratio, --mix_put_ratio and --mix_seek_ratio are all 0");
  }
  if (!models_keys()) return {};
  const std::vector<double> weights = RangeWeights();
  if (weights.size() > key_count) return InvalidArgument("--keyrange_num is above --num");
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::isfinite(sum) && sum > 0) return {};
  return InvalidArgument("--keyrange_dist_a to _d must give the ranges finite weights, not all 0");
}

MixgraphKeys::MixgraphKeys(const MixgraphFlags& flags, uint64_t key_count, uint64_t hot_set)
    : a_(flags.key_dist_a),
      b_(flags.key_dist_b),
      hot_set_(hot_set),
      ranges_(flags.RangeWeights()),
      range_keys_(key_count / ranges_.size()),
      range_places_(ranges_.size(), hot_set) {}

uint64_t MixgraphKeys::Draw(Dice& dice) const {
  // As in db_bench, the law is inverted at only as many points as a range has keys, and the rank
  // is hashed, so part of each range is never asked for.
  const double share = Share(dice.Below(range_keys_), range_keys_);
  const double rank = std::ceil(std::pow(share / a_, 1 / b_));
  const uint64_t offset = Dice(std::bit_cast<uint64_t>(rank) + hot_set_).Below(range_keys_);
  return range_places_(ranges_.Draw(dice)) * range_keys_ + offset;
}

Workload NewMixgraphWorkload(const StepContext& context, const KvFlags& kv,
                             const MixgraphFlags& flags, ClientGroup clients) {
  const auto shared = std::make_shared<KvShared>(context, kv);
  const auto mix = std::make_shared<MixShared>(flags, kv);
  if (flags.sine_mix_rate && !context.warming_up) {
    mix->pacer.emplace(std::bind_front(SineRate, std::cref(flags), context.seed));
  }
  Workload workload = clients.Make({"read", "write", "seek"}, [&](uint64_t seed) {
    return std::make_unique<MixClient>(shared, seed, mix);
  });
  workload.annotate = [&first = static_cast<MixClient&>(*workload.clients[0])](StepResult& result) {
    result.summary = first.Summary(result.measurement.clients[0]);
  };
  return workload;
}

}  // namespace warmstone
