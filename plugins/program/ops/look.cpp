#include "program/ops/look.hpp"

#include <set>

#include "common/oplog/sketch.hpp"

namespace harness::program {
namespace {

using oplog::Agreement;
using oplog::baseline;
using oplog::ResultPair;
using oplog::subject;
using How = oplog::Parting::How;

constexpr std::size_t most_traced_lines = 12;
constexpr double least_telling_digits = 200;  // a shorter number could be any result's

// The captured numbers, in order, each with how far from it the printed value can have been.
std::vector<std::pair<double, double>> captured_numbers(const Subject& cell) {
  std::vector<std::pair<double, double>> numbers;
  for (const Output& output : cell.outputs) {
    for (const double x : output.is_tensor ? std::vector<double>() : output.load().values()) {
      const double margin = output.printed ? output.printed->margin(x) : 0;
      if (std::isfinite(x) && std::abs(x) > least_telling_digits * margin)
        numbers.emplace_back(x, 1.01 * margin + 1e-15 * std::abs(x));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool holds_one_of(const oplog::Result& result,
                  const std::vector<std::pair<double, double>>& numbers) {
  return std::ranges::any_of(result.numbers, [&](double x) {
    const auto next = std::ranges::lower_bound(numbers, std::pair(x, 0.0));
    return (next != numbers.end() && next->first - x <= next->second) ||
           (next != numbers.begin() && x - next[-1].first <= next[-1].second);
  });
}

bool feeds_a_float(const oplog::Log& log, oplog::Id id) {
  std::vector<bool> follows(log.end());
  follows[id] = true;
  for (oplog::Id later = id + 1; later < log.end(); ++later) {
    follows[later] =
        std::ranges::any_of(log[later].inputs, [&](oplog::Id i) { return follows[i]; });
    if (follows[later] && log[later].is_float() && log[later].count > 1) return true;
  }
  return false;
}

// Floats that cannot be compared as they are. They are `different` if they share no row.
std::optional<ResultPair> first_of_other_shapes(const oplog::Alignment& alignment,
                                                const oplog::PairedResults& results) {
  if (!results.lone[baseline].empty() && !results.lone[subject].empty()) {
    ResultPair pair = oplog::compare_results(
        alignment, {results.lone[baseline].front(), results.lone[subject].front()});
    const auto [a, b] = alignment.values(pair.ids());
    if (a->count == b->count) pair.agreement = Agreement::other_shape;
    pair.twin_gap = std::nan("");
    return pair;
  }
  for (ResultPair pair : results.pairs) {
    pair.twin_gap = std::nan("");
    if (pair.agreement == Agreement::other_shape &&
        alignment.values(pair.ids())[subject]->is_float())
      return pair;
  }
  return std::nullopt;
}

}  // namespace

Look::Look(Study& study, Both<const Recording*> recordings) : recordings_(recordings) {
  const std::vector<Recording::Process>& theirs = recordings[baseline]->processes;
  const std::vector<Recording::Process>& ours = recordings[subject]->processes;
  // A collective only passes on what another rank did.
  const auto worth = [](const Look& look) {
    if (!look.lead) return 0;
    return look.parting_values()[subject]->kind == oplog::Kind::collective ? 1 : 2;
  };
  for (const Recording::Process& process_of_ours : ours) {
    const auto same = std::ranges::find(theirs, process_of_ours.name, &Recording::Process::name);
    if (same == theirs.end()) continue;
    Look look(study, recordings, {&*same, &process_of_ours});
    if (!alignment || worth(look) > worth(*this)) *this = std::move(look);
    if (worth(*this) == 2) break;
  }
  if (!alignment) *this = Look(study, recordings, {&theirs.front(), &ours.front()});
}

Look::Look(Study& study, Both<const Recording*> recordings,
           Both<const Recording::Process*> processes)
    : alignment(
          std::make_shared<oplog::Alignment>(processes[baseline]->log, processes[subject]->log)),
      process(recordings[subject]->processes.size() > 1 ? processes[subject]->name : ""),
      results(oplog::pair_results(*alignment)),
      recordings_(recordings) {
  pick_asked(study);
  find_lead();
  if (!lead) return;
  follow_python();
  const oplog::Id at = lead->parting.ids[subject];
  const bool floats_agree = std::ranges::none_of(asked, [&](const ResultPair& pair) {
    return pair.agreement != Agreement::same && values(pair.ids())[subject]->is_float();
  });
  if (lead->parting.how == How::choice &&
      (!lead->is_asked_about || (floats_agree && !feeds_a_float(log(subject), at))))
    std::swap(lead, tie);
}

void Look::pick_asked(Study& study) {
  std::set<std::string_view> captured_lines;
  bool writes_tensors = false;
  for (const oplog::Side side : oplog::both_sides) {
    const auto& cell = study.as<Subject>(*recordings_[side]->record);
    const auto numbers = captured_numbers(cell);
    writes_tensors |= std::ranges::any_of(cell.outputs, &Output::is_tensor);
    for (const oplog::Result& result : log(side).results) {
      if (holds_one_of(result, numbers)) captured_lines.insert(result.place->source);
    }
  }
  const auto take = [&](auto is_asked) {
    if (!asked.empty()) return;
    for (const ResultPair& pair : results.pairs) {
      if (pair.agreement != Agreement::other_shape && is_asked(pair)) asked.push_back(pair);
    }
  };
  take([&](const ResultPair& pair) {
    const oplog::Result& result = *pair.results[subject];
    return !captured_lines.empty() && !result.is_weight() &&
           (captured_lines.contains(result.place->source) ||
            (writes_tensors && (result.how == "save" || result.how == "numpy")));
  });
  const auto is_computed = [&](const ResultPair& pair) {
    const oplog::Value& value = *values(pair.ids())[subject];
    return !pair.results[subject]->is_weight() && value.dtype != "bool" &&
           (value.is_float() ? value.error > 0 || pair.agreement != Agreement::same
                             : pair.agreement != Agreement::same);
  };
  const bool has_floats = std::ranges::any_of(results.pairs, [&](const ResultPair& pair) {
    return is_computed(pair) && values(pair.ids())[subject]->is_float();
  });
  take([&](const ResultPair& pair) { return has_floats && is_computed(pair); });
  take([&](const ResultPair& pair) {
    return pair.results[subject]->is_weight() || is_computed(pair);
  });
  take([](const ResultPair&) { return true; });
}

std::optional<Lead> Look::trace(const std::vector<ResultPair>& pairs, bool floats) const {
  std::set<const oplog::Place*> traced;
  for (const ResultPair& pair : pairs) {
    const bool differs = pair.agreement == Agreement::different ||
                         (pair.agreement == Agreement::other_shape && !floats);
    if (!differs || values(pair.ids())[subject]->is_float() != floats) continue;
    if (traced.size() == most_traced_lines) break;
    if (!traced.insert(pair.results[subject]->place).second) continue;
    const oplog::Parting parting = oplog::find_parting(*alignment, pair.ids());
    const bool is_mere_shape =
        pair.agreement == Agreement::other_shape && parting.how == How::shape;
    if (!parting.is_clerical && !is_mere_shape) return Lead{parting, pair};
  }
  return std::nullopt;
}

void Look::find_lead() {
  for (const bool floats : {true, false}) {
    if (!lead) lead = trace(asked, floats);
  }
  if (lead) return;
  // The rest may differ for good reason, as a mean over a larger batch does, or a clock's reading.
  const auto is_plain_bug = [&](const Lead& found) {
    const How how = found.parting.how;
    const auto [a, b] = values(found.parting.ids);
    const bool enters = a->kind == oplog::Kind::entry || b->kind == oplog::Kind::entry;
    return !enters && !a->inputs.empty() &&
           (how == How::constant || how == How::broadcast ||
            (how == How::op && found.result.twin_gap >= 0));
  };
  for (const bool floats : {true, false}) {
    lead = trace(results.pairs, floats);
    if (lead && (is_plain_bug(*lead) || lead->parting.how == How::choice)) {
      const bool only_integers_left = std::ranges::none_of(
          asked, [&](const ResultPair& pair) { return values(pair.ids())[subject]->error > 0; });
      lead->is_asked_about = only_integers_left;
      return;
    }
  }
  lead.reset();
  const std::optional<ResultPair> first = first_of_other_shapes(*alignment, results);
  if (!first) return;
  const Lead found{oplog::find_parting(*alignment, first->ids()), *first};
  const auto [a, b] = values(found.parting.ids);
  const bool has_own_rows =
      first->agreement == Agreement::different && found.parting.how == How::op;
  if (b->count > 1 && (has_own_rows || (found.parting.how == How::constant && is_plain_bug(found))))
    lead = found;
}

// An index, an input or a constant can be Python's use of a result that differed before.
void Look::follow_python() {
  const oplog::Parting& parting = lead->parting;
  if (!parting.may_come_from_python()) return;
  std::vector<ResultPair> earlier;
  std::ranges::copy_if(results.pairs, std::back_inserter(earlier), [&](const ResultPair& pair) {
    return !pair.results[subject]->is_weight() && pair.results[subject]->after < parting.seen_at;
  });
  const auto is_typed = [](const oplog::OtherConstant& c) {
    return c.gap() && c.subject.size() < 9;
  };
  const bool only_by_branching =
      parting.how == How::op || std::ranges::any_of(parting.constants, is_typed);
  std::optional<Lead> first;
  for (const bool floats : {true, false}) {
    const std::optional<Lead> found = trace(earlier, floats);
    if (!found || (only_by_branching && found->parting.how != How::choice)) continue;
    if (found->parting.how == How::shape || found->parting.how == How::entry) continue;
    if (!first || found->result.results[subject] < first->result.results[subject]) first = found;
  }
  if (!first) return;
  lead->parting = first->parting;
  lead->through_python = true;
}

std::vector<std::string> Look::cells() const {
  return {recordings_[baseline]->record->cell.id, recordings_[subject]->record->cell.id};
}

std::vector<oplog::Id> Look::result_ids(oplog::Side side) const {
  std::vector<oplog::Id> ids;
  for (const ResultPair& pair : asked) {
    if (log(side)[pair.ids()[side]].is_float()) ids.push_back(pair.ids()[side]);
  }
  if (!ids.empty()) return ids;
  for (const oplog::Result* result : results.lone[side]) ids.push_back(result->value);
  // Where only tokens leave, the scores that they were picked by stand for the results.
  for (oplog::Id id = log(side).end() - 1; id > 0 && ids.empty(); --id) {
    const oplog::Value& value = log(side)[id];
    const bool picks = value.kind == oplog::Kind::choice || value.op == "multinomial";
    if (picks && !value.inputs.empty() && log(side)[value.inputs[0]].error > 0)
      ids.push_back(log(side).base(value.inputs[0]));
  }
  return ids;
}

double Look::gap() const {
  double largest = 0;
  for (const ResultPair& pair : asked) {
    const auto [a, b] = values(pair.ids());
    // A loader of weights reads out single bytes, in the order in which its threads come.
    const bool is_only_read =
        !b->is_float() &&
        log(subject)[log(subject).base(pair.ids()[subject])].kind == oplog::Kind::entry;
    if (a->count != b->count || is_only_read) continue;
    const double size =
        std::max({a->sketch.norm, b->sketch.norm, std::abs(a->sketch.real_first) * (a->count == 1),
                  std::abs(b->sketch.real_first) * (b->count == 1), 1e-300});
    const bool is_spoiled = std::isinf(a->error) != std::isinf(b->error);
    largest = std::max(
        largest, is_spoiled ? 1 : std::abs(a->sketch.real_first - b->sketch.real_first) / size);
  }
  return largest;
}

double Look::twin_gap() const {
  double largest = 0;
  for (const ResultPair& pair : asked) {
    if (values(pair.ids())[subject]->is_float()) largest = std::fmax(largest, pair.twin_gap);
  }
  return largest;
}

}  // namespace harness::program
