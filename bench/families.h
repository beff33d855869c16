#pragma once

#include <memory>
#include <vector>

#include "bench/run/step.h"

namespace warmstone {

struct KvFlags;

// db_bench's key-value steps, YCSB, and the replay of a trace.
std::unique_ptr<Family> NewKvFamily();
// Part of that family, whose flags it shares. They must outlive it.
std::unique_ptr<Family> NewYcsbFamily(const KvFlags& kv);
// The steps oltp_*, petstore* and tpcc*.
std::unique_ptr<Family> NewOltpFamily();
// Decision support: queries on TPC-H's tables.
std::unique_ptr<Family> NewDssFamily();
// Bare reads and writes of a scratch file on the data device.
std::unique_ptr<Family> NewIoFamily();
// The flash cache alone, as it opens after kill -9.
std::unique_ptr<Family> NewRecoveryFamily();
// The steps that act on the whole store, whatever it holds.
std::unique_ptr<Family> NewStoreFamily();

// A new object of every family of steps, in the order of the help.
inline std::vector<std::shared_ptr<Family>> NewFamilies() {
  return {NewKvFamily(), NewOltpFamily(),     NewDssFamily(),
          NewIoFamily(), NewRecoveryFamily(), NewStoreFamily()};
}

}  // namespace warmstone
