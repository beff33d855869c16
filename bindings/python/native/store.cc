// Opening a store, and what is done to it as a whole.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "bindings/python/native/bindings.h"
#include "bindings/python/native/values.h"
#include "cache/flash_settings.h"
#include "cli/figures_json.h"
#include "db/store/core/store_environment.h"
#include "db/store/metadata/table_settings.h"
#include "util/errors.h"
#include "util/text.h"

namespace warmstone::python {
namespace {

// Closing flushes, so the garbage collector does it without the GIL too.
struct OwnedStore {
  explicit OwnedStore(Store opened) : store(std::move(opened)) {}
  ~OwnedStore() {
    WithoutGil([this] { const Store closed = std::move(store); });
  }

  Store store;
};

Compression CompressionCalled(std::string_view word) {
  if (const std::optional<Compression> compression = CompressionNamed(word)) return *compression;
  throw InvalidArgument("compression is none, snappy, lz4 or zstd, not " + Quote(word));
}

void BindOptions(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("create_if_missing", &Options::create_if_missing)
      .def_rw("read_only", &Options::read_only)
      .def_rw("memory_bytes", &Options::memory_bytes)
      .def_rw("dram_cache_bytes", &Options::dram_cache_bytes)
      .def_rw("write_buffer_bytes", &Options::write_buffer_bytes)
      .def_rw("block_bytes", &Options::block_bytes)
      .def_rw("bloom_bits_per_key", &Options::bloom_bits_per_key)
      .def_rw("direct_reads", &Options::direct_reads)
      .def_rw("record_workload", &Options::record_workload)
      .def_rw("rocksdb_options", &Options::rocksdb_options);
}

OwnedStore* Open(const nb::bytes& path, Options options, const nb::bytes& flash,
                 const nb::bytes& wal_directory, std::optional<std::string_view> compression) {
  options.flash = Require(FlashOptions::Parse(StringOf(flash)));
  options.wal_directory = StringOf(wal_directory);
  if (compression) options.compression = CompressionCalled(*compression);
  const std::string directory = StringOf(path);
  return new OwnedStore(Require(WithoutGil([&] { return Store::Open(directory, options); })));
}

Table CreateTable(OwnedStore& self, const nb::bytes& name, std::string_view policy,
                  const nb::bytes& directory, uint64_t block_bytes,
                  std::optional<std::string_view> compression, uint64_t prefix_bytes, bool counters,
                  int64_t expiry_seconds) {
  TableOptions options{.policy = Require(ParseCachePolicy(policy)),
                       .directory = StringOf(directory),
                       .format = {.block_bytes = block_bytes, .prefix_bytes = prefix_bytes},
                       .counters = counters,
                       .expire_after = std::chrono::seconds(expiry_seconds)};
  if (compression) options.format.compression = CompressionCalled(*compression);
  const std::string table = StringOf(name);
  return Require(WithoutGil([&] { return self.store.CreateTable(table, options); }));
}

void Transact(OwnedStore& self, nb::handle function, bool durable) {
  std::optional<nb::python_error> raised;
  const auto call = [&](Transaction& borrowed) {
    WithGil([&] {
      const SharedTransaction transaction(&borrowed);
      const nb::object argument = nb::cast(transaction);
      const nb::object none = nb::steal(
          SleepingIfEnded([&] { return PyObject_CallOneArg(function.ptr(), argument.ptr()); }));
      if (!none.is_valid()) raised.emplace();
      transaction.open->End();
    });
    return raised ? Status(StatusCode::kCancelled, "") : Status();
  };
  const Status status =
      WithoutGil([&] { return self.store.Transact(call, WriteOptionsFor(durable)); });
  if (raised) throw *std::move(raised);
  Require(status);
}

void BindTables(nb::class_<OwnedStore>& store) {
  store.def("create_table", &CreateTable);
  store.def("open_table", [](OwnedStore& self, nb::handle object) {
    const Bytes name(object);
    return Require(WithoutGil([&] { return self.store.OpenTable(name); }));
  });
  store.def("drop_table", [](OwnedStore& self, nb::handle object) {
    const Bytes name(object);
    Require(WithoutGil([&] { return self.store.DropTable(name); }));
  });
  store.def("table_names", [](OwnedStore& self) {
    std::vector<nb::bytes> names;
    for (const std::string& name : WithoutGil([&] { return self.store.TableNames(); })) {
      names.push_back(BytesOf(name));
    }
    if (names.empty()) Require(self.store.OpenTable("default"));  // That says why.
    return names;
  });
}

void BindUpkeep(nb::class_<OwnedStore>& store) {
  const auto bind = [&store](const char* name, Status (Store::*call)()) {
    store.def(name, [call](OwnedStore& self) {
      Require(WithoutGil([&] { return (self.store.*call)(); }));
    });
  };
  bind("close", &Store::Close);
  bind("flush", &Store::Flush);
  bind("compact", &Store::Compact);
  bind("catch_up", &Store::CatchUp);
  store.def("interrupt_compactions",
            [](OwnedStore& self) { WithoutGil([&] { InterruptCompactions(self.store); }); });
  store.def("backup", [](OwnedStore& self, const nb::bytes& path, const nb::bytes& since,
                         uint64_t bytes_per_second, Progress& progress) {
    const std::string directory = StringOf(path);
    const BackupOptions options{StringOf(since), bytes_per_second, progress.Function()};
    Require(WithoutGil([&] { return self.store.Backup(directory, options); }));
  });
  store.def("check", [](OwnedStore& self, Progress& progress) {
    const CheckResult result =
        Require(WithoutGil([&] { return self.store.Check(progress.Function()); }));
    std::string problems;
    for (const DamagedFile& file : result.damaged) {
      problems += (problems.empty() ? "" : "\n") + file.path + ": " + file.problem.message();
    }
    if (!problems.empty()) throw Status(StatusCode::kCorruption, problems);
  });
}

void BindFigures(nb::class_<OwnedStore>& store) {
  store.def("statistics_json", [](OwnedStore& self) {
    return WithoutGil([&] { return JsonText(StatisticsJson(self.store.GetStatistics())); });
  });
  store.def("prometheus", [](OwnedStore& self, std::string_view database) {
    return BytesOf(
        WithoutGil([&] { return FormatPrometheus(self.store.GetStatistics(), database); }));
  });
  store.def("advice_json", [](OwnedStore& self, std::vector<uint64_t> sizes_bytes) {
    const AdviceOptions options{.flash_sizes_bytes = std::move(sizes_bytes)};
    return WithoutGil([&] { return JsonText(AdviceJson(Require(self.store.Advise(options)))); });
  });
}

}  // namespace

void BindStore(nb::module_& module) {
  BindOptions(module);
  nb::class_<OwnedStore> store(module, "Store");
  store.def("snapshot", [](OwnedStore& self) {
    return Reader{Require(WithoutGil([&] { return self.store.NewSnapshot(); }))};
  });
  store.def("write", [](OwnedStore& self, Exclusive<Batch>& batch, bool durable) {
    batch.UseWithoutGil([&](Batch& own) {
      Require(self.store.Write(own, WriteOptionsFor(durable)));
      own.Clear();
    });
  });
  store.def("transaction", [](OwnedStore& self) {
    return SharedTransaction(WithoutGil([&] { return self.store.NewTransaction(); }));
  });
  store.def("transact", &Transact);
  BindTables(store);
  BindUpkeep(store);
  BindFigures(store);

  module.def("open", &Open);
  module.def("destroy", [](const nb::bytes& path) {
    const std::string directory = StringOf(path);
    Require(WithoutGil([&] { return Store::Destroy(directory); }));
  });
  module.def("restore", [](const nb::bytes& from, const nb::bytes& to, bool keep_placement,
                           Progress& progress) {
    const std::string backup = StringOf(from);
    const std::string directory = StringOf(to);
    const RestoreOptions options{keep_placement, progress.Function()};
    Require(WithoutGil([&] { return Store::Restore(backup, directory, options); }));
  });
}

}  // namespace warmstone::python
