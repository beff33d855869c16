// What the commands share that work long on a store, and then report on it.
#pragma once

#include <atomic>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "cli/console.h"
#include "tools/json_output.h"
#include "tools/progress.h"
#include "tools/store_command.h"
#include "util/units.h"

namespace warmstone {

// Shows what the library reports, and cancels the work after an interrupt.
class ByteProgress {
 public:
  explicit ByteProgress(std::string activity)
      : progress_(
            std::move(activity),
            [this] { return FormatSize(done_bytes_) + " of " + FormatSize(total_bytes_); }, [] {}) {
  }

  ProgressFunction Function() {
    return [this](uint64_t done_bytes, uint64_t total_bytes) {
      done_bytes_ = done_bytes;
      total_bytes_ = total_bytes;
      return !Interrupted();
    };
  }

 private:
  std::atomic<uint64_t> done_bytes_ = 0;
  std::atomic<uint64_t> total_bytes_ = 0;
  Progress progress_;
};

class UpkeepCommand : public StoreCommand {
 public:
  using StoreCommand::StoreCommand;

 protected:
  void AddOwnFlags(FlagSet& flags) override {
    flags.Bool("json", json_, "Print the outcome as JSON");
  }

  void Report(const Json& facts, const std::string& text) const {
    json_ ? PrintJson(facts) : PrintOut(text);
  }

 private:
  bool json_ = false;
};

}  // namespace warmstone
