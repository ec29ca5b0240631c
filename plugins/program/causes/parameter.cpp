// What changing a parameter does to the results, or else to the time.
#include <fmt/format.h>

#include "program/causes/causes.hpp"
#include "program/description.hpp"
#include "program/emulation.hpp"
#include "program/names.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

constexpr const char* results_fix =
    "Capture the numbers that it prints, or let it write tensors into $HARNESS_OUT.\n"
    "    harness explain program 'capture.loss=loss: (\\S+)' ...\n"
    "    import harness_probe; harness_probe.watch(model)";

std::vector<std::string> changed_parameters(const Pair& pair) {
  const Map& from = pair.baseline->record->cell.params;
  const Map& to = pair.subject->record->cell.params;
  Map both = from;
  both.update(to);
  std::vector<std::string> names;
  for (const auto& [name, ignored] : both) {
    if (from.get(name) != to.get(name)) names.push_back(name);
  }
  return names;
}

std::string shown(const Value& value) { return to_text(value).empty() ? "''" : to_text(value); }

std::string left_out_text(const Subject& subject) {
  std::vector<std::string> names;
  const Map measurements = subject.fact("better", Map{}).map();
  for (const auto& [name, ignored] : measurements) names.push_back("'" + name + "'");
  if (names.empty()) return "";
  return fmt::format(" Left out, as measurements: {}.", shortened(listed(names), 200));
}

std::vector<std::string> printed_lines(const Subject& subject) {
  return split(subject.fact("output", "").text(), '\n');
}

bool are_alike(const std::string& a, const std::string& b) {
  const auto is_progress_bar = [](const std::string& line) {
    return line.find("%|") != std::string::npos;
  };
  return a == b || (is_progress_bar(a) && is_progress_bar(b));
}

std::string printed_text(const Pair& pair) {
  const std::vector<std::string> from = printed_lines(*pair.baseline);
  const std::vector<std::string> to = printed_lines(*pair.subject);
  const auto [theirs, ours] = std::ranges::mismatch(from, to, are_alike);
  if (theirs == from.end() || ours == to.end()) return "";
  return fmt::format(" What they print parts at line {}: '{}' against '{}'.", ours - to.begin() + 1,
                     shortened(*ours, 100), shortened(*theirs, 100));
}

void judge_results(Study& study, const Pair& pair, const std::string& change, Conclusion& found) {
  const Gap& gap = gap_of(pair);
  const Trial trial = Reruns(study).try_results(*pair.subject, *pair.baseline, false);
  found.proof = trial.proof;
  std::string place =
      gap.first() && gap.layers.size() > 1 ? fmt::format(", from '{}' on", gap.first()->name) : "";
  if (gap.jump()) place += fmt::format(", and most at '{}'", gap.jump()->name);
  found.headline = fmt::format("Changing {} {} the result{}.", change,
                               trial.proof.proves() ? "changes" : "may change", place);
  found.summary = gap.text() + too_few_runs_text(*pair.subject, trial);
  if (trial.proof.proves()) found.summary += " Each side repeats exactly.";
  if (!trial.repeats) found.summary += " But the same cell run twice differs from itself too.";
  if (gap.first() && inputs_differ(gap) == InputsDiffer::no && trial.repeats) {
    found.fix = fmt::format(
        "Look at what computes '{}'. The size of a difference does not tell rounding from a bug.",
        (gap.jump() ? gap.jump() : gap.first())->name);
  }
}

// False if no time or rate seems to have changed.
bool judge_times(Study& study, const Pair& pair, const std::string& change, Conclusion& found) {
  std::vector<std::string> changed;
  std::string too_few;
  for (const auto& [name, ignored] : pair.subject->record->intervals) {
    if (!pair.baseline->record->intervals.contains(name)) continue;
    const Trial trial =
        Reruns(study).try_measure(*pair.subject->record, *pair.baseline->record, name);
    if (!trial.proof.supports() || (found.proof.proves() && !trial.proof.proves())) continue;
    if (trial.proof.proves() && !found.proof.proves()) changed.clear();
    found.proof = trial.proof;
    too_few = too_few_runs_text(*pair.subject, trial);
    changed.push_back(name);
  }
  if (changed.empty()) return false;
  found.headline = fmt::format("Changing {} {} {}.", change,
                               found.proof.proves() ? "changes" : "may change", listed(changed));
  found.summary = "With nothing else changed:";
  for (const std::string& name : changed) {
    const std::string unit = name.ends_with("_s") && !name.ends_with("_per_s") ? "s" : "";
    const double from = pair.baseline->record->metric(name);
    const double to = pair.subject->record->metric(name);
    found.summary += fmt::format(" {} goes from {} to {}, {} times as much.", name,
                                 quantity(from, unit), quantity(to, unit), rounded(to / from, 3));
  }
  found.summary += too_few;
  return true;
}

bool has_approximate_ops(const Subject& subject) {
  return !subject.fact(emulation_fact, Map{}).map().get("approximate", List()).list().empty();
}

void judge_no_effect(const Pair& pair, const std::string& change, Conclusion& found) {
  const auto results = std::ssize(gap_of(pair).layers);
  const bool timed =
      !pair.subject->record->intervals.empty() && !pair.baseline->record->intervals.empty();
  found.proof = Proof::control({found.cells, results > 0 || timed, false});
  found.priority = Priority::difference;  // where nothing is found, this is the answer
  if (found.proof.is_untested()) {
    found.headline = fmt::format("Changing {} cannot be judged.", change);
    const bool print_the_same =
        pair.subject->fact("output", "") != Value("") &&
        std::ranges::equal(printed_lines(*pair.baseline), printed_lines(*pair.subject), are_alike);
    found.summary = print_the_same ? "The cells print the same, and give no other result."
                                   : "The cells have no result in common." + printed_text(pair);
    if (!pair.baseline->is_emulated() && !pair.subject->is_emulated()) {
      found.summary += fmt::format(" They took {} and {}; to compare times, set repeats=6 or more.",
                                   quantity(pair.baseline->record->metric("wall_s"), "s"),
                                   quantity(pair.subject->record->metric("wall_s"), "s"));
    }
    found.fix = results_fix;
    if (print_the_same && pair.subject->record->cell.params.get("record") != Value("ops"))
      found.fix.insert(0, "For a PyTorch script, record=ops finds what rounding hides. ");
    return;
  }
  found.headline = fmt::format("Changing {} changes {}.", change, timed ? "nothing" : "no result");
  if (results > 0) found.summary = counted(results, "result") + " stayed the same in every digit.";
  if (pair.baseline->is_emulated() || pair.subject->is_emulated()) {
    found.headline.insert(found.headline.size() - 1, " in the emulation");
    if (has_approximate_ops(*pair.baseline) || has_approximate_ops(*pair.subject))
      found.summary += " Some ops are approximate, so real GPUs may still differ.";
  }
  if (timed) found.summary += results > 0 ? " " : "";
  found.summary += timed ? "The times stayed within their noise." : left_out_text(*pair.subject);
}

}  // namespace

// Where several parameters differ, the host walks from one cell to the other.
void parameter(Study& study, const Pair& pair) {
  const std::vector<std::string> changed = changed_parameters(pair);
  const Gap& gap = gap_of(pair);
  const bool differs = gap.first() || (!gap.unmatched.empty() && !gap.layers.empty());
  if (changed.empty() || (!differs && changed.size() > 1)) return;

  Conclusion found{.cells = {pair.baseline->id(), pair.subject->id()},
                   .cause = "different-results",
                   .priority = Priority::parameter,
                   .weight = differs ? 1.0 : 0.0};
  std::string change = listed(changed);
  if (changed.size() == 1) {
    const Value from = pair.baseline->record->cell.params.get(changed[0], "unset");
    const Value to = pair.subject->record->cell.params.get(changed[0], "unset");
    found.cause = "param:" + changed[0];
    found.evidence = {{"from", from}, {"to", to}};
    change += fmt::format(" from {} to {}", shown(from), shown(to));
  }
  found.evidence.update(gap.evidence());
  for (const auto& [name, ignored] : pair.subject->record->intervals) {
    if (pair.baseline->is_emulated()) break;
    found.evidence.set(name + "_ratio",
                       pair.subject->record->metric(name) / pair.baseline->record->metric(name));
  }
  if (differs) {
    judge_results(study, pair, change, found);
  } else if (!judge_times(study, pair, change, found)) {
    judge_no_effect(pair, change, found);
  }
  study.conclude(found);
}

}  // namespace harness::program
