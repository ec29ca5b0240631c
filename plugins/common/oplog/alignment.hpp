// Which values of two runs are the same in exact arithmetic.
//
// Two values are, if their twins agree, whichever ops gave them. They are too if one op gave them
// from the same constants and the same values, however far the twins have drifted. Failing both, a
// value may be another's elements in another order, or some of its rows.
#pragma once

#include <array>

#include "common/oplog/log.hpp"

namespace harness::oplog {

enum Side : std::uint8_t { baseline, subject };
inline constexpr std::array both_sides{baseline, subject};
inline Side other(Side side) { return side == baseline ? subject : baseline; }

template <class T>
using Both = std::array<T, 2>;

enum class Match : std::uint8_t { none, rows, reordered, same };

struct Aligned {
  std::uint32_t group = 0;  // the same values share one
  Id partner = 0;           // in the other run
  // In the subject: the first value on the way here whose twin agrees only loosely, and not
  // because the same op gave it. A bug could hide there.
  Id doubt = 0;
  float slack = 0;  // how far the twins are apart here, beyond their own rounding
  Match match = Match::none;
  bool is_picked = false;   // a few tokens or the like, which can equal others by chance
  bool is_altered = false;  // a constant or a draw on the way differs, which slack must not hide
};

// Takes time about in proportion to the logs' lengths. The logs must outlive it.
class Alignment {
 public:
  Alignment(const Log& of_baseline, const Log& of_subject);

  const Log& log(Side side) const { return *logs_[side]; }
  const Aligned& at(Side side, Id id) const { return aligned_[side][id]; }
  // A view or a copy is matched if what it shows is.
  bool is_matched(Side side, Id id) const;
  bool is_same(Both<Id> ids) const {
    return at(baseline, ids[baseline]).group == at(subject, ids[subject]).group;
  }
  Both<const Value*> values(Both<Id> ids) const {
    return {&log(baseline)[ids[baseline]], &log(subject)[ids[subject]]};
  }

 private:
  Both<const Log*> logs_;
  Both<std::vector<Aligned>> aligned_;
};

}  // namespace harness::oplog
