#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "cache/flash_cache.h"
#include "cache/volume/flash_path.h"
#include "cli/console.h"
#include "cli/flash_flags.h"
#include "db/preload/settings.h"
#include "db/tier/flash_division.h"
#include "tools/commands.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone {
namespace {

// As a shell has them.
constexpr int kExitCannotRun = 126;
constexpr int kExitNoSuchProgram = 127;

// Where it is installed, or where it was built.
Result<std::string> FindPreloadedLibrary() {
  constexpr std::string_view kName = "libwarmstone_preload.so";
  std::error_code error;
  const auto programs = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  for (const char* const folder : {WARMSTONE_BIN_TO_LIB, ".."}) {
    const std::string path = (programs / folder / kName).lexically_normal();
    if (::access(path.c_str(), R_OK) != 0) continue;
    if (path.find_first_of(" :") == std::string::npos) return path;
    return InvalidArgument("LD_PRELOAD cannot name " + Quote(path) + ", for its space or colon");
  }
  return Status(StatusCode::kNotFound,
                fmt::format("{} is not in {}; building it takes libcrypto.a and libzstd.a", kName,
                            (programs / WARMSTONE_BIN_TO_LIB).lexically_normal().string()));
}

class RunProgramCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {
        "run", "-- PROGRAM [ARGUMENT...]", "Run an unmodified RocksDB program with flash",
        "The program takes this command's place, with a library preloaded that caches its\n"
        "table files. Without flash its reads are only sampled. Either way 'stats', 'report'\n"
        "and 'advise' then work on its database's directory. It caches only blocks, so\n"
        "--flash_mode=auto means blocks here, and victim is refused.",
        "warmstone run --flash_path=/mnt/nvme/cache --flash_size=500G -- kvrocks -c kvrocks.conf"};
  }

  void AddFlags(FlagSet& flags) override {
    flags_ = &flags;
    flags.Integer("processes", processes_, {1, kMostFlashProcesses},
                  "Divide the flash equally among this many processes that read databases");
    flags.Group("Flash");
    flash_.AddTo(flags);
  }

  Status Prepare(const std::vector<std::string>& operands) override {
    if (operands.empty()) return InvalidArgument("name the program to run, after --");
    program_ = operands;
    // The library's variables count where no flag takes their place.
    if (const char* const count = std::getenv(kProcessesVariable);
        count != nullptr && *count != '\0' && !flags_->given("processes")) {
      WARMSTONE_RETURN_IF_ERROR(flags_->Set("processes", count));
    }
    const char* const inherited = std::getenv(kFlashVariable);
    if (inherited != nullptr && !flags_->given("flash_path"))
      settings_ = std::string(inherited) + ";";
    WARMSTONE_RETURN_IF_ERROR(AppendFlags());
    WARMSTONE_ASSIGN_OR_RETURN(options_, FlashOptions::Parse(settings_));
    if (options_.required && options_.devices.empty()) {
      return InvalidArgument("--flash_required needs --flash_path");
    }
    return ShareOfFlash(options_, 0, processes_).status();
  }

  int Run() override {
    if (const Status ready = SetUp(); !ready.ok()) {
      PrintDiagnostic("error", ready.message());
      return kExitFailed;
    }
    std::vector<char*> arguments;
    for (std::string& argument : program_) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    ::execvp(arguments.front(), arguments.data());
    const int error = errno;
    PrintDiagnostic("error", ErrnoStatus(program_.front(), error).message());
    return error == ENOENT ? kExitNoSuchProgram : kExitCannotRun;
  }

 private:
  Status AppendFlags() {
    for (auto [name, value] : flash_.settings()) {
      if (name == "path") {
        WARMSTONE_ASSIGN_OR_RETURN(value, AbsolutePaths());
      }
      settings_ += fmt::format("{}={};", name, value);
    }
    return {};
  }

  // The program may change its directory.
  Result<std::string> AbsolutePaths() const {
    WARMSTONE_ASSIGN_OR_RETURN(const FlashOptions given, flash_.Parse());
    std::string paths;
    for (const FlashDevice& device : given.devices) {
      std::error_code error;
      const std::string path = std::filesystem::absolute(device.path, error);
      if (error) return ErrnoStatus("the current directory", error.value());
      if (path.find_first_of(",;") != std::string::npos) {
        return InvalidArgument("flash setting path: " + Quote(path) +
                               " has a comma or a semicolon");
      }
      paths += (paths.empty() ? "" : ",") + path;
    }
    return paths;
  }

  Status SetUp() const {
    WARMSTONE_ASSIGN_OR_RETURN(std::string libraries, FindPreloadedLibrary());
    WARMSTONE_RETURN_IF_ERROR(CheckFlash());
    const char* const others = std::getenv("LD_PRELOAD");
    if (others != nullptr && *others != '\0') libraries.append(":").append(others);
    const bool set = ::setenv("LD_PRELOAD", libraries.c_str(), 1) == 0 &&
                     ::setenv(kFlashVariable, settings_.c_str(), 1) == 0 &&
                     ::setenv(kProcessesVariable, std::to_string(processes_).c_str(), 1) == 0;
    return set ? Status() : ErrnoStatus("the environment", errno);
  }

  // Now is the time to refuse: the library never stops a program.
  Status CheckFlash() const {
    DeleteOtherDivisions(options_, processes_);
    for (const FlashDevice& device : options_.devices) {
      std::error_code error;
      if (processes_ == 1) {
        WARMSTONE_RETURN_IF_ERROR(CheckFlashPath(device.path));
      } else if (std::filesystem::is_block_file(device.path, error)) {
        return InvalidArgument("--processes divides only directories, and " + device.path +
                               " is a block device");
      }
    }
    for (int64_t index = 0; options_.required && index < processes_; ++index) {
      WARMSTONE_ASSIGN_OR_RETURN(const FlashOptions share,
                                 ShareOfFlash(options_, index, processes_));
      const Status opened = TryShare(share);
      if (opened.code() != StatusCode::kBusy || index + 1 == processes_) return opened;
    }
    return {};
  }

  // It leaves nothing new behind, since the program may go on as another user.
  Status TryShare(const FlashOptions& share) const {
    std::vector<std::filesystem::path> missing;
    std::error_code error;
    for (size_t i = 0; i < share.devices.size(); ++i) {
      const std::filesystem::path whole = options_.devices[i].path;
      const std::filesystem::path own = share.devices[i].path;
      for (const auto& path : {whole, own, own / kFlashFileName}) {
        if (!std::filesystem::exists(path, error)) missing.push_back(path);
      }
      std::filesystem::create_directory(whole, error);
    }
    const auto flash = FlashCache::Open(share, {.log = ConsoleLog()});
    if (flash.status().code() == StatusCode::kBusy) return flash.status();
    for (; !missing.empty(); missing.pop_back()) std::filesystem::remove(missing.back(), error);
    return flash.status();
  }

  FlagSet* flags_ = nullptr;
  int64_t processes_ = 1;
  FlashFlags flash_;
  FlashOptions options_;
  std::string settings_;
  std::vector<std::string> program_;
};

}  // namespace

std::unique_ptr<Command> NewRunCommand() { return std::make_unique<RunProgramCommand>(); }

}  // namespace warmstone
