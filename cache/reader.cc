#include "cache/reader.h"

#include <algorithm>
#include <vector>

#include "cache/format/sealed_value.h"
#include "cache/policy/run_queue.h"

namespace warmstone {
namespace {

bool OpenRow(const Query& query, std::string_view rows) {
  ByteReader page(rows);
  while (const std::optional<PageRow> row = TakeRow(page)) {
    const bool matches = row->hash == ShortHash(query.name.hash);
    if (matches && OpenValue(query.key, row->sealed, *query.value)) return true;
  }
  return false;
}

}  // namespace

void Reader::Lookup(Query& query) {
  std::string bytes;
  for (int attempt = 0; attempt < 2 && !query.found; ++attempt) {
    const Matches matches = index_.Find(query.name, &bytes);
    if (TryEach(query, matches.all(), bytes) != Outcome::kMoved) return;
  }
}

void Reader::LookupBatch(std::span<Query> queries) {
  struct Waiting {
    Query* query;
    Matches matches;
    std::string bytes;
  };
  std::vector<Waiting> waiting;
  waiting.reserve(queries.size());  // The reads point into it.
  std::vector<ReadRequest> reads;
  size_t read_bytes = 0;
  // Asked once for all: a scan that lacks one piece of a range reads the rest from the disk too.
  std::optional<bool> uses_volume;
  for (Query& query : queries) {
    if (query.found) continue;
    Waiting& one = waiting.emplace_back(Waiting{&query, {}, {}});
    one.matches = index_.Find(query.name, &one.bytes);
    const Sighting& first = one.matches.found[0].item;
    const auto read = first.location ? regions_.PrepareRead(first, one.bytes) : std::nullopt;
    if (read && !uses_volume) uses_volume = ShouldRead();
    if (read && *uses_volume) {
      reads.push_back(*read);
      read_bytes += read->into.size();
      continue;
    }
    query.bypassed |= read.has_value();
    if (!read && one.matches.count > 0) Lookup(query);
    waiting.pop_back();
  }
  if (reads.empty()) return;

  const RunQueueTimer run_queue(volume_.back_off().suspects_device());
  const TimePoint start = services_.clock.Now();
  volume_.ReadBatch(reads);
  const Duration time = services_.clock.Now() - start;
  services_.monitor.read_latencies.Note(time);
  if (waiting.front().query->scanning) {
    volume_.back_off().NoteScan();
  } else {
    std::optional<Duration> waited = run_queue.waited();
    if (waited) *waited /= std::ssize(reads);
    volume_.back_off().NoteRead(time / std::ssize(reads), read_bytes / reads.size(), waited);
  }
  for (size_t i = 0; i < reads.size(); ++i) {
    auto& [query, matches, bytes] = waiting[i];
    const Match& first = matches.found[0];
    Outcome outcome = reads[i].status.ok() ? Accept(*query, first, bytes) : GiveUp(*query, first);
    if (outcome == Outcome::kMiss) outcome = TryEach(*query, matches.all().subspan(1), bytes);
    if (outcome == Outcome::kMoved) Lookup(*query);
  }
}

bool Reader::Touch(const EntryName& name) {
  const Matches matches = index_.Find(name);
  if (matches.count > 0) NoteHit(name, matches.found[0], nullptr);
  return matches.count > 0;
}

int Reader::HeatOfState(const EntryName& name) const {
  const Matches matches = index_.Find(name);
  if (matches.count > 0) {
    const Match& match = matches.found[0];
    if (name.kind == EntryKind::kBlock) return match.standing.state - kLiveUnread;
    return match.standing.state + (match.item.queue == Queue::kProbation ? 0 : 2);
  }
  const Shard* const shard =
      name.kind == EntryKind::kRow ? index_.Existing(index_.NumberOf(name)) : nullptr;
  return shard != nullptr && static_cast<const RowShard*>(shard)->HasDoubtAbout(name)
             ? kHeatOfProvenRow
             : 0;
}

Reader::Outcome Reader::TryEach(Query& query, std::span<const Match> matches, std::string& bytes) {
  for (const Match& match : matches) {
    bool read = true;
    if (const auto request =
            match.item.location ? regions_.PrepareRead(match.item, bytes) : std::nullopt) {
      if (!ShouldRead()) {
        query.bypassed = true;
        break;
      }
      const RunQueueTimer run_queue(volume_.back_off().suspects_device());
      const TimePoint start = services_.clock.Now();
      read = volume_.Read(request->offset, request->into);
      const Duration time = services_.clock.Now() - start;
      services_.monitor.read_latencies.Note(time);
      if (read) volume_.back_off().NoteRead(time, request->into.size(), run_queue.waited());
    }
    const Outcome outcome = read ? Accept(query, match, bytes) : GiveUp(query, match);
    if (outcome != Outcome::kMiss) return outcome;
  }
  return Outcome::kMiss;
}

Reader::Outcome Reader::Accept(Query& query, const Match& match, std::string_view bytes) {
  if (match.item.location) {
    const std::optional<Item> item = regions_.Decode(match.item, bytes);
    if (!item) {
      // Until the loader has seen every slot, it may just have been overwritten before a crash.
      const bool is_news = !index_.loading();
      if (!index_[index_.NumberOf(query.name)].Drop(query.name, match, /*with_region=*/false))
        return Outcome::kMoved;
      if (is_news) volume_.NoteDamage();
      return Outcome::kMiss;
    }
    bytes = item->body;
  }
  query.found = query.name.kind == EntryKind::kRow ? OpenRow(query, bytes)
                                                   : OpenValue(query.key, bytes, *query.value);
  if (query.found) NoteHit(query.name, match, &query);
  return query.found ? Outcome::kHit : Outcome::kMiss;
}

// An item that cannot be read goes, so that it is cached afresh. When that keeps happening its
// neighbours are likely as bad, and each would cost another failed read. A device that is out of
// service keeps its entries for when it is back.
Reader::Outcome Reader::GiveUp(const Query& query, const Match& match) {
  if (volume_.readable()) {
    index_[index_.NumberOf(query.name)].Drop(query.name, match,
                                             /*with_region=*/volume_.keeps_failing_reads());
  }
  return Outcome::kMiss;
}

void Reader::NoteHit(const EntryName& name, const Match& match, const Query* served) {
  const CacheHit hit{.name = name,
                     .bytes = match.entry_bytes,
                     .queue = match.item.queue,
                     .standing = match.standing,
                     .in_tail = match.item.in_tail,
                     .saved_read = served != nullptr,
                     .row = served != nullptr ? served->row : std::nullopt};
  const Standing standing = appraiser_.NoteHit(hit, index_.contents());
  if (standing != match.standing) index_[index_.NumberOf(name)].Credit(name, match, standing);
}

}  // namespace warmstone
