#include <array>

#include "bench/dss/queries/parts.h"
#include "bench/dss/queries/queries.h"

namespace warmstone::tpch {
namespace {

// Shipping modes and order priority.
std::string Q12(Execution& run) {
  struct Counts {
    int64_t high, low;
  };
  const Names late = Scan<LineItem>(run)
                         .Where([](const LineItem& l) {
                           return InMonths<1994, 1, 12>(l.receipt_date) &&
                                  l.ship_date < l.commit_date && l.commit_date < l.receipt_date &&
                                  IsOneOf(l.ship_mode, {"MAIL", "SHIP"});
                         })
                         .By(&LineItem::order_key, &LineItem::ship_mode);
  return Scan<Order>(run)
      .By(&Order::key, &Order::priority)
      .Join(kKey, late,
            [](const auto& order, Text mode) {
              const bool high = IsOneOf(order.value, {"1-URGENT", "2-HIGH"});
              return Keyed<Text, Counts>{mode, {high, !high}};
            })
      .Group(kKey, kValue)
      .OrderBy(kKey)
      .Print("l_shipmode|high_line_count|low_line_count");
}

// Customer distribution.
std::string Q13(Execution& run) {
  const auto counts =
      Scan<Order>(run)
          .Where([](const Order& o) { return !Contains(o.comment, "special", "requests"); })
          .Group(&Order::customer_key, kCount);
  return Scan<Customer>(run)
      .Select(&Customer::key)
      .OuterJoin(kWholeRow, counts, int64_t{0},
                 [](int64_t /*key*/, int64_t count) { return count; })
      .Group(kWholeRow, kCount)
      .OrderBy([](const auto& g) { return std::pair(Descending(g.value), Descending(g.key)); })
      .Print("c_count|custdist");
}

// Promotion effect.
std::string Q14(Execution& run) {
  struct Volume {
    Revenue promoted, all;
  };
  const auto sales = Scan<LineItem>(run)
                         .Where([](const LineItem& l) { return InMonths<1995, 9, 1>(l.ship_date); })
                         .By(&LineItem::part_key, RevenueOf);
  const auto total = Scan<Part>(run)
                         .Join(&Part::key, sales,
                               [](const Part& p, Revenue r) {
                                 return Volume{p.type.starts_with("PROMO") ? r : Revenue(), r};
                               })
                         .Total(kWholeRow);
  std::optional<double> percent;
  if (total) percent = 100 * total->promoted.ToDouble() / total->all.ToDouble();
  return PrintValue("promo_revenue", percent);
}

// Top supplier.
std::string Q15(Execution& run) {
  const auto revenues =
      Scan<LineItem>(run)
          .Where([](const LineItem& l) { return InMonths<1996, 1, 3>(l.ship_date); })
          .Group(&LineItem::supplier_key, RevenueOf)
          .Keep();
  const auto most = revenues.Total([](const auto& s) { return Greatest<Revenue>{s.value}; });
  return Scan<Supplier>(run)
      .Join(&Supplier::key,
            revenues.Where([=](const auto& s) { return most && s.value == most->value; }),
            [](const Supplier& s, Revenue revenue) {
              return std::tuple(s.key, s.name, s.address, s.phone, revenue);
            })
      .OrderBy(kWholeRow)
      .Print("s_suppkey|s_name|s_address|s_phone|total_revenue");
}

// Parts and their suppliers.
std::string Q16(Execution& run) {
  struct Kind {
    Text brand, type;
    int64_t size;
  };
  const Keys complained_of =
      Scan<Supplier>(run)
          .Where([](const Supplier& s) { return Contains(s.comment, "Customer", "Complaints"); })
          .Select(&Supplier::key);
  const auto parts = Scan<Part>(run)
                         .Where([](const Part& p) {
                           return p.brand != "Brand#45" && !p.type.starts_with("MEDIUM POLISHED") &&
                                  IsOneOf(p.size, {49, 14, 23, 45, 19, 3, 36, 9});
                         })
                         .By(&Part::key, [](const Part& p) {
                           return Kind{p.brand, p.type, p.size};
                         });
  return Scan<PartSupp>(run)
      .By(&PartSupp::part_key, &PartSupp::supplier_key)
      .WhereNotIn(kValue, complained_of)
      .Join(kKey, parts,
            [](const auto& offer, const Kind& kind) {
              return Keyed<Kind, int64_t>{kind, offer.value};
            })
      .Distinct()
      .Group(kKey, kCount)
      .OrderBy([](const auto& kind) { return std::pair(Descending(kind.value), kind.key); })
      .Print("p_brand|p_type|p_size|supplier_cnt");
}

// Small-quantity-order revenue. One part in a thousand qualifies, so this goes by the index.
std::string Q17(Execution& run) {
  struct Sale {
    int64_t part, quantity;
    Money price;
  };
  struct Usual {
    int64_t quantity, lines;
  };
  const auto sales =
      Scan<Part>(run)
          .Where([](const Part& p) { return p.brand == "Brand#23" && p.container == "MED BOX"; })
          .LookUp<LineItemByPart>(&Part::key)
          .Fetch<LineItem>(
              [](const LineItemByPart& i) { return KeyFrom(i.order_key, i.line_number); })
          .Select([](const LineItem& l) {
            return Sale{l.part_key, l.quantity, {l.extended_price}};
          })
          .Keep();
  const auto usual = sales.Group(&Sale::part, [](const Sale& s) { return Usual{s.quantity, 1}; });
  const auto total =
      sales
          .Join(&Sale::part, usual,
                [](const Sale& s, Usual u) {
                  return Keyed<bool, Money>{5 * s.quantity * u.lines < u.quantity, s.price};
                })
          .Where(kKey)
          .Total(kValue);
  std::optional<double> yearly;
  if (total) yearly = total->ToDouble() / 7;
  return PrintValue("avg_yearly", yearly);
}

// Large volume customer.
std::string Q18(Execution& run) {
  struct Large {
    int64_t order;
    Date date;
    Money price, quantity;
  };
  const auto quantities = Scan<LineItem>(run)
                              .Group(&LineItem::order_key, &LineItem::quantity)
                              .Where([](const auto& order) { return order.value > 30'000; });
  const auto orders =
      Scan<Order>(run).Join(&Order::key, quantities, [](const Order& o, Hundredths quantity) {
        return Keyed<int64_t, Large>{o.customer_key, {o.key, o.date, PriceOf(o), {quantity}}};
      });
  return Scan<Customer>(run)
      .By(&Customer::name, &Customer::key)
      .Join(kValue, orders,
            [](const auto& customer, const Large& large) { return std::pair(customer, large); })
      .Top(100,
           [](const auto& line) {
             return std::tuple(Descending(line.second.price), line.second.date, line.second.order);
           })
      .Print("c_name|c_custkey|o_orderkey|o_orderdate|o_totalprice|sum(l_quantity)");
}

// Discounted revenue.
std::string Q19(Execution& run) {
  // The least quantity that counts for a part, in hundredths; 0 if none does.
  const auto least_quantity = [](const Part& p) -> Hundredths {
    const auto is = [&p](Text brand, int64_t most_size, std::initializer_list<Text> containers) {
      return p.brand == brand && p.size >= 1 && p.size <= most_size &&
             IsOneOf(p.container, containers);
    };
    if (is("Brand#12", 5, {"SM CASE", "SM BOX", "SM PACK", "SM PKG"})) return 100;
    if (is("Brand#23", 10, {"MED BAG", "MED BOX", "MED PKG", "MED PACK"})) return 1000;
    return is("Brand#34", 15, {"LG CASE", "LG BOX", "LG PACK", "LG PKG"}) ? 2000 : 0;
  };
  const auto parts = Scan<Part>(run).By(&Part::key, least_quantity).Where([](const auto& p) {
    return p.value > 0;
  });
  const auto revenue = Scan<LineItem>(run)
                           .Where([](const LineItem& l) {
                             return IsOneOf(l.ship_mode, {"AIR", "AIR REG"}) &&
                                    l.ship_instruction == "DELIVER IN PERSON";
                           })
                           .Join(&LineItem::part_key, parts,
                                 [](const LineItem& l, Hundredths least) {
                                   const bool counts =
                                       l.quantity >= least && l.quantity <= least + 1000;
                                   return Keyed<bool, Revenue>{counts, RevenueOf(l)};
                                 })
                           .Where(kKey)
                           .Total(kValue);
  return PrintValue("revenue", revenue);
}

// Potential part promotion.
std::string Q20(Execution& run) {
  const auto offer_of = [](const auto& row) { return std::pair(row.part_key, row.supplier_key); };
  const Keys parts = Scan<Part>(run)
                         .Where([](const Part& p) { return p.name.starts_with("forest"); })
                         .Select(&Part::key);
  const auto shipped =
      Scan<LineItem>(run)
          .Where([](const LineItem& l) { return InMonths<1994, 1, 12>(l.ship_date); })
          .WhereIn(&LineItem::part_key, parts)
          .Group(offer_of, &LineItem::quantity);
  const Keys overstocked = Scan<PartSupp>(run)
                               .Join(offer_of, shipped,
                                     [](const PartSupp& ps, Hundredths quantity) {
                                       const bool excess = 100 * ps.available * 2 > quantity;
                                       return Keyed<bool, int64_t>{excess, ps.supplier_key};
                                     })
                               .Where(kKey)
                               .Select(kValue);
  return SuppliersIn(run, NationCalled(run, "CANADA"))
      .WhereIn(&Supplier::key, overstocked)
      .By(&Supplier::name, &Supplier::address)
      .OrderBy(kKey)
      .Print("s_name|s_address");
}

// Suppliers who kept orders waiting: the order had several suppliers, and just one was late.
std::string Q21(Execution& run) {
  struct Suppliers {
    Least<int64_t> least, least_late;
    Greatest<int64_t> greatest, greatest_late;
    int64_t late_lines;
  };
  const auto suppliers_of = [](const LineItem& l) {
    const int64_t s = l.supplier_key;
    return l.receipt_date > l.commit_date ? Suppliers{{s}, {s}, {s}, {s}, 1}
                                          : Suppliers{{s}, {INT64_MAX}, {s}, {INT64_MIN}, 0};
  };
  const Keys finished =
      Scan<Order>(run).Where([](const Order& o) { return o.status == 'F'; }).Select(&Order::key);
  const Names saudis =
      SuppliersIn(run, NationCalled(run, "SAUDI ARABIA")).By(&Supplier::key, &Supplier::name);
  return Scan<LineItem>(run)
      .Group(&LineItem::order_key, suppliers_of)
      .Where([](const auto& order) {
        const Suppliers& s = order.value;
        return s.least.value != s.greatest.value && s.least_late.value == s.greatest_late.value;
      })
      .WhereIn(kKey, finished)
      .Join([](const auto& order) { return order.value.least_late.value; }, saudis,
            [](const auto& order, Text name) {
              return Keyed<Text, int64_t>{name, order.value.late_lines};
            })
      .Group(kKey, kValue)
      .Top(100, [](const auto& s) { return std::pair(Descending(s.value), s.key); })
      .Print("s_name|numwait");
}

// Global sales opportunity.
std::string Q22(Execution& run) {
  struct Accounts {
    int64_t count;
    Money balance;
  };
  const auto country_of = [](const Customer& c) { return c.phone.substr(0, 2); };
  const auto account_of = [](const Customer& c) { return Accounts{1, {c.balance}}; };
  const auto customers = Scan<Customer>(run).Where([=](const Customer& c) {
    return IsOneOf(country_of(c), {"13", "31", "23", "29", "30", "18", "17"});
  });
  const Accounts positive = customers.Where([](const Customer& c) { return c.balance > 0; })
                                .Total(account_of)
                                .value_or(Accounts());
  return customers
      .Where([=](const Customer& c) {
        return Money{c.balance} * Whole{positive.count} > positive.balance;
      })
      .WhereNotIn(&Customer::key, Scan<Order>(run).Select(&Order::customer_key).Distinct())
      .Group(country_of, account_of)
      .OrderBy(kKey)
      .Print("cntrycode|numcust|totacctbal");
}

}  // namespace

std::span<const Query> TpchQueries() {
  static constexpr std::array<Query, 22> kQueries = {{
      {"q01", Q1},  {"q02", Q2},  {"q03", Q3},  {"q04", Q4},  {"q05", Q5},  {"q06", Q6},
      {"q07", Q7},  {"q08", Q8},  {"q09", Q9},  {"q10", Q10}, {"q11", Q11}, {"q12", Q12},
      {"q13", Q13}, {"q14", Q14}, {"q15", Q15}, {"q16", Q16}, {"q17", Q17}, {"q18", Q18},
      {"q19", Q19}, {"q20", Q20}, {"q21", Q21}, {"q22", Q22},
  }};
  return kQueries;
}

}  // namespace warmstone::tpch
