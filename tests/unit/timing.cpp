#include <doctest/doctest.h>

#include <numeric>
#include <random>

#include "timing/sampler.hpp"
#include "timing/statistics.hpp"

namespace harness::timing_tests {

namespace {

// Samples on a clock that moves only by what they take.
Timing simulate(const std::function<double(int)>& duration_of_call, SamplingLimits limits = {}) {
  double now = 0;
  int calls = 0;
  const auto sample = [&] {
    now += duration_of_call(calls++);
    return not_a_number;
  };
  return take_samples(sample, true, limits, [&] { return now; });
}

Change change(const std::vector<Estimate>& subject, const std::vector<Estimate>& baseline) {
  return compare(subject, baseline).change;
}

Estimate around(double median, double margin) {
  return {median, {median - margin, median + margin}};
}

}  // namespace

TEST_SUITE_BEGIN("timing");

TEST_CASE("the median's interval has the ranks of the binomial tables") {
  std::vector<double> samples(100);
  std::iota(samples.begin(), samples.end(), 1);
  CHECK(estimate_median(samples).median == 50.5);
  CHECK(estimate_median(samples).interval.low == 40);
  CHECK(estimate_median(samples).interval.high == 61);
  CHECK(estimate_median(std::span(samples).first(6)).interval.low == 1);
  CHECK(!estimate_median(std::span(samples).first(5)).has_interval());
}

TEST_CASE("the interval holds the true median of skewed samples 95% of the time") {
  std::mt19937 random(1);
  std::lognormal_distribution<double> skewed(0, 1);
  int held = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> samples(40);
    for (double& x : samples) x = skewed(random);
    const Interval interval = estimate_median(samples).interval;
    held += interval.low <= 1 && 1 <= interval.high ? 1 : 0;
  }
  CHECK(held > 1880);
  CHECK(held < 1970);
}

TEST_CASE("the first call and the warm-up stay out of the samples") {
  const Timing timing =
      simulate([](int call) { return call == 0 ? 0.2 : (call < 5 ? 0.005 : 0.001); });
  CHECK(timing.first_call_s == doctest::Approx(0.2));
  CHECK(*std::max_element(timing.samples.begin(), timing.samples.end()) == doctest::Approx(0.001));
  CHECK(timing.stop_reason == stopped_converged);
}

TEST_CASE("sampling says why it stopped") {
  CHECK(simulate([](int call) { return call % 2 == 0 ? 0.01 : 0.02; }).stop_reason ==
        stopped_at_time_limit);
  CHECK(simulate([](int call) { return call % 2 == 0 ? 1e-6 : 2e-6; }).stop_reason ==
        stopped_at_sample_limit);
  CHECK(simulate([](int) { return 30.0; }).samples.size() == 1);
  CHECK(simulate([](int) { return 0.25; }).samples.size() == 6);
  CHECK(simulate([](int) { return 0.125; }, {.time_s = 4, .least_time_s = 4}).samples.size() == 32);
}

TEST_CASE("a change is real only outside the intervals, the 1% band and the drift") {
  CHECK(change({around(110, 1)}, {around(100, 1)}) == Change::higher);
  CHECK(change({around(90, 1)}, {around(100, 1)}) == Change::lower);
  CHECK(change({around(110, 6)}, {around(100, 6)}) == Change::none);
  CHECK(change({around(100.8, 0.01)}, {around(100, 0.01)}) == Change::none);
  CHECK(change({around(110, 1)}, {around(100, 1), around(106, 1)}) == Change::none);
  CHECK(change({Estimate{500}}, {around(100, 1)}) == Change::unknown);
}

TEST_CASE("lone runs that are no further apart than their clocks wait for repeats") {
  const auto at = [](double median, double clock_hz) {
    Estimate run = around(median, 0.5);
    run.clock_hz = clock_hz;
    return run;
  };
  const Estimate cool = at(100, 1980e6);
  const Estimate hot = at(108, 1800e6);
  CHECK(change({hot}, {cool}) == Change::unknown);
  CHECK(compare(std::array{hot}, std::array{cool}).runs_wanted == 2);
  CHECK(change({hot, hot}, {cool, cool}) == Change::higher);
  CHECK(change({at(108, 1980e6)}, {cool}) == Change::higher);
  CHECK(change({at(120, 1800e6)}, {cool}) == Change::higher);
}

TEST_SUITE_END();

}  // namespace harness::timing_tests
