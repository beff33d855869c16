// Runs the fuzz targets without libFuzzer. See fuzz_target.h.
#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <random>

#include "test/fuzz/fuzz_target.h"
#include "test/support/scratch_directory.h"
#include "test/support/seed.h"

namespace warmstone {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxInputBytes = 16 << 10;
constexpr size_t kMaxPoolInputs = 256;
constexpr std::array kAwkwardPieces = {"\0\0\0\0\0\0\0\0"sv,
                                       "\xff\xff\xff\xff\xff\xff\xff\xff"sv,
                                       "\xff\xff\xff\x7f"sv,
                                       "\x80"sv,
                                       "18446744073709551615"sv,
                                       "9223372036854775808"sv,
                                       "1e308"sv,
                                       "0"sv,
                                       "-"sv,
                                       "."sv,
                                       ","sv,
                                       ";"sv,
                                       "="sv,
                                       "%"sv,
                                       "\""sv,
                                       " "sv,
                                       "\r\n"sv};

void Mutate(std::string& input, const std::string& donor, std::mt19937_64& random) {
  const size_t at = random() % (input.size() + 1);
  const size_t count = 1 + random() % 8;
  const std::string_view piece = kAwkwardPieces[random() % kAwkwardPieces.size()];
  switch (random() % 8) {
    case 0: input.erase(at, count); break;
    case 1: input.resize(at); break;
    case 2: input.insert(at, piece); break;
    case 3: input.replace(at, piece.size(), piece); break;
    case 4: input.insert(at, donor, random() % (donor.size() + 1), count * count); break;
    case 5: input.replace(at, 1, 1, static_cast<char>(random())); break;
    default:
      if (at < input.size()) input[at] = static_cast<char>(input[at] ^ 1 << random() % 8);
  }
  input.resize(std::min(input.size(), kMaxInputBytes));
}

// From an allocation of the exact size, so that a sanitizer sees a read past the end.
bool RunOne(const FuzzTarget& target, const std::string& input) {
  const std::vector<char> exact(input.begin(), input.end());
  return target.run({exact.data(), exact.size()});
}

// Accepted inputs are mutated further, which stands in for coverage as a guide.
void Fuzz(const FuzzTarget& target, int runs) {
  std::mt19937_64 random(TestSeed());
  std::cerr << target.name << ": ";
  std::vector<std::string> pool = target.seeds;
  for (const std::string& seed : pool) Expect(RunOne(target, seed), "a seed is accepted");
  int accepted = 0;
  for (int run = 0; run < runs; ++run) {
    const auto& parents = random() % 2 == 0 ? target.seeds : pool;
    std::string input = parents[random() % parents.size()];
    for (uint64_t edits = 1 + random() % 4; edits > 0; --edits) {
      Mutate(input, pool[random() % pool.size()], random);
    }
    if (!RunOne(target, input)) continue;
    ++accepted;
    (pool.size() < kMaxPoolInputs ? pool.emplace_back() : pool[random() % pool.size()]) = input;
  }
  std::cerr << accepted << " of " << runs << " inputs accepted\n";
}

void WriteSeeds(const FuzzTarget& target, const std::string& directory) {
  std::filesystem::create_directories(directory);
  for (size_t i = 0; i < target.seeds.size(); ++i) {
    WriteWholeFile(directory + "/seed" + std::to_string(i), target.seeds[i]);
  }
}

void Run(const std::vector<std::string>& arguments) {
  if (arguments.empty()) {
    for (const FuzzTarget& target : AllFuzzTargets()) Fuzz(target, target.short_runs);
  } else if (arguments.size() == 3 && arguments[0] == "--seeds") {
    WriteSeeds(FindFuzzTarget(arguments[1]), arguments[2]);
  } else if (arguments.size() == 3 && arguments[0] == "--replay") {
    RunOne(FindFuzzTarget(arguments[1]), ReadWholeFile(arguments[2]));
  } else {
    const FuzzTarget& target = FindFuzzTarget(arguments[0]);
    Fuzz(target, arguments.size() > 1 ? std::stoi(arguments[1]) : target.short_runs);
  }
}

}  // namespace
}  // namespace warmstone

int main(int argc, char** argv) {
  try {
    warmstone::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "fuzz_driver: " << error.what() << '\n';
    return 1;
  }
}
