#pragma once

#include <memory>

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

class Meter;
class Sampler;

// Tells `sampler` of the reads of table files, and changes nothing. It goes above the flash tier,
// so that it sees the same reads whatever flash there is. `meter` is the one beneath `base`.
std::shared_ptr<rocksdb::FileSystem> NewSamplingFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base, std::shared_ptr<Sampler> sampler,
    std::shared_ptr<Meter> meter);

}  // namespace warmstone
