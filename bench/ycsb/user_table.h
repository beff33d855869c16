// YCSB's one table: its keys, its records and its loading.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bench/engines/kv_engine.h"
#include "bench/kv/records.h"
#include "bench/ycsb/properties.h"

namespace warmstone {

inline constexpr std::string_view kYcsbTable = "usertable";

// FNV-1a over the eight bytes, made positive as Java would.
uint64_t YcsbHash(uint64_t number);
// Such as "user6284781860667377211".
std::string YcsbKey(const YcsbProperties& properties, uint64_t index);

// Draws from [least, most] by the "constant" (always `most`), "uniform" or "zipfian" distribution.
class LengthChooser {
 public:
  LengthChooser(std::string_view distribution, uint64_t least, uint64_t most);

  uint64_t Draw(Dice& dice) const;

 private:
  bool zipfian_;
  uint64_t least_;
  uint64_t count_;
  ZipfSampler ranks_;
};

// Makes records: each field's name and value, both after a big-endian 32-bit length. Copies share
// their text, and each is for one thread at a time.
class RecordMaker {
 public:
  RecordMaker(const YcsbProperties& properties, double compression_ratio);

  std::string New(Dice& dice);
  // Gives one field a new value. Fails with kCorruption if `record` is none.
  Status ChangeOneField(std::string& record, Dice& dice);

 private:
  void AppendValue(std::string& record, Dice& dice);

  uint64_t field_count_;
  LengthChooser lengths_;
  ValueSource values_;
};

// Records are inserted in the order of their indexes, so this takes only a binary search.
Result<uint64_t> CountYcsbRecords(KvConnection& table, const YcsbProperties& properties);

// Adds whichever of the first `recordcount` records are missing, and then compacts.
Status LoadYcsbTable(KvEngine& engine, const YcsbProperties& properties, double compression_ratio);

}  // namespace warmstone
