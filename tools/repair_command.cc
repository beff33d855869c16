#include <fmt/format.h>
#include <rocksdb/file_system.h>

#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "db/store/repair/repair.h"
#include "tools/commands.h"
#include "tools/json_output.h"
#include "tools/progress.h"
#include "tools/service_options.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

Json LossAsJson(const Loss& loss) {
  const auto key = [](const std::optional<std::string>& bound) {
    return bound ? Json(EscapeForTerminal(*bound)) : Json();
  };
  return {{"path", loss.path},
          {"problem", loss.problem.ToString()},
          {"table", loss.table},
          {"first_key", key(loss.first_key)},
          {"last_key", key(loss.last_key)},
          {"lost", loss.what}};
}

class RepairCommand final : public StoreCommand {
 public:
  RepairCommand() : StoreCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {"repair", "DB", "Give up what is damaged, so that the store opens again",
            "It saves what can be read, keeps the damaged files aside, and says what is lost. A\n"
            "sound store stays as it is. The store must be closed.",
            "warmstone repair /data/store"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Bool("json", json_, "Print the outcome as JSON");
  }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(
        const StoreEnvironment environment,
        WithServiceOptions(Directory(*rocksdb::FileSystem::Default(), store_path()), options()));
    const Result<RepairResult> result = [&] {
      const Progress progress("checking and repairing");
      return RepairFiles(store_path(), options(), environment);
    }();
    WARMSTONE_RETURN_IF_ERROR(result.status());
    Print(*result);
    return result->losses.empty() ? Status() : WithStore([](Store& /*store*/) { return Status(); });
  }

  void Print(const RepairResult& result) const {
    Json losses = Json::array();
    std::string text;
    for (const Loss& loss : result.losses) {
      losses.push_back(LossAsJson(loss));
      text += DescribeLoss(loss) + "\n";
    }
    text += result.losses.empty()
                ? "The store is sound, and nothing was changed.\n"
                : fmt::format("Repaired. The damaged files and this report are in {}.\n",
                              Quote(result.kept_directory));
    json_ ? PrintJson({{"losses", losses}, {"kept_directory", result.kept_directory}})
          : PrintOut(text);
  }

  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewRepairCommand() { return std::make_unique<RepairCommand>(); }

}  // namespace warmstone
