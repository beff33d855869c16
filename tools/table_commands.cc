// The commands that list, make, change and drop tables.

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/report/report_table.h"
#include "db/store/metadata/table_settings.h"
#include "tools/commands.h"
#include "tools/json_output.h"
#include "tools/kind_flags.h"
#include "tools/progress.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

// In the order of CachePolicy.
constexpr std::array<std::string_view, 3> kPolicyWords = {"default", "keep", "none"};

Status TakePolicy(std::string_view word, CachePolicy& policy) {
  const auto found = std::ranges::find(kPolicyWords, ToLowerAscii(word));
  if (found == kPolicyWords.end()) return UnknownWord("policy", word, kPolicyWords);
  policy = static_cast<CachePolicy>(found - kPolicyWords.begin());
  return {};
}

void WarnIfPlaced(const Table& table) {
  if (table.directory().empty()) return;
  PrintDiagnostic("warning", Quote(table.directory()) + " now holds the only copy of " +
                                 Quote(table.name()) +
                                 ". If that device gets wiped, as a cloud machine's local SSD "
                                 "does, the store is lost; use the policy 'keep' there instead");
}

// Stands for Options::compression.
constexpr std::string_view kInheritedCompression = "default";

std::string CompressionWord(const TableFormat& format) {
  return std::string(format.compression ? NameOf(*format.compression) : kInheritedCompression);
}

std::string DescribeFormat(const Table& table) {
  const TableFormat format = table.format();
  std::string text = table.has_counters() ? ", counters" : "";
  if (table.expire_after().count() > 0) text += ", expiry " + FormatLifetime(table.expire_after());
  if (format.block_bytes > 0) text += ", blocks of " + FormatSize(format.block_bytes);
  if (format.compression) text += ", compression " + CompressionWord(format);
  if (format.prefix_bytes > 0) text += ", prefix of " + FormatSize(format.prefix_bytes);
  return text.empty() ? "-" : text.substr(2);
}

// It must outlive the FlagSet that it is added to.
class FormatFlags {
 public:
  void AddTo(FlagSet& flags) {
    flags_ = &flags;
    flags.Size("block_size", block_bytes_, {0, kGiB},
               "The unit of reading from disk; 0 for that of the program that opens the store");
    std::vector<std::string_view> words(kCompressionWords.begin(), kCompressionWords.end());
    words.push_back(kInheritedCompression);
    flags.Choice("compression", compression_, words, "Of its files");
    flags.Size("prefix_size", prefix_bytes_, {0, kMaxKeyBytes},
               "So many first bytes of each key get a filter, for scans of one prefix; 0 for none");
  }

  // Changes what a flag was given for.
  TableFormat ApplyTo(TableFormat format) const {
    if (flags_->given("block_size")) format.block_bytes = block_bytes_;
    if (flags_->given("prefix_size")) format.prefix_bytes = prefix_bytes_;
    if (flags_->given("compression")) format.compression = CompressionNamed(compression_);
    return format;
  }

 private:
  const FlagSet* flags_ = nullptr;
  uint64_t block_bytes_ = 0;
  std::string compression_{kInheritedCompression};
  uint64_t prefix_bytes_ = 0;
};

class ListTablesCommand final : public StoreCommand {
 public:
  ListTablesCommand() : StoreCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"tables list", "DB", "List the tables, with their sizes and settings",
            "The size is that of the table's files. It works beside a running store.",
            "warmstone tables /data/store"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override { flags.Bool("json", json_, "Print JSON"); }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(const Store store, Open());
    Json facts = Json::array();
    ReportTable listing{.headings = {"Table", "Policy", "Directory", "Format", "Size"},
                        .text_columns = 4};
    for (const TableStatistics& counts : store.GetStatistics().tables) {
      WARMSTONE_ASSIGN_OR_RETURN(const Table table, store.OpenTable(counts.name));
      const std::string policy(kPolicyWords.at(static_cast<size_t>(table.policy())));
      const std::string place = table.directory();
      const TableFormat format = table.format();
      facts.push_back({{"name", counts.name},
                       {"policy", policy},
                       {"directory", place},
                       {"block_bytes", format.block_bytes},
                       {"compression", CompressionWord(format)},
                       {"prefix_bytes", format.prefix_bytes},
                       {"counters", table.has_counters()},
                       {"expire_after_seconds", table.expire_after().count()},
                       {"file_bytes", counts.file_bytes}});
      listing.rows.push_back({{counts.name, policy, place.empty() ? "-" : place,
                               DescribeFormat(table), FormatSize(counts.file_bytes)}});
    }
    json_ ? PrintJson({{"tables", facts}}) : PrintOut(LayOutTable(listing));
    return {};
  }

  bool json_ = false;
};

// One whose first operand after DB is a table.
class TableCommand : public StoreCommand {
 public:
  explicit TableCommand(Role role = Role::kWriter) : StoreCommand(role) {}

 protected:
  Status TakeOperands(std::span<const std::string> operands) override {
    name_ = operands[0];
    return name_.empty() ? InvalidArgument("TABLE is empty") : Status();
  }

  std::string name_;
};

class CreateTableCommand final : public TableCommand {
 public:
  CreateTableCommand() : TableCommand(Role::kCreator) {}

  CommandHelp Help() const override {
    return {"tables create", "DB TABLE", "Make a table",
            "The store must be closed, and is made if it is missing. See 'tables policy',\n"
            "'tables format' and 'tables move' for the flags.",
            "warmstone tables create /data/store orders --policy=keep"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Choice("policy", policy_, {kPolicyWords.begin(), kPolicyWords.end()},
                 "Its claim on flash");
    flags.Text("directory", table_.directory, "PATH",
               "Keep its files here: never on a device that gets wiped");
    format_.AddTo(flags);
    kind_.AddTo(flags);
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_RETURN_IF_ERROR(kind_.ApplyTo(table_));
    return TableCommand::TakeOperands(operands);
  }

  Status Execute() override {
    WARMSTONE_RETURN_IF_ERROR(TakePolicy(policy_, table_.policy));
    table_.format = format_.ApplyTo({});
    return WithStore([this](Store& store) {
      const Result<Table> table = store.CreateTable(name_, table_);
      if (table.ok()) WarnIfPlaced(*table);
      return table.status();
    });
  }

  std::string policy_ = "default";
  FormatFlags format_;
  KindFlags kind_;
  TableOptions table_;
};

class DropTableCommand final : public TableCommand {
  CommandHelp Help() const override {
    return {"tables drop", "DB TABLE", "Delete a table and all its rows",
            "This cannot be undone. The store must be closed.",
            "warmstone tables drop /data/store orders"};
  }

  Status Execute() override {
    if (name_ == "default") {
      return ExitWith(kExitWrongUsage, InvalidArgument("the default table cannot be dropped"));
    }
    return WithTable(
        name_, [this](Store& store, const Table& /*table*/) { return store.DropTable(name_); });
  }
};

class TablePolicyCommand final : public TableCommand {
  CommandHelp Help() const override {
    return {"tables policy", "DB TABLE POLICY", "Set a table's claim on flash",
            "  keep     admitted on the first read, and evicted only by other kept data\n"
            "  none     never written to flash\n"
            "  default  competes with the rest\n"
            "The store must be closed.",
            "warmstone tables policy /data/store orders keep"};
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_RETURN_IF_ERROR(TableCommand::TakeOperands(operands));
    return TakePolicy(operands[1], policy_);
  }

  Status Execute() override {
    return WithTable(
        name_, [this](Store& /*store*/, const Table& table) { return table.SetPolicy(policy_); });
  }

  CachePolicy policy_ = CachePolicy::kDefault;
};

class TableFormatCommand final : public TableCommand {
  CommandHelp Help() const override {
    return {"tables format", "DB TABLE", "Set how a table's new files are written",
            "What no flag is given for stays as it is. To rewrite the files that the table has,\n"
            "run 'compact' afterwards. The store must be closed.",
            "warmstone tables format /data/store mail --prefix_size=8 --block_size=64K"};
  }

  void AddOwnFlags(FlagSet& flags) override { format_.AddTo(flags); }

  Status TakeOperands(std::span<const std::string> operands) override {
    if (!given("block_size") && !given("compression") && !given("prefix_size")) {
      return InvalidArgument("give --block_size, --compression or --prefix_size");
    }
    return TableCommand::TakeOperands(operands);
  }

  Status Execute() override {
    return WithTable(name_, [this](Store& /*store*/, const Table& table) {
      ForgetFormatOf(table);
      return table.SetFormat(format_.ApplyTo(table.format()));
    });
  }

  FormatFlags format_;
};

class MoveTableCommand final : public TableCommand {
  CommandHelp Help() const override {
    return {"tables move", "DB TABLE DIRECTORY", "Move a table's files to another directory",
            "Those files are the only copy: NEVER use a device that gets wiped, such as a cloud\n"
            "machine's local SSD. DB as the DIRECTORY moves them back. An interrupted move loses\n"
            "nothing. The store must be closed.",
            "warmstone tables move /data/store orders /mnt/ssd/tables"};
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    destination_ = operands[1];
    return TableCommand::TakeOperands(operands);
  }

  Status Execute() override {
    return WithTable(name_, [this](Store& store, const Table& table) {
      const Progress progress("moving", {}, [&store] { static_cast<void>(store.Close()); });
      Status moved = table.MoveTo(destination_);
      if (moved.ok()) WarnIfPlaced(table);
      return moved;
    });
  }

  std::string destination_;
};

}  // namespace

std::unique_ptr<Command> NewTablesListCommand() { return std::make_unique<ListTablesCommand>(); }
std::unique_ptr<Command> NewTablesCreateCommand() { return std::make_unique<CreateTableCommand>(); }
std::unique_ptr<Command> NewTablesDropCommand() { return std::make_unique<DropTableCommand>(); }
std::unique_ptr<Command> NewTablesPolicyCommand() { return std::make_unique<TablePolicyCommand>(); }
std::unique_ptr<Command> NewTablesFormatCommand() { return std::make_unique<TableFormatCommand>(); }
std::unique_ptr<Command> NewTablesMoveCommand() { return std::make_unique<MoveTableCommand>(); }

}  // namespace warmstone
