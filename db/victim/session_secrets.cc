#include "db/victim/session_secrets.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "db/sst/table_format.h"
#include "util/fork.h"
#include "util/hash.h"
#include "util/mutex.h"

namespace warmstone {
namespace {

constexpr size_t kMostSessions = 1 << 16;
constexpr size_t kMostKnownFiles = 1 << 20;
constexpr int kMostFilesPerSearch = 64;

// Straight from the kernel, and so past any file system of RocksDB's that decrypts.
std::optional<TableLayout> ReadPlainLayout(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return std::nullopt;
  std::string tail;
  return ReadTableLayout(static_cast<uint64_t>(file.tellg()), TableSecret::kOmit, tail,
                         [&](uint64_t offset) {
                           return !file.seekg(static_cast<std::streamoff>(offset))
                                       .read(tail.data(), std::ssize(tail))
                                       .fail();
                         });
}

// The 58 bits of a key that neither a file's number nor a block's offset changes.
uint64_t TagOf(const std::array<uint64_t, 2>& cache_key) {
  return cache_key[1] >> kCacheKeyOffsetBits << 32 | static_cast<uint32_t>(cache_key[0]);
}

uint64_t Reversed(uint64_t word) {
  uint64_t reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (word >> bit & 1);
  return reversed;
}

// As RocksDB has made its keys since 7.6. Should that change, no session would be found plain.
std::optional<uint64_t> TagOf(const TableLayout& file) {
  constexpr size_t kHighDigits = 8;
  constexpr size_t kDigits = 20;
  const char* const name = file.session_id.data();
  uint64_t high = 0;
  uint64_t low = 0;
  if (file.session_id.size() != kDigits ||
      std::from_chars(name, name + kHighDigits, high, 36).ptr != name + kHighDigits ||
      std::from_chars(name + kHighDigits, name + kDigits, low, 36).ptr != name + kDigits) {
    return std::nullopt;
  }
  const uint64_t session = low << 2 >> 2 | high << 62;
  const uint64_t database =
      XXH3_128bits_withSeed(file.database_id.data(), file.database_id.size(), high >> 2).high64;
  // The upper half of each run of bits is folded onto the lower, from the whole word down to pairs.
  uint64_t folded = session;
  for (uint64_t width = 32, lower = UINT32_MAX; width > 0; width /= 2, lower ^= lower << width) {
    folded ^= folded >> width & lower;
  }
  return TagOf({folded ^ Reversed(database), Reversed(session)});
}

class Sessions {
 public:
  const Secret& SecretOf(uint64_t tag) {
    std::atomic<Session*>& shortcut = shortcuts_[Mix64(tag) % shortcuts_.size()];
    Session* session = shortcut;
    if (session == nullptr || session->tag != tag) {
      const MutexLock lock(mutex_);
      shortcut = session = Find(tag);
      if (session == nullptr) return passing_;
    }
    if (!session->is_plain && ++session->uses >= session->search_at_use) Search(*session);
    return session->is_plain ? session->secret : passing_;
  }

 private:
  struct Session {
    explicit Session(uint64_t session_tag) : tag(session_tag) {}

    const uint64_t tag;
    Secret secret;  // Set before `is_plain`.
    std::atomic<bool> is_plain = false;
    std::atomic<uint64_t> uses = 0;
    std::atomic<uint64_t> search_at_use = 0;
    size_t searched_descriptors = 0;  // By a search that is to go on.
  };

  Session* Find(uint64_t tag) REQUIRES(mutex_) {
    if (sessions_.size() >= kMostSessions && !sessions_.contains(tag)) return nullptr;
    return &sessions_.try_emplace(tag, tag).first->second;
  }

  // Ever more seldom, once every open file has been looked at.
  void Search(Session& sought) {
    const MutexLock lock(mutex_);
    if (known_files_.size() >= kMostKnownFiles) known_files_.clear();
    std::error_code error;
    int read_count = 0;
    const size_t passed = std::exchange(sought.searched_descriptors, 0);
    size_t seen = 0;
    for (std::filesystem::directory_iterator open("/proc/self/fd", error), end;
         !error && open != end && !sought.is_plain; open.increment(error)) {
      if (++seen <= passed) continue;
      std::error_code closed;
      const std::string path = std::filesystem::read_symlink(*open, closed);
      if (!path.ends_with(".sst")) continue;
      // A file that is being written, or has been replaced, is another at each change.
      const auto changed = std::filesystem::last_write_time(*open, closed).time_since_epoch();
      const uint64_t file = Hash64(
          path, static_cast<uint64_t>(changed.count()) + std::filesystem::file_size(*open, closed));
      if (!known_files_.insert(file).second) continue;
      if (const std::optional<TableLayout> layout = ReadPlainLayout(path)) NotePlain(*layout);
      if (++read_count < kMostFilesPerSearch) continue;
      sought.searched_descriptors = seen;
      return;
    }
    sought.search_at_use = 2 * sought.uses;
  }

  void NotePlain(const TableLayout& layout) REQUIRES(mutex_) {
    const std::optional<uint64_t> tag = TagOf(layout);
    Session* const session = tag ? Find(*tag) : nullptr;
    if (session == nullptr || session->is_plain) return;
    session->secret = Secret(layout.session_id + layout.database_id, "blocks of a session");
    session->is_plain = true;
  }

  const Secret passing_{NewSecretMaterial(), "blocks of this process"};
  std::array<std::atomic<Session*>, 4096> shortcuts_{};
  Mutex mutex_;
  std::unordered_map<uint64_t, Session> sessions_ GUARDED_BY(mutex_);
  std::unordered_set<uint64_t> known_files_ GUARDED_BY(mutex_);
};

}  // namespace

const Secret& SecretOfSession(const std::array<uint64_t, 2>& cache_key) {
  return OfThisProcess<Sessions>().SecretOf(TagOf(cache_key));
}

}  // namespace warmstone
