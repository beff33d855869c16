// What an operator does to a store at work. None of it changes the data, so the other threads'
// reads are its check.
#pragma once

#include "test/stress/operations.h"

namespace warmstone::stress {

void WarmSomeRange(Arena& arena, Dice& dice);
void SizeAndCompactSomeRange(Arena& arena, Dice& dice);
// No file may seem damaged or missing, whatever compactions and moves do meanwhile.
void CheckFiles(Arena& arena, Dice& dice);
void AskForAdvice(Arena& arena);
void ChangeWriteBudget(Arena& arena, Dice& dice);
// Drops a device, or adds one back with the rows that it had when it left.
void AddOrDropDevice(Arena& arena, Dice& dice);

}  // namespace warmstone::stress
