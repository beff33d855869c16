// The results that one part's tables, charts and findings are made of.
#pragma once

#include <algorithm>
#include <functional>

#include "bench/report/results.h"

namespace warmstone {

using StepList = std::vector<const StepResult*>;

// It points into `all`, which must outlive it.
struct PartResults {
  // Our figure. None if the runs that it needs were not made, or not finished.
  std::optional<double> Evaluate(const Quantity& quantity) const;

  const Results& all;
  const PartOutline& outline;
  size_t index = 0;
  StepList steps;         // The measured ones: by step, then point of the sweep, then side.
  bool emulated = false;  // Any of them was.
};

std::vector<PartResults> PartsOf(const Results& results);

// Keeps the order of first appearance. Returns where `item` is.
template <typename Item>
size_t AddIfAbsent(std::vector<Item>& items, const Item& item) {
  const size_t index = std::find(items.begin(), items.end(), item) - items.begin();
  if (index == items.size()) items.push_back(item);
  return index;
}

// Such as Distinct(steps, &StepResult::side). Both keep the order of first appearance.
template <typename Projection>
std::vector<std::string> Distinct(const StepList& steps, Projection text_of) {
  std::vector<std::string> texts;
  for (const StepResult* step : steps) AddIfAbsent(texts, std::invoke(text_of, *step));
  return texts;
}
std::vector<std::string> SweptFlagsOf(const StepList& steps);

// Its name, and its turn if `steps` has that name in several places: "readrandom #2".
std::string StepLabel(const StepResult& step, const StepList& steps);

}  // namespace warmstone
