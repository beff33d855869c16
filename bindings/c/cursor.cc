#include <utility>

#include "bindings/c/calls.h"
#include "bindings/c/options.h"

namespace warmstone::c {
namespace {

Result<CursorOptions> CursorOptionsOf(const char* lower, size_t lower_size, const char* upper,
                                      size_t upper_size, const char* const* options) {
  WARMSTONE_ASSIGN_OR_RETURN(KeyRange range, RangeOf(lower, lower_size, upper, upper_size));
  WARMSTONE_ASSIGN_OR_RETURN(CursorOptions parsed, ParseCursorOptions(options));
  parsed.lower_bound = std::move(range.lower_bound);
  parsed.upper_bound = std::move(range.upper_bound);
  return parsed;
}

Status HandOverCursor(Cursor made, warmstone_cursor** cursor) {
  WARMSTONE_RETURN_IF_ERROR(made.status());
  *cursor = new warmstone_cursor{std::move(made)};
  return {};
}

// After a move.
Status TakeRow(warmstone_cursor& handle) {
  const Cursor& cursor = handle.cursor;
  const warmstone_cursor::Row row{cursor.key(), cursor.value(), cursor.expires_at()};
  // Asked last, since the store may have closed meanwhile.
  if (!cursor.valid()) return cursor.status();
  handle.row = row;
  return {};
}

enum class From { kAnywhere, kRow };

warmstone_error* Move(warmstone_cursor* cursor, From from, void (Cursor::*move)()) {
  return Call([&] {
    WARMSTONE_REQUIRE(cursor);
    if (from == From::kRow && !cursor->row) return cursor->cursor.status();
    cursor->row.reset();
    (cursor->cursor.*move)();
    return TakeRow(*cursor);
  });
}

warmstone_error* MoveToKey(warmstone_cursor* cursor, const char* key, size_t key_size,
                           void (Cursor::*seek)(std::string_view)) {
  return Call([&] {
    WARMSTONE_REQUIRE(cursor);
    cursor->row.reset();
    WARMSTONE_REQUIRE_BYTES(key);
    (cursor->cursor.*seek)({key, key_size});
    return TakeRow(*cursor);
  });
}

// Some languages take no null pointer for their bytes, even for none.
void Lend(std::string_view bytes, const char** data, size_t* size) {
  if (data != nullptr) *data = bytes.empty() ? "" : bytes.data();
  if (size != nullptr) *size = bytes.size();
}

}  // namespace
}  // namespace warmstone::c

using namespace warmstone;
using namespace warmstone::c;

extern "C" {

warmstone_error* warmstone_cursor_new(warmstone_table* table, const warmstone_snapshot* snapshot,
                                      const char* lower, size_t lower_size, const char* upper,
                                      size_t upper_size, const char* const* options,
                                      warmstone_cursor** cursor) {
  Clear(cursor);
  return Call([&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_REQUIRE(cursor);
    WARMSTONE_ASSIGN_OR_RETURN(CursorOptions parsed,
                               CursorOptionsOf(lower, lower_size, upper, upper_size, options));
    parsed.snapshot = ReadOptionsOf(snapshot).snapshot;
    return HandOverCursor(table->table.NewCursor(parsed), cursor);
  });
}

warmstone_error* warmstone_transaction_cursor_new(warmstone_transaction* transaction,
                                                  warmstone_table* table, const char* lower,
                                                  size_t lower_size, const char* upper,
                                                  size_t upper_size, const char* const* options,
                                                  warmstone_cursor** cursor) {
  Clear(cursor);
  return CallStep(transaction, "transaction", [&]() -> Status {
    WARMSTONE_REQUIRE(table);
    WARMSTONE_REQUIRE(cursor);
    WARMSTONE_ASSIGN_OR_RETURN(const CursorOptions parsed,
                               CursorOptionsOf(lower, lower_size, upper, upper_size, options));
    return HandOverCursor(transaction->transaction().NewCursor(table->table, parsed), cursor);
  });
}

warmstone_error* warmstone_cursor_first(warmstone_cursor* cursor) {
  return Move(cursor, From::kAnywhere, &Cursor::SeekToFirst);
}

warmstone_error* warmstone_cursor_last(warmstone_cursor* cursor) {
  return Move(cursor, From::kAnywhere, &Cursor::SeekToLast);
}

warmstone_error* warmstone_cursor_next(warmstone_cursor* cursor) {
  return Move(cursor, From::kRow, &Cursor::Next);
}

warmstone_error* warmstone_cursor_prev(warmstone_cursor* cursor) {
  return Move(cursor, From::kRow, &Cursor::Prev);
}

warmstone_error* warmstone_cursor_seek(warmstone_cursor* cursor, const char* key, size_t key_size) {
  return MoveToKey(cursor, key, key_size, &Cursor::Seek);
}

warmstone_error* warmstone_cursor_seek_for_prev(warmstone_cursor* cursor, const char* key,
                                                size_t key_size) {
  return MoveToKey(cursor, key, key_size, &Cursor::SeekForPrev);
}

bool warmstone_cursor_row(const warmstone_cursor* cursor, const char** key, size_t* key_size,
                          const char** value, size_t* value_size) {
  Clear(key, key_size, value, value_size);
  if (cursor == nullptr || !cursor->row) return false;
  Lend(cursor->row->key, key, key_size);
  Lend(cursor->row->value, value, value_size);
  return true;
}

int64_t warmstone_cursor_expires_at_ms(const warmstone_cursor* cursor) {
  return MillisecondsOf(cursor != nullptr && cursor->row ? cursor->row->expires_at : kNeverExpires);
}

void warmstone_cursor_free(warmstone_cursor* cursor) { delete cursor; }

}  // extern "C"
