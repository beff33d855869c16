#include <rocksdb/comparator.h>
#include <rocksdb/db.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "db/rocks/compat.h"
#include "test/db/store_helpers.h"
#include "test/support/catch.h"
#include "test/support/run_program.h"
#include "test/support/scratch_directory.h"
#include "warmstone/rocksdb.h"
#include "warmstone/store.h"

namespace warmstone {
namespace {

ProgramResult RunAdvise(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {WARMSTONE_TOOL_PATH, "advise"});
  return RunProgram(std::move(arguments));
}

TEST_CASE("advise prints what the library predicts") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  Options options;
  options.dram_cache_bytes = 0;
  options.block_bytes = 4 * kKiB;
  Store store = Unwrap(Store::Open(path, options));
  const ProgramResult early = RunAdvise({path});
  CHECK(early.exit_status == 0);
  CHECK(early.out.find("too small") != std::string::npos);

  const Table table = Unwrap(store.CreateTable("red\x1b[31m"));
  for (int key = 0; key < 1000; ++key) {
    REQUIRE_OK(table.Put(std::to_string(key), std::string(100, 'v')));
  }
  REQUIRE_OK(store.Flush());
  for (int i = 0; i < 10'000; ++i) REQUIRE_OK(table.Get(std::to_string(i * 37 % 1000)).status());
  const Advice expected = Unwrap(store.Advise({{8 * kMiB}, 0, {1, 1024, 0}}));
  REQUIRE_OK(store.Close());

  const ProgramResult json = RunAdvise(
      {path, "--json", "--sizes=8M", "--price_disk=1", "--price_flash=1024", "--price_dram=0"});
  REQUIRE(json.exit_status == 0);
  const auto facts = nlohmann::json::parse(json.out);
  CHECK(facts.at("reliable") == true);
  CHECK(facts.at("gets") == 10'000);
  CHECK(facts.at("without_flash").at("disk_reads_per_get") == 1.0);
  CHECK(facts.at("forecasts").at(0).at("disk_reads_per_get") == 0.0);
  CHECK(facts.at("forecasts").at(0).at("cost") == expected.forecasts.at(0).cost);
  CHECK(facts.at("forecasts").at(0).at("flash_bytes_written_per_get") == 0.0);
  CHECK(facts.at("without_flash").at("cursor_disk_reads") == 0.0);
  CHECK(expected.forecasts.at(0).cost > 8);
  CHECK(facts.at("tables").at(0).at("name") == table.name());

  const ProgramResult text = RunAdvise({path});
  CHECK(text.out.find("Recommended: 4 MiB") != std::string::npos);
  CHECK(text.out.find("Drive writes a day") != std::string::npos);
  CHECK(text.out.find("Disk reads per Get") != std::string::npos);
  CHECK(text.out.find("Bytes written per Get") != std::string::npos);
  CHECK(text.out.find('\x1b') == std::string::npos);

  for (const char* flag : {"--sizes=1M", "--sizes=8M,", "--sizes=many", "--price_disk=-1"}) {
    CHECK(RunAdvise({path, flag}).exit_status == 2);
  }
  CHECK(RunAdvise({scratch / "missing"}).exit_status == 1);
  std::ofstream(path + "/WARMSTONE.statistics") << "damaged";
  CHECK(RunAdvise({path}).exit_status == 1);
}

TEST_CASE("advise says nothing of Gets to work that only scans") {
  const ScratchDirectory scratch;
  const std::string path = scratch / "db";
  Options options;
  options.dram_cache_bytes = 0;
  options.compression = Compression::kNone;
  Store store = Unwrap(Store::Open(path, options));
  for (int key = 0; key < 1000; ++key) {
    REQUIRE_OK(store.Put(std::to_string(key), std::string(4000, 'v')));
  }
  REQUIRE_OK(store.Flush());
  for (int pass = 0; pass < 4; ++pass) CHECK(RowsOf(store.NewCursor()).size() == 1000);
  REQUIRE_OK(store.Close());

  const ProgramResult text = RunAdvise({path});
  CAPTURE(text.out);
  CHECK(text.out.find("Get") == std::string::npos);
  for (const char* heading : {"Scans left", "Drive writes a day", "Reads and scans left"}) {
    CHECK(text.out.find(heading) != std::string::npos);
  }
}

TEST_CASE("advise serves attached databases that it cannot open, or that share a sample") {
  class OwnOrder final : public rocksdb::Comparator {
   public:
    const char* Name() const override { return "OwnOrder"; }
    int Compare(const rocksdb::Slice& a, const rocksdb::Slice& b) const override {
      return b.compare(a);
    }
    void FindShortestSeparator(std::string*, const rocksdb::Slice&) const override {}
    void FindShortSuccessor(std::string*) const override {}
  };
  const OwnOrder order;
  const ScratchDirectory scratch;
  const int count = GENERATE(1, 2);
  const FlashTier tier = Unwrap(FlashTier::Open({}));
  rocksdb::Options options;
  options.create_if_missing = true;
  if (count == 1) options.comparator = &order;
  REQUIRE_OK(tier.Attach(options));
  std::vector<std::shared_ptr<rocksdb::DB>> databases;
  for (int i = 0; i < count; ++i) {
    std::vector<rocksdb::ColumnFamilyHandle*> handles;
    const auto& db = databases.emplace_back(Unwrap(OpenRocksDb(
        OpenAs::kPrimary, options, scratch / std::to_string(i), {{"default", options}}, handles)));
    const std::unique_ptr<rocksdb::ColumnFamilyHandle> handle(handles.at(0));
    std::string value;
    REQUIRE((db->Put({}, "a", "1").ok() && db->Flush({}).ok() && db->Get({}, "a", &value).ok()));
  }
  const Advice expected = Unwrap(tier.Advise());
  REQUIRE(expected.sampled_reads > 0);
  databases.front().reset();

  const ProgramResult result = RunAdvise({scratch / "0", "--json"});
  CAPTURE(result.err);
  REQUIRE(result.exit_status == 0);
  const auto facts = nlohmann::json::parse(result.out);
  CHECK(facts.at("sampled_reads") == expected.sampled_reads);
  CHECK(facts.at("data_bytes") == expected.data_bytes);
}

}  // namespace
}  // namespace warmstone
