#include "common/oplog/draws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/oplog/constants.hpp"

namespace harness::oplog {
namespace {

using Why = DrawDifference::Why;
constexpr std::size_t most_runs_in_a_plan = 2000;

// Kernels differ by device, and so do the sizes that they show.
std::string_view family_of(const Value& draw) {
  if (is_mask(draw)) return "mask";
  if (draw.op.starts_with("randn") || draw.op == "normal") return "normal";
  return draw.op == "rand" || draw.op == "rand_like" ? "uniform" : draw.op;
}

bool has_other_arguments(Both<const Value*> draws) {
  const auto is_argument = [](const OtherConstant& c) { return !c.is_a_size(); };
  return draws[baseline]->op == draws[subject]->op &&
         std::ranges::any_of(other_constants(*draws[baseline], *draws[subject]), is_argument);
}

bool is_same_stream(const Draw& a, const Draw& b) {
  return a.generator == b.generator && a.seed == b.seed;
}

}  // namespace

bool is_mask(const Value& draw) {
  return draw.op_name() == "native_dropout" || draw.op == "attention" || draw.op == "rnn" ||
         (draw.op == "bernoulli" && draw.inputs.empty());
}

const Draw* redrawn_mask(const Log& log) {
  std::set<std::uint64_t> states;
  for (const Draw& draw : log.draws) {
    const bool is_new = states.insert(draw.before).second;
    if (is_new && is_mask(log[draw.value]) && log[draw.value].place->phase == Phase::backward)
      return &draw;
  }
  return nullptr;
}

DrawPairs::DrawPairs(const Alignment& alignment) : alignment_(alignment) {
  for (const Side side : both_sides)
    partners_[side].assign(alignment.log(side).draws.size(), unpaired);
  // By line first, and what is left by size alone, which is all that two scripts have in common.
  for (const bool by_line : {true, false}) {
    using Key = std::tuple<std::string_view, std::string_view, std::int64_t>;
    std::map<Key, Both<std::vector<std::size_t>>> alike;
    for (const Side side : both_sides) {
      const Log& log = alignment.log(side);
      for (std::size_t i = 0; i < log.draws.size(); ++i) {
        const Value& value = log[log.draws[i].value];
        const Key key{family_of(value), by_line ? value.place->source : "",
                      by_line ? 0 : value.count};
        if (partners_[side][i] == unpaired) alike[key][side].push_back(i);
      }
    }
    for (const auto& [key, lists] : alike) {
      if (!by_line && lists[baseline].size() != lists[subject].size()) continue;
      for (std::size_t i = 0; i < std::min(lists[baseline].size(), lists[subject].size()); ++i) {
        partners_[baseline][lists[baseline][i]] = lists[subject][i];
        partners_[subject][lists[subject][i]] = lists[baseline][i];
      }
    }
  }
}

DrawDifference DrawPairs::difference_at(Both<Id> ids) const {
  DrawDifference difference;
  Both<const Draw*>& draws = difference.draws;
  const Side side = alignment_.log(subject).draw_of(ids[subject]) ? subject : baseline;
  draws[side] = alignment_.log(side).draw_of(ids[side]);
  if (!draws[side]) return difference;
  const std::size_t partner = partners_[side][draws[side] - alignment_.log(side).draws.data()];
  if (partner == unpaired) {
    find_other_method(side, difference);
    return difference;
  }
  draws[other(side)] = &alignment_.log(other(side)).draws[partner];

  if (has_other_arguments(alignment_.values({draws[baseline]->value, draws[subject]->value}))) {
    difference.why = Why::arguments;
  } else if (draws[baseline]->generator != draws[subject]->generator) {
    difference.why = Why::generator;
  } else if (draws[baseline]->seed != draws[subject]->seed) {
    difference.why = Why::seed;
  } else if (draws[baseline]->before != draws[subject]->before) {
    difference.why = Why::position;
    find_extra(difference);
  } else if (alignment_.is_same({draws[baseline]->value, draws[subject]->value})) {
    difference.why = Why::none;
  } else {
    const bool is_turned = alignment_.log(baseline).turns.contains(draws[baseline]->value) ||
                           alignment_.log(subject).turns.contains(draws[subject]->value);
    difference.why = is_turned ? Why::turned : Why::layout;
  }
  return difference;
}

void DrawPairs::find_other_method(Side side, DrawDifference& difference) const {
  const Draw& ours = *difference.draws[side];
  const Log& log = alignment_.log(other(side));
  for (std::size_t i = 0; i < log.draws.size(); ++i) {
    const Draw& theirs = log.draws[i];
    if (partners_[other(side)][i] != unpaired || !is_same_stream(ours, theirs) ||
        ours.before != theirs.before ||
        family_of(log[theirs.value]) == family_of(alignment_.log(side)[ours.value]))
      continue;
    difference.why = Why::method;
    difference.draws[other(side)] = &theirs;
    return;
  }
}

// Goes back through each run's draws from that generator, for as long as one led to the next.
void DrawPairs::find_extra(DrawDifference& difference) const {
  Both<std::vector<const Draw*>> chains;
  for (const Side side : both_sides) {
    const Draw* const first = alignment_.log(side).draws.data();
    std::vector<const Draw*>& chain = chains[side] = {difference.draws[side]};
    bool drew_before = false;
    for (const Draw* draw = chain.back(); draw != first;) {
      --draw;
      if (!is_same_stream(*draw, *chain.back())) continue;
      drew_before = draw->after != chain.back()->before;
      if (!drew_before) chain.push_back(draw);
    }
    difference.was_set[side] = drew_before;
    std::ranges::reverse(chain);
  }
  if (difference.was_set[baseline] != difference.was_set[subject]) return;
  if (chains[baseline].front()->before != chains[subject].front()->before) return;
  const auto is_alike = [&](const Draw* a, const Draw* b) {
    const auto [x, y] = alignment_.values({a->value, b->value});
    return a->after == b->after && family_of(*x) == family_of(*y);
  };
  const auto [theirs, ours] = std::ranges::mismatch(chains[baseline], chains[subject], is_alike);
  if (theirs == chains[baseline].end() || ours == chains[subject].end()) return;
  const bool is_missing = chains[baseline].end() - theirs > chains[subject].end() - ours;
  difference.extra = is_missing ? std::pair(baseline, *theirs) : std::pair(subject, *ours);
}

std::string DrawPairs::replay_plan(Side side, bool with_masks) const {
  struct Run {
    std::size_t ours, theirs, count;
  };
  std::vector<Run> runs;
  for (std::size_t i = 0; i < partners_[side].size() && runs.size() < most_runs_in_a_plan; ++i) {
    const std::size_t partner = partners_[side][i];
    if (partner == unpaired) continue;
    Both<Id> ids{};
    ids[side] = alignment_.log(side).draws[i].value;
    ids[other(side)] = alignment_.log(other(side)).draws[partner].value;
    // Masks, and other draws from another generator, are two causes, each with a step of its own.
    const bool is_of_a_later_step =
        is_mask(alignment_.log(side)[ids[side]])
            ? !with_masks
            : with_masks && alignment_.log(side).draws[i].generator !=
                                alignment_.log(other(side)).draws[partner].generator;
    if (is_of_a_later_step && !alignment_.is_same(ids)) continue;
    if (has_other_arguments(alignment_.values(ids))) continue;  // which a replay would hide
    if (!runs.empty() && runs.back().ours + runs.back().count == i &&
        runs.back().theirs + runs.back().count == partner) {
      ++runs.back().count;
    } else {
      runs.push_back({i, partner, 1});
    }
  }
  std::string plan;
  for (const Run& run : runs)
    plan += fmt::format("{}{}:{}:{}", plan.empty() ? "" : ",", run.ours, run.theirs, run.count);
  return plan;
}

}  // namespace harness::oplog
