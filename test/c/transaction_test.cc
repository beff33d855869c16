#include <atomic>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "test/c/fixture.h"

namespace warmstone {
namespace {

using TransactionBody = std::function<warmstone_error*(warmstone_transaction*)>;

warmstone_error* TransactC(warmstone_store* store, TransactionBody body) {
  const auto run = [](void* context, warmstone_transaction* transaction) {
    return (*static_cast<TransactionBody*>(context))(transaction);
  };
  return warmstone_transact(store, run, &body, WARMSTONE_BUFFERED);
}

std::string ValueIn(warmstone_transaction* transaction, warmstone_table* table, const char* key) {
  char* value = nullptr;
  size_t size = 0;
  REQUIRE_DONE(warmstone_transaction_get(transaction, table, key, 1, &value, &size));
  return Taken(value, size);
}

TEST_CASE_METHOD(CStore, "a transaction reads its own writes, and others do after its commit") {
  const Owned views = NewTableOf(store, "views", {"counters=true"});
  const Owned sessions = NewTableOf(store, "sessions", {"expire_after_seconds=never"});
  for (const char* key : {"a", "b", "c", "d"}) PutRow(table, key, "1");
  const Owned transaction = Begin();
  warmstone_transaction_put(transaction, table, "e", 1, "2", 1);
  warmstone_transaction_delete(transaction, table, "a", 1);
  warmstone_transaction_delete_range(transaction, table, "b", 1, "d", 1);
  warmstone_transaction_add(transaction, views, "a", 1, 4);
  warmstone_transaction_put_until(transaction, sessions, "a", 1, "3", 1, 1000);
  warmstone_transaction_put_until(transaction, sessions, "b", 1, "4", 1, kYear2100Ms);

  CHECK(ValueIn(transaction, table, "a") == "absent");
  int64_t count = 0;
  CHECK_DONE(warmstone_transaction_get_counter(transaction, views, "a", 1, &count));
  CHECK(count == 4);
  const char* const keys[] = {"b", "e"};
  const size_t key_sizes[] = {1, 1};
  char* values[2];
  size_t sizes[2];
  CHECK_DONE(
      warmstone_transaction_multi_get(transaction, table, 2, keys, key_sizes, values, sizes));
  CHECK(Taken(values[0], sizes[0]) == "absent");
  CHECK(Taken(values[1], sizes[1]) == "2");
  const Owned cursor = Made<warmstone_cursor>(warmstone_transaction_cursor_new, transaction, table,
                                              "e", 1, nullptr, 0, nullptr);
  CHECK(RowsAt(cursor) == "e=2 ");

  CHECK(Rows() == "a=1 b=1 c=1 d=1 ");
  CHECK_DONE(warmstone_transaction_commit(transaction, WARMSTONE_DURABLE));
  CHECK(Rows() == "d=1 e=2 ");
  CHECK(CounterOf(views, "a") == 4);
  CHECK(RowsAt(CursorOn(sessions)) == "b=4 ");
  CHECK_INVALID("ended", warmstone_cursor_first(cursor));
  CHECK_INVALID("ended", warmstone_transaction_commit(transaction, WARMSTONE_BUFFERED));
}

TEST_CASE_METHOD(CStore, "a transaction that conflicts, or is only freed, writes nothing") {
  warmstone_transaction_put(Begin(), table, "c", 1, "3", 1);
  const Owned transaction = Begin();
  CHECK(ValueIn(transaction, table, "a") == "absent");
  warmstone_transaction_put(transaction, table, "b", 1, "2", 1);
  PutRow(table, "a", "1");
  CHECK_FAILS(WARMSTONE_CONFLICT, "",
              warmstone_transaction_commit(transaction, WARMSTONE_BUFFERED));
  CHECK(Rows() == "a=1 ");
}

TEST_CASE_METHOD(CStore, "transact runs its function again after a conflict") {
  int runs = 0;
  CHECK_DONE(TransactC(store, [&](warmstone_transaction* transaction) {
    const std::string value = ValueIn(transaction, table, "a");
    if (++runs == 1) PutRow(table, "a", "1");
    warmstone_transaction_put(transaction, table, "b", 1, value.data(), value.size());
    return nullptr;
  }));
  CHECK(runs == 2);
  CHECK(Rows() == "a=1 b=1 ");
}

TEST_CASE_METHOD(CStore, "transact writes nothing if its function fails in any way") {
  const auto put_and = [&](const TransactionBody& rest) {
    return TransactC(store, [&](warmstone_transaction* transaction) {
      warmstone_transaction_put(transaction, table, "a", 1, "1", 1);
      return rest(transaction);
    });
  };
  CHECK(Outcome(put_and([](auto*) {
          return warmstone_error_new(WARMSTONE_ALREADY_EXISTS, "the seat is taken");
        })) == "Already exists: the seat is taken");
  CHECK_FAILS(WARMSTONE_IO_ERROR, "no seat",
              put_and([](auto*) -> warmstone_error* { throw std::runtime_error("no seat"); }));
  CHECK_INVALID("key is NULL", put_and([&](auto* transaction) {
                  warmstone_transaction_delete(transaction, table, nullptr, 1);
                  warmstone_transaction_free(transaction);
                  return nullptr;
                }));
  CHECK_INVALID("commits by itself", put_and([](auto* transaction) {
                  return warmstone_transaction_commit(transaction, WARMSTONE_BUFFERED);
                }));
  CHECK(Rows().empty());
}

TEST_CASE_METHOD(CStore, "threads that share the handles lose no update") {
  const Owned totals = NewTableOf(store, "totals", {"counters=true"});
  const auto increment = [&](warmstone_transaction* transaction) {
    int64_t count = 0;
    warmstone_error* error = warmstone_transaction_get_counter(transaction, totals, "a", 1, &count);
    ++count;
    warmstone_transaction_put(transaction, totals, "a", 1, reinterpret_cast<char*>(&count), 8);
    return error;
  };
  std::atomic<int> commits = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 100; ++i) commits += Outcome(TransactC(store, increment)) == "OK";
    });
  }
  threads.clear();
  CHECK(commits == 400);
  CHECK(CounterOf(totals, "a") == 400);
}

}  // namespace
}  // namespace warmstone
