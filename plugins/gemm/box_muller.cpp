// Taylor series vectorise, and come so near to the library that both nearly always round to the
// same float. Where that is in doubt, the library decides.
#include "gemm/box_muller.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "common/ops/math/vectorised.hpp"

namespace harness::gemm {
namespace {

constexpr double series_error = 1e-13;  // of the radius; a hundred times what it can be

// The sum of x^i / (2i + 1).
template <int I = 0>
double odd_reciprocals(double x) {
  if constexpr (I == 10) {
    return 0;
  } else {
    return 1.0 / (2 * I + 1) + x * odd_reciprocals<I + 1>(x);
  }
}

// 1 - x / (N (N + 1)) · (1 - ...): from N = 1 the cosine of √x, and from N = 2 its sine over √x.
template <int N>
double alternating(double x) {
  if constexpr (N > 16) {
    return 1;
  } else {
    return 1 - x * (1.0 / (N * (N + 1))) * alternating<N + 2>(x);
  }
}

double series_log(double x) {
  const std::uint64_t biased = std::bit_cast<std::uint64_t>(x * std::numbers::sqrt2) >> 52;
  const double exponent =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(0x1p52) | biased) - (0x1p52 + 1023);
  const double near_one = x * std::bit_cast<double>((2046 - biased) << 52);
  const double s = (near_one - 1) / (near_one + 1);
  return exponent * std::numbers::ln2 + 2 * s * odd_reciprocals(s * s);
}

// NaN where it is in doubt.
float surely_rounded(double x, double radius) {
  const auto low = static_cast<float>(x - series_error * radius);
  const auto high = static_cast<float>(x + series_error * radius);
  return low == high && radius > 0 ? low : NAN;
}

void by_series(const double* u, const double* v, std::size_t pairs, float* normals) {
#pragma omp simd
  for (std::size_t i = 0; i < pairs; ++i) {
    const double radius = std::sqrt(-2 * series_log(u[i]));
    const double quarters = 4 * v[i] + 0x1p52 - 0x1p52;  // the nearest whole number, 0 to 4
    const double rest = (4 * v[i] - quarters) * (std::numbers::pi / 2);
    const double along = radius * alternating<1>(rest * rest);
    const double across = radius * rest * alternating<2>(rest * rest);
    const double turn_cosine = std::abs(quarters - 2) - 1;
    const double turn_sine = (2 - quarters) * (1 - std::abs(turn_cosine));
    normals[2 * i] = surely_rounded(turn_cosine * along - turn_sine * across, radius);
    normals[2 * i + 1] = surely_rounded(turn_sine * along + turn_cosine * across, radius);
  }
}

}  // namespace

void box_muller(std::span<const double> u, std::span<const double> v, std::span<float> normals) {
  vectorised([&] { by_series(u.data(), v.data(), normals.size() / 2, normals.data()); });
  if (normals.size() % 2 != 0) normals.back() = NAN;
  for (std::size_t i = 0; i < normals.size(); ++i) {
    if (!std::isnan(normals[i])) continue;
    const double radius = std::sqrt(-2 * std::log(u[i / 2]));
    const double angle = 2 * std::numbers::pi * v[i / 2];
    normals[i] = static_cast<float>(radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle)));
  }
}

}  // namespace harness::gemm
