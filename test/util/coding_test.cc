#include "util/coding.h"

#include <random>

#include "test/support/catch.h"
#include "test/support/seed.h"
#include "util/hash.h"

namespace warmstone {
namespace {

TEST_CASE("Encoded values read back, and no shorter prefix of them does") {
  std::mt19937_64 random(TestSeed());
  const uint64_t number = random() >> GENERATE(0, 1, 30, 57, 63);
  std::string bytes;
  AppendVarint(bytes, number);
  AppendSized(bytes, "text");
  AppendFixed<uint32_t>(bytes, 7);

  for (size_t length = 0; length <= bytes.size(); ++length) {
    ByteReader reader(std::string_view(bytes).substr(0, length));
    const bool same =
        reader.Varint() == number && reader.Sized() == "text" && reader.Fixed<uint32_t>() == 7;
    CHECK(same == (length == bytes.size()));
    CHECK(reader.ok() == same);
  }
}

TEST_CASE("The stored hash is XXH3") { CHECK(Hash64("") == 0x2d06800538d394c2); }

}  // namespace
}  // namespace warmstone
