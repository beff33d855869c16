#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

#include "bench/dss/loader.h"
#include "bench/dss/vocabulary.h"
#include "bench/dss/warehouse.h"
#include "util/errors.h"
#include "util/hash.h"

namespace warmstone::tpch {
namespace {

constexpr Date kFirstOrderDate = Date::Of(1992, 1, 1);
constexpr Date kLastOrderDate = Date::Of(1998, 8, 2);
constexpr Date kCurrentDate = Date::Of(1995, 6, 17);
constexpr int64_t kSuppliersOfPart = 4;
constexpr size_t kMostLines = 7;

Hundredths RetailPriceOf(int64_t part) { return 90'000 + part / 10 % 20'001 + 100 * (part % 1000); }

class Generator {
 public:
  Generator(const Vocabulary& words, double scale, uint64_t seed, RecordSink sink)
      : scale_(scale), sink_(sink), words_(words), dice_(seed) {}

  Status Generate(std::string_view table) {
    const auto each = [this](int64_t first, int64_t count, Status (Generator::*emit)(int64_t)) {
      for (int64_t i = 0; i < count; ++i) WARMSTONE_RETURN_IF_ERROR((this->*emit)(first + i));
      return Status();
    };
    if (table == Region::kTable.name) return each(0, regions_, &Generator::EmitRegion);
    if (table == Nation::kTable.name) return each(0, nations_, &Generator::EmitNation);
    if (table == Supplier::kTable.name) return each(1, suppliers_, &Generator::EmitSupplier);
    if (table == Customer::kTable.name) return each(1, customers_, &Generator::EmitCustomer);
    if (table == Part::kTable.name) return each(1, parts_, &Generator::EmitPart);
    if (table == PartSupp::kTable.name) return each(1, parts_, &Generator::EmitPartSuppsOf);
    if (table == Order::kTable.name) return each(1, orders_, &Generator::EmitOrder);
    return each(1, orders_, &Generator::EmitLineItemsOf);
  }

 private:
  Status EmitRegion(int64_t key) {
    return Emit(Region{key, words_.regions[key], Comment(31, 115)});
  }

  Status EmitNation(int64_t key) {
    return Emit(Nation{key, words_.nations[key], words_.region_of_nation[key], Comment(31, 114)});
  }

  Status EmitSupplier(int64_t key) {
    const int64_t nation = AnyNation();
    std::string comment(Comment(25, 100));
    if (dice_.Below(1000) == 0) {
      comment.replace(0, 8, "Customer");
      comment.replace(comment.size() - 10, 10, dice_.Percent(50) ? "Complaints" : "Recommends");
    }
    return Emit(Supplier{key, fmt::format("Supplier#{:09}", key), dice_.Alphanumeric(10, 40),
                         nation, Phone(nation), Balance(), comment});
  }

  Status EmitCustomer(int64_t key) {
    const int64_t nation = AnyNation();
    return Emit(Customer{key, fmt::format("Customer#{:09}", key), dice_.Alphanumeric(10, 40),
                         nation, Phone(nation), Balance(), dice_.Pick(words_.segments),
                         Comment(29, 116)});
  }

  Status EmitPart(int64_t key) {
    const int64_t maker = dice_.Between(1, 5);
    return Emit(
        Part{key, PartName(), fmt::format("Manufacturer#{}", maker),
             fmt::format("Brand#{}{}", maker, dice_.Between(1, 5)),
             Phrase({dice_.Pick(words_.type_sizes), dice_.Pick(words_.type_finishes),
                     dice_.Pick(words_.type_metals)}),
             dice_.Between(1, 50),
             Phrase({dice_.Pick(words_.container_sizes), dice_.Pick(words_.container_kinds)}),
             RetailPriceOf(key), Comment(5, 22)});
  }

  Status EmitPartSuppsOf(int64_t part) {
    std::array<int64_t, kSuppliersOfPart> suppliers = {};
    for (int64_t i = 0; i < kSuppliersOfPart; ++i) suppliers[i] = SupplierOf(part, i);
    std::ranges::sort(suppliers);
    for (auto supplier = suppliers.begin(); supplier != suppliers.end(); ++supplier) {
      WARMSTONE_RETURN_IF_ERROR(
          Emit(PartSupp{part, *supplier, std::count(suppliers.begin(), supplier, *supplier),
                        dice_.Between(1, 9999), dice_.Between(100, 100'000), Comment(49, 198)}));
    }
    return {};
  }

  Status EmitOrder(int64_t number) {
    Order order;
    const std::span<const LineItem> lines = Sell(number, order);
    for (const LineItem& line : lines) {
      order.total_price +=
          line.extended_price * (100 - line.discount) / 100 * (100 + line.tax) / 100;
    }
    const auto open = std::ranges::count(lines, 'O', &LineItem::line_status);
    order.status = open == 0 ? 'F' : open == std::ssize(lines) ? 'O' : 'P';
    order.customer_key = BuyingCustomer();
    order.priority = dice_.Pick(words_.priorities);
    const std::string clerk = fmt::format("Clerk#{:09}", dice_.Between(1, clerks_));
    order.clerk = clerk;
    order.comment = Comment(19, 78);
    return Emit(order);
  }

  Status EmitLineItemsOf(int64_t number) {
    Order order;
    for (const LineItem& line : Sell(number, order)) WARMSTONE_RETURN_IF_ERROR(Emit(line));
    return {};
  }

  template <typename Row>
  Status Emit(const Row& row) {
    Encode(row, key_, value_);
    return sink_({key_, value_});
  }

  int64_t Scaled(int64_t at_scale_1) const {
    return std::max<int64_t>(std::llround(scale_ * static_cast<double>(at_scale_1)), 1);
  }
  std::string_view Comment(int64_t least_bytes, int64_t most_bytes) {
    return dice_.Excerpt(words_.prose, least_bytes, most_bytes);
  }
  int64_t AnyNation() { return dice_.Between(0, nations_ - 1); }
  Hundredths Balance() { return dice_.Between(-99'999, 999'999); }

  static std::string Phrase(const Words& words) { return fmt::to_string(fmt::join(words, " ")); }

  std::string PartName() {
    Words colours;
    while (colours.size() < 5) {
      const std::string_view colour = dice_.Pick(words_.colours);
      if (std::ranges::count(colours, colour) == 0) colours.push_back(colour);
    }
    return Phrase(colours);
  }

  std::string Phone(int64_t nation) {
    const std::array groups = {dice_.Between(100, 999), dice_.Between(100, 999),
                               dice_.Between(1000, 9999)};
    return fmt::format("{}-{}-{}-{}", nation + 10, groups[0], groups[1], groups[2]);
  }

  // Every third customer has no orders.
  int64_t BuyingCustomer() {
    const int64_t index = dice_.Between(0, customers_ - customers_ / 3 - 1);
    return index / 2 * 3 + index % 2 + 1;
  }

  int64_t SupplierOf(int64_t part, int64_t which) const {
    return (part + which * (suppliers_ / 4 + (part - 1) / suppliers_)) % suppliers_ + 1;
  }

  // Sets the order's key and date, and returns its lines. Each order has dice of its own, so that
  // the two tables agree though they are made apart.
  std::span<const LineItem> Sell(int64_t number, Order& order) {
    Dice dice(static_cast<uint64_t>(number));
    order.key = OrderKeyOf(number);
    order.date = kFirstOrderDate + dice.Between(0, kLastOrderDate.days - kFirstOrderDate.days);
    const std::span lines = std::span(lines_).first(1 + dice.Below(kMostLines));
    for (int64_t line_number = 0; LineItem & line : lines) {
      line.order_key = order.key;
      line.line_number = ++line_number;
      line.part_key = dice.Between(1, parts_);
      line.supplier_key = SupplierOf(line.part_key, dice.Between(0, kSuppliersOfPart - 1));
      const int64_t quantity = dice.Between(1, 50);
      line.quantity = 100 * quantity;
      line.extended_price = quantity * RetailPriceOf(line.part_key);
      line.discount = dice.Between(0, 10);
      line.tax = dice.Between(0, 8);
      line.ship_date = order.date + dice.Between(1, 121);
      line.commit_date = order.date + dice.Between(30, 90);
      line.receipt_date = line.ship_date + dice.Between(1, 30);
      line.return_flag = line.receipt_date > kCurrentDate ? 'N' : dice.Percent(50) ? 'R' : 'A';
      line.line_status = line.ship_date > kCurrentDate ? 'O' : 'F';
      line.ship_instruction = dice.Pick(words_.instructions);
      line.ship_mode = dice.Pick(words_.modes);
      line.comment = dice.Excerpt(words_.prose, 10, 43);
    }
    return lines;
  }

  const double scale_;
  const RecordSink sink_;
  const Vocabulary& words_;
  const int64_t regions_ = std::ssize(words_.regions);
  const int64_t nations_ = std::ssize(words_.nations);
  const int64_t suppliers_ = Scaled(10'000);
  const int64_t customers_ = Scaled(150'000);
  const int64_t parts_ = Scaled(200'000);
  const int64_t orders_ = Scaled(kOrdersAtScale1);
  const int64_t clerks_ = std::max<int64_t>(Scaled(1000), 1000);
  Dice dice_;
  std::array<LineItem, kMostLines> lines_;
  std::string key_;
  std::string value_;
};

}  // namespace

Status GenerateTable(double scale, std::string_view table, RecordSink sink) {
  static const Vocabulary vocabulary;
  return Generator(vocabulary, scale, Hash64(table), sink).Generate(table);
}

}  // namespace warmstone::tpch
