#include "bindings/c/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "util/errors.h"
#include "util/text.h"
#include "util/units.h"

namespace warmstone::c {
namespace {

// One of `words`, which are in the order of T's values.
template <typename T, size_t kCount>
Status ReadWord(std::string_view text, const std::array<std::string_view, kCount>& words,
                T& value) {
  const auto word = std::ranges::find(words, text);
  if (word == words.end()) return UnknownWord("value", text, words);
  value = static_cast<T>(word - words.begin());
  return {};
}

template <typename Number>
Status ReadNumber(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size()) return {};
  return InvalidArgument(Quote(text) + " is not a number that it can take");
}

// An option's type says how its value is written.

Status ReadValue(std::string_view text, bool& flag) {
  return ReadWord<bool, 2>(text, {"false", "true"}, flag);
}

Status ReadValue(std::string_view text, Compression& compression) {
  return ReadWord<Compression, 4>(text, {"none", "snappy", "lz4", "zstd"}, compression);
}

Status ReadValue(std::string_view text, std::optional<Compression>& compression) {
  return ReadValue(text, compression.emplace());
}

Status ReadValue(std::string_view text, CachePolicy& policy) {
  return ReadWord<CachePolicy, 3>(text, {"default", "keep", "none"}, policy);
}

Status ReadValue(std::string_view text, int& number) { return ReadNumber(text, number); }
Status ReadValue(std::string_view text, double& number) { return ReadNumber(text, number); }

Status ReadValue(std::string_view text, std::chrono::seconds& time) {
  auto seconds = std::chrono::seconds::max().count();
  if (text != "never") WARMSTONE_RETURN_IF_ERROR(ReadNumber(text, seconds));
  time = std::chrono::seconds(seconds);
  return {};
}

Status ReadValue(std::string_view text, uint64_t& bytes) {
  WARMSTONE_ASSIGN_OR_RETURN(bytes, ParseSize(text));
  return {};
}

Status ReadValue(std::string_view text, std::vector<uint64_t>& sizes_bytes) {
  sizes_bytes.clear();
  for (const std::string_view size : Split(text, ',')) {
    WARMSTONE_RETURN_IF_ERROR(ReadValue(size, sizes_bytes.emplace_back()));
  }
  return {};
}

Status ReadValue(std::string_view text, std::string& value) {
  value = text;
  return {};
}

Status ReadValue(std::string_view text, FlashOptions& flash) {
  WARMSTONE_ASSIGN_OR_RETURN(flash, FlashOptions::Parse(text));
  return {};
}

struct Option {
  template <typename T>
  Option(std::string_view its_name, T& value)
      : name(its_name), read([&value](std::string_view text) { return ReadValue(text, value); }) {}

  std::string_view name;
  std::function<Status(std::string_view)> read;
};

Status ReadOption(std::string_view text, std::initializer_list<Option> options) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    return InvalidArgument("the option " + Quote(text) + " is not of the form name=value");
  }
  const std::string_view name = text.substr(0, equals);
  const auto option = std::ranges::find(options, name, &Option::name);
  if (option == options.end()) {
    std::vector<std::string_view> names;
    for (const Option& known : options) names.push_back(known.name);
    return UnknownWord("option", name, names);
  }
  const Status status = option->read(text.substr(equals + 1));
  if (status.ok()) return {};
  return InvalidArgument("option " + std::string(name) + ": " + status.message());
}

// `options` refer to the members of `all`.
template <typename All>
Result<All> ReadList(const char* const* list, All& all, std::initializer_list<Option> options) {
  for (; list != nullptr && *list != nullptr; ++list) {
    WARMSTONE_RETURN_IF_ERROR(ReadOption(*list, options));
  }
  return std::move(all);
}

}  // namespace

Result<Options> ParseStoreOptions(const char* const* list) {
  Options all;
  return ReadList(list, all,
                  {{"flash", all.flash},
                   {"create_if_missing", all.create_if_missing},
                   {"read_only", all.read_only},
                   {"wal_directory", all.wal_directory},
                   {"memory_bytes", all.memory_bytes},
                   {"dram_cache_bytes", all.dram_cache_bytes},
                   {"write_buffer_bytes", all.write_buffer_bytes},
                   {"block_bytes", all.block_bytes},
                   {"compression", all.compression},
                   {"bloom_bits_per_key", all.bloom_bits_per_key},
                   {"direct_reads", all.direct_reads},
                   {"record_workload", all.record_workload},
                   {"rocksdb_options", all.rocksdb_options}});
}

Result<TableOptions> ParseTableOptions(const char* const* list) {
  TableOptions all;
  return ReadList(list, all,
                  {{"counters", all.counters},
                   {"expire_after_seconds", all.expire_after},
                   {"policy", all.policy},
                   {"directory", all.directory},
                   {"block_bytes", all.format.block_bytes},
                   {"compression", all.format.compression},
                   {"prefix_bytes", all.format.prefix_bytes}});
}

Result<CursorOptions> ParseCursorOptions(const char* const* list) {
  CursorOptions all;
  return ReadList(
      list, all,
      {{"readahead_bytes", all.readahead_bytes}, {"fill_dram_cache", all.fill_dram_cache}});
}

Result<BackupOptions> ParseBackupOptions(const char* const* list) {
  BackupOptions all;
  return ReadList(list, all, {{"since", all.since}, {"bytes_per_second", all.bytes_per_second}});
}

Result<RestoreOptions> ParseRestoreOptions(const char* const* list) {
  RestoreOptions all;
  return ReadList(list, all, {{"keep_placement", all.keep_placement}});
}

Result<AdviceOptions> ParseAdviceOptions(const char* const* list) {
  AdviceOptions all;
  return ReadList(list, all,
                  {{"flash_sizes_bytes", all.flash_sizes_bytes},
                   {"index_memory_bytes", all.index_memory_bytes},
                   {"disk_per_gib", all.prices.disk_per_gib},
                   {"flash_per_gib", all.prices.flash_per_gib},
                   {"dram_per_gib", all.prices.dram_per_gib}});
}

}  // namespace warmstone::c
