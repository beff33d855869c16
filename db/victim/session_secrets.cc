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
  constexpr uint64_t kMostTailBytes = uint64_t{4} << 20;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) return std::nullopt;
  const auto file_bytes = static_cast<uint64_t>(file.tellg());
  ParsedTail parsed{.wanted_bytes = std::min<uint64_t>(file_bytes, 8192)};
  while (parsed.wanted_bytes > 0 && parsed.wanted_bytes <= kMostTailBytes) {
    std::string tail(parsed.wanted_bytes, '\0');
    if (!file.seekg(static_cast<std::streamoff>(file_bytes - tail.size()))
             .read(tail.data(), std::ssize(tail)))
      break;
    parsed = ParseTableTail(tail, file_bytes);
  }
  return parsed.layout;
}

// A name is 20 digits in base 36. Its last 12 give the low bits of a number, which a key reverses.
std::optional<uint32_t> TagOf(std::string_view session) {
  constexpr size_t kLowDigits = 12;
  uint64_t low = 0;
  const char* const end = session.data() + session.size();
  if (session.size() <= kLowDigits || std::from_chars(end - kLowDigits, end, low, 36).ptr != end) {
    return std::nullopt;
  }
  uint32_t tag = 0;
  for (int bit = 0; bit < kSessionTagBits; ++bit)
    tag = tag << 1 | static_cast<uint32_t>(low >> bit & 1);
  return tag;
}

class Sessions {
 public:
  const Secret& SecretOf(uint32_t tag) {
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
    explicit Session(uint32_t session_tag) : tag(session_tag) {}

    const uint32_t tag;
    Secret secret;  // Set before `is_plain`.
    std::atomic<bool> is_plain = false;
    std::atomic<uint64_t> uses = 0;
    std::atomic<uint64_t> search_at_use = 0;
  };

  Session* Find(uint32_t tag) REQUIRES(mutex_) {
    if (sessions_.size() >= kMostSessions && !sessions_.contains(tag)) return nullptr;
    return &sessions_.try_emplace(tag, tag).first->second;
  }

  // Ever more seldom, once every open file has been looked at.
  void Search(Session& sought) {
    const MutexLock lock(mutex_);
    if (known_files_.size() >= kMostKnownFiles) known_files_.clear();
    std::error_code error;
    int read_count = 0;
    for (std::filesystem::directory_iterator open("/proc/self/fd", error), end;
         !error && open != end && !sought.is_plain; open.increment(error)) {
      std::error_code closed;
      const std::string path = std::filesystem::read_symlink(*open, closed);
      if (!path.ends_with(".sst")) continue;
      // A file that is being written, or has been replaced, is another at each change.
      const auto changed = std::filesystem::last_write_time(*open, closed).time_since_epoch();
      const uint64_t file = Hash64(
          path, static_cast<uint64_t>(changed.count()) + std::filesystem::file_size(*open, closed));
      if (!known_files_.insert(file).second) continue;
      if (const std::optional<TableLayout> layout = ReadPlainLayout(*open)) NotePlain(*layout);
      if (++read_count == kMostFilesPerSearch) return;
    }
    sought.search_at_use = 2 * sought.uses;
  }

  void NotePlain(const TableLayout& layout) REQUIRES(mutex_) {
    const std::optional<uint32_t> tag = TagOf(layout.session_id);
    Session* const session = tag ? Find(*tag) : nullptr;
    if (session == nullptr || session->is_plain) return;
    session->secret = Secret(layout.session_id + layout.database_id, "blocks of a session");
    session->is_plain = true;
  }

  const Secret passing_{NewSecretMaterial(), "blocks of this process"};
  std::array<std::atomic<Session*>, 4096> shortcuts_{};
  Mutex mutex_;
  std::unordered_map<uint32_t, Session> sessions_ GUARDED_BY(mutex_);
  std::unordered_set<uint64_t> known_files_ GUARDED_BY(mutex_);
};

}  // namespace

const Secret& SecretOfSession(uint32_t tag) { return OfThisProcess<Sessions>().SecretOf(tag); }

}  // namespace warmstone
