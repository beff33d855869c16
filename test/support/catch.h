// Catch2, version 2 or 3, and assertions on a Status or a Result.
#pragma once

#if WARMSTONE_CATCH_VERSION >= 3
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <string>
#include <string_view>
#include <utility>

#include "warmstone/status.h"

// These take a Status or a Result, and print the status when they fail.
#define REQUIRE_OK(...) REQUIRE(::warmstone::StatusOf(__VA_ARGS__).ToString() == "OK")
#define CHECK_OK(...) CHECK(::warmstone::StatusOf(__VA_ARGS__).ToString() == "OK")

// Checks that `text` contains `part`, and prints both if it does not.
#define CHECK_CONTAINS(text, part) CHECK(::warmstone::Excerpt(text, part) == std::string(part))

namespace warmstone {

#if WARMSTONE_CATCH_VERSION >= 3
using Catch::Approx;
#else
using Catch::Detail::Approx;
#endif

inline Status StatusOf(Status status) { return status; }

template <typename T>
Status StatusOf(const Result<T>& result) {
  return result.status();
}

// The value. Without one, the test fails and stops. Like Catch2's macros, it is for the test's own
// thread only.
template <typename T>
T Unwrap(Result<T> result) {
  if (!result.ok()) FAIL(result.status().ToString());
  return *std::move(result);
}

// `part` if `text` contains it, and otherwise all of `text`.
std::string Excerpt(std::string_view text, std::string_view part);

}  // namespace warmstone

template <>
struct Catch::StringMaker<warmstone::StatusCode> {
  static std::string convert(warmstone::StatusCode code) {
    return warmstone::Status(code, "").ToString();
  }
};
