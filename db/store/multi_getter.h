#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "db/blocks/read_pool.h"
#include "db/store/handles/snapshot.h"
#include "util/gate.h"

namespace warmstone::internal {

// Reads many keys from RocksDB, which by itself visits their table files one after another. While
// that means waiting for a slow disk, the keys are divided among threads. Safe from many threads.
class MultiGetter {
 public:
  // Borrows the gate that a bulk load pauses while it adds its files.
  explicit MultiGetter(const Gate& load_gate) : load_gate_(load_gate) {}

  // Sets results[i] for each i in `wanted`, all from one moment.
  void Read(ReadSource source, std::span<const std::string_view> keys,
            std::span<const size_t> wanted, std::span<Result<std::string>> results);

 private:
  void ReadOnThisThread(const ReadSource& source, std::span<const std::string_view> keys,
                        std::span<const size_t> wanted, std::span<Result<std::string>> results);

  const Gate& load_gate_;
  ReadPool pool_{Duration::zero()};
};

}  // namespace warmstone::internal
