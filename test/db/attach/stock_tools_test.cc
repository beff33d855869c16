// Programs that know nothing of Warmstone: RocksDB's own db_bench and ldb, with the library
// preloaded. And the example, which knows three lines of it.

#include <dlfcn.h>
#include <rocksdb/version.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using Words = std::vector<std::string>;

bool CanPreloadInto(const std::string& program) {
#ifdef __SANITIZE_ADDRESS__
  WARN("skipped: " << program << " is not built with the sanitizer");
  return false;
#else
  const std::string version = rocksdb::GetRocksVersionAsString();
  if (RunProgram({program, "--version"}).out.find(" " + version) != std::string::npos) return true;
  WARN("skipped: there is no " << program << " of RocksDB " << version << " on PATH");
  return false;
#endif
}

uint64_t NumberAfter(const std::string& text, const std::string& label) {
  INFO(text);
  const size_t at = text.rfind(label);
  REQUIRE(at != std::string::npos);
  return std::stoull(text.substr(at + label.size()));
}

struct CountedRun : ProgramResult {
  uint64_t table_reads = 0;
};

struct Tools {
  CountedRun Try(Words command, const Words& more) const {
    const std::string counts = scratch / "table_reads";
    std::filesystem::remove(counts);
    command.insert(command.begin(), {"env", "LD_PRELOAD=" WARMSTONE_PATH ":" TABLE_READS_PATH,
                                     "TABLE_READS_FILE=" + counts});
    command.insert(command.end(), more.begin(), more.end());
    CountedRun run = {RunProgram(command)};
    ReadWholeFile(counts).copy(reinterpret_cast<char*>(&run.table_reads), sizeof(run.table_reads));
    return run;
  }

  CountedRun Run(const Words& command, const Words& more) const {
    CountedRun result = Try(command, more);
    INFO(result.out << result.err);
    REQUIRE(result.exit_status == 0);
    return result;
  }

  ProgramResult Fill(int seed) const {
    return Run(bench, {"--benchmarks=fillrandom,compact", "--seed=" + std::to_string(seed)});
  }

  CountedRun ReadRandom(int reads, int seed, Words flags) const {
    flags.insert(flags.end(),
                 {"--benchmarks=readrandom", "--use_existing_db",
                  "--reads=" + std::to_string(reads), "--seed=" + std::to_string(seed)});
    return Run(bench, flags);
  }

  ScratchDirectory scratch;
  const std::string uri = "id=warmstone;size=32M;path=" + scratch / "flash";
  const Words bench = {"db_bench", "--db=" + scratch / "db", "--num=60000", "--cache_size=1048576"};
  static constexpr int kBlocks = 1100;
};

uint64_t KeysFound(const ProgramResult& run) { return NumberAfter(run.out, "("); }

TEST_CASE_METHOD(Tools, "a second db_bench finds the same keys, and hardly reads the disk") {
  if (!CanPreloadInto("db_bench")) return;
  const bool victims = GENERATE(false, true);
  const std::string flag = (victims ? "--secondary_cache_uri=" : "--fs_uri=") + uri;
  Fill(1);
  ReadRandom(10 * kBlocks, 2, {flag});
  const CountedRun without = ReadRandom(kBlocks, 3, {});
  const CountedRun with = ReadRandom(kBlocks, 3, {flag});
  CHECK(KeysFound(without) > kBlocks / 2);
  CHECK(KeysFound(with) == KeysFound(without));
  CHECK(without.table_reads > kBlocks / 2);
  CHECK(with.table_reads * 100 <= without.table_reads * (victims ? 25 : 5));
  CHECK_CONTAINS(ReadWholeFile(scratch / "db/LOG"), "[warmstone] flash so far");
}

TEST_CASE_METHOD(Tools, "db_bench tells of a mistyped setting") {
  if (!CanPreloadInto("db_bench")) return;
  const std::string flag = GENERATE("--fs_uri=", "--secondary_cache_uri=");
  const ProgramResult run = Try(bench, {flag + uri + ";scan=never", "--benchmarks=stats"});
  // It goes on without a secondary cache that was refused.
  CHECK_CONTAINS(run.exit_status != 0 ? run.err : ReadWholeFile(scratch / "db/LOG"), "'scans'");
  CHECK(run.exit_status < 128);
  CHECK(!std::filesystem::exists(scratch / "flash"));
}

TEST_CASE_METHOD(Tools, "ldb scans the same bytes, also of a refilled database") {
  if (!CanPreloadInto("db_bench") || !CanPreloadInto("ldb")) return;
  const Words scan = {"ldb", "--db=" + scratch / "db", "--hex", "scan"};
  const std::string flag = "--fs_uri=" + uri + ";scans=always";
  std::string earlier;
  for (const int seed : {1, 2}) {
    std::filesystem::remove_all(scratch / "db");
    Fill(seed);
    const CountedRun without = Run(scan, {});
    CHECK((without.out != earlier));
    const CountedRun cold = Run(scan, {flag});
    const CountedRun warm = Run(scan, {flag});
    CHECK((cold.out == without.out));
    CHECK((warm.out == without.out));
    CHECK(warm.table_reads * 2 < cold.table_reads);
    earlier = without.out;
  }
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("the library refuses a program with another RocksDB, loaded at once or as a plug-in") {
  Dl_info ours{};
  REQUIRE(::dladdr(::dlsym(RTLD_DEFAULT, "rocksdb_open"), &ours) != 0);
  std::string library = ReadWholeFile(ours.dli_fname);
  library.replace(library.find("librocksdb.so"), 3, "new");  // Or the loader takes it for ours.
  const ScratchDirectory scratch;
  const std::string other = scratch / "other.so";
  WriteWholeFile(other, library);

  const std::string preload = "LD_PRELOAD=" WARMSTONE_PATH;
  // The copy has left the libraries that it needs behind.
  const std::string search =
      "LD_LIBRARY_PATH=" + std::filesystem::path(ours.dli_fname).parent_path().string();
  for (const Words& command :
       {Words{"env", search, preload + ":" + other, "true"},
        Words{"env", search, preload, "bash", "-c", "enable -f " + other + " x"}}) {
    const ProgramResult run = RunProgram(command);
    CHECK(run.exit_status == 127);
    CHECK_CONTAINS(run.err, other);
    CHECK_CONTAINS(run.err, "`warmstone run`");
  }
  CHECK(RunProgram({"env", preload, "true"}).exit_status == 0);
}
#endif

TEST_CASE("the example reads from flash when it is run again") {
  const ScratchDirectory scratch;
  const Words command = {EXISTING_ROCKSDB_PATH, scratch / "db", scratch / "flash"};
  const ProgramResult first = RunProgram(command);
  const ProgramResult second = RunProgram(command);
  CHECK(first.exit_status == 0);
  CHECK(second.exit_status == 0);
  CHECK(NumberAfter(second.out, "disk reads: ") * 10 < NumberAfter(first.out, "disk reads: "));
  CHECK(NumberAfter(second.out, "flash hits: ") > 0);
}

}  // namespace
}  // namespace warmstone
