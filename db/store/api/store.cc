#include "warmstone/store.h"

#include <utility>

#include "db/rocks/adapter/cache_file_system.h"
#include "db/store/api/batch.h"
#include "db/store/api/calls.h"
#include "db/store/backup/restore.h"
#include "db/store/core/access.h"
#include "db/store/upkeep/check.h"
#include "db/store/upkeep/upkeep.h"
#include "util/errors.h"
#include "util/fork.h"
#include "util/progress.h"
#include "util/text.h"

namespace warmstone {
namespace {

using internal::Access;
using internal::AsWriter;
using internal::AwaitWriter;
using internal::StoreState;
using internal::WithStore;
using internal::Writer;

template <typename Call>
auto WithWriter(const std::shared_ptr<StoreState>& state, const Call& call) {
  return WithStore(state, [&] { return AsReadyWriter(*state, call); });
}

template <typename Change>
Status ChangeFlash(const std::shared_ptr<StoreState>& state, const Change& change) {
  return WithStore(state, [&] { return state->ChangeFlash(change); });
}

// By reference: copying the handle would have every thread write to one reference count.
const Table& DefaultTable(const std::shared_ptr<StoreState>& state) {
  static const Table no_table;
  return state != nullptr ? state->default_table : no_table;
}

}  // namespace

Store::Store(std::shared_ptr<StoreState> state) : state_(std::move(state)) {}
Store::Store(Store&& other) noexcept = default;
Store& Store::operator=(Store&& other) noexcept = default;
Store::~Store() = default;

Result<Store> Store::Open(const std::string& directory, const Options& options) {
  return OpenStore(directory, options, {});
}

Status Store::Close() { return state_ != nullptr ? state_->End() : Status(); }

Result<std::string> Store::Get(std::string_view key, const ReadOptions& options) const {
  return DefaultTable(state_).Get(key, options);
}

std::vector<Result<std::string>> Store::MultiGet(std::span<const std::string_view> keys,
                                                 const ReadOptions& options) const {
  return DefaultTable(state_).MultiGet(keys, options);
}

Cursor Store::NewCursor(const CursorOptions& options) const {
  return DefaultTable(state_).NewCursor(options);
}

Status Store::Put(std::string_view key, std::string_view value, const WriteOptions& options) {
  return DefaultTable(state_).Put(key, value, options);
}

Status Store::Delete(std::string_view key, const WriteOptions& options) {
  return DefaultTable(state_).Delete(key, options);
}

Status Store::DeleteRange(std::string_view begin, std::string_view end,
                          const WriteOptions& options) {
  return DefaultTable(state_).DeleteRange(begin, end, options);
}

Status Store::Write(const Batch& batch, const WriteOptions& options) {
  return WithStore(state_, [&]() -> Status {
    const auto write = [&](rocksdb::WriteBatch& changes) {
      return AsWriter(*state_, [&](Writer& writer) { return writer.Write(changes, options); });
    };
    internal::BatchState* const contents = Access::StateOf(batch).get();
    if (contents == nullptr) {
      rocksdb::WriteBatch nothing;  // A durable one still syncs the writes before it.
      return write(nothing);
    }
    WARMSTONE_RETURN_IF_ERROR(contents->Check(state_->id));
    WARMSTONE_RETURN_IF_ERROR(internal::CheckHeadroomFor(contents->changes()));
    return write(contents->changes());
  });
}

Result<Snapshot> Store::NewSnapshot() const {
  return WithStore(state_, [&]() -> Result<Snapshot> { return state_->TakeSnapshot(); });
}

Table Store::default_table() const { return DefaultTable(state_); }

Result<Table> Store::CreateTable(std::string_view name, const TableOptions& options) {
  const ForkDelay no_fork;
  return WithWriter(state_, [&](Writer& writer) -> Result<Table> {
    WARMSTONE_ASSIGN_OR_RETURN(internal::TablePointer table, writer.tables.Create(name, options));
    return Access::Share<Table>(std::move(table));
  });
}

Result<Table> Store::OpenTable(std::string_view name) const {
  return WithStore(state_, [&]() -> Result<Table> {
    internal::TablePointer table = state_->catalog.Find(name);
    if (table == nullptr) return Status(StatusCode::kNotFound, "no table " + Quote(name));
    return Access::Share<Table>(std::move(table));
  });
}

Status Store::DropTable(std::string_view name) {
  const ForkDelay no_fork;
  return WithWriter(state_, [&](Writer& writer) { return writer.tables.Drop(name); });
}

std::vector<std::string> Store::TableNames() const {
  const auto list = [&]() -> Result<std::vector<std::string>> {
    std::vector<std::string> names;
    for (const auto& table : state_->catalog.Tables()) names.push_back(table->name);
    return names;
  };
  return WithStore(state_, list).value_or({});
}

Status Store::Flush() {
  return AwaitWriter(state_.get(), [](Writer& writer) { return writer.Flush(); });
}

Status Store::Compact() {
  return AwaitWriter(state_.get(), [](Writer& writer) { return writer.Compact(); });
}

Status Store::Backup(const std::string& directory, const BackupOptions& options) {
  const auto back_up = [&](const BackupOptions& contained) {
    return BackUp(*state_, directory, contained);
  };
  return WithStore(state_, [&] { return WithProgress(options, back_up); });
}

Status Store::Restore(const std::string& backup, const std::string& directory,
                      const RestoreOptions& options) {
  const auto restore = [&](const RestoreOptions& contained) {
    return RestoreStore(backup, directory, contained, {});
  };
  return Contained([&] { return WithProgress(options, restore); });
}

Status Store::CatchUp() {
  const ForkDelay no_fork;
  return WithStore(state_, [&] { return state_->CatchUp(); });
}

Result<CheckResult> Store::Check(const ProgressFunction& progress) const {
  const auto check = [&](const ProgressFunction& contained) {
    return CheckTableFiles(NewMeteredFileSystem(state_->files, state_->caches->shared_meter()),
                           state_->directory.path(), contained,
                           [&] { return state_->CheckOpen(); });
  };
  return WithStore(state_, [&] { return WithProgress(progress, check); });
}

Result<CheckResult> Store::CheckDirectory(const std::string& directory,
                                          const ProgressFunction& progress) {
  const auto check = [&](const ProgressFunction& contained) -> Result<CheckResult> {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(directory));
    return CheckTableFiles(rocksdb::FileSystem::Default(), path, contained,
                           [] { return Status(); });
  };
  return Contained([&] { return WithProgress(progress, check); });
}

Status Store::SetFlashWriteBudget(uint64_t bytes_per_second) {
  return ChangeFlash(state_,
                     [&](FlashCache& flash) { return flash.SetWriteBudget(bytes_per_second); });
}

Status Store::AddFlashDevice(const FlashDevice& device) {
  return ChangeFlash(state_, [&](FlashCache& flash) {
    return state_->files->CreateFlash({device}, [&] { return flash.AddDevice(device); });
  });
}

Status Store::DropFlashDevice(const std::string& path) {
  return ChangeFlash(state_, [&](FlashCache& flash) { return flash.DropDevice(path); });
}

Statistics Store::GetStatistics() const {
  if (state_ == nullptr) return {};
  const auto read = [&]() -> Result<Statistics> { return state_->GetStatistics(); };
  return state_->guard->Run(read).value_or({});
}

Result<Advice> Store::Advise(const AdviceOptions& options) const {
  return WithStore(state_, [&] { return internal::Advise(*state_, options); });
}

Result<std::string> Store::GetRocksDbProperty(std::string_view name) const {
  return WithStore(state_, [&]() -> Result<std::string> {
    std::string report;
    if (state_->catalog.db()->GetProperty(std::string(name), &report)) return report;
    return Status(StatusCode::kNotFound, "RocksDB has no property " + Quote(name));
  });
}

}  // namespace warmstone
