// Measurements from Oracle's white paper "Enhancing Oracle Database Performance with Flash Storage"
// (2010), which the profiles `hdd` and `ssd` follow.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "device/emulation/timing_model.h"

namespace warmstone::f5100 {

// Table 2.2: random operations a second.
inline constexpr std::array kUsers{1, 2, 4, 8, 16};
inline constexpr double kTolerance = 0.15;

struct Throughput {
  std::string_view profile;
  IoKind kind;
  uint64_t bytes;
  std::array<double, kUsers.size()> per_second;
};

inline constexpr std::array<Throughput, 8> kThroughputs{{
    {"hdd", IoKind::kRead, 8 << 10, {255, 302, 385, 460, 540}},
    {"hdd", IoKind::kWrite, 8 << 10, {230, 250, 300, 350, 410}},
    {"hdd", IoKind::kRead, 1 << 20, {85, 87, 95, 100, 103}},
    {"hdd", IoKind::kWrite, 1 << 20, {82, 84, 90, 94, 97}},
    {"ssd", IoKind::kRead, 8 << 10, {2665, 5050, 7410, 11220, 11630}},
    {"ssd", IoKind::kWrite, 8 << 10, {3530, 3770, 7300, 10300, 9950}},
    {"ssd", IoKind::kRead, 1 << 20, {255, 260, 261, 264, 264}},
    {"ssd", IoKind::kWrite, 1 << 20, {112, 125, 115, 110, 122}},
}};

// From table 6.1: one write to flash.
struct WriteTime {
  uint64_t bytes;
  double sequential_ms;
  double random_ms;
};

inline constexpr std::array<WriteTime, 7> kWriteTimes{{
    {512, 0.96, 2.48},
    {2048, 0.12, 2.26},
    {4096, 0.11, 0.68},
    {4608, 0.15, 5.35},
    {32256, 0.53, 4.5},
    {32768, 0.51, 1.18},
    {1048576, 15.13, 14.49},
}};

}  // namespace warmstone::f5100
