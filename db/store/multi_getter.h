#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "db/blocks/read_pool.h"
#include "db/store/snapshot.h"

namespace warmstone::internal {

// Reads many keys from RocksDB, which by itself visits their table files one after another. While
// that means waiting for a slow disk, the keys are divided among threads. Safe from many threads.
class MultiGetter {
 public:
  // Sets results[i] for each i in `wanted`, all from one moment.
  void Read(ReadSource source, std::span<const std::string_view> keys,
            std::span<const size_t> wanted, std::span<Result<std::string>> results);

 private:
  void ReadOnThisThread(const ReadSource& source, std::span<const std::string_view> keys,
                        std::span<const size_t> wanted, std::span<Result<std::string>> results);

  ReadPool pool_{Duration::zero()};
};

}  // namespace warmstone::internal
