#include "db/rocks/expiry.h"

#include <rocksdb/compaction_filter.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "util/coding.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr const char* kHalfLifeProperty = "warmstone.half_expired_at";

class ExpiryFilter final : public rocksdb::CompactionFilter {
 public:
  explicit ExpiryFilter(ExpiryTime now) : now_(now) {}

  const char* Name() const override { return "WarmstoneExpiry"; }
  bool Filter(int /*level*/, const rocksdb::Slice& /*key*/, const rocksdb::Slice& value,
              std::string* /*new_value*/, bool* /*is_changed*/) const override {
    std::string_view stored = value.ToStringView();
    return TakeExpiry(stored) <= now_;
  }

 private:
  const ExpiryTime now_;
};

class MarkedFilters final : public rocksdb::CompactionFilterFactory {
 public:
  MarkedFilters(std::string mark, std::shared_ptr<ExpiryClock> clock)
      : mark_(std::move(mark)), clock_(std::move(clock)) {}

  const char* Name() const override { return mark_.c_str(); }
  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& /*context*/) override {
    return clock_ != nullptr ? std::make_unique<ExpiryFilter>(clock_->Now()) : nullptr;
  }

 private:
  const std::string mark_;
  const std::shared_ptr<ExpiryClock> clock_;
};

// Samples the time of every so many bytes.
class HalfLifeCollector final : public rocksdb::TablePropertiesCollector {
 public:
  rocksdb::Status AddUserKey(const rocksdb::Slice& key, const rocksdb::Slice& value,
                             rocksdb::EntryType type, rocksdb::SequenceNumber /*sequence*/,
                             uint64_t /*file_bytes*/) override {
    if (type != rocksdb::kEntryPut) return rocksdb::Status::OK();
    std::string_view stored = value.ToStringView();
    const ExpiryTime expires_at = TakeExpiry(stored);
    bytes_ += key.size() + value.size();
    while (times_.size() * stride_bytes_ < bytes_) {
      times_.push_back(expires_at);
      if (times_.size() < kMostSamples) continue;
      for (size_t i = 0; i < kMostSamples / 2; ++i) times_[i] = times_[2 * i];
      times_.resize(kMostSamples / 2);
      stride_bytes_ *= 2;
    }
    return rocksdb::Status::OK();
  }

  rocksdb::Status Finish(rocksdb::UserCollectedProperties* properties) override {
    std::ranges::sort(times_);
    (*properties)[kHalfLifeProperty] =
        EncodeExpiry(times_.empty() ? kNeverExpires : times_[times_.size() / 2]);
    return rocksdb::Status::OK();
  }

  rocksdb::UserCollectedProperties GetReadableProperties() const override { return {}; }
  const char* Name() const override { return kHalfLifeProperty; }

 private:
  static constexpr size_t kMostSamples = 512;

  std::vector<ExpiryTime> times_;
  uint64_t stride_bytes_ = 1;
  uint64_t bytes_ = 0;
};

class HalfLifeCollectors final : public rocksdb::TablePropertiesCollectorFactory {
 public:
  rocksdb::TablePropertiesCollector* CreateTablePropertiesCollector(Context /*context*/) override {
    return new HalfLifeCollector;
  }
  const char* Name() const override { return kHalfLifeProperty; }
};

// With any filter, RocksDB would by default rewrite every file once a month.
void UseFilters(std::shared_ptr<MarkedFilters> filters, rocksdb::ColumnFamilyOptions& options) {
  options.compaction_filter = nullptr;
  options.compaction_filter_factory = std::move(filters);
  if (options.periodic_compaction_seconds ==
      rocksdb::ColumnFamilyOptions().periodic_compaction_seconds)
    options.periodic_compaction_seconds = 0;
}

}  // namespace

// In whole milliseconds, so that threads seldom write to it.
ExpiryTime ExpiryClock::Now() {
  const ExpiryTime now = std::chrono::floor<std::chrono::milliseconds>(source_());
  ExpiryTime latest = latest_;
  while (latest < now && !latest_.compare_exchange_weak(latest, now)) {
  }
  return std::max(now, latest);
}

ExpiryTime ExpiryClock::After(std::chrono::seconds lifetime) {
  const ExpiryTime now = Now();
  const auto most = std::chrono::floor<std::chrono::seconds>(kNeverExpires - now);
  return lifetime < most ? now + lifetime : kNeverExpires;
}

Status ExpiryClock::CheckCanKeepUntil(ExpiryTime expires_at) const {
  if (expires_at > latest()) return {};
  const ExpiryTime now = source_();
  if (expires_at <= now) return {};
  const auto behind = std::chrono::ceil<std::chrono::seconds>(latest() - now);
  return InvalidArgument("the system's clock has gone back by " + std::to_string(behind.count()) +
                         " s, so the row would expire at once; open the store again");
}

std::string EncodeExpiry(ExpiryTime expires_at) {
  std::string bytes;
  AppendFixed<int64_t>(bytes, std::chrono::nanoseconds(expires_at.time_since_epoch()).count());
  return bytes;
}

ExpiryTime TakeExpiry(std::string_view& stored) {
  if (stored.size() < sizeof(int64_t)) return kNeverExpires;
  stored.remove_suffix(sizeof(int64_t));
  return ExpiryTime(std::chrono::nanoseconds(LoadFixed<int64_t>(stored.data() + stored.size())));
}

void DropExpiredRows(std::string mark, const std::shared_ptr<ExpiryClock>& clock,
                     rocksdb::ColumnFamilyOptions& options) {
  UseFilters(std::make_shared<MarkedFilters>(std::move(mark), clock), options);
  options.table_properties_collector_factories.push_back(std::make_shared<HalfLifeCollectors>());
  options.enable_blob_files = false;
}

void MarkInOptions(std::string mark, rocksdb::ColumnFamilyOptions& options) {
  UseFilters(std::make_shared<MarkedFilters>(std::move(mark), nullptr), options);
}

ExpiryTime HalfLifeOf(const rocksdb::TableProperties& file) {
  const auto found = file.user_collected_properties.find(kHalfLifeProperty);
  if (found == file.user_collected_properties.end()) return ExpiryTime::min();
  std::string_view stored = found->second;
  return TakeExpiry(stored);
}

}  // namespace warmstone
