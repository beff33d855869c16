// YCSB's core workload, as its properties files describe it.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "warmstone/status.h"

namespace warmstone {

// With YCSB's names and defaults.
struct YcsbProperties {
  int64_t recordcount = 0;     // 0 leaves it to --num.
  int64_t operationcount = 0;  // Of all clients together. 0 leaves it to the flags.
  int64_t maxexecutiontime = 0;

  int64_t fieldcount = 10;
  int64_t fieldlength = 100;
  int64_t minfieldlength = 1;
  std::string fieldlengthdistribution = "constant";
  bool readallfields = true;
  bool writeallfields = false;
  std::string insertorder = "hashed";
  int64_t zeropadding = 1;

  double readproportion = 0.95;
  double updateproportion = 0.05;
  double insertproportion = 0;
  double scanproportion = 0;
  double readmodifywriteproportion = 0;

  std::string requestdistribution = "uniform";
  double hotspotdatafraction = 0.2;
  double hotspotopnfraction = 0.8;
  int64_t minscanlength = 1;
  int64_t maxscanlength = 1000;
  std::string scanlengthdistribution = "uniform";
};

// Workload 'a' to 'f'. Any other letter gives the defaults.
YcsbProperties CoreYcsbWorkload(char letter);

// What some properties files say, to be laid over any workload.
class YcsbOverrides {
 public:
  // Takes Java's syntax. A later value replaces an earlier one. An error names the file and line.
  Status Read(const std::string& path);

  // Fails if the values do not go together.
  Result<YcsbProperties> Over(YcsbProperties base) const;
  // One for each title, and each property that would have changed a YCSB run but does nothing here.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<std::pair<std::string, std::string>> values_;
  std::vector<std::string> warnings_;
};

}  // namespace warmstone
