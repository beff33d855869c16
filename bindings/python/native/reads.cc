// The same reads for a table, a snapshot and a transaction.

#include <nanobind/stl/optional.h>

#include <memory>
#include <vector>

#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"
#include "bindings/table_calls.h"

namespace warmstone::python {
namespace {

template <typename Work>
auto Read(const Reader& reader, const Work& work) {
  const TableReader reads{reader.Options()};
  return WithoutGil([&] { return work(reads); });
}

template <typename Work>
auto Read(const SharedTransaction& transaction, const Work& work) {
  return transaction.open->UseWithoutGil(
      [&](OpenTransaction& open) { return work(open.transaction); });
}

// As an Exclusive<Scan>, by way of the transaction's turns.
class TransactionScan {
 public:
  TransactionScan(SharedTransaction transaction, uint64_t number)
      : transaction_(std::move(transaction)), number_(number) {}
  TransactionScan(const TransactionScan&) = delete;
  ~TransactionScan() { End(); }

  template <typename Work>
  auto Use(const Work& work) {
    return transaction_.open->Use([&](OpenTransaction& open) { return work(In(open)); });
  }

  template <typename Work>
  auto UseWithoutGil(const Work& work) {
    return transaction_.open->UseWithoutGil([&](OpenTransaction& open) { return work(In(open)); });
  }

  void End() {
    transaction_.open->UseIfOpen([this](OpenTransaction& open) { open.scans.erase(number_); });
  }

 private:
  Scan& In(OpenTransaction& open) const {
    if (const auto found = open.scans.find(number_); found != open.scans.end())
      return found->second;
    throw Status(StatusCode::kClosed, "the iterator has been closed");
  }

  const SharedTransaction transaction_;
  const uint64_t number_;
};

// Python takes over what these return. They read no row ahead that could expire, or be changed by
// the transaction, before its turn.
Exclusive<Scan>* NewScan(const Reader& reader, const Table& table, const CursorOptions& options,
                         Scan::Plan plan) {
  constexpr size_t kMostRowsAtOnce = 256;
  if (table.expire_after().count() == 0) plan.most_rows_at_once = kMostRowsAtOnce;
  Cursor cursor = Read(reader, [&](auto& reads) { return reads.NewCursor(table, options); });
  Require(cursor.status());
  return new Exclusive<Scan>(std::move(cursor), plan);
}

TransactionScan* NewScan(const SharedTransaction& transaction, const Table& table,
                         const CursorOptions& options, Scan::Plan plan) {
  const uint64_t number = transaction.open->UseWithoutGil([&](OpenTransaction& open) {
    open.scans.try_emplace(++open.scans_made, open.transaction.NewCursor(table, options), plan);
    return open.scans_made;
  });
  return new TransactionScan(transaction, number);
}

template <typename Source>
auto* BeginScan(const Source& source, const Table& table, const std::optional<nb::bytes>& start,
                const std::optional<nb::bytes>& stop, bool reverse, bool needs_values,
                bool fills_cache) {
  KeyRange range = RangeOf(start, stop);
  const CursorOptions options{.lower_bound = std::move(range.lower_bound),
                              .upper_bound = std::move(range.upper_bound),
                              .fill_dram_cache = fills_cache};
  return NewScan(source, table, options, {reverse, needs_values, /*most_rows_at_once=*/1});
}

// A key and its value, or None at the end.
template <typename Holder>
nb::object NextRow(Holder& holder) {
  nb::object key;
  nb::object value;
  const auto take = [&](Scan& scan) {
    const std::optional<Scan::Row> row = scan.Take();
    if (row) key = BytesOf(row->key), value = BytesOf(row->value);
    return row.has_value();
  };
  while (!holder.Use(take)) {
    if (!holder.UseWithoutGil([](Scan& scan) { return scan.ReadMore(); })) return nb::none();
  }
  // Making a tuple may collect garbage.
  return nb::steal(SleepingIfEnded([&] { return PyTuple_Pack(2, key.ptr(), value.ptr()); }));
}

template <typename Holder>
void BindScan(nb::module_& module, const char* name) {
  nb::class_<Holder> scan(module, name);
  scan.def("next", &NextRow<Holder>).def("end", &Holder::End);
  scan.def("seek", [](Holder& self, nb::handle object) {
    const Bytes key(object);
    self.Use([&](Scan& own) { own.Seek(key); });
  });
}

template <typename Source>
nb::object Get(const Source& source, const Table& table, nb::handle object) {
  const Bytes key(object);
  return ValueOrNone(Read(source, [&](auto& reads) { return reads.Get(table, key); }));
}

template <typename Source>
int64_t GetCounter(const Source& source, const Table& table, nb::handle object) {
  const Bytes key(object);
  return Require(Read(source, [&](auto& reads) { return reads.GetCounter(table, key); }));
}

template <typename Source>
nb::list MultiGet(const Source& source, const Table& table, const nb::tuple& objects) {
  std::vector<Bytes> held;
  for (const nb::handle object : objects) held.emplace_back(object);
  const std::vector<std::string_view> keys(held.begin(), held.end());
  const auto values = Read(source, [&](auto& reads) { return reads.MultiGet(table, keys); });
  if (values.size() != keys.size()) throw std::bad_alloc();
  nb::list list = SleepingIfEnded([] { return nb::list(); });
  for (const Result<std::string>& value : values) list.append(ValueOrNone(value));
  return list;
}

// None for an absent key.
template <typename Source>
std::optional<int64_t> ExpiryNanoseconds(const Source& source, const Table& table,
                                         nb::handle object) {
  const std::string key(Bytes{object});
  return Read(source, [&](auto& reads) -> std::optional<int64_t> {
    Cursor cursor = reads.NewCursor(table, {.lower_bound = key, .upper_bound = key + '\0'});
    cursor.SeekToFirst();
    const std::chrono::nanoseconds time = cursor.expires_at().time_since_epoch();
    if (cursor.valid()) return time.count();
    Require(cursor.status());
    return std::nullopt;
  });
}

template <typename Source>
void BindReadsOf(nb::class_<Source>& source) {
  source.def("get", &Get<Source>, nb::arg(), kAny);
  source.def("counter", &GetCounter<Source>, nb::arg(), kAny);
  source.def("multi_get", &MultiGet<Source>);
  source.def("expiry_nanoseconds", &ExpiryNanoseconds<Source>, nb::arg(), kAny);
  source.def("scan", &BeginScan<Source>);
}

}  // namespace

void BindReads(nb::module_& module, nb::class_<SharedTransaction>& transaction) {
  BindScan<Exclusive<Scan>>(module, "Scan");
  BindScan<TransactionScan>(module, "TransactionScan");
  nb::class_<Reader> reader(module, "Reader");
  reader.def(nb::init<>()).def("close", [](Reader& self) { self.snapshot.reset(); });
  BindReadsOf(reader);
  BindReadsOf(transaction);
}

}  // namespace warmstone::python
