#include "db/metrics/meter.h"

#include <ctime>
#include <utility>

#include "cache/flash_cache.h"
#include "util/path.h"

namespace warmstone {
namespace {

// Nothing tells us when an attached database drops a column family, or a follower's writer a file.
constexpr size_t kMostNamedTables = 4096;
constexpr size_t kLeastFilesKept = 512;

uint64_t ProcessCpuNanoseconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

TableStatistics ReadTable(const TableMeter& meter) {
  TableStatistics table;
  ServedStatistics& served = table.served;
  for (const TableMeter::Seat& seat : meter.seats) served.by_dram += seat.served_by_dram;
  for (const TableMeter::Slot& slot : meter.slots) {
    served.by_dram += slot.served_by_dram;
    served.by_flash += slot.served_by_flash;
    served.by_disk += slot.served_by_disk;
    served.failed += slot.failed_gets;
    table.flash_hits += slot.flash_hits;
    table.disk_reads += slot.disk_reads;
    table.disk_bytes_read += slot.disk_bytes_read;
    table.disk_read_nanoseconds += slot.disk_read_nanoseconds;
  }
  table.gets = served.by_dram + served.by_flash + served.by_disk + served.failed;
  meter.get_latencies.AddTo(table.get_latencies);
  table.background_reads = meter.background_reads;
  table.disk_errors = meter.disk_errors;
  table.admitted = meter.offers->admitted;
  table.admitted_bytes = meter.offers->admitted_bytes;
  table.refused_by_admission = meter.offers->refused_by_admission;
  table.refused_by_budget = meter.offers->refused_by_budget;
  table.refused_too_large = meter.offers->refused_too_large;
  table.dropped = meter.offers->dropped;
  return table;
}

void AddToTotals(const TableMeter& meter, Statistics& totals) {
  const TableStatistics table = ReadTable(meter);
  totals.gets += table.gets;
  totals.served.by_dram += table.served.by_dram;
  totals.served.by_flash += table.served.by_flash;
  totals.served.by_disk += table.served.by_disk;
  totals.served.failed += table.served.failed;
  totals.disk.reads += table.disk_reads + table.background_reads;
  totals.disk.background_reads += table.background_reads;
  totals.disk.bytes_read += table.disk_bytes_read + meter.background_bytes_read;
  totals.disk.errors += table.disk_errors;
  totals.waits.background_read_nanoseconds += meter.background_read_nanoseconds;
  meter.get_latencies.AddTo(totals.latencies.get);
}

}  // namespace

Meter::Meter(bool records_workload)
    : records_workload_(records_workload),
      cpu_nanoseconds_at_start_(ProcessCpuNanoseconds()),
      prune_files_at_(kLeastFilesKept) {}

std::shared_ptr<TableMeter> Meter::Table(const std::string& name) {
  const MutexLock lock(mutex_);
  return FindOrAddTable(name);
}

std::shared_ptr<MeteredFile> Meter::File(const std::string& path) {
  const MutexLock lock(mutex_);
  return FindOrAddFile(path);
}

std::shared_ptr<TableMeter> Meter::Identify(const std::string& path, const TableLayout& layout) {
  constexpr size_t kMostTableNames = size_t{1} << 16;
  const MutexLock lock(mutex_);
  if (table_names_.size() >= kMostTableNames) table_names_.clear();
  table_names_[{ParentOf(path), layout.column_family_id}] = layout.column_family;
  const std::shared_ptr<MeteredFile> file = FindOrAddFile(path);
  if (file->owner_ == nullptr) {
    file->owner_ = FindOrAddTable(layout.column_family);
    file->layout_ = layout;
    file->table_.store(file->owner_.get(), std::memory_order_release);
  }
  return file->owner_;
}

std::optional<std::string> Meter::NameOfTable(const std::string& directory,
                                              uint32_t table_id) const {
  const MutexLock lock(mutex_);
  const auto found = table_names_.find({directory, table_id});
  return found != table_names_.end() ? std::optional(found->second) : std::nullopt;
}

void Meter::ForgetTable(const std::string& name) {
  const MutexLock lock(mutex_);
  if (auto node = tables_.extract(name)) unnamed_.push_back(std::move(node.mapped()));
  std::erase_if(unnamed_, [this](const auto& table) REQUIRES(mutex_) { return Retire(table); });
}

void Meter::ForgetFile(const std::string& path) {
  const MutexLock lock(mutex_);
  files_.erase(path);
}

std::shared_ptr<TableMeter> Meter::FindOrAddTable(const std::string& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  if (tables_.size() >= kMostNamedTables) {
    std::erase_if(tables_, [this](const auto& it) REQUIRES(mutex_) { return Retire(it.second); });
  }
  return tables_[name] = std::make_shared<TableMeter>();
}

std::shared_ptr<MeteredFile> Meter::FindOrAddFile(const std::string& path) {
  if (const auto found = files_.find(path); found != files_.end()) return found->second;
  if (files_.size() >= prune_files_at_) {
    std::erase_if(files_, [](const auto& pair) { return pair.second.use_count() == 1; });
    prune_files_at_ = 2 * files_.size() + kLeastFilesKept;
  }
  return files_[path] = std::make_shared<MeteredFile>();
}

// Unless somebody can still raise its counts, adds them to the totals for good.
bool Meter::Retire(const std::shared_ptr<TableMeter>& table) {
  if (table.use_count() > 1) return false;
  AddToTotals(*table, retired_);
  return true;
}

Statistics Meter::ReadTotals() const {
  const MutexLock lock(mutex_);
  Statistics totals = retired_;
  AddToTotals(no_table, totals);
  for (const auto& [name, table] : tables_) AddToTotals(*table, totals);
  for (const std::shared_ptr<TableMeter>& table : unnamed_) AddToTotals(*table, totals);
  totals.disk.writes = disk_writes.Sum();
  totals.disk.bytes_written = disk_bytes_written.Sum();
  totals.disk.errors += disk_write_errors.Sum();
  return totals;
}

std::vector<TableStatistics> Meter::ReadTables() const {
  const MutexLock lock(mutex_);
  std::map<const TableMeter*, uint64_t> file_bytes;
  for (const auto& [path, file] : files_) file_bytes[file->table()] += file->layout_.file_bytes;
  std::vector<TableStatistics> tables;
  for (const auto& [name, meter] : tables_) {
    TableStatistics& table = tables.emplace_back(ReadTable(*meter));
    table.name = name;
    table.file_bytes = file_bytes[meter.get()];
  }
  return tables;
}

void Meter::NoteMissingFlash(uint64_t devices, std::string cause) {
  const MutexLock lock(mutex_);
  missing_flash_.devices = devices;
  missing_flash_.last_error = std::move(cause);
}

Statistics Meter::Read(const FlashCache* flash) const {
  if (flash != nullptr) flash->FinishOffers();
  std::vector<TableStatistics> tables = ReadTables();  // First, so that the totals cover them.
  Statistics all = ReadTotals();
  all.tables = std::move(tables);
  all.attached = true;
  all.timed = records_workload_;
  all.uptime_nanoseconds = NanosecondsOf(SystemClock().Now() - start_);
  if (flash != nullptr) {
    all.flash = flash->GetStatistics();
    all.flash_by_table = flash->options().mode != FlashMode::kVictim;
  } else {
    const MutexLock lock(mutex_);
    all.flash = missing_flash_;
  }
  if (records_workload_) {
    if (flash != nullptr) all.latencies.flash_read = flash->GetReadLatencies();
    disk_read_latencies.AddTo(all.latencies.disk_read);
    log_sync_latencies.AddTo(all.latencies.log_sync);
    write_latencies.AddTo(all.latencies.write);
    all.waits.cpu_nanoseconds = ProcessCpuNanoseconds() - cpu_nanoseconds_at_start_;
    all.waits.disk_read_nanoseconds = all.latencies.disk_read.sum_nanoseconds;
    all.waits.flash_read_nanoseconds = all.latencies.flash_read.sum_nanoseconds;
    all.waits.log_sync_nanoseconds = all.latencies.log_sync.sum_nanoseconds;
  }
  return all;
}

void Meter::SaveAlong(std::function<std::string()> encode) {
  const MutexLock lock(mutex_);
  encode_advisor_state_ = std::move(encode);
}

std::string Meter::EncodeAdvisorState() const {
  MutexLock lock(mutex_);
  const std::function<std::string()> encode = encode_advisor_state_;
  lock.unlock();
  return encode ? encode() : std::string();
}

}  // namespace warmstone
