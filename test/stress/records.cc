#include "test/stress/records.h"

#include <cstring>

#include "util/hash.h"
#include "util/text.h"

namespace warmstone::stress {
namespace {

constexpr int kFirstKeyLabel = 10000;
constexpr size_t kLabelBytes = 5;

struct Header {
  uint32_t database;
  int32_t table;
  int32_t key;
  Ticket version;
};

// Of a key and not of its version, so that files which replace each other tend to look alike.
size_t FillerBytes(uint32_t usual_bytes, int table, int key) {
  const uint64_t dice = Mix64(static_cast<uint64_t>(table * kKeys + key) + 1);
  if (dice % 1024 == 0) return 70'000;  // More than the smallest flash takes.
  if (dice % 128 == 0) return 4096 - 64 + dice / 1024 % 128;
  return dice / 1024 % (2 * usual_bytes);
}

}  // namespace

std::string KeyOf(int number) {
  const uint64_t dice = Mix64(static_cast<uint64_t>(number));
  return std::to_string(kFirstKeyLabel + number) +
         std::string(dice % 16 == 0 ? 200 : dice % 7, static_cast<char>(dice >> 8));
}

std::optional<int> NumberOf(std::string_view key) {
  const auto number =
      static_cast<int>(ParseUnsigned(key.substr(0, kLabelBytes)).value_or(0)) - kFirstKeyLabel;
  if (number < 0 || number >= kKeys || key != KeyOf(number)) return std::nullopt;
  return number;
}

std::string Values::Make(int table, int key, Ticket version) const {
  const Header header{database, table, key, version};
  std::string value(sizeof header + FillerBytes(usual_bytes, table, key), '.');
  std::memcpy(value.data(), &header, sizeof header);
  const uint64_t seed = Hash64({value.data(), sizeof header});
  // Every other key's values compress.
  const size_t end = key % 2 == 0 ? value.size() : value.size() / 2;
  for (size_t at = sizeof header; at + sizeof seed <= end; at += sizeof seed) {
    const uint64_t word = Mix64(seed + at);
    std::memcpy(&value[at], &word, sizeof word);
  }
  return value;
}

Result<Ticket> Values::VersionOf(int table, int key, std::string_view value) const {
  Header header{};
  value.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.version != 0 && value == Make(table, key, header.version)) return header.version;
  const auto name = [](const Header& of) {
    return "database " + std::to_string(of.database) + ", table " + std::to_string(of.table) +
           ", key " + std::to_string(of.key);
  };
  return Status(StatusCode::kCorruption,
                name({database, table, key, 0}) + " has a damaged or foreign value of " +
                    std::to_string(value.size()) + " bytes, labelled " + name(header) +
                    ", version " + std::to_string(header.version));
}

}  // namespace warmstone::stress
