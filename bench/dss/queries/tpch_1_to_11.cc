#include "bench/dss/queries/parts.h"

namespace warmstone::tpch {

// Pricing summary.
std::string Q1(Execution& run) {
  struct Sums {
    Money quantity, price, discount;
    Revenue revenue;
    Decimal<6> charge;
    int64_t lines;
  };
  constexpr Date kLastDay = Date::Of(1998, 12, 1) + -90;
  return Scan<LineItem>(run)
      .Where([=](const LineItem& l) { return l.ship_date <= kLastDay; })
      .Group([](const LineItem& l) { return std::pair(l.return_flag, l.line_status); },
             [](const LineItem& l) {
               return Sums{{l.quantity},
                           {l.extended_price},
                           {l.discount},
                           RevenueOf(l),
                           RevenueOf(l) * Money{100 + l.tax},
                           1};
             })
      .OrderBy(kKey)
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
  const auto parts =
      Scan<Part>(run)
          .Where([](const Part& p) { return p.size == 15 && p.type.ends_with("BRASS"); })
          .By(&Part::key, &Part::manufacturer);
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
      .Join(&Supplier::nation_key, europe.By(&Nation::key, &Nation::name),
            [](const Supplier& s, Text nation) { return std::pair(s, nation); })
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
  const Keys builders = Scan<Customer>(run)
                            .Where([](const Customer& c) { return c.segment == "BUILDING"; })
                            .Select(&Customer::key);
  const auto orders = Scan<Order>(run)
                          .Where([=](const Order& o) { return o.date < kDay; })
                          .WhereIn(&Order::customer_key, builders)
                          .By(&Order::key, [](const Order& o) {
                            return Heading{o.key, o.date, o.ship_priority};
                          });
  return Scan<LineItem>(run)
      .Where([=](const LineItem& l) { return l.ship_date > kDay; })
      .By(&LineItem::order_key, RevenueOf)
      .Join(kKey, orders,
            [](const auto& sale, Heading order) {
              return Keyed<Heading, Revenue>{order, sale.value};
            })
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
  const auto orders = Scan<Order>(run)
                          .Where([](const Order& o) { return InMonths<1993, 7, 3>(o.date); })
                          .By(&Order::key, &Order::priority);
  return Scan<LineItem>(run)
      .Where([](const LineItem& l) { return l.commit_date < l.receipt_date; })
      .Select(&LineItem::order_key)
      .Join(kWholeRow, orders,
            [](int64_t order, Text priority) {
              return Keyed<int64_t, Text>{order, priority};
            })
      .Distinct()
      .Group(kValue, kCount)
      .OrderBy(kKey)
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
      Scan<Order>(run)
          .Where([](const Order& o) { return InMonths<1994, 1, 12>(o.date); })
          .Join(&Order::customer_key, CustomerNations(run, asia), [](const Order& o, Text nation) {
            return Keyed<int64_t, Text>{o.key, nation};
          });
  const auto suppliers =
      SupplierNations(run, asia).Select([](const auto& s) { return std::pair(s.key, s.value); });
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
      .OrderBy([](const auto& nation) { return std::pair(Descending(nation.value), nation.key); })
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
  const auto nations = Scan<Nation>(run).Where([](const Nation& n) {
    return IsOneOf(n.name, {"FRANCE", "GERMANY"});
  });
  const Names orders = Scan<Order>(run).Join(&Order::customer_key, CustomerNations(run, nations),
                                             [](const Order& o, Text nation) {
                                               return Keyed<int64_t, Text>{o.key, nation};
                                             });
  return Scan<LineItem>(run)
      .Where([](const LineItem& l) { return InMonths<1995, 1, 24>(l.ship_date); })
      .Join(&LineItem::supplier_key, SupplierNations(run, nations),
            [](const LineItem& l, Text from) {
              return Shipment{from, {}, l.ship_date.year(), l.order_key, RevenueOf(l)};
            })
      .Join(&Shipment::order, orders,
            [](const Shipment& s, Text to) {
              return Shipment{s.from, to, s.year, s.order, s.revenue};
            })
      .Where([](const Shipment& s) { return s.from != s.to; })
      .Group([](const Shipment& s) { return std::tuple(s.from, s.to, s.year); }, &Shipment::revenue)
      .OrderBy(kKey)
      .Print("supp_nation|cust_nation|l_year|revenue");
}

// National market share.
std::string Q8(Execution& run) {
  struct Volume {
    Revenue brazil, all;
  };
  const Keys parts = Scan<Part>(run)
                         .Where([](const Part& p) { return p.type == "ECONOMY ANODIZED STEEL"; })
                         .Select(&Part::key);
  const auto sales = Scan<LineItem>(run)
                         .WhereIn(&LineItem::part_key, parts)
                         .Join(&LineItem::supplier_key, SupplierNations(run, Scan<Nation>(run)),
                               [](const LineItem& l, Text nation) {
                                 const Revenue brazil =
                                     nation == "BRAZIL" ? RevenueOf(l) : Revenue();
                                 return Keyed<int64_t, Volume>{l.order_key, {brazil, RevenueOf(l)}};
                               });
  return Scan<Order>(run)
      .Where([](const Order& o) { return InMonths<1995, 1, 24>(o.date); })
      .WhereIn(&Order::customer_key, CustomerNations(run, NationsOf(run, "AMERICA")).Select(kKey))
      .Join(&Order::key, sales,
            [](const Order& o, const Volume& v) {
              return Keyed<int64_t, Volume>{o.date.year(), v};
            })
      .Group(kKey, kValue)
      .OrderBy(kKey)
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
  const auto offer_of = [](const auto& row) { return std::pair(row.part_key, row.supplier_key); };
  const Keys parts = Scan<Part>(run)
                         .Where([](const Part& p) { return Contains(p.name, "green"); })
                         .Select(&Part::key);
  const auto costs =
      Scan<PartSupp>(run).WhereIn(&PartSupp::part_key, parts).By(offer_of, &PartSupp::supply_cost);
  const auto profits = Scan<LineItem>(run)
                           .Join(offer_of, costs,
                                 [](const LineItem& l, Hundredths cost) {
                                   return Sale{l.order_key, l.supplier_key,
                                               RevenueOf(l) - Money{cost} * Money{l.quantity}};
                                 })
                           .Join(&Sale::supplier, SupplierNations(run, Scan<Nation>(run)),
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
  const auto orders = Scan<Order>(run)
                          .Where([](const Order& o) { return InMonths<1993, 10, 3>(o.date); })
                          .By(&Order::key, &Order::customer_key);
  const auto losses = Scan<LineItem>(run)
                          .Where([](const LineItem& l) { return l.return_flag == 'R'; })
                          .By(&LineItem::order_key, RevenueOf)
                          .Join(kKey, orders,
                                [](const auto& sale, int64_t customer) {
                                  return Keyed<int64_t, Revenue>{customer, sale.value};
                                })
                          .Group(kKey, kValue);
  return Scan<Customer>(run)
      .Join(&Customer::key, losses,
            [](const Customer& c, Revenue lost) { return std::pair(c, lost); })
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
                   SuppliersIn(run, NationCalled(run, "GERMANY")).Select(&Supplier::key))
          .Group(&PartSupp::part_key,
                 [](const PartSupp& ps) { return Money{ps.supply_cost} * Whole{ps.available}; })
          .Keep();
  // The fraction is 0.0001 over the scale, which the number of orders shows.
  const Money bar = stock.Total(kValue).value_or(Money()) * Whole{kOrdersAtScale1 / 10'000};
  const Whole orders = {run.warehouse().summary<Order>().rows};
  return stock.Where([=](const auto& part) { return part.value * orders > bar; })
      .OrderBy([](const auto& part) { return std::pair(Descending(part.value), part.key); })
      .Print("ps_partkey|value");
}

}  // namespace warmstone::tpch
