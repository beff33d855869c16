// What users type, and the text files that they bring.
#include <algorithm>

#include "bench/trace/trace.h"
#include "bench/ycsb/properties.h"
#include "cache/flash_settings.h"
#include "cli/csv.h"
#include "cli/gflags_spelling.h"
#include "device/emulation/device_profile.h"
#include "test/bench/sample_traces.h"
#include "test/fuzz/fuzz_target.h"
#include "test/support/scratch_directory.h"
#include "util/units.h"
#include "warmstone/options.h"

namespace warmstone {
namespace {

template <typename T>
bool Accepted(const Result<T>& result) {
  Expect(result.ok() || !result.status().message().empty(), "an error names its cause");
  return result.ok();
}

bool FuzzSize(std::string_view input) {
  const Result<uint64_t> bytes = ParseSize(input);
  if (!Accepted(bytes)) return false;
  Expect(ParseSize(std::to_string(*bytes)).value_or(~*bytes) == *bytes, "a size reads back");
  Expect(!FormatSize(*bytes).empty(), "a size can be shown");
  return true;
}

bool FuzzFlashSettings(std::string_view input) {
  const Result<FlashOptions> options = FlashOptions::Parse(input);
  if (!Accepted(options)) return false;
  Expect(ValidateFlashOptions(*options).ok(), "parsed settings are valid");
  return true;
}

bool FuzzDeviceProfile(std::string_view input) {
  const Result<DeviceProfile> profile = DeviceProfile::Parse(input);
  if (!Accepted(profile)) return false;
  Expect(DeviceProfile::Parse(profile->name).ok(), "a profile's name reads back");
  Expect(profile->drives > 0 && profile->stripe_bytes > 0, "a profile has drives and stripes");
  for (const AccessCosts& costs : {profile->read, profile->write}) {
    Expect(costs.latency >= Duration() && costs.operations_per_second >= 0 &&
               costs.bytes_per_second >= 0,
           "no cost is negative");
  }
  return true;
}

std::string FileWith(std::string_view contents) {
  static const ScratchDirectory directory;
  WriteWholeFile(directory / "input", contents);
  return directory / "input";
}

bool FuzzCsv(std::string_view input) {
  CsvSplitter splitter;
  const Result<CsvSplitter::Cells> cells = splitter.Split(input, ',');
  if (!Accepted(cells)) return false;
  std::string written;
  for (const std::string_view cell : *cells) {
    AppendCsvCell(EscapeFormula(cell), written);
    written += ',';
  }
  written.pop_back();
  CsvSplitter again;
  Expect(std::ranges::equal(again.Split(written, ',').value_or({}), *cells, {}, UnescapeFormula),
         "cells read back");
  return true;
}

bool FuzzTrace(std::string_view input) {
  constexpr uint64_t kMostRequests = 10'000;
  const Result<std::shared_ptr<Trace>> opened = Trace::Open(FileWith(input), kMostRequests);
  if (!Accepted(opened)) return false;
  Trace& trace = **opened;
  for (TraceRequest request; trace.Next(request);) {
    Expect(request.key.size() <= kMaxKeyBytes && request.value_bytes.value_or(0) <= kMaxValueBytes,
           "a store would take the request");
  }
  if (!trace.status().ok()) return Accepted(Result<bool>(trace.status()));
  const uint64_t count = trace.survey().requests;
  Expect(count > 0 && count <= kMostRequests, "a trace has requests, up to the limit");
  return true;
}

bool FuzzYcsbProperties(std::string_view input) {
  YcsbOverrides overrides;
  if (const Status read = overrides.Read(FileWith(input)); !read.ok()) {
    return Accepted(Result<bool>(read));
  }
  const Result<YcsbProperties> properties = overrides.Over(CoreYcsbWorkload('e'));
  if (!Accepted(properties)) return false;
  Expect(properties->minscanlength > 0 && properties->minscanlength <= properties->maxscanlength &&
             properties->fieldcount > 0 && properties->readproportion >= 0,
         "accepted properties describe a workload");
  return true;
}

// The input must not send the parser to other files.
bool NamesAnotherFile(const std::string& path) {
  Result<TextFile> file = TextFile::Open(path);
  while (file.ok() && file->Next()) {
    if (file->line().find("flagfile") != std::string_view::npos) return true;
  }
  return false;
}

bool FuzzFlagFile(std::string_view input) {
  const std::string path = FileWith(input);
  if (NamesAnotherFile(path)) return false;
  const std::vector<Flag> flags = {
      {"flagfile", "FILE"}, {"undefok", "NAMES"}, {"cache_size", "N"}, {"sync", ""}};
  const std::vector<std::string> arguments = {"--flagfile=" + path};
  const Result<PlainArguments> plain = RewriteGflagsSpellings(arguments, flags);
  if (!Accepted(plain)) return false;
  for (const FlagAssignment& flag : plain->assignments) {
    Expect(flag.name == "cache_size" ||
               (flag.name == "sync" && (flag.value == "true" || flag.value == "false")),
           "only known flags come through, in their plain spelling");
  }
  return true;
}

// Plain, as UTF-16, and compressed.
std::vector<std::string> InEachEncoding(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char character : text) wide += {character, '\0'};
  return {text, wide, Compressed(text)};
}

}  // namespace

std::vector<FuzzTarget> TextTargets() {
  const std::string records = OracleGeneralRecord(17, 4096, 2) + OracleGeneralRecord(17, 4096);
  return {
      {"size", FuzzSize, {"64M", "1.5 GiB", "67108864", "16383P"}},
      {"flash_settings",
       FuzzFlashSettings,
       {"id=warmstone;path=/a,/b;size=64M,1.5G;index_memory=4M;mode=blocks;write_budget=3dwpd",
        "path=a;size=16T;admission=second_hit;scans=never;write_budget=500G/day;required=true"}},
      {"device_profile",
       FuzzDeviceProfile,
       {"hdd:12", "ssd:8,channel=2G/s", "custom:4,latency=90us,iops=400k,bandwidth=3G/s"}},
      {"csv", FuzzCsv, {"a,\"b,\"\"c\r\n\",,'=1, -2"}},
      {"trace", FuzzTrace, InEachEncoding("time,id\r\n1,17\r\n# comment\n\n2,\"18\"\n3,19"), 2000},
      {"twitter_trace", FuzzTrace,
       InEachEncoding("0,a:b,9,120,1,get,0\r\n1,c,d,4,7,2,set,60\n2,a:b,9,0,1,delete,0"), 1000},
      {"oracle_general_trace", FuzzTrace, {records, Compressed(records)}, 1000},
      {"ycsb_properties", FuzzYcsbProperties,
       InEachEncoding("# e\nrecordcount=10\r\nmaxscanlength : \\\n 7\nreadproportion .5\na.b=c"),
       1000},
      {"flag_file", FuzzFlagFile,
       InEachEncoding("# run\n--cache-size=1G\r\n-nosync\n--x=1\n--undefok=x"), 2000},
  };
}

}  // namespace warmstone
