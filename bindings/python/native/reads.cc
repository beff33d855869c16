// The same reads for a table, a snapshot and a transaction.

#include <nanobind/stl/optional.h>

#include <memory>
#include <vector>

#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"

namespace warmstone::python {
namespace {

// The reads of a Transaction, outside one.
struct PlainReads {
  auto Get(const Table& table, std::string_view key) const { return table.Get(key, options); }
  auto MultiGet(const Table& table, std::span<const std::string_view> keys) const {
    return table.MultiGet(keys, options);
  }
  auto GetCounter(const Table& table, std::string_view key) const {
    return table.GetCounter(key, options);
  }
  Cursor NewCursor(const Table& table, CursorOptions bounds) const {
    bounds.snapshot = options.snapshot;
    return table.NewCursor(bounds);
  }

  ReadOptions options;
};

template <typename Work>
auto Read(const Reader& reader, const Work& work) {
  const PlainReads reads{reader.Options()};
  return WithoutGil([&] { return work(reads); });
}

template <typename Work>
auto Read(const SharedTransaction& transaction, const Work& work) {
  return transaction.open->UseWithoutGil([&](OpenTransaction& open) { return work(open.get()); });
}

class TransactionScan {
 public:
  TransactionScan(SharedTransaction transaction, uint64_t number)
      : transaction_(std::move(transaction)), number_(number) {}
  TransactionScan(const TransactionScan&) = delete;
  ~TransactionScan() {
    if (transaction_.open->inherited()) return;
    transaction_.open->Use([this](OpenTransaction& open) { open.DropScan(number_); });
  }

  template <typename Work>
  auto UseWithoutGil(const Work& work) {
    return transaction_.open->UseWithoutGil(
        [&](OpenTransaction& open) { return work(open.scan(number_)); });
  }

 private:
  const SharedTransaction transaction_;
  const uint64_t number_;
};

// Python takes over what these return.
Exclusive<Scan>* NewScan(const Reader& reader, const Table& table, const CursorOptions& bounds,
                         Scan::Plan plan) {
  Cursor cursor = Read(reader, [&](auto& reads) { return reads.NewCursor(table, bounds); });
  Require(cursor.status());
  return new Exclusive<Scan>(std::move(cursor), plan);
}

TransactionScan* NewScan(const SharedTransaction& transaction, const Table& table,
                         const CursorOptions& bounds, Scan::Plan plan) {
  const uint64_t number = transaction.open->UseWithoutGil([&](OpenTransaction& open) {
    return open.AddScan(Scan(open.get().NewCursor(table, bounds), plan));
  });
  return new TransactionScan(transaction, number);
}

template <typename Holder>
void BindScan(nb::module_& module, const char* name) {
  nb::class_<Holder>(module, name).def("take", [](Holder& self, size_t most_rows) {
    return self.UseWithoutGil([=](Scan& scan) { return scan.Take(most_rows); }).ToList();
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
  source.def(
      "scan", [](const Source& self, const Table& table, const std::optional<nb::bytes>& start,
                 const std::optional<nb::bytes>& stop, bool reverse, bool keys, bool values) {
        KeyRange range = RangeOf(start, stop);
        return NewScan(self, table, {std::move(range.lower_bound), std::move(range.upper_bound)},
                       {reverse, keys, values});
      });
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
