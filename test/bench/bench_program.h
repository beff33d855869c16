#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"
#include "util/text.h"
#include "warmstone/store.h"

namespace warmstone {

using Words = std::vector<std::string>;
using Rows = std::map<std::string, std::string>;

// Runs warmstone_bench, or a stand-in, on a database of a thousand keys in a scratch directory.
struct BenchProgram {
  ProgramResult Try(const Words& flags, Words command = {WARMSTONE_BENCH_PATH}) const {
    command.insert(command.end(), {"--db=" + db, "--num=1000"});
    command.insert(command.end(), flags.begin(), flags.end());
    return RunProgram(command);
  }

  // The standard output of a run that has to succeed.
  std::string Run(const Words& flags) const {
    const ProgramResult result = Try(flags);
    INFO(result.err);
    REQUIRE(result.exit_status == 0);
    return result.out;
  }

  Rows ReadRows() const {
    const Store store = Unwrap(Store::Open(db, {.create_if_missing = false}));
    Rows rows;
    Cursor cursor = store.NewCursor();
    for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
      rows.emplace(cursor.key(), cursor.value());
    }
    REQUIRE_OK(cursor.status());
    return rows;
  }

  ScratchDirectory scratch;
  std::string db = scratch / "db";
};

inline Words LinesStarting(std::string_view text, std::string_view start) {
  Words lines;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with(start)) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace warmstone
