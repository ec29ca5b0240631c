#include "common/oplog/alignment.hpp"

#include <algorithm>

#include "common/oplog/grouping.hpp"
#include "common/oplog/sketch.hpp"

namespace harness::oplog {
namespace {

constexpr std::size_t most_neighbours = 8;
constexpr std::size_t most_row_partners = 6;

// Values by a size and a number.
class Index {
 public:
  void add(std::int64_t size, double number, Id id) { items_.push_back({{size, number}, id}); }
  void sort() { std::ranges::sort(items_); }

  template <class Visit>
  void near(std::int64_t size, double number, double reach, Visit visit) const {
    auto next = std::ranges::lower_bound(items_, Key(size, number - reach), {}, &Item::first);
    for (std::size_t i = 0; i < most_neighbours && next != items_.end(); ++i, ++next) {
      if (next->first > Key(size, number + reach)) return;
      visit(next->second);
    }
  }

 private:
  using Key = std::pair<std::int64_t, double>;
  using Item = std::pair<Key, Id>;
  std::vector<Item> items_;
};

class LooserMatches {
 public:
  LooserMatches(Both<const Log*> logs, Both<std::vector<Aligned>>& aligned)
      : logs_(logs), aligned_(aligned) {}

  void find_for(Side side) {
    const Log& theirs = *logs_[other(side)];
    Index by_norm;
    Index by_row;
    for (Id id = 1; id < theirs.end(); ++id) {
      const Value& value = theirs[id];
      if (value.kind == Kind::view || !is_varied(value)) continue;
      if (value.is_float()) by_norm.add(value.count, value.sketch.norm, id);
      if (aligned_[other(side)][id].match == Match::same && value.kind == Kind::copy) continue;
      for (const double row : value.rows) by_row.add(row_length(value), row, id);
    }
    by_norm.sort();
    by_row.sort();
    for (Id id = 1; id < logs_[side]->end(); ++id) {
      const Value& value = (*logs_[side])[id];
      if (aligned_[side][id].match != Match::none || value.kind == Kind::view) continue;
      if (value.is_float() && is_varied(value)) find_reordered(side, id, by_norm);
      if (aligned_[side][id].match == Match::none) find_rows(side, id, by_row);
    }
  }

 private:
  void set(Side side, Id id, Id partner, Match match) {
    for (const auto& [at, own, its] : {std::tuple(side, id, partner), {other(side), partner, id}}) {
      if (aligned_[at][own].match != Match::none) continue;
      aligned_[at][own].match = match;
      aligned_[at][own].partner = its;
    }
  }

  // A row of zeros gives a layer's bias, which says nothing of its other rows.
  bool is_its_own_bias(Side side, Id id, Id partner) const {
    const Value& theirs = (*logs_[other(side)])[partner];
    const Value& ours = (*logs_[side])[id];
    return ours.op == "addmm" && theirs.count < ours.count &&
           aligned_[side][ours.inputs.front()].group == aligned_[other(side)][partner].group;
  }

  void find_reordered(Side side, Id id, const Index& by_norm) {
    const Value& ours = (*logs_[side])[id];
    const double tolerance = std::min(twin_tolerance(ours, ours), 1e-10);
    by_norm.near(ours.count, ours.sketch.norm, tolerance * ours.sketch.norm, [&](Id partner) {
      const Value& theirs = (*logs_[other(side)])[partner];
      if (!std::ranges::equal(ours.shape, theirs.shape) && unordered_gap(ours, theirs) <= tolerance)
        set(side, id, partner, Match::reordered);
    });
  }

  void find_rows(Side side, Id id, const Index& by_row) {
    const Value& ours = (*logs_[side])[id];
    std::vector<Id> tried;
    for (const double row : ours.rows) {
      if (row == 0 || ours.count == 0) continue;
      by_row.near(row_length(ours), row, row_tolerance(ours, row), [&](Id partner) {
        if (tried.size() == most_row_partners || std::ranges::count(tried, partner) > 0) return;
        tried.push_back(partner);
        const Value& theirs = (*logs_[other(side)])[partner];
        if (theirs.count != ours.count && !is_its_own_bias(side, id, partner) &&
            shared_rows(ours, theirs) == SharedRows::all_of_the_smaller)
          set(side, id, partner, Match::rows);
      });
      if (aligned_[side][id].match != Match::none || tried.size() == most_row_partners) return;
    }
  }

  Both<const Log*> logs_;
  Both<std::vector<Aligned>>& aligned_;
};

}  // namespace

Alignment::Alignment(const Log& of_baseline, const Log& of_subject)
    : logs_{&of_baseline, &of_subject}, aligned_(group_values(logs_)) {
  for (const Side side : both_sides) {
    const auto is_open = [](const Aligned& value) { return value.match == Match::none; };
    if (std::any_of(aligned_[side].begin() + 1, aligned_[side].end(), is_open))
      LooserMatches(logs_, aligned_).find_for(side);
  }
}

bool Alignment::is_matched(Side side, Id id) const {
  for (; at(side, id).match == Match::none; id = log(side)[id].inputs.front()) {
    if (log(side)[id].kind != Kind::view && log(side)[id].kind != Kind::copy) return false;
  }
  return true;
}

}  // namespace harness::oplog
