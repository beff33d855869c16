// Starts one child after another, kills them, and meddles with their files in between.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "test/stress/dice.h"
#include "test/stress/run_plan.h"
#include "test/stress/shared.h"
#include "test/stress/shared_memory.h"

namespace warmstone::stress {

// Its process must have no other thread, since it forks.
class Supervisor {
 public:
  Supervisor(Setup setup, Tally& tally);

  // Fails if the child found a fault, died unasked or hung.
  Status RunChild();

  // The settings of the last few runs.
  std::string RecentRuns() const;

 private:
  Values NewValues();
  void Meddle();
  void DamageFlash();
  Status Watch(int child, int pipe);

  const Setup setup_;
  Tally& tally_;
  Dice dice_;
  uint32_t databases_ = 0;
  const SharedMemory<Shared> shared_;
  std::unique_ptr<Model> model_of_copy_;
};

}  // namespace warmstone::stress
