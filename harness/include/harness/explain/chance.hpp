// The one rule for chance. Whole runs are what is counted, since the samples of one run share its
// luck. The rule asks how often two sets of runs would part as these do, were they runs of one
// thing, and how many more runs would settle it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "harness/sdk/record.hpp"

namespace harness {

// Under one in a thousand, with room for looking twice as more runs come in.
inline constexpr double most_chance = 6e-4;
inline constexpr std::size_t most_runs_of_a_side = 12;

struct Chance {
  double probability = 1;
  std::size_t runs = 0;  // on both sides together

  // For results that follow from the parameters alone, as an emulation's do.
  static Chance none() { return {0}; }

  bool is_excluded() const { return probability <= most_chance; }
  std::string text() const {
    if (runs == 0 || probability == 0) return "";
    const std::string count = std::to_string(runs) + " runs were compared, and chance ";
    if (probability >= 0.5) return count + "can easily part so few.";
    const auto odds = static_cast<long>(1 / std::max(probability, 1e-6));
    return count + "would part them so at most once in " + std::to_string(odds) + " tries.";
  }
};

// ---- Results, which are equal or not ----

// Each side gave a result of its own in every run. The likeliest way to that by chance is a coin
// with those two faces. A control that was to give a result known beforehand has half the ways.
inline Chance chance_of_parting(std::size_t ours, std::size_t theirs, bool foretold = false) {
  const auto n = static_cast<double>(ours);
  const auto m = static_cast<double>(theirs);
  const double one_way = std::pow(n / (n + m), n) * std::pow(m / (n + m), m);
  const bool repeated = ours > 1 && theirs > 1;
  return {repeated ? (foretold ? 1 : 2) * one_way : 1, ours + theirs};
}

// The same for several cells, with so many runs each: a die with those faces.
inline Chance chance_of_own_results(std::span<const std::size_t> runs_of_each) {
  Chance chance;
  for (const std::size_t runs : runs_of_each) chance.runs += runs;
  double faces = 0;
  for (const std::size_t runs : runs_of_each) {
    const auto count = static_cast<double>(runs);
    chance.probability *= ++faces * std::pow(count / static_cast<double>(chance.runs), count);
  }
  return chance;
}

// The runs of each side that exclude it.
inline constexpr std::size_t runs_to_part_results = 6;

// All of a control's runs gave one result, and only `alike` of the cell's did: Fisher's exact test,
// doubled since the result was not named beforehand.
inline Chance chance_of_steadying(std::size_t runs, std::size_t alike, std::size_t control_runs) {
  double probability = 2;
  for (std::size_t i = 1; i <= control_runs; ++i)
    probability *= static_cast<double>(alike + i) / static_cast<double>(runs + i);
  return {std::min(probability, 1.0), runs + control_runs};
}

inline constexpr std::array<std::size_t, 4> runs_to_show_steadying{2, 4, 7, most_runs_of_a_side};

// ---- Times, and other measures with noise ----

// One run's measure.
struct Estimate {
  double median = not_a_number;
  Interval interval;       // holds the true median at least 95% of the time; NaN under six samples
  bool disturbed = false;  // something else used the device meanwhile
  double clock_hz = not_a_number;  // a GPU's, which heat and power move from run to run

  bool has_interval() const { return interval.low <= interval.high; }
  // The interval's further end, as a share of the median.
  double relative_margin() const {
    if (!has_interval()) return not_a_number;
    const double margin = std::max(median - interval.low, interval.high - median);
    return margin == 0 ? 0 : margin / std::abs(median);
  }
};

inline Estimate estimate_of(const Record& record, std::string_view metric) {
  return {record.metric(metric), record.intervals.get(metric),
          record.facts.contains("shared_device"), record.metric("sm_clock_hz")};
}

enum class Change : std::uint8_t { unknown, none, lower, higher };

struct Comparison {
  Change change = Change::unknown;  // unknown where two lone runs cannot tell
  double ratio = not_a_number;      // of the first runs' medians
  Interval interval;                // of the ratio, over all runs
  Chance chance;
  std::size_t runs_wanted = 0;  // of each side, where more would help

  bool is_apparent() const { return change == Change::lower || change == Change::higher; }
  bool is_real() const { return is_apparent() && chance.is_excluded(); }
};

namespace chance_rule {

inline constexpr double negligible_change = 0.01;
inline constexpr double worth_a_second_look = 1.1;  // of two lone runs, whatever their intervals
// A machine's own swings are taken to reach 1.5 times at any moment, and r times that once in r^5.
inline constexpr double usual_swing = 1.5;
inline constexpr double rarity_of_swings = 5;

// That at most `crossed` of the n·m pairs of runs are out of order, either way round: the exact
// Mann-Whitney test, which assumes no distribution.
inline double chance_of_order(std::size_t n, std::size_t m, std::size_t crossed) {
  std::vector<double> ways(crossed + 1);  // the first terms of the Gaussian binomial coefficient
  ways[0] = 1;
  double orders = 1;
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t u = crossed; u >= m + i; --u) ways[u] -= ways[u - m - i];
    for (std::size_t u = i; u <= crossed; ++u) ways[u] += ways[u - i];
    orders *= static_cast<double>(m + i) / static_cast<double>(i);
  }
  double sum = 0;
  for (const double count : ways) sum += count;
  return std::min(1.0, 2 * sum / orders);
}

inline Interval hull(std::span<const Estimate> runs) {
  Interval all{HUGE_VAL, -HUGE_VAL};
  for (const Estimate& run : runs) {
    all.low = std::min(all.low, run.has_interval() ? run.interval.low : run.median);
    all.high = std::max(all.high, run.has_interval() ? run.interval.high : run.median);
  }
  return all;
}

inline double drift(std::span<const Estimate> runs) {
  const auto [least, most] = std::ranges::minmax(runs, {}, &Estimate::median);
  return least.median > 0 ? most.median / least.median : 1;
}

inline bool is_above(double upper, double lower) {
  return upper > lower + negligible_change * std::abs(lower);
}

// The pairs of runs in which `upper` is not above `lower`.
inline std::size_t crossings(std::span<const Estimate> upper, std::span<const Estimate> lower) {
  std::size_t count = 0;
  for (const Estimate& high : upper) {
    for (const Estimate& low : lower) count += is_above(high.median, low.median) ? 0 : 1;
  }
  return count;
}

// Whether the gap between two runs is no wider than that between their clocks.
inline bool clocks_cover_gap(const Estimate& upper, const Estimate& lower) {
  const double clocks = std::max(upper.clock_hz / lower.clock_hz, lower.clock_hz / upper.clock_hz);
  return upper.interval.low <= lower.interval.high * (clocks + negligible_change);
}

// A wide gap is rarer than a narrow one, unless a neighbour was seen who could have made it.
inline double chance_of_gap(std::span<const Estimate> upper, std::span<const Estimate> lower) {
  const double low = hull(lower).high;
  const double high = hull(upper).low;
  const bool has_gap = low > 0 && high > low;
  if (!has_gap || std::ranges::any_of(upper, &Estimate::disturbed)) return 1;
  return std::min(1.0, std::pow(usual_swing * low / high, rarity_of_swings));
}

}  // namespace chance_rule

// Each side is one or more runs of one thing. A change is apparent if the sides' intervals, over
// all their runs, lie apart by 1% and by as much as either side drifted. It is real once both sides
// have been repeated and chance is excluded, which enough runs can do despite one that strays.
inline Comparison compare(std::span<const Estimate> subject, std::span<const Estimate> baseline) {
  using namespace chance_rule;
  Comparison result{.ratio = subject.front().median / baseline.front().median};
  const Interval ours = hull(subject);
  const Interval theirs = hull(baseline);
  const std::size_t fewer = std::min(subject.size(), baseline.size());
  const std::size_t more = std::max(subject.size(), baseline.size());
  if (std::isnan(subject.front().median) || std::isnan(baseline.front().median)) return result;
  if (more == 1 && !(subject.front().has_interval() && baseline.front().has_interval())) {
    result.runs_wanted = 2;
    return result;
  }
  if (ours.low > 0 && theirs.low > 0)
    result.interval = {ours.low / theirs.high, ours.high / theirs.low};

  const bool is_higher = crossings(subject, baseline) < crossings(baseline, subject);
  const std::span<const Estimate> upper = is_higher ? subject : baseline;
  const std::span<const Estimate> lower = is_higher ? baseline : subject;
  const std::size_t crossed = crossings(upper, lower);
  const double gap = chance_of_gap(upper, lower);
  result.chance = {fewer > 1 ? gap * chance_of_order(fewer, more, crossed) : 1, fewer + more};
  const double band = std::max(drift(subject), drift(baseline)) + negligible_change;
  const double below = hull(lower).high;  // ratios mean nothing at or below zero
  const bool apart = hull(upper).low > (below > 0 ? below * band : below);
  result.change = Change::none;
  if (apart || result.chance.is_excluded())
    result.change = is_higher ? Change::higher : Change::lower;
  // Only repeats show whether the clock follows the cell or the moment.
  if (apart && more == 1 && clocks_cover_gap(upper.front(), lower.front()))
    result.change = Change::unknown;

  const bool promising =
      fewer > 1 ? crossed <= more
                : apart || upper.front().median > worth_a_second_look * lower.front().median;
  if (!promising || result.is_real() || fewer >= most_runs_of_a_side) return result;
  // No more than doubling, since most changes that are chance's go at the next look.
  std::size_t wanted = fewer + 1;
  while (wanted < std::min(2 * fewer, most_runs_of_a_side) &&
         gap * chance_of_order(wanted, wanted, crossed) > most_chance)
    ++wanted;
  result.runs_wanted = wanted;
  return result;
}

}  // namespace harness
