// Warmstone for C99, and for the languages that call C. Link with -lwarmstone.
//
// These rules hold for every function, unless its comment says otherwise.
//
// Errors. A function that returns a warmstone_error* returns NULL on success. Otherwise its outputs
// are NULL or 0. Bad input, such as a NULL where none is allowed, is WARMSTONE_INVALID_ARGUMENT,
// and a lack of memory WARMSTONE_IO_ERROR. Whatever uses the data disk can fail with
// WARMSTONE_IO_ERROR, WARMSTONE_CORRUPTION or WARMSTONE_NO_SPACE. Flash never makes it fail.
//
// Ownership. Arguments are only borrowed for the call. What you get through a pointer that is not
// const is yours: free a warmstone_X, errors included, with warmstone_X_free(), and bytes, text and
// lists with warmstone_free(). Freeing NULL does nothing. Handles may be freed in any order. One
// that outlives its store fails with WARMSTONE_CLOSED, as it does in the child of a fork().
//
// Threads. A cursor, a batch, a bulk load, or a transaction with its cursors, belongs to one thread
// at a time, which may change between calls. All else is safe from many threads. Freeing a handle
// must not overlap a call on it. Callbacks run on the caller's thread, before the call returns.
//
// Bytes. A key (up to 64 KiB) or a value (up to 1 GiB) is any bytes, as a pointer and a size. The
// pointer may be NULL if the size is 0. Keys sort bytewise. A pair of bounds takes in `lower` and
// leaves out `upper`, and a NULL bound is no bound. Text has no size, and ends with a zero byte.
//
// Options. `options` is NULL, or a list of "name=value" texts that ends with NULL. A size may have
// a unit, as in "64M", and a flag is "true" or "false". An unknown name is an error.
//
// Later releases may add functions, options and error codes, and keep those that are here.
#ifndef WARMSTONE_C_H_
#define WARMSTONE_C_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct warmstone_error warmstone_error;
typedef struct warmstone_store warmstone_store;
typedef struct warmstone_table warmstone_table;
typedef struct warmstone_snapshot warmstone_snapshot;
typedef struct warmstone_cursor warmstone_cursor;
typedef struct warmstone_batch warmstone_batch;
typedef struct warmstone_transaction warmstone_transaction;
typedef struct warmstone_bulk_load warmstone_bulk_load;
typedef struct warmstone_advice warmstone_advice;

void warmstone_free(void* memory);

// ---- Errors ----

enum warmstone_code {
  WARMSTONE_OK = 0,
  WARMSTONE_NOT_FOUND = 1,         // No such table, store or backup. An absent key is no error.
  WARMSTONE_ALREADY_EXISTS = 2,    // The name, or the path, belongs to something else.
  WARMSTONE_INVALID_ARGUMENT = 3,  // Bad input, or input past a limit.
  WARMSTONE_NOT_SUPPORTED = 4,     // Valid, but not for this store, such as a write to a follower.
  WARMSTONE_BUSY = 5,              // In use by another store or process.
  WARMSTONE_CLOSED = 6,
  WARMSTONE_CORRUPTION = 7,  // Stored data failed a check.
  WARMSTONE_NO_SPACE = 8,
  WARMSTONE_TIMED_OUT = 9,
  WARMSTONE_IO_ERROR = 10,
  WARMSTONE_CANCELLED = 11,  // By a progress function.
  WARMSTONE_CONFLICT = 12    // What a transaction read has changed. It wrote nothing: run it again.
};

// A warmstone_code, which is WARMSTONE_OK for NULL.
int warmstone_error_code(const warmstone_error* error);
// Names the cause, for people. It lasts as long as the error, and is "OK" for NULL.
const char* warmstone_error_message(const warmstone_error* error);
// An error for a warmstone_transaction_function to return. Never NULL, even for bad input.
warmstone_error* warmstone_error_new(int code, const char* message);
void warmstone_error_free(warmstone_error* error);

// ---- Stores ----

// Opens the store in `directory`, whose parent must exist. Fails with WARMSTONE_BUSY if another is
// writing it or using its flash. The options, with their defaults (see docs/settings.md):
//
//   flash=                  The flash cache, such as "flash=path=/mnt/nvme/cache;size=64G".
//   read_only=false         Opens a follower, which reads beside the one writer.
//   memory_bytes=0          All the DRAM of the store. 0 leaves each budget to its own option.
//   create_if_missing=true  dram_cache_bytes=64M   write_buffer_bytes=64M   block_bytes=16K
//   bloom_bits_per_key=10   direct_reads=false     record_workload=true     wal_directory=
//   rocksdb_options=        compression=zstd (or none, snappy, lz4)
warmstone_error* warmstone_open(const char* directory, const char* const* options,
                                warmstone_store** store);
// Waits for running calls, flushes and closes. The handle must still be freed.
warmstone_error* warmstone_close(warmstone_store* store);
// Also closes the store, but cannot tell of an error.
void warmstone_store_free(warmstone_store* store);

// Makes all earlier writes durable, by writing them to table files.
warmstone_error* warmstone_flush(warmstone_store* store);
// A follower takes in what the writer has written since. On the writer, it does nothing.
warmstone_error* warmstone_catch_up(warmstone_store* store);
// Deletes a closed store or a backup. A missing directory succeeds, and any other is refused.
warmstone_error* warmstone_destroy(const char* directory);

// Returns false to end the work with WARMSTONE_CANCELLED. It must not close the store.
typedef bool (*warmstone_progress_function)(void* context, uint64_t done_bytes,
                                            uint64_t total_bytes);

// These two need `directory` to be missing or empty, and a failure leaves nothing there. `progress`
// and its `context` may be NULL.
//
// Copies one moment of the store, while reads and writes go on. The options:
//
//   since=              An earlier backup on the same file system, whose files it then shares.
//   bytes_per_second=0  The most that it reads. 0 means unlimited.
warmstone_error* warmstone_backup(warmstone_store* store, const char* directory,
                                  const char* const* options, warmstone_progress_function progress,
                                  void* context);
// Makes a new store from a backup. The option:
//
//   keep_placement=true  False puts placed tables and the log into `directory` too.
warmstone_error* warmstone_restore(const char* backup, const char* directory,
                                   const char* const* options, warmstone_progress_function progress,
                                   void* context);

// ---- Tables ----

// The table "default" always exists. Fails with WARMSTONE_NOT_FOUND if there is none of that name.
warmstone_error* warmstone_table_open(warmstone_store* store, const char* name,
                                      warmstone_table** table);
// Fails with WARMSTONE_ALREADY_EXISTS if the name is taken. The options are stored with the table:
//
//   counters=false          Its values are counters: see warmstone_add().
//   expire_after_seconds=0  Unless 0, rows expire this long after they were put. With "never", only
//                           those of warmstone_put_until() do. Not together with counters.
//   policy=default          Its claim on flash; or keep, or none.
//   directory=              Where its files are, if not with the store's.
//   prefix_bytes=0          Speeds up cursors whose bounds share that many first bytes.
//   block_bytes, compression  In place of the store's.
warmstone_error* warmstone_table_create(warmstone_store* store, const char* name,
                                        const char* const* options, warmstone_table** table);
// Deletes the table and its rows. Handles to it then fail with WARMSTONE_INVALID_ARGUMENT.
warmstone_error* warmstone_table_drop(warmstone_store* store, const char* name);
// A sorted list that ends with NULL, which one warmstone_free() frees whole. It leaves out names
// that hold a zero byte, which C cannot give a table.
warmstone_error* warmstone_table_names(warmstone_store* store, char*** names);
// Frees only the handle.
void warmstone_table_free(warmstone_table* table);

// ---- Reading ----

// One moment of all tables. Where a function takes a snapshot, NULL means now.
warmstone_error* warmstone_snapshot_new(warmstone_store* store, warmstone_snapshot** snapshot);
void warmstone_snapshot_free(warmstone_snapshot* snapshot);

// For an absent key it succeeds, and *value is NULL. Any other value, even an empty one, is not
// NULL, and is followed by a zero byte that its size leaves out.
warmstone_error* warmstone_get(warmstone_table* table, const warmstone_snapshot* snapshot,
                               const char* key, size_t key_size, char** value, size_t* value_size);
// The same for `count` keys, at one moment. You supply the four arrays, and free each value. If any
// key fails, all do.
warmstone_error* warmstone_multi_get(warmstone_table* table, const warmstone_snapshot* snapshot,
                                     size_t count, const char* const* keys, const size_t* key_sizes,
                                     char** values, size_t* value_sizes);
// For a table of counters. An absent one is 0. As a value, a counter is 8 bytes, lowest first.
warmstone_error* warmstone_get_counter(warmstone_table* table, const warmstone_snapshot* snapshot,
                                       const char* key, size_t key_size, int64_t* count);

// Walks a table as it was when the cursor was made. It starts on no row. The options, for long
// scans, are readahead_bytes=0 (a hard disk wants 4M) and fill_dram_cache=true.
//
//   for (error = warmstone_cursor_first(cursor);
//        warmstone_cursor_row(cursor, &key, &key_size, &value, &value_size);
//        error = warmstone_cursor_next(cursor)) { ... }
//   if (error != NULL) ...
warmstone_error* warmstone_cursor_new(warmstone_table* table, const warmstone_snapshot* snapshot,
                                      const char* lower, size_t lower_size, const char* upper,
                                      size_t upper_size, const char* const* options,
                                      warmstone_cursor** cursor);
// A move that fails leaves the cursor on no row. So does one past either end, which succeeds.
warmstone_error* warmstone_cursor_first(warmstone_cursor* cursor);
warmstone_error* warmstone_cursor_last(warmstone_cursor* cursor);
warmstone_error* warmstone_cursor_next(warmstone_cursor* cursor);
warmstone_error* warmstone_cursor_prev(warmstone_cursor* cursor);
// To the first key at or after `key`, and to the last at or before it.
warmstone_error* warmstone_cursor_seek(warmstone_cursor* cursor, const char* key, size_t key_size);
warmstone_error* warmstone_cursor_seek_for_prev(warmstone_cursor* cursor, const char* key,
                                                size_t key_size);
// Whether it is on a row; NULL is on none. Any output may be NULL. The bytes last until the cursor
// moves or is freed, and are not followed by a zero byte.
bool warmstone_cursor_row(const warmstone_cursor* cursor, const char** key, size_t* key_size,
                          const char** value, size_t* value_size);
// As in warmstone_put_until(). INT64_MAX unless it is on a row that expires.
int64_t warmstone_cursor_expires_at_ms(const warmstone_cursor* cursor);
void warmstone_cursor_free(warmstone_cursor* cursor);

// ---- Writing ----

// For each `int durability`: what the write has survived by the time it returns.
enum warmstone_durability {
  WARMSTONE_BUFFERED = 0,  // A crash of the process. A power loss may take the newest writes.
  WARMSTONE_DURABLE = 1,   // A power loss, and so has every buffered write before it.
  WARMSTONE_UNLOGGED = 2   // Nothing, until warmstone_flush() or warmstone_close().
};

warmstone_error* warmstone_put(warmstone_table* table, const char* key, size_t key_size,
                               const char* value, size_t value_size, int durability);
// For a table with expire_after_seconds. The time is in milliseconds since 1970, up to the year
// 2262, or INT64_MAX for never.
warmstone_error* warmstone_put_until(warmstone_table* table, const char* key, size_t key_size,
                                     const char* value, size_t value_size, int64_t expires_at_ms,
                                     int durability);
// For a table of counters. It reads nothing, and the sum wraps around.
warmstone_error* warmstone_add(warmstone_table* table, const char* key, size_t key_size,
                               int64_t amount, int durability);
// Deleting an absent key succeeds.
warmstone_error* warmstone_delete(warmstone_table* table, const char* key, size_t key_size,
                                  int durability);
// Deletes from `begin` up to, and without, `end`. These are keys, and `end` must not be NULL.
warmstone_error* warmstone_delete_range(warmstone_table* table, const char* begin,
                                        size_t begin_size, const char* end, size_t end_size,
                                        int durability);

// Rewrites the files that hold a range, without the rows that nobody can see any more.
warmstone_error* warmstone_compact(warmstone_table* table, const char* lower, size_t lower_size,
                                   const char* upper, size_t upper_size);
// Deletes a range so that no copy is left in the store's files or on its flash. Fails with
// WARMSTONE_BUSY if a snapshot, a cursor, a transaction, a follower or a backup is in the way.
// After a failure the range may be deleted, but is not erased until a later call succeeds.
// `upper` must not be NULL, so that an empty slice of another language cannot erase everything.
warmstone_error* warmstone_erase(warmstone_table* table, const char* lower, size_t lower_size,
                                 const char* upper, size_t upper_size);

// ---- Batches ----

// Changes to any tables of one store. Bad input to them is reported by warmstone_write().
warmstone_error* warmstone_batch_new(warmstone_batch** batch);
void warmstone_batch_put(warmstone_batch* batch, warmstone_table* table, const char* key,
                         size_t key_size, const char* value, size_t value_size);
void warmstone_batch_put_until(warmstone_batch* batch, warmstone_table* table, const char* key,
                               size_t key_size, const char* value, size_t value_size,
                               int64_t expires_at_ms);
void warmstone_batch_add(warmstone_batch* batch, warmstone_table* table, const char* key,
                         size_t key_size, int64_t amount);
void warmstone_batch_delete(warmstone_batch* batch, warmstone_table* table, const char* key,
                            size_t key_size);
void warmstone_batch_delete_range(warmstone_batch* batch, warmstone_table* table, const char* begin,
                                  size_t begin_size, const char* end, size_t end_size);
// Applies the changes in order, all or none. The batch keeps them.
warmstone_error* warmstone_write(warmstone_store* store, warmstone_batch* batch, int durability);
void warmstone_batch_free(warmstone_batch* batch);

// ---- Transactions ----
//
// Up to 64 MiB of reads and writes, of any tables of one store, which take effect as if at one
// instant, or not at all. Reads see the transaction's own writes. Any failure ends it, and its
// later reads and its commit return that failure. That is how bad input to a write is reported.

// Returns NULL to commit, or else an error, which it hands over. It only borrows `transaction`, and
// neither commits nor frees it. It may run several times, so it should have no other effects.
typedef warmstone_error* (*warmstone_transaction_function)(void* context,
                                                           warmstone_transaction* transaction);

// Runs `function` and commits, and after a conflict does so again; it cannot starve. An error from
// `function` is returned as it is, with nothing written. `context` may be NULL.
warmstone_error* warmstone_transact(warmstone_store* store, warmstone_transaction_function function,
                                    void* context, int durability);

// For a caller who commits, and retries, by itself.
warmstone_error* warmstone_transaction_begin(warmstone_store* store,
                                             warmstone_transaction** transaction);
// Fails with WARMSTONE_CONFLICT if another write has touched what it read. It must still be freed.
warmstone_error* warmstone_transaction_commit(warmstone_transaction* transaction, int durability);
// Discards the writes, unless they were committed.
void warmstone_transaction_free(warmstone_transaction* transaction);

// These are as the functions on a table. A cursor fails once its transaction has ended.
warmstone_error* warmstone_transaction_get(warmstone_transaction* transaction,
                                           warmstone_table* table, const char* key, size_t key_size,
                                           char** value, size_t* value_size);
warmstone_error* warmstone_transaction_multi_get(warmstone_transaction* transaction,
                                                 warmstone_table* table, size_t count,
                                                 const char* const* keys, const size_t* key_sizes,
                                                 char** values, size_t* value_sizes);
warmstone_error* warmstone_transaction_get_counter(warmstone_transaction* transaction,
                                                   warmstone_table* table, const char* key,
                                                   size_t key_size, int64_t* count);
warmstone_error* warmstone_transaction_cursor_new(warmstone_transaction* transaction,
                                                  warmstone_table* table, const char* lower,
                                                  size_t lower_size, const char* upper,
                                                  size_t upper_size, const char* const* options,
                                                  warmstone_cursor** cursor);
void warmstone_transaction_put(warmstone_transaction* transaction, warmstone_table* table,
                               const char* key, size_t key_size, const char* value,
                               size_t value_size);
void warmstone_transaction_put_until(warmstone_transaction* transaction, warmstone_table* table,
                                     const char* key, size_t key_size, const char* value,
                                     size_t value_size, int64_t expires_at_ms);
void warmstone_transaction_add(warmstone_transaction* transaction, warmstone_table* table,
                               const char* key, size_t key_size, int64_t amount);
void warmstone_transaction_delete(warmstone_transaction* transaction, warmstone_table* table,
                                  const char* key, size_t key_size);
void warmstone_transaction_delete_range(warmstone_transaction* transaction, warmstone_table* table,
                                        const char* begin, size_t begin_size, const char* end,
                                        size_t end_size);

// ---- Bulk loads ----

// Writes many sorted rows straight into table files. Nobody sees them until the commit.
warmstone_error* warmstone_bulk_load_new(warmstone_table* table, warmstone_bulk_load** load);
// Each key must be greater than the one before. Any failure ends the load, and later calls return
// it.
warmstone_error* warmstone_bulk_load_add(warmstone_bulk_load* load, const char* key,
                                         size_t key_size, const char* value, size_t value_size);
// Puts all the rows at once, durably. The handle must still be freed.
warmstone_error* warmstone_bulk_load_commit(warmstone_bulk_load* load);
// Discards the rows, unless they were committed.
void warmstone_bulk_load_free(warmstone_bulk_load* load);

// ---- Statistics and advice ----

// One figure, by its name in <warmstone/statistics.h>: of the store, such as "flash.hits", if
// `table_name` is NULL, and otherwise of that table, such as "disk_reads". A closed store gives its
// final counts. Fails with WARMSTONE_NOT_SUPPORTED if the store's options leave it unknown.
warmstone_error* warmstone_statistic(warmstone_store* store, const char* table_name,
                                     const char* name, uint64_t* figure);
// All figures, and the latencies, in Prometheus's text format. Every series gets the label
// `database`, unless that is NULL.
warmstone_error* warmstone_prometheus(warmstone_store* store, const char* database, char** text);

// Predicts from a sample of the reads what flash would buy. It may compute for a second. The
// options are flash_sizes_bytes (such as "1G,4G"; by default a ladder), index_memory_bytes, and the
// prices disk_per_gib, flash_per_gib and dram_per_gib.
warmstone_error* warmstone_advise(warmstone_store* store, const char* const* options,
                                  warmstone_advice** advice);
// These take the name of a member of Advice, in <warmstone/advice.h>. Numbers are such as
// "reliable" (1 or 0), "recommended.flash_bytes", "forecasts.count" and "forecasts.0.miss_ratio".
warmstone_error* warmstone_advice_number(const warmstone_advice* advice, const char* name,
                                         double* number);
// Texts are such as "notes.0", "tables.0.name" and "tables.0.action" (leave, keep, exclude, place).
warmstone_error* warmstone_advice_text(const warmstone_advice* advice, const char* name,
                                       char** text);
void warmstone_advice_free(warmstone_advice* advice);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // WARMSTONE_C_H_
