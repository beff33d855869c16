// The results that tables and charts are made of, and what to call them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "bench/report/results.h"

namespace warmstone {

using StepList = std::vector<const StepResult*>;

// Keeps the order of first appearance. Returns where `item` is.
template <typename Item>
size_t AddIfAbsent(std::vector<Item>& items, const Item& item) {
  const size_t index = std::find(items.begin(), items.end(), item) - items.begin();
  if (index == items.size()) items.push_back(item);
  return index;
}

// Counts the one that a plain run has without declaring it.
size_t CountParts(const Results& results);
const PartOutline& OutlineOfPart(const Results& results, size_t part);

// Those that ran to their end with the delays on: by step, then point of the sweep, then side.
StepList MeasuredSteps(const Results& results, size_t part);
bool AnyEmulated(const StepList& steps);
// Its name, and its turn if `steps` has that name in several places: "readrandom #2".
std::string StepLabel(const StepResult& step, const StepList& steps);
// Null if the flag was not swept for this result.
const SweptValue* FindSwept(const StepResult& step, const std::string& flag);

}  // namespace warmstone
