#include "db/rows/cache/row_codec.h"

#include <algorithm>
#include <utility>

#include "db/rows/cache/dictionary_file.h"
#include "util/random.h"

namespace warmstone {
namespace {

// No row has this key on flash: each begins with its table, as the shortest varint.
constexpr std::string_view kDictionariesLabel{"\x80\0", 2};

// An encoded row begins with a varint: these bits, and above them its dictionary's number or 0.
constexpr uint64_t kShortForm = 1;  // With a dictionary, a packed block. Without, a frame.
constexpr uint64_t kEpochFollows = 2;
constexpr int kNumberShift = 2;

// A checkpoint that is more saves behind than this loses its rows.
constexpr size_t kVersionsRemembered = 256;
constexpr size_t kLeastBatchRows = 16;
constexpr uint32_t kSamplingStep = 16;
constexpr uint32_t kMostReadsPerSample = kSamplingStep * kSamplingStep;
constexpr double kRatioThatPays = 15.0 / 16;
// Each new dictionary brings the loss of the oldest one's rows nearer.
constexpr double kRatioThatReplaces = 7.0 / 8;

}  // namespace

std::string RowCodec::Table::Encode(uint64_t epoch, std::string_view value) const {
  uint64_t head = epoch != 0 ? kEpochFollows : 0;
  std::string compressed;
  if (compresses && !dictionaries.empty() &&
      value.size() <= CompressionDictionary::kMaxValueBytes) {
    const auto& [number, dictionary] = *dictionaries.rbegin();
    if (const auto form = dictionary->Compress(value, compressed)) {
      head |= number << kNumberShift | (form == BlockForm::kPacked ? kShortForm : 0);
      value = compressed;
    }
  } else if (compresses && CompressValue(value, compressed)) {
    head |= kShortForm;
    value = compressed;
  }
  std::string bytes;
  bytes.reserve(value.size() + 4);
  AppendVarint(bytes, head);
  if (epoch != 0) AppendVarint(bytes, epoch);
  bytes.append(value);
  return bytes;
}

double RowCodec::Table::MeasureRatio(const std::vector<std::string>& values) const {
  size_t raw_bytes = 1;
  size_t encoded_bytes = 1;
  for (const std::string& value : values) {
    raw_bytes += value.size();
    encoded_bytes += Encode(0, value).size() - 1;
  }
  return static_cast<double>(encoded_bytes) / static_cast<double>(raw_bytes);
}

bool RowCodec::Table::Adopt(std::string dictionary) {
  const uint64_t number = ++last_number;
  if (!dictionaries.empty()) {
    auto& last = dictionaries.rbegin()->second;
    last = CompressionDictionary::Load(last->bytes(), /*compresses=*/false);
    if (last == nullptr) return false;
  }
  if (dictionaries.size() >= kMaxDictionariesOfTable) dictionaries.erase(dictionaries.begin());
  dictionaries[number] = CompressionDictionary::Load(std::move(dictionary), /*compresses=*/true);
  return dictionaries[number] != nullptr;
}

const RowCodec::Table& RowCodec::View::Of(uint32_t table_id) const {
  if (tables == nullptr) return unknown;
  const auto found = tables->find(table_id);
  return found != tables->end() ? found->second : unknown;
}

void RowCodec::Load(std::string_view sealed, SaveFile save) {
  save_ = std::move(save);
  const MutexLock lock(change_mutex_);
  std::string bytes;
  if (!secret_.Open(kDictionariesLabel, sealed, bytes)) return;
  const std::optional<DictionaryFile> file = DecodeDictionaryFile(bytes);
  if (!file || file->versions.empty()) return;
  Tables tables;
  for (const auto& [table_id, saved] : file->tables) {
    for (const auto& [number, dictionary] : saved) {
      auto loaded = CompressionDictionary::Load(dictionary, number == saved.rbegin()->first);
      if (loaded == nullptr) return;
      tables[table_id].dictionaries[number] = std::move(loaded);
      tables[table_id].last_number = number;
    }
  }
  versions_ = file->versions;
  version_ = versions_.back();
  Publish(std::move(tables));
}

std::string RowCodec::Encode(uint32_t table_id, uint64_t epoch, std::string_view value) const {
  View& view = views_.mine();
  const MutexLock lock(view.mutex);
  return view.Of(table_id).Encode(epoch, value);
}

std::optional<uint64_t> RowCodec::Decode(uint32_t table_id, std::string& bytes) const {
  ByteReader reader(bytes);
  const uint64_t head = reader.Varint();
  const uint64_t epoch = (head & kEpochFollows) != 0 ? reader.Varint() : 0;
  const bool is_short = (head & kShortForm) != 0;
  bool decoded = reader.ok();
  if (const uint64_t number = head >> kNumberShift; number != 0) {
    View& view = views_.mine();
    const MutexLock lock(view.mutex);
    const auto& dictionaries = view.Of(table_id).dictionaries;
    const auto found = dictionaries.find(number);
    decoded = decoded && found != dictionaries.end() &&
              found->second->Decompress(is_short ? BlockForm::kPacked : BlockForm::kWhole,
                                        reader.rest(), bytes);
  } else if (is_short) {
    decoded = decoded && DecompressValue(reader.rest(), bytes);
  } else {
    bytes.erase(0, bytes.size() - reader.rest().size());
  }
  return decoded ? std::optional(epoch) : std::nullopt;
}

size_t RowCodec::ExpectedBytes(uint32_t table_id, size_t raw_bytes) const {
  View& view = views_.mine();
  const MutexLock lock(view.mutex);
  return 1 + static_cast<size_t>(static_cast<double>(raw_bytes) * view.Of(table_id).ratio);
}

void RowCodec::Sample(const RowKey& row, std::string_view value) {
  if (!save_) return;
  {
    View& view = views_.mine();
    const MutexLock lock(view.mutex);
    // Mixed, so that tables which are read in turn each get their share.
    if ((Mix64(++view.reads) & (view.Of(row.table_id).reads_per_sample - 1)) != 0) return;
  }
  if (samples_.Add(row, value) && wake_) wake_();
}

bool RowCodec::Train(uint32_t flash_turnover) {
  const MutexLock lock(change_mutex_);
  std::optional<RowSamples::Batch> batch = samples_.TakeReady();
  if (!batch) return false;
  if (batch->values.size() < kLeastBatchRows) return true;
  // A dictionary is judged on rows that it has not seen.
  std::vector<std::string> lessons;
  std::vector<std::string> tests;
  for (size_t i = 0; i < batch->values.size(); ++i) {
    (i % 4 == 3 ? tests : lessons).push_back(std::move(batch->values[i]));
  }
  Tables tables = *tables_;
  Table& table = tables[batch->table_id];
  table.compresses = true;
  table.ratio = table.MeasureRatio(tests);
  const bool may_change = table.dictionaries.size() < kMaxDictionariesOfTable ||
                          flash_turnover - table.adopted_at_turnover >= kTurnoverPerDictionary;
  const bool changed = may_change && TryNewDictionary(tables, batch->table_id, lessons, tests);
  if (changed) table.adopted_at_turnover = flash_turnover;
  table.reads_per_sample =
      changed ? kSamplingStep
              : std::min(table.reads_per_sample * kSamplingStep, kMostReadsPerSample);
  table.compresses = table.ratio <= kRatioThatPays;
  if (!table.compresses) table.ratio = 1;
  Publish(std::move(tables));
  return true;
}

bool RowCodec::TryNewDictionary(Tables& tables, uint32_t table_id,
                                const std::vector<std::string>& lessons,
                                const std::vector<std::string>& tests) {
  Table& table = tables[table_id];
  Table other = table;
  if (!other.Adopt(CompressionDictionary::Train(lessons))) return false;
  other.ratio = other.MeasureRatio(tests);
  const double needed = table.dictionaries.empty() ? kRatioThatPays : kRatioThatReplaces;
  if (other.ratio > table.ratio * needed) return false;
  std::swap(table, other);
  if (MemoryOf(tables) <= most_dictionary_bytes_ && Save(tables)) return true;
  std::swap(table, other);
  return false;
}

void RowCodec::KeepOnly(const std::vector<uint32_t>& table_ids) {
  const MutexLock lock(change_mutex_);
  const auto is_gone = [&](uint32_t id) { return std::ranges::count(table_ids, id) == 0; };
  samples_.Forget(is_gone);
  Tables tables = *tables_;
  std::erase_if(tables, [&](const auto& table) { return is_gone(table.first); });
  // If this save fails, the next one or the next open makes up for it.
  if (MemoryOf(tables) != dictionary_bytes_) Save(tables);
  Publish(std::move(tables));
}

void RowCodec::Forget(uint32_t table_id, const Secret& secret) {
  const MutexLock lock(change_mutex_);
  samples_.Forget([table_id](uint32_t id) { return id == table_id; });
  secret_ = secret;
  Tables tables = *tables_;
  // A lookup that is under way may still bring a row with one of the old numbers.
  tables[table_id] = {.last_number = tables[table_id].last_number};
  if (!versions_.empty()) Save(tables);
  Publish(std::move(tables));
}

bool RowCodec::DescendsFrom(uint64_t version) const {
  const MutexLock lock(change_mutex_);
  return version == 0 || std::ranges::count(versions_, version) > 0;
}

size_t RowCodec::MemoryOf(const Tables& tables) {
  size_t bytes = 0;
  for (const auto& [table_id, table] : tables) {
    for (const auto& [number, dictionary] : table.dictionaries) bytes += dictionary->memory_bytes();
  }
  return bytes;
}

bool RowCodec::Save(const Tables& tables) {
  DictionaryFile file{versions_, {}};
  if (file.versions.size() >= kVersionsRemembered) file.versions.erase(file.versions.begin());
  file.versions.push_back(UniqueId64() | 1);
  for (const auto& [table_id, table] : tables) {
    for (const auto& [number, dictionary] : table.dictionaries) {
      file.tables[table_id][number] = dictionary->bytes();
    }
  }
  std::string sealed = std::string(Secret::kSealBytes, '\0') + EncodeDictionaryFile(file);
  secret_.Seal(kDictionariesLabel, sealed);
  if (!save_(sealed)) return false;
  versions_ = std::move(file.versions);
  version_ = versions_.back();
  return true;
}

// A row that one slot has encoded may reach another that lacks its dictionary yet. That is a miss.
void RowCodec::Publish(Tables tables) {
  const auto shared = std::make_shared<const Tables>(std::move(tables));
  const auto previous = std::exchange(tables_, shared);  // Freed after the readers' locks.
  dictionary_bytes_ = MemoryOf(*shared);
  for (size_t slot = 0; slot < ThreadSlotCount(); ++slot) {
    View& view = views_[slot];
    const MutexLock lock(view.mutex);
    view.tables = shared;
  }
}

}  // namespace warmstone
