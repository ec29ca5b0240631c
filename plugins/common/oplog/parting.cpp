#include "common/oplog/parting.hpp"

#include <algorithm>

#include "common/oplog/calls.hpp"
#include "common/oplog/detours.hpp"
#include "common/oplog/restarts.hpp"
#include "common/oplog/sketch.hpp"

namespace harness::oplog {
namespace {

using How = Parting::How;

// For each value, whether a later one that is computed from it is found in the other run.
std::vector<bool> agrees_again(const Alignment& alignment, Side side) {
  const Log& log = alignment.log(side);
  std::vector<bool> agrees(log.end());
  for (Id id = log.end() - 1; id > 0; --id) {
    const Value& value = log[id];
    // The same token can come from other scores, and zeros from anything.
    if (value.kind == Kind::choice || value.kind == Kind::draw) continue;
    const bool is_proof = value.kind == Kind::computed && value.is_float() && is_varied(value) &&
                          alignment.at(side, id).match != Match::none;
    if (!is_proof && !agrees[id]) continue;
    // Joined tensors share rows with the other run as soon as one of them does.
    if (value.op == "cat" && !agrees[id] && alignment.at(side, id).match == Match::rows) continue;
    for (const Id input : value.inputs) {
      // A gradient can be the same whatever the activation, which it may read for its shape alone.
      if (log[input].place->phase == Phase::backward || value.place->phase != Phase::backward)
        agrees[input] = true;
    }
  }
  return agrees;
}

// In order: the values that the other run lacks, from which `end` comes with no match between.
std::vector<Id> lacking_ancestors(const Alignment& alignment, Side side, Id end) {
  const Log& log = alignment.log(side);
  std::vector<bool> reached(end + 1);
  std::vector<Id> lacking;
  reached[end] = true;
  for (Id id = end; id > 0; --id) {
    if (!reached[id] || alignment.at(side, id).match != Match::none) continue;
    if (!shows_another(log[id])) lacking.push_back(id);
    for (const Id input : log[id].inputs) reached[input] = true;
  }
  std::ranges::reverse(lacking);
  return lacking;
}

class Search {
 public:
  explicit Search(const Alignment& alignment) : alignment_(alignment) {}

  Parting from(Both<Id> ends) {
    bool is_clerical = true;
    double slack = 0;
    for (const Side side : both_sides) {
      const Log& log = alignment_.log(side);
      suspects_[side] = lacking_ancestors(alignment_, side, ends[side]);
      is_clerical &=
          !log[ends[side]].is_float() && std::ranges::none_of(suspects_[side], [&](Id id) {
            return log[id].is_float() || log[id].kind == Kind::draw || log.turns.contains(id);
          });
      const std::map<Id, Restart> restarts = restarts_in(log);
      for (const Id id : suspects_[side]) {
        if (restarts.contains(id)) slack = std::max(slack, restarts.at(id).size);
        if (side == subject) slack = std::max<double>(slack, alignment_.at(side, id).slack);
      }
      const std::vector<bool>& agrees = agrees_[side] = agrees_again(alignment_, side);
      std::vector<Id> lasting = suspects_[side];
      std::erase_if(lasting, [&](Id id) {
        return (agrees[id] && !is_unlike_draw(side, id)) || is_plain_choice(side, id);
      });
      if (!lasting.empty()) suspects_[side] = std::move(lasting);
    }
    Both<Id> first = first_pair(ends);
    // Only views stand between one value and both results.
    if (alignment_.is_same(first) && !alignment_.is_same(ends) && suspects_[baseline].empty() &&
        suspects_[subject].empty()) {
      Parting parting = calls_.first_other_view(ends, ends);
      parting.seen_at = parting.ids[subject];
      parting.is_clerical = is_clerical;
      return parting;
    }
    Parting parting = calls_.descend(first);
    if (is_about_a_masks_shape(parting) && keep_floats()) {
      first = first_pair(ends);
      parting = calls_.descend(first);
    }
    if (parting.how == How::shape) parting = other_constant_later().value_or(parting);
    if (parting.how == How::shape) parting = stuck_op(parting.ids).value_or(parting);
    parting.seen_at = first[subject];
    parting = earlier_turn(ends, parting).value_or(parting);
    parting.seen_at =
        std::max(parting.ids[subject], parting.may_come_from_python() ? first[subject] : 0);
    parting.slack = slack;
    if (parting.how == How::op || parting.how == How::shape)
      parting.scaled = last_scaled(alignment_, suspects_);
    parting.twins_drift = twins_drift(parting.ids);
    if (parting.how == How::op) parting.own_ops = own_ops(alignment_, suspects_, parting.ids);
    // Another threshold or another argmax, on scores that both runs have, is no bookkeeping.
    const auto [a, b] = alignment_.values(parting.ids);
    const bool chooses_otherwise = a->kind == Kind::choice && b->kind == Kind::choice &&
                                   a->count == b->count &&
                                   (parting.how != How::shape || !twins_agree(*a, *b));
    // Nor is what other integers make of a choice, such as an accuracy from other labels.
    const auto [x, y] = alignment_.values(ends);
    const bool counts_otherwise = parting.how != How::shape && a->count == b->count &&
                                  a->count > 1 && x->count == y->count && y->dtype != "bool" &&
                                  follows_choice(ends[subject]);
    parting.is_clerical = is_clerical && parting.how != How::draw && parting.how != How::choice &&
                          parting.how != How::stuck && !chooses_otherwise && !counts_otherwise;
    return parting;
  }

 private:
  const Value& value(Side side, Id id) const { return alignment_.log(side)[id]; }

  bool follows_choice(Id end) const {
    const std::vector<bool> feeds = alignment_.log(subject).ancestry(std::array{end});
    for (Id id = 1; id <= end; ++id) {
      if (feeds[id] && value(subject, id).kind == Kind::choice) return true;
    }
    return false;
  }

  // Masks and indices have another shape wherever the inputs do, which is no fault of theirs.
  bool is_about_a_masks_shape(const Parting& parting) const {
    const auto [a, b] = alignment_.values(parting.ids);
    const bool are_unrelated =
        (parting.how == How::op || parting.how == How::view) && a->count != b->count;
    return (parting.how == How::shape || are_unrelated) && !a->is_float() && !b->is_float();
  }

  // False, with nothing dropped, if that would leave a run with no suspect.
  bool keep_floats() {
    Both<std::vector<Id>> floats = suspects_;
    for (const Side side : both_sides) {
      std::erase_if(floats[side], [&](Id id) { return !value(side, id).is_float(); });
      if (floats[side].empty()) return false;
    }
    suspects_ = std::move(floats);
    return true;
  }

  // The other run drew as many numbers, and others. That is never another way to the same.
  bool is_unlike_draw(Side side, Id id) const {
    const Value& ours = value(side, id);
    if (ours.kind != Kind::draw || !ours.inputs.empty()) return false;
    return std::ranges::any_of(alignment_.log(other(side)).draws, [&](const Draw& draw) {
      return value(other(side), draw.value).count == ours.count &&
             !alignment_.is_matched(other(side), draw.value);
    });
  }

  // Made as fp64 makes it, from rows that the other run has too.
  bool is_plain_choice(Side side, Id id) const {
    const Value& choice = value(side, id);
    if (choice.kind != Kind::choice || choice.inputs.empty()) return false;
    const Id scores = alignment_.log(side).base(choice.inputs.front());
    if (alignment_.at(side, scores).match != Match::rows) return false;
    const Id theirs = counterpart(alignment_, side, id);
    return !alignment_.log(side).turns.contains(id) &&
           !alignment_.log(other(side)).turns.contains(theirs);
  }

  Both<Id> first_pair(Both<Id> ends) const {
    Both<Id> ids = ends;
    for (const Side side : both_sides) {
      ids[side] =
          suspects_[side].empty() ? alignment_.log(side).base(ends[side]) : suspects_[side][0];
    }
    const auto [a, b] = alignment_.values(ids);
    if (is_at_same_place(*a, *b) && a->kind != Kind::choice) return ids;
    for (const Side side : both_sides) {
      const Id theirs =
          suspects_[side].empty() ? 0 : same_call_before(side, ids[side], ends[other(side)]);
      if (theirs == 0) continue;
      ids[other(side)] = theirs;
      return ids;
    }
    // A tensor of many rows matches as soon as some do, so the run in smaller pieces sees more.
    for (const Side side : both_sides) {
      const bool sees_more = suspects_[side].size() > 2 * suspects_[other(side)].size() + 8 ||
                             (suspects_[other(side)].empty() && !suspects_[side].empty());
      const bool is_turned = alignment_.log(side).turns.contains(ids[side]);
      const Id theirs = counterpart(alignment_, side, ids[side]);
      // It also sees it sooner.
      const bool sees_sooner =
          theirs != 0 && theirs < ids[other(side)] && value(side, ids[side]).is_float() &&
          (value(side, ids[side]).count == 1 ||
           alignment_.at(other(side), theirs).match == Match::rows) &&
          calls_.counts_read(side, ids[side]) != calls_.counts_read(other(side), theirs);
      if (theirs == 0 || !(sees_more || is_turned || sees_sooner)) continue;
      ids[other(side)] = theirs;
      break;
    }
    return ids;
  }

  // The other run's call at that place, on the same first operand and on the way to `end`. It may
  // be no suspect, since this run too can have computed its value, at another time.
  Id same_call_before(Side side, Id id, Id end) const {
    const Value& ours = value(side, id);
    if (ours.inputs.empty() || ours.constants.empty()) return 0;
    const std::vector<bool> feeds = alignment_.log(other(side)).ancestry(std::array{end});
    for (Id at = end; at > 0; --at) {
      const Value& theirs = value(other(side), at);
      if (feeds[at] && is_at_same_place(ours, theirs) && !theirs.inputs.empty() &&
          alignment_.at(other(side), theirs.inputs[0]).group ==
              alignment_.at(side, ours.inputs[0]).group &&
          !other_constants(ours, theirs).empty())
        return at;
    }
    return 0;
  }

  // After a turned choice the runs can meet by chance, as where the other token has come before.
  // That hides it from the search above, and nothing that follows it may be blamed.
  std::optional<Parting> earlier_turn(Both<Id> ends, const Parting& found) const {
    if (alignment_.log(baseline).turns.empty() && alignment_.log(subject).turns.empty()) return {};
    std::map<std::pair<std::string_view, std::string_view>, Both<std::vector<Id>>> choices;
    for (const Side side : both_sides) {
      for (Id id = 1; id < alignment_.log(side).end(); ++id) {
        const Value& v = value(side, id);
        if ((v.kind == Kind::choice || v.kind == Kind::draw) && !v.inputs.empty())
          choices[{v.op, v.place->source}][side].push_back(id);
      }
    }
    std::optional<Parting> first;
    const std::vector<bool> feeds = alignment_.log(subject).ancestry(std::array{ends[subject]});
    for (const auto& [line, lists] : choices) {
      for (std::size_t i = 0; i < std::min(lists[baseline].size(), lists[subject].size()); ++i) {
        const Both<Id> ids{lists[baseline][i], lists[subject][i]};
        if (ids[subject] >= (first ? first->ids[subject] : found.seen_at)) break;
        if (is_turned_apart(ids) && (feeds[ids[subject]] || found.may_come_from_python()))
          first = {.how = value(subject, ids[subject]).kind == Kind::draw ? How::draw : How::choice,
                   .ids = ids};
      }
    }
    return first;
  }

  bool is_turned_apart(Both<Id> ids) const {
    const auto [a, b] = alignment_.values(ids);
    const auto is_turned = [&](Side side) {
      return alignment_.log(side).turns.contains(ids[side]);
    };
    const auto is_known = [&](Side side) {
      return alignment_.is_matched(side, value(side, ids[side]).inputs[0]);
    };
    // A large one, such as a sort, has often turned where it does not matter.
    const bool is_harmless = !alignment_.at(subject, ids[subject]).is_picked && b->count > 64 &&
                             agrees_[subject][ids[subject]];
    return a->count == b->count && !twins_agree(*a, *b) && !is_harmless &&
           std::ranges::any_of(both_sides, is_turned) && std::ranges::all_of(both_sides, is_known);
  }

  // Twins are taken to agree up to a tolerance, and a chaotic computation takes them past any.
  bool twins_drift(Both<Id> ids) const {
    return std::ranges::any_of(value(subject, ids[subject]).inputs, [&](Id input) {
      const Id id = alignment_.log(subject).base(input);
      const Aligned& aligned = alignment_.at(subject, id);
      if (aligned.match != Match::same || aligned.doubt != 0) return false;
      const auto [a, b] = alignment_.values({aligned.partner, id});
      const bool is_gauged = b->unit > fp64_unit || a->unit > fp64_unit;
      return b->is_float() && a->kind != Kind::view &&
             (!is_gauged || std::max(a->error, b->error) > 0.1) &&
             twin_gap(*a, *b) > twin_tolerance(*a, *b) / 20;
    });
  }

  std::optional<Parting> stuck_op(Both<Id> ids) const {
    for (const Side side : both_sides) {
      const Id stuck = stuck_before(alignment_.log(side), ids[side]);
      const Id theirs = stuck == 0 ? 0 : counterpart(alignment_, side, stuck);
      if (theirs == 0 || value(other(side), theirs).count <= value(side, stuck).count) continue;
      ids[side] = stuck;
      ids[other(side)] = theirs;
      return Parting{How::stuck, ids};
    }
    return std::nullopt;
  }

  // Sums over pieces of a batch differ from that over all of it, and are right if they are weighed
  // rightly. So a weight that differs says more than they do.
  std::optional<Parting> other_constant_later() const {
    constexpr std::size_t reach = 32;
    const auto first = [&](Side side) {
      return std::span(suspects_[side]).first(std::min(suspects_[side].size(), reach));
    };
    for (const Id ours : first(subject)) {
      for (const Id theirs : first(baseline)) {
        const auto [a, b] = alignment_.values({theirs, ours});
        if (b->count != 1 || b->place->phase != Phase::forward || !is_at_same_place(*a, *b))
          continue;
        if (Parting parting = calls_.compare({theirs, ours}); parting.how == How::constant)
          return parting;
      }
    }
    return std::nullopt;
  }

  const Alignment& alignment_;
  Calls calls_{alignment_};
  Both<std::vector<Id>> suspects_;
  Both<std::vector<bool>> agrees_;
};

}  // namespace

Parting find_parting(const Alignment& alignment, Both<Id> differing) {
  return Search(alignment).from(differing);
}

Id counterpart(const Alignment& alignment, Side side, Id id) {
  const Log& ours = alignment.log(side);
  const Log& theirs = alignment.log(other(side));
  const auto is_like = [&](const Value& value) { return is_at_same_place(value, ours[id]); };
  auto earlier = std::count_if(ours.values.begin() + 1, ours.values.begin() + id, is_like);
  Id found = 0;
  for (Id at = 1; at < theirs.end() && earlier >= 0; ++at) {
    if (!is_like(theirs[at])) continue;
    found = at;
    --earlier;
  }
  return found;
}

}  // namespace harness::oplog
