// Runs the warmstone program on stores in a scratch directory.
#pragma once

#include <string>
#include <vector>

#include "test/db/store_helpers.h"
#include "test/support/run_program.h"

namespace warmstone {

using Words = std::vector<std::string>;

struct ToolRig {
  // `command` must end with `exit_status`. Returns its standard output after success, and its
  // standard error otherwise.
  static std::string Expect(int exit_status, const Words& command) {
    const ProgramResult result = RunProgram(command);
    const std::string start_of_output = result.out.substr(0, 500);
    CAPTURE(command, start_of_output, result.err);
    REQUIRE(result.exit_status == exit_status);
    return exit_status == 0 ? result.out : result.err;
  }

  static std::string Tool(int exit_status, Words arguments, const Words& more = {}) {
    arguments.insert(arguments.begin(), WARMSTONE_TOOL_PATH);
    arguments.insert(arguments.end(), more.begin(), more.end());
    return Expect(exit_status, arguments);
  }

  // In the scratch directory, with the program as $w.
  std::string Shell(int exit_status, const std::string& script) const {
    return Expect(exit_status, {"bash", "-c", "set -o pipefail; w=$0; cd \"$1\"; " + script,
                                WARMSTONE_TOOL_PATH, scratch.path()});
  }

  static void Fill(const std::string& directory, const Rows& rows) {
    Store store = Unwrap(Store::Open(directory));
    Batch batch;
    for (const auto& [key, value] : rows) batch.Put(key, value);
    REQUIRE_OK(store.Write(batch));
    REQUIRE_OK(store.Flush());
  }

  static Rows RowsIn(const std::string& directory, const std::string& table = "default") {
    const Store store = Unwrap(Store::Open(directory, FollowerOptions()));
    return RowsOf(Unwrap(store.OpenTable(table)).NewCursor());
  }

  ScratchDirectory scratch;
  const std::string db = scratch / "db";
  const std::string other = scratch / "other";
  const std::string file = scratch / "rows";
};

}  // namespace warmstone
