#include "gemm/choice.hpp"

#include <map>
#include <thread>

#include "harness/sdk/errors.hpp"
#include "tensor/difference.hpp"
#include "timing/sampler.hpp"

namespace harness::gemm {
namespace {

// Two orders of summing differ by far less than this, and a kernel that leaves out work by far
// more.
double most_rounding(const Gemm& call, const Tensor& c) {
  const Format sums = call.precision == Format::fp64 ? Format::fp64 : Format::fp32;
  return unit_roundoff(call.precision) + 2 * unit_roundoff(*format_of(c.dtype())) +
         static_cast<double>(call.k) * unit_roundoff(sums);
}

double idle_clock_hz(Device& device) {
  return device.sample([] {}, {}).clock_hz;
}

// The search's load lowers the clock, and the cell that is timed next would pay for that.
void rest_until_clock_is(Device& device, double clock_hz) {
  constexpr double longest_rest_s = 1;
  for (const double start = now_s();
       idle_clock_hz(device) < 0.99 * clock_hz && now_s() < start + longest_rest_s;)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

// Always with a sound timer, whichever the cell is to be timed with.
Choice race_on(Device& device, Product& product, bool cold_cache) {
  GemmAlgorithms* const algorithms = device.gemm_algorithms();
  if (!algorithms) throw Skip(no_algorithms);
  const double first_clock_hz = idle_clock_hz(device);
  product.call();
  const auto load = [&](const GemmAlgorithm* algorithm) {
    product.use(algorithm);
    try {
      product.call();
      return true;
    } catch (const Skip&) {
      return false;
    }
  };
  const auto sample = [&](const GemmAlgorithm* algorithm) {
    product.use(algorithm);
    return device.sample([&] { product.call(); }, {Clock::events, cold_cache, true}).seconds;
  };
  const auto result_of = [&](const GemmAlgorithm* algorithm) {
    product.use(algorithm);
    product.clear_output();
    product.call();
    return product.result();
  };
  const auto agrees = [&](const GemmAlgorithm* algorithm) {
    const Tensor standard = result_of(nullptr);
    const Distance apart = distance(result_of(algorithm), standard);
    return apart.non_finite == 0 && apart.relative() <= most_rounding(product.gemm(), standard);
  };
  Choice choice = race(*algorithms, product.gemm(), {load, sample, agrees, now_s});
  product.use(nullptr);
  rest_until_clock_is(device, first_clock_hz);
  return choice;
}

}  // namespace

Choice choose_algorithm(const Run& run, const Job& job, Device& device, Product& product) {
  const Gemm& call = product.gemm();
  const std::tuple key(&device, job.problem, call.precision, call.output, job.cold_cache);
  static std::map<std::remove_const_t<decltype(key)>, Choice> chosen;
  if (!chosen.contains(key)) chosen.emplace(key, race_on(device, product, job.cold_cache));
  const Choice& choice = chosen.at(key);
  Map fact{{"candidates", choice.candidates}};
  if (choice.algorithm) fact.set("settings", choice.algorithm->settings);
  run.fact("algorithm", fact);
  return choice;
}

}  // namespace harness::gemm
