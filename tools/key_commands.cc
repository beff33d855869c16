// The commands for one key: get, put, add and delete.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <utility>

#include "cli/console.h"
#include "tools/commands.h"
#include "tools/row_flags.h"
#include "tools/rows/row_writer.h"
#include "tools/rows/time_text.h"
#include "tools/store_command.h"
#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone {
namespace {

constexpr int kExitMissingKey = 3;

Status TakeKey(const std::string& operand, const RowFlags& flags, std::string& key) {
  WARMSTONE_ASSIGN_OR_RETURN(key, DecodeField(operand, flags.hex().key));
  if (key.size() <= kMaxKeyBytes) return {};
  return InvalidArgument("a key is limited to " + FormatSize(kMaxKeyBytes));
}

// All of the standard input, with nothing decompressed or trimmed.
Result<std::string> ReadValue(bool hex) {
  const uint64_t most_bytes = hex ? 2 * kMaxValueBytes + kKiB : kMaxValueBytes;
  std::string text;
  std::array<char, 64 * kKiB> piece;
  while (text.size() <= most_bytes) {
    const ssize_t count = read(STDIN_FILENO, piece.data(), piece.size());
    if (count < 0 && errno != EINTR) return ErrnoStatus("standard input", errno);
    if (count > 0) text.append(piece.data(), count);
    if (count == 0) return hex ? DecodeField(text, true) : Result<std::string>(std::move(text));
  }
  return InvalidArgument("a value is limited to " + FormatSize(kMaxValueBytes));
}

class GetCommand final : public StoreCommand {
 public:
  GetCommand() : StoreCommand(Role::kReader) {}

  CommandHelp Help() const override {
    return {"get", "DB KEY", "Print the value of a key",
            "A pipe or a file gets the value's bytes and nothing else; a terminal gets escaped\n"
            "text. The exit status is 3 if the key is missing. It works beside a running store.",
            "warmstone get /data/store apple"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    flags.Bool("json", json_, "Print the key and the value as JSON");
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    return TakeKey(operands[0], rows_, key_);
  }

  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& /*store*/, const Table& table) {
      Result<std::string> value = table.Get(key_);
      if (value.ok() && table.has_counters() && !rows_.hex().value) {
        const Result<int64_t> count = DecodeCounter(*value);
        value = count.ok() ? Result<std::string>(std::to_string(*count)) : count.status();
      }
      if (!value.not_found()) return value.ok() ? Show(*value) : value.status();
      return ExitWith(kExitMissingKey, {StatusCode::kNotFound, "no key " + QuoteStart(key_)});
    });
  }

  Status Show(const std::string& value) const {
    std::string line;
    if (json_) {
      WARMSTONE_RETURN_IF_ERROR(
          AppendRow({RowFormat::kJsonLines, rows_.hex()}, key_, value, kNeverExpires, line));
    } else if (rows_.hex().value) {
      line = ToHex(value) + "\n";
    } else if (isatty(STDOUT_FILENO) == 1) {
      line = EscapeForTerminal(value) + "\n";
    }
    PrintOut(line.empty() ? value : line);
    return {};
  }

  RowFlags rows_;
  bool json_ = false;
  std::string key_;
};

class PutCommand final : public StoreCommand {
 public:
  PutCommand() : StoreCommand(Role::kCreator) {}

  CommandHelp Help() const override {
    return {"put", "DB KEY [VALUE]", "Set the value of a key",
            "Without VALUE, the value is all of the standard input. The store must be closed, and\n"
            "is made if it is missing. A key or a value that starts with a dash goes after '--'.",
            "warmstone put /data/store apple red"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    flags.Text("expires_at", expiry_text_, "TIME",
               "In a table with expiry: a time such as 2040-01-31T12:00:00Z, or never");
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_RETURN_IF_ERROR(TakeKey(operands[0], rows_, key_));
    if (given("expires_at")) {
      WARMSTONE_ASSIGN_OR_RETURN(expires_at_, ParseExpiry(expiry_text_));
    }
    if (operands.size() == 1) {
      return isatty(STDIN_FILENO) == 1 ? InvalidArgument("give a VALUE, or pipe one in") : Status();
    }
    WARMSTONE_ASSIGN_OR_RETURN(value_, DecodeField(operands[1], rows_.hex().value));
    return {};
  }

  Status Execute() override {
    WARMSTONE_ASSIGN_OR_RETURN(const std::string value,
                               value_ ? *value_ : ReadValue(rows_.hex().value));
    return WithTable(rows_.table(), [&](Store& /*store*/, const Table& table) -> Status {
      if (expires_at_) return table.PutUntil(key_, value, *expires_at_);
      if (!table.has_counters() || rows_.hex().value) return table.Put(key_, value);
      WARMSTONE_ASSIGN_OR_RETURN(const int64_t count, ParseCount(value));
      return table.Put(key_, EncodeCounter(count));
    });
  }

  RowFlags rows_;
  std::string key_;
  std::optional<std::string> value_;
  std::string expiry_text_;
  std::optional<ExpiryTime> expires_at_;
};

class AddCommand final : public StoreCommand {
 public:
  AddCommand() : StoreCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {"add", "DB KEY AMOUNT", "Add to a counter",
            "The table must have been made with --counters. The store must be closed. A negative\n"
            "amount goes after '--'.",
            "warmstone add /data/store --table=views home 1"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override { rows_.AddTo(flags); }

  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_ASSIGN_OR_RETURN(amount_, ParseCount(operands[1]));
    return TakeKey(operands[0], rows_, key_);
  }

  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& /*store*/, const Table& table) {
      return table.Add(key_, amount_);
    });
  }

  RowFlags rows_;
  std::string key_;
  int64_t amount_ = 0;
};

class DeleteCommand final : public StoreCommand {
 public:
  DeleteCommand() : StoreCommand(Role::kWriter) {}

  CommandHelp Help() const override {
    return {"delete", "DB [KEY]", "Delete a key, or a range of keys",
            "A range is --prefix, or both --from and --to. Deleting a missing key succeeds. The\n"
            "store must be closed.",
            "warmstone delete /data/store apple"};
  }

 private:
  void AddOwnFlags(FlagSet& flags) override {
    rows_.AddTo(flags);
    rows_.AddRangeTo(flags);
  }

  Status TakeOperands(std::span<const std::string> operands) override {
    WARMSTONE_ASSIGN_OR_RETURN(CursorOptions range, rows_.Range());
    if (operands.size() == 1 && !range.lower_bound && !range.upper_bound) {
      return TakeKey(operands[0], rows_, key_);
    }
    // A script's unset variable must not empty the table.
    if (!operands.empty() || !range.lower_bound || !range.upper_bound) {
      return InvalidArgument(
          "give a KEY, or else a range with two ends: --prefix, or --from and --to");
    }
    key_ = *std::move(range.lower_bound);
    end_ = std::move(range.upper_bound);
    return {};
  }

  Status Execute() override {
    return WithTable(rows_.table(), [this](Store& /*store*/, const Table& table) {
      return end_ ? table.DeleteRange(key_, *end_) : table.Delete(key_);
    });
  }

  RowFlags rows_;
  std::string key_;
  std::optional<std::string> end_;
};

}  // namespace

std::unique_ptr<Command> NewGetCommand() { return std::make_unique<GetCommand>(); }
std::unique_ptr<Command> NewPutCommand() { return std::make_unique<PutCommand>(); }
std::unique_ptr<Command> NewAddCommand() { return std::make_unique<AddCommand>(); }
std::unique_ptr<Command> NewDeleteCommand() { return std::make_unique<DeleteCommand>(); }

}  // namespace warmstone
