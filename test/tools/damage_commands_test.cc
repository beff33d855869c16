// Runs each command on a store with each file damaged in turn.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "test/faults/specimen.h"
#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

std::string AsDump(const Rows& rows) {
  std::string text;
  for (const auto& [key, value] : rows) text += key + " ==> " + value + "\n";
  return text + "Keys in range: " + std::to_string(rows.size()) + "\n";
}

TEST_CASE_METHOD(ToolRig, "each command on a damaged store is right, or names the file") {
  const Specimen specimen(scratch, GENERATE(Specimen::Ending::kClosed, Specimen::Ending::kKilled));
  const Rows& rows = specimen.rows().at("default");
  int repairs = 0;
  for (const Damage& damage : specimen.ListDamages(5000)) {
    if (specimen.HitsOnlyTail(damage)) continue;
    INFO(damage.ToString());
    specimen.Reset();
    damage.Do(db);
    std::filesystem::remove_all(other);
    bool refused = false;
    const auto run = [&](Words command, const std::optional<std::string>& answer = {}) {
      command.insert(command.begin(), WARMSTONE_TOOL_PATH);
      const ProgramResult result = RunProgram(command);
      CAPTURE(command, result.err);
      if (result.exit_status == 0) {
        CHECK(result.out == answer.value_or(result.out));
      } else {
        CHECK(result.exit_status == 1);
        CHECK_CONTAINS(result.err, damage.is_of_options() ? "OPTIONS" : damage.file);
        refused = true;
      }
      return result.exit_status == 0;
    };
    run({"get", db, rows.begin()->first}, rows.begin()->second);
    run({"dump", db}, AsDump(rows));
    run({"tables", "list", db});
    run({"backup", db, other});
    run({"check", db});
    run({"put", db, rows.begin()->first, rows.begin()->second});
    const bool compacted = run({"compact", db});
    run({"dump", db}, AsDump(rows));
    // One bit can make the version of WARMSTONE look newer.
    const bool of_version = damage.file == "WARMSTONE" && damage.offset == 10;
    if (!refused || damage.is_of_options() || of_version) continue;
    // A compaction does not read a block that a range delete covers, and so may mend the store.
    if (compacted && damage.file.ends_with(".sst") &&
        !std::filesystem::exists(db + "/" + damage.file)) {
      Tool(0, {"check", db});
      continue;
    }

    const nlohmann::json outcome = nlohmann::json::parse(Tool(0, {"repair", db, "--json"}));
    CHECK(outcome.at("losses").at(0).at("path") == db + "/" + damage.file);
    Tool(0, {"check", db});
    CHECK_CONTAINS(Tool(0, {"repair", db}), "nothing was changed");
    ++repairs;
  }
  CHECK(repairs > 10);
}

}  // namespace
}  // namespace warmstone
