#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/emulation/timing_model.h"

namespace rocksdb {
class FileSystem;
}  // namespace rocksdb

namespace warmstone {

struct EmulatedDirectory {
  std::string path;
  std::shared_ptr<TimingModel> model;
};

// Makes a database's files behave as if they lay on emulated devices: the write-ahead log on `log`
// and the rest on `data`. The two may be one model; a null one leaves its files alone. A null
// `base` means the machine's own file system. A file anywhere under one of `directories`, or a link
// to one there, is on the first such directory's device instead. Safe from many threads.
//
// Every read is paid for, as if there were no page cache. Buffered appends are paid for when they
// are synced or closed, or once a mebibyte has gathered. The info log, and calls on names and
// directories, are free.
std::shared_ptr<rocksdb::FileSystem> NewEmulatedFileSystem(
    std::shared_ptr<TimingModel> data, std::shared_ptr<TimingModel> log,
    std::shared_ptr<rocksdb::FileSystem> base = nullptr,
    std::vector<EmulatedDirectory> directories = {});

}  // namespace warmstone
