#include "bench/run/backup_steps.h"

#include <filesystem>
#include <string>
#include <utility>

#include "bench/report/results.h"
#include "bench/run/scratch_space.h"
#include "bench/run/store_steps.h"
#include "bench/run/testbed.h"
#include "db/store/backup/inventory.h"
#include "db/store/backup/restore.h"
#include "db/store/core/store_environment.h"
#include "util/errors.h"

namespace warmstone {
namespace {

Workload Copying(std::string kind, const std::string& backup, std::function<Status()> copy) {
  Workload workload = Once(std::move(kind), std::move(copy));
  workload.annotate = [backup](StepResult& result) {
    result.measurement.total.bytes = BytesUnder(backup);
  };
  return workload;
}

Result<Workload> BackUpStore(const StepContext& context) {
  const std::string& backup = context.testbed.configuration().backup.path;
  // The benchmark's own backup gives way. Anything else there makes Backup() fail.
  if (HoldsBackup(backup)) WARMSTONE_RETURN_IF_ERROR(Store::Destroy(backup));
  return Copying("backup", backup,
                 [&testbed = context.testbed, &backup] { return testbed.store().Backup(backup); });
}

// A restored store, which may have files in the placed directory too.
struct RestoredCopy {
  ~RestoredCopy() {
    if (!path.empty()) static_cast<void>(Store::Destroy(path));
  }

  ScratchSpace scratch;
  std::string path;
};

Result<Workload> RestoreBesideStore(const StepContext& context) {
  const Testbed& testbed = context.testbed;
  const auto copy = std::make_shared<RestoredCopy>();
  const Result<std::string> path = copy->scratch.NewDirectoryIn(testbed.flags().db);
  if (!path.ok()) return path.status();
  copy->path = *path;
  const std::string& backup = testbed.configuration().backup.path;
  return Copying("restore", backup, [&testbed, &backup, copy] {
    return RestoreStore(backup, copy->path, {}, testbed.file_system());
  });
}

class BackupFamily final : public Family {
 public:
  void AddFlags(FlagSet& /*flags*/) override {}

  std::vector<Step> Steps() const override {
    return {
        {"backup", StepRole::kCopy, "Back the store up into --backup_dir", BackUpStore},
        {"restore", StepRole::kCopy, "Restore that backup as a second store, and delete it again",
         RestoreBesideStore},
    };
  }
};

}  // namespace

bool HoldsBackup(const std::string& directory) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::path(directory) / kInventoryFile, ignored);
}

std::unique_ptr<Family> NewBackupFamily() { return std::make_unique<BackupFamily>(); }

}  // namespace warmstone
