// Where a twin starts again from rounded values, so that two twins may be apart with no bug.
#pragma once

#include "common/oplog/log.hpp"

namespace harness::oplog {

struct Restart {
  double size = 0;  // the relative error that the twin may have taken on
  Id of = 0;        // the value that it is again, if it left PyTorch and came back unchanged
};

std::map<Id, Restart> restarts_in(const Log& log);

// Those, and the values that a rounded constant goes into, where the other run has no such
// constant.
std::map<Id, Restart> restarts_against(const Log& log, const Log& other);

// The largest relative error of a number that had left through item() by then.
class ItemErrors {
 public:
  explicit ItemErrors(const Log& log);
  double before(Id id) const;

 private:
  std::map<Id, double> largest_;
};

}  // namespace harness::oplog
