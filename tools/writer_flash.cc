#include "tools/writer_flash.h"

#include <rocksdb/file_system.h>

#include <utility>

#include "cli/console.h"
#include "db/store/metadata/flash_record.h"
#include "util/errors.h"
#include "util/path.h"

namespace warmstone {
namespace {

FlashOptions RecordedFlash(const std::string& directory) {
  const Directory home(*rocksdb::FileSystem::Default(), CanonicalPath(directory));
  if (!home.file_system().FileExists(home / kFlashRecordFile, {}, nullptr).ok()) return {};
  Result<FlashOptions> flash = ReadFlashRecord(home);
  if (flash.ok()) return *std::move(flash);
  PrintDiagnostic("warning",
                  "ignoring the record of the store's flash: " + flash.status().message());
  return {};
}

}  // namespace

Result<WriterFlash> ChooseWriterFlash(const std::string& directory, const FlashFlags& flags,
                                      bool use_record) {
  const FlashOptions recorded = use_record ? RecordedFlash(directory) : FlashOptions();
  WARMSTONE_ASSIGN_OR_RETURN(FlashOptions options, ParseFlashSettings(flags.settings(), recorded));
  return WriterFlash{std::move(options), !recorded.devices.empty()};
}

}  // namespace warmstone
