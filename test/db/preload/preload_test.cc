// `warmstone run` and its library, seen from outside the program that they serve.

#include <rocksdb/sst_file_writer.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"
#include "util/text.h"

namespace warmstone {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

size_t CountLines(const std::string& text) { return std::ranges::count(text, '\n'); }

struct CountedRun : ProgramResult {
  uint64_t table_reads = 0;
};

struct Runs {
  Runs() {
    WriteTable(first);
    WriteTable(second);
  }

  // All are of one size, as near as RocksDB allows.
  void WriteTable(const std::string& path) {
    rocksdb::Options options;
    options.compression = rocksdb::kNoCompression;
    rocksdb::SstFileWriter writer({}, options);
    REQUIRE(writer.Open(path).ok());
    for (int row = 10'000; row < 12'000; ++row) {
      std::string value(200, '\0');
      for (char& byte : value) byte = static_cast<char>(random());
      REQUIRE(writer.Put(std::to_string(row), value).ok());
    }
    REQUIRE(writer.Finish().ok());
  }

  CountedRun Counted(const Words& command) const {
    const std::string counts = scratch / "table_reads";
    std::filesystem::remove(counts);
    CountedRun run = {RunProgram(
        Words{"env", "LD_PRELOAD=" TABLE_READS_PATH, "TABLE_READS_FILE=" + counts} + command)};
    ReadWholeFile(counts).copy(reinterpret_cast<char*>(&run.table_reads), sizeof run.table_reads);
    return run;
  }

  CountedRun Run(const Words& flags, const Words& program) const {
    CountedRun run = Counted(Words{WARMSTONE_TOOL_PATH, "run"} + flags + Words{"--"} + program);
    INFO(run.out << run.err);
    REQUIRE(run.exit_status == 0);
    return run;
  }

  Words Host(const std::string& scenario) const {
    return {PRELOAD_HOST_PATH, scenario, first, second};
  }
  Words Preloaded(const std::string& settings) const {
    return Words{"env", "LD_PRELOAD=" WARMSTONE_PRELOAD_PATH ":" TABLE_READS_PATH,
                 "WARMSTONE_FLASH=" + settings} +
           Host("reads");
  }

  std::mt19937_64 random{TestSeed()};
  ScratchDirectory scratch;
  const std::string first = scratch / "1.sst";
  const std::string second = scratch / "2.sst";
  const std::string flash_path = scratch / "flash";
  // The host does not know where blocks lie, so it is its scans that flash takes.
  const Words flash = {"--flash_path=" + flash_path, "--flash_size=16M", "--flash_scans=always"};
};

TEST_CASE("the preloaded library exports only its calls, and needs only the C library") {
  const ProgramResult symbols = RunProgram(
      {"nm", "--dynamic", "--defined-only", "--format=just-symbols", WARMSTONE_PRELOAD_PATH});
  std::vector<std::string_view> names = Split(Trim(symbols.out), '\n');
  std::ranges::sort(names);
  CHECK(names == std::vector<std::string_view>{"close", "close_range", "closefrom", "mmap",
                                               "mmap64", "open", "open64", "pread", "pread64",
                                               "readahead", "rename", "unlink"});
  const ProgramResult section = RunProgram({"readelf", "--dynamic", WARMSTONE_PRELOAD_PATH});
  CHECK_CONTAINS(section.out, "[libc.so.6]");
  for (const std::string_view line : Split(section.out, '\n')) {
    if (line.find("(NEEDED)") == line.npos) continue;
    INFO(line);
    CHECK(std::ranges::any_of(std::array{"[libc.", "[libm.", "[libdl.", "[libpthread.", "[ld-"},
                              [&](const char* name) { return line.find(name) != line.npos; }));
  }
}

TEST_CASE_METHOD(Runs, "a program gets the kernel's answers, whatever it does") {
  const std::string scenario = GENERATE("errors", "reused_descriptors", "changed_files",
                                        "closed_output", "forks", "signals", "exit");
  const bool has_flash = GENERATE(true, false);
  INFO(scenario << (has_flash ? " with flash" : " without flash"));
  if (has_flash) Run(flash, Host("reads"));
  Run(has_flash ? flash : Words(), Host(scenario));
}

TEST_CASE_METHOD(Runs, "flash is warm for the next program, even if one closed every descriptor") {
  const std::string scenario = GENERATE("reads", "close", "close_range", "closefrom");
  INFO(scenario);
  CHECK(Run(flash, Host(scenario)).err.empty());
  CHECK(Run(flash, Host("reads")).table_reads * 4 < Run({}, Host("reads")).table_reads);
}

TEST_CASE_METHOD(Runs, "flash is not written to a file that has taken its descriptor") {
  CHECK_CONTAINS(Run(flash, Host("close_unseen")).err, "the program has closed its descriptor");
  CHECK(std::filesystem::file_size(first + ".own") == 0);
}

TEST_CASE_METHOD(Runs, "a table file that is replaced between two runs is read anew") {
  Run(flash, Host("reads"));
  WriteTable(first);
  Run(flash, Host("reads"));
}

TEST_CASE_METHOD(Runs, "what is not understood is passed by, and told once") {
  const ProgramResult mapped = Run(flash, Host("maps"));
  CHECK_CONTAINS(mapped.err, "allow_mmap_reads");
  CHECK(CountLines(mapped.err) == 1);
  for (const std::string& path : {first, second}) {
    std::string bytes = ReadWholeFile(path);
    for (char& byte : bytes) byte ^= 0x5a;
    WriteWholeFile(path, bytes);
  }
  const ProgramResult encrypted = Run(flash, Host("reads"));
  CHECK_CONTAINS(encrypted.err, "encrypted");
  CHECK(CountLines(encrypted.err) == 1);
}

TEST_CASE_METHOD(Runs, "each process takes a share of the flash, while there is one") {
  CHECK_CONTAINS(Run(flash, Host("children")).err, "in use by another process; --processes");

  const std::string moved = scratch / "other/2.sst";
  std::filesystem::create_directory(scratch / "other");
  std::filesystem::rename(second, moved);
  const Words shared = flash + Words{"--processes=2"};
  const CountedRun cold = Run(shared, {PRELOAD_HOST_PATH, "children", first, moved});
  CHECK(cold.err.empty());
  CHECK(std::filesystem::file_size(flash_path + "/share-2-of-2/warmstone.flash") == 8 << 20);
  CHECK(!std::filesystem::exists(flash_path + "/warmstone.flash"));
  // They come in the other order, and each finds its own again.
  CHECK(Run(shared, {PRELOAD_HOST_PATH, "children", moved, first}).table_reads * 4 <
        cold.table_reads);

  const ProgramResult info = RunProgram({WARMSTONE_TOOL_PATH, "flash", "info", flash_path});
  CHECK(info.exit_status == 0);
  CHECK_CONTAINS(info.out, "share-2-of-2: a flash cache");

  std::filesystem::remove(flash_path + "/share-1-of-2/warmstone.flash");
  CHECK(Run(shared, {PRELOAD_HOST_PATH, "children", first, moved}).err.empty());
  CHECK(Run(flash, {PRELOAD_HOST_PATH, "reads", first, moved}).err.empty());
  CHECK(!std::filesystem::exists(flash_path + "/share-2-of-2"));
}

TEST_CASE_METHOD(Runs, "a wrapper script and a copy take no flash") {
  const std::string check = GENERATE("--noflash_required", "--flash_required");
  Run(flash + Words{check, GENERATE("--processes=1", "--processes=2")},
      {"sh", "-c", "cp " + first + " " + second});
  CHECK(!std::filesystem::exists(flash_path));
}

TEST_CASE_METHOD(Runs, "the environment does as the command, but cannot stop the program") {
  const std::string settings = "path=" + flash_path + ";size=16M;scans=always";
  const CountedRun cold = Counted(Preloaded(settings));
  CHECK(Counted(Preloaded(settings)).table_reads * 4 < cold.table_reads);
  const Words run = {"env", "WARMSTONE_FLASH=" + settings, WARMSTONE_TOOL_PATH, "run", "--"};
  CHECK(Counted(run + Host("reads")).table_reads * 4 < cold.table_reads);
  const CountedRun mistyped = Counted(Preloaded(settings + ";scan=never"));
  CHECK(mistyped.exit_status == 0);
  CHECK_CONTAINS(mistyped.err, "running without flash");
  CHECK_CONTAINS(mistyped.err, "'scans'");
}

TEST_CASE_METHOD(Runs, "run becomes the program, or says why it cannot") {
  const Words run = {WARMSTONE_TOOL_PATH, "run"};
  const auto status_of = [&](const Words& more) { return RunProgram(run + more).exit_status; };
  CHECK(status_of({"--", "sh", "-c", "exit 7"}) == 7);
  CHECK(status_of({"--", "sh", "-c", "kill -PIPE $$"}) ==
        RunProgram({"sh", "-c", "kill -PIPE $$"}).exit_status);
  CHECK(status_of({"--", scratch / "missing"}) == 127);
  CHECK(status_of({"--", first}) == 126);
  CHECK(status_of({}) == 2);
  CHECK_CONTAINS(RunProgram(run + Words{"true", "--version"}).err, "put -- before");
  CHECK(status_of({"--flash_required", "--", "true"}) == 2);
  CHECK(status_of(flash + Words{"--flash_mode=victim", "--", "true"}) == 2);
  CHECK(status_of(flash + Words{"--processes=5", "--", "true"}) == 2);
  CHECK(status_of({"--flash_path=" + scratch.path(), "--flash_size=16M", "--", "true"}) == 1);
  const Words unmounted = {"--flash_path=" + scratch / "no/flash", "--flash_size=16M"};
  CHECK(status_of(unmounted + Words{"--flash_required", "--", "true"}) == 1);
  CHECK_CONTAINS(Run(unmounted, Host("reads")).err, "RUNNING WITHOUT IT");
  CHECK(Run({}, {"echo", "--help", "-x", "--flagfile=none"}).out == "--help -x --flagfile=none\n");
  CHECK(Run({}, {"printenv", "LD_PRELOAD"}).out == WARMSTONE_PRELOAD_PATH ":" TABLE_READS_PATH
                                                                          "\n");
}

// It runs as well with any other version of RocksDB.
struct StockBench : Runs {
  Words Bench(const Words& more) const {
    return Words{"db_bench", "--db=" + database, "--num=40000", "--cache_size=65536",
                 "--seed=" + std::to_string(TestSeed() % 1000 + 1)} +
           more;
  }
  Words Reading(const std::string& benchmarks) const {
    return Bench({"--use_existing_db", "--reads=8000", "--benchmarks=" + benchmarks});
  }
  bool Fill() const {
    if (RunProgram(Bench({"--benchmarks=fillseq,compact"})).exit_status != 127) return true;
    WARN("skipped: there is no db_bench on PATH");
    return false;
  }

  const std::string database = scratch / "db";
  const Words defaults = {"--flash_path=" + flash_path, "--flash_size=32M"};
};

TEST_CASE_METHOD(StockBench, "a compaction's reads stay off flash, and a lookup's go there") {
  if (!Fill()) return;
  Run(defaults + Words{"--flash_scans=always"},
      Bench({"--use_existing_db", "--writes=100", "--benchmarks=overwrite,compact"}));
  const CountedRun cold = Run(defaults, Reading("readrandom"));
  CHECK_CONTAINS(cold.out, "(8000 of 8000 found)");
  CHECK(cold.table_reads > 1000);
  const CountedRun warm = Run(defaults, Reading("readrandom"));
  CHECK_CONTAINS(warm.out, "(8000 of 8000 found)");
  CHECK(warm.table_reads * 20 < cold.table_reads);
}

TEST_CASE_METHOD(StockBench, "a database that is destroyed leaves nothing of ours in its place") {
  if (!Fill()) return;
  Run(defaults, Reading("readrandom"));
  REQUIRE(std::filesystem::exists(database + "/WARMSTONE.statistics"));
  Run(defaults, Bench({"--benchmarks=stats"}));  // It destroys the database, and makes a new one.
  for (const auto& file : std::filesystem::directory_iterator(database)) {
    CHECK(!file.path().filename().string().starts_with("WARMSTONE"));
  }
}

TEST_CASE_METHOD(StockBench, "flash that could not be had shows in the statistics") {
  if (!Fill()) return;
  Counted(Words{"env", "LD_PRELOAD=" WARMSTONE_PRELOAD_PATH, "WARMSTONE_FLASH=sise=32M"} +
          Reading("readrandom"));
  const std::string text = RunProgram({WARMSTONE_TOOL_PATH, "stats", database, "--json"}).out;
  for (const char* const fact : {"\"devices\": 1", "\"devices_working\": 0", "'sise'"}) {
    CHECK_CONTAINS(text, fact);
  }
  CHECK_CONTAINS(RunProgram({WARMSTONE_TOOL_PATH, "stats", scratch.path()}).err,
                 "there is one in " + database);
}

TEST_CASE_METHOD(StockBench, "without flash, a program's reads are sampled for advice") {
  if (!Fill()) return;
  Run({}, Reading("readrandom,readrandom"));
  CHECK_CONTAINS(RunProgram({WARMSTONE_TOOL_PATH, "advise", database}).out, "Recommended");
  CHECK_CONTAINS(RunProgram({WARMSTONE_TOOL_PATH, "report", database}).out, "default");
  CHECK_CONTAINS(RunProgram({WARMSTONE_TOOL_PATH, "stats", database, "--prometheus"}).out,
                 "warmstone_disk_reads_total");
}

}  // namespace
}  // namespace warmstone
