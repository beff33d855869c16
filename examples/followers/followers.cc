// One writer and two followers on a shared directory, each a process with a flash cache of its own.
// On a cluster, the directory is shared storage and each process runs on its own node.
//
//   followers DIRECTORY

#include <sys/wait.h>
#include <unistd.h>
#include <warmstone/store.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>
#include <thread>

namespace {

constexpr int kOrders = 5000;

void Check(const warmstone::Status& status) {
  if (status.ok()) return;
  std::cerr << status.ToString() << "\n";
  std::exit(1);
}

warmstone::Store Open(const std::string& directory, const std::string& node, bool read_only) {
  warmstone::Options options;
  options.read_only = read_only;
  options.flash.devices = {{directory + "/flash-" + node, 16 * warmstone::kMiB}};
  options.dram_cache_bytes = 0;  // So that even this little data is read from flash.
  auto store = warmstone::Store::Open(directory + "/data", options);
  Check(store.status());
  return *std::move(store);
}

std::string Key(int order) { return "order/" + std::to_string(order); }
std::string Value(int order) { return std::to_string(order % 7 + 1) + " goldfish"; }

void Write(const std::string& directory) {
  warmstone::Store store = Open(directory, "writer", /*read_only=*/false);
  for (int order = 1; order <= kOrders; ++order) {
    warmstone::Batch batch;
    batch.Put(Key(order), Value(order));
    batch.Put("newest", std::to_string(order));
    Check(store.Write(batch));
    if (order % 1000 == 0) Check(store.Flush());
  }
  Check(store.Put("finished", ""));
  Check(store.Close());
}

void Follow(const std::string& directory, const std::string& node) {
  warmstone::Store store = Open(directory, node, /*read_only=*/true);
  // A follower may lag, but it never sees half a batch: the newest order is always there.
  while (!store.Get("finished").ok()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    Check(store.CatchUp());
    if (const auto newest = store.Get("newest"); newest.ok()) {
      Check(store.Get(Key(std::stoi(*newest))).status());
    }
  }
  int found = 0;
  for (int order = 1; order <= kOrders; ++order) {
    if (store.Get(Key(order)).value_or("") == Value(order)) ++found;
  }
  Check(store.Close());
  std::cout << node + " found " + std::to_string(found) + " of " + std::to_string(kOrders) +
                   " orders, with " + std::to_string(store.GetStatistics().flash.hits) +
                   " reads from its flash\n";
}

// A process must fork before it first uses a store, whose threads a child would lack.
template <typename Work>
pid_t Start(Work work) {
  const pid_t child = fork();
  if (child != 0) return child;
  work();
  std::exit(0);
}

bool Succeeds(pid_t child) {
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: followers DIRECTORY\n";
    return 2;
  }
  const std::string directory = argv[1];
  std::error_code ignored;  // Opening the store names what is wrong.
  std::filesystem::create_directories(directory, ignored);

  // Followers need a store to follow.
  const auto create = [&] { Check(Open(directory, "writer", /*read_only=*/false).Close()); };
  if (!Succeeds(Start(create))) return 1;

  const pid_t first = Start([&] { Follow(directory, "follower-1"); });
  const pid_t second = Start([&] { Follow(directory, "follower-2"); });
  const bool written = Succeeds(Start([&] { Write(directory); }));
  bool followed = true;
  for (const pid_t follower : {first, second}) {
    if (!written && follower > 0) kill(follower, SIGTERM);  // It would wait for good.
    followed &= Succeeds(follower);
  }
  return written && followed ? 0 : 1;
}
