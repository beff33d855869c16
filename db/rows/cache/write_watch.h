#pragma once

#include <atomic>
#include <bitset>
#include <cstdint>
#include <memory>

#include "db/rows/cache/write_stripes.h"

namespace warmstone {

// Tells a scan, whose values are older than any ticket that it could take for them, which keys may
// have been written since it began. Writers may call NoteEnd() from many threads. The rest is for
// one scanning thread.
class WriteWatch {
 public:
  // Before the write counts itself out of its stripe.
  void NoteEnd(uint64_t hash) {
    if (watching_.load()) words_[hash >> kWordShift] |= BitOf(hash);
  }

  // Before the scan fixes its moment of the database. It forgets the writes that have ended.
  void Restart(const WriteStripes& stripes) {
    if (words_ == nullptr) words_ = std::make_unique<std::atomic<uint64_t>[]>(kWords);
    if (!watching_.exchange(true)) watched_stripes_.reset();
    // A write that was running when the watch began may end without having seen it.
    for (size_t stripe = 0; stripe < WriteStripes::kStripes; ++stripe) {
      if (stripes.Undisturbed(stripe, stripes.Take(stripe))) watched_stripes_.set(stripe);
    }
    for (size_t word = 0; word < kWords; ++word) {
      if (words_[word].load() != 0) words_[word].exchange(0);
    }
  }
  void Stop() { watching_ = false; }

  // False if no write to the key has ended since Restart(). One that is running has not ended.
  bool MayHaveEnded(uint64_t hash) const {
    return !watched_stripes_[hash % WriteStripes::kStripes] ||
           (words_[hash >> kWordShift].load() & BitOf(hash)) != 0;
  }

 private:
  // Four million bits: 100,000 writes during a scan cost it one row in forty.
  static constexpr int kWordShift = 48;
  static constexpr size_t kWords = size_t{1} << (64 - kWordShift);

  static uint64_t BitOf(uint64_t hash) { return uint64_t{1} << (hash >> 32 & 63); }

  std::atomic<bool> watching_ = false;
  std::unique_ptr<std::atomic<uint64_t>[]> words_;  // Made once, before the first watch.
  std::bitset<WriteStripes::kStripes> watched_stripes_;
};

}  // namespace warmstone
