// The WARMSTONE file, which holds what RocksDB does not know about the tables:
//
//   warmstone 3
//   wal directory=/mnt/nvram
//   table orders policy=default directory=/mnt/flash
//   table old%20events policy=none block_bytes=65536 compression=lz4 prefix_bytes=8
//   table sessions policy=default expire_after=3600
//   table views policy=default counters
//   checksum 1733090177162436305
//   end
//
// A table that is not listed has the defaults. Whatever adds a line or an attribute raises the
// version. Versions 1 and 2 have no checksum, and no attribute after the directory.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "db/store/metadata/file_names.h"
#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone {

// In the order of Compression.
inline constexpr std::array<std::string_view, 4> kCompressionWords = {"none", "snappy", "lz4",
                                                                      "zstd"};
// `compression` has passed CheckTableFormat().
std::string_view NameOf(Compression compression);
// None for any other word.
std::optional<Compression> CompressionNamed(std::string_view word);

struct TableSettings {
  // The defaults, if it is not listed.
  TableOptions Of(std::string_view table) const;

  std::map<std::string, TableOptions, std::less<>> tables;
  std::string wal_directory;
};

bool IsValid(CachePolicy policy);
// Fails with kInvalidArgument, naming the member that is out of range.
Status CheckTableFormat(const TableFormat& format);
// Likewise, for `counters` and `expire_after`.
Status CheckTableKind(const TableOptions& table);

// Those two decide how rows are read, so the OPTIONS file has them too, as the name of the table's
// compaction filter. Empty for a table with neither.
std::string KindMarkOf(const TableOptions& table);
// With only those two set. None if it is no such name.
std::optional<TableOptions> ParseKindMark(std::string_view mark);

std::string FormatTableSettings(const TableSettings& settings);
// Fails with kNotSupported for a newer version, and with kCorruption, naming the line, for
// anything else that FormatTableSettings() would not write.
Result<TableSettings> ParseTableSettings(std::string_view text);

}  // namespace warmstone
