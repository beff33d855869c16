#include "cache/common/secret.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <unistd.h>
#include <xxhash.h>

#include <atomic>
#include <bit>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "util/coding.h"
#include "util/counter.h"
#include "util/fork.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

constexpr size_t kCountBytes = sizeof(uint64_t);
constexpr int kTagBytes = Secret::kSealBytes - kCountBytes;

void Require(bool worked) {
  if (!worked) throw std::bad_alloc();
}

const unsigned char* Bytes(const char* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}
unsigned char* Bytes(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

// In a library context of our own, which the host's use of OpenSSL neither configures nor frees.
struct Algorithms {
  Algorithms() {
    const ForkDelay delay;
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);  // A store may close while we exit.
    library = OSSL_LIB_CTX_new();
    derivation = EVP_KDF_fetch(library, "HKDF", nullptr);
    sealing = EVP_CIPHER_fetch(library, "AES-256-GCM", nullptr);
    blinding = EVP_CIPHER_fetch(library, "AES-256-ECB", nullptr);
  }
  Algorithms(const Algorithms&) = delete;
  Algorithms& operator=(const Algorithms&) = delete;
  ~Algorithms() {
    EVP_CIPHER_free(blinding);
    EVP_CIPHER_free(sealing);
    EVP_KDF_free(derivation);
    OSSL_LIB_CTX_free(library);
  }

  OSSL_LIB_CTX* library;
  EVP_KDF* derivation;
  EVP_CIPHER* sealing;
  EVP_CIPHER* blinding;
};

// A cipher that keeps its last key, because setting one costs more than a small row does.
class Cipher {
 public:
  EVP_CIPHER_CTX* Start(EVP_CIPHER* Algorithms::*algorithm, const Secret::Digest& name,
                        const unsigned char* key, const unsigned char* nonce, bool encrypt) {
    if (context_ == nullptr) {
      const ForkDelay delay;
      Context made(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
      Require(made != nullptr &&
              EVP_EncryptInit_ex2(made.get(), OfThisProcess<Algorithms>().*algorithm, nullptr,
                                  nullptr, nullptr) == 1);
      context_ = std::move(made);
    }
    if (keyed_for_ == name) key = nullptr;
    if (key == nullptr && nonce == nullptr) return context_.get();
    keyed_for_.reset();
    Require(EVP_CipherInit_ex2(context_.get(), nullptr, key, nonce, encrypt ? 1 : 0, nullptr) == 1);
    keyed_for_ = name;
    return context_.get();
  }

 private:
  using Context = std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)>;

  Context context_{nullptr, EVP_CIPHER_CTX_free};
  std::optional<Secret::Digest> keyed_for_;
};

// Counts the seals of this process from a random start, which a forked child draws anew.
struct alignas(kCacheLineBytes) SealCount {
  SealCount() {
    uint64_t start = 0;
    Require(::getentropy(&start, sizeof start) == 0);
    next = start;
  }

  std::atomic<uint64_t> next;
};

struct alignas(kCacheLineBytes) Ciphers {
  Mutex mutex;
  Cipher sealing GUARDED_BY(mutex);
  Cipher blinding GUARDED_BY(mutex);
};

Ciphers& ThisThreadsCiphers() { return OfThisProcess<ThreadSlots<Ciphers>>().mine(); }

void Feed(EVP_CIPHER_CTX* context, std::string_view from, char* to) {
  int done = 0;
  Require(from.empty() || EVP_CipherUpdate(context, Bytes(to), &done, Bytes(from.data()),
                                           static_cast<int>(from.size())) == 1);
}

bool Finish(EVP_CIPHER_CTX* context) {
  unsigned char nothing = 0;
  int done = 0;
  return EVP_CipherFinal_ex(context, &nothing, &done) == 1;
}

OSSL_PARAM Parameter(const char* name, std::string_view bytes) {
  return OSSL_PARAM_construct_octet_string(name, const_cast<char*>(bytes.data()), bytes.size());
}

}  // namespace

Status CheckCiphers() {
  const Algorithms& found = OfThisProcess<Algorithms>();
  char random = 0;
  if (found.derivation != nullptr && found.sealing != nullptr && found.blinding != nullptr &&
      ::getentropy(&random, 1) == 0) {
    return {};
  }
  return {StatusCode::kNotSupported,
          "flash cannot be encrypted: libcrypto lacks AES or HKDF, or the system random numbers"};
}

std::string NewSecretMaterial() {
  std::string material(kSecretMaterialBytes, '\0');
  Require(::getentropy(material.data(), material.size()) == 0);
  return material;
}

Secret::Secret(std::string_view material, std::string_view purpose) {
  const ForkDelay delay;
  const std::unique_ptr<EVP_KDF_CTX, decltype(&EVP_KDF_CTX_free)> context(
      EVP_KDF_CTX_new(OfThisProcess<Algorithms>().derivation), EVP_KDF_CTX_free);
  std::string digest = "SHA256";
  const std::array parameters = {
      OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest.data(), 0),
      Parameter(OSSL_KDF_PARAM_KEY, material), Parameter(OSSL_KDF_PARAM_INFO, purpose),
      OSSL_PARAM_construct_end()};
  std::array<unsigned char, sizeof(Secret)> derived{};
  Require(context != nullptr &&
          EVP_KDF_derive(context.get(), derived.data(), derived.size(), parameters.data()) == 1);
  *this = std::bit_cast<Secret>(derived);
}

std::string Secret::ExportBlinding() const {
  std::string exported;
  AppendFixed(exported, blinding_key_);
  AppendFixed(exported, blinding_seed_);
  return exported;
}

// It gets a name of its own, because a cipher knows its last key by the name.
std::optional<Secret> Secret::OfBlinding(std::string_view exported) {
  if (exported.size() != sizeof blinding_key_ + sizeof blinding_seed_) return std::nullopt;
  Secret secret(exported, "blinding alone");
  secret.blinding_key_ = LoadFixed<Key>(exported.data());
  secret.blinding_seed_ = LoadFixed<uint64_t>(&exported[sizeof(Key)]);
  return secret;
}

Secret::Digest Secret::Blind(std::string_view bytes) const {
  auto block = std::bit_cast<std::array<char, 16>>(
      XXH3_128bits_withSeed(bytes.data(), bytes.size(), blinding_seed_));
  Ciphers& ciphers = ThisThreadsCiphers();
  const MutexLock lock(ciphers.mutex);
  Feed(ciphers.blinding.Start(&Algorithms::blinding, name_, blinding_key_.data(), nullptr, true),
       {block.data(), block.size()}, block.data());
  return std::bit_cast<Digest>(block);
}

// As in TLS 1.3, a count is XORed into a mask. Each label has its own mask, so two processes whose
// counts overlap repeat a nonce only if they give the same count to the same label.
Secret::Nonce Secret::NonceOf(std::string_view label, const char* seal) const {
  Digest mask = Blind(label);
  mask[1] ^= LoadFixed<uint64_t>(seal);
  Nonce nonce;
  std::memcpy(nonce.data(), reinterpret_cast<const char*>(mask.data()) + sizeof mask - sizeof nonce,
              sizeof nonce);
  return nonce;
}

void Secret::Seal(std::string_view label, std::span<char> message, bool mark) const {
  const uint64_t count = OfThisProcess<SealCount>().next.fetch_add(1, std::memory_order_relaxed);
  StoreFixed(message.data(), count << 1 | (mark ? 1U : 0U));
  const Nonce nonce = NonceOf(label, message.data());
  Ciphers& ciphers = ThisThreadsCiphers();
  const MutexLock lock(ciphers.mutex);
  EVP_CIPHER_CTX* const context = ciphers.sealing.Start(
      &Algorithms::sealing, name_, sealing_key_.data(), nonce.data(), /*encrypt=*/true);
  const std::span<char> body = message.subspan(kSealBytes);
  Feed(context, label, nullptr);
  Feed(context, {body.data(), body.size()}, body.data());
  Require(Finish(context) && EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, kTagBytes,
                                                 &message[kCountBytes]) == 1);
}

bool Secret::Open(std::string_view label, std::string_view sealed, std::string& plain) const {
  if (sealed.size() < kSealBytes) return false;
  plain.resize(sealed.size() - kSealBytes);
  const Nonce nonce = NonceOf(label, sealed.data());
  Ciphers& ciphers = ThisThreadsCiphers();
  const MutexLock lock(ciphers.mutex);
  EVP_CIPHER_CTX* const context = ciphers.sealing.Start(
      &Algorithms::sealing, name_, sealing_key_.data(), nonce.data(), /*encrypt=*/false);
  Feed(context, label, nullptr);
  Feed(context, sealed.substr(kSealBytes), plain.data());
  char* const tag = const_cast<char*>(&sealed[kCountBytes]);  // It is only read.
  return EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag) == 1 &&
         Finish(context);
}

}  // namespace warmstone
