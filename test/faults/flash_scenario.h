// One life of a flash cache that uses every part of the format, on a device in memory. It has no
// thread, so the same image gives the same calls to the device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "cache/flash_cache.h"
#include "cache/format/layout.h"

namespace warmstone {

// Every call throws on a wrong value, and on a row that comes back after it was erased.
class FlashScenario {
 public:
  using WrapDevice = std::function<std::unique_ptr<Device>(std::unique_ptr<Device>)>;

  // A forged index may lead to a row's earlier value, until that row is erased again.
  enum class Trust { kSoundOrDamaged, kForged };

  struct Outcome {
    uint64_t hits = 0;  // Of the image's entries, once the index had loaded.
    bool recovered_rows = false;
    bool took_every_offer = true;
    bool took_every_checkpoint = true;
    FlashStatistics statistics;
  };

  static Layout layout() { return {4 * kMiB, 256 * kKiB}; }
  // As a kill leaves it: rows and blocks in all queues, earlier values of rows, two checkpoints,
  // and blocks that the index log does not know.
  static const std::string& SoundImage();

  // Borrows `image`.
  FlashScenario(std::string& image, Trust trust) : image_(image), trust_(trust) {}

  // Opens, and lets the loader take so many steps. Then looks up, erases and takes a checkpoint.
  // Once the index has loaded it does so again, offers more than the device holds, and closes.
  Outcome Live(uint64_t loader_steps, const WrapDevice& wrap = nullptr);
  // Opens again, and holds the rows against the tag that it finds. Returns the hits.
  uint64_t Restart();

 private:
  void Open(const WrapDevice& wrap);
  void MakeImage();
  bool Offer(uint64_t id, int version);
  void EraseRowsOfRound(int round);
  bool TakeCheckpoint(CheckpointKind kind);
  uint64_t LookUpAll(bool in_batch);
  void Judge(uint64_t id, const std::string& value) const;

  std::string& image_;
  const Trust trust_;
  ManualClock clock_;
  int rounds_erased_ = 0;
  std::shared_ptr<FlashCache> cache_;
};

}  // namespace warmstone
