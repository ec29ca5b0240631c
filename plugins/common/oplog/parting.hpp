// Where two runs part, on the way to two values that differ.
#pragma once

#include "common/oplog/alignment.hpp"
#include "common/oplog/constants.hpp"

namespace harness::oplog {

struct Parting {
  enum class How : std::uint8_t {
    constant,   // one op on the same values, with other constants
    op,         // other ops
    view,       // another part of the same value, or in another order
    operand,    // one op, on another of the values that both runs have
    shape,      // one op, over other rows
    stuck,      // one op, which in the run of fewer rows gives old rows again
    broadcast,  // one op, on the same values in other shapes, which gives more or fewer
    entry,      // other values came in
    draw,       // either id may be no draw
    choice,     // the same floats gave other integers
    same_call,  // one op on the same values, and yet another result in fp64
  };

  How how = How::op;
  Both<Id> ids{};
  Id seen_at = 0;       // in the subject: the first op to give other values, which may come later
  Both<Id> operands{};  // that differ, for `operand` and `shape`
  std::vector<OtherConstant> constants;
  // For `op`: what each run computes from there until both run the same line again. The fault is
  // in one of these. One list is empty where a run only goes on without the other's ops.
  Both<std::vector<Id>> own_ops;
  // For `op` and `shape`: the last values on the way of which one is a multiple of the other.
  Both<Id> scaled{};
  double slack = 0;  // how far apart twins that started again on the way could be with no bug
  bool twins_drift = false;  // their own rounding has taken them nearly as far apart before
  bool is_clerical = false;  // only integers differ on the way, and none is drawn or chosen

  // The run whose value has the place.
  Side side() const {
    return own_ops[subject].empty() && !own_ops[baseline].empty() ? baseline : subject;
  }

  // Whether Python could have made the difference, from a result that had left PyTorch before.
  bool may_come_from_python() const {
    return how != How::draw && how != How::choice && how != How::same_call;
  }
};

// It is the first value that feeds those two, that the other run lacks, and after which the runs
// never agree again. Values that differ only until they do agree again are another way to the same.
Parting find_parting(const Alignment& alignment, Both<Id> differing);

// The value of the other run that was computed at the same place, for as many times. Or 0.
Id counterpart(const Alignment& alignment, Side side, Id id);

}  // namespace harness::oplog
