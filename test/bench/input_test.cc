#include <algorithm>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "bench/flags/command_line.h"
#include "bench/plan/plan.h"
#include "bench/trace/id_trace.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using Ids = std::vector<uint64_t>;
using Words = std::vector<std::string>;

struct TraceFile {
  explicit TraceFile(std::string_view contents) { WriteWholeFile(path, contents); }
  TextFile Open() const { return Unwrap(TextFile::Open(path)); }

  ScratchDirectory scratch;
  std::string path = scratch / "trace";
};

Ids Drain(IdTrace& trace) {
  Ids ids;
  while (const std::optional<uint64_t> id = trace.Next()) ids.push_back(*id);
  return ids;
}

TEST_CASE("a trace may have headings, comments, quotes and other columns") {
  const TraceFile file(GENERATE("3\n0\n18446744073709551615\n", "id\n3\n0\n18446744073709551615",
                                "2024 orders;\n;\n\"key\";\n\"3\";\n0;\n18446744073709551615;\n",
                                "Time;Key;Op\n7;3.0;get\n;;\n8;0;get\n9;18446744073709551615;",
                                "# mine\n 3 \n\t\n00,,\n# more\n18446744073709551615\t\n"));
  IdTrace trace(file.Open(), 0);
  CHECK(Drain(trace) == Ids{3, 0, UINT64_MAX});
  CHECK_OK(trace.status());
}

TEST_CASE("a line that is no id is an error with its number, even the first") {
  for (const std::string line :
       {"-5", "1.5", "1e3", "12x", "1,234", "1 2", "99999999999999999999"}) {
    CHECK_CONTAINS(SurveyTrace(TraceFile(line + "\n1\n").path, 0).status().message(), "trace:1: ");
  }
  CHECK_CONTAINS(SurveyTrace(TraceFile("1\n\nid\n2").path, 0).status().message(), "trace:3: ");
  CHECK_CONTAINS(SurveyTrace(TraceFile("a\nb\nc\nd\ne\n1").path, 0).status().message(), ":5: ");
  for (const char* text :
       {"time,op\n1,2\n", "id,key\n1,2\n", "time,id\n1,\n", "time,id\n1,2,3\n"}) {
    CHECK_CONTAINS(SurveyTrace(TraceFile(text).path, 0).status().message(), "trace:2: ");
  }
  CHECK_CONTAINS(SurveyTrace(TraceFile("id\n").path, 0).status().message(), "without any id");
}

TEST_CASE("a survey stops at the limit") {
  const TraceSurvey survey = Unwrap(SurveyTrace(TraceFile("id\n4\n9\n2\n77\nbad").path, 3));
  CHECK(survey.ids == 3);
  CHECK(survey.largest_id == 9);
  CHECK(survey.headings_skipped == 1);
}

TEST_CASE("threads that share a trace get each id once") {
  Ids all(50'000);
  std::iota(all.begin(), all.end(), 0);
  std::string text;
  for (const uint64_t id : all) text += std::to_string(id) + "\n";
  const TraceFile file(text);
  IdTrace trace(file.Open(), 0);

  Ids other;
  std::thread thread([&] { other = Drain(trace); });
  const Ids own = Drain(trace);
  thread.join();
  Ids merged(own.size() + other.size());
  std::merge(own.begin(), own.end(), other.begin(), other.end(), merged.begin());
  CHECK((merged == all));
}

Words ConfigurationNames(const Words& arguments) {
  Words names;
  for (const Configuration& configuration : Unwrap(ParseCommandLine(arguments)).configurations) {
    names.push_back(configuration.name);
  }
  return names;
}

TEST_CASE("a configuration is named after its devices") {
  CHECK(ConfigurationNames({}) == Words{"real"});
  CHECK(ConfigurationNames({"--data_device=hdd", "--flash_path=/a", "--flash_size=4M"}) ==
        Words{"hdd+flash"});
  CHECK(ConfigurationNames({"--compare=hdd:12, hdd:12+flash,hdd+nvme,ssd,", "--flash_size=4M"}) ==
        Words{"hdd:12", "hdd:12+flash", "hdd+nvme", "ssd"});
  CHECK(ConfigurationNames({"--compare=ssd:8,channel=2G/s+flash,hdd", "--flash_size=4M"}).size() ==
        2);
  CHECK(ConfigurationNames({"--compare=hdd;latency=90us,iops=4000,bandwidth=1G/s"}).size() == 2);
}

TEST_CASE("emulation and comparison imply direct reads") {
  const auto direct = [](const Words& arguments) {
    return Unwrap(ParseCommandLine(arguments)).store.use_direct_reads;
  };
  CHECK_FALSE(direct({"--flash_path=/a", "--flash_size=4M", "--temp_device=hdd"}));
  CHECK(direct({"--flash_path=/a", "--flash_size=4M", "--flash_device=ssd"}));
  CHECK(direct({"--data_device=cloud"}));
  CHECK(direct({"--compare=real"}));
  CHECK_FALSE(direct({"--compare=hdd", "--nouse_direct_reads"}));
}

TEST_CASE("flags that do not go together are refused") {
  const auto error = [](const Words& arguments) { return MakePlan(arguments).status().message(); };
  CHECK_CONTAINS(error({"--benchmarks=replay"}), "needs --trace");
  CHECK_CONTAINS(error({"--benchmarks=replay,replay", "--trace=-"}), "only once");
  CHECK_CONTAINS(error({"--sync", "--disable_wal"}), "--disable_wal");
  CHECK_CONTAINS(error({"--compare=hdd,hdd+flash"}), "needs --flash_size");
  CHECK_CONTAINS(error({"--compare=hdd+flsah", "--flash_size=4M"}), "did you mean 'flash'");
  CHECK_CONTAINS(error({"--compare=ssd", "--data_device=hdd"}), "--data_device");
  CHECK_CONTAINS(error({"readrandom"}), "--benchmarks");
}

}  // namespace
}  // namespace warmstone
