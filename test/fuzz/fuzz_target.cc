#include "test/fuzz/fuzz_target.h"

#include <cstdlib>
#include <iostream>

namespace warmstone {

const std::vector<FuzzTarget>& AllFuzzTargets() {
  static const std::vector<FuzzTarget> targets = [] {
    std::vector<FuzzTarget> all;
    for (const auto& some : {FlashTargets(), RecoveryTargets(), StoreTargets(), TextTargets()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return targets;
}

const FuzzTarget& FindFuzzTarget(std::string_view name) {
  std::string names;
  for (const FuzzTarget& target : AllFuzzTargets()) {
    if (target.name == name) return target;
    names.append(" ").append(target.name);
  }
  std::cerr << "no fuzz target '" << name << "'; there are:" << names << '\n';
  std::_Exit(2);
}

void Expect(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "broken promise: " << promise << '\n';
  std::abort();
}

}  // namespace warmstone
