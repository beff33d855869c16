// The cryptography of the flash cache, from libcrypto. docs/internals/flash-format.md has the
// scheme.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "warmstone/status.h"

namespace warmstone {

// Fails if libcrypto or the system lacks what a Secret needs. Once this has passed, they fail only
// for want of memory, and throw std::bad_alloc as any allocation does.
Status CheckCiphers();

// Fresh material for a Secret, from the system's random numbers.
inline constexpr size_t kSecretMaterialBytes = 32;
std::string NewSecretMaterial();

// The keys to some entries. Flash never holds one, nor its material, so entries become unreadable
// when the material is gone. Safe from many threads.
class Secret {
 public:
  using Digest = std::array<uint64_t, 2>;
  // What sealing adds: a part of the nonce, and then a tag.
  static constexpr size_t kSealBytes = 20;

  // All zeros, until another is assigned.
  Secret() = default;
  // The same material and purpose give the same secret. Takes some microseconds.
  Secret(std::string_view material, std::string_view purpose);

  // Tells it from every other secret, and gives nothing away.
  const Digest& name() const { return name_; }
  // A hash that tells nothing about `bytes` to somebody without the secret.
  Digest Blind(std::string_view bytes) const;

  // Lets the holder Blind() as this does, but open nothing that it has sealed.
  std::string ExportBlinding() const;
  // For Blind() alone. Nothing if the bytes have the wrong size.
  static std::optional<Secret> OfBlinding(std::string_view exported);

  // Encrypts in place all but the first kSealBytes of `message`, and fills those. They have room
  // for a `mark`, which is not hidden but cannot be changed.
  void Seal(std::string_view label, std::span<char> message, bool mark = false) const;
  // False unless `sealed` is what Seal() made with this secret and this label.
  bool Open(std::string_view label, std::string_view sealed, std::string& plain) const;
  // For what has opened.
  static bool IsMarked(std::string_view sealed) { return (sealed[0] & 1) != 0; }

 private:
  using Key = std::array<unsigned char, 32>;
  using Nonce = std::array<unsigned char, 12>;

  Nonce NonceOf(std::string_view label, const char* seal) const;

  Digest name_{};
  Key sealing_key_{};
  Key blinding_key_{};
  uint64_t blinding_seed_ = 0;
};

}  // namespace warmstone
