// A small store with every kind of file, and each way to damage one of them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "test/db/store_helpers.h"

namespace warmstone {

using RowsByTable = std::map<std::string, Rows>;

struct Damage {
  enum class Kind { kFlip, kCut, kZeros, kRemoval, kRemovalOfPlaced };

  void Do(const std::string& directory) const;
  std::string ToString() const;
  // Whether `text` names the file. An anchor is a link to OWNER.
  bool IsNamedIn(const std::string& text) const;
  // That file has no checksum, so neither a check nor a repair can tell.
  bool is_of_options() const { return file.starts_with("OPTIONS"); }

  std::string file;
  Kind kind = Kind::kRemoval;
  uint64_t offset = 0;
  int bit = 0;
};

// Its default table has a level of three files, beneath files that overwrite, delete and range
// delete their rows. A killed one has durable writes in its log, and then one that is not synced.
class Specimen {
 public:
  enum class Ending { kClosed, kKilled };

  // It lives in scratch/db. With `placed`, its other table and its log lie in scratch/ssd.
  Specimen(const ScratchDirectory& scratch, Ending ending, bool placed = false);

  static Options StoreOptions();

  // The rows with the unsynced write, and without it.
  const RowsByTable& rows() const { return rows_; }
  const RowsByTable& synced_rows() const { return synced_rows_; }
  // All that were ever written.
  const std::vector<std::string>& keys() const { return keys_; }

  // Whether all that `damage` can reach is the unsynced tail.
  bool HitsOnlyTail(const Damage& damage) const;
  // Each file's removal, and from a random start every `stride_bytes` a flipped bit, and less often
  // a cut and zeros. $WARMSTONE_STRIDE replaces the stride.
  std::vector<Damage> ListDamages(uint64_t stride_bytes) const;
  // Makes it as it was.
  void Reset() const;

 private:
  void Fill(Store& store, bool placed);

  const std::string db_;
  const std::string ssd_;
  RowsByTable rows_;
  RowsByTable synced_rows_;
  std::vector<std::string> keys_;
  std::string log_;
  uint64_t synced_log_bytes_ = 0;
};

}  // namespace warmstone
