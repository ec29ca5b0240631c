// Runs a cell and its control in turns, until the rule for chance has an answer.
#pragma once

#include <functional>

#include "harness/explain/proof.hpp"

namespace harness {

struct Trial {
  Proof proof;
  Comparison comparison;  // of a measure: the cell's against the control's
  bool repeats = true;    // of results: false if a side differs from itself
};

struct KnownOfResults {
  bool foretold = false;       // the control gave the very result that it was to give
  bool deterministic = false;  // they follow from the parameters alone, so one repeat is enough
  bool despite_noise = false;  // `same` allows for noise, so a record may differ from itself
};

class Trials {
 public:
  using Runs = std::vector<const Record*>;
  using Same = std::function<bool(const Record&, const Record&)>;
  using Measure = std::function<Estimate(const Record&)>;

  Trials() = default;
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  virtual ~Trials() = default;

  // Up to `count` runs of each of two cells, its own first. New ones take turns, so that a drift
  // falls on both. What was reported from elsewhere, or modelled, cannot be run again.
  std::pair<Runs, Runs> runs_of(const Record& one, const Record& other, std::size_t count) {
    return in_turns({&one, count}, {&other, count});
  }
  Runs runs_of(const Record& cell, std::size_t count) {
    return in_turns({&cell, count}, {&cell, 1}).first;
  }

  // Whether `metric` is higher or lower in the cell than in its control, as `expected` says, or
  // either if that is unknown. The caller has seen that the control took effect.
  Trial try_measure(const Record& cell, const Record& control, std::string_view metric,
                    Change expected = Change::unknown,
                    std::size_t most_runs = most_runs_of_a_side) {
    const auto measure = [&](const Record& run) { return estimate_of(run, metric); };
    return try_measure(cell, control, measure, expected, most_runs);
  }
  // The same for a measure that is no metric.
  Trial try_measure(const Record& cell, const Record& control, const Measure& measure,
                    Change expected = Change::unknown,
                    std::size_t most_runs = most_runs_of_a_side) {
    for (std::size_t count = 1;;) {
      const auto [ours, theirs] = runs_of(cell, control, count);
      const Comparison seen = compare(estimates(ours, measure), estimates(theirs, measure));
      const bool contrary =
          seen.is_apparent() && expected != Change::unknown && seen.change != expected && count > 1;
      if (std::min(ours.size(), theirs.size()) == count && seen.runs_wanted > 0 && !contrary &&
          count < most_runs) {
        count = std::min(seen.runs_wanted, most_runs);
        continue;
      }
      const bool went =
          seen.is_apparent() && (expected == Change::unknown || seen.change == expected);
      const bool judged =
          seen.is_apparent() || (seen.change == Change::none && seen.runs_wanted == 0);
      return {Proof::control({ids_of(ours, theirs), judged, went, seen.chance}), seen};
    }
  }

  // For a cell and a control whose results differ: whether each keeps its own, run after run.
  Trial try_results(const Record& cell, const Record& control, const Same& same,
                    KnownOfResults known = {}) {
    const auto agree = [&](const Runs& runs) {
      return count_unlike(*runs[0], runs, same) == 0 &&
             (known.despite_noise || std::ranges::none_of(runs, varies));
    };
    const auto wanted = [](const Record& own, std::size_t runs) {
      return Side{&own, runs - std::min(runs, runs_in({&own})) + 1};
    };
    // One repeat first, which shows most programs that vary for what they are.
    auto [ours, theirs] = in_turns(wanted(cell, 2), wanted(control, 2));
    const bool repeated = runs_in(ours) > 1 && runs_in(theirs) > 1 && agree(ours) && agree(theirs);
    if (repeated && !known.deterministic) {
      std::tie(ours, theirs) =
          in_turns(wanted(cell, runs_to_part_results),
                   wanted(control, runs_to_part_results - (known.foretold ? 1 : 0)));
    }
    const bool repeats = agree(ours) && agree(theirs);
    Chance chance;
    if (repeats) chance = chance_of_parting(runs_in(ours), runs_in(theirs), known.foretold);
    if (repeated && known.deterministic) chance = Chance::none();
    return {Proof::control({ids_of(ours, theirs), true, true, chance}), {}, repeats};
  }

  // For a cell whose results vary: whether they hold still in the control. `repeats` is of the
  // control alone. Nothing is tested if the cell's own later runs agree too, as when the first
  // filled a cache.
  Trial try_steadying(const Record& cell, const Record& control, const Same& same) {
    Trial trial;
    for (const std::size_t count : runs_to_show_steadying) {
      const auto [theirs, ours] = in_turns({&control, count}, {&cell, count + 1});
      const Runs later(ours.begin() + 1, ours.end());
      trial.repeats = count_unlike(control, theirs, same) == 0;
      const bool still_varies = later.size() > 1 && count_unlike(*later[0], later, same) > 0;
      const std::size_t alike = ours.size() - count_unlike(control, ours, same);
      trial.proof = Proof::control({ids_of(ours, theirs), trial.repeats && still_varies, true,
                                    chance_of_steadying(ours.size(), alike, theirs.size())});
      if (!trial.repeats || trial.proof.proves() || theirs.size() < count) break;
    }
    return trial;
  }

 protected:
  // That run of the cell's parameters, from 0. Null until it has run, or if it cannot.
  virtual const Record* run_again(const Record& cell, std::uint32_t repeat) = 0;

 private:
  struct Side {
    const Record* own;
    std::size_t count;
  };

  std::pair<Runs, Runs> in_turns(Side one, Side other) {
    std::pair<Runs, Runs> both{{one.own}, {other.own}};
    for (std::uint32_t repeat = 0; repeat < std::max(one.count, other.count); ++repeat) {
      add_run(both.first, one, repeat);
      add_run(both.second, other, repeat);
    }
    return both;
  }

  void add_run(Runs& runs, Side side, std::uint32_t repeat) {
    const Source source = side.own->source;
    if (repeat >= side.count || runs.size() >= side.count || source == Source::imported ||
        source == Source::modelled)
      return;
    const Record* again = run_again(*side.own, repeat);
    if (again && again != side.own) runs.push_back(again);
  }

  // A record stands for several runs where it says so, and that they agreed.
  static std::size_t runs_in(const Runs& records) {
    std::size_t count = 0;
    for (const Record* record : records) {
      const Value runs = varies(record) ? 1 : record->facts.get(runs_fact, 1);
      count += runs.is_integer() ? static_cast<std::size_t>(runs.integer()) : 1;
    }
    return count;
  }
  static bool varies(const Record* run) { return run->facts.get("repeatable") == Value(false); }

  static std::size_t count_unlike(const Record& first, const Runs& runs, const Same& same) {
    return static_cast<std::size_t>(std::ranges::count_if(
        runs, [&](const Record* run) { return run != &first && !same(first, *run); }));
  }

  static std::vector<Estimate> estimates(const Runs& runs, const Measure& measure) {
    std::vector<Estimate> all;
    for (const Record* run : runs) all.push_back(measure(*run));
    return all;
  }

  static Proof::Ids ids_of(const Runs& ours, const Runs& theirs) {
    Proof::Ids ids;
    for (const Runs* side : {&ours, &theirs}) {
      for (const Record* run : *side) ids.push_back(run->cell.id);
    }
    return ids;
  }
};

}  // namespace harness
