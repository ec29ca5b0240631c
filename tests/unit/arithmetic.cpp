#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <random>

#include "common/arithmetic/evaluator.hpp"
#include "common/arithmetic/exact.hpp"
#include "common/arithmetic/gather.hpp"
#include "common/arithmetic/multiply.hpp"
#include "common/arithmetic/replay/candidates.hpp"
#include "common/arithmetic/replay/evidence.hpp"
#include "common/arithmetic/scalar.hpp"
#include "harness/explain/distance.hpp"

namespace harness::arithmetic_tests {

namespace {

std::uint32_t step_bits(Architecture architecture, const std::vector<double>& a,
                        const std::vector<double>& b, double c) {
  const TensorCore core = *tensor_core_of(architecture, Format::fp16);
  return std::bit_cast<std::uint32_t>(
      static_cast<float>(tensor_core_step(core, Format::fp16, Format::fp32, a, b, c)));
}

enum class Values { moderate, near_two, any_size, tiny, special, near_limits };

double random_value(std::mt19937_64& random, Values kind) {
  const double x = std::normal_distribution<double>()(random);
  const double infinity = std::numeric_limits<double>::infinity();
  switch (kind) {
    case Values::moderate:
      return random() % 8 == 0 ? 0 : std::ldexp(x, static_cast<int>(random() % 12) - 6);
    case Values::near_two: return 2 - 0x1p-10;  // the sums that pass 2^31
    case Values::any_size: return std::ldexp(x, static_cast<int>(random() % 220) - 150);
    case Values::tiny: return std::ldexp(x, random() % 2 == 0 ? -68 : -14);
    case Values::near_limits:
      return random() % 4 == 0 ? 0 : std::copysign(0x1p-50, x) * (1 + x * x);
    case Values::special: break;
  }
  return random() % 64 == 0 ? std::array{infinity, -infinity, std::nan(""), 6e4, -0.0}[random() % 5]
                            : x;
}

Operands random_operands(std::mt19937_64& random, unsigned most_terms = 150,
                         unsigned most_rows = 6) {
  const auto kind = static_cast<Values>(random() % 6);
  const auto k = static_cast<Index>(1 + random() % most_terms);
  Operands operands{{static_cast<Index>(1 + random() % most_rows), k},
                    {static_cast<Index>(1 + random() % 35), k}};
  if (random() % 3 == 0) operands.bias.resize(operands.n());
  if (random() % 4 == 0) operands.scale = 0.3;
  for (auto* values : {&operands.a.values, &operands.b.values, &operands.bias}) {
    for (double& x : *values) x = random_value(random, kind);
  }
  return operands;
}

// Any recipe that a search can try, and half the time one with tensor cores.
Recipe random_recipe(std::mt19937_64& random, ProductForm form) {
  InputRounding input = input_roundings()[random() % input_roundings().size()];
  if (input.format > Format::fp32 && random() % 4 == 0) input.b = Format::e5m2;
  const Format output = std::array{Format::fp32, Format::fp16, Format::bf16}[random() % 3];
  const bool wide = input.format == Format::fp64;
  CandidateSpace space{.inputs = {input},
                       .output = wide ? Format::fp64 : output,
                       .form = form,
                       .architectures = {all_architectures.begin(), all_architectures.end()},
                       .wide_sums = wide,
                       .half_sums = true,
                       .may_widen = true,
                       .may_flush = random() % 4 == 0};
  if (!wide && random() % 4 == 0) space.variation = {.bias = Format::fp32, .product = Format::bf16};
  std::vector<Candidate> all = candidates(space, static_cast<int>(random() % candidate_tiers));
  if (random() % 2 == 0 && input.format > Format::fp32)
    std::erase_if(all, [](const auto& c) { return c.front().step != StepKind::tensor_core; });
  return all.empty() ? random_recipe(random, form) : all[random() % all.size()].back();
}

std::vector<double> defined(const Recipe& recipe, const Operands& operands) {
  std::vector<double> values(operands.m() * operands.n());
  for (Index at = 0; at < std::ssize(values); ++at)
    values[at] = scalar_output(recipe, operands, {at / operands.n(), at % operands.n()});
  return values;
}

// Through multiply, with the bias in C's own place.
std::vector<double> multiplied(const Recipe& recipe, const Operands& operands) {
  const auto stored = [](const Matrix& x, Format format) {
    return stored_as(Tensor::view(DType::fp64, {x.rows, x.columns}, x.values.data()), format);
  };
  const auto strided = [](Tensor& x) {
    const Index columns = x.shape()[1];
    return Strided{x.dtype(), x.data<void>(), offsets({{x.shape()[0], columns}}),
                   offsets({{columns, 1}})};
  };
  Matrix bias(operands.m(), operands.n());
  for (Index i = 0; i < bias.rows; ++i) std::ranges::copy(operands.bias, bias.row(i).begin());
  Tensor a = stored(operands.a, recipe.input);
  Tensor b = stored(operands.b, recipe.for_b().input);
  Tensor c = stored(bias, recipe.output);
  Multiplication product{strided(a), strided(b), strided(c), operands.scale};
  if (!operands.bias.empty()) product.bias = product.c;
  multiply(recipe, product);
  return c.values();
}

}  // namespace

TEST_SUITE_BEGIN("arithmetic");

TEST_CASE("each generation keeps its own number of bits, and products are not normalised") {
  using enum Architecture;
  const std::vector<double> four_a(4, 0x1p-13);
  const std::vector<double> four_b(4, 0x1p-12);
  CHECK(step_bits(volta, {1, 1}, {0x1p-24, 0x1p-24}, 1) == 0x3f800000);
  CHECK(step_bits(ampere, {1, 1}, {0x1p-24, 0x1p-24}, 1) == 0x3f800001);
  CHECK(step_bits(ampere, four_a, four_b, 1) == 0x3f800000);
  CHECK(step_bits(hopper, four_a, four_b, 1) == 0x3f800001);
  CHECK(step_bits(hopper, {1.5, -1.5, 0x1p-13}, {1.5, 1.5, 0x1p-12}, 0) == 0x33000000);
  CHECK(step_bits(hopper, {2.25, -2.25, 0x1p-13}, {1, 1, 0x1p-12}, 0) == 0);
}

TEST_CASE("the vector path equals the scalar definition, on every instruction set") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 1500; ++trial) {
      const Operands operands = random_operands(random);
      const Recipe recipe = random_recipe(random, form_of(operands));
      std::vector<Output> outputs;
      for (Index at = 0; at < operands.m() * operands.n(); ++at)
        outputs.push_back({at / operands.n(), at % operands.n()});
      const std::vector<double> wanted = defined(recipe, operands);
      INFO(std::string(vector_target()), " trial ", trial);
      CHECK(distance(Evaluator(operands)(recipe), wanted).differing == 0);
      CHECK(distance(Evaluator(operands, outputs)(recipe), wanted).differing == 0);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("a product in blocks and slabs equals the scalar definition, on every instruction set") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 500; ++trial) {
      Operands operands = random_operands(random, trial % 4 == 0 ? 700 : 40, 14);
      if (trial % 3 == 0) {
        for (Matrix* x : {&operands.a, &operands.b}) x->values[random() % x->values.size()] = 1e-30;
      }
      Recipe recipe = random_recipe(random, form_of(operands));
      if (recipe.input != Format::tf32 || recipe.input_b) recipe.rounding = Rounding::nearest_even;
      if (recipe.input == Format::fp64) recipe.output = Format::fp64;
      recipe.bias.reset();
      recipe.flush_to_zero = false;
      INFO(std::string(vector_target()), " trial ", trial);
      CHECK(distance(multiplied(recipe, operands), defined(recipe, operands)).differing == 0);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE(
    "the fast steps of a tall product equal the scalar definition, on every instruction set") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937_64 random(4);
    for (int trial = 0; trial < 400; ++trial) {
      Operands operands = random_operands(random, 70, 24);
      const double shift = std::array{1.0, -1.0, 0x1p-30, 0x1p30}[random() % 4];
      for (double& x : operands.a.values) x *= shift;
      for (double& x : operands.b.values) x /= std::abs(shift);
      const Format input = std::array{Format::tf32, Format::bf16, Format::fp16}[trial % 3];
      const auto core = tensor_core_of(all_architectures[random() % 6], input);
      if (!core) continue;
      const Recipe recipe{.input = input, .step = StepKind::tensor_core, .core = *core};
      INFO(std::string(vector_target()), " trial ", trial);
      CHECK(distance(multiplied(recipe, operands), defined(recipe, operands)).differing == 0);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("every order adds each term exactly once") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const ProductForm form{static_cast<int>(1 + random() % 3000)};
    std::vector<int> order = compile(random_recipe(random, form), form).order;
    std::ranges::sort(order);
    CHECK((std::ssize(order) == form.k && std::ranges::adjacent_find(order) == order.end()));
  }
}

TEST_CASE("the exact product survives any cancellation") {
  Operands operands{{2, 5}, {1, 5}};
  operands.a.values = {1e38, 1e19, 1, -1e38, -1e19, 1, 0x1p-60, 0, 0, 0};
  operands.b.values.assign(5, 1);
  const ExactProduct exact = exact_product(operands);
  CHECK(exact.value(0, 0) == 1);
  CHECK(exact.error_of(1, 1) == -0x1p-60);
  CHECK(exact.magnitude(0, 0) == 2e38);
}

TEST_CASE("recipes that do the same arithmetic share a fingerprint") {
  const Recipe two_lanes{.order = {.levels = {{Split::lanes, 2, 1}}}};
  const Recipe unfused{.step = StepKind::multiply_add};
  CHECK(fingerprint(two_lanes, {2}) == fingerprint(unfused, {2}));
  CHECK(fingerprint(two_lanes, {3}) != fingerprint(unfused, {3}));
  CHECK(fingerprint(Recipe(), {2}) != fingerprint(unfused, {2}));
}

TEST_SUITE_END();

}  // namespace harness::arithmetic_tests
