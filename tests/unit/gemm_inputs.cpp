#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "gemm/box_muller.hpp"
#include "gemm/recent.hpp"

namespace harness::gemm_inputs_tests {

TEST_SUITE_BEGIN("gemm_inputs");

TEST_CASE("normal values have the C library's bits, at the ends and the quarter turns too") {
  std::vector<double> u;
  std::vector<double> v;
  for (const double first : {0x1p-54, 0.5, std::numbers::sqrt2 / 2, 1 - 0x1p-53, 1.0}) {
    for (const double second : {0x1p-54, 0.125, 0.25, 0.5, 0.5 + 1e-9, 0.75, 1.0}) {
      u.push_back(first);
      v.push_back(second);
    }
  }
  std::mt19937_64 random(1);
  while (u.size() < 1'000'000) {
    for (auto* side : {&u, &v})
      side->push_back((static_cast<double>(random() >> 11) + 0.5) * 0x1p-53);
  }
  std::vector<float> normals(2 * u.size() - 1);
  gemm::box_muller(u, v, normals);
  int differing = 0;
  for (std::size_t i = 0; i < normals.size(); ++i) {
    const double angle = 2 * std::numbers::pi * v[i / 2];
    const auto expected = static_cast<float>(std::sqrt(-2 * std::log(u[i / 2])) *
                                             (i % 2 == 0 ? std::cos(angle) : std::sin(angle)));
    differing += std::bit_cast<int>(normals[i]) != std::bit_cast<int>(expected) ? 1 : 0;
  }
  CHECK(differing == 0);
}

TEST_CASE("what was used longest ago makes room, and the last is kept whatever its size") {
  gemm::Recent<char, char> recent(10);
  std::string made;
  for (const char key : std::string("abacabXXa")) {
    const auto make = [&] { return (made += key).back(); };
    CHECK(recent.get(key, key == 'X' ? 100 : 5, make) == key);
  }
  CHECK(made == "abcbXa");
}

TEST_SUITE_END();

}  // namespace harness::gemm_inputs_tests
