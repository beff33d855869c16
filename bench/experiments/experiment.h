// An experiment is a few command lines, and what to say about their results.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/report/outline.h"

namespace warmstone {

// Flags are written "--name=value --switch", with no spaces in a value. A later flag replaces an
// earlier one, or an earlier --sweep of it. They apply in this order: `flags` of the experiment,
// the part and the side; with --quick, `quick` of the same three; and last the user's own.

// One side of a comparison, for where --compare alone cannot say or name it.
struct Side {
  // The results' `config`. Start it with "hdd" or "ssd" if it says where the data is: that word
  // gives way to the user's own device, as it does in --compare.
  std::string name;
  std::string flags;  // With a --compare of one configuration, here or earlier.
  std::string quick;
};

struct Part {
  std::string title;
  std::string flags;
  std::string quick;
  std::vector<Side> sides;  // If empty, those of --compare.
  std::vector<Chart> charts;
  std::vector<Published> published;
  std::vector<Finding> findings;
  std::string only_with;  // Unless it is empty, the part runs only if the user gives this flag.
};

// It runs on scratch data, with direct I/O and a fixed seed. Parts that need the same data share
// one load.
struct Experiment {
  std::string name;
  std::string title;
  std::string study;
  std::string flags;
  std::string quick;
  // The user's --scale multiplies the declared values of these flags, swept or not, and always
  // those of scale, num, cache_size, flash_size and warmup_reads.
  std::vector<std::string> also_scaled;
  std::vector<Part> parts;
  std::vector<std::string> notes;
};

namespace experiments {

std::span<const Experiment> All();

// Each is defined in the file of the study that it repeats, or else in that of its name.
Experiment Devices();
Experiment OltpReadonly();
Experiment OltpReadwrite();
Experiment Petstore();
Experiment Tpcc();
Experiment SsdOptions();
Experiment Maintenance();
Experiment Placement();
Experiment Redo();
Experiment Purchase();
Experiment Dss();
Experiment Tpch();
Experiment Temp();
Experiment Mixed();
Experiment Warmth();
Experiment HitCost();
Experiment Peers();
Experiment Modes();
Experiment Transactions();

// The words that declarations are written in. A finding reads
//   {"Flash is well ahead", Rate("ssd", "threads=1").Over("hdd"), AtLeast(5), "Why it may not be."}

inline Quantity Of(std::string metric, std::string side, std::string swept = "") {
  return {std::move(metric), {std::move(side), std::move(swept)}};
}
inline Quantity Rate(std::string side, std::string swept = "") {
  return Of(metric::kOpsPerSecond, std::move(side), std::move(swept));
}
inline Quantity Time(std::string side, std::string swept = "") {
  return Of(metric::kSeconds, std::move(side), std::move(swept));
}

inline Bounds AtLeast(double least) { return {.least = least}; }
inline Bounds AtMost(double most) { return {.most = most}; }
inline Bounds Between(double least, double most) { return {least, most}; }

enum Scales { kLinear = 0, kLogX = 1, kLogY = 2, kLogXY = kLogX | kLogY };

inline Chart Lines(const char* title, const char* metric, const char* x, Scales scales = kLinear) {
  return {title, metric, x, "", (scales & kLogX) != 0, (scales & kLogY) != 0};
}
inline Chart Bars(const char* title, const char* metric, const char* step = "") {
  return {title, metric, "", step};
}

}  // namespace experiments
}  // namespace warmstone
