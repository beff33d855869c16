// An experiment is a few command lines, and what to say about their results.
#pragma once

#include <span>
#include <string>
#include <string_view>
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

// The sides "hdd", "hdd+flash" and "ssd", on devices such as "hdd:12" and "ssd:4".
inline std::vector<Side> UsualSides(const std::string& disks, const std::string& all_flash) {
  return {{"hdd", "--compare=" + disks},
          {"hdd+flash", "--compare=" + disks + "+flash"},
          {"ssd", "--compare=" + all_flash}};
}

std::span<const Experiment> AllExperiments();

}  // namespace warmstone
