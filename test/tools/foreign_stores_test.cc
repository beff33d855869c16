// Databases whose rows mean something only to their own program's code.

#include <rocksdb/compaction_filter.h>
#include <rocksdb/utilities/db_ttl.h>
#include <rocksdb/utilities/transaction_db.h>

#include <filesystem>

#include "db/store/metadata/stored_options.h"
#include "test/db/stock_database.h"
#include "test/tools/tool_rig.h"

namespace warmstone {
namespace {

struct ForeignRig : ToolRig {
  void CheckWritesRefused(const std::string& cause) const {
    const Rows before = FilesOf(db);
    for (const Words& words : std::vector<Words>{
             {"put", db, "k", "v"}, {"compact", db}, {"tables", "create", db, "t"}}) {
      CHECK_CONTAINS(Tool(1, words), cause);
    }
    CHECK((FilesOf(db) == before));
  }

  void CheckAllRefused(const std::string& cause) const {
    const Rows before = FilesOf(db);
    CHECK_CONTAINS(Tool(1, {"get", db, "key"}), cause);
    const Status status = Store::Open(db).status();
    CHECK(status.code() == StatusCode::kNotSupported);
    CHECK_CONTAINS(status.message(), cause);
    CHECK((FilesOf(db) == before));
    CheckWritesRefused(cause);
  }

  void Merge(const std::shared_ptr<rocksdb::MergeOperator>& merger, const Words& operands) const {
    rocksdb::Options options;
    options.merge_operator = merger;
    WithStockRocksDb(db, options, 1, [&](rocksdb::DB& stock, auto&) {
      for (const std::string& operand : operands) REQUIRE(stock.Merge({}, "key", operand).ok());
    });
  }

  std::string OptionsFile() const {
    return db + "/" + Unwrap(NewestOptionsFile(Directory(*rocksdb::FileSystem::Default(), db)));
  }
};

class KeepAll final : public rocksdb::CompactionFilter {
 public:
  const char* Name() const override { return "KeepAll"; }
};

TEST_CASE_METHOD(ForeignRig, "a merge operator is not taken by its name") {
  const char* const name = GENERATE("UInt64AddOperator", "StringAppendOperator");
  Merge(std::make_shared<LongestValue>(name), {"longest", "short"});
  CheckAllRefused(name);
}

TEST_CASE_METHOD(ForeignRig, "a merge operator that is vouched for serves only its own tables") {
  rocksdb::ColumnFamilyOptions appending;
  appending.merge_operator = StockMergeOperator("id=StringAppendOperator;delimiter=+");
  rocksdb::Options options;
  options.merge_operator = StockMergeOperator("max");
  WithStockRocksDb(db, options, 1, [&](rocksdb::DB& stock, auto& handles) {
    REQUIRE(stock.CreateColumnFamily(appending, "lists", &handles.emplace_back()).ok());
    for (rocksdb::ColumnFamilyHandle* table : handles) {
      for (const char* part : {"b", "a"}) REQUIRE(stock.Merge({}, table, "key", part).ok());
    }
  });
  const Words vouch = {"--rocksdb_options=merge_operator=max"};
  Tool(0, {"compact", db}, vouch);
  CHECK(Tool(0, {"get", db, "key"}, vouch) == "b");
  CHECK(Tool(0, {"get", db, "key", "--table=lists"}, vouch) == "b+a");
}

TEST_CASE_METHOD(ForeignRig, "an appending operator keeps its delimiter, or is refused") {
  using namespace std::string_literals;
  const std::string delimiter = GENERATE(","s, " "s, "\t"s, "\n"s, "\\"s, ":"s, "#"s, "\0"s, "="s,
                                         ", "s, ";"s, "{"s, "}"s, ""s);
  CAPTURE(delimiter);
  const auto appender = StockMergeOperator("StringAppendOperator");
  *appender->GetOptions<std::string>("Delimiter") = delimiter;
  const std::string expected = "a" + delimiter + "b";
  rocksdb::Options options;
  options.merge_operator = appender;
  options.create_if_missing = true;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  // With a delimiter that it cannot record, newer RocksDB does not open at all.
  if (const auto stock =
          OpenRocksDb(OpenAs::kPrimary, options, db, {{"default", options}}, handles);
      stock.ok()) {
    delete handles.front();
  } else {
    REQUIRE(delimiter.find_first_of(";{}") == 0);
    return;
  }
  Merge(appender, {"a", "b"});
  const ProgramResult read = RunProgram({WARMSTONE_TOOL_PATH, "get", db, "key"});
  const ProgramResult written = RunProgram({WARMSTONE_TOOL_PATH, "compact", db});
  CHECK(read.out == (read.exit_status == 0 ? expected : ""));
  if (delimiter.find_first_not_of(";{}") == 0) CHECK(read.exit_status + written.exit_status == 0);
  WithStockRocksDb(db, options, 1, [&](rocksdb::DB& stock, auto&) {
    std::string value;
    CHECK(stock.Get({}, "key", &value).ok());
    CHECK(value == expected);
  });
}

TEST_CASE_METHOD(ForeignRig, "merges are not replayed without a record of their operator") {
  Merge(std::make_shared<LongestValue>(), {"longest", "short"});
  const std::string record = ReadWholeFile(OptionsFile());
  if (GENERATE(false, true)) {
    WriteWholeFile(OptionsFile(), record.substr(0, record.find("  merge_operator")));
  } else {
    while (!OptionsFile().ends_with('/')) std::filesystem::remove(OptionsFile());
  }
  CheckAllRefused("OPTIONS");
}

TEST_CASE_METHOD(ForeignRig,
                 "a store without its record is read, and written once its program has run") {
  Fill(db, {{"key", "value"}});
  while (!OptionsFile().ends_with('/')) std::filesystem::remove(OptionsFile());
  CheckWritesRefused("OPTIONS");
  CHECK(Tool(0, {"get", db, "key"}) == "value");
  REQUIRE_OK(Store::Open(db));
  Tool(0, {"compact", db});
}

TEST_CASE_METHOD(ForeignRig,
                 "a compaction filter keeps the tool from writing, until it is waived") {
  const KeepAll filter;
  rocksdb::Options options;
  options.compaction_filter = &filter;
  WithStockRocksDb(db, options, 1,
                   [](rocksdb::DB& stock, auto&) { REQUIRE(stock.Put({}, "key", "value").ok()); });
  CheckWritesRefused("KeepAll");
  CHECK(Tool(0, {"get", db, "key"}) == "value");
  Tool(0, {"compact", db, "--rocksdb_options=compaction_filter=nullptr"});
}

TEST_CASE_METHOD(ForeignRig, "values with a time to live are neither read nor written") {
  rocksdb::Options options;
  options.create_if_missing = true;
  rocksdb::DBWithTTL* stock = nullptr;
  REQUIRE(rocksdb::DBWithTTL::Open(options, db, &stock, 3600).ok());
  REQUIRE(std::unique_ptr<rocksdb::DB>(stock)->Put({}, "key", "value").ok());
  CheckAllRefused("DBWithTTL");
}

TEST_CASE_METHOD(ForeignRig, "a prepared transaction is left to its own program") {
  rocksdb::Options options;
  options.create_if_missing = true;
  const auto open = [&] {
    rocksdb::TransactionDB* stock = nullptr;
    REQUIRE(rocksdb::TransactionDB::Open(options, {}, db, &stock).ok());
    return std::unique_ptr<rocksdb::TransactionDB>(stock);
  };
  const bool flushed = GENERATE(false, true);
  {
    const auto stock = open();
    const std::unique_ptr<rocksdb::Transaction> transaction(stock->BeginTransaction({}));
    REQUIRE((transaction->SetName("x").ok() && transaction->Put("key", "value").ok() &&
             transaction->Prepare().ok()));
    if (flushed) REQUIRE((stock->Put({}, "other", "row").ok() && stock->Flush({}).ok()));
  }
  CheckAllRefused("prepared transactions");
  {
    const auto stock = open();
    const std::unique_ptr<rocksdb::Transaction> recovered(stock->GetTransactionByName("x"));
    REQUIRE((recovered != nullptr && recovered->Commit().ok() && stock->Flush({}).ok()));
  }
  open();
  Tool(0, {"compact", db});
  CHECK(Tool(0, {"get", db, "key"}) == "value");
}

TEST_CASE_METHOD(ForeignRig, "the tool recovers in the service's mode") {
  REQUIRE_OK(Store::Open(db, {.rocksdb_options = "wal_recovery_mode=kAbsoluteConsistency"}));
  // With an override, the record tells what the tool ran with.
  Tool(0, {"put", db, "k", "v", "--rocksdb_options=max_background_jobs=3"});
  CHECK_CONTAINS(ReadWholeFile(OptionsFile()), "wal_recovery_mode=kAbsoluteConsistency");
}

}  // namespace
}  // namespace warmstone
