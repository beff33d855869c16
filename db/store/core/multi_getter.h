#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "db/blocks/read_pool.h"
#include "db/store/core/snapshot.h"
#include "util/gate.h"
#include "util/guard.h"

namespace warmstone::internal {

// Reads many keys from RocksDB, which by itself visits their table files one after another. While
// that means waiting for a slow disk, the keys are divided among threads. Safe from many threads.
class MultiGetter {
 public:
  // Borrows the gate that a bulk load pauses while it adds its files, and the store's guard.
  MultiGetter(const Gate& load_gate, Guard& guard) : load_gate_(load_gate), guard_(guard) {}

  // Sets results[i] for each i in `wanted`, all from one moment. A database without
  // snapshots is read by one thread.
  void Read(ReadSource source, bool has_snapshots, std::span<const std::string_view> keys,
            std::span<const size_t> wanted, std::span<Result<std::string>> results);

 private:
  void ReadOnThisThread(const ReadSource& source, std::span<const std::string_view> keys,
                        std::span<const size_t> wanted, std::span<Result<std::string>> results);

  const Gate& load_gate_;
  Guard& guard_;
  ReadPool pool_{Duration::zero()};
};

}  // namespace warmstone::internal
