#include "program/ops/inquiry.hpp"

#include <fmt/format.h>

#include "common/oplog/errors.hpp"
#include "harness/explain/ladder.hpp"
#include "program/causes/op_causes.hpp"
#include "program/gate.hpp"
#include "program/ops/error_chart.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;

constexpr std::size_t most_steps = 6;

std::optional<Conclusion> damage_in(const oplog::Log& log,
                                    const std::optional<oplog::Damage>& damage, Conclusion draft,
                                    const char* run) {
  if (!damage) return std::nullopt;
  using enum oplog::Damage::What;
  const auto cause = damage->what == impossible     ? beyond_rounding
                     : damage->what == cancellation ? program::cancellation
                                                    : program::overflow;
  cause(log, *damage, run, draft);
  return draft;
}

// What spoils either run's own results, or the scores of a choice that it got wrong.
std::optional<Conclusion> damage_in(const Scene& scene) {
  const Look& look = scene.look;
  const std::optional<Lead>& lead = look.lead ? look.lead : look.tie;
  for (const oplog::Side side : {subject, baseline}) {
    const oplog::Log& log = look.log(side);
    std::optional<oplog::Damage> damage;
    if (look.lead) damage = oplog::skipped_step(log, look.lead->result.ids()[side]);
    if (!damage && lead && log.turns.contains(lead->parting.ids[side]))
      damage = oplog::find_damage(log, log[lead->parting.ids[side]].inputs);
    if (!damage && !look.lead) damage = oplog::find_damage(log, look.result_ids(side));
    Conclusion draft = scene.draft("");
    if (side == baseline) std::ranges::reverse(draft.cells);
    const char* const run = side == baseline ? "the baseline" : "this run";
    if (auto found = damage_in(log, damage, draft, run)) return found;
  }
  return std::nullopt;
}

class Inquiry {
 public:
  Inquiry(Study& study, const Pair& pair) : study_(study), pair_(pair) {}

  OpsAnswer run() {
    const OpsAnswer answer = look_for_causes();
    for (const oplog::Side side : oplog::both_sides) {
      if (unsettled_.empty() && look_)
        unsettled_ = part_not_recorded(cell(side), look_->recording(side));
    }
    answer_gate(study_, *pair_.subject, {pair_.baseline->id(), pair_.subject->id()}, unsettled_);
    return answer;
  }

 private:
  OpsAnswer look_for_causes() {
    std::string why_not;
    std::optional<Look> first = look_with({}, why_not);
    if (!first) return could_not_record(why_not);
    look_ = std::move(first);
    check_recordings();
    if (compiled_code(scene())) {
      unsettled_ = "the kernels of torch.compile were not seen";
      return OpsAnswer::found;
    }
    while (steps_.size() < most_steps && take_a_step()) {
    }
    if (study_.will_be_asked_again()) return OpsAnswer::found;
    const OpsAnswer answer = is_stuck_ ? OpsAnswer::found : judge_the_rest();
    publish();
    return answer;
  }

  struct Taken {
    Conclusion found;
    std::string label;
    double before = 0;
    double after = 0;
  };

  Scene scene() const { return {study_, pair_, *look_, changes_, is_faithful_}; }
  const Subject& cell(oplog::Side side) const {
    return *(side == baseline ? pair_.baseline : pair_.subject);
  }

  std::optional<Look> look_with(const Both<Changes>& changes, std::string& why_not) const {
    const Recorded theirs = recorded(study_, cell(baseline), changes[baseline]);
    const Recorded ours = recorded(study_, cell(subject), changes[subject]);
    why_not = theirs ? ours.why_not : theirs.why_not;
    if (!theirs || !ours || study_.will_be_asked_again()) return std::nullopt;
    return Look(study_, {theirs.recording, ours.recording});
  }

  OpsAnswer could_not_record(const std::string& why_not) {
    unsettled_ = why_not.empty() ? "there is no log" : why_not;
    study_.conclude({.cells = {pair_.baseline->id(), pair_.subject->id()},
                     .cause = "different-computation",
                     .headline = "Whether the two runs compute the same is not known.",
                     .summary = fmt::format("Their ops could not be compared: {}{}", why_not,
                                            why_not.ends_with('.') ? "" : ".")});
    return OpsAnswer::none;
  }

  void check_recordings() {
    for (const oplog::Side side : oplog::both_sides) {
      const Recording& recording = look_->recording(side);
      const Moves moves = moved_by_recording(study_, cell(side), recording);
      if (const std::string blind = recording.blind_spots();
          caveats_.find(blind) == std::string::npos)
        caveats_ += blind;
      if (moves.empty()) continue;
      const bool is_near = are_within(moves, recording.error(), largest_error(*look_, side));
      is_faithful_ &= is_near;
      unlike_ = fmt::format(
          " The recorded run's results are {} from the plain run's{}.",
          rounded(std::ranges::max(moves, {}, &Move::relative).relative),
          is_near ? ", which is within its rounding" : ", so it may have done something else");
    }
  }

  // False if nothing more can be taken away.
  bool take_a_step() {
    if (damage_in(scene())) return false;
    for (const auto cause : {unseeded, hash_seed, redrawn_mask, training_mode, other_draws,
                             other_seeds, near_tie, tf32_step}) {
      std::optional<Suspect> suspect = cause(scene());
      if (study_.will_be_asked_again()) return false;
      if (suspect && try_without(*suspect)) return true;
      if (study_.will_be_asked_again() || is_stuck_) return false;
    }
    return false;
  }

  bool try_without(Suspect& suspect) {
    std::string why_not = "no control can take this cause away";
    const bool can_try = !suspect.changes[baseline].empty() || !suspect.changes[subject].empty();
    std::optional<Look> after = can_try ? look_with(suspect.changes, why_not) : std::nullopt;
    const bool took_effect =
        after && (suspect.sign.empty() || after->recording(baseline).took(suspect.sign) ||
                  after->recording(subject).took(suspect.sign));
    Conclusion& found = suspect.found;
    if (!took_effect || !suspect.is_gone(*after)) {
      if (suspect.is_a_guess) return false;
      if (after) why_not = "the control did not take this cause away";
      found.summary += fmt::format(" What follows could not be compared: {}.", why_not);
      steps_.push_back({found, "", look_->gap(), 0});
      unsettled_ = fmt::format("what follows {} could not be compared: {}", found.cause, why_not);
      is_stuck_ = true;
      return false;
    }
    Proof::Ids cells = look_->cells();
    std::ranges::copy_if(after->cells(), std::back_inserter(cells),
                         [&](const std::string& id) { return std::ranges::count(cells, id) == 0; });
    // The logs name what was to change and show it changed, value for value, which chance cannot
    // do. Where the cause is a guess that they do not show, one run proves nothing.
    found.proof =
        Proof::control({cells, true, true, found.proof.supports() ? Chance::none() : Chance()})
            .saying(after->lead ? "The runs then agree in fp64 at that place."
                                : "The runs' results then agree in fp64.");
    found.summary += fmt::format(" {}, the results go from {} to {} apart.", suspect.done,
                                 rounded(look_->gap()), rounded(after->gap()));
    found.evidence.update({{"distance", look_->gap()}, {"distance_without", after->gap()}});
    // A draw that reached the results only by way of Python may never have been used.
    const bool mattered =
        after->gap() != look_->gap() || !look_->lead || !look_->lead->through_python;
    if (mattered) steps_.push_back({found, suspect.step, look_->gap(), after->gap()});
    if (found.cause == "unseeded" || found.cause == "hash-seed") {
      is_faithful_ = true;
      unlike_.clear();
    }
    changes_ = suspect.changes;
    look_ = std::move(after);
    return true;
  }

  OpsAnswer judge_the_rest() {
    OpsAnswer answer = OpsAnswer::found;
    std::optional<Conclusion> found = damage_in(scene());
    if (look_->tie && !found) steps_.push_back({near_tie_at(scene(), *look_->tie)});
    if (!found && look_->lead) {
      found = other_inputs(scene());
      if (found) answer = OpsAnswer::other_inputs;
      if (!found) found = different_computation(scene());
    }
    if (!found) {
      found = rounding(scene());
      if (found->cause == "rounding" && changes_[subject].empty()) answer = OpsAnswer::rounding;
    }
    unsettled_ = why_unsettled(*look_, *found);
    const bool is_told = found->proof.refutes() && !steps_.empty();
    if (!is_told) steps_.push_back({*found, "What is left", look_->gap(), 0});
    return answer;
  }

  void publish() {
    Ladder ladder("Causes taken away in turn");
    const auto rungs =
        std::ranges::count_if(steps_, [](const Taken& s) { return !s.label.empty(); });
    for (const Taken& step : steps_) {
      if (!step.label.empty())
        ladder.add(step.label, std::abs(step.before - step.after), step.before, step.after);
    }
    std::size_t position = 0;
    for (Taken& step : steps_) {
      Conclusion& found = step.found;
      if (!step.label.empty() && rungs > 1) {
        found.step = ladder.step(position++);
        found.weight = std::max(found.weight, 0.0) + found.step->share;
      }
      if (!look_->process.empty()) found.evidence.set("process", look_->process);
      if (&step == &steps_.back()) found.summary += unlike_ + caveats_;
      study_.conclude(found);
    }
    add_error_exhibits(study_, pair_, *look_);
  }

  Study& study_;
  const Pair& pair_;
  std::optional<Look> look_;
  Both<Changes> changes_;
  std::vector<Taken> steps_;
  std::string caveats_;
  std::string unlike_;
  std::string unsettled_;  // why the runs are not shown to compute the same
  bool is_faithful_ = true;
  bool is_stuck_ = false;
};

}  // namespace

Conclusion Scene::draft(const char* cause, Priority priority) const {
  return {.cells = {pair.baseline->id(), pair.subject->id()}, .cause = cause, .priority = priority};
}

OpsAnswer explain_by_ops(Study& study, const Pair& pair) { return Inquiry(study, pair).run(); }

void explain_by_ops(Study& study, const Subject& subject_cell) {
  const Recorded run = recorded(study, subject_cell);
  if (!run) return answer_gate(study, subject_cell, {subject_cell.id()}, run.why_not);
  for (const Recording::Process& process : run->processes) {
    std::vector<oplog::Id> results;
    for (const oplog::Result& result : process.log.results) {
      if (!result.is_weight() && process.log[result.value].is_float())
        results.push_back(result.value);
    }
    const auto damage = oplog::find_damage(process.log, results);
    if (auto found = damage_in(process.log, damage, {.cells = {subject_cell.id()}}, "the run")) {
      study.conclude(*found);
      break;
    }
  }
  answer_gate(study, subject_cell, {subject_cell.id()},
              part_not_recorded(subject_cell, *run.recording));
  add_error_exhibits(study, subject_cell, run->processes.front().log);
}

}  // namespace harness::program
