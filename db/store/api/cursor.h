#pragma once

#include <string_view>

#include "db/store/core/leases.h"
#include "warmstone/options.h"
#include "warmstone/status.h"

namespace warmstone::internal {

// What is behind a Cursor, with the same calls. None of them throws.
class CursorState : public Lease {
 public:
  CursorState() : Lease(Kind::kCursor) {}

  virtual void SeekToFirst() = 0;
  virtual void SeekToLast() = 0;
  virtual void Seek(std::string_view key) = 0;
  virtual void SeekForPrev(std::string_view key) = 0;
  virtual bool valid() const = 0;
  virtual Status status() const = 0;

  // These need valid().
  virtual void Next() = 0;
  virtual void Prev() = 0;
  virtual std::string_view key() const = 0;
  virtual std::string_view value() = 0;
  virtual ExpiryTime expires_at() const = 0;
};

}  // namespace warmstone::internal
