#include "db/store/repair/blob_damage.h"

#include <rocksdb/env.h>

#include <algorithm>
#include <utility>

#include "db/rocks/blob_references.h"
#include "db/store/integrity/log_format.h"
#include "db/store/placement/blob_file.h"
#include "db/store/placement/links.h"
#include "util/errors.h"

namespace warmstone {
namespace {

std::string BlobFileName(uint64_t number) { return NumberedFileName("", number, ".blob"); }

}  // namespace

Status FindLostBlobs(const Directory& home, uint32_t table_id, const ManifestTable& table,
                     BlobDamages& damages) {
  const std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(home.BorrowFileSystem());
  rocksdb::Options options;
  options.env = env.get();
  uint64_t open_number = 0;
  Result<BlobFile> open = Status(StatusCode::kNotFound, {});
  const auto examine = [&](std::string_view key, const BlobReference& reference) {
    const auto found = damages.find(reference.file_number);
    if (found == damages.end() || reference.record.end() > found->second.file_bytes) return true;
    BlobDamage& damage = found->second;
    if (std::exchange(open_number, found->first) != found->first) {
      open = BlobFile::Open(home.file_system(), home / BlobFileName(open_number));
    }
    damage.header = {table_id, reference.compression};
    if (open.ok() && open->VerifyRecord(key, reference.record).ok()) {
      damage.sound_records.push_back(reference.record);
    } else {
      damage.lost_keys.emplace(key);
    }
    return true;
  };
  for (auto& [number, damage] : damages) damage.header.table_id = table_id;
  for (const auto& [number, file] : table.files) {
    if (file.oldest_blob_file.value_or(UINT64_MAX) > damages.rbegin()->first) continue;
    WARMSTONE_RETURN_IF_ERROR(
        VisitBlobReferences(options, home / NumberedFileName("", number, ".sst"), {}, examine));
  }
  for (auto& [number, damage] : damages)
    std::ranges::sort(damage.sound_records, {}, &BlobSpan::offset);
  return {};
}

Status MendBlobFiles(const Directory& home, const BlobDamages& damages) {
  for (const auto& [number, damage] : damages) {
    if (damage.problem.ok()) continue;
    const std::string name = BlobFileName(number);
    Result<BlobFile> damaged = BlobFile::Open(home.file_system(), home / name);
    if (!damage.sound_records.empty()) WARMSTONE_RETURN_IF_ERROR(damaged.status());
    const std::string draft = NewDraftName();
    WARMSTONE_RETURN_IF_ERROR(BlobFile::WriteWithOnly(
        damaged.ok() ? &*damaged : nullptr, damage.sound_records, damage.header, damage.file_bytes,
        home.file_system(), home / draft));
    WARMSTONE_RETURN_IF_ERROR(home.Rename(draft, name));
  }
  return home.Sync();
}

}  // namespace warmstone
