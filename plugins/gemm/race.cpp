#include "gemm/race.hpp"

#include <algorithm>

#include "timing/statistics.hpp"

namespace harness::gemm {
namespace {

// For entering candidates. The second is in calls of the default, and counts for large products.
constexpr double least_search_s = 1;
constexpr double least_search_calls = 100;
constexpr double share_for_suggestions = 0.6;

constexpr double worth_more_samples = 1.1;  // of the best time so far
constexpr std::size_t leaders_varied = 4;
constexpr std::size_t finalists = 6;
constexpr std::size_t rounds_of_a_final = 11;

struct Runner {
  GemmAlgorithm algorithm;
  double seconds = HUGE_VAL;
  bool was_varied = false;
};

class Heats {
 public:
  Heats(const Track& track, double default_s) : track_(&track), best_s_(default_s) {}

  void enter(const std::vector<GemmAlgorithm>& algorithms, double deadline) {
    for (const GemmAlgorithm& algorithm : algorithms) {
      if (track_->clock() > deadline) return;
      if (std::ranges::count(tried_, algorithm.settings) > 0) continue;
      tried_.push_back(algorithm.settings);
      if (!track_->load(&algorithm)) continue;
      const double seconds = time(algorithm);
      best_s_ = std::min(best_s_, seconds);
      runners_.insert(std::ranges::upper_bound(runners_, seconds, {}, &Runner::seconds),
                      {algorithm, seconds});
    }
  }

  std::span<Runner> leaders(std::size_t count) {
    return std::span(runners_).first(std::min(count, runners_.size()));
  }
  std::int64_t count() const { return std::ssize(runners_); }

 private:
  double time(const GemmAlgorithm& algorithm) const {
    const double first = track_->sample(&algorithm);
    if (first > worth_more_samples * best_s_) return first;
    return median(std::array{first, track_->sample(&algorithm), track_->sample(&algorithm)});
  }

  const Track* track_;
  double best_s_;
  std::vector<Map> tried_;
  std::vector<Runner> runners_;  // the fastest first
};

// In turns, so that a falling clock slows all alike.
std::vector<double> medians_of(const std::vector<const GemmAlgorithm*>& field, const Track& track) {
  std::vector<std::vector<double>> samples(field.size());
  for (std::size_t round = 0; round < rounds_of_a_final; ++round) {
    for (std::size_t i = 0; i < field.size(); ++i) samples[i].push_back(track.sample(field[i]));
  }
  std::vector<double> medians;
  for (const std::vector<double>& own : samples) medians.push_back(median(own));
  return medians;
}

}  // namespace

Choice race(GemmAlgorithms& algorithms, const Gemm& call, const Track& track) {
  const double default_s = medians_of({nullptr}, track).front();
  const std::vector<GemmAlgorithm> suggested = algorithms.suggested(call);
  const double start = track.clock();
  const double allowed_s = std::max(least_search_s, least_search_calls * default_s);
  Heats heats(track, default_s);
  heats.enter(suggested, start + share_for_suggestions * allowed_s);
  while (track.clock() < start + allowed_s) {
    const std::span<Runner> leaders = heats.leaders(leaders_varied);
    const auto next = std::ranges::find(leaders, false, &Runner::was_varied);
    if (next == leaders.end()) break;
    next->was_varied = true;
    heats.enter(algorithms.variations(call, next->algorithm), start + allowed_s);
  }

  std::vector<const GemmAlgorithm*> field;
  for (const Runner& runner : heats.leaders(finalists)) field.push_back(&runner.algorithm);
  std::vector<double> medians = medians_of(field, track);
  for (std::size_t left = field.size(); left > 0; --left) {
    const auto fastest = std::ranges::min_element(medians);
    const GemmAlgorithm* winner = field[fastest - medians.begin()];
    *fastest = HUGE_VAL;
    // On samples that had no part in picking it.
    const std::vector<double> duel = medians_of({nullptr, winner}, track);
    if (!chance_rule::is_above(duel[0], duel[1])) break;
    if (track.agrees(winner)) return {*winner, heats.count()};
  }
  return {.candidates = heats.count()};
}

}  // namespace harness::gemm
