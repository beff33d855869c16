#include "db/sst/crc32c.h"

#include <array>
#include <bit>

#include "util/coding.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace warmstone {
namespace {

constexpr std::array<uint32_t, 256> kCrcOfByte = [] {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc % 2 * kPolynomial);
    table[byte] = crc;
  }
  return table;
}();

constexpr uint32_t ExtendByTable(uint32_t crc, std::string_view bytes) {
  for (const char byte : bytes) crc = (crc >> 8) ^ kCrcOfByte[static_cast<uint8_t>(crc ^ byte)];
  return crc;
}
static_assert(~ExtendByTable(~0U, "123456789") == 0xe3069283);

// Removes from `bytes` the words that the processor has an instruction for.
#if defined(__x86_64__)
[[gnu::target("sse4.2")]]
#endif
uint32_t
ExtendByWords(uint32_t crc, [[maybe_unused]] std::string_view& bytes) {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("sse4.2")) return crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = static_cast<uint32_t>(_mm_crc32_u64(crc, LoadFixed<uint64_t>(bytes.data())));
  }
#elif defined(__aarch64__)
  if ((::getauxval(AT_HWCAP) & HWCAP_CRC32) == 0) return crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    // The intrinsic needs a flag for the whole file, in older compilers.
    asm(".arch_extension crc\n crc32cx %w0, %w0, %x1"
        : "+r"(crc)
        : "r"(LoadFixed<uint64_t>(bytes.data())));
  }
#endif
  return crc;
}

}  // namespace

void Crc32c::Add(std::string_view bytes) {
  const uint32_t of_words = ExtendByWords(state_, bytes);
  state_ = ExtendByTable(of_words, bytes);
}

uint32_t Crc32c::masked() const { return std::rotr(~state_, 15) + 0xa282ead8; }

}  // namespace warmstone
