#include <filesystem>
#include <nlohmann/json.hpp>

#include "test/support/catch.h"
#include "test/support/loop_device.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"
#include "warmstone/store.h"

namespace warmstone {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kFlashBytes = 16 * kMiB;

// Runs the program, which must end with `exit_status`. Returns what it printed: its standard output
// after success, and its standard error otherwise.
std::string Tool(int exit_status, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), WARMSTONE_TOOL_PATH);
  const ProgramResult result = RunProgram(arguments);
  CAPTURE(arguments, result.out, result.err);
  REQUIRE(result.exit_status == exit_status);
  return exit_status == 0 ? result.out : result.err;
}

uint64_t Fact(const std::string& path, const char* name) {
  const auto report = nlohmann::json::parse(Tool(0, {"flash", "info", "--json", path}));
  return report.at("devices").at(0).at(name).get<uint64_t>();
}

Result<Store> OpenStore(const std::string& directory, const std::string& flash) {
  Options options;
  options.flash.devices = {{flash, kFlashBytes}};
  options.flash.admission = Admission::kAll;
  options.flash.required = true;
  return Store::Open(directory, options);
}

// Reads every key, filling the store first if it is new. Returns the hits on flash.
uint64_t ReadAll(const std::string& directory, const std::string& flash) {
  constexpr int kKeys = 200;
  const auto value = [](int key) { return std::string(1000, 'v') + std::to_string(key); };
  const bool fresh = !fs::exists(directory);
  Store store = Unwrap(OpenStore(directory, flash));
  for (int key = 0; fresh && key < kKeys; ++key) {
    REQUIRE_OK(store.Put(std::to_string(key), value(key)));
  }
  REQUIRE_OK(store.Flush());
  for (int key = 0; key < kKeys; ++key) CHECK(Unwrap(store.Get(std::to_string(key))) == value(key));
  REQUIRE_OK(store.Close());
  return store.GetStatistics().flash.hits;
}

// What must hold for any formatted path.
void CheckLifeCycle(const std::string& directory, const std::string& flash) {
  CHECK(Fact(flash, "size_bytes") == kFlashBytes);
  CHECK(Fact(flash, "entries_written") == 0);
  ReadAll(directory, flash);
  CHECK(Fact(flash, "entries_written") > 0);

  CHECK_CONTAINS(Tool(0, {"flash", "format", flash, "--flash_size=16M", "--force"}), "left alone");
  CHECK(ReadAll(directory, flash) > 0);
  {
    const Store store = Unwrap(OpenStore(directory, flash));
    CHECK_CONTAINS(Tool(0, {"flash", "info", flash}), "16 MiB");
    CHECK_CONTAINS(Tool(0, {"flash", "format", flash, "--flash_size=16M"}), "left alone");
    CHECK_CONTAINS(Tool(1, {"flash", "clear", flash}), flash);
  }

  Tool(0, {"flash", "clear", "--flash_path=" + flash});
  CHECK(Fact(flash, "entries_written") == 0);
  CHECK(Unwrap(OpenStore(directory, flash)).GetStatistics().flash.entries == 0);
  ReadAll(directory, flash);
}

TEST_CASE("A directory is formatted, left alone while sound, and cleared") {
  const ScratchDirectory scratch;
  CHECK_CONTAINS(Tool(0, {"flash", "format", scratch / "flash", "--flash_size=16M"}), "formatted");
  CheckLifeCycle(scratch / "db", scratch / "flash");
}

TEST_CASE("A block device is claimed only if it is blank, or by force") {
  const ScratchDirectory scratch;
  const std::string mark = GENERATE("", "somebody's file system");
  const std::string image =
      std::string(1024, '\0').append(mark).append(kFlashBytes - 1024 - mark.size(), '\0');
  WriteWholeFile(scratch / "image", image);
  const LoopDevice loop(scratch / "image");
  if (loop.path.empty()) {
    WARN("skipped: losetup cannot make a loop device here");
    return;
  }
  CHECK_CONTAINS(Tool(1, {"flash", "info", loop.path}), loop.path);
  CHECK_CONTAINS(Tool(1, {"flash", "clear", loop.path}), loop.path);
  CHECK(OpenStore(scratch / "refused", loop.path).status().code() == StatusCode::kAlreadyExists);
  if (!mark.empty()) CHECK_CONTAINS(Tool(1, {"flash", "format", loop.path}), "--force");
  CHECK((ReadWholeFile(scratch / "image") == image));

  Tool(0, {"flash", "format", loop.path, mark.empty() ? "--noforce" : "--force"});
  CheckLifeCycle(scratch / "db", loop.path);
}

TEST_CASE("Somebody else's files are never touched, and the other paths are still served") {
  const ScratchDirectory scratch;
  fs::create_directory(scratch / "home");
  WriteWholeFile(scratch / "home/letter", "Dear");
  for (const char* command : {"format", "info", "clear"}) {
    for (const char* foreign : {"home", "home/letter"}) {
      const std::string error =
          Tool(1, {"flash", command, scratch / foreign, scratch / "flash", "--flash_size=16M"});
      CHECK_CONTAINS(error, scratch / foreign);
    }
  }
  Tool(1, {"flash", "format", scratch / "home", "--flash_size=16M", "--force"});
  CHECK(ReadWholeFile(scratch / "home/letter") == "Dear");
  CHECK(std::distance(fs::directory_iterator(scratch / "home"), {}) == 1);
  CHECK(Fact(scratch / "flash", "size_bytes") == kFlashBytes);
}

TEST_CASE("Wrong usage and missing paths are explained, and create nothing") {
  const ScratchDirectory scratch;
  const std::string flash = scratch / "flash";
  CHECK_CONTAINS(Tool(2, {}), "flash format");
  CHECK_CONTAINS(Tool(2, {"flash"}), "flash format");
  CHECK_CONTAINS(Tool(2, {"flash", "fromat", flash}), "did you mean 'flash format'?");
  CHECK_CONTAINS(Tool(2, {"flash", "format", flash, "--flash_szie=16M"}), "flash_size");
  CHECK_CONTAINS(Tool(2, {"flash", "format", flash, "--flash_size=1M"}), "4 MiB");
  CHECK_CONTAINS(Tool(2, {"flash", "format", flash, flash, "--flash_size=4M"}), "twice");
  CHECK_CONTAINS(Tool(2, {"flash", "format", scratch.path()}), "--flash_size");
  CHECK_CONTAINS(Tool(2, {"flash", "info"}), "--flash_path");
  CHECK_CONTAINS(Tool(2, {"flash", "info", flash, "--flash_path=" + flash}), "either");
  for (const char* command : {"format", "info", "clear"}) {
    CHECK_CONTAINS(Tool(1, {"flash", command, flash}), flash);
  }
  CHECK(fs::is_empty(scratch.path()));
}

TEST_CASE("Each command's help has an example") {
  CHECK_CONTAINS(Tool(0, {"--help"}), "flash clear");
  CHECK_CONTAINS(Tool(0, {"--version"}), "RocksDB");
  for (const std::string command : {"info", "format", "clear"}) {
    CHECK_CONTAINS(Tool(0, {"flash", command, "--help"}), "Example:\n  warmstone flash " + command);
  }
}

TEST_CASE("An odd path stays text") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "a;b=\"c\"\x1b[2Jd";
  CHECK_CONTAINS(Tool(0, {"flash", "format", path, "--flash_size=4M"}), R"(a;b="c"\x1b[2Jd)");
  const auto report = nlohmann::json::parse(Tool(0, {"flash", "info", path, "--json"}));
  CHECK(report.at("devices").at(0).at("path").get<std::string>() == path);
}

}  // namespace
}  // namespace warmstone
