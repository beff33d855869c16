#include "bench/ycsb/user_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "bench/run/step.h"
#include "util/coding.h"
#include "util/errors.h"

namespace warmstone {
namespace {

constexpr double kLengthTheta = 0.99;

void AppendWithLength(std::string& record, std::string_view bytes) {
  AppendFixed(record, __builtin_bswap32(static_cast<uint32_t>(bytes.size())));
  record += bytes;
}

void SkipWithLength(ByteReader& reader) {
  reader.Bytes(__builtin_bswap32(reader.Fixed<uint32_t>()));
}

}  // namespace

uint64_t YcsbHash(uint64_t number) {
  uint64_t hash = 0xcbf29ce484222325;
  for (int shift = 0; shift < 64; shift += 8) {
    hash = (hash ^ (number >> shift & 0xffU)) * 0x100000001b3;
  }
  return hash >> 63 == 0 ? hash : 0 - hash;
}

std::string YcsbKey(const YcsbProperties& properties, uint64_t index) {
  const std::string digits =
      std::to_string(properties.insertorder == "hashed" ? YcsbHash(index) : index);
  const size_t width = std::max<size_t>(properties.zeropadding, digits.size());
  return std::string("user").append(width - digits.size(), '0').append(digits);
}

LengthChooser::LengthChooser(std::string_view distribution, uint64_t least, uint64_t most)
    : zipfian_(distribution == "zipfian"),
      least_(distribution == "constant" ? most : least),
      count_(most - least_ + 1),
      ranks_(count_, kLengthTheta) {}

uint64_t LengthChooser::Draw(Dice& dice) const {
  return least_ + (zipfian_ ? ranks_.Draw(dice) : dice.Below(count_));
}

RecordMaker::RecordMaker(const YcsbProperties& properties, double compression_ratio)
    : field_count_(properties.fieldcount),
      lengths_(properties.fieldlengthdistribution, properties.minfieldlength,
               properties.fieldlength),
      values_(properties.fieldlength, compression_ratio) {}

void RecordMaker::AppendValue(std::string& record, Dice& dice) {
  AppendWithLength(record, values_.Next(lengths_.Draw(dice)));
}

std::string RecordMaker::New(Dice& dice) {
  std::string record;
  for (uint64_t field = 0; field < field_count_; ++field) {
    AppendWithLength(record, "field" + std::to_string(field));
    AppendValue(record, dice);
  }
  return record;
}

Status RecordMaker::ChangeOneField(std::string& record, Dice& dice) {
  // Where each value starts and ends. An earlier run may have had another fieldcount.
  std::vector<std::pair<size_t, size_t>> values;
  ByteReader reader(record);
  while (!reader.rest().empty()) {
    SkipWithLength(reader);
    const size_t start = record.size() - reader.rest().size();
    SkipWithLength(reader);
    values.emplace_back(start, record.size() - reader.rest().size());
  }
  if (!reader.ok() || values.empty()) {
    return {StatusCode::kCorruption, "a row of usertable is no YCSB record"};
  }
  const auto [start, end] = values[dice.Below(values.size())];
  std::string value;
  AppendValue(value, dice);
  record.replace(start, end - start, value);
  return {};
}

Result<uint64_t> CountYcsbRecords(KvConnection& table, const YcsbProperties& properties) {
  uint64_t present = 0;  // So many exist.
  uint64_t stride = 1;
  for (bool growing = true; stride > 0; stride = growing ? 2 * stride : stride / 2) {
    Tally lookup;
    WARMSTONE_RETURN_IF_ERROR(table.Get(YcsbKey(properties, present + stride - 1), lookup));
    if (lookup.found > 0) present += stride;
    growing = growing && lookup.found > 0;
  }
  return present;
}

Status LoadYcsbTable(KvEngine& engine, const YcsbProperties& properties, double compression_ratio) {
  WARMSTONE_RETURN_IF_ERROR(engine.ProvideTable(kYcsbTable));
  const std::unique_ptr<KvConnection> table = engine.Connect(kYcsbTable, {Durability::kUnlogged});
  const Result<uint64_t> present = CountYcsbRecords(*table, properties);
  const auto wanted = static_cast<uint64_t>(properties.recordcount);
  if (!present.ok() || *present >= wanted) return present.status();

  RecordMaker maker(properties, compression_ratio);
  Dice dice(*present);
  for (uint64_t index = *present; index < wanted;) {
    WARMSTONE_RETURN_IF_ERROR(ContinueLoading(kYcsbTable, Share(index, wanted)));
    for (uint64_t bytes = 0; bytes < kMiB && index < wanted; ++index) {
      const std::string record = maker.New(dice);
      table->AddToBatch(YcsbKey(properties, index), record);
      bytes += record.size();
    }
    WARMSTONE_RETURN_IF_ERROR(table->WriteBatch());
  }
  return engine.Compact();
}

}  // namespace warmstone
