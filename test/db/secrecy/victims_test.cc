// What a secondary cache leaves to the next process. RocksDB gives it blocks in the clear, also
// those of a database that it encrypts.

#include <filesystem>

#include "test/db/store_helpers.h"
#include "test/support/run_program.h"

namespace warmstone {
namespace {

struct VictimProcesses {
  // Each is a new process, on the same files.
  std::string Run(const std::string& way, std::vector<std::string> databases) const {
    databases.insert(databases.begin(), {VICTIM_PROGRAM_PATH, scratch.path(), way});
    const ProgramResult result = RunProgram(databases);
    INFO(result.err);
    REQUIRE(result.exit_status == 0);
    if (std::filesystem::exists(scratch / "flash")) {
      for (const auto& file : FilesOf(scratch / "flash")) {
        CHECK(file.second.find("readable value") == std::string::npos);
      }
    }
    return result.out;
  }

  ScratchDirectory scratch;
};

TEST_CASE_METHOD(VictimProcesses, "a plain database's victims are warm in the next process") {
  const std::string way = GENERATE("attach", "attach a column family", "new secondary cache",
                                   "by name", "by name, with the Env");
  CAPTURE(way);
  CHECK(Run(way, {"plain"}) == "cold, then warm\n");
  CHECK(Run(way, {"plain"}) == "warm, then warm\n");
}

TEST_CASE_METHOD(VictimProcesses, "a way in that can see the encryption refuses it") {
  const std::string way = GENERATE("attach", "attach, then encrypt", "by name, with the Env");
  CAPTURE(way);
  CHECK(Run(way, {"encrypted"}) == "refused\n");
}

TEST_CASE_METHOD(VictimProcesses, "by the other ways, encrypted victims die with their process") {
  const std::string way = GENERATE("attach a column family", "new secondary cache", "by name");
  CAPTURE(way);
  for (int process = 0; process < 2; ++process) {
    CHECK(Run(way, {"encrypted"}) == "cold, then warm\n");
  }
}

TEST_CASE_METHOD(VictimProcesses,
                 "a plain database does not vouch for an encrypted one beside it") {
  const std::string way = GENERATE("attach a column family", "new secondary cache", "by name");
  CAPTURE(way);
  CHECK(Run(way, {"plain", "encrypted"}) == "cold, then warm\ncold, then warm\n");
  CHECK(Run(way, {"plain", "encrypted"}) == "warm, then warm\ncold, then warm\n");
}

}  // namespace
}  // namespace warmstone
