#include "db/rows/cache/row_codec.h"

#include <random>
#include <string>
#include <thread>
#include <vector>

#include "test/support/catch.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

struct CodecRig {
  using MakeValue = std::string (CodecRig::*)();

  CodecRig() { Reopen(); }

  void Reopen(std::string_view material = "material") {
    codec.emplace(Secret(material, "rows"));
    codec->Load(file, [this](std::string_view sealed) {
      if (disk_works) file = sealed;
      return disk_works;
    });
  }

  std::string Letters(size_t count, unsigned first, unsigned kinds) {
    std::string text(count, '\0');
    for (char& letter : text) letter = static_cast<char>(first + random() % kinds);
    return text;
  }
  std::string Noise() { return Letters(100, 0, 256); }
  std::string Text() { return Letters(200, ' ', 95); }
  std::string Record() {
    return frame.substr(0, 80) + Letters(6, '0', 10) + frame.substr(80, 80) + Letters(6, '0', 10) +
           frame.substr(160);
  }

  void Show(MakeValue make, size_t rows, uint32_t table_id = 1) {
    for (size_t i = 0; i < rows; ++i) {
      const std::string key = std::to_string(random());
      codec->Sample({table_id, key}, (this->*make)());
      codec->Train(turnover += turnover_per_read);
    }
  }
  // Shows records of a new shape until they have a dictionary.
  void Drift() {
    frame = Letters(240, 'a', 26);
    for (int round = 0; codec->Encode(1, 0, Record()).size() > 30; ++round) {
      REQUIRE(round < 1000);
      Show(&CodecRig::Record, RowSamples::kBatchRows);
    }
  }
  std::string Decoded(std::string bytes, uint32_t table_id = 1) const {
    return codec->Decode(table_id, bytes) ? bytes : "undecodable";
  }

  std::mt19937_64 random{TestSeed()};
  std::string frame = Letters(240, 'a', 26);
  uint32_t turnover = 0;
  uint32_t turnover_per_read = 1;
  std::string file;
  bool disk_works = true;
  std::optional<RowCodec> codec;
};

TEST_CASE_METHOD(CodecRig, "a dictionary takes out what rows share, and the bits they never use") {
  const std::string early = Record();
  const std::string early_encoded = codec->Encode(1, 0, early);
  CHECK(early_encoded.size() == early.size() + 1);
  Show(&CodecRig::Record, RowSamples::kBatchRows, 1);
  Show(&CodecRig::Text, RowSamples::kBatchRows, 2);
  CHECK(codec->Encode(1, 0, Record()).size() <= 30);
  CHECK(codec->ExpectedBytes(1, early.size()) <= 30);
  CHECK(codec->Encode(2, 0, Text()).size() <= 180);
  CHECK(codec->ExpectedBytes(2, 200) >= 165);
  CHECK(Decoded(early_encoded) == early);
  CHECK(file.find(frame.substr(0, 8)) == std::string::npos);
}

TEST_CASE_METHOD(CodecRig, "every value and epoch comes back from the codec") {
  Show(&CodecRig::Record, RowSamples::kBatchRows);
  for (int i = 0; i < 2000; ++i) {
    const size_t bytes = random() % (size_t{1} << random() % (i % 100 == 0 ? 20 : 12));
    std::string value;
    while (value.size() < bytes) {
      value += random() % 2 == 0 ? Record().substr(random() % 250)
                                 : Letters(random() % 300, 'a', 1U << random() % 9);
    }
    value.resize(bytes);
    const uint64_t epoch = i % 2 == 0 ? 0 : random() >> random() % 64;
    const auto table_id = static_cast<uint32_t>(random() % 2);
    std::string stored = codec->Encode(table_id, epoch, value);
    REQUIRE(codec->Decode(table_id, stored) == epoch);
    REQUIRE((stored == value));
  }
}

TEST_CASE_METHOD(CodecRig, "a table whose rows do not compress stops trying") {
  const std::string zeros(100, '\0');
  CHECK(codec->Encode(1, 0, zeros).size() < 30);
  Show(&CodecRig::Noise, RowSamples::kBatchRows);
  CHECK(codec->Encode(1, 0, zeros).size() == 101);
  CHECK(codec->ExpectedBytes(1, 100) == 101);
  CHECK(file.empty());
  Drift();
}

TEST_CASE_METHOD(CodecRig, "only drift brings a new dictionary, and the oldest then goes") {
  Drift();
  const std::string value = Record();
  const std::string encoded = codec->Encode(1, 0, value);
  for (size_t i = 1; i < RowCodec::kMaxDictionariesOfTable; ++i) Drift();
  Reopen();
  const uint64_t version = codec->version();
  Show(&CodecRig::Record, 20'000);
  CHECK(codec->version() == version);
  CHECK(Decoded(encoded) == value);
  Reopen();
  Drift();
  CHECK(Decoded(encoded) == "undecodable");
}

TEST_CASE_METHOD(CodecRig, "no dictionary goes until flash has turned over") {
  turnover_per_read = 0;
  Drift();
  const std::string value = Record();
  const std::string encoded = codec->Encode(1, 0, value);
  for (size_t i = 1; i < RowCodec::kMaxDictionariesOfTable; ++i) Drift();
  frame = Letters(240, 'a', 26);
  turnover += RowCodec::kTurnoverPerDictionary - 1;
  Show(&CodecRig::Record, 200'000);
  CHECK(Decoded(encoded) == value);
  ++turnover;
  Drift();
  CHECK(Decoded(encoded) == "undecodable");
}

TEST_CASE_METHOD(CodecRig, "a dictionary that could not be saved is not used") {
  disk_works = false;
  Show(&CodecRig::Record, RowSamples::kBatchRows);
  CHECK(codec->Encode(1, 0, Record()).size() > 200);
  CHECK(codec->version() == 0);
  disk_works = true;
  Drift();
}

TEST_CASE_METHOD(CodecRig, "only a file's descendants vouch for the rows that it has compressed") {
  Drift();
  const std::string older_file = file;
  const uint64_t older = codec->version();
  Drift();
  const uint64_t newer = codec->version();
  Reopen();
  CHECK((codec->DescendsFrom(0) && codec->DescendsFrom(older) && codec->DescendsFrom(newer)));

  SECTION("an older file gives out the same number again") {
    file = older_file;
    Reopen();
    Drift();
  }
  SECTION("a damaged file") { file[random() % file.size()] ^= 1; }
  SECTION("a lost file") { file.clear(); }
  SECTION("another store's file") {
    Reopen("other");
    Drift();
  }
  Reopen();
  CHECK(!codec->DescendsFrom(newer));
}

TEST_CASE_METHOD(CodecRig, "a dropped table's dictionaries leave memory and the file") {
  Drift();
  const std::string encoded = codec->Encode(1, 0, Record());
  codec->KeepOnly({0, 2});
  CHECK(codec->memory_bytes() == 0);
  CHECK(file.size() < 100);
  Reopen();
  CHECK(Decoded(encoded) == "undecodable");
}

TEST_CASE_METHOD(CodecRig, "samples of any number of tables take bounded memory") {
  constexpr size_t kMostBytes = 4 << 20;
  RowSamples samples(kMostBytes);
  size_t batches = 0;
  for (uint32_t i = 0; i < 20'000; ++i) {
    const std::string key = std::to_string(i);
    if (samples.Add({i % 500, key}, frame) && samples.TakeReady()) ++batches;
    REQUIRE(samples.bytes() < kMostBytes);
  }
  CHECK(batches > 0);
}

TEST_CASE_METHOD(CodecRig, "rows are coded while dictionaries change") {
  const std::string value = Record();
  std::atomic<int> wrong = 0;
  {
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::string bytes = codec->Encode(1, 0, value);
        if (codec->Decode(1, bytes) && bytes != value) ++wrong;
      }
    });
    Show(&CodecRig::Record, RowSamples::kBatchRows);
    Drift();
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace warmstone
