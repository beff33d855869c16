#include <string>
#include <vector>

#include "bench/plan/plan.h"
#include "test/support/catch.h"
#include "test/support/scratch_directory.h"

namespace warmstone {
namespace {

using Words = std::vector<std::string>;

Command CommandOf(const Words& arguments) {
  return Unwrap(MakePlan(arguments)).sessions.at(0).command();
}

Words ConfigurationNames(const Words& arguments) {
  Words names;
  for (const Configuration& configuration : CommandOf(arguments).configurations) {
    names.push_back(configuration.name);
  }
  return names;
}

TEST_CASE("a configuration is named after its devices") {
  CHECK(ConfigurationNames({}) == Words{"real"});
  CHECK(ConfigurationNames({"--data_device=hdd", "--flash_path=/a", "--flash_size=4M"}) ==
        Words{"hdd+flash"});
  CHECK(ConfigurationNames({"--compare=hdd:12, hdd:12+flash,hdd+nvme,ssd,", "--flash_size=4M"}) ==
        Words{"hdd:12", "hdd:12+flash", "hdd+nvme", "ssd"});
  CHECK(ConfigurationNames({"--compare=ssd:8,channel=2G/s+flash,hdd", "--flash_size=4M"}).size() ==
        2);
  CHECK(ConfigurationNames({"--compare=hdd;latency=90us,iops=4000,bandwidth=1G/s"}).size() == 2);
}

TEST_CASE("emulation and comparison imply direct reads") {
  const auto direct = [](const Words& arguments) {
    return CommandOf(arguments).store.use_direct_reads;
  };
  CHECK_FALSE(direct({"--flash_path=/a", "--flash_size=4M"}));
  CHECK(direct({"--temp_device=hdd"}));
  CHECK(direct({"--flash_path=/a", "--flash_size=4M", "--flash_device=ssd"}));
  CHECK(direct({"--data_device=cloud"}));
  CHECK(direct({"--compare=real"}));
  CHECK_FALSE(direct({"--compare=hdd", "--nouse_direct_reads"}));
}

TEST_CASE("flags that do not go together are refused") {
  const auto error = [](const Words& arguments) { return MakePlan(arguments).status().message(); };
  CHECK_CONTAINS(error({"--benchmarks=replay"}), "needs --trace");
  CHECK_CONTAINS(error({"--benchmarks=replay,replay", "--trace=-"}), "only once");
  CHECK_CONTAINS(error({"--sync", "--disable_wal"}), "--disable_wal");
  CHECK_CONTAINS(error({"--compare=hdd,hdd+flash"}), "needs --flash_size");
  CHECK_CONTAINS(error({"--compare=hdd+flsah", "--flash_size=4M"}), "did you mean 'flash'");
  CHECK_CONTAINS(error({"--compare=ssd", "--data_device=hdd"}), "--data_device");
  CHECK_CONTAINS(error({"readrandom"}), "--benchmarks");
}

}  // namespace
}  // namespace warmstone
