// The commands backup and restore.

#include <fmt/format.h>

#include <filesystem>

#include "tools/commands.h"
#include "tools/upkeep_command.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// Of the table files and logs in a store's directory, and of those that it links to. It leaves out
// those that it shares with the directory `but_not_in`.
uint64_t DataBytesIn(const std::string& directory, const std::filesystem::path& but_not_in = {}) {
  uint64_t total = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::filesystem::path ending = entry->path().extension();
    if (ending != ".sst" && ending != ".blob" && ending != ".log") continue;
    std::error_code gone;
    if (!but_not_in.empty() &&
        std::filesystem::equivalent(*entry, but_not_in / entry->path().filename(), gone)) {
      continue;
    }
    const uint64_t bytes = entry->file_size(gone);
    if (!gone) total += bytes;
  }
  return total;
}

// One that copies its first operand to its second.
class CopyCommand : public UpkeepCommand {
 public:
  CopyCommand() : UpkeepCommand(Role::kReader) {}

 protected:
  Status TakeOperands(std::span<const std::string> operands) override {
    target_ = operands[0];
    return target_.empty() ? InvalidArgument("the new directory's name is empty") : Status();
  }

  std::string target_;
};

class BackupCommand final : public CopyCommand {
  CommandHelp Help() const override {
    return {"backup", "DB BACKUP", "Copy one moment of the store into a new directory",
            "The copy has all tables, placed ones too, and is checked as it is made. It works\n"
            "beside a running store, and then has every logged write that ended before it began.",
            "warmstone backup /data/store /backups/tuesday --since=/backups/monday"};
  }

  void AddOwnFlags(FlagSet& flags) override {
    flags.Text(
        "since", backup_.since, "EARLIER",
        "Share unchanged files with this backup, by hard links. Either can be deleted later");
    flags.Size("bytes_per_second", backup_.bytes_per_second, {},
               "The most to read of the store in a second; 0 for no limit");
    CopyCommand::AddOwnFlags(flags);
  }

  Status Execute() override {
    WARMSTONE_RETURN_IF_ERROR(WithStore([this](Store& store) {
      ByteProgress progress("backing up");
      backup_.progress = progress.Function();
      return store.Backup(target_, backup_);
    }));
    const uint64_t bytes = DataBytesIn(target_);
    const uint64_t copied_bytes = DataBytesIn(target_, backup_.since);
    const std::string sharing =
        backup_.since.empty() ? ""
                              : fmt::format(", of which {} is shared with {}",
                                            FormatSize(bytes - copied_bytes), Quote(backup_.since));
    Report({{"directory", target_}, {"bytes", bytes}, {"copied_bytes", copied_bytes}},
           fmt::format("Backed up {} to {}{}.\n", FormatSize(bytes), Quote(target_), sharing));
    return {};
  }

  BackupOptions backup_;
};

class RestoreCommand final : public CopyCommand {
  CommandHelp Help() const override {
    return {
        "restore", "BACKUP DB", "Make a new store from a backup",
        "DB must be missing or empty: nothing is overwritten. Each file is checked against the\n"
        "checksum that was taken with the backup.",
        "warmstone restore /backups/monday /data/restored"};
  }

  void AddOwnFlags(FlagSet& flags) override {
    flags.Bool("keep_placement", restoring_.keep_placement,
               "Put placed tables and the log in their old directories; --nokeep_placement puts "
               "all in DB");
    CopyCommand::AddOwnFlags(flags);
  }

  Status Execute() override {
    {
      const Progress progress("restoring",
                              [this] { return FormatSize(DataBytesIn(target_)) + " copied"; });
      WARMSTONE_RETURN_IF_ERROR(Store::Restore(directory(), target_, restoring_));
    }
    const uint64_t bytes = DataBytesIn(target_);
    Report({{"directory", target_}, {"bytes", bytes}},
           fmt::format("Restored {} to {}.\n", FormatSize(bytes), Quote(target_)));
    return {};
  }

  RestoreOptions restoring_;
};

}  // namespace

std::unique_ptr<Command> NewBackupCommand() { return std::make_unique<BackupCommand>(); }
std::unique_ptr<Command> NewRestoreCommand() { return std::make_unique<RestoreCommand>(); }

}  // namespace warmstone
