// Reads a store, and checks every answer against the model.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "test/stress/dice.h"
#include "test/stress/shared.h"
#include "warmstone/store.h"

namespace warmstone::stress {

struct TableHandle {
  Table table;
  Ticket created = kNever;  // If there is no such table.
};

using TableHandles = std::array<TableHandle, kTables>;

// A store as it is now, or at the one moment of a snapshot or a follower.
struct View {
  TableHandles tables;
  Snapshot snapshot;
  // What is known of that one moment. Each read narrows it.
  std::optional<Window> moment;
  // Whether a table may be dropped under a read, which then fails.
  std::function<bool(int table, Ticket created)> may_be_dropped;
  uint64_t checked_reads = 0;
};

// A wrong answer ends the process. One thread at a time.
class Reader {
 public:
  Reader(Shared& shared, View& view) : shared_(shared), view_(view) {}

  void Get(int table, int key);
  void MultiGet(int table, std::span<const int> keys);
  // Seeks near `key`, within random bounds, and then moves either way.
  void Walk(int table, int key, Dice& dice);
  // Unchecked but for the values themselves.
  std::vector<Sighting> ScanAll();

 private:
  template <typename Read>
  auto Timed(Read read);
  bool Succeeded(int table, const Status& status);
  void Note(int table, int key, std::optional<std::string_view> value);
  void Note(int table, int key, const Result<std::string>& result);
  // A cursor has moved from `key`, inclusive, by `step`, and cannot reach `stop`. Returns where it
  // is, if anywhere.
  std::optional<int> NoteMove(int table, const Cursor& cursor, int key, int step, int stop);
  void Conclude(std::string_view what);

  Shared& shared_;
  View& view_;
  Window window_;
  std::vector<Sighting> sightings_;
};

}  // namespace warmstone::stress
