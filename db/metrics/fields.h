// The one list of the figures in Statistics. Prometheus text, the saved file and the tool's output
// all follow from it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "warmstone/statistics.h"

namespace warmstone {

// Bits that say what kind of figure a field is, and when it is known.
enum FieldTrait : unsigned {
  kCount = 0,
  kGauge = 1,  // It can fall.
  kStoreOnly = 2,
  kTimed = 4,
  kFlashByTable = 8,
};

template <typename Record, typename Value = uint64_t>
struct Field {
  Value& In(Record& record) const { return locate(record); }
  const Value& In(const Record& record) const { return locate(const_cast<Record&>(record)); }

  bool KnownIn(const Statistics& all) const {
    return !((traits & kStoreOnly) != 0 && all.attached) &&
           !((traits & kTimed) != 0 && !all.timed) &&
           !((traits & kFlashByTable) != 0 && !all.flash_by_table);
  }
  // The part of the name before the dot; empty if it has none.
  std::string_view group() const {
    const size_t dot = name.find('.');
    return dot == std::string_view::npos ? "" : name.substr(0, dot);
  }
  bool is_gauge() const { return (traits & kGauge) != 0; }
  bool is_bytes() const { return name.find("bytes") != std::string_view::npos; }
  bool is_nanoseconds() const { return name.ends_with("nanoseconds"); }

  std::string_view name;  // The member's, such as "flash.hits".
  unsigned traits;
  std::string_view help;
  Value& (*locate)(Record&);
};

// Those of one struct. Fields that share the part of their name before the dot are adjacent.
template <typename Record>
struct Fields {
  std::span<const Field<Record>> numbers;
  std::span<const Field<Record, Latencies>> histograms;
};

Fields<Statistics> StoreFields();
Fields<TableStatistics> TableFields();
Fields<FlashDeviceStatistics> DeviceFields();

// One more metric for the text of FormatPrometheus(), whose `database` this is.
std::string FormatPrometheusGauge(const std::string& name, std::string_view help,
                                  std::string_view database, uint64_t value);

}  // namespace warmstone
