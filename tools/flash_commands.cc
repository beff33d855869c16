#include "tools/flash_commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cache/flash_admin.h"
#include "cache/volume/flash_path.h"
#include "cli/console.h"
#include "cli/flash_flags.h"
#include "db/tier/flash_division.h"
#include "device/permissions.h"
#include "tools/json_output.h"
#include "util/errors.h"
#include "util/path.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

bool IsBlockDevice(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_block_file(path, ignored);
}

bool Names(const FlashSettings& settings, std::string_view name) {
  return std::any_of(settings.begin(), settings.end(), [name](const auto& setting) {
    return setting.first == name && !Trim(setting.second).empty();
  });
}

// Does one thing to each flash path, and goes on past those that fail. It takes all the flash
// flags, so that one flag file serves every program.
class FlashCommand : public Command {
 public:
  void AddFlags(FlagSet& flags) override {
    flags.Bool("json", json_, "Print the outcome as JSON");
    flags.Group("Flash");
    flash_.AddTo(flags);
  }

  Status Prepare(const std::vector<std::string>& operands) override {
    FlashSettings settings = flash_.settings();
    if (Names(settings, "path") == !operands.empty()) {
      return InvalidArgument("name the flash paths, either as operands or in --flash_path");
    }
    std::string paths;
    for (const std::string& operand : operands) {
      if (operand.find(',') != std::string::npos) {
        return InvalidArgument(Quote(operand) + " has a comma; give each path as an operand");
      }
      paths.append(operand).append(&operand == &operands.back() ? "" : ",");
    }
    if (!operands.empty()) settings.emplace_back("path", paths);

    // The parser wants a size, which here is optional: 0 stands for none.
    const bool sized = Names(settings, "size");
    if (!sized) settings.emplace_back("size", std::to_string(kMaxFlashDeviceBytes));
    const Result<FlashOptions> options = ParseFlashSettings(settings);
    if (!options.ok()) return options.status();
    for (const FlashDevice& device : options->devices) {
      const FlashDevice whole{device.path, sized ? device.size_bytes : 0};
      WARMSTONE_RETURN_IF_ERROR(Check(whole));
      const std::vector<std::string> shares = ListSharesIn(whole.path);  // Of `run --processes`.
      if (shares.empty()) devices_.push_back(whole);
      for (const std::string& path : shares)
        devices_.push_back({path, whole.size_bytes / shares.size()});
    }
    return {};
  }

  int Run() override {
    int exit_status = kExitDone;
    Json report = Json::array();
    for (const FlashDevice& device : devices_) {
      Json facts = {{"path", device.path}};
      const Result<std::string> text = Apply(device, facts);
      if (!text.ok()) {
        PrintDiagnostic("error", text.status().message());
        facts["error"] = text.status().message();
        exit_status = kExitFailed;
      } else if (!json_) {
        PrintOut(fmt::format("{}: {}\n", EscapeForTerminal(device.path), *text));
      }
      report.push_back(std::move(facts));
    }
    if (json_) PrintJson({{"devices", report}});
    return exit_status;
  }

 private:
  // Before any path is touched. Failure is wrong usage.
  virtual Status Check(const FlashDevice& /*device*/) const { return {}; }
  // Returns the outcome in words, and adds it to `facts`.
  virtual Result<std::string> Apply(const FlashDevice& device, Json& facts) const = 0;

  bool json_ = false;
  FlashFlags flash_;
  std::vector<FlashDevice> devices_;
};

class InfoCommand final : public FlashCommand {
  CommandHelp Help() const override {
    return {"flash info", "PATH...", "Show the size and use of a flash cache",
            "It changes nothing, and works beside a running store.",
            "warmstone flash info /mnt/nvme/cache"};
  }

  Result<std::string> Apply(const FlashDevice& device, Json& facts) const override {
    const Result<FlashInfo> info = InspectFlash(device.path);
    if (!info.ok()) return info.status();
    facts.update({{"block_device", info->block_device},
                  {"format_version", info->format_version},
                  {"sound", info->sound},
                  {"size_bytes", info->size_bytes},
                  {"region_bytes", info->region_bytes},
                  {"regions", info->regions},
                  {"regions_used", info->regions_used},
                  {"entries_written", info->entries_written}});
    if (!info->sound) {
      return std::string("a flash cache whose header is damaged or of another format version");
    }
    return fmt::format(
        "a flash cache {}\n"
        "  Format version   {}\n"
        "  Size             {}\n"
        "  Regions          {} of {} used, {} each\n"
        "  Entries          {} at the last checkpoint",
        info->block_device ? "on a block device" : "in a directory", info->format_version,
        FormatSize(info->size_bytes), info->regions_used, info->regions,
        FormatSize(info->region_bytes), info->entries_written);
  }
};

class FormatCommand final : public FlashCommand {
  CommandHelp Help() const override {
    return {"flash format", "PATH...",
            "Claim a block device, or prepare a directory, for the cache",
            "A sound cache is left as it is, so this is safe to run at every boot. A block device\n"
            "that holds something else, such as a file system, is refused. Without --flash_size,\n"
            "all of a block device is taken.",
            "warmstone flash format /dev/disk/by-partlabel/warmstone"};
  }

  void AddFlags(FlagSet& flags) override {
    flags.Bool("force", force_, "Overwrite a block device that holds something else");
    FlashCommand::AddFlags(flags);
  }

  Status Check(const FlashDevice& device) const override {
    // A missing path may be a device that has not appeared, which is a failure and not the user's.
    std::error_code ignored;
    if (device.size_bytes != 0 || !std::filesystem::is_directory(device.path, ignored)) return {};
    return InvalidArgument("the directory " + Quote(device.path) + " needs --flash_size");
  }

  Result<std::string> Apply(const FlashDevice& device, Json& facts) const override {
    const Result<bool> formatted = Format(device);
    if (!formatted.ok()) return formatted.status();
    const Result<FlashInfo> info = InspectFlash(device.path);
    if (!info.ok()) return info.status();
    facts.update({{"formatted", *formatted}, {"size_bytes", info->size_bytes}});
    return (*formatted ? "formatted as a flash cache of "
                       : "left alone: already a flash cache of ") +
           FormatSize(info->size_bytes);
  }

  Result<bool> Format(const FlashDevice& device) const {
    std::error_code error;
    if (device.size_bytes == 0 && !std::filesystem::exists(device.path, error) && !error) {
      return Status(StatusCode::kNotFound,
                    Quote(device.path) + " does not exist; a new directory needs --flash_size");
    }
    Result<bool> formatted = FormatFlash(device, force_);
    if (formatted.value_or(false) && !IsBlockDevice(device.path)) {
      // At boot, root prepares the directory of a service.
      WARMSTONE_ASSIGN_OR_RETURN(const StorePermissions directory,
                                 ReadPermissions(CanonicalPath(device.path)));
      WARMSTONE_RETURN_IF_ERROR(
          GiveToOwner(device.path + "/" + std::string(kFlashFileName), directory.inside));
    }
    const Status& status = formatted.status();
    if (status.code() == StatusCode::kAlreadyExists && IsBlockDevice(device.path)) {
      return Status(status.code(), status.message() + "; --force DESTROYS it");
    }
    if (status.code() == StatusCode::kBusy) {
      // A store got there first, which is no reason to fail a boot.
      const Result<FlashInfo> info = InspectFlash(device.path);
      if (info.ok() && info->sound) return false;
    }
    return formatted;
  }

  bool force_ = false;
};

class ClearCommand final : public FlashCommand {
  CommandHelp Help() const override {
    return {"flash clear", "PATH...", "Empty a flash cache",
            "Nothing that it held can then be read from the block device or the flash file. The\n"
            "store that uses it must be closed, and loses nothing but warmth.",
            "warmstone flash clear /mnt/nvme/cache"};
  }

  Result<std::string> Apply(const FlashDevice& device, Json& facts) const override {
    WARMSTONE_RETURN_IF_ERROR(ClearFlash(device.path));
    facts["cleared"] = true;
    return std::string("cleared");
  }
};

}  // namespace

std::unique_ptr<Command> NewFlashInfoCommand() { return std::make_unique<InfoCommand>(); }
std::unique_ptr<Command> NewFlashFormatCommand() { return std::make_unique<FormatCommand>(); }
std::unique_ptr<Command> NewFlashClearCommand() { return std::make_unique<ClearCommand>(); }

}  // namespace warmstone
