#include "db/metrics/meter.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "cache/flash_cache.h"

namespace warmstone {
namespace {

// Nothing tells us when an attached database drops a column family, or a follower's writer a file.
constexpr size_t kMostNamedTables = 4096;
constexpr size_t kMostClosedFiles = 65536;

uint64_t ProcessCpuNanoseconds() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

void AddServed(const TableMeter& table, ServedStatistics& served) {
  for (const TableMeter::Slot& slot : table.slots) {
    served.by_dram += slot.served_by_dram;
    served.by_flash += slot.served_by_flash;
    served.by_disk += slot.served_by_disk;
    served.failed += slot.failed_gets;
  }
  for (const TableMeter::Seat& seat : table.seats) served.by_dram += seat.served_by_dram;
}

uint64_t GetsOf(const ServedStatistics& served) {
  return served.by_dram + served.by_flash + served.by_disk + served.failed;
}

TableStatistics ReadTable(const std::string& name, const TableMeter& meter) {
  TableStatistics table;
  table.name = name;
  AddServed(meter, table.served);
  table.gets = GetsOf(table.served);
  meter.get_latencies.AddTo(table.get_latencies);
  for (const TableMeter::Slot& slot : meter.slots) {
    table.flash_hits += slot.flash_hits;
    table.disk_reads += slot.disk_reads;
    table.disk_bytes_read += slot.disk_bytes_read;
    table.disk_read_nanoseconds += slot.disk_read_nanoseconds;
  }
  table.background_reads = meter.background_reads;
  table.disk_errors = meter.disk_errors;
  table.admitted = meter.offers.admitted;
  table.admitted_bytes = meter.offers.admitted_bytes;
  table.refused_by_admission = meter.offers.refused_by_admission;
  table.refused_by_budget = meter.offers.refused_by_budget;
  table.refused_too_large = meter.offers.refused_too_large;
  table.dropped = meter.offers.dropped;
  return table;
}

// Those counts that are part of a total.
void TakeOverCounts(const TableMeter& from, TableMeter& to) {
  const TableStatistics table = ReadTable("", from);
  TableMeter::Slot& slot = to.slot();
  slot.served_by_dram += table.served.by_dram;
  slot.served_by_flash += table.served.by_flash;
  slot.served_by_disk += table.served.by_disk;
  slot.failed_gets += table.served.failed;
  slot.disk_reads += table.disk_reads;
  slot.disk_bytes_read += table.disk_bytes_read;
  slot.disk_read_nanoseconds += table.disk_read_nanoseconds;
  to.get_latencies.Add(table.get_latencies);
  to.background_reads += from.background_reads;
  to.background_bytes_read += from.background_bytes_read;
  to.background_read_nanoseconds += from.background_read_nanoseconds;
  to.disk_errors += from.disk_errors;
}

}  // namespace

Meter::Meter(bool records_workload)
    : records_workload_(records_workload),
      start_(SystemClock().Now()),
      cpu_nanoseconds_at_start_(ProcessCpuNanoseconds()),
      prune_files_at_(kMostClosedFiles) {}

std::shared_ptr<TableMeter> Meter::Table(const std::string& name) {
  const MutexLock lock(mutex_);
  return FindOrAddTable(name);
}

std::shared_ptr<MeteredFile> Meter::File(const std::string& path) {
  const MutexLock lock(mutex_);
  return FindOrAddFile(path);
}

std::shared_ptr<TableMeter> Meter::Identify(const std::string& path, const TableLayout& layout) {
  const MutexLock lock(mutex_);
  const std::shared_ptr<MeteredFile> file = FindOrAddFile(path);
  if (file->owner_ == nullptr) {
    file->owner_ = FindOrAddTable(layout.column_family);
    file->layout_ = layout;
    file->table_.store(file->owner_.get(), std::memory_order_release);
  }
  return file->owner_;
}

void Meter::ForgetTable(const std::string& name) {
  const MutexLock lock(mutex_);
  if (auto node = tables_.extract(name)) unnamed_.push_back(std::move(node.mapped()));
  std::erase_if(unnamed_, [this](const std::shared_ptr<TableMeter>& table) {
    if (table.use_count() > 1) return false;
    TakeOverCounts(*table, no_table_);
    return true;
  });
}

void Meter::ForgetFile(const std::string& path) {
  const MutexLock lock(mutex_);
  files_.erase(path);
}

std::shared_ptr<TableMeter> Meter::FindOrAddTable(const std::string& name) {
  if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
  if (tables_.size() >= kMostNamedTables) {
    std::erase_if(tables_, [this](const auto& pair) {
      if (pair.second.use_count() > 1) return false;
      TakeOverCounts(*pair.second, no_table_);
      return true;
    });
  }
  return tables_[name] = std::make_shared<TableMeter>();
}

std::shared_ptr<MeteredFile> Meter::FindOrAddFile(const std::string& path) {
  if (const auto found = files_.find(path); found != files_.end()) return found->second;
  if (files_.size() >= prune_files_at_) {
    std::erase_if(files_, [](const auto& pair) { return pair.second.use_count() == 1; });
    prune_files_at_ = files_.size() + kMostClosedFiles;
  }
  return files_[path] = std::make_shared<MeteredFile>();
}

void Meter::VisitTables(const std::function<void(const TableMeter&)>& visit) const {
  visit(no_table_);
  for (const auto& [name, table] : tables_) visit(*table);
  for (const std::shared_ptr<TableMeter>& table : unnamed_) visit(*table);
}

void Meter::AddDiskTo(DiskStatistics& disk) const {
  disk.writes += disk_writes.Sum();
  disk.bytes_written += disk_bytes_written.Sum();
  disk.errors += disk_write_errors.Sum();
  VisitTables([&disk](const TableMeter& table) {
    const uint64_t background_reads = table.background_reads;
    disk.background_reads += background_reads;
    disk.reads += background_reads;
    disk.bytes_read += table.background_bytes_read;
    disk.errors += table.disk_errors;
    for (const TableMeter::Slot& slot : table.slots) {
      disk.reads += slot.disk_reads;
      disk.bytes_read += slot.disk_bytes_read;
    }
  });
}

DiskStatistics Meter::ReadDisk() const {
  DiskStatistics disk;
  const MutexLock lock(mutex_);
  AddDiskTo(disk);
  return disk;
}

uint64_t Meter::CountGets() const {
  ServedStatistics served;
  const MutexLock lock(mutex_);
  VisitTables([&served](const TableMeter& table) { AddServed(table, served); });
  return GetsOf(served);
}

Statistics Meter::Read(const FlashCache* flash) const {
  Statistics all;
  all.attached = true;
  all.timed = records_workload_;
  all.uptime_nanoseconds = NanosecondsOf(SystemClock().Now() - start_);
  if (flash != nullptr) {
    all.flash = flash->GetStatistics();
    all.flash_by_table = flash->options().mode != FlashMode::kVictim;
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

  const MutexLock lock(mutex_);
  std::map<const TableMeter*, uint64_t> file_bytes;
  for (const auto& [path, file] : files_) file_bytes[file->table()] += file->layout_.file_bytes;
  for (const auto& [name, table] : tables_) {
    all.tables.push_back(ReadTable(name, *table));
    all.tables.back().file_bytes = file_bytes[table.get()];
  }
  AddDiskTo(all.disk);
  VisitTables([&all](const TableMeter& table) {
    AddServed(table, all.served);
    table.get_latencies.AddTo(all.latencies.get);
    all.waits.background_read_nanoseconds += table.background_read_nanoseconds;
  });
  all.gets = GetsOf(all.served);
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
