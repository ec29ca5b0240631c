// What two runs compute around the place where they part. `suspects` are, in order, each run's
// values that the other lacks.
#pragma once

#include "common/oplog/alignment.hpp"

namespace harness::oplog {

// Those from `ids` on, until both runs are at the same place again.
Both<std::vector<Id>> own_ops(const Alignment& alignment, const Both<std::vector<Id>>& suspects,
                              Both<Id> ids);

// The last two of which one is a multiple of the other, before any optimizer's step. Or zeros.
Both<Id> last_scaled(const Alignment& alignment, const Both<std::vector<Id>>& suspects);

// An op shortly before `id` that makes, from new values, only rows that its first call gave. Those
// are found in the other run too, so that the runs seem to part later than they do. Or 0.
Id stuck_before(const Log& log, Id id);

}  // namespace harness::oplog
