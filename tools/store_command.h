// What the commands of the form "warmstone COMMAND DB ..." share.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flash_flags.h"
#include "tools/command.h"
#include "warmstone/store.h"

namespace warmstone {

// The help's operands start with DB, and their number is checked against it.
class StoreCommand : public Command {
 public:
  enum class Role {
    kReader,   // Works beside a running writer, and changes no file and no flash.
    kWriter,   // Needs the store closed.
    kCreator,  // A writer that makes a missing store, unless told not to.
  };

  explicit StoreCommand(Role role) : role_(role) {}

  void AddFlags(FlagSet& flags) final;
  void AddHiddenFlags(FlagSet& flags) final;
  Status Prepare(const std::vector<std::string>& operands) final;
  int Run() final;

 protected:
  virtual void AddOwnFlags(FlagSet& /*flags*/) {}
  // Takes the operands after DB once the flags are set, and changes nothing outside. Failure is
  // wrong usage.
  virtual Status TakeOperands(std::span<const std::string> /*operands*/) { return {}; }
  // Does the work. A failure is printed, and ends the program with kExitFailed.
  virtual Status Execute() = 0;

  // DB, as it was typed.
  const std::string& directory() const { return directory_; }
  // Where that led when the command began.
  const std::string& store_path() const { return store_path_; }
  const Options& options() const { return options_; }
  bool given(std::string_view flag) const { return flags_->given(flag); }
  // A writer's, from the --flash_* flags and the store's record.
  FlashOptions& flash() { return options_.flash; }

  // As a follower without flash for a reader. Otherwise as the writer, with the RocksDB options
  // that the store was last written with; such a store must be given to Close().
  Result<Store> Open();
  Status Close(Store& store);
  // These open the store, do the work and close it.
  Status WithStore(const std::function<Status(Store&)>& work);
  Status WithTable(std::string_view name, const std::function<Status(Store&, const Table&)>& work);
  // An unknown name is wrong usage, and the message has the nearest.
  Result<Table> FindTable(const Store& store, std::string_view name);
  // The same test before a writer's Open(), which may create a store or cost it warmth.
  Status CheckTableExists(std::string_view name);
  // Fails if output to `path` would replace one of the store's own files, or be taken for one.
  Status CheckNotStoreFile(const std::string& path) const;
  // Before a writer changes the format of `table`, so that later commands do not adopt the old one.
  void ForgetFormatOf(const Table& table);
  // Returns `reason`. If Execute() fails, the program ends with `exit_status`.
  Status ExitWith(int exit_status, Status reason);

 private:
  Status NoSuchTable(std::string_view name, const std::vector<std::string>& names);
  void KeepOptionsRecord(Store& store) const;

  const Role role_;
  const FlagSet* flags_ = nullptr;
  FlashFlags flash_flags_;
  Options options_;
  bool flash_is_recorded_ = false;
  std::string directory_;
  std::string store_path_;
  std::string options_record_;  // As a writer found it. Empty if it is to change.
  int exit_status_after_failure_ = 0;
};

}  // namespace warmstone
