// What the tests of Store share.
#pragma once

#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>

#include "test/support/catch.h"
#include "test/support/scratch_directory.h"
#include "warmstone/store.h"

namespace warmstone {

using Rows = std::map<std::string, std::string>;

inline constexpr WriteOptions kDurableWrite{Durability::kDurable};
inline constexpr WriteOptions kUnloggedWrite{Durability::kUnlogged};

template <typename Outcome>
StatusCode CodeOf(const Outcome& outcome) {
  return StatusOf(outcome).code();
}

template <typename Outcome>
std::string MessageOf(const Outcome& outcome) {
  return StatusOf(outcome).message();
}

inline Rows RowsOf(Cursor cursor) {
  Rows rows;
  for (cursor.SeekToFirst(); cursor.valid(); cursor.Next()) {
    rows.emplace(cursor.key(), cursor.value());
  }
  REQUIRE_OK(cursor.status());
  return rows;
}

// The files directly inside, by name.
inline Rows FilesOf(const std::string& directory, const std::string& extension = "") {
  Rows files;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (!entry.is_regular_file() || !entry.path().string().ends_with(extension)) continue;
    try {
      files.emplace(entry.path().filename(), ReadWholeFile(entry.path()));
    } catch (const std::runtime_error&) {
      if (std::filesystem::exists(entry.path())) throw;  // An open store replaces files at will.
    }
  }
  return files;
}

inline Options FollowerOptions(Options options = {}) {
  options.read_only = true;
  return options;
}

// So little DRAM that reads go below it.
inline Options WithFlash(const std::string& path) {
  Options options;
  options.dram_cache_bytes = 0;
  options.flash.devices = {{path, 8 * kMiB}};
  options.flash.admission = Admission::kAll;
  return options;
}

}  // namespace warmstone
