#include "common/oplog/calls.hpp"

#include <algorithm>

#include "common/oplog/sketch.hpp"

namespace harness::oplog {

bool shows_another(const Value& value) {
  return value.kind == Kind::view || value.kind == Kind::copy;
}

Parting Calls::descend(Both<Id> ids) const {
  std::optional<Parting> swapped;  // where an operand was one that both runs have
  for (;;) {
    Parting parting = compare(ids);
    if (parting.how != How::operand) {
      const bool is_chance = parting.how == How::draw || parting.how == How::choice;
      const bool both_have = alignment_.is_matched(baseline, ids[baseline]) ||
                             alignment_.is_matched(subject, ids[subject]);
      return swapped && !is_chance && (both_have || parting.how == How::op) ? *swapped : parting;
    }
    ids = parting.operands;
    const bool both_have = alignment_.is_matched(baseline, ids[baseline]) &&
                           alignment_.is_matched(subject, ids[subject]);
    const auto [a, b] = alignment_.values(ids);
    // Other ops for an operand are mostly harmless, as where one kernel wants another mask.
    if (!swapped && (both_have || a->op != b->op)) swapped = parting;
    if (!both_have && a->op != b->op && swapped->ids == parting.ids && is_bare(parting))
      swapped.reset();
  }
}

// Whether that operand is all that differs.
bool Calls::is_bare(const Parting& parting) const {
  const auto [a, b] = alignment_.values(parting.ids);
  return std::ranges::equal(a->shape, b->shape);
}

Parting Calls::compare(Both<Id> ids) const {
  const auto [a, b] = alignment_.values(ids);
  Parting parting{.ids = ids};
  const auto ends = [&](How how) {
    parting.how = how;
    return parting;
  };
  const bool are_samples = a->kind == Kind::draw && a->op == b->op && !a->inputs.empty();
  const auto is_lone_draw = [&](Side side) {
    return value(side, ids[side]).kind == Kind::draw && !alignment_.is_matched(side, ids[side]);
  };
  // A draw that both runs have can only be to blame if it is used in another's turn.
  const bool are_draws = a->kind == Kind::draw && b->kind == Kind::draw &&
                         a->place->source == b->place->source && !alignment_.is_same(ids);
  if (!are_samples && (are_draws || std::ranges::any_of(both_sides, is_lone_draw)))
    return ends(How::draw);
  if (!are_samples && (a->kind == Kind::draw || b->kind == Kind::draw)) return parting;
  if (a->kind == Kind::entry && b->kind == Kind::entry) return ends(How::entry);
  if (a->op != b->op || a->inputs.size() != b->inputs.size()) return parting;
  parting.constants = other_constants(*a, *b);
  const bool same_shape = std::ranges::equal(a->shape, b->shape);
  std::erase_if(parting.constants, [&](const OtherConstant& c) {
    return c.is_a_mask() || (!same_shape && c.is_a_size());
  });

  std::optional<Both<Id>> other_views;
  std::optional<Both<Id>> other_rows;
  bool reads_others = false;
  for (std::size_t i = 0; i < a->inputs.size(); ++i) {
    const Both<Id> inputs{a->inputs[i], b->inputs[i]};
    const Both<Id> bases{alignment_.log(baseline).base(inputs[baseline]),
                         alignment_.log(subject).base(inputs[subject])};
    const auto [x, y] = alignment_.values(bases);
    if (alignment_.is_same(inputs)) continue;
    const bool both_have = alignment_.is_matched(baseline, inputs[baseline]) &&
                           alignment_.is_matched(subject, inputs[subject]);
    reads_others |= !alignment_.is_same(bases) && x->count > 1 && y->count > 1 &&
                    shared_rows(*x, *y) != SharedRows::all_of_the_smaller;
    if (alignment_.is_same(bases)) {
      other_views = other_views.value_or(inputs);
    } else if (!std::ranges::equal(x->shape, y->shape) && (both_have || x->op == y->op)) {
      if (!other_rows || !both_have) other_rows = inputs;
    } else if (parting.constants.empty() && (parting.operands[subject] == 0 || !both_have)) {
      parting.operands = bases;
      if (!both_have) break;
    }
  }
  // Such as an optimizer's addition and one of gradients, which have only their name in common.
  if (!parting.constants.empty() && reads_others && a->place->phase != b->place->phase)
    return {.ids = ids};
  if (!parting.constants.empty()) return ends(How::constant);
  if (parting.operands[subject] != 0) return ends(How::operand);
  if (are_samples) return ends(How::draw);
  const bool is_turned = alignment_.log(baseline).turns.contains(ids[baseline]) ||
                         alignment_.log(subject).turns.contains(ids[subject]);
  if (b->kind == Kind::choice && (is_turned || (!other_views && !other_rows)))
    return ends(How::choice);
  if (other_views && !other_rows && broadcasts_otherwise(ids)) return ends(How::broadcast);
  if (other_views && !other_rows) return first_other_view(*other_views, ids);
  parting.operands = other_rows.value_or(Both<Id>{});
  if (other_rows || !same_shape) return ends(How::shape);
  // Integers wrap, and their quotients are cut.
  if (a->dtype != b->dtype && !(a->is_float() && b->is_float())) {
    parting.constants = {{"dtype", a->dtype, b->dtype}};
    return ends(How::constant);
  }
  return other_mask(ids).value_or(ends(How::same_call));
}

// Sketches take all masking values alike, and so does a softmax unless they fill a row.
std::optional<Parting> Calls::other_mask(Both<Id> ids) const {
  constexpr std::size_t reach = 32;
  std::vector<Both<Id>> open{ids};
  for (std::size_t i = 0; i < std::min(open.size(), reach); ++i) {
    const auto [a, b] = alignment_.values(open[i]);
    if (a->op != b->op || a->inputs.size() != b->inputs.size()) continue;
    const std::vector<OtherConstant> others = other_constants(*a, *b);
    if (std::ranges::any_of(others, &OtherConstant::is_a_mask))
      return Parting{.how = How::constant, .ids = open[i], .constants = others};
    for (std::size_t input = 0; input < a->inputs.size(); ++input) {
      open.push_back({alignment_.log(baseline).base(a->inputs[input]),
                      alignment_.log(subject).base(b->inputs[input])});
    }
  }
  return std::nullopt;
}

bool Calls::broadcasts_otherwise(Both<Id> ids) const {
  const auto [a, b] = alignment_.values(ids);
  return a->count != b->count && a->inputs.size() > 1 &&
         a->op.find("mm") == std::string_view::npos &&
         counts_read(baseline, ids[baseline]) == counts_read(subject, ids[subject]);
}

std::vector<std::int64_t> Calls::counts_read(Side side, Id id) const {
  std::vector<std::int64_t> counts;
  for (const Id input : value(side, id).inputs) counts.push_back(value(side, input).count);
  return counts;
}

Parting Calls::first_other_view(Both<Id> views, Both<Id> readers) const {
  Both<std::vector<Id>> chains;
  for (const Side side : both_sides) {
    chains[side].push_back(readers[side]);
    for (Id id = views[side]; shows_another(value(side, id)); id = value(side, id).inputs[0]) {
      if (value(side, id).kind == Kind::view) chains[side].push_back(id);
    }
  }
  const auto first = [&] { return Both<Id>{chains[baseline].back(), chains[subject].back()}; };
  while (chains[baseline].size() > 1 && chains[subject].size() > 1 && alignment_.is_same(first())) {
    for (std::vector<Id>& chain : chains) chain.pop_back();
  }
  const auto [a, b] = alignment_.values(first());
  Parting parting{How::view, first()};
  if (a->op == b->op) parting.constants = other_constants(*a, *b);
  return parting;
}

}  // namespace harness::oplog
