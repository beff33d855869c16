// The initial population of clause 4.3.3.
#include "bench/oltp/tpcc_tables.h"

namespace warmstone::tpcc {
namespace {

constexpr int64_t kLoadDate = 1'265'000'000;
constexpr int64_t kFirstPayment = 1000;
constexpr int64_t kLastNameConstantAtLoad = 157;

// Two streets, a city, a state and a zip code.
std::string Address(Dice& dice) {
  std::string address;
  for (int line = 0; line < 3; ++line) address += dice.Alphanumeric(10, 20) + "|";
  address += dice.Alphanumeric(2, 2) + "|";
  return address + dice.Digits(4) + "11111";
}

std::string MaybeOriginal(Dice& dice) {
  constexpr std::string_view kMark = "ORIGINAL";
  std::string data = dice.Alphanumeric(26, 50);
  if (dice.Percent(10))
    data.replace(dice.Below(data.size() - kMark.size() + 1), kMark.size(), kMark);
  return data;
}

void InsertItem(int64_t index, Dice& dice, Loader& loader) {
  loader.Insert(Item{.id = index + 1,
                     .image = dice.Between(1, 10'000),
                     .name = dice.Alphanumeric(14, 24),
                     .price = dice.Between(100, 10'000),
                     .data = MaybeOriginal(dice)});
}

void InsertWarehouse(const Size& size, int64_t index, Dice& dice, Loader& loader) {
  const int64_t id = index + 1;
  const int64_t district_ytd = size.customers * kFirstPayment;
  loader.Insert(Warehouse{.id = id,
                          .name = dice.Alphanumeric(6, 10),
                          .address = Address(dice),
                          .tax = dice.Between(0, 2000),
                          .ytd = kDistricts * district_ytd});
  for (int64_t district = 1; district <= kDistricts; ++district) {
    loader.Insert(District{.warehouse = id,
                           .id = district,
                           .name = dice.Alphanumeric(6, 10),
                           .address = Address(dice),
                           .tax = dice.Between(0, 2000),
                           .ytd = district_ytd,
                           .next_order = size.customers + 1});
  }
}

void InsertStock(const Size& size, int64_t index, Dice& dice, Loader& loader) {
  Stock stock = {.warehouse = index / size.items + 1,
                 .item = index % size.items + 1,
                 .quantity = dice.Between(10, 100),
                 .data = MaybeOriginal(dice)};
  for (std::string& info : stock.district_info) info = dice.Alphanumeric(24, 24);
  loader.Insert(stock);
}

// The warehouse, district and id of a customer, or of one of the first orders.
std::array<int64_t, 3> PlaceOf(const Size& size, int64_t index) {
  const int64_t district = index / size.customers;
  return {district / kDistricts + 1, district % kDistricts + 1, index % size.customers + 1};
}

void InsertCustomer(const Size& size, int64_t index, Dice& dice, Loader& loader) {
  const auto [warehouse, district, id] = PlaceOf(size, index);
  const int64_t name = id <= size.last_names
                           ? id - 1
                           : NuRand(dice, 255, kLastNameConstantAtLoad, 0, size.last_names - 1);
  loader.Insert(Customer{.warehouse = warehouse,
                         .district = district,
                         .id = id,
                         .first = dice.Alphanumeric(8, 16),
                         .middle = "OE",
                         .last = LastName(name),
                         .address = Address(dice),
                         .phone = dice.Digits(16),
                         .since = kLoadDate,
                         .credit = dice.Percent(10) ? "BC" : "GC",
                         .credit_limit = 5'000'000,
                         .discount = dice.Between(0, 5000),
                         .balance = -kFirstPayment,
                         .ytd_payment = kFirstPayment,
                         .payments = 1,
                         .data = dice.Alphanumeric(300, 500)});
  loader.Insert(History{warehouse, district, id, 1, warehouse, district, kLoadDate, kFirstPayment,
                        dice.Alphanumeric(12, 24)});
}

void InsertOrder(const Size& size, int64_t index, Dice& dice, Loader& loader) {
  const auto [warehouse, district, id] = PlaceOf(size, index);
  const bool delivered = id <= size.delivered_at_first;
  const Permutation customers(size.customers, warehouse * kDistricts + district);
  const Order order = {.warehouse = warehouse,
                       .district = district,
                       .id = id,
                       .customer = static_cast<int64_t>(customers(id - 1)) + 1,
                       .entry_date = kLoadDate,
                       .carrier = delivered ? dice.Between(1, 10) : 0,
                       .lines = dice.Between(5, 15),
                       .all_local = 1};
  loader.Insert(order);
  if (!delivered) loader.Insert(NewOrder{warehouse, district, id});
  for (int64_t number = 1; number <= order.lines; ++number) {
    loader.Insert(OrderLine{.warehouse = warehouse,
                            .district = district,
                            .order = id,
                            .number = number,
                            .item = dice.Between(1, size.items),
                            .supply_warehouse = warehouse,
                            .delivery_date = delivered ? kLoadDate : 0,
                            .quantity = 5,
                            .amount = delivered ? 0 : dice.Between(1, 999'999),
                            .district_info = dice.Alphanumeric(24, 24)});
  }
}

}  // namespace

int64_t NuRand(Dice& dice, int64_t spread, int64_t constant, int64_t least, int64_t most) {
  const int64_t bits = dice.Between(0, spread);
  return ((bits | dice.Between(least, most)) + constant) % (most - least + 1) + least;
}

std::string LastName(int64_t number) {
  constexpr std::array<std::string_view, 10> kSyllables = {
      "BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING"};
  std::string name;
  for (const int64_t unit : {100, 10, 1}) name += kSyllables[number / unit % 10];
  return name;
}

std::vector<LoadPart> LoadParts(const DatasetSize& dataset_size) {
  const Size size(dataset_size);
  const int64_t customers = size.warehouses * kDistricts * size.customers;
  return {{size.items, 1, InsertItem},
          {size.warehouses, 1 + kDistricts, std::bind_front(InsertWarehouse, size)},
          {size.warehouses * size.items, 1, std::bind_front(InsertStock, size)},
          {customers, 3, std::bind_front(InsertCustomer, size)},
          {customers, 12, std::bind_front(InsertOrder, size)}};
}

}  // namespace warmstone::tpcc
