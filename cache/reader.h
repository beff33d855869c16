#pragma once

#include <span>
#include <string>

#include "cache/index/index.h"
#include "cache/log/write_buffers.h"
#include "cache/policy/admission.h"
#include "cache/volume/volume.h"

namespace warmstone {

// The lookup path: index, flash read, checksum, key. It pins nothing. If a region is evicted and
// its slot rewritten under a read, the checksum fails, and the lookup starts again. Safe from many
// threads.
class Reader {
 public:
  struct Query {
    EntryKey key;
    uint64_t hash = 0;
    bool scanning = false;
    std::string* value = nullptr;
    bool found = false;
  };

  Reader(const Volumes& volumes, Index& index, const WriteBuffers& buffers, Appraiser& appraiser,
         const Services& services)
      : volumes_(volumes),
        index_(index),
        buffers_(buffers),
        appraiser_(appraiser),
        services_(services) {}

  // See FlashCache.
  void Lookup(Query& query) { Conclude(query, Attempt(query)); }
  void LookupBatch(std::span<Query> queries);
  bool Touch(uint64_t hash, EntryKind kind);
  int Heat(uint64_t hash, EntryKind kind) const;

 private:
  enum class Outcome { kHit, kMiss, kBypassed, kMoved };

  // An entry's bytes pass through the query's value.
  ReadRequest RequestFor(const Query& query, const EntryLocation& location, SlotAddress address);
  Outcome Attempt(const Query& query);
  Outcome Accept(const Query& query, const EntryLocation& location);
  void NoteHit(uint64_t hash, const EntryLocation& location);
  Outcome GiveUp(const EntryLocation& location, const Volume& volume);
  void Conclude(Query& query, Outcome outcome);

  const Volumes& volumes_;
  Index& index_;
  const WriteBuffers& buffers_;
  Appraiser& appraiser_;
  const Services services_;
};

}  // namespace warmstone
