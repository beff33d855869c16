#include "db/store/metadata/read_only_file_system.h"

#include "db/store/metadata/guarded_file_system.h"

namespace warmstone {
namespace {

class ReadOnlyFiles final : public GuardedFileSystem {
 public:
  using GuardedFileSystem::GuardedFileSystem;
  const char* Name() const override { return "WarmstoneReadOnlyFileSystem"; }

 private:
  IOStatus Guard(const std::string& path, Use use, const std::function<IOStatus()>& call) override {
    if (use == Use::kRead) return call();
    if (use == Use::kCreateDirectory && FileExists(path, {}, nullptr).ok()) return IOStatus::OK();
    return IOStatus::NotSupported(path, "a reader changes no file");
  }
};

}  // namespace

std::shared_ptr<rocksdb::FileSystem> NewReadOnlyFileSystem(
    const std::shared_ptr<rocksdb::FileSystem>& base) {
  return std::make_shared<ReadOnlyFiles>(base);
}

}  // namespace warmstone
