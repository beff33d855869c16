// TPC-H's 22 queries.
#include <array>

#include "bench/dss/queries/parts.h"
#include "bench/dss/queries/queries.h"

namespace warmstone::tpch {
namespace {

// Pricing summary.
std::string Q1(Execution& run) {
  struct Sums {
    Money quantity, price, discount;
    Revenue revenue;
    Decimal<6> charge;
    int64_t lines;
  };
  constexpr Date kLastDay = Date::Of(1998, 12, 1) + -90;
  return Scan<LineItem>(run, [=](const LineItem& l) { return l.ship_date <= kLastDay; })
      .GroupInOrder([](const LineItem& l) { return std::pair(l.return_flag, l.line_status); },
                    [](const LineItem& l) {
                      return Sums{{l.quantity},
                                  {l.extended_price},
                                  {l.discount},
                                  RevenueOf(l),
                                  RevenueOf(l) * Money{100 + l.tax},
                                  1};
                    })
      .Select([](const auto& group) {
        const Sums& s = group.value;
        const auto mean = [&s](Money sum) { return sum.ToDouble() / static_cast<double>(s.lines); };
        return std::tuple(group.key, s.quantity, s.price, s.revenue, s.charge, mean(s.quantity),
                          mean(s.price), mean(s.discount), s.lines);
      })
      .Print(
          "l_returnflag|l_linestatus|sum_qty|sum_base_price|sum_disc_price|sum_charge|avg_qty|"
          "avg_price|avg_disc|count_order");
}

// Minimum cost supplier.
std::string Q2(Execution& run) {
  struct Offer {
    int64_t part, supplier, cost;
    Text manufacturer;
  };
  struct Line {
    Money balance;
    Text supplier, nation;
    int64_t part;
    Text manufacturer, address, phone, comment;
  };
  const Rows<Nation> europe = NationsOf(run, "EUROPE");
  const auto parts = Scan<Part>(run, [](const Part& p) {
                       return p.size == 15 && p.type.ends_with("BRASS");
                     }).By(&Part::key, &Part::manufacturer);
  const auto offers =
      Scan<PartSupp>(run)
          .Join(&PartSupp::part_key, parts,
                [](const PartSupp& ps, Text manufacturer) {
                  return Offer{ps.part_key, ps.supplier_key, ps.supply_cost, manufacturer};
                })
          .WhereIn(&Offer::supplier, SuppliersIn(run, europe).Select(&Supplier::key))
          .Keep();
  const auto least_costs =
      offers.Group(&Offer::part, [](const Offer& o) { return Least<int64_t>{o.cost}; })
          .Select([](const auto& part) { return std::pair(part.key, part.value.value); });
  const auto cheapest =
      offers.WhereIn([](const Offer& o) { return std::pair(o.part, o.cost); }, least_costs)
          .By(&Offer::supplier, kWholeRow);
  return Scan<Supplier>(run)
      .Join(&Supplier::nation_key, europe.By(&Nation::key, &Nation::name), kBoth)
      .Join([](const auto& seller) { return seller.first.key; }, cheapest,
            [](const auto& seller, const Offer& o) {
              const auto& [s, nation] = seller;
              return Line{{s.balance},    s.name,    nation,  o.part,
                          o.manufacturer, s.address, s.phone, s.comment};
            })
      .Top(100,
           [](const Line& l) {
             return std::tuple(Descending(l.balance), l.nation, l.supplier, l.part);
           })
      .Print("s_acctbal|s_name|n_name|p_partkey|p_mfgr|s_address|s_phone|s_comment");
}

// Shipping priority.
std::string Q3(Execution& run) {
  struct Heading {
    int64_t order;
    Date date;
    int64_t priority;
  };
  constexpr Date kDay = Date::Of(1995, 3, 15);
  const Keys builders =
      KeysWhere<Customer>(run, [](const Customer& c) { return c.segment == "BUILDING"; });
  const auto orders = Scan<Order>(run, [=](const Order& o) { return o.date < kDay; })
                          .WhereIn(&Order::customer_key, builders)
                          .By(&Order::key, [](const Order& o) {
                            return Heading{o.key, o.date, o.ship_priority};
                          });
  return Scan<LineItem>(run, [=](const LineItem& l) { return l.ship_date > kDay; })
      .By(&LineItem::order_key, RevenueOf)
      .Join(kKey, orders, kUnderMatch)
      .Group(kKey, kValue)
      .Top(10,
           [](const auto& o) { return std::tuple(Descending(o.value), o.key.date, o.key.order); })
      .Select([](const auto& o) {
        return std::tuple(o.key.order, o.value, o.key.date, o.key.priority);
      })
      .Print("l_orderkey|revenue|o_orderdate|o_shippriority");
}

// Order priority checking.
std::string Q4(Execution& run) {
  const auto orders = Scan<Order>(run, [](const Order& o) {
                        return InMonths<1993, 7, 3>(o.date);
                      }).By(&Order::key, &Order::priority);
  return Scan<LineItem>(run, [](const LineItem& l) { return l.commit_date < l.receipt_date; })
      .Select(&LineItem::order_key)
      .Join(kWholeRow, orders, kBoth)
      .Distinct()
      .GroupInOrder(&std::pair<int64_t, Text>::second, kCount)
      .Print("o_orderpriority|order_count");
}

// Local supplier volume.
std::string Q5(Execution& run) {
  struct Sale {
    int64_t order, supplier;
    Revenue revenue;
    Text nation;  // The customer's.
  };
  const Rows<Nation> asia = NationsOf(run, "ASIA");
  const Names orders =
      Scan<Order>(run, [](const Order& o) {
        return InMonths<1994, 1, 12>(o.date);
      }).Join(&Order::customer_key, NationNamesOf<Customer>(run, asia), kWithMatch);
  const auto suppliers = NationNamesOf<Supplier>(run, asia).Select(
      [](const auto& s) { return std::pair(s.key, s.value); });
  return Scan<LineItem>(run)
      .Select([](const LineItem& l) {
        return Sale{l.order_key, l.supplier_key, RevenueOf(l)};
      })
      .Join(&Sale::order, orders,
            [](const Sale& s, Text nation) {
              return Sale{s.order, s.supplier, s.revenue, nation};
            })
      .WhereIn([](const Sale& s) { return std::pair(s.supplier, s.nation); }, suppliers)
      .Group(&Sale::nation, &Sale::revenue)
      .OrderBy(kGreatestFirst)
      .Print("n_name|revenue");
}

// Forecasting revenue change.
std::string Q6(Execution& run) {
  const auto revenue =
      Scan<LineItem>(run)
          .Where([](const LineItem& l) {
            return InMonths<1994, 1, 12>(l.ship_date) && l.discount >= 5 && l.discount <= 7 &&
                   l.quantity < 2400;
          })
          .Total([](const LineItem& l) { return Money{l.extended_price} * Money{l.discount}; });
  return PrintValue("revenue", revenue);
}

// Volume shipping.
std::string Q7(Execution& run) {
  struct Shipment {
    Text from, to;
    int64_t year, order;
    Revenue revenue;
  };
  const auto nations = NationsCalled(run, "FRANCE", "GERMANY");
  const Names orders = Scan<Order>(run).Join(&Order::customer_key,
                                             NationNamesOf<Customer>(run, nations), kWithMatch);
  return Scan<LineItem>(run, [](const LineItem& l) { return InMonths<1995, 1, 24>(l.ship_date); })
      .Join(&LineItem::supplier_key, NationNamesOf<Supplier>(run, nations),
            [](const LineItem& l, Text from) {
              return Shipment{from, {}, l.ship_date.year(), l.order_key, RevenueOf(l)};
            })
      .Join(&Shipment::order, orders,
            [](const Shipment& s, Text to) {
              return Shipment{s.from, to, s.year, s.order, s.revenue};
            })
      .Where([](const Shipment& s) { return s.from != s.to; })
      .GroupInOrder([](const Shipment& s) { return std::tuple(s.from, s.to, s.year); },
                    &Shipment::revenue)
      .Print("supp_nation|cust_nation|l_year|revenue");
}

// National market share.
std::string Q8(Execution& run) {
  struct Volume {
    Revenue brazil, all;
  };
  const Keys parts =
      KeysWhere<Part>(run, [](const Part& p) { return p.type == "ECONOMY ANODIZED STEEL"; });
  const auto sales =
      Scan<LineItem>(run)
          .WhereIn(&LineItem::part_key, parts)
          .Join(&LineItem::supplier_key, NationNamesOf<Supplier>(run, Scan<Nation>(run)),
                [](const LineItem& l, Text nation) {
                  const Revenue brazil = nation == "BRAZIL" ? RevenueOf(l) : Revenue();
                  return Keyed<int64_t, Volume>{l.order_key, {brazil, RevenueOf(l)}};
                });
  return Scan<Order>(run, [](const Order& o) { return InMonths<1995, 1, 24>(o.date); })
      .WhereIn(&Order::customer_key,
               NationNamesOf<Customer>(run, NationsOf(run, "AMERICA")).Select(kKey))
      .Join(&Order::key, sales,
            [](const Order& o, const Volume& v) {
              return Keyed<int64_t, Volume>{o.date.year(), v};
            })
      .GroupInOrder(kKey, kValue)
      .Select([](const auto& year) {
        return std::pair(year.key, year.value.brazil.ToDouble() / year.value.all.ToDouble());
      })
      .Print("o_year|mkt_share");
}

// Product type profit.
std::string Q9(Execution& run) {
  struct Sale {
    int64_t order, supplier;
    Revenue profit;
  };
  using Profit = Keyed<Text, Revenue>;  // By the supplier's nation.
  const Keys parts = KeysWhere<Part>(run, [](const Part& p) { return Contains(p.name, "green"); });
  const auto costs =
      Scan<PartSupp>(run).WhereIn(&PartSupp::part_key, parts).By(kOffer, &PartSupp::supply_cost);
  const auto profits = Scan<LineItem>(run)
                           .Join(kOffer, costs,
                                 [](const LineItem& l, Hundredths cost) {
                                   return Sale{l.order_key, l.supplier_key,
                                               RevenueOf(l) - Money{cost} * Money{l.quantity}};
                                 })
                           .Join(&Sale::supplier, NationNamesOf<Supplier>(run, Scan<Nation>(run)),
                                 [](const Sale& s, Text nation) {
                                   return Keyed<int64_t, Profit>{s.order, {nation, s.profit}};
                                 });
  return Scan<Order>(run)
      .By(&Order::key, &Order::date)
      .Join(kKey, profits,
            [](const auto& order, const Profit& p) {
              return Keyed<std::pair<Text, int64_t>, Revenue>{{p.key, order.value.year()}, p.value};
            })
      .Group(kKey, kValue)
      .OrderBy([](const auto& g) { return std::pair(g.key.first, Descending(g.key.second)); })
      .Print("nation|o_year|sum_profit");
}

// Returned item reporting.
std::string Q10(Execution& run) {
  struct Line {
    int64_t customer;
    Text name;
    Revenue lost;
    Money balance;
    Text nation, address, phone, comment;
  };
  const auto orders = Scan<Order>(run, [](const Order& o) {
                        return InMonths<1993, 10, 3>(o.date);
                      }).By(&Order::key, &Order::customer_key);
  const auto losses = Scan<LineItem>(run, [](const LineItem& l) { return l.return_flag == 'R'; })
                          .By(&LineItem::order_key, RevenueOf)
                          .Join(kKey, orders, kUnderMatch)
                          .Group(kKey, kValue);
  return Scan<Customer>(run)
      .Join(&Customer::key, losses, kBoth)
      .Join([](const auto& loser) { return loser.first.nation_key; },
            Scan<Nation>(run).By(&Nation::key, &Nation::name),
            [](const auto& loser, Text nation) {
              const auto& [c, lost] = loser;
              return Line{c.key, c.name, lost, {c.balance}, nation, c.address, c.phone, c.comment};
            })
      .Top(20, [](const Line& l) { return std::pair(Descending(l.lost), l.customer); })
      .Print("c_custkey|c_name|revenue|c_acctbal|n_name|c_address|c_phone|c_comment");
}

// Important stock identification.
std::string Q11(Execution& run) {
  const auto stock =
      Scan<PartSupp>(run)
          .WhereIn(&PartSupp::supplier_key,
                   SuppliersIn(run, NationsCalled(run, "GERMANY")).Select(&Supplier::key))
          .Group(&PartSupp::part_key,
                 [](const PartSupp& ps) { return Money{ps.supply_cost} * Whole{ps.available}; })
          .Keep();
  // The fraction is 0.0001 over the scale, which the number of orders shows.
  const Money bar = stock.Total(kValue).value_or(Money()) * Whole{kOrdersAtScale1 / 10'000};
  const Whole orders = {run.warehouse().summary<Order>().rows};
  return stock.Where([=](const auto& part) { return part.value * orders > bar; })
      .OrderBy(kGreatestFirst)
      .Print("ps_partkey|value");
}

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
      .GroupInOrder(kKey, kValue)
      .Print("l_shipmode|high_line_count|low_line_count");
}

// Customer distribution.
std::string Q13(Execution& run) {
  const auto counts = Scan<Order>(run, [](const Order& o) {
                        return !Contains(o.comment, "special", "requests");
                      }).Group(&Order::customer_key, kCount);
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
  const auto sales = Scan<LineItem>(run, [](const LineItem& l) {
                       return InMonths<1995, 9, 1>(l.ship_date);
                     }).By(&LineItem::part_key, RevenueOf);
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
      Scan<LineItem>(run, [](const LineItem& l) { return InMonths<1996, 1, 3>(l.ship_date); })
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
  const Keys complained_of = KeysWhere<Supplier>(
      run, [](const Supplier& s) { return Contains(s.comment, "Customer", "Complaints"); });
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
      .Join(kKey, parts, kUnderMatch)
      .Distinct()
      .Group(kKey, kCount)
      .OrderBy(kGreatestFirst)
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
      Scan<Part>(run,
                 [](const Part& p) { return p.brand == "Brand#23" && p.container == "MED BOX"; })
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
      .Join(kValue, orders, kBoth)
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
  const auto parts = Scan<Part>(run).By(&Part::key, least_quantity).Where(kValue);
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
  const Keys parts =
      KeysWhere<Part>(run, [](const Part& p) { return p.name.starts_with("forest"); });
  const auto shipped =
      Scan<LineItem>(run, [](const LineItem& l) { return InMonths<1994, 1, 12>(l.ship_date); })
          .WhereIn(&LineItem::part_key, parts)
          .Group(kOffer, &LineItem::quantity);
  const Keys overstocked = Scan<PartSupp>(run)
                               .Join(kOffer, shipped,
                                     [](const PartSupp& ps, Hundredths quantity) {
                                       const bool excess = 100 * ps.available * 2 > quantity;
                                       return Keyed<bool, int64_t>{excess, ps.supplier_key};
                                     })
                               .Where(kKey)
                               .Select(kValue);
  return SuppliersIn(run, NationsCalled(run, "CANADA"))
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
  const Keys finished = KeysWhere<Order>(run, [](const Order& o) { return o.status == 'F'; });
  const Names saudis =
      SuppliersIn(run, NationsCalled(run, "SAUDI ARABIA")).By(&Supplier::key, &Supplier::name);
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
      .Top(100, kGreatestFirst)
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
      .GroupInOrder(country_of, account_of)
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
