#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/dss/loader.h"
#include "bench/dss/operators/columns.h"
#include "bench/dss/warehouse.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone::tpch {
namespace {

struct LoadRig {
  LoadRig() {
    std::filesystem::create_directory(directory);
    files = {
        {"region.tbl", "0|AFRICA|calm, dry; far |\n"},
        {"nation.tbl", "0|ALGERIA|0| a comment|\n"},
        {"supplier.tbl", "1|Supplier#1| N,k|0|10-918|-5.07|sly|\n"},
        {"customer.tbl", "1|Customer#1|IV|0|10-989|711.5|BUILDING|even|\n"},
        {"part.tbl", "7|blue lace|Manufacturer#1|Brand#13|PROMO TIN|7|SM BOX|901.00|ly|\n"},
        {"partsupp.tbl", "7|1|30|771.64|first|\n7|1|40|2.00|again|\n"},
        {"orders.tbl",
         "2|1|O|9.99|1996-01-02|5-LOW|Clerk#1|0|two|\n1|1|F|1.00|1996-02-29|2-HIGH|Clerk#2|0|one|"
         "\n"},
        {"lineitem.tbl",
         "1|7|1|1|17|179.55|0.04|0.02|N|O|1996-03-13|1996-02-12|1996-03-22|NONE|"
         "AIR|a line|\n"},
    };
  }

  Result<Warehouse> Load(const RowSource& source) {
    const Result<Tally> loaded = LoadWarehouse(store, source, scratch.path());
    return loaded.ok() ? Warehouse::Open(store) : loaded.status();
  }

  Result<Warehouse> LoadFiles() {
    for (const auto& [name, text] : files) std::ofstream(directory + "/" + name) << text;
    return Load({std::bind_front(ReadTblFiles, directory)});
  }

  ScratchDirectory scratch;
  const std::string directory = scratch / "tbl";
  Store store = Unwrap(Store::Open(scratch / "db"));
  std::map<std::string, std::string> files;
};

// By way of the ranges of a parallel scan.
template <typename Row, typename Visit>
void ForEachRow(const Warehouse& warehouse, const Visit& visit) {
  int64_t rows = 0;
  for (const KeyRange& range : warehouse.summary<Row>().Split(7)) {
    Cursor cursor = warehouse.table<Row>().NewCursor({range.begin, range.end});
    for (cursor.SeekToFirst(); cursor.valid(); cursor.Next(), ++rows) {
      Row row;
      if (!Decode(cursor.key(), cursor.value(), row)) FAIL("a row is malformed");
      visit(row);
    }
  }
  CHECK(rows == warehouse.summary<Row>().rows);
}

TEST_CASE("generated tables have the specification's sizes, and agree with each other") {
  LoadRig rig;
  const Warehouse warehouse = Unwrap(rig.Load({std::bind_front(GenerateTable, 0.002)}));
  CHECK(warehouse.scale() == 0.002);
  CHECK(warehouse.summary<Supplier>().rows == 20);
  CHECK(warehouse.summary<Customer>().rows == 300);
  CHECK(warehouse.summary<PartSupp>().rows == 4 * warehouse.summary<Part>().rows);
  CHECK(std::abs(warehouse.summary<LineItem>().rows - 12'000) < 400);

  std::set<std::pair<int64_t, int64_t>> supplies;
  ForEachRow<PartSupp>(
      warehouse, [&](const PartSupp& row) { supplies.emplace(row.part_key, row.supplier_key); });
  std::map<int64_t, Hundredths> totals;
  std::set<std::string> entries;
  int64_t broken_rules = 0;
  ForEachRow<LineItem>(warehouse, [&](const LineItem& line) {
    broken_rules += !supplies.contains({line.part_key, line.supplier_key}) ||
                    line.receipt_date <= line.ship_date;
    totals[line.order_key] +=
        line.extended_price * (100 - line.discount) / 100 * (100 + line.tax) / 100;
    entries.insert(KeyFrom(line.part_key, line.order_key, line.line_number));
  });
  ForEachRow<Order>(warehouse, [&](const Order& order) {
    broken_rules += order.total_price != totals[order.key] || order.customer_key % 3 == 0 ||
                    order.customer_key > 300;
    entries.insert(KeyFrom(order.date, order.key));
  });
  ForEachRow<LineItemByPart>(warehouse, [&](const LineItemByPart& entry) {
    broken_rules += entries.erase(KeyFrom(entry.part_key, entry.order_key, entry.line_number)) == 0;
  });
  ForEachRow<OrderByDate>(warehouse, [&](const OrderByDate& entry) {
    broken_rules += entries.erase(KeyFrom(entry.date, entry.order_key)) == 0;
  });
  CHECK(broken_rules == 0);
  CHECK(entries.empty());
}

TEST_CASE("dbgen's files are read exactly, in any order and however they were saved") {
  LoadRig rig;
  rig.files["supplier.tbl"] = GENERATE(
      as<std::string>(), "1|Supplier#1| N,k|0|10-918|-5.07|sly|\n",
      "\xef\xbb\xbf"
      "1|Supplier#1| N,k|0|10-918|-5.07|sly\r\n\r\n||||||\r\n",
      "Suppliers, 2024\ns_suppkey,s_name\n\"1\",Supplier#1,\" N,k\",0,10-918,-5.07,\"sly\"",
      "1; Supplier#1 ; N,k;0;10-918; -5,07;sly;\"\"\n",
      "1\tSupplier#1\t N,k\t0\t10-918\t-5.07\tsly\t\n");
  rig.files["orders.tbl.1"] = rig.files.extract("orders.tbl").mapped();
  rig.files["orders.tbl.2"] = "32|1|O|0.1|1992-01-01|5-LOW|Clerk#1|0|\"say \"\"|\"\"\"|\n";
  const Warehouse warehouse = Unwrap(rig.LoadFiles());

  ForEachRow<Supplier>(warehouse, [](const Supplier& row) {
    CHECK(row.name == "Supplier#1");
    CHECK(row.address == " N,k");
    CHECK(row.balance == -507);
    CHECK(row.comment == "sly");
  });
  std::string seen;
  ForEachRow<Order>(warehouse, [&](const Order& row) {
    seen += std::to_string(row.total_price) + " ";
    columns::Printer{seen}(row.date);
    seen.back() = ' ';
    seen.append(row.comment).append(";");
  });
  CHECK(seen == "100 1996-02-29 one;999 1996-01-02 two;10 1992-01-01 say \"|\";");
  CHECK(warehouse.summary<PartSupp>().rows == 2);
}

TEST_CASE("a bad file is named with its line, and nothing is stored") {
  struct Case {
    std::string text;
    std::string message;
  };
  const std::string good = "1|1|F|1.00|1996-02-29|2-HIGH|Clerk#2|0|one|\n";
  const Case bad = GENERATE_COPY(
      Case{good + "2|1|F|1.00|1997-02-29|2-HIGH|C|0|x|", "orders.tbl:2: o_orderdate: '1997-02-29'"},
      Case{good + "2|1|F|1.005|1997-02-28|2-HIGH|C|0|x|", "orders.tbl:2: o_totalprice"},
      Case{good + "2|9999999999|F|1|1997-02-28|2-HIGH|C|0|x|", "o_custkey: '9999999999' is too"},
      Case{good + "2|1|F|1.00", "orders.tbl:2: the line ends before o_orderdate"},
      Case{good + "2|1|F|1|1997-02-28|2-HIGH|C|0|x|y|", "orders.tbl:2: there are more than 9"},
      Case{good + "2|1|F|1|1997-02-28|2-HIGH|C|0|tw", "orders.tbl:2: the file is cut short"},
      Case{"#N/A,1,F,1,1997-02-28,2-HIGH,C,0,x\n", "orders.tbl:1: o_orderkey"},
      Case{"x" + good, "orders.tbl:1: o_orderkey"},
      Case{"o_custkey|o_orderkey\n" + good, "orders.tbl:1: expected the columns"},
      Case{good + good, "orders.tbl has two rows with the key 1"}, Case{"", "holds no rows"});
  LoadRig rig;
  rig.files["orders.tbl"] = bad.text;
  CHECK_CONTAINS(rig.LoadFiles().status().message(), bad.message);
  CHECK(Warehouse::Open(rig.store).not_found());
  Cursor cursor = Unwrap(rig.store.OpenTable(LineItem::kTable.name)).NewCursor();
  cursor.SeekToFirst();
  CHECK_FALSE(cursor.valid());

  rig.files["orders.tbl"] = good;
  CHECK(Unwrap(rig.LoadFiles()).summary<Order>().rows == 1);
  std::filesystem::remove(rig.directory + "/part.tbl");
  CHECK_CONTAINS(BytesOfTblFiles(rig.directory).status().message(), "part.tbl");
}

TEST_CASE("a load leaves other people's rows alone") {
  LoadRig rig;
  const Table table = Unwrap(rig.store.CreateTable(Part::kTable.name));
  REQUIRE_OK(table.Put("mine", "kept"));
  CHECK(rig.LoadFiles().status().code() == StatusCode::kAlreadyExists);
  CHECK(Unwrap(table.Get("mine")) == "kept");
}

}  // namespace
}  // namespace warmstone::tpch
