#include "program/causes/slowness.hpp"

#include <fmt/format.h>

#include <set>

#include "program/python_changes.hpp"

namespace harness::program {
namespace {

using timeline::Account;
using timeline::Part;
using timeline::Timed;

// Nobody asks why a loop of a few milliseconds is slow, and on a CPU one interruption decides it.
constexpr double shortest_loop_on_a_gpu_s = 0.03;
constexpr double shortest_loop_on_a_cpu_s = 0.2;
constexpr std::int64_t steps_with_lines = 12;
constexpr double least_cost = 0.01;  // of a step; less is not told from none

bool is_long_enough(const Account& account) {
  return account.split().total() * static_cast<double>(account.pacemaker().steps) >=
         (account.has_gpu() ? shortest_loop_on_a_gpu_s : shortest_loop_on_a_cpu_s);
}

bool reports_a_time(const Subject& subject) { return subject.record->facts.contains("better"); }

// The run with lines is slower, so it gives places, and no time but that of ops on the CPU. Those
// had passed for other work of the host.
void take_lines_from(const Account& lined, Account& account) {
  for (std::size_t i = 0; i < account.ranks.size(); ++i) {
    timeline::Rank& rank = account.ranks[i];
    const timeline::Rank& other = lined.ranks[std::min(i, lined.ranks.size() - 1)];
    double on_cpu = other.split[Part::on_cpu];
    for (const Part part : {Part::host_work, Part::input, Part::host_sync, Part::launch}) {
      if (part == Part::input && rank.marks_loader) continue;
      const double moved = std::clamp(rank.split[part] - other.split[part], 0.0, on_cpu);
      for (timeline::Bar& bar : rank.picture) {
        if (bar.part == part && 2 * moved > rank.split[part] &&
            bar.lane + 1 == std::ssize(rank.lanes))
          bar.part = Part::on_cpu;
      }
      rank.split[part] -= moved;
      rank.split[Part::on_cpu] += moved;
      on_cpu -= moved;
    }
    rank.items = other.items;
    for (timeline::Item& item : rank.items) {
      if (!is_kernel_time(item.part) && other.split[item.part] > 0)
        item.seconds *= rank.split[item.part] / other.split[item.part];
    }
    std::ranges::stable_sort(rank.items, std::greater(), &timeline::Item::seconds);
  }
}

void find_lines(Study& study, const Subject& subject, Account& account) {
  const bool is_unnamed = matters(account, Part::input) && !account.worst(Part::input).marks_loader;
  const bool has_a_line = std::ranges::any_of(
      std::array{Part::host_sync, Part::host_work, Part::transfer, Part::allocation},
      [&](Part part) { return matters(account, part); });
  const Record* const lined = is_unnamed || has_a_line ? with_lines(study, subject) : nullptr;
  const std::optional<Account> other = lined ? timeline::account_in(*lined) : std::nullopt;
  if (other && other->has_gpu()) take_lines_from(*other, account);
}

// With no GPU to watch, all that is not marked counts as computing. A loop that sleeps does not.
void judge_the_cpu(const Subject& subject, bool is_asked, Conclusion& found) {
  constexpr double mostly = 0.75;
  found.priority = Priority::remark;
  if (subject.fact("loop_working_share", 0).number() > mostly && is_asked) return;
  found.proof = {};
  found.headline = "What bounds the loop on the CPU was not looked into.";
  found.summary = is_asked ? "It is often asleep, and not in a DataLoader or a collective."
                           : "The cells are compared by their results, and report no time.";
  found.fix.clear();
}

void judge_parts(Study& study, const Subject& subject, const Timed& cell, bool is_asked) {
  std::vector<std::pair<Part, Conclusion>> all;
  for (const Part part : timeline::all_parts) {
    Conclusion found = conclusion_on(cell, part);
    if (found.step || found.proof.supports()) all.emplace_back(part, std::move(found));
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& one) { return one.second.weight; });
  bool leads = true;
  for (auto& [part, found] : all) {
    if (found.proof.supports()) {
      if (part == Part::input) input_bound(study, subject, found);
      if (part == Part::transfer) transfer(study, subject, found);
      if (part == Part::launch && leads) launch_bound(study, subject, found);
      if (part == Part::compute && !cell.account.has_gpu()) judge_the_cpu(subject, is_asked, found);
      leads = false;
    }
    study.conclude(found);
  }
}

}  // namespace

bool has_mark(const Record& record, std::string_view mark) {
  const List marks = record.facts.get(changes_fact, List()).list();
  return std::ranges::count(marks, Value(mark)) > 0;
}

const Record* changed(Study& study, const Subject& subject, const std::string& changes,
                      std::string_view mark, bool is_traced) {
  if (subject.fact(pytorch_fact) != Value(true) || subject.record->source != Source::measured)
    return nullptr;
  Map parameters{{"repeats", 1},
                 {std::string("env.") + changes_variable, changes + " " + protect_files}};
  if (subject.job.settings.contains("record")) parameters.set("record", {});
  if (!is_traced) parameters.set("gpu_trace", false);
  const Control control = study.control(*subject.record, parameters);
  return control && (mark.empty() || has_mark(*control, mark)) ? control.record : nullptr;
}

const Record* with_lines(Study& study, const Subject& subject) {
  return changed(study, subject, fmt::format("follow-lines stop-after={}", steps_with_lines),
                 "followed-lines");
}

void add_gain(Study& study, const Subject& subject, const Record& control, Part part,
              const std::string& without, Conclusion& found) {
  const std::optional<Account> own = timeline::account_in(*subject.record);
  const std::optional<Account> other = timeline::account_in(control);
  if (!own || !other) return;
  const double lost = own->worst(part).split[part];
  const double step = own->split().total();
  const double freed = other->split().total();
  if (other->worst(part).split[part] > lost / 2) return;  // the change did not take
  found.evidence.update({{"step_time_without_s", freed}, {"control", control.cell.id}});
  const std::string gain =
      fmt::format("{} a step takes {} and not {}.", without, seconds(freed), seconds(step));
  if (step - freed < lost / 4) {
    // The time went elsewhere, as to a GPU that other ranks keep busy.
    if (found.proof.proves()) found.proof = Proof::arithmetic({.points_to_cause = true});
    found.summary += " Yet little is gained. " + gain;
    return;
  }
  found.headline += " " + gain;
  found.proof = found.proof.on({subject.id(), control.cell.id});
  // What the part costs a run. Time that only moved to other parts still counts.
  const auto cost = [&](const Record& run) {
    const std::optional<Account> account = timeline::account_in(run);
    if (!account) return Estimate{};
    return Estimate{std::max({account->worst(part).split[part],
                              account->split().total() - (step - lost), least_cost * step})};
  };
  if (step / freed < chance_rule::usual_swing || !is_quickly_proven(lost / cost(control).median))
    return;
  const Trial trial = Reruns(study).try_measure(*subject.record, control, cost, Change::higher);
  if (trial.proof.proves()) found.proof = trial.proof;
}

void slowness(Study& study, const std::vector<const Subject*>& subjects,
              const std::vector<Pair>& pairs) {
  std::set<const Subject*> paired;
  std::set<const Subject*> answered;
  for (const Pair& pair : pairs) {
    paired.insert({pair.baseline, pair.subject});
    if (more_work(study, pair)) answered.insert({pair.baseline, pair.subject});
  }
  std::vector<Timed> cells;
  for (const Subject* subject : subjects) {
    timer_misses_work(study, *subject);
    if (!answered.contains(subject)) more_work(study, *subject);
    std::optional<Account> account = timeline::account_in(*subject->record);
    if (!account || !is_long_enough(*account)) continue;
    find_lines(study, *subject, *account);
    const bool is_asked = !paired.contains(subject) || reports_a_time(*subject);
    judge_parts(study, *subject, cells.emplace_back(Timed{subject->record, std::move(*account)}),
                is_asked);
    if (!is_asked && !cells.back().account.has_gpu()) cells.pop_back();
  }
  if (study.will_be_asked_again()) return;
  add_exhibits(study, cells);
  for (const Pair& pair : pairs) {
    const auto baseline = std::ranges::find(cells, pair.baseline->record, &Timed::record);
    const auto subject = std::ranges::find(cells, pair.subject->record, &Timed::record);
    if (baseline == cells.end() || subject == cells.end() ||
        baseline->account.has_gpu() != subject->account.has_gpu())
      continue;
    // Two runs on a CPU show nothing but times, which a busy machine moves as well.
    for (const Conclusion& found : conclusions_on_change(*baseline, *subject)) {
      if (subject->account.has_gpu()) study.conclude(found);
    }
    study.add(table_of_change(*baseline, *subject));
  }
}

}  // namespace harness::program
