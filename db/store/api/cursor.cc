#include "db/store/api/cursor.h"

#include <utility>

#include "db/store/core/table_state.h"

namespace warmstone {

Cursor::Cursor(std::unique_ptr<internal::CursorState> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor::~Cursor() { Lease::Dispose(state_.release()); }

Cursor& Cursor::operator=(Cursor&& other) noexcept {
  ReplaceLease(state_, std::move(other.state_));
  return *this;
}

void Cursor::SeekToFirst() {
  if (state_ != nullptr) state_->SeekToFirst();
}

void Cursor::SeekToLast() {
  if (state_ != nullptr) state_->SeekToLast();
}

void Cursor::Seek(std::string_view key) {
  if (state_ != nullptr) state_->Seek(key);
}

void Cursor::SeekForPrev(std::string_view key) {
  if (state_ != nullptr) state_->SeekForPrev(key);
}

void Cursor::Next() {
  if (valid()) state_->Next();
}

void Cursor::Prev() {
  if (valid()) state_->Prev();
}

bool Cursor::valid() const { return state_ != nullptr && state_->valid(); }

Status Cursor::status() const {
  return state_ != nullptr ? state_->status() : internal::EmptyHandle();
}

std::string_view Cursor::key() const { return valid() ? state_->key() : std::string_view(); }

std::string_view Cursor::value() const { return valid() ? state_->value() : std::string_view(); }

ExpiryTime Cursor::expires_at() const { return valid() ? state_->expires_at() : kNeverExpires; }

}  // namespace warmstone
