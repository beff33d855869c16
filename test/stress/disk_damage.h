#pragma once

#include "test/stress/run_plan.h"
#include "test/stress/shared.h"

namespace warmstone::stress {

// Between two runs: damages one file of the database. Reading must then give the same rows, or an
// error that names the file, and then the damage is undone. After a kill, damage that a log seems
// to survive stays, and the next run checks that it has cost no durable write.
void DamageDataDisk(Shared& shared, const Setup& setup, uint64_t seed);

}  // namespace warmstone::stress
