#include "common/oplog/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "common/oplog/constants.hpp"
#include "common/oplog/restarts.hpp"
#include "common/oplog/sketch.hpp"

namespace harness::oplog {
namespace {

constexpr double slack_growth = 8;    // from one matched value to the next
constexpr double widest_slack = 0.1;  // beyond it, unrelated tensors would pass
constexpr double plain_drift = 1e-6;  // that one op may add to twins that agreed
constexpr Id loose_window = 256;      // of the baseline's values, after the last that matched
constexpr std::int64_t few_elements = 16;
constexpr std::size_t most_candidates = 32;

struct Hash {
  std::uint64_t state = 0;

  void add(std::uint64_t word) {
    state = (state ^ word) * 0x9E3779B97F4A7C15 + 1;
    state ^= state >> 29;
  }
  void add(std::string_view text) { add(std::hash<std::string_view>()(text)); }
  void add(std::span<const std::int64_t> shape) {
    add(shape.size());
    for (const std::int64_t size : shape) add(static_cast<std::uint64_t>(size));
  }
};

class Grouper {
 public:
  explicit Grouper(Both<const Log*> logs)
      : logs_(logs),
        restarts_{restarts_against(*logs[baseline], *logs[subject]),
                  restarts_against(*logs[subject], *logs[baseline])},
        items_{ItemErrors(*logs[baseline]), ItemErrors(*logs[subject])} {
    for (const Side side : both_sides) {
      aligned_[side].resize(logs[side]->end());
      for (Id id = 1; id < logs[side]->end(); ++id) place(side, id);
    }
  }

  Both<std::vector<Aligned>> finished() {
    for (const Side side : both_sides) {
      for (Aligned& value : aligned_[side]) {
        value.partner = groups_[value.group].first[other(side)];
        if (value.partner != 0) value.match = Match::same;
      }
    }
    return std::move(aligned_);
  }

 private:
  struct Group {
    Both<Id> first{};
    float slack = 0;
  };
  struct Member {
    Side side = baseline;
    Id id = 0;
  };

  const Value& value_of(Member member) const { return (*logs_[member.side])[member.id]; }
  Aligned& at(Member member) { return aligned_[member.side][member.id]; }
  double restart_size(Member member) const {
    const auto found = restarts_[member.side].find(member.id);
    return found == restarts_[member.side].end() ? 0 : found->second.size;
  }

  void place(Side side, Id id) {
    const Member self{side, id};
    const Value& value = value_of(self);
    Aligned& state = at(self);
    if (value.kind == Kind::copy) {
      state = aligned_[side][value.inputs.front()];
      return;
    }
    for (const Id input : value.inputs) {
      const Aligned& from = aligned_[side][input];
      state.slack = std::max(state.slack, from.slack);
      state.is_altered |= from.is_altered;
      if (state.doubt == 0) state.doubt = from.doubt;
    }
    const auto is_picked = [&](Id input) { return aligned_[side][input].is_picked; };
    state.is_picked = !value.is_float() && value.count < few_elements && !value.inputs.empty() &&
                      (value.kind == Kind::choice || value.kind == Kind::draw ||
                       std::ranges::any_of(value.inputs, is_picked));
    if (const auto restart = restarts_[side].find(id); restart != restarts_[side].end()) {
      if (restart->second.of != 0) state = aligned_[side][restart->second.of];
      state.slack = std::max(state.slack, static_cast<float>(restart->second.size));
      if (restart->second.of != 0) return;
    }

    const bool is_source = value.kind == Kind::entry || value.kind == Kind::draw;
    Hash call;
    Hash whole_call;
    if (!is_source) {
      whole_call = call = hash_of_call(self);
      if (value.op != "view") whole_call.add(value.constants);
      const auto same = calls_.find(whole_call.state);
      if (same != calls_.end() && join_by_call(self, same->second)) return;
    }
    const auto similar =
        side == subject && !is_source ? similar_calls_.find(call.state) : similar_calls_.end();
    const bool joined =
        value.kind != Kind::view &&
        (join_by_value(self) ||
         (similar != similar_calls_.end() && join_by_similar_call(self, similar->second)) ||
         (side == subject && join_loosely(self)));
    if (!joined) start_group(self);
    state.is_altered |= !joined && side == subject && value.kind == Kind::draw;
    if (is_source) return;
    calls_.try_emplace(whole_call.state, self);
    if (side == baseline && !value.constants.empty()) similar_calls_.try_emplace(call.state, id);
  }

  Hash hash_of_call(Member member) const {
    const Value& value = value_of(member);
    Hash hash;
    hash.add(value.op);
    hash.add(value.shape);
    for (const Id input : value.inputs) {
      hash.add(aligned_[member.side][input].group);
      hash.add((*logs_[member.side])[input].shape);
    }
    return hash;
  }

  void start_group(Member self) {
    const Value& value = value_of(self);
    at(self).group = static_cast<std::uint32_t>(groups_.size());
    groups_.emplace_back().first[self.side] = self.id;
    if (value.kind == Kind::view) return;
    by_value_.emplace(std::pair(value.count, value.sketch.first), self);
    if (self.side == baseline && value.kind == Kind::entry)
      entries_[value.count].push_back(self.id);
  }

  void join(Member self, Member known) {
    Aligned& state = at(self);
    Group& group = groups_[state.group = at(known).group];
    const Value& value = value_of(self);
    if (known.side == self.side) {
      if (value.kind != Kind::view && group.first[other(self.side)] != 0) state = at(known);
      return;
    }
    if (value.kind != Kind::view) {
      const double gap = value.is_float() ? twin_gap(value, value_of(known)) : 0;
      state.slack = gap > twin_tolerance(value, value_of(known)) ? static_cast<float>(gap) : 0;
      if (state.slack == 0) state = {.group = state.group, .is_picked = state.is_picked};
    }
    group.slack = state.slack;
    if (group.first[subject] != 0) return;
    group.first[subject] = self.id;
    cursor_ = known.id;
  }

  // How far the twin of a baseline's value may have drifted since the last values that matched.
  double baseline_slack(Id id) const {
    if (restarts_[baseline].empty()) return 0;
    double slack = restart_size({baseline, id});
    std::vector<Id> open{id};
    for (std::size_t i = 0; i < open.size() && i < loose_window; ++i) {
      for (const Id input : (*logs_[baseline])[open[i]].inputs) {
        const Group& group = groups_[aligned_[baseline][input].group];
        const Kind kind = (*logs_[baseline])[input].kind;
        const auto restart = restarts_[baseline].find(input);
        const bool is_matched = group.first[subject] != 0;
        if (kind == Kind::draw && !is_matched) return 0;  // other random numbers are no drift
        if (restart != restarts_[baseline].end() && (!is_matched || restart->second.of != 0))
          slack = std::max(slack, restart->second.size);
        if (is_matched) slack = std::max<double>(slack, group.slack);
        const bool shows_another = kind == Kind::copy || kind == Kind::view;
        if ((!is_matched || shows_another) && open.size() < loose_window) open.push_back(input);
      }
    }
    return slack;
  }

  // The same op on the same values. Their twins must still not be further apart than it can make.
  bool join_by_call(Member self, Member known) {
    const Value& ours = value_of(self);
    const Value& theirs = value_of(known);
    const bool is_pooling = !ours.is_float() && ours.op.find("pool") != std::string_view::npos;
    if (ours.kind != Kind::view && !is_pooling && !twins_agree(ours, theirs)) {
      if (!ours.is_float() || known.side == self.side) return false;
      const double gap = twin_gap(ours, theirs);
      const double slack = std::max<double>(at(self).slack, baseline_slack(known.id));
      // These also read what the log does not show.
      const bool is_partly_seen =
          ours.kind != Kind::computed || theirs.kind != Kind::computed || ours.op == "as_strided";
      const bool is_drift = gap <= plain_drift || gap <= 0.01 * (ours.error + theirs.error);
      if (is_partly_seen ? gap > slack_growth * slack + 1e-10 : !is_drift && slack < 1e-10)
        return false;
    }
    join(self, known);
    return true;
  }

  bool join_by_value(Member self) {
    const Value& value = value_of(self);
    if (at(self).is_picked) return false;
    const double reach = 2 * twin_tolerance(value, value) * value.sketch.norm;
    auto next = by_value_.lower_bound({value.count, value.sketch.first - reach});
    for (std::size_t tried = 0; next != by_value_.end() && tried < most_candidates;
         ++next, ++tried) {
      if (next->first > std::pair(value.count, value.sketch.first + reach)) break;
      const Value& known = value_of(next->second);
      if (row_length(known) != row_length(value) || !twins_agree(value, known)) continue;
      join(self, next->second);
      return true;
    }
    return false;
  }

  // The same op on the same values, with other constants.
  bool join_by_similar_call(Member self, Id known) {
    const Value& ours = value_of(self);
    const Value& theirs = value_of({baseline, known});
    if (std::ranges::count(ours.constants, '=') != std::ranges::count(theirs.constants, '='))
      return false;
    std::vector<OtherConstant> others = other_constants(theirs, ours);
    std::erase_if(others, [](const OtherConstant& c) { return c.is_a_mask(); });
    // Python may have worked them out from a rounded result.
    const double from_python =
        slack_growth * (items_[baseline].before(known) + items_[subject].before(self.id));
    const auto is_computed = [&](const OtherConstant& c) {
      return ours.place->phase != Phase::optimizer && c.gap().value_or(1) <= from_python &&
             c.is_computed();
    };
    if (ours.is_float() && std::ranges::all_of(others, is_computed) &&
        twin_gap(ours, theirs) < widest_slack) {
      join(self, {baseline, known});
      if (!others.empty() && at(self).doubt == 0) at(self).doubt = self.id;
      return true;
    }
    const auto is_number = [](const OtherConstant& c) { return c.gap().has_value(); };
    // A rounded constant further on would give that much slack.
    const double slack = std::max({double{at(self).slack}, baseline_slack(known), fp32_unit});
    at(self).is_altered |= std::ranges::any_of(others, is_number) &&
                           twin_gap(ours, theirs) <= std::min(slack_growth * slack, widest_slack);
    return false;
  }

  // After a restart, with a value that stands about where this one does.
  bool join_loosely(Member self) {
    const Value& ours = value_of(self);
    if (!ours.is_float() || at(self).is_altered || ours.kind == Kind::choice) return false;
    Id best = 0;
    double best_gap = widest_slack;
    bool is_cast = false;
    const auto consider = [&](Id id) {
      const Value& theirs = value_of({baseline, id});
      if (theirs.count != ours.count || !theirs.is_float() || theirs.kind == Kind::view ||
          theirs.kind == Kind::copy || row_length(theirs) != row_length(ours) ||
          groups_[aligned_[baseline][id].group].first[subject] != 0)
        return;
      const double gap = twin_gap(ours, theirs);
      if (gap >= best_gap) return;
      const bool cast = gap <= cast_allowance(ours, theirs);
      if (!cast && gap > slack_growth * std::max<double>(at(self).slack, baseline_slack(id)))
        return;
      std::tie(best, best_gap, is_cast) = std::tuple(id, gap, cast);
    };
    if (const auto entries = entries_.find(ours.count); entries != entries_.end()) {
      std::deque<Id>& open = entries->second;
      while (!open.empty() && groups_[aligned_[baseline][open.front()].group].first[subject] != 0)
        open.pop_front();
      std::for_each_n(open.begin(), std::min<std::size_t>(open.size(), loose_window), consider);
    }
    const bool is_source = ours.kind == Kind::entry || ours.kind == Kind::draw;
    if (is_source || at(self).slack > 0 || !restarts_[baseline].empty()) {
      const Id last = std::min(cursor_ + loose_window, logs_[baseline]->end());
      for (Id id = cursor_ - std::min(cursor_, loose_window / 8) + 1; id < last; ++id) consider(id);
    }
    if (best == 0) return false;
    join(self, {baseline, best});
    if (!is_cast && at(self).doubt == 0) at(self).doubt = self.id;
    return true;
  }

  // One was rounded before it came in, and the other is the same before that rounding.
  static double cast_allowance(const Value& a, const Value& b) {
    const bool a_enters = a.kind == Kind::entry || a.kind == Kind::draw;
    const bool b_enters = b.kind == Kind::entry || b.kind == Kind::draw;
    if (a_enters && b_enters && a.dtype != b.dtype) return 2 * (a.unit + b.unit);
    // NumPy and loaders round too.
    if (a_enters && b_enters)
      return a.kind == b.kind && a.dtype == "float32" && a.count > 1 ? 8 * fp32_unit : 0;
    if (a.kind != Kind::entry && b.kind != Kind::entry) return 0;
    const Value& computed = a_enters ? b : a;
    const bool same_bits = real_gap(a, b) <= 1e-13;
    return same_bits ? widest_slack : std::min(4 * computed.error, 16 * fp32_unit);
  }

  Both<const Log*> logs_;
  Both<std::map<Id, Restart>> restarts_;
  Both<ItemErrors> items_;
  Both<std::vector<Aligned>> aligned_;
  std::vector<Group> groups_{1};
  std::unordered_map<std::uint64_t, Member> calls_;
  std::unordered_map<std::uint64_t, Id> similar_calls_;  // the baseline's, but for constants
  std::multimap<std::pair<std::int64_t, double>, Member> by_value_;
  std::unordered_map<std::int64_t, std::deque<Id>> entries_;  // the baseline's, by count
  Id cursor_ = 0;
};

}  // namespace

Both<std::vector<Aligned>> group_values(Both<const Log*> logs) { return Grouper(logs).finished(); }

}  // namespace harness::oplog
