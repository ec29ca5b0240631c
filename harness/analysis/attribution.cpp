#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "analysis/analysis.hpp"
#include "analysis/controls.hpp"
#include "harness/explain/ladder.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

constexpr std::size_t most_sentences = 4;
// Past these, a large matrix's findings stay unproven, and it keeps its size.
constexpr std::size_t most_walks_repeated = 1000;

std::string change_text(const MetricChange& change, const CellResult& from, const CellResult& to,
                        const Description& plugin) {
  const Metric* metric = plugin.metric(change.metric);
  const std::string unit = metric ? metric->unit : "";
  const Comparison& c = change.comparison;
  return fmt::format("{} goes from {} to {}, {} times as much (95% interval {} to {})",
                     change.metric, quantity(from.metric(change.metric), unit),
                     quantity(to.metric(change.metric), unit), rounded(c.ratio, 3),
                     rounded(c.interval.low, 3), rounded(c.interval.high, 3));
}

// A change of the result counts before any change of speed.
double effect_of(double distance, const std::vector<MetricChange>& changes) {
  const auto squashed = [](double size) { return std::isfinite(size) ? size / (1 + size) : 1; };
  double most = 0;
  for (const MetricChange& change : changes) {
    if (change.comparison.ratio > 0)
      most = std::max(most, std::abs(std::log(change.comparison.ratio)));
  }
  return distance != 0 ? squashed(distance) : squashed(most) - 1;
}

class Attribution {
 public:
  Attribution(const Controls& controls, Repeats& repeats, const Parameters& parameters,
              std::filesystem::path run_folder, const std::vector<Finding>& answered)
      : controls_(&controls),
        repeats_(&repeats),
        parameters_(&parameters),
        run_folder_(std::move(run_folder)) {
    for (const Finding& finding : answered) {
      if (finding.cause.starts_with("param:")) answered_.emplace(finding.cause, finding.cells);
    }
  }

  std::vector<Finding> findings(const Walk& walk, bool may_repeat) {
    walk_ = &walk;
    if (!may_repeat) compared_.clear();  // else the next round needs them again
    std::vector<Conclusion> all;
    for (std::size_t i = 0; i < walk.changed.size(); ++i) {
      may_repeat_ = may_repeat && !is_answered(blank(walk.changed[i]));
      all.push_back(walk.stops.empty() ? untested(walk.changed[i]) : step(i));
    }
    if (walk.stops.size() > 2) add_ladder(all);
    std::vector<Finding> found;
    for (const Conclusion& conclusion : all) {
      if (!is_answered(conclusion)) found.push_back(conclusion.finding());
    }
    return found;
  }

 private:
  bool is_answered(const Conclusion& c) const { return answered_.contains({c.cause, c.cells}); }
  void ask(Repeats::Asking asking) const {
    repeats_->set_asking(may_repeat_ ? asking : Repeats::Asking::nothing);
  }
  const CellResult& cell(std::size_t position) const { return controls_->cells()[position]; }

  const OutputComparison& outputs(std::size_t from, std::size_t to) {
    auto [known, is_new] = compared_.try_emplace({from, to});
    if (is_new)
      known->second =
          compare_outputs(cell(from), cell(to), parameters_->description(), run_folder_);
    return known->second;
  }

  Value value_at(std::size_t position, const std::string& name) const {
    return cell(position).cell.params.get(name, "unset");
  }

  std::string move_text(const std::string& name) const {
    return fmt::format("{} from {} to {}", name, to_text(value_at(walk_->baseline, name)),
                       to_text(value_at(walk_->cell, name)));
  }

  Conclusion blank(const std::string& name) const {
    return {.cells = {cell(walk_->baseline).cell.id, cell(walk_->cell).cell.id},
            .cause = "param:" + name,
            .priority = Priority::parameter,
            .evidence = {{"from", value_at(walk_->baseline, name)},
                         {"to", value_at(walk_->cell, name)}}};
  }

  Conclusion untested(const std::string& name) const {
    Conclusion finding = blank(name);
    finding.headline = fmt::format("Changing {} could not be tested alone.", move_text(name));
    finding.summary = fmt::format(
        "The cells differ in {}, and {}.", listed(walk_->changed),
        !controls_->plan(walk_->cell).no_controls && !controls_->plan(walk_->baseline).no_controls
            ? "no order of changing these one at a time can run"
            : "controls are turned off");
    return finding;
  }

  Trial try_results(std::size_t from, std::size_t to) {
    const auto same = [&](const Record& first, const Record& again) {
      return compare_outputs(first, again, parameters_->description(), run_folder_)
          .differences.empty();
    };
    ask(Repeats::Asking::for_results);
    return repeats_->try_results(cell(to), cell(from), same,
                                 {.deterministic = controls_->plan(from).deterministic &&
                                                   controls_->plan(to).deterministic});
  }

  Conclusion step(std::size_t index) {
    const std::string& name = walk_->changed[index];
    const std::size_t from = walk_->stops[index];
    const std::size_t to = walk_->stops[index + 1];
    const OutputComparison& compared = outputs(from, to);
    Conclusion found = blank(name);
    found.evidence.set("between", List{cell(from).cell.id, cell(to).cell.id});

    std::vector<std::string> seen;
    std::vector<std::pair<std::string, Trial>> effects;
    double distance = 0;
    for (const OutputDifference& difference : compared.differences) {
      if (seen.size() < most_sentences) seen.push_back(difference.text);
    }
    if (!seen.empty()) {
      const OutputDifference& first = compared.differences.front();
      if (first.kind == OutputDifference::Kind::tensor)
        found.evidence.set("first_tensor", first.name);
      found.evidence.set("distance", distance = first.distance);
      effects.emplace_back("the result", try_results(from, to));
    }
    const std::vector<MetricChange> changes = noisy_changes(*controls_, from, to);
    std::vector<std::string> unsettled;
    ask(Repeats::Asking::for_times);
    for (const MetricChange& change : changes) {
      const Trial trial = repeats_->try_measure(cell(to), cell(from), change.metric);
      found.evidence.set(change.metric + "_ratio", trial.comparison.ratio);
      if (trial.proof.is_untested()) unsettled.push_back(change.metric);
      if (!trial.proof.supports()) continue;
      seen.push_back(change_text({change.metric, trial.comparison}, cell(from), cell(to),
                                 parameters_->description()));
      effects.emplace_back(change.metric, trial);
    }
    found.weight = effect_of(distance, changes);
    const bool is_shared =
        cell(from).facts.contains("shared_device") || cell(to).facts.contains("shared_device");
    if (effects.empty() && changes.empty() && is_shared)
      return untimed(std::move(found), name, "times from a shared device are not compared");
    if (effects.empty() && !unsettled.empty())
      return untimed(std::move(found), name,
                     "there were too few runs to judge " + listed(unsettled));
    found.proof = Proof::control(
        {{cell(to).cell.id, cell(from).cell.id}, compared.compared > 0 || !changes.empty()});
    if (effects.empty()) return no_effect(std::move(found), name, compared.compared, changes);
    return with_effects(std::move(found), name, join(seen, "; "), effects);
  }

  // The headline claims only what is proven, if anything is.
  Conclusion with_effects(Conclusion found, const std::string& name, const std::string& seen,
                          const std::vector<std::pair<std::string, Trial>>& effects) const {
    std::vector<std::string> proven;
    std::vector<std::string> unproven;
    found.proof = effects.front().second.proof;
    for (const auto& [what, trial] : effects) {
      if (trial.proof.proves() && proven.empty()) found.proof = trial.proof;
      (trial.proof.proves() ? proven : unproven).push_back(what);
    }
    found.headline = fmt::format("Changing {} {} {}.", move_text(name),
                                 proven.empty() ? "may change" : "changes",
                                 listed(proven.empty() ? unproven : proven));
    found.summary = fmt::format("With nothing else changed: {}.", seen);
    if (!effects.front().second.repeats) {
      found.summary += " But the same cell run twice differs from itself too.";
    } else if (!unproven.empty()) {
      found.summary +=
          fmt::format(" For {}, there were too few runs to exclude chance.", listed(unproven));
    }
    found.fix = fmt::format("To compare like with like, use one value of {} on both sides.", name);
    return found;
  }

  // Equal results rule nothing out where the parameter may well change the times.
  Conclusion untimed(Conclusion found, const std::string& name, const std::string& why) const {
    found.headline = fmt::format("Changing {} cannot be judged.", move_text(name));
    found.summary = fmt::format("No result changed, and {}.", why);
    return found;
  }

  Conclusion no_effect(Conclusion found, const std::string& name, std::size_t outputs_compared,
                       const std::vector<MetricChange>& changes) const {
    std::vector<std::string> parts;
    if (outputs_compared > 0)
      parts.push_back(fmt::format("{} stayed exactly the same",
                                  counted(static_cast<std::int64_t>(outputs_compared), "output")));
    for (const MetricChange& change : changes)
      parts.push_back(change.metric + " stayed within its noise");
    found.headline = fmt::format("Changing {} {}.", move_text(name),
                                 parts.empty()     ? "cannot be judged"
                                 : changes.empty() ? "changes no result"
                                                   : "changes nothing");
    found.summary = parts.empty()
                        ? "The two cells have no output in common, and no metric with an interval."
                        : capitalised(listed(parts)) + ".";
    return found;
  }

  // All steps are measured on one thing: the first output that differs between the ends, or else
  // the first noisy metric that does.
  void add_ladder(std::vector<Conclusion>& steps) {
    std::string measure;
    bool is_metric = true;  // arrays are measured relative to their norm
    std::function<double(std::size_t, std::size_t)> distance;
    if (const auto& differences = outputs(walk_->baseline, walk_->cell).differences;
        !differences.empty()) {
      measure = differences.front().name;
      is_metric = differences.front().kind == OutputDifference::Kind::metric;
      distance = [&, kind = differences.front().kind](std::size_t from, std::size_t to) {
        for (const OutputDifference& d : outputs(from, to).differences) {
          if (d.name == measure && d.kind == kind) return d.distance;
        }
        return 0.0;
      };
    }
    for (const MetricChange& change : noisy_changes(*controls_, walk_->baseline, walk_->cell)) {
      if (distance || !change.comparison.is_apparent()) continue;
      measure = change.metric;
      distance = [&](std::size_t from, std::size_t to) {
        return std::abs(cell(to).metric(measure) - cell(from).metric(measure));
      };
    }
    if (!distance) return;

    const std::vector<std::size_t>& stops = walk_->stops;
    const Metric* metric = is_metric ? parameters_->description().metric(measure) : nullptr;
    Ladder ladder(measure + ", one parameter at a time", metric ? metric->unit : "");
    for (std::size_t i = 0; i < steps.size(); ++i) {
      ladder.add(move_text(walk_->changed[i]), distance(stops[i], stops[i + 1]),
                 distance(stops[i], walk_->cell), distance(stops[i + 1], walk_->cell));
    }
    if (!std::isfinite(ladder.total()) || ladder.total() == 0) return;
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].step = ladder.step(i);
  }

  const Controls* controls_;
  Repeats* repeats_;
  const Parameters* parameters_;
  std::filesystem::path run_folder_;
  std::set<std::pair<std::string, std::vector<std::string>>> answered_;
  const Walk* walk_ = nullptr;
  bool may_repeat_ = false;
  std::map<std::pair<std::size_t, std::size_t>, OutputComparison> compared_;
};

}  // namespace

std::vector<Finding> attribute(const std::vector<Walk>& walks, Controls& controls,
                               const Parameters& parameters,
                               const std::filesystem::path& run_folder,
                               const std::vector<Finding>& answered) {
  Repeats repeats(controls);
  Attribution attribution(controls, repeats, parameters, run_folder, answered);
  std::vector<std::vector<Finding>> by_walk(walks.size());
  std::vector<std::size_t> open(walks.size());
  std::iota(open.begin(), open.end(), 0);
  do {
    std::erase_if(open, [&](std::size_t i) {
      const std::size_t wanted = repeats.count_wanted();
      by_walk[i] = attribution.findings(walks[i], i < most_walks_repeated);
      return repeats.count_wanted() == wanted;
    });
  } while (repeats.run_wanted());
  std::vector<Finding> all;
  for (std::vector<Finding>& some : by_walk) std::ranges::move(some, std::back_inserter(all));
  return all;
}

std::vector<MetricChange> noisy_changes(const Controls& controls, std::size_t from,
                                        std::size_t to) {
  const std::vector<CellResult>& cells = controls.cells();
  const auto estimates = [&](std::size_t own, const std::string& metric) {
    std::vector<Estimate> all{estimate_of(cells[own], metric)};
    for (const std::size_t run : controls.runs_of(cells[own].cell.given)) {
      if (run != from && run != to && cells[run].intervals.contains(metric))
        all.push_back(estimate_of(cells[run], metric));
    }
    return all;
  };
  std::vector<MetricChange> changes;
  for (const auto& [metric, ignored] : cells[to].intervals) {
    if (cells[from].intervals.contains(metric))
      changes.push_back({metric, compare(estimates(to, metric), estimates(from, metric))});
  }
  return changes;
}

}  // namespace harness
