// The shop's commands, from the command line or from standard input.
#include <charconv>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "shop.h"

namespace {

using pet_store::Shop;
using warmstone::Status;
using Words = std::vector<std::string>;

constexpr char kUsage[] = R"(Usage: pet_store DATA_DIRECTORY FLASH_DIRECTORY [COMMAND]

Without a command, reads one from each line of standard input.

  product ID CATEGORY PRICE_CENTS STOCK NAME...
  browse CATEGORY
  order CUSTOMER PRODUCT QUANTITY [PRODUCT QUANTITY]...
  orders CUSTOMER
)";

// -1, which the shop refuses, for anything but a number.
int64_t Number(const std::string& word) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() ? number : -1;
}

std::string Money(int64_t cents) {
  return std::to_string(cents / 100) + (cents % 100 < 10 ? ".0" : ".") +
         std::to_string(cents % 100);
}

void Print(const pet_store::Order& order) {
  std::cout << "order " << order.number << " for " << order.customer << ':';
  for (const auto& line : order.lines)
    std::cout << ' ' << line.quantity << " x " << line.product << ',';
  std::cout << " total " << Money(order.total_cents) << '\n';
}

Status PutProduct(Shop& shop, const Words& words) {
  pet_store::Product product{words[1], words[2], Number(words[3]), Number(words[4]), words[5]};
  for (size_t i = 6; i < words.size(); ++i) product.name += ' ' + words[i];
  return shop.PutProduct(product);
}

Status Browse(const Shop& shop, const std::string& category) {
  const auto products = shop.Browse(category);
  if (!products.ok()) return products.status();
  for (const pet_store::Product& product : *products) {
    std::cout << product.id << ": " << product.name << ", " << Money(product.price_cents) << ", "
              << product.stock << " in stock\n";
  }
  return {};
}

Status PlaceOrder(Shop& shop, const Words& words) {
  std::vector<pet_store::OrderLine> lines;
  for (size_t i = 2; i < words.size(); i += 2) lines.push_back({words[i], Number(words[i + 1])});
  const auto order = shop.PlaceOrder(words[1], lines);
  if (order.ok()) Print(*order);
  return order.status();
}

Status ListOrders(const Shop& shop, const std::string& customer) {
  const auto orders = shop.OrdersOf(customer);
  if (!orders.ok()) return orders.status();
  for (const pet_store::Order& order : *orders) Print(order);
  return {};
}

Status Run(Shop& shop, const Words& words) {
  const size_t count = words.size();
  if (words[0] == "product" && count >= 6) return PutProduct(shop, words);
  if (words[0] == "browse" && count == 2) return Browse(shop, words[1]);
  if (words[0] == "order" && count >= 4 && count % 2 == 0) return PlaceOrder(shop, words);
  if (words[0] == "orders" && count == 2) return ListOrders(shop, words[1]);
  return {warmstone::StatusCode::kInvalidArgument,
          "cannot understand this '" + words[0] + "'; run pet_store alone for help"};
}

bool Succeeded(const Status& status) {
  if (!status.ok()) std::cerr << "pet_store: " << status.message() << '\n';
  return status.ok();
}

// Goes on after a command that fails, as a service would.
bool Serve(Shop& shop) {
  bool all_succeeded = true;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);  // Some editors begin a file so.
    if (line.find('\r') < line.size() - 1) {
      return Succeeded({warmstone::StatusCode::kInvalidArgument, "lines must end with LF or CRLF"});
    }
    std::istringstream stream(line);
    const Words words(std::istream_iterator<std::string>(stream), {});
    if (words.empty() || words[0].starts_with('#')) continue;
    all_succeeded = Succeeded(Run(shop, words)) && all_succeeded;
  }
  return all_succeeded;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << kUsage;
    return 2;
  }
  warmstone::Options options;
  options.flash.devices = {{.path = argv[2], .size_bytes = 64 * warmstone::kMiB}};
  const auto shop = Shop::Open(argv[1], options);
  if (!Succeeded(shop.status())) return 1;
  const bool served = argc == 3 ? Serve(**shop) : Succeeded(Run(**shop, {argv + 3, argv + argc}));
  return Succeeded((*shop)->Close()) && served ? 0 : 1;
}
