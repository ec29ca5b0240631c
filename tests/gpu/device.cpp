// The CUDA device itself, in one process, so that compute-sanitizer can watch it.
#include <doctest/doctest.h>

#include "common/arithmetic/replay/search.hpp"
#include "common/device/gemm_algorithms.hpp"
#include "gemm/product.hpp"
#include "gpu.hpp"
#include "support/json.hpp"
#include "tensor/difference.hpp"

using namespace harness;
using namespace harness::gemm;

TEST_SUITE_BEGIN("gpu");

TEST_CASE("each precision, layout and epilogue gives bits that a recipe reproduces") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  using enum Format;
  for (const auto& [precision, output] : {std::pair{fp64, fp64},
                                          {fp32, fp32},
                                          {tf32, fp32},
                                          {fp16, fp16},
                                          {fp16, fp32},
                                          {bf16, bf16},
                                          {e4m3, fp32}}) {
    if (!gpu->info().architecture || !unsplit_recipe(*gpu->info().architecture, precision, output))
      continue;
    for (const bool linear : {false, true}) {
      Inputs inputs =
          make_inputs({.m = 80, .n = 96, .k = 208, .data = "normal", .transpose_b = linear});
      if (linear && precision != e4m3) inputs.bias = rows_of(inputs.a, {0}).values;
      if (linear) inputs.scale = 0.3;
      Product product(*gpu, inputs, precision, output);
      product.call();
      const Window all{first_indices(80), first_indices(96)};
      INFO(std::string(name_of(precision)), " to ", std::string(name_of(output)), ", linear ",
           linear);
      CHECK(replay(inputs.at(all), part_of(product.result(), all), {output, precision, output})
                .match() == 1);
    }
  }
}

TEST_CASE("each of cuBLASLt's candidates gives the default's exact result") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  for (const auto& [precision, n] :
       {std::pair{Format::fp16, 96}, {Format::fp16, 99}, {Format::fp32, 96}}) {
    Inputs inputs =
        make_inputs({.m = 24, .n = n, .k = 1024, .data = "integers", .transpose_b = true});
    Product product(*gpu, inputs, precision, precision);
    product.call();
    const std::vector<double> expected = product.result().values();
    GemmAlgorithms& algorithms = *gpu->gemm_algorithms();
    std::vector<GemmAlgorithm> all = algorithms.suggested(product.gemm());
    REQUIRE(!all.empty());
    std::ranges::copy(algorithms.variations(product.gemm(), all.front()), std::back_inserter(all));
    for (const GemmAlgorithm& algorithm : all) {
      INFO(to_text(algorithm.settings));
      product.use(&algorithm);
      product.clear_output();
      product.call();
      CHECK((product.result().values() == expected));
    }
  }
}

TEST_CASE("a large result arrives whole") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  const Inputs inputs = make_inputs({.m = 3001, .n = 6007, .k = 4, .data = "integers"});
  const auto result_on = [&](Device& device) {
    Product product(device, inputs, Format::fp32, Format::fp32);
    product.call();
    return product.result();
  };
  CHECK(distance(result_on(*gpu), result_on(*open_device("cpu").device)).differing == 0);
}

TEST_CASE("e5m2 is skipped, and leaves the device usable") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  const Inputs inputs = make_inputs({.m = 32, .n = 32, .k = 32, .data = "zeros"});
  CHECK_THROWS_AS(Product(*gpu, inputs, Format::e5m2, Format::fp32).call(), Skip);
  Product product(*gpu, inputs, Format::fp32, Format::fp32);
  product.call();
  CHECK(product.result().values() == std::vector<double>(1024));
}

TEST_CASE("every clock gives a reading, with the SM clock beside it") {
  const auto gpu = gpu_or_skip();
  if (!gpu) return;
  Product product(*gpu, make_inputs({.m = 512, .n = 512, .k = 512, .data = "normal"}), Format::fp32,
                  Format::fp32);
  product.call();
  for (const Clock clock :
       {Clock::events, Clock::host_sync, Clock::host_unsynced, Clock::idle_stream}) {
    const Sample sample = gpu->sample([&] { product.call(); }, {clock, true, true});
    CHECK(sample.seconds > 0);
    CHECK((sample.clock_hz > 1e7 && sample.clock_hz < 1e10));
  }
}

TEST_SUITE_END();
