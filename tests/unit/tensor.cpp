#include <doctest/doctest.h>

#include "tensor/difference.hpp"

namespace harness::tensor_tests {

TEST_SUITE_BEGIN("tensor");

TEST_CASE("ties round by each rule") {
  CHECK(round_to(Format::tf32, 1024.5) == 1024);
  CHECK(round_to(Format::tf32, 1025.5) == 1026);
  CHECK(round_to(Format::tf32, -1024.5, Rounding::ties_away) == -1025);
  CHECK(round_to(Format::tf32, 1025.9, Rounding::toward_zero) == 1025);
}

TEST_CASE("the ends of a format's range") {
  CHECK(round_to(Format::fp16, 65519.9) == 65504);
  CHECK(std::isinf(round_to(Format::fp16, 65520)));
  CHECK(round_to(Format::fp16, 0x1p-25) == 0);
  CHECK(round_to(Format::fp16, 0x1.1p-25) == 0x1p-24);
  CHECK(round_to(Format::e4m3, 464) == 448);
  CHECK(std::isnan(round_to(Format::e4m3, 465)));
  CHECK(std::isinf(round_to(Format::bf16, 1e300)));
}

TEST_CASE("every code of the narrow formats survives decoding and encoding") {
  for (const Format format : {Format::fp16, Format::bf16, Format::e4m3, Format::e5m2}) {
    int wrong = 0;
    for (int bits = 0; bits < 2 << (traits(format).exponent_bits + traits(format).fraction_bits);
         ++bits) {
      const double value = decode(format, static_cast<std::uint16_t>(bits));
      wrong += !std::isnan(value) && encode(format, value) != bits ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
  CHECK(decode(Format::fp16, 0x3C00) == 1);
  CHECK(decode(Format::e4m3, 0x7E) == 448);
}

TEST_CASE("a difference that is spread over the cores equals one that is taken piece by piece") {
  constexpr std::int64_t rows = 700;
  constexpr std::int64_t columns = 1024;
  std::vector<double> values(rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<double>(i));
  const Tensor reference = Tensor::of(DType::fp32, {rows, columns}, values);
  for (double& value : values) value *= 1 + 1e-6 * value;
  values[300 * columns + 7] += 1;
  values[650 * columns + 9] = not_a_number;
  const Tensor changed = Tensor::of(DType::fp32, {rows, columns}, values);

  DifferenceTally tally(reference.shape(), DType::fp32, DType::fp32, {.atol = 0.1});
  for (std::int64_t first = 0; first < rows * columns; first += columns)
    tally.add(reference.data<float>() + first, changed.data<float>() + first, columns);
  const Difference in_pieces = tally.finish();
  const Difference at_once = difference(reference, changed, {.atol = 0.1});
  CHECK(at_once.squared_difference == in_pieces.squared_difference);
  CHECK(at_once.correlation == in_pieces.correlation);
  CHECK(at_once.max_ulp == in_pieces.max_ulp);
  CHECK(at_once.worst.index == 300 * columns + 7);
  CHECK(at_once.lowest == Shape{300, 7});
  CHECK(at_once.highest == Shape{650, 9});
}

TEST_CASE("a distance counts non-finite pairs apart, and survives huge values") {
  const double nan = std::nan("");
  const Distance d = distance(std::vector{3.0, 1.0, nan, nan}, std::vector{3.0, 4.0, nan, 1.0});
  CHECK(d.differing == 2);
  CHECK(d.non_finite == 1);
  CHECK(d.relative() == doctest::Approx(0.6));
  CHECK(distance(std::vector{1e300}, std::vector{2e300}).relative() == doctest::Approx(0.5));
}

TEST_SUITE_END();

}  // namespace harness::tensor_tests
