#include "common/oplog/detours.hpp"

#include <algorithm>
#include <cmath>

#include "common/oplog/sketch.hpp"

namespace harness::oplog {

Both<std::vector<Id>> own_ops(const Alignment& alignment, const Both<std::vector<Id>>& suspects,
                              Both<Id> ids) {
  constexpr std::size_t reach = 256;
  Both<std::vector<Id>> own;
  for (const Side side : both_sides) {
    // One run goes on with a value that the other works on further.
    const auto is_theirs = [&](Id input) {
      return alignment.at(side, input).group == alignment.at(other(side), ids[other(side)]).group;
    };
    if (std::ranges::none_of(alignment.log(side)[ids[side]].inputs, is_theirs)) continue;
    own[side] = {ids[side]};
    return own;
  }
  for (const Side side : both_sides) {
    own[side] = {ids[side]};
    auto next = std::ranges::upper_bound(suspects[side], ids[side]);
    while (next != suspects[side].end() && own[side].size() < reach) own[side].push_back(*next++);
  }
  for (std::size_t steps = 0; steps + 1 < own[baseline].size() + own[subject].size(); ++steps) {
    for (std::size_t ours = 0; ours <= steps && ours < own[subject].size(); ++ours) {
      const std::size_t theirs = steps - ours;
      if (theirs >= own[baseline].size() ||
          !is_at_same_place(alignment.log(baseline)[own[baseline][theirs]],
                            alignment.log(subject)[own[subject][ours]]))
        continue;
      own[baseline].resize(theirs);
      own[subject].resize(ours);
      return own;
    }
  }
  return own;
}

Both<Id> last_scaled(const Alignment& alignment, const Both<std::vector<Id>>& suspects) {
  constexpr std::size_t reach = 4096;
  constexpr double tolerance = 1e-10;
  // Optimizers square and divide, so that a factor there is no longer the one that is missing.
  const auto for_each = [&](Side side, auto visit) {
    for (const Id id : std::span(suspects[side]).first(std::min(suspects[side].size(), reach))) {
      const Value& v = alignment.log(side)[id];
      if (v.place->phase == Phase::optimizer) break;
      if (v.is_float() && is_varied(v)) visit(id, v);
    }
  };
  std::map<std::pair<std::int64_t, double>, Id> by_direction;
  for_each(baseline, [&](Id id, const Value& v) {
    by_direction[{v.count, v.sketch.first / v.sketch.norm}] = id;
  });
  Both<Id> last{};
  for_each(subject, [&](Id id, const Value& v) {
    const double direction = v.sketch.first / v.sketch.norm;
    const auto near = by_direction.lower_bound({v.count, direction - tolerance});
    if (near == by_direction.end() || near->first > std::pair(v.count, direction + tolerance))
      return;
    const Sketch& theirs = alignment.log(baseline)[near->second].sketch;
    if (std::abs(theirs.second / theirs.norm - v.sketch.second / v.sketch.norm) <= tolerance &&
        std::abs(v.sketch.norm / theirs.norm - 1) > 1e-4)
      last = {near->second, id};
  });
  return last;
}

Id stuck_before(const Log& log, Id id) {
  constexpr std::size_t reach = 16;
  const auto is_worked_out = [&](Id at) {
    return log[at].kind == Kind::computed && log[at].is_float() && is_varied(log[at]);
  };
  const auto repeats = [&](Id at) {
    const auto first =
        std::find_if(log.values.begin() + 1, log.values.begin() + at, [&](const Value& value) {
          return is_at_same_place(value, log[at]) && row_length(value) == row_length(log[at]);
        });
    return first != log.values.begin() + at && first->count > log[at].count &&
           shared_rows(log[at], *first) == SharedRows::all_of_the_smaller;
  };
  Id stuck = 0;
  for (std::size_t step = 0; step < reach; ++step) {
    std::vector<Id> inputs;
    for (const Id input : log[id].inputs) {
      if (is_worked_out(log.base(input))) inputs.push_back(log.base(input));
    }
    const auto repeated = std::ranges::find_if(inputs, repeats);
    if (repeated == inputs.end()) return inputs.empty() ? 0 : stuck;
    stuck = id = *repeated;
  }
  return 0;
}

}  // namespace harness::oplog
