// Counters and expiry, through the tool and through RocksDB's own.

#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

TEST_CASE_METHOD(ToolRig, "the tool shows counters as numbers, and stock ldb sums them too") {
  Tool(0, {"tables", "create", db, "views", "--counters"});
  Tool(0, {"tables", "create", db, "sessions", "--expire_after=1d"});
  Tool(0, {"put", db, "--table=views", "home", "300"});
  Tool(0, {"add", db, "--table=views", "home", "--", "-42"});
  CHECK(Tool(0, {"get", db, "--table=views", "home"}) == "258");
  CHECK(Tool(0, {"scan", db, "--table=views"}) == "home ==> 258\n");
  CHECK_CONTAINS(Tool(0, {"tables", db}), "expiry 1d");
  CHECK_CONTAINS(Tool(2, {"add", db, "--table=views", "home", "1.5"}), "whole number");
  CHECK_CONTAINS(Tool(1, {"add", db, "home", "1"}), "not made for counters");
  for (const std::string flag : {"--format=csv", "--format=jsonl", "--hex"}) {
    Shell(0, "rm -rf other; $w dump db --table=views " + flag +
                 " | $w load other --table=views --create_table --counters " + flag);
    CHECK(RowsIn(other, "views") == Rows{{"home", EncodeCounter(258)}});
  }
  CHECK_CONTAINS(Shell(1, "printf 'a ==> 1\\nb ==> many\\n' | $w load db --table=views"), ":2");

  if (RunProgram({"sh", "-c", "command -v ldb"}).exit_status != 0) {
    WARN("skipped: there is no ldb on PATH");
    return;
  }
  CHECK(
      Shell(0, "ldb --db=db --ignore_unknown_options --column_family=views --value_hex get home") ==
      "0x0201000000000000\n");
}

TEST_CASE_METHOD(ToolRig, "dump and load keep each row's time, in every format") {
  Tool(0, {"tables", "create", db, "sessions", "--expire_after=36h"});
  const Words put = {"put", db, "--table=sessions"};
  Tool(0, put, {"usual", "=1"});
  Tool(0, put, {"late", "2", "--expires_at=2140-02-29 13:00:00.25+01:00"});
  Tool(0, put, {"lasting", "3", "--expires_at=Never"});
  Tool(0, put, {"gone", "4", "--expires_at=2001-01-01T00:00:00Z"});
  const std::string dump = Tool(0, {"dump", db, "--table=sessions", "--json"});
  CHECK_CONTAINS(dump, R"({"key":"lasting","value":"3","expires_at":"never"}
{"key":"late","value":"2","expires_at":"2140-02-29T12:00:00.25Z"})");
  CHECK(RowsIn(db, "sessions").size() == 3);
  for (const std::string format : {"ldb", "csv", "jsonl"}) {
    const std::string dumping = "rm -rf other; $w dump db --table=sessions --format=" + format;
    Shell(0, dumping + " | $w load other --table=sessions --create_table");
    CHECK(Tool(0, {"dump", other, "--table=sessions", "--json"}) == dump);
    CHECK_CONTAINS(Shell(1, dumping + " > rows; $w load other rows"), "without --expire_after");
  }
  for (const char* time : {"2140-01-01T12:00:00", "2141-02-29T12:00:00Z", "4102444800", "soon"}) {
    WriteWholeFile(file, std::string("key,value,expires_at\nkey,value,") + time + "\n");
    CHECK_CONTAINS(Tool(1, {"load", db, file, "--table=sessions"}), "a time with its zone");
  }
  for (const std::string lifetime : {"30", "1M", "1.5s"})
    CHECK_CONTAINS(Tool(2, {"tables", "create", db, "bad", "--expire_after=" + lifetime}), "90s");
  CHECK_CONTAINS(Shell(1,
                       "$w dump db --table=sessions | $w load db --table=sessions --create_table "
                       "--expire_after=2h"),
                 "exists already");
  CHECK_CONTAINS(Shell(1, "echo 'Next row expires: never' | $w load db --table=sessions"),
                 "cut short");
}

}  // namespace
}  // namespace warmstone
