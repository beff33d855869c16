#include "bench/trace/trace.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "test/bench/sample_traces.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using Ids = std::vector<uint64_t>;

struct TraceFile {
  explicit TraceFile(std::string_view contents) { WriteWholeFile(path, contents); }
  std::shared_ptr<Trace> Open() const { return Unwrap(Trace::Open(path, 0)); }
  std::string Error() const { return SurveyTrace(path, 0).status().message(); }

  ScratchDirectory scratch;
  std::string path = scratch / "trace";
};

Ids Drain(Trace& trace) {
  Ids ids;
  for (TraceRequest request; trace.Next(request);) ids.push_back(request.id);
  return ids;
}

TEST_CASE("a trace may have headings, comments, quotes and other columns") {
  const TraceFile file(GENERATE("3\n0\n18446744073709551615\n", "id\n3\n0\n18446744073709551615",
                                "2024 orders;\n;\n\"key\";\n\"3\";\n0;\n18446744073709551615;\n",
                                "Time;Key;Op\n7;3.0;get\n;;\n8;0;get\n9;18446744073709551615;",
                                "# mine\n 3 \n\t\n00,,\n# more\n18446744073709551615\t\n"));
  const std::shared_ptr<Trace> trace = file.Open();
  CHECK(Drain(*trace) == Ids{3, 0, UINT64_MAX});
  CHECK_OK(trace->status());
}

TEST_CASE("ids are found under the headers that traces have, among any other cells") {
  const TraceFile file(
      GENERATE("version,time,op,size,lbn\n1,50,2a,512,3\n1,51,28,512,0\n",
               "# time, object, size, next_access_vtime\n0, 3, 70, -1\n0, 0, 80, -1\n",
               "Obj-ID\tsize\n3\t1\n0\t1\n", "object,key\n9,3\n9,0\n", ",id\n0,3\n1,0\n",
               "\"name, first\";id\n\"a;b\";3\n\"say \"\"x\"\"\n# y\";0\n",
               "name,id\n\"a,b\",3\n#N/A,0\n", "name,id\n# a,7\n\"#1\",3\n#note\n#DIV/0!,0\n",
               "id,name\n#7,out\n3,a\n0,\n", "# id, as recorded\n3\n#7\n0\n"));
  const std::shared_ptr<Trace> trace = file.Open();
  CHECK(Drain(*trace) == Ids{3, 0});
  CHECK_OK(trace->status());
}

TEST_CASE("a row with a bad id is never taken for a comment, a title or an empty row") {
  for (const char* text : {"1\n#N/A\n2\n", "\n#REF!\n2\n", "id\nNULL\n2\n", "1\n\"\"\n2\n",
                           "id,op\n#N/A,get\n", "name,id\n#12,5\n", "name,id\n;,;\n",
                           "name,id\na,x\nb,1\n", "1\n\ufeff2\n", "name,id\n\"a,1\nb,2\n"}) {
    CAPTURE(text);
    CHECK_CONTAINS(TraceFile(text).Error(), "trace:2: ");
  }
}

TEST_CASE("a line that is no id is an error with its number, even the first") {
  for (const std::string line :
       {"-5", "1.5", "1e3", "12x", "1,234", "1 2", "99999999999999999999"}) {
    CHECK_CONTAINS(TraceFile(line + "\n1\n").Error(), "trace:1: ");
  }
  CHECK_CONTAINS(TraceFile("1\n\nid\n2").Error(), "trace:3: ");
  CHECK_CONTAINS(TraceFile("a\nb\nc\nd\ne\n1").Error(), ":5: ");
  for (const char* text :
       {"time,op\n1,2\n", "id,key\n1,2\n", "time,id\n1,\n", "time,id\n1,2,3\n"}) {
    CHECK_CONTAINS(TraceFile(text).Error(), "trace:2: ");
  }
  CHECK_CONTAINS(TraceFile("id\n").Error(), "without any id");
}

TEST_CASE("a survey stops at the limit") {
  const TraceSurvey survey = Unwrap(SurveyTrace(TraceFile("id\n4\n9\n2\n77\nbad").path, 3));
  CHECK(survey.requests == 3);
  CHECK(survey.largest_id == 9);
  CHECK(survey.headings_skipped == 1);
}

TEST_CASE("threads that share a trace get each id once") {
  Ids all(50'000);
  std::iota(all.begin(), all.end(), 0);
  std::string text;
  for (const uint64_t id : all) text += std::to_string(id) + "\n";
  const TraceFile file(text);
  const std::shared_ptr<Trace> trace = file.Open();

  Ids other;
  std::thread thread([&] { other = Drain(*trace); });
  const Ids own = Drain(*trace);
  thread.join();
  Ids merged(own.size() + other.size());
  std::merge(own.begin(), own.end(), other.begin(), other.end(), merged.begin());
  CHECK((merged == all));
}

std::vector<TraceRequest> AllRequests(const TraceFile& file) {
  const std::shared_ptr<Trace> trace = file.Open();
  std::vector<TraceRequest> requests;
  for (TraceRequest request; trace->Next(request);) requests.push_back(request);
  REQUIRE_OK(trace->status());
  return requests;
}

TEST_CASE("oracleGeneral is known by its contents, and read across buffers") {
  // These times start a file with a byte-order mark of UTF-16, and with digits.
  const uint32_t time = GENERATE(0U, 0xfeffU, 0x0a333231U);
  const int64_t next = GENERATE(int64_t{-1}, int64_t{7}, int64_t{INT64_MAX});
  std::string records;
  for (uint32_t i = 0; i < 6000; ++i) records += OracleGeneralRecord(UINT64_MAX - i, i, next, time);
  const TraceFile file(GENERATE(false, true) ? Compressed(records) : records);
  const std::vector<TraceRequest> requests = AllRequests(file);
  REQUIRE(requests.size() == 6000);
  uint64_t index = 0;
  CHECK(std::all_of(requests.begin(), requests.end(), [&index](const TraceRequest& request) {
    return request.id == UINT64_MAX - index && request.value_bytes == index++;
  }));
  CHECK(Unwrap(SurveyTrace(file.path, 1)).format == TraceFormat::kOracleGeneral);
}

TEST_CASE("a bad oracleGeneral record is an error with its number") {
  const std::string good = OracleGeneralRecord(1, 100);
  CHECK_CONTAINS(TraceFile(good + good.substr(0, 23)).Error(), "record 2: the file ends");
  CHECK_CONTAINS(TraceFile(good + "x" + good + good).Error(), "record 2: damaged");
  CHECK_CONTAINS(TraceFile(good + OracleGeneralRecord(1, 1, -7)).Error(), "record 2: damaged");
  CHECK_CONTAINS(TraceFile(OracleGeneralRecord(1, UINT32_MAX)).Error(), "record 1: a value");
  const std::string compressed = Compressed(good + good);
  CHECK_CONTAINS(TraceFile(compressed.substr(0, compressed.size() - 2)).Error(), "cut short");
}

TEST_CASE("a Twitter trace has keys, sizes and operations") {
  const std::string text = GENERATE(
      "0,a,3,10,1,get,0\n1,b,c,2,0,1,gets,0\n2,a,3,0,1,set,60\n3,a,3,0,1,delete,0\n",
      "Cluster 52\r\ntime;key;key size;value size;client;op;ttl\r\n0;a;3;10.0;1;GET;0\r\n;;;\r\n"
      "1;\"b,c\";2;0;1;gets;0;\r\n2; a ;3;0;1;\"set\";60\r\n3;a;3;0;1;delete;0");
  const TraceFile file(GENERATE(false, true) ? Compressed(text) : text);
  const std::vector<TraceRequest> requests = AllRequests(file);
  REQUIRE(requests.size() == 4);
  CHECK(requests[0].key == "a  ");
  CHECK((requests[0].value_bytes == 10U));
  CHECK(requests[1].key == "b,c");
  CHECK_FALSE(requests[1].value_bytes.has_value());
  CHECK(requests[2].operation == TraceOperation::kPut);
  CHECK((requests[2].value_bytes == 0U));
  CHECK(requests[3].operation == TraceOperation::kDelete);
  CHECK(Unwrap(SurveyTrace(file.path, 0)).writes == 2);
}

TEST_CASE("a Twitter trace is quoted as any CSV") {
  const std::vector<TraceRequest> requests =
      AllRequests(TraceFile("0,\"1,\"\"a\"\"\",1,10,\"x,y\",get,0\n#N/A,b,1,10,1,set,0\n"));
  REQUIRE(requests.size() == 2);
  CHECK(requests[0].key == "1,\"a\"");
  CHECK(requests[1].key == "b");
}

TEST_CASE("a bad line of a Twitter trace is an error, even the first") {
  const std::string good = "0,a,3,10,1,get,0\n";
  for (const std::string bad : {"0,a,3,10,1,fetch,0\n", "0,a,3,-1,1,get,0\n", "0,,3,10,1,get,0\n",
                                "0,a,65537,1,1,set,0\n", "0,a,3,1073741825,1,set,0\n"}) {
    CHECK_CONTAINS(TraceFile(bad + good).Error(), "trace:1: ");
    CHECK_CONTAINS(TraceFile(good + bad).Error(), "trace:2: ");
  }
  CHECK_CONTAINS(TraceFile("1," + good).Error(), "trace:1: ");
  CHECK_CONTAINS(TraceFile(",a,3,10,1,get,0\n" + good).Error(), "trace:1: ");
  CHECK_CONTAINS(TraceFile("t,key,k,v,c,op,ttl\n0,a,3,10,1,fetch,0\n" + good).Error(), "trace:2: ");
  CHECK_CONTAINS(TraceFile(good + "17\n").Error(), "trace:2: ");
}

}  // namespace
}  // namespace warmstone
