#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "cache/index/fingerprint_table.h"
#include "cache/index/shard.h"

namespace warmstone {

// The rows of one range of hashes, in under three bytes each. They gather in an open page for each
// queue, and go to flash a page at a time. A shard has only about a thousand pages, so a row needs
// ten bits to name its page, seven for a fingerprint and one for a credit.
//
// Fresh rows rest on two invariants:
// - A row is live only while its fingerprint leads to its page. Erasing a hash removes every such
//   fingerprint, and so leaves no live row with that key.
// - Whatever leaves the tables is listed for the next record, or makes that a whole one. For an
//   erase that finds nothing lists nothing, and so the log must have no row that DRAM lacks.
//
// An erase may take an innocent row with it. The writer then reads the page, and brings it back.
class RowShard final : public Shard {
 public:
  // The flash whose rows make one shard.
  static constexpr uint64_t kUsualFlashBytes = 3392 * kKiB;

  RowShard(uint32_t number, ShardCommons& commons) : Shard(EntryKind::kRow, number, commons) {}

  // A row of that key that is here already must have the same value.
  Uptake Add(const EntryName& name, std::string_view sealed, Queue queue);
  // True if the row was here for sure. If that is in doubt, Settle() tells later.
  bool Erase(const EntryName& name);
  bool HasDoubtAbout(const EntryName& name) const;

  Matches Find(const EntryName& name, std::string* open_row) override;
  void Credit(const EntryName& name, const Match& match, Standing standing) override;
  bool Drop(const EntryName& name, const Match& match, bool with_region) override;

  // Returns the closed pages, and adds the rows of the open ones. The caller reads each, and gives
  // its body to ListRowsOf(), which adds the live rows unless the page has gone meanwhile.
  std::vector<Match> ListPages(std::vector<ListedRow>& open_rows);
  void ListRowsOf(const Match& page, std::string_view body, std::vector<ListedRow>& rows);

  // The rest is for the writer.
  void Evict(const Item& item, Location location, Reinsertion& reinsertion) override;
  uint64_t DropLost() override;
  // Hands the open pages to the write buffers, however little they hold. False if one found no
  // room.
  bool ClosePages();
  // The page of a row that an erase has taken, which the caller reads into `bytes`.
  struct Inquiry {
    RowShard* shard;
    uint64_t serial;
    Sighting page;
    std::string bytes;
  };
  void AddInquiries(std::vector<Inquiry>& inquiries);
  // Returns the erased key's hash, if the row was that key's.
  std::optional<uint64_t> Settle(const Inquiry& inquiry);
  // Frees index memory without any I/O. Of the next few pages, it forgets the rows without a
  // credit, and takes the credits of the others. Returns how many it forgot.
  uint64_t Trim();
  void Clear();

 private:
  static constexpr uint32_t kMaxPages = 1 << 18;

  struct OpenPage {
    struct Row {
      uint32_t hash;
      uint16_t offset;
      EntryState state;
    };
    std::vector<char> bytes;
    std::vector<Row> rows;
  };
  // Closed since the shard's last record.
  struct UnsavedPage {
    uint32_t page;
    uint32_t group_count;
    std::vector<uint32_t> fingerprints;
  };
  // An erase has taken a row that may have been another key's.
  struct Doubt {
    uint64_t erased_hash;
    uint32_t page;
    uint32_t group_count;
    EntryState state;
    uint64_t serial;
  };
  using Entry = FingerprintTable::Entry;

  OpenPage& OpenPageOf(Queue queue) REQUIRES(mutex_) {
    return open_[queue == Queue::kProbation ? 0 : 1];
  }

  // In row_shard.cc.
  Uptake Append(const PageRow& row, EntryFate fate, WriteBuffers::Origin origin) REQUIRES(mutex_);
  Uptake Close(Queue queue, WriteBuffers::Origin origin) REQUIRES(mutex_);
  EntryState Take(uint32_t hash, uint32_t page) REQUIRES(mutex_);
  bool EraseOpen(uint32_t hash) REQUIRES(mutex_);
  FingerprintTable& TableForNewPage(const OpenPage& open) REQUIRES(mutex_);
  FingerprintTable* TableOf(uint32_t group_count) REQUIRES(mutex_);
  void Count(uint32_t value, int64_t rows) REQUIRES(mutex_);
  void FreePage(uint32_t page) REQUIRES(mutex_);
  uint64_t DropPages(const std::function<bool(uint32_t page)>& doomed) REQUIRES(mutex_);
  void List(std::vector<uint32_t>& changes, uint32_t change) REQUIRES(mutex_);
  bool BeginChange() REQUIRES(mutex_);
  ShardUsage<uint64_t> Measure() const override REQUIRES(mutex_);

  // In row_doubts.cc. AddDoubt() returns false if there are too many.
  bool AddDoubt(uint64_t erased_hash, uint32_t value, uint32_t group_count) REQUIRES(mutex_);
  void CancelDoubtsAround(uint64_t erased_hash) REQUIRES(mutex_);
  void NoteAbsent(uint32_t hash) REQUIRES(mutex_);

  // In row_records.cc.
  void Encode(bool whole, std::string& record) override REQUIRES(mutex_);
  void EncodeAllPages(std::string& record) REQUIRES(mutex_);
  void EncodeUnsavedPages(std::string& record) REQUIRES(mutex_);
  void Restore(std::span<const ShardRecord> records) override REQUIRES(mutex_);

  // A table's values.
  static uint32_t ValueOf(uint32_t page, EntryState state) {
    return page << 1 | (state - kLiveUnread);
  }
  static uint32_t PageOf(uint32_t value) { return value >> 1; }
  static EntryState StateOf(uint32_t value) { return kLiveUnread + (value & 1); }

  // Mostly one. A page's rows are all in the table that was the last when the page was closed.
  std::vector<FingerprintTable> tables_ GUARDED_BY(mutex_);
  // By number. Each one's count is of the rows that were written in it.
  std::vector<Location> pages_ GUARDED_BY(mutex_);
  std::array<OpenPage, 2> open_ GUARDED_BY(mutex_);  // Of probation and of main.
  uint64_t live_bytes_ GUARDED_BY(mutex_) = 0;       // Of closed pages.
  uint32_t next_trimmed_page_ GUARDED_BY(mutex_) = 0;
  bool has_open_pages_ GUARDED_BY(mutex_) = false;

  bool has_doubts_ GUARDED_BY(mutex_) = false;
  std::vector<Doubt> doubts_ GUARDED_BY(mutex_);
  uint64_t doubts_so_far_ GUARDED_BY(mutex_) = 0;
  // Hashes that no live row has. A key that is written often thus takes no other's row each time.
  std::vector<uint32_t> absent_ GUARDED_BY(mutex_);

  // What has changed since the last record.
  std::vector<uint32_t> erased_ GUARDED_BY(mutex_);
  std::vector<uint32_t> freed_pages_ GUARDED_BY(mutex_);
  std::vector<UnsavedPage> unsaved_pages_ GUARDED_BY(mutex_);
  uint32_t unsaved_rows_ GUARDED_BY(mutex_) = 0;
};

}  // namespace warmstone
