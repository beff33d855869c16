#pragma once

#include <cstdint>
#include <utility>

namespace warmstone {

struct OfferAccount;

// What has been read for one thread since it started. The difference across a Get is its cost.
struct ThreadReads {
  uint64_t disk_reads = 0;  // Of table and blob files.
  uint64_t flash_block_hits = 0;
  uint64_t flash_row_hits = 0;

  OfferAccount* row_account = nullptr;  // That of the table whose rows it is reading.
  uint32_t gets_to_skip = 0;            // Before it times one.
};

inline ThreadReads& ThisThreadReads() {
  thread_local ThreadReads reads;
  return reads;
}

// While one exists, the rows that this thread offers to flash count in `account`.
class ScopedRowAccount {
 public:
  explicit ScopedRowAccount(OfferAccount& account)
      : outer_(std::exchange(reads_.row_account, &account)) {}
  ScopedRowAccount(const ScopedRowAccount&) = delete;
  ScopedRowAccount& operator=(const ScopedRowAccount&) = delete;
  ~ScopedRowAccount() { reads_.row_account = outer_; }

 private:
  ThreadReads& reads_ = ThisThreadReads();
  OfferAccount* const outer_;
};

}  // namespace warmstone
