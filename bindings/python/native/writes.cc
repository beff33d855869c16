// The same writes for a table, a batch and a transaction.

#include <chrono>

#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"
#include "bindings/table_calls.h"

namespace warmstone::python {
namespace {

template <typename Work>
void Write(const WriteOptions& options, const Work& work) {
  TableWriter writer{options};
  WithoutGil([&] { work(writer); });
  Require(writer.outcome);
}

// These two only copy, and so keep the GIL.
template <typename Work>
void Write(Exclusive<Batch>& batch, const Work& work) {
  batch.Use(work);
}

template <typename Work>
void Write(const SharedTransaction& transaction, const Work& work) {
  transaction.open->Use([&](OpenTransaction& open) { work(open.transaction); });
}

template <typename Sink>
void Put(Sink& sink, const Table& table, nb::handle key, nb::handle value) {
  const Bytes row[] = {Bytes(key), Bytes(value)};
  Write(sink, [&](auto& writes) { writes.Put(table, row[0], row[1]); });
}

template <typename Sink>
void PutUntil(Sink& sink, const Table& table, nb::handle key, nb::handle value,
              int64_t unix_nanoseconds) {
  const Bytes row[] = {Bytes(key), Bytes(value)};
  const ExpiryTime time{std::chrono::nanoseconds(unix_nanoseconds)};
  Write(sink, [&](auto& writes) { writes.PutUntil(table, row[0], row[1], time); });
}

template <typename Sink>
void Add(Sink& sink, const Table& table, nb::handle object, nb::handle number) {
  const Bytes key(object);
  const int64_t amount = AmountOf(number);
  Write(sink, [&](auto& writes) { writes.Add(table, key, amount); });
}

template <typename Sink>
void Delete(Sink& sink, const Table& table, nb::handle object) {
  const Bytes key(object);
  Write(sink, [&](auto& writes) { writes.Delete(table, key); });
}

template <typename Sink>
void DeleteRange(Sink& sink, const Table& table, nb::handle start, nb::handle stop) {
  const Bytes range[] = {Bytes(start), Bytes(stop)};
  Write(sink, [&](auto& writes) { writes.DeleteRange(table, range[0], range[1]); });
}

template <typename Sink>
void BindWritesOf(nb::class_<Sink>& sink) {
  sink.def("put", &Put<Sink>, nb::arg(), kAny, kAny);
  sink.def("put_until", &PutUntil<Sink>, nb::arg(), kAny, kAny, nb::arg());
  sink.def("add", &Add<Sink>, nb::arg(), kAny, kAny);
  sink.def("delete", &Delete<Sink>, nb::arg(), kAny);
  sink.def("delete_range", &DeleteRange<Sink>);
}

}  // namespace

void BindWrites(nb::module_& module, nb::class_<SharedTransaction>& transaction) {
  nb::class_<WriteOptions> writer(module, "Writer");
  writer.def("__init__", [](WriteOptions* self, bool durable) {
    new (self) WriteOptions(WriteOptionsFor(durable));
  });
  nb::class_<Exclusive<Batch>> batch(module, "Batch");
  batch.def(nb::init<>());
  batch.def("end", &Exclusive<Batch>::End);
  batch.def("count", [](Exclusive<Batch>& self) {
    return self.Use([](const Batch& own) { return own.count(); });
  });
  BindWritesOf(writer);
  BindWritesOf(batch);
  BindWritesOf(transaction);
}

}  // namespace warmstone::python
