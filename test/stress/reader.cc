#include "test/stress/reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "util/text.h"

namespace warmstone::stress {

template <typename Read>
auto Reader::Timed(Read read) {
  window_ = view_.moment ? *view_.moment : shared_.model.BeginRead();
  auto result = read();
  if (!view_.moment) shared_.model.EndRead(window_);
  return result;
}

void Reader::Get(int table, int key) {
  const Table& handle = view_.tables[table].table;
  Note(table, key, Timed([&] { return handle.Get(KeyOf(key), {view_.snapshot}); }));
  Conclude("Get");
}

void Reader::MultiGet(int table, std::span<const int> keys) {
  std::vector<std::string> names(keys.size());
  std::transform(keys.begin(), keys.end(), names.begin(), KeyOf);
  const std::vector<std::string_view> views(names.begin(), names.end());
  const auto results =
      Timed([&] { return view_.tables[table].table.MultiGet(views, {view_.snapshot}); });
  if (results.size() != keys.size()) shared_.Fail("MultiGet gave the wrong number of results");
  for (size_t i = 0; i < keys.size(); ++i) Note(table, keys[i], results[i]);
  Conclude("MultiGet");
}

void Reader::Walk(int table, int key, Dice& dice) {
  const int lower = dice.OneIn(2) ? 0 : std::max(0, key - dice.Below(50));
  const int upper = dice.OneIn(2) ? kKeys : std::min(kKeys, key + 1 + dice.Below(50));
  CursorOptions options{.snapshot = view_.snapshot};
  if (lower > 0) options.lower_bound = KeyOf(lower);
  if (upper < kKeys) options.upper_bound = KeyOf(upper);
  Cursor cursor = Timed([&] { return view_.tables[table].table.NewCursor(options); });

  bool forward = dice.OneIn(2);
  if (dice.OneIn(4)) {
    key = forward ? lower : upper - 1;
    forward ? cursor.SeekToFirst() : cursor.SeekToLast();
  } else {
    forward ? cursor.Seek(KeyOf(key)) : cursor.SeekForPrev(KeyOf(key));
  }
  for (int moves = dice.OneIn(16) ? 300 : dice.Below(20);; --moves) {
    const std::optional<int> at =
        NoteMove(table, cursor, key, forward ? 1 : -1, forward ? upper : lower - 1);
    if (!at || moves == 0) break;
    if (moves < 20 && dice.OneIn(8)) forward = !forward;
    key = *at + (forward ? 1 : -1);
    forward ? cursor.Next() : cursor.Prev();
  }
  Conclude("a cursor");
}

std::vector<Sighting> Reader::ScanAll() {
  for (int table = 0; table < kTables; ++table) {
    if (view_.tables[table].created == kNever) {
      for (int key = 0; key < kKeys; ++key) Note(table, key, std::nullopt);
      continue;
    }
    Cursor cursor = view_.tables[table].table.NewCursor();
    cursor.SeekToFirst();
    for (int key = 0; const auto at = NoteMove(table, cursor, key, 1, kKeys); cursor.Next()) {
      key = *at + 1;
    }
  }
  return std::exchange(sightings_, {});
}

bool Reader::Succeeded(int table, const Status& status) {
  const Ticket created = view_.tables[table].created;
  if (status.code() == StatusCode::kInvalidArgument &&
      (created == kNever || (view_.may_be_dropped && view_.may_be_dropped(table, created)))) {
    return false;
  }
  shared_.Require(status, "a read");
  return true;
}

void Reader::Note(int table, int key, std::optional<std::string_view> value) {
  const Result<Ticket> version =
      value ? shared_.model.values().VersionOf(table, key, *value) : Ticket{0};
  shared_.Require(version.status(), "a read");
  sightings_.push_back({table, key, *version, view_.tables[table].created});
}

void Reader::Note(int table, int key, const Result<std::string>& result) {
  if (result.status().not_found()) {
    Note(table, key, std::nullopt);
  } else if (Succeeded(table, result.status())) {
    Note(table, key, std::string_view(*result));
  }
}

std::optional<int> Reader::NoteMove(int table, const Cursor& cursor, int key, int step, int stop) {
  if (!Succeeded(table, cursor.status())) return std::nullopt;
  const std::optional<int> at = cursor.valid() ? NumberOf(cursor.key()) : std::nullopt;
  if (cursor.valid() && (!at || (*at - key) * step < 0 || (stop - *at) * step <= 0)) {
    shared_.Fail("a cursor that moved from key " + std::to_string(key) + " towards " +
                 std::to_string(stop) + " came to " + Quote(cursor.key()));
  }
  for (; key != at.value_or(stop); key += step) Note(table, key, std::nullopt);
  if (at) Note(table, key, cursor.value());
  return at;
}

void Reader::Conclude(std::string_view what) {
  const Status verdict = shared_.model.Check(sightings_, window_);
  if (!verdict.ok()) {
    shared_.Fail(std::string(what) + (view_.moment ? " of a snapshot or follower: " : ": ") +
                 verdict.message());
  }
  if (!sightings_.empty()) {
    ++shared_.tally.reads;
    ++view_.checked_reads;
  }
  sightings_.clear();
  if (view_.moment) {
    view_.moment = window_;
  } else {
    shared_.model.NoteSeen(window_);
  }
}

}  // namespace warmstone::stress
