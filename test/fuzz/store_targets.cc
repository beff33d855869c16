// What the store reads from its own directory, from table files and from commits.
#include "db/backup/inventory.h"
#include "db/blocks/table_format.h"
#include "db/rows/commit_note.h"
#include "db/store/table_settings.h"
#include "test/fuzz/fuzz_target.h"
#include "util/coding.h"

namespace warmstone {
namespace {

bool FuzzTableSettings(std::string_view input) {
  const Result<TableSettings> settings = ParseTableSettings(input);
  if (!settings.ok()) return false;
  const std::string text = FormatTableSettings(*settings);
  const Result<TableSettings> again = ParseTableSettings(text);
  Expect(again.ok() && FormatTableSettings(*again) == text,
         "what is read can be written and read again");
  return true;
}

bool FuzzInventory(std::string_view input) {
  const Result<Inventory> inventory = ParseInventory(input);
  if (!inventory.ok()) return false;
  for (const BackedUpFile& file : *inventory) {
    Expect(file.name.find('/') == std::string::npos, "no name leads out of the directory");
  }
  Expect(ParseInventory(FormatInventory(*inventory)).ok(),
         "what is read can be written and read again");
  return true;
}

// The input is a whole table file, and also the end of a longer one.
bool FuzzTableTail(std::string_view input) {
  for (const uint64_t file_bytes : {input.size() + 100, uint64_t{1} << 40}) {
    Expect(ParseTableTail(input, file_bytes).wanted_bytes <= file_bytes,
           "no more than the file is wanted");
  }
  const ParsedTail tail = ParseTableTail(input, input.size());
  Expect(tail.wanted_bytes == 0, "a whole file is enough");
  for (uint8_t checksum_type = 0; checksum_type <= 4; ++checksum_type) {
    Expect(BlockChecker(checksum_type, 0).FirstBlockBytes(0, input) <= input.size(),
           "a block lies in its bytes");
  }
  if (!tail.layout) return false;
  Expect(tail.layout->data_bytes <= input.size(), "the data lies in the file");
  return true;
}

std::string MetaBlock(const std::vector<std::pair<std::string, std::string>>& entries) {
  std::string block;
  for (const auto& [key, value] : entries) {
    for (const size_t number : {size_t{0}, key.size(), value.size()}) AppendVarint(block, number);
    block += key + value;
  }
  AppendFixed<uint32_t>(block, 0);
  AppendFixed<uint32_t>(block, 1);
  return block;
}

// Without checksums, so that mutations reach the parsers behind them.
std::string TableSeed() {
  const std::string trailer(5, '\0');
  const std::string properties = MetaBlock({{"rocksdb.creating.session.identity", "SESSION"},
                                            {"rocksdb.data.size", "\x08"},
                                            {"rocksdb.num.data.blocks", "\x01"},
                                            {"rocksdb.original.file.number", "\x09"}});
  std::string handle = "\x08";
  AppendVarint(handle, properties.size());
  const std::string metaindex = MetaBlock({{"rocksdb.properties", handle}});
  const std::string before_metaindex = "datadata" + properties + trailer;
  std::string footer(1, '\0');
  AppendVarint(footer, before_metaindex.size());
  AppendVarint(footer, metaindex.size());
  footer.resize(41);
  AppendFixed<uint32_t>(footer, 5);
  AppendFixed<uint64_t>(footer, 0x88e241b785f4cff7);
  return before_metaindex + metaindex + trailer + footer;
}

bool FuzzCommitNote(std::string_view input) {
  DeletedRanges ranges;
  const std::optional<CommitNote> note = DecodeCommitNote(input, ranges);
  if (!note) return false;
  ranges.End(ranges.Begin(1, "c", "p"));
  DeletedRanges again;
  Expect(DecodeCommitNote(EncodeCommitNote(*note, ranges), again).has_value(),
         "what is read can be added to, written and read again");
  return true;
}

std::string CommitNoteSeed() {
  DeletedRanges ranges;
  ranges.End(ranges.Begin(1, "a", "f"));
  ranges.End(ranges.Begin(1, "m", "q"));
  ranges.End(ranges.Begin(2, "", "z"));
  return EncodeCommitNote({1, 2, "mark"}, ranges);
}

}  // namespace

std::vector<FuzzTarget> StoreTargets() {
  const std::string settings =
      "warmstone 1\ntable old%20events policy=none\ntable orders policy=keep\nend\n";
  const std::string placed =
      "warmstone 2\nwal directory=/a\ntable t policy=default directory=/b%20c\nend\n";
  const std::string inventory = FormatInventory({{"000012.sst", 100, 7, "/a"}, {"CURRENT", 16, 8}});
  return {
      {"table_settings", FuzzTableSettings, {settings, placed}},
      {"backup_inventory", FuzzInventory, {inventory}},
      {"table_tail", FuzzTableTail, {TableSeed()}, 10'000},
      {"commit_note", FuzzCommitNote, {CommitNoteSeed()}},
  };
}

}  // namespace warmstone
